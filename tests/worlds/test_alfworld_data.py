"""Finding and reading games. No engine runs here."""

import json
import os
import shutil
import zipfile
from collections import Counter
from importlib.metadata import version
from pathlib import Path

import pytest
from common import ROOT

from weebill import InputError
from weebill.worlds.alfworld import AlfWorld, read_experts

GAMES = ROOT / "tests" / "fixtures" / "alfworld" / "games.tar.xz"
LAMP, PHONE, APPLE = sorted(read_experts(GAMES))


@pytest.fixture
def train(tmp_path):
    shutil.unpack_archive(GAMES, tmp_path / "data")
    return tmp_path / "data" / "json_2.1.1" / "train"


def change(game, **fields):
    file = game / "game.tw-pddl"
    file.write_text(json.dumps(json.loads(file.read_text()) | fields))


def test_the_same_games_give_the_same_tasks_and_hash_wherever_they_lie(train, tmp_path, monkeypatch):
    zipped = tmp_path / "games.zip"
    with zipfile.ZipFile(zipped, "w") as archive:
        for file in train.glob("*/*/*"):
            archive.writestr(str(file.relative_to(train)), file.read_bytes())
    monkeypatch.setenv("ALFWORLD_DATA", str(tmp_path / "data"))
    expected = AlfWorld(GAMES)
    assert sorted(expected.tasks()) == [LAMP, PHONE, APPLE]
    for data in (None, train, zipped, GAMES.parent):
        assert (AlfWorld(data).tasks(), AlfWorld(data).describe()) == (expected.tasks(), expected.describe())
    assert read_experts(zipped) == read_experts(GAMES)
    assert "put X in/on P" in expected.instructions


def test_a_changed_game_changes_the_description(train):
    before = AlfWorld(train).describe()
    change(train / LAMP, grammar='"Your task is to: rest." "move {o} to {r}"')
    after = AlfWorld(train).describe()
    assert after["sha256"] != before["sha256"] and after["placing_verbs"] == ["move", "put"]
    assert after["engine"]["textworld"] == version("textworld")


def test_every_playable_game_runs_unless_a_split_picks_some(train):
    (train / APPLE).parent.rename(train.with_name("moved"))
    shutil.move(train.with_name("moved"), train.with_name("valid_unseen") / Path(APPLE).parent)
    shutil.copytree(train / PHONE, train / "pick_and_place_simple-AppleSliced-None-Desk-1" / "trial_1")
    change(train / LAMP, solvable=False)
    (train / "loop").symlink_to(train.parent)
    assert sorted(AlfWorld(train.parent).tasks()) == [PHONE, APPLE]
    assert AlfWorld(train.parent, "valid_unseen").tasks() == [APPLE]
    with pytest.raises(InputError, match="no split 'dev', only train, valid_unseen"):
        AlfWorld(train.parent, "dev").tasks()


def test_bad_data_is_named(train, tmp_path):
    def error(data):
        with pytest.raises(InputError) as caught:
            AlfWorld(data).tasks()
        return str(caught.value)

    assert "does not exist" in error(tmp_path / "absent")
    assert "no file in it is called game.tw-pddl" in error(ROOT / "examples")
    assert "neither a folder nor" in error(ROOT / "README.md")
    (tmp_path / "cut.tar.xz").write_bytes(GAMES.read_bytes()[:9000])
    assert "cut.tar.xz" in error(tmp_path / "cut.tar.xz")
    shutil.copytree(train / LAMP, train.with_name("other") / LAMP)
    change(train / LAMP, pddl_problem="")
    assert "two different games" in error(train.parent)
    change(train / LAMP, grammar=None)
    assert "is not an ALFWorld game" in error(train)
    (train / LAMP / "game.tw-pddl").write_text("{")
    assert f"{LAMP}/game.tw-pddl is not valid JSON" in error(train)
    (train / LAMP / "gt_traj.json").write_text("[1]")
    with pytest.raises(InputError, match="not a list of turns"):
        read_experts(train)
    with pytest.raises(InputError, match="no task 'x' among the 3 games"):
        AlfWorld(GAMES).reset("x")


@pytest.mark.skipif("WEEBILL_SHARED" not in os.environ, reason="needs the real data")
def test_the_unseen_games_have_their_published_types_and_come_shuffled():
    world = AlfWorld(Path(os.environ["WEEBILL_SHARED"], "data", "alfworld", "valid_unseen.tar.xz"))
    kinds = [world.group(task) for task in world.tasks()]
    assert Counter(kinds) == {"pick": 24, "look": 18, "clean": 31, "heat": 23, "cool": 21, "pick_two": 17}
    assert len(set(kinds[:30])) == 6
