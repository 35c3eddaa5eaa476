import json
import random
import runpy
from concurrent.futures import ThreadPoolExecutor

import pytest
from common import ROOT, play, weebill
from hypothesis import given, settings
from hypothesis import strategies as st

from weebill import Agent, Completion, Feedback, InputError, Start, evaluate
from weebill.testing import ScriptedModel, check_environment
from weebill.worlds.commands import read_command

ROOMS = ROOT / "examples" / "rooms.py"
Rooms = runpy.run_path(str(ROOMS))["Rooms"]
WIN = ["Action: go to kitchen", "Action: take apple", "Action: put apple in fridge"]
ACTING = ["guided", "act", "react", "focused", "reflexion"]


def in_the_house(replies, **options):
    return play(replies, "small-0", environment=Rooms, **options)


class Counter:
    """Its valid actions never change, and it has no `state`."""

    def tasks(self):
        return ["three"]

    def reset(self, task):
        self.count = 0
        return Start("Count to 3.", "The count is 0.")

    def valid_actions(self):
        return ["add", "wait", "say[<text>]"]

    def step(self, action):
        self.count += action == "add"
        return Feedback(f"The count is {self.count}.", reward=self.count / 3, done=self.count == 3)


@pytest.mark.parametrize("strategy", ACTING)
def test_success_comes_from_the_environment(strategy):
    episode, model = in_the_house(WIN, strategy=strategy)
    assert (episode.id, episode.task, episode.end) == ("small-0", "Put the apple in the fridge.", "finished")
    assert episode.scores == {"success": 1, "reward": 1}
    assert episode.briefing in model.prompts[0]
    assert "small-0" not in model.prompts[-1]
    for earlier, later in zip(model.requests, model.requests[1:], strict=False):
        assert later.messages[: len(earlier.messages)] == earlier.messages

    boasting = ["Action: finish[The apple is in the fridge.]", "I did it."]
    episode, _ = in_the_house(boasting, strategy=strategy, max_steps=2, attempts=1)
    assert (episode.scores["success"], episode.answer, episode.end) == (0, None, "step_limit")


def test_guided_restates_the_task_and_offers_what_is_valid_and_untried():
    episode, model = in_the_house(["look", *WIN], list_actions=True)
    assert episode.steps[0].offered == ["go to kitchen", "look", "inventory"]
    assert model.requests[1].grammar.parts[1].options == ("go to kitchen", "inventory")
    reminder = "Task: Put the apple in the fridge.\nValid actions: go to kitchen, inventory"
    assert model.requests[1].messages[-1].content.endswith(reminder)
    assert "look" in episode.steps[2].offered


def test_guided_lists_commands_only_once_the_model_has_strayed_from_the_grammar():
    episode, _ = in_the_house(["look", "dance", *WIN])
    assert [step.offered for step in episode.steps[:3]] == [[], [], ["go to kitchen", "inventory"]]


def test_an_example_restates_its_task_as_the_episode_does():
    _, model = in_the_house(WIN)
    assert "You take the sock.\nTask: Put the sock in the hamper." in model.prompts[0]


@pytest.mark.parametrize("strategy", ["act", "react", "focused"])
def test_the_papers_strategies_are_never_shown_a_valid_action(strategy):
    _, model = in_the_house(["", "dance", "Thought: Hm.", *WIN], strategy=strategy)
    assert "go to kitchen" not in model.prompts[3]
    assert not any(request.grammar for request in model.requests)


def test_a_sparse_thought_is_a_step_that_the_game_never_sees():
    episode, _ = in_the_house(["> think: The apple may be in the kitchen.", *WIN], strategy="react")
    step = episode.steps[0]
    assert (step.kind, step.action, step.observation) == ("thought", None, "OK.")


def test_a_valid_command_with_a_full_stop_is_not_taken_for_a_thought():
    episode, _ = in_the_house(["Go to kitchen.\nAction: look", *WIN[1:]], strategy="act")
    assert episode.scores["success"] == 1


@pytest.mark.parametrize("text", ["", "Action: go to kit"])
def test_a_reply_that_ran_out_of_tokens_is_reported_as_such_and_not_played(text):
    model = ScriptedModel([])
    model.generate = lambda request: Completion(text, truncated=True)
    with Agent(model, environment=Rooms, max_steps=1) as agent:
        (step,) = agent.run("small-0").steps
    assert step.action is None and "cut off" in step.error


def test_focused_rules_out_a_repeat_and_then_stops_but_react_goes_on():
    episode, _ = in_the_house(["look"] * 8, strategy="focused")
    assert (episode.end, [bool(step.error) for step in episode.steps]) == ("early_stop", [False, True, True])
    assert in_the_house(["look"] * 8, strategy="react")[0].end == "step_limit"


