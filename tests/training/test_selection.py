import pytest
from common import HANDBOOK, ROOT, TWO_HOPS, play
from signals import Signalman, Signals

from weebill import Completion, InputError, evaluate, improve
from weebill.evaluation.marks import Mark, add_mark
from weebill.models.tuned import Manner, Tuning
from weebill.testing import ScriptedModel
from weebill.training.dataset import Dataset
from weebill.training.division import divide
from weebill.training.ranking import Ranker
from weebill.training.rounds import Stages
from weebill.training.selection import Trajectory, select
from weebill.training.tuning import Plan


def chosen(rows, round_number=1, keep=1):
    grown = [Trajectory(run, *row) for run, row in enumerate(rows)]
    return [each.run for each in select(grown, round_number, keep)]


def test_the_best_of_each_task_is_kept_and_the_shorter_wins_a_tie():
    rows = [("a", 1, 9, None), ("a", 1, 4, None), ("a", 0, 1, None), ("b", 0, 3, None)]
    assert (chosen(rows), chosen(rows, keep=5), chosen(rows, round_number=9)) == ([1], [1, 0], [1])


def test_the_threshold_rises_with_the_rounds():
    rows = [(f"task {n}", n / 10, 1, None) for n in range(10)]
    assert [min(chosen(rows, number)) for number in (1, 2, 3)] == [1, 3, 5]


@pytest.mark.parametrize(("reward", "kept"), [(0, []), (1, [0])])
def test_equal_rewards_are_kept_only_above_zero(reward, kept):
    assert chosen([("a", reward, 1, "x")]) == kept


def test_without_rewards_the_commonest_answer_is_kept():
    rows = [("a", None, 1, "x"), ("a", None, 5, "y"), ("a", None, 6, "y"), ("b", None, 1, None)]
    assert chosen(rows) == [1]


def test_the_checker_weighs_the_votes_and_an_unlikely_winner_is_not_learnt():
    doubtful = [("a", None, 1, "x", 0.3)] * 2
    assert (chosen([*doubtful, ("a", None, 1, "y", 0.7)], keep=3), chosen(doubtful)) == ([2], [])
    assert chosen([*doubtful * 2, ("a", None, 1, "y", 0.7)]) == []


def test_a_trajectory_that_cannot_teach_still_votes():
    assert chosen([("a", None, 1, "x", 0.9, False), ("a", None, 1, "x", 0.6), ("a", None, 1, "y", 0.8)]) == [
        1
    ]


def test_no_source_brings_a_held_out_task_into_training(tmp_path):
    evaluate(Signals, out=tmp_path, model=Signalman())
    division = divide(Signals, "any/model", 6, None, True, 0, {})
    (dataset,) = division.demonstrations([str(tmp_path)], 0)
    assert [each.task_id for each in dataset.examples] == division.growing["ids"]
    assert dataset.left_out == {"episodes of held-out tasks": 6}

    division = divide([("Same?", "a"), ("same", "a"), ("Other?", "b")] * 2, "any/model", 1, None, True, 0, {})
    assert len(division.growing["ids"]) in (2, 4)


def test_the_rankers_choice_replaces_the_target_but_not_the_history(tmp_path):
    class Prefers(ScriptedModel):
        def generate(self, request):
            super().generate(request)
            return Completion(
                next(each[0] for each in self.prompts[-1].splitlines() if each.endswith("Optics"))
            )

    first = ["Thought: A.\nSearch: Kestrel", "Thought: B.\nSearch: Optics"]
    replies = [*first, *["Note: Nothing useful."] * 2, *["Thought: C.\nStop"] * 2]
    episode, _ = play(replies, TWO_HOPS, docs=HANDBOOK, strategy="research", samples=2)
    episode.id = "kestrel"  # It seeds the shuffle, and 1 random id in 128 gives one order eight times.
    model = Prefers([""] * 8)
    for seed in range(8):
        assert Ranker(lambda: model, tmp_path / f"{seed}", seed).winners("run", episode) == {0: first[1]}
    assert {prompt.splitlines()[-2][-6:] for prompt in model.prompts} == {"estrel", "Optics"}
    swapped = Ranker(pytest.fail, tmp_path / "0", 0).winners("run", episode)

    dataset = Dataset("", "", Manner(strategy="research"))
    dataset.add(episode, swapped=swapped)
    decision, summary, _ = dataset.examples[0].targets
    assert (decision.text, summary.request.messages[-2].content) == (" B.\nSearch: Optics", first[0])
    assert Ranker(lambda: ScriptedModel(["Both."]), tmp_path / "vague", 0).winners("run", episode) == {}


