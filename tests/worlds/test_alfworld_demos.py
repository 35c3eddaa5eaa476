import json
import random
from contextlib import closing
from itertools import pairwise

import pytest
from common import ROOT

from weebill import evaluate
from weebill.testing import ScriptedModel
from weebill.training.rounds import Stages
from weebill.training.sources import DataOptions, read_datasets
from weebill.training.tuning import Plan
from weebill.worlds.alfworld import AlfWorld
from weebill.worlds.alfworld.achievements import achieved_goals, greatest
from weebill.worlds.alfworld.drills import Drills
from weebill.worlds.alfworld.experts import Log, expert_episodes
from weebill.worlds.alfworld.routes import Habits, Room, route

GAMES = ROOT / "tests" / "fixtures" / "alfworld" / "games.tar.xz"
TAKE, PUT = "take pen 1 from desk 1", "put pen 1 in/on bed 1"


def log_of(*moves):
    return Log("", "", tuple((each, "ok") if isinstance(each, str) else each for each in moves))


def game_of(example):
    """Its goal, and its whole log."""
    last = example.targets[-1]
    return last.request.messages[-1].content, last.request.prefill + last.text


def write_expert(folder, goal, *turns):
    room = "You are in the middle of a room. Looking quickly around you, you see a desk 1, and a bed 1."
    folder.mkdir(parents=True)
    turns = [f"-= Welcome =-\n\n{room}\n\nYour task is to: {goal}", *turns]
    (folder / "gt_traj.json").write_text(json.dumps([{"from": "", "value": text} for text in turns]))


@pytest.mark.parametrize(
    ("moves", "goals"),
    [
        ([TAKE], []),
        ([TAKE, "put pen 1 in/on desk 2"], []),
        ([TAKE, (PUT, "Nothing happens.")], []),
        (["go to desk 1", "use desklamp 1", TAKE], []),
        ([TAKE, "move pen 1 to bed 1"], ["put a pen in bed."]),
        ([TAKE, "go to bed 1", "use desklamp 1"], ["look at pen under the desklamp."]),
        ([TAKE, "heat pen 1 with oven 1", "cool pen 1 with fridge 1", PUT], ["put a cool pen in bed."]),
        ([TAKE, PUT, "take pen 1 from bed 1", PUT], ["put a pen in bed."]),
        (
            [TAKE, PUT, "take pen 2 from desk 1", "put pen 2 in/on bed 1"],
            ["put two pen in bed.", "put a pen in bed."],
        ),
    ],
)
def test_an_achieved_goal_is_only_what_was_really_done(moves, goals):
    assert [each.goals[0] for each in greatest(achieved_goals(log_of(*moves)))] == goals


def test_a_route_tries_only_likelier_places_and_each_once():
    log = log_of(
        ("go to safe 1", "closed"),
        ("open safe 1", "nothing"),
        "close safe 1",
        ("go to shelf 2", "cd 1"),
        ("go to shelf 1", "nothing"),
        ("go to shelf 2", "cd 1"),
        ("go to desk 1", "pen 1"),
        TAKE,
        ("go to safe 1", "closed"),
        ("open safe 1", "nothing"),
        "put pen 1 in/on safe 1",
    )
    room = Room.seen_in(log)
    habits = Habits([room, *[Room({"shelf 1": ["pen 1"]})] * 9])
    commands = [command for command, _ in route(achieved_goals(log)[0], room, habits)]
    assert commands[:4] == ["go to shelf 1", "go to shelf 2", "go to desk 1", TAKE]
    assert commands[4:] == ["go to safe 1", "open safe 1", "put pen 1 in/on safe 1"]


def test_a_route_is_what_the_real_game_says_and_wins():
    experts = expert_episodes(GAMES)
    with closing(AlfWorld(GAMES)) as world:
        for task, log in experts.items():
            (achieved,) = (each for each in achieved_goals(log) if log.goal in each.goals)
            # With no habits to go by, it searches in the order of the names.
            moves = route(achieved, Room.seen_in(log), Habits([]))
            world.reset(task)
            results = [world.step(command) for command, _ in moves]
            assert [each.observation for each in results] == [said for _, said in moves]
            assert results[-1].reward == 1


