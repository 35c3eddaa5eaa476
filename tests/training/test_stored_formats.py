"""What a model that was tuned with an earlier release relies on."""

import json
import shutil

import pytest
from common import ROOT, play
from signals import Signals

from weebill import Agent, InputError, tool
from weebill.evaluation.improvement import read_improvement
from weebill.models.tuned import best_model, read_tuning
from weebill.testing import ScriptedModel

FIXTURES = ROOT / "tests" / "fixtures"
QUESTION = "Where was the painter of Blue Harbour born?"
PAGES = {
    "harbour.md": "# Blue Harbour\nBlue Harbour is a 1921 picture by the painter Ona Vell. It is small.",
    "vell.md": "# Ona Vell\nOna Vell was born in Tartu. She never married.",
}
SEARCH = ["Thought 1: Hm.\nAction 1: search[Ona Vell]", "Thought 2: So.\nAction 2: finish[Tartu]"]
RESEARCH = [
    "Thought: Hm.\nSearch: Ona Vell",
    "Note: Tartu [1].",
    "Stop",
    "Answer: Tartu [1].",
    "Yes.",
    "Yes.",
]


@tool
def born(person: str) -> str:
    """A person's birthplace."""
    return "Tartu"


def last_prompts(docs):
    world = {"environment": Signals, "max_steps": 2}
    cases = {
        "guided": (["Answer: Tartu"], QUESTION, {"docs": docs}),
        "claim": (["Answer: SUPPORTS"], "Ona Vell painted.", {"docs": docs, "task_type": "claim"}),
        "tools": (['>>> born(person="Ona")', "finish[Tartu]"], QUESTION, {"tools": [born]}),
        "research": (RESEARCH, QUESTION, {"docs": docs, "strategy": "research"}),
        "world": (["up", "north"], "red 1", world),
        "terse": (
            ["up", "north"],
            "red 1",
            world | {"terse": True, "list_actions": False, "reiterate": False},
        ),
        **{
            name: (SEARCH, QUESTION, {"docs": docs, "strategy": name}) for name in ("react", "focused", "act")
        },
        **{
            name: (SEARCH[1:], QUESTION, {"docs": docs, "strategy": name})
            for name in ("rag", "cot", "standard")
        },
    }
    return {
        name: play(replies, task, examples=False, **options)[1].prompts[-1].splitlines()
        for name, (replies, task, options) in cases.items()
    }


def test_prompt_format_1_has_not_changed(folder):
    assert last_prompts(folder(PAGES)) == json.loads((FIXTURES / "prompts-1.json").read_bytes())


def test_a_tuned_models_manner_is_the_default_for_its_own_kind_of_job():
    model = ScriptedModel([])
    model.tuning = read_tuning(FIXTURES / "tuned-1")
    assert Agent(model, environment=Signals).settings.terse
    assert not Agent(model, environment=Signals, terse=False).settings.terse
    assert not Agent(model, environment=Signals, strategy="act").settings.terse
    assert Agent(model, tools=[born]).settings.examples


def test_an_improve_folder_means_its_best_model():
    folder = FIXTURES / "improved-1"
    assert best_model(str(folder)) == str(folder / "round-1" / "model")
    assert len(read_improvement(folder).rounds) == 3


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"format": 1', '"format": 2', "newer version"),
        ('"prompt_format": 1', '"prompt_format": 2', "newer version"),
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
