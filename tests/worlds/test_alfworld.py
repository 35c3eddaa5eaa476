"""Real games on the real engine. Starting one is slow, so most tests share a world."""

import json
import os
import select
import shutil
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from common import ROOT

from weebill import Environment, InputError, OutageError
from weebill.worlds.alfworld import AlfWorld, engine, read_experts
from weebill.worlds.alfworld.examples import examples, recorded
from weebill.worlds.alfworld.files import entries
from weebill.worlds.alfworld.wording import shown
from weebill.worlds.alfworld.worker import Player

GAMES = ROOT / "tests" / "fixtures" / "alfworld" / "games.tar.xz"
EXPERTS = read_experts(GAMES)
LAMP, PHONE, APPLE = sorted(EXPERTS)
NEWER_PHONE = f"{PHONE}_newer"
NEWER_WORDING = {
    "put {o} in/on {r}": "move {o} to {r}",
    "You put the {o.name} in/on the": "You move the {o.name} to the",
    "You arrive at {lend.name}": "You arrive at {r.name}",
}


@pytest.fixture(scope="module")
def train(tmp_path_factory):
    """The three games, and one of them again as alfworld 0.4 words it."""
    root = tmp_path_factory.mktemp("alfworld")
    shutil.unpack_archive(GAMES, root)
    train = root / "json_2.1.1" / "train"
    text = (train / PHONE / "game.tw-pddl").read_text()
    for old, new in NEWER_WORDING.items():
        text = text.replace(old, new)
    (train / NEWER_PHONE).mkdir()
    (train / NEWER_PHONE / "game.tw-pddl").write_text(text)
    return train


@pytest.fixture(scope="module")
def world(train):
    with closing(AlfWorld(train)) as world:
        yield world


def play(world, *commands):
    """What came of the last command. The others must work."""
    *earlier, last = map(world.step, commands)
    assert not any(feedback.invalid for feedback in earlier)
    return last


@pytest.mark.parametrize(("task", "kind"), [(LAMP, "look"), (PHONE, "pick"), (APPLE, "heat")])
def test_an_expert_sees_the_official_texts_is_never_blocked_and_wins(world, train, task, kind):
    opening, *turns = (turn["value"] for turn in json.loads((train / task / "gt_traj.json").read_text()))
    start = world.reset(task)
    assert opening.split("\n\n")[1:] == [start.observation, f"Your task is to: {start.goal}"]
    assert isinstance(world, Environment) and world.group(task) == kind
    tried, results = set(), []
    for command in EXPERTS[task]:
        assert command in world.valid_actions() and (world.state(), command) not in tried
        tried.add((world.state(), command))
        results.append(world.step(command))
    assert [each.observation for each in results] == turns[1::2]
    assert [(each.reward, each.done) for each in results] == [(0, False)] * (len(results) - 1) + [(1, True)]
    assert world.valid_actions() == [] and world.step("look").reward == 1


def test_the_patches_for_speed_change_nothing(world, train):
    game = json.loads((train / PHONE / "game.tw-pddl").read_text())
    arguments = sys.argv
    try:
        unpatched = Player()
        view = unpatched.start(game["pddl_domain"], game["grammar"], game["pddl_problem"])
    finally:
        sys.argv = arguments  # The translator overwrites it.
    assert world.reset(PHONE).observation == view["text"]
    for command in ["go to bed 1", "take book 2 from bed 1", "inventory", "examine book 2", "look"]:
        view = unpatched.step(command)
        assert world.step(command).observation == shown(view["text"], compact=False)
        assert world.valid_actions() == view["commands"]


@pytest.mark.parametrize(
    ("task", "listed", "typed", "said"),
    [
        (PHONE, "put {} in/on desk 1", "> Move {} to desk 1.", "You put the {} in/on the desk 1."),
        (NEWER_PHONE, "move {} to desk 1", "put {} in/on desk 1", "You move the {} to the desk 1."),
        (NEWER_PHONE, "move {} to desk 1", "put {} on desk 1", "You move the {} to the desk 1."),
    ],
)
def test_either_way_to_place_a_thing_works_but_only_with_exact_names(world, task, listed, typed, said):
    start = world.reset(task)
    assert [example.moves[-1][1].split()[0] for example in start.examples] == [listed.split()[0]] * 2
    arrival = play(world, "go to bed 1", "take cellphone 1 from bed 1", "go to desk 1")
    assert arrival.observation.startswith("On the desk 1")
    assert listed.format("cellphone 1") in world.valid_actions()
    assert world.step(typed.format("cellphone 2")).invalid
    assert world.step(typed.format("cellphone 1").replace("desk 1", "desk 2")).invalid
    feedback = world.step(typed.format("cellphone 1"))
    assert (feedback.observation, feedback.done) == (said.format("cellphone 1"), True)


def test_the_compact_format_places_things_one_way_in_both_releases(train):
    *before, placing = EXPERTS[PHONE]
    with closing(AlfWorld(train, compact=True)) as world:
        world.reset(NEWER_PHONE)
        play(world, *before)
        assert placing in world.valid_actions() and "put X in/on P" in world.instructions
        assert world.step(placing).done