def test_experts_are_replayed_compactly_and_a_limit_takes_each_type(tmp_path):
    fetch = ["go to desk 1", "On the desk 1, you see a pen 1.", "look", "A desk."]
    fetch += [
        TAKE,
        "You pick up the pen 1 from the desk 1.",
        "go to bed 1",
        "On the bed 1, you see a lamp 1.",
    ]
    for number in range(9):
        write_expert(
            tmp_path / "pick" / str(number), "put a pen in bed.", *fetch, "move pen 1 to bed 1", "ok"
        )
    write_expert(tmp_path / "look" / "0", "examine the pen with the lamp.", *fetch, "use lamp 1", "ok")
    (dataset,) = read_datasets(["alfworld"], DataOptions(tmp_path, limit=2))
    opening = f"desk 1, bed 1\n> go to desk 1\npen 1\n> {TAKE}\nok\n> go to bed 1\nlamp 1\n> "
    assert dict(map(game_of, dataset.examples)) == {
        "put a pen in bed.": opening + PUT,
        "examine the pen with the lamp.": opening + "use lamp 1",
    }
    assert "look/0" in [each.task_id for each in dataset.examples] and dataset.manner.compact


@pytest.mark.parametrize("thinks", [False, True])
def test_a_round_learns_a_lost_game_as_what_it_goal(tmp_path, thinks):
    task, log = next(each for each in expert_episodes(GAMES).items() if "heat" in each[1].goal)
    unheated = [f"> {command}" for command, _ in log.moves if not command.startswith("heat ")]
    unheated[:0] = ["> think: I need to heat it."] * thinks
    options = {"terse": True, "compact": True, "max_steps": len(unheated), "ids": [task]}
    options |= {"strategy": "react", "thoughts": "sparse"} if thinks else {"strategy": "act"}
    for name, replies in (("grow-1", unheated), ("grow-2", ["> look"] * len(unheated))):
        evaluate(
            "alfworld", data=GAMES, model=ScriptedModel(replies), out=tmp_path / "round-1" / name, **options
        )
    (dataset,) = Stages(tmp_path, {}, {}, Plan(1), 2, 1, True, None, [0], []).datasets(1)
    (example,) = dataset.examples
    goal, played = game_of(example)
    assert goal.startswith(("put a apple in", "put some apple on")) and example.task_id == task
    assert played.endswith(unheated[-1]) and "heat" not in played
    assert ("think: I need to find and take a apple." in played) == thinks
    assert +dataset.left_out == {"lost games that achieved nothing": 1}


def test_a_drill_meets_its_goal_and_takes_only_what_it_has_seen():
    experts, chance, slips = expert_episodes(GAMES), random.Random(0), 0
    drills = Drills(experts.values())
    for log in [*experts.values()] * 20:
        drill = drills.like(log, chance)
        assert any(log.goal in each.goals for each in achieved_goals(drill))
        done = [each for each in drill.moves if not each[1].startswith("Nothing happens")]
        slips += len(drill.moves) - len(done)
        for (_, sight), (command, _) in pairwise(done):
            name = " ".join(command.split()[-2:] if command.startswith("go") else command.split()[1:3])
            if command.startswith(("go", "take")):
                assert f"a {name}" in (drill.room if command.startswith("go") else sight)
    assert slips


def test_without_a_grammar_a_slip_is_shown_but_not_learnt(monkeypatch):
    monkeypatch.setattr("weebill.worlds.alfworld.drills._SLIPS", 0.3)
    (dataset,) = read_datasets([GAMES], DataOptions(agent={"constrain": False, "early_stop": False}))
    slips = sum(game_of(each)[1].count("Nothing happens") for each in dataset.examples)
    assert dataset.left_out["invalid or refused steps"] == slips > 0