def test_only_what_the_results_back_is_learnt_and_in_its_proper_form(tmp_path):
    true, invented = "It is maintained by the Optics Group", "It is kept in Zanzibar Tower since 1850"
    replies = ["Thought: A.\nSearch: Kestrel telescope maintained"] * 2
    replies += [f"Note: [1] says that {invented}.", f"**Note:** [1] says that {true}.\nQuestion: And now?"]
    replies += ["Thought: B.\nStop"] * 2 + [f"Answer: {true} [1].", f"Answer: {invented} [1]."] + ["Yes."] * 4
    episode, _ = play(
        replies, "Who maintains the Kestrel telescope?", docs=HANDBOOK, strategy="research", samples=2
    )
    assert [step.supported for step in episode.steps] == [None, False, None, True, True, True, None]
    swapped = Ranker(pytest.fail, tmp_path / "rankings", 0).winners("run", episode)
    assert swapped == {1: f"Note: [1] says that {true}."}
    for given, learnt in ((swapped, 6), ({}, 5)):
        dataset = Dataset("", "", Manner(strategy="research"))
        dataset.add(episode, swapped=given)
        assert len(dataset.examples[0].targets) == learnt
        assert not any("Zanzibar" in each.text for each in dataset.examples[0].targets)


def test_a_reviewers_marks_decide_what_a_round_learns(tmp_path):
    division = divide(Signals, "any/model", 20, None, True, 0, {})
    stages = Stages(tmp_path, division.growing, {}, Plan(1), 1, 1, True, None, [0], [])
    stages.grow(1, Signalman())
    bad, *others = division.growing["ids"]
    add_mark(tmp_path / "round-1" / "grow-1", Mark(id=bad, verdict="bad"))
    assert {each.task_id for each in stages.datasets(1)[0].examples} == set(others)


def test_the_tasks_that_a_model_has_learnt_are_the_last_to_be_held_out(tmp_path):
    rooms, learnt = ROOT / "examples" / "rooms.py", [f"small-{number}" for number in range(95)]
    tuning = Tuning(base="", manner=Manner(strategy="guided"), task_ids={"Rooms": learnt})
    (tmp_path / "weebill.json").write_text(tuning.model_dump_json())
    for options in ({}, {"split": "small"}):
        assert divide(rooms, str(tmp_path), 5, None, True, 0, options).growing["ids"] == learnt


@pytest.mark.model
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"rounds": 0}, "rounds must be at least 1"),
        ({"labels": False}, "Without labels"),
        ({"teacher": "no/such/file.gguf"}, "No model"),
        ({"temperatures": [-1]}, "temperature"),
        ({"holdout": 24}, "below that of the tasks"),
        ({"ranker": "any/model"}, "needs candidates"),
        ({"teacher": "x@http://me:secret@127.0.0.1:9/v1"}, "^(?!.*secret)"),
    ],
)
def test_bad_input_is_refused_before_any_work(tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        improve(Signals, **{"out": tmp_path / "out", "rounds": 1} | options)
    assert not (tmp_path / "out").exists()


@pytest.mark.model
def test_a_teacher_whose_prompts_would_differ_from_the_students_is_refused(tiny, tmp_path):
    teacher = ScriptedModel([])
    teacher.follows_prefill = False
    bikes = ROOT / "examples" / "bikes"
    options = {"tools": bikes / "tools.py", "teacher": teacher, "prompt_format": 1}
    with pytest.raises(InputError, match="--thoughts dense"):
        improve([("Who?", "Mira"), ("Where?", "Quay")], out=tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_a_strategy_of_ones_own_both_grows_and_verifies():
    division = divide(Signals, "any/model", 6, None, True, 0, {"strategy": "mine.py"})
    assert (division.growing["strategy"], division.verifying["strategy"]) == ("mine.py", "mine.py")
    assert division.manner.strategy == "guided"
