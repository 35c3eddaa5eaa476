"""Which model a job gets, and the reader that comes with the package."""

import pytest
from common import ROOT
from pydantic import BaseModel

from weebill import Agent, evaluate, load_model, tool
from weebill.kernel.spec import AgentSpec
from weebill.models.defaults import CALLER, GENERAL_MODEL
from weebill.models.quoter import QUOTER
from weebill.models.tuned import READER
from weebill.strategies import resolve
from weebill.testing import ScriptedModel

HANDBOOK = ROOT / "examples" / "handbook"


class Place(BaseModel):
    name: str


@tool
def stock(item: str) -> int:
    """Units of an item."""
    return 1


@pytest.fixture
def loaded(monkeypatch):
    """The names that were asked for, with no model behind them."""
    names = []

    def load(name, **options):
        names.append(name)
        model = ScriptedModel(["Answer: Wattle Shed"] * 9)
        model.close = lambda: None
        return model

    monkeypatch.delenv("WEEBILL_MODEL")
    monkeypatch.setattr("weebill.agent.load_model", load)
    return names


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, QUOTER),
        ({"strategy": "guided", "max_steps": 3}, QUOTER),
        ({"docs": None}, GENERAL_MODEL),
        ({"tools": [stock]}, CALLER),
        ({"strategy": "research"}, QUOTER),
        ({"strategy": "research", "samples": 2}, GENERAL_MODEL),
        ({"instructions": "Answer in French."}, GENERAL_MODEL),
        ({"output_type": Place}, GENERAL_MODEL),
        ({"thoughts": "dense"}, GENERAL_MODEL),
    ],
)
def test_only_plain_questions_on_sources_go_to_the_quoter(loaded, tmp_path, options, expected):
    options = {"docs": HANDBOOK} | options
    Agent(**options).close()
    run = evaluate(["Where is the liquid nitrogen stored?"], out=tmp_path / "run", **options)
    assert loaded == [expected, expected]
    assert run.settings["model"] == expected


def test_claims_go_to_the_quoter(loaded, tmp_path):
    Agent(docs=HANDBOOK, task_type="claim").close()
    evaluate(
        [{"claim": "The Kestrel is a telescope.", "label": "SUPPORTS"}], docs=HANDBOOK, out=tmp_path / "run"
    )
    assert loaded == [QUOTER, QUOTER]


def test_the_environment_variable_wins(loaded, monkeypatch):
    monkeypatch.setenv("WEEBILL_MODEL", "me/mine")
    Agent(docs=HANDBOOK).close()
    assert loaded == ["me/mine"]


@pytest.mark.model
def test_the_reader_answers_follows_up_and_declines():
    with Agent(READER, docs=HANDBOOK) as agent:
        first = agent.run("In which building is the group that maintains the Kestrel telescope?")
        assert (first.model, first.answer, first.supported) == (READER, "Banksia House", True)
        assert "1964" in agent.run("When was it built?", [first]).answer
        assert agent.run("How much did the Kestrel telescope cost?").end == "not_found"
    assert load_model(READER).tuning.base == "HuggingFaceTB/SmolLM2-360M-Instruct"


@pytest.mark.parametrize(
    ("options", "expected"),
    [({"tools": [stock]}, 1), ({"tools": [stock], "prompt_format": 2}, 2), ({"docs": HANDBOOK}, 2)],
)
def test_the_general_model_calls_tools_with_the_prompts_that_suit_it(options, expected):
    assert resolve(AgentSpec().changed(model=GENERAL_MODEL, **options)).prompt_format == expected
