"""`weebill eval bfcl`, on made-up files in its layout."""

import json
import os
from pathlib import Path

import pytest

from weebill import Action, InputError, evaluate
from weebill.evaluation.calls import are_right, tools_of
from weebill.evaluation.tasks import bfcl, load_tasks
from weebill.testing import ScriptedModel

PARAMETERS = {
    "type": "dict",
    "required": ["town"],
    "properties": {
        "town": {"type": "string"},
        "days": {"type": "integer"},
        "metres": {"type": "float"},
        "marks": {"type": "array", "items": {"type": "float"}},
        "x-box": {"type": "dict"},
    },
}
FUNCTION = {"name": "tide.table", "description": "Tides.", "parameters": PARAMETERS}


@pytest.mark.parametrize(
    ("given", "accepted", "is_right"),
    [
        ({"town": "st. ives"}, {"town": ["St Ives"], "days": ["", 1]}, True),
        ({"town": "St Ives, UK"}, {}, False),
        ({"days": 2}, {"days": ["", 1]}, False),
        ({}, {"days": [1]}, False),
        ({"days": 1}, {}, False),
        ({"days": 1.0}, {"days": [1]}, False),
        ({"days": True}, {"days": [1]}, False),
        ({"metres": 2}, {"metres": [2.0]}, True),
        ({"marks": [1, 2]}, {"marks": [[1.0, 2.0]]}, False),
        ({"marks": [2.0, 1.0]}, {"marks": [[1.0, 2.0]]}, False),
        ({"marks": []}, {"marks": ["", [1.0]]}, True),
        ({"marks": "my_marks"}, {"marks": ["my_marks"]}, True),
        ({"marks": "my marks"}, {"marks": ["my_marks"]}, False),
        ({"x-box": {"a": "B c"}}, {"x-box": [{"a": ["bc"], "b": ["", 1]}]}, True),
        ({"x-box": {"a": "bc", "c": 1}}, {"x-box": [{"a": ["bc"]}]}, False),
    ],
)
def test_one_call(given, accepted, is_right):
    call = Action(tool="tide.table", arguments={"town": "St Ives"} | given)
    expected = [{"tide.table": {"town": ["St Ives"]} | accepted}]
    assert are_right([call], expected, {"tide.table": PARAMETERS}) == is_right
    assert not are_right([call, call], expected, {"tide.table": PARAMETERS})


def test_a_run_scores_the_calls_of_the_first_reply_by_category(tmp_path):
    (tmp_path / "possible_answer").mkdir()
    for name in ("parallel", "irrelevance"):
        question = [
            [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Cork and Looe?"}]
        ]
        record = {"id": name, "question": question, "function": [FUNCTION]}
        (tmp_path / f"BFCL_v4_{name}.json").write_text(json.dumps(record))
    key = {"id": "parallel", "ground_truth": [{"tide.table": {"town": [each]}} for each in ("Cork", "Looe")]}
    (tmp_path / "possible_answer" / "BFCL_v4_parallel.json").write_text(json.dumps(key))
    calls = "".join(
        f'<tool_call>{{"name": "tide.table", "arguments": {{"town": "{each}"}}}}</tool_call>'
        for each in ("Looe", "Cork")
    )
    model = ScriptedModel([calls, calls])
    run = evaluate("bfcl", data=tmp_path, split="parallel,irrelevance", model=model, out=tmp_path / "run")
    means = {name: each["mean"] for name, each in run.summary["metrics"].items()}
    assert means == {"accuracy": 0.5, "accuracy_parallel": 1, "accuracy_irrelevance": 0}
    assert model.prompts[0].startswith("Be brief.") and "ground_truth" not in model.prompts[0]
    with pytest.raises(InputError, match=r"has no .*BFCL_v4_simple_python"):
        evaluate("bfcl", data=tmp_path, model=model, out=tmp_path / "other")


@pytest.mark.skipif(not os.environ.get("WEEBILL_SHARED"), reason="needs BFCL's files")
def test_every_real_item_has_tools_that_can_be_offered():
    data = Path(os.environ["WEEBILL_SHARED"], "data")
    items = load_tasks("bfcl", data, split=",".join(bfcl.USUAL_CATEGORIES)).items
    assert all(len(tools_of(item)) == len(item.fields["functions"]) for item in items)