def test_a_repeat_that_keeps_changing_the_world_stays_on_offer():
    episode, _ = play(["wait", "wait", "add", "add", "add"], "three", environment=Counter, list_actions=True)
    assert episode.scores["success"] == 1
    assert ["wait" in step.offered for step in episode.steps[:4]] == [True, True, False, True]


def test_a_dead_end_can_be_left_by_the_way_that_was_tried():
    there_and_back = ["look", "inventory", "go to kitchen", "go to living room"]
    assert in_the_house([*there_and_back, *WIN])[0].scores["success"] == 1


def test_reflexion_starts_afresh_with_its_lesson_and_the_first_attempt_is_reported(tmp_path):
    model = ScriptedModel([*WIN[:2], "look", "Lesson: Put it in the fridge.", *WIN])
    run = evaluate(Rooms, out=tmp_path, model=model, strategy="reflexion", max_steps=3, limit=1)
    assert run.episodes[0].scores == {"success": 1, "reward": 1, "first_success": 0}
    assert "Put it in the fridge." in model.prompts[4]
    assert (run.summary["signal"], run.summary["valid_actions"]) == ("reward", False)


def test_threads_each_get_an_environment_or_take_turns_on_one():
    class Adding(ScriptedModel):
        def __init__(self):
            super().__init__(["add"] * 24)

    for environment in (Counter, Counter()):
        with Agent(Adding(), environment=environment) as agent, ThreadPoolExecutor(4) as threads:
            assert [len(each.steps) for each in threads.map(agent.run, ["three"] * 8)] == [3] * 8


def test_a_broken_environment_is_an_outage_that_is_redone(tmp_path):
    class Flaky(Counter):
        broken = True

        def step(self, action):
            return 1 / 0 if Flaky.broken else super().step(action)

        def group(self, task):
            return "sums"

    summary = evaluate(Flaky, out=tmp_path, model=ScriptedModel(["add"])).summary
    assert (summary["n"], summary["errors"]) == (0, 1)
    Flaky.broken = False
    run = evaluate(Flaky, out=tmp_path, model=ScriptedModel(["add"] * 3))
    assert (run.summary["errors"], run.summary["metrics"]["success_sums"]["mean"]) == (0, 1)


@pytest.mark.parametrize(
    ("replies", "diagnosis"),
    [
        (["look"] * 4, "loop"),
        (["fly", "sing", "dig", "look"], "invalid_actions"),
        (["look", "inventory", *WIN[:2]], "goal_not_reached"),
        ([""] * 3, "unreadable_action"),
    ],
)
def test_a_failure_is_diagnosed(tmp_path, replies, diagnosis):
    run = evaluate(ROOMS, out=tmp_path, model=ScriptedModel(replies), strategy="act", max_steps=4, limit=1)
    assert run.summary["diagnoses"] == {diagnosis: 1}


@pytest.mark.parametrize("options", [{}, {"terse": True}, {"terse": True, "thoughts": "dense"}])
def test_any_valid_command_can_be_played(options):
    odd = ["-1", "#3", "*", "task: add milk", '"hi"', "think[x]", "click[size: 10]"]
    opening = "> think: Hm.\n> " if "thoughts" in options else "> " if options else "Action: "
    world = type("Odd", (Counter,), {"valid_actions": lambda self: odd})
    episode, _ = play([opening + each for each in odd], "three", environment=world, max_steps=7, **options)
    assert [step.action.arguments["command"] for step in episode.steps] == odd


def test_a_run_is_resumed_with_the_same_split_only(tmp_path):
    class Split(Counter):
        def __init__(self, split):
            pass

        def describe(self):
            return {"size": (3, 4)}

    for _ in range(2):
        evaluate(Split, split="a", out=tmp_path, model=ScriptedModel(["add"] * 3))
    with pytest.raises(InputError, match="environment's data, version or options differs"):
        evaluate(Split, split="b", out=tmp_path, model=ScriptedModel([]))


