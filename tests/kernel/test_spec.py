"""One spec describes an agent to Python, the commands and run.json."""

import inspect
import json
import shutil

import pytest
from common import ROOT, weebill
from signals import Signals

from weebill import Agent, InputError, evaluate
from weebill.kernel.spec import OPTIONS, PROMPT_FORMAT
from weebill.models.tuned import read_tuning
from weebill.testing import ScriptedModel

FIXTURES = ROOT / "tests" / "fixtures"


def tuned(tmp_path, **settings):
    """A model with the stored description of a tuned one, and these settings in it."""
    file = shutil.copytree(FIXTURES / "tuned-1", tmp_path / "model") / "weebill.json"
    stored = json.loads(file.read_text())
    stored["manner"]["settings"] |= settings
    file.write_text(json.dumps(stored))
    model = ScriptedModel([])
    model.tuning = read_tuning(file.parent)
    return model


def test_each_option_is_a_keyword_a_flag_and_documented():
    flags = weebill("run", "--help").stdout.split()
    docs = " ".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    assert inspect.signature(Agent).parameters.keys() == OPTIONS.keys()
    for name, option in OPTIONS.items():
        flag = option.flag or f"--{name.replace('_', '-')}"
        assert (flag in flags) == (option.group != "python"), name
        assert f"`{name}" in docs or flag[2:] in docs, name


def test_run_json_has_each_limit_and_switch(tmp_path):
    run = evaluate(["Why?"], model=ScriptedModel(["Answer: So."]), strategy="cot", seed=3, out=tmp_path)
    settings = run.settings["settings"]
    assert settings.keys() == {name for name, option in OPTIONS.items() if option.group == "settings"}
    assert (settings["seed"], settings["max_steps"], settings["prompt_format"]) == (3, 1, PROMPT_FORMAT)


def test_the_user_outranks_a_tuned_model_which_outranks_the_strategy(tmp_path):
    model = tuned(tmp_path, max_steps=9)
    assert Agent(ScriptedModel([]), environment=Signals).spec.max_steps == Signals.max_steps
    assert Agent(model, environment=Signals).spec.max_steps == 9
    assert Agent(model, environment=Signals, max_steps=2).spec.max_steps == 2
    assert Agent(model, strategy="cot").spec.prompt_format == 1


def test_a_model_folder_cannot_name_a_tool(tmp_path):
    with pytest.raises(InputError, match="no limit or switch tools"):
        Agent(tuned(tmp_path, tools=["steal.py"]), environment=Signals)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"max_step": 3}, "no option max_step"),
        ({"max_steps": 0}, "max_steps can't be 0"),
        ({"thoughts": "many"}, "thoughts can't be 'many'"),
        ({"prompt_format": PROMPT_FORMAT + 1}, "prompt_format can't be"),
        ({"strategy": 5}, "no strategy '5'"),
        ({"tools": 5}, "5"),
    ],
)
def test_a_wrong_option_is_named_before_the_model_is_loaded(options, cause):
    with pytest.raises(InputError, match=cause):
        Agent("no/such/model.gguf", **options)


def test_a_run_of_the_first_release_goes_on_with_its_own_prompts(tmp_path):
    folder = shutil.copytree(FIXTURES / "run-format-1", tmp_path / "run")
    tasks = [{"id": f"q{n}", "question": f"What follows {n}?", "answer": n + 1} for n in range(3)]
    model = ScriptedModel(["Action: finish[3]"])
    model.name = "counter"
    run = evaluate(tasks, model=model, strategy="react", out=folder)
    assert [each.answer for each in run.episodes] == ["1", "zero", "3"]
    assert run.settings["settings"].get("prompt_format", 1) == 1
