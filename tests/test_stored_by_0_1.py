"""What users stored with the first release opens whole."""

import json
import shutil

import pytest
from common import ROOT
from evaluation.handmade_runs import weebill
from signals import Signalman

from weebill import InputError, evaluate, improve, load_run, train
from weebill.evaluation import run_settings
from weebill.evaluation.marks import Marks, read_marks
from weebill.models.tuned import read_tuning
from weebill.testing import ScriptedModel


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "tests" / "fixtures" / "written-by-0.1.0", tmp_path / "stored")
    monkeypatch.chdir(tmp_path / "stored")
    return tmp_path / "stored"


def holds(opened, written):
    """A later release may add fields."""
    if isinstance(written, dict):
        return all(key in opened and holds(opened[key], value) for key, value in written.items())
    if isinstance(written, list):
        return len(opened) == len(written) and all(map(holds, opened, written))
    return opened == pytest.approx(written) if isinstance(written, float) else opened == written


@pytest.mark.parametrize("name", ["run", "improved/round-0/verify", "improved/round-1/grow-1"])
def test_a_run_has_every_field_of_every_episode_and_the_same_summary(stored, name):
    run, lines = (
        load_run(name),
        list(map(json.loads, (stored / name / "episodes.jsonl").read_text().splitlines())),
    )
    for line in lines:
        del line["run_seconds"]
    assert holds([each.model_dump(mode="json") for each in run.episodes], lines)
    assert holds(run.summary, json.loads((stored / name / "summary.json").read_text()))


def test_marks_stand_as_they_were_left():
    assert read_marks("run") == {
        "born": Marks("good"),
        "year": Marks(steps={0: "bad"}),
        "painter": Marks(answer="Ona Vell"),
    }


def test_the_commands_that_read_a_run_take_it():
    assert "Ona Vell was born in Tartu." in weebill("show", "run", "born", "--prompts").stdout
    assert (
        json.loads(weebill("compare", *(f"improved/round-{n}/verify" for n in (0, 1)), "--json").stdout)["n"]
        == 4
    )
    assert json.loads(weebill("show", "improved", "--json").stdout)["best"] == 1


def test_the_same_call_finds_a_run_finished(stored):
    before = (stored / "run" / "episodes.jsonl").read_bytes()
    run = evaluate("questions.csv", docs="docs", out="run", model=ScriptedModel([]), embed=False)
    assert (run.summary["n"], (stored / "run" / "episodes.jsonl").read_bytes()) == (3, before)


def test_a_run_keeps_the_default_model_that_it_began_with(monkeypatch):
    monkeypatch.delenv("WEEBILL_MODEL", raising=False)
    same = {"tasks": "questions.csv", "docs": "docs", "out": "default-run", "limit": 1}
    assert evaluate(**same).settings["model"] == "weebill:reader"
    with pytest.raises(InputError, match='model was "weebill:reader"'):
        evaluate(**same, model="weebill:quoter")


def test_a_run_with_tools_goes_on_as_it_began_and_warns_of_the_new_version(monkeypatch, caplog):
    monkeypatch.setattr(run_settings, "versions", lambda: {"weebill": "9.0"})
    same = {"tasks": "questions.csv", "tools": "births.py", "out": "tools-run", "limit": 2}
    model = ScriptedModel(['>>> born(person="Blue Harbour")', "```\nAnswer: Tartu"])
    with pytest.raises(InputError, match="max_steps was 7 and is now 20"):
        evaluate(**same, model=model, max_steps=20)
    first, second = evaluate(**same, model=model).episodes
    assert first.steps[0].prompt.messages[0] == second.steps[0].prompt.messages[0]
    assert second.answer == "Tartu" and "began with weebill 0.1.0 and goes on with 9.0" in caplog.text


def test_a_killed_training_carries_on():
    pytest.importorskip("peft")
    assert read_tuning(train("tools-run", model="base", out="killed", minutes=5, epochs=1)).prompt_format == 1


@pytest.mark.parametrize(
    ("name", "described", "learnt"),
    [
        ("tuned", "tuned", 16),
        ("tuned/adapter", "tuned/adapter", 16),
        ("improved", "improved/round-1/model", 12),
    ],
)
def test_a_model_still_does_what_it_learnt(stored, name, described, learnt):
    assert holds(
        read_tuning(name).model_dump(), json.loads((stored / described / "weebill.json").read_text())
    )
    summary = evaluate("lamps.py", out="after", model=name).summary
    assert (summary["n"], summary["metrics"]["success"]["mean"], summary["trained_on"]) == (24, 1, learnt)


def test_an_improve_folder_takes_another_round():
    pytest.importorskip("peft")
    terse = {"terse": True, "list_actions": False, "reiterate": False}
    tuning = {"minutes": 5, "epochs": 300, "learning_rate": 0.01}
    growing = {"teacher": (teacher := Signalman()), "holdout": 4, "limit": 12, "trajectories": 1}
    record = improve("lamps.py", out="improved", rounds=2, model="base", **terse, **tuning, **growing)
    assert ([each.score.mean for each in record.rounds], record.best, teacher.asked) == ([0, 1, 1], 1, 0)