def test_a_run_is_not_resumed_on_another_environment(tmp_path):
    file = tmp_path / "house.py"
    file.write_text(ROOMS.read_text())
    evaluate(file, out=tmp_path / "run", model=ScriptedModel(WIN), limit=1)
    file.write_text(ROOMS.read_text().replace("It is empty", "It is bare"))
    with pytest.raises(InputError, match="environment's code differs"):
        evaluate(file, out=tmp_path / "run", model=ScriptedModel(WIN), limit=2)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"task": "small-999"}, "no task 'small-999'. It has 100"),
        ({"strategy": "cot"}, "can't act in an environment"),
        ({"tools": [len]}, "brings its own actions"),
        ({"environment": object()}, "lacks tasks, reset, valid_actions, step"),
    ],
)
def test_bad_input_names_its_cause(options, cause):
    with pytest.raises(InputError, match=cause):
        play([], **{"task": "small-0", "environment": Rooms} | options)


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [("x = 1", {}, "needs one class"), (ROOMS.read_text(), {"compact": True}, "takes no compact")],
)
def test_a_file_that_does_not_fit_is_refused(tmp_path, source, options, cause):
    (tmp_path / "world.py").write_text(source)
    with pytest.raises(InputError, match=cause):
        evaluate(tmp_path / "world.py", out=tmp_path / "run", model=ScriptedModel([]), **options)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("environment", [Rooms, Rooms("large"), Counter])
def test_the_checker_passes_a_sound_environment(environment):
    check_environment(environment, tasks=20)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"reset": lambda self, task: "Count."}, "reset must return"),
        ({"step": lambda self, action: Feedback("x", reward=5)}, "from 0 to 1"),
        ({"step": lambda self, action: {"add": Feedback("x")}[action]}, "KeyError"),
        ({"step": lambda self, action: Feedback("x", invalid=True)}, "listed as valid"),
        ({"step": lambda self, action: Feedback("x", reward=1)}, "won by the command"),
        ({"valid_actions": lambda self: "add"}, "list of one-line commands"),
        ({"valid_actions": lambda self: []}, "no valid actions"),
        ({"state": lambda self: [self.count]}, "hashable"),
        ({"tasks": lambda self: [1, 2]}, "ids as text"),
        ({"tasks": lambda self: "on"}, "ids as text"),
        ({"tasks": lambda self: None}, "ids as text"),
        ({"reset": lambda self, task: Start("Count.", "0", None)}, "weebill.Example"),
        ({"step": lambda self, action: Feedback("x", reward=action in self.valid_actions())}, "not done"),
        ({"count": 0, "reset": lambda self, task: Start("Count.", f"{random.random()}")}, "played again"),
    ],
)
def test_the_checker_names_each_kind_of_fault(fault, cause):
    with pytest.raises(AssertionError, match=cause):
        check_environment(type("Faulty", (Counter,), fault), steps=2)


@pytest.mark.parametrize(
    ("reply", "thought", "command"),
    [
        ("> go to shelf 1", None, "go to shelf 1"),
        ("Action 3: `go to shelf 1`\nObservation: You win.\nAction: look", None, "go to shelf 1"),
        ("**Thought:** It may\nbe there.\n**Action:** click[Buy Now]", "It may be there.", "click[Buy Now]"),
        ("think: Hm.\n> look", "Hm.", "look"),
        ("Action: think[Hm.]", "Hm.", None),
        ("Action: > think: Hm.", "Hm.", None),
        ("<think>Action: look</think>Action:\ninventory<|im_end|>", None, "inventory"),
        ("Observation: You win.", None, None),
        ("Let me check.\nAction: look", "Let me check.", "look"),
        ("Sure!\n\nThought: Hm.\n> look", "Sure! Hm.", "look"),
        ("look\nYou see a cat.\n> inventory", None, "look"),
        ("Action: look.\nAction: inventory", None, "look."),
        ("Thought: Hm. Action: look", "Hm.", "look"),
        ("Thought: Hm. Action: fly\nAction: look", "Hm. Action: fly", "look"),
        ("Action: look Observation: You win.", None, "look"),
        ("**Action: look**", None, "look"),
        ("Action: **look**", None, "look"),
        ("1. __Action:__ look", None, "look"),
    ],
)
def test_a_command_is_read_without_what_surrounds_it(reply, thought, command):
    reading = read_command(reply)
    assert (reading.thought, reading.action and reading.action.arguments["command"]) == (thought, command)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(st.sampled_from(["Action:", "think:", ">", "\n", " ", "look", "`", '"', "**", ".", "</think>"]))
)
def test_any_reply_gives_one_line_or_an_error(pieces):
    reading = read_command("".join(pieces))
    assert reading.error or len(reading.action.arguments["command"].splitlines()) == 1


@pytest.mark.model
def test_the_command_plays_a_file_with_only_valid_actions(tmp_path):
    done = weebill(
        "eval",
        ROOMS,
        "--split",
        "large",
        "--limit",
        2,
        "--jobs",
        2,
        "--max-steps",
        2,
        "--json",
        "--out",
        tmp_path,
    )
    assert json.loads(done.stdout)["valid_actions"] is True
    for line in (tmp_path / "episodes.jsonl").read_text().splitlines():
        steps = json.loads(line)["steps"]
        assert [(step["action"]["tool"], step["error"]) for step in steps] == [("do", None)] * 2
