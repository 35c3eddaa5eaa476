"""What a model that was tuned with an earlier release relies on."""

import shutil

import pytest
from common import ROOT
from signals import Signals

from weebill import Agent, InputError, tool
from weebill.evaluation.improvement import read_improvement
from weebill.models.tuned import best_model, read_tuning
from weebill.testing import ScriptedModel

FIXTURES = ROOT / "tests" / "fixtures"


@tool
def born(person: str) -> str:
    """A person's birthplace."""
    return "Tartu"


def test_a_tuned_models_manner_is_the_default_for_its_own_kind_of_job():
    model = ScriptedModel([])
    model.tuning = read_tuning(FIXTURES / "tuned-1")
    assert Agent(model, environment=Signals).spec.terse
    assert not Agent(model, environment=Signals, terse=False).spec.terse
    assert not Agent(model, environment=Signals, strategy="act").spec.terse
    assert Agent(model, tools=[born]).spec.examples


def test_an_improve_folder_means_its_best_model():
    folder = FIXTURES / "improved-1"
    assert best_model(str(folder)) == str(folder / "round-1" / "model")
    assert len(read_improvement(folder).rounds) == 3


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"format": 1', '"format": 2', "newer version"),
        ('"prompt_format": 1', '"prompt_format": 99', "newer version"),
        ('"manner"', '"other"', "damaged"),
        ("{", "", "damaged"),
    ],
)
def test_a_folder_that_cannot_be_read_whole_is_refused(tmp_path, old, new, cause):
    file = shutil.copytree(FIXTURES / "tuned-1", tmp_path / "model") / "weebill.json"
    file.write_text(file.read_text().replace(old, new))
    with pytest.raises(InputError, match=cause):
        Agent(file.parent)


def test_an_improve_folder_with_a_quantisation_keeps_its_manner(tmp_path):
    shutil.copy(FIXTURES / "improved-1" / "improve.json", tmp_path)
    shutil.copytree(FIXTURES / "tuned-1", tmp_path / "round-1" / "model")
    assert read_tuning(f"{tmp_path}:Q8_0") == read_tuning(FIXTURES / "tuned-1")