def test_a_command_that_does_nothing_says_why_without_telling_where_things_are(world):
    world.reset(APPLE)
    for command, reason in [
        ("think: where?", "That is not a command."),
        ("", "That is not a command."),
        ("take apple", "Write: take OBJECT from PLACE, with names and numbers as the room shows them."),
        ("go to sofa 1", "The room has no place called sofa 1."),
        ("take apple 2 from sinkbasin 1", "You are not at the sinkbasin 1."),
        ("go to fridge 1", None),
        ("go to fridge 1", "You are already at the fridge 1. To see it: examine fridge 1."),
        ("take egg 2 from fridge 1", "The fridge 1 is closed."),
        ("take egg 9 from fridge 1", "The fridge 1 is closed."),
        ("use egg 2", "There is no egg 2 here."),
        ("close fridge 1", "The fridge 1 is already closed."),
        ("open fridge 1", None),
        ("open fridge 1", "The fridge 1 is already open."),
        ("take egg 9 from fridge 1", "There is no egg 9 here."),
        ("cool egg 2 with fridge 1", "You are not carrying the egg 2."),
        ("take egg 2 from fridge 1", None),
        ("take cup 3 from fridge 1", "You are already carrying the egg 2."),
        ("heat egg 2 with fridge 1", "You can't heat egg 2 with fridge 1."),
        ("use egg 2", "You can't use the egg 2."),
    ]:
        feedback = world.step(command)
        assert feedback.invalid == bool(reason)
        assert not reason or feedback.observation == f"Nothing happens. {reason}"


def test_the_state_changes_with_progress_and_returns_when_that_is_undone(world):
    world.reset(APPLE)
    states = [world.state()]
    for command, expected in [
        ("go to fridge 1", 0),
        ("look", 0),
        ("examine fridge 1", 0),
        ("inventory", 0),
        ("open fridge 1", 0),
        ("close fridge 1", 0),
        ("open fridge 1", 0),
        ("take egg 2 from fridge 1", 1),
        ("put egg 2 in/on fridge 1", 0),
        ("take egg 2 from fridge 1", 1),
        ("cool egg 2 with fridge 1", 2),
        ("go to microwave 1", 2),
        ("heat egg 2 with microwave 1", 3),
        ("go to fridge 1", 3),
        ("cool egg 2 with fridge 1", 2),
    ]:
        assert not world.step(command).invalid
        states += [] if world.state() in states else [world.state()]
        assert states.index(world.state()) == expected, command
    world.reset(APPLE)
    assert world.state() == states[0]


def test_a_task_is_never_its_own_example(world):
    start = world.reset(LAMP)
    assert [example.goal for example in start.examples] == ["examine the box with the desklamp."]
    assert recorded()[LAMP].goal == start.goal


@pytest.mark.parametrize("kind", ["pick", "look", "clean", "heat", "cool", "pick_two"])
def test_each_type_has_two_examples_with_sparse_thoughts_in_the_format_asked_for(kind):
    pair = examples(kind, "move", compact=True, unless="")
    assert len(pair) == 2
    for example in pair:
        assert 0 < sum(bool(thought) for thought, _, _ in example.moves) <= len(example.moves) / 2
        assert example.moves[-1][2] == "ok" and "in/on" not in str(example) and "You" not in str(example)


def test_one_worker_plays_all_games_and_a_hang_or_crash_is_an_outage(world, monkeypatch):
    world.reset(LAMP)
    worker = world._engine.process
    world.reset(PHONE)
    assert world._engine.process is worker
    worker.send_signal(signal.SIGSTOP)
    with monkeypatch.context() as patch, pytest.raises(OutageError, match="did not answer"):
        patch.setattr(engine, "_PATIENCE_SECONDS", 0.05)
        world.step("look")
    assert worker.poll() is not None

    world.reset(PHONE)
    assert not world.step("look").invalid
    world._engine.process.kill()
    with pytest.raises(OutageError, match="died"):
        world.step("look")


def test_the_worker_ends_with_its_parent():
    # The worker inherits the pipe that stands for its errors here, so the pipe ends only when it does.
    parent = """if True:
        import os, subprocess
        from weebill.worlds.alfworld.engine import GameEngine
        subprocess.DEVNULL = None
        engine = GameEngine()
        if os.fork() == 0:  # Keeps the connection open: a busy worker would not see it close either.
            engine.process.stdin.close(), os.close(1), os.close(2)
            os.read(0, 1)
        os._exit(0)
    """
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", parent], stdin=pipe, stdout=pipe, stderr=pipe) as process:
        assert select.select([process.stderr], [], [], 60)[0] and process.stderr.read() == b""


def test_without_the_extra_the_error_gives_the_install_command(monkeypatch):
    monkeypatch.setattr(engine, "_PACKAGES", ["weebill-absent"])
    with pytest.raises(InputError, match=r"pip install 'weebill\[alfworld\]'"):
        AlfWorld(GAMES).reset(LAMP)


def test_compact_observations_keep_every_name():
    with closing(AlfWorld(GAMES, compact=True)) as world:
        assert (
            world.reset(PHONE).observation == "bed 1, desk 1, drawer 1-2, garbagecan 1, shelf 1, sidetable 1"
        )
        assert [world.step(command).observation for command in EXPERTS[PHONE][2:9]] == [
            "pencil 1",
            "closed",
            "nothing",
            "ok",
            "book 1, bowl 1, desklamp 1, houseplant 1, keychain 2, keychain 1, pen 2",
            "book 2, cellphone 1, laptop 1, pillow 1",
            "ok",
        ]
        assert world.step("inventory").observation == "You are carrying: a cellphone 1."
        worker = world._engine.process
    assert worker.poll() is not None


@pytest.mark.skipif("WEEBILL_SHARED" not in os.environ, reason="needs the real data")
def test_the_examples_are_real_expert_episodes():
    path = Path(os.environ["WEEBILL_SHARED"], "data", "alfworld", "train_expert_trajectories.tar.xz")
    real = {entry.task: entry.json() for entry in entries(path, "gt_traj.json") if entry.task in recorded()}
    for task, example in recorded().items():
        opening, *turns = (turn["value"] for turn in real[task])
        assert opening.endswith(f"\n{example.observation}\n\nYour task is to: {example.goal}")
        assert turns == [text for move in example.moves for text in move[1:]]
