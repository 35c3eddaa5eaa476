from weebill import Feedback, Start
from weebill.testing import ScriptedModel
from weebill.training.division import divide
from weebill.training.rounds import Stages
from weebill.training.tuning import Plan

THINGS = {"shelf": "box", "desk": "key"}
PLAYED = ["look in shelf", "take box", "Thought: A box!", "look in shelf", "drop box"]
PLAYED += ["look in desk", "take key", "Thought: Now out.", "unlock"]


class Cellar:
    max_steps = 10

    def tasks(self):
        return ["one", "two"]

    def reset(self, task):
        self.seen, self.held = None, None
        return Start("Get out.", "A shelf and a desk.")

    def state(self):
        return self.held

    def valid_actions(self):
        handling = f"drop {self.held}" if self.held else f"take {self.seen}"
        return ["look in shelf", "look in desk", handling, *["unlock"] * (self.held == "key")]

    def step(self, action):
        if action not in self.valid_actions():
            return Feedback("No.", invalid=True)
        verb, name = action.split()[0], action.split()[-1]
        if verb == "look":
            self.seen = THINGS[name]
            return Feedback(self.seen)
        self.held = name if verb == "take" else None
        return Feedback("ok", reward=float(verb == "unlock"), done=verb == "unlock")


def learnt(folder, **options):
    options |= {"thoughts": "sparse", "terse": True}
    division = divide(Cellar, "any/model", 1, None, True, 0, options)
    stages = Stages(folder, division.growing, {}, Plan(1), 1, 1, True, None, [0], [])
    stages.grow(1, ScriptedModel([f"> {each.replace('Thought', 'think')}" for each in PLAYED]))
    (example,), (again,) = (stages.datasets(1)[0].examples for _ in range(2))
    assert example == again
    return [each.text.strip() for each in example.targets]


def test_a_win_is_learnt_without_its_detour_but_with_its_search(tmp_path):
    assert learnt(tmp_path) == ["look in shelf", "look in desk", "take key", "think: Now out.", "unlock"]


def test_a_win_that_the_users_scorer_judged_is_learnt_as_it_was_played(tmp_path):
    assert len(learnt(tmp_path, scorer=lambda episode: {"reward": 1})) == len(PLAYED)
