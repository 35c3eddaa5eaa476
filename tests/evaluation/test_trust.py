import json

import pytest

import weebill
from weebill import InputError
from weebill.evaluation.metrics import matches
from weebill.testing import ScriptedModel

LONG = (
    "Open the lid, take out the old filter, rinse the holder, put in a new filter and close the lid firmly."
)


@pytest.mark.parametrize(
    ("reply", "label", "expected"),
    [
        ("The shed stands beside the north gate and stores nitrogen.", "north gate", 1),
        ("north gate " + "word " * 39, "north gate", 0),
        ("north gate road", "old north gate", 1),
        ("in 1940", "40", 0),
        ("No. Dogs stay outside.", "no", 1),
        ("Yes, there is no fee.", "no", 0),
        ("Take out the old filter and put in a new one.", LONG, 1),
        ("new filter", LONG, 0),
    ],
)
def test_a_reply_matches(reply, label, expected):
    assert matches(reply, label) == expected


def test_each_metric_counts_only_its_own_items_and_the_history_is_shown(tmp_path):
    tasks = [
        {"question": "One?", "answers": ["red"], "history": [["Which door?", "The back door."]]},
        {"question": "Two?", "answers": ["red"]},
        {"question": "Three?", "answers": []},
        {"question": "Four?", "answers": []},
        {"question": "Unlabelled?", "answers": ""},
    ]
    (tmp_path / "tasks.jsonl").write_text("\n".join(map(json.dumps, tasks)))
    model = ScriptedModel([f"Answer: {each}" for each in ("red", "not found", "red", "not found", "red")])
    run = weebill.evaluate(tmp_path / "tasks.jsonl", model=model, out=tmp_path / "run", decline_above=0)
    found = {
        name: (round(run.summary["metrics"][name]["mean"], 2), run.summary["counts"][name])
        for name in ("right", "trust", "invented")
    }
    assert found == {"right": (0.5, 2), "trust": (0.5, 2), "invented": (0.5, 2)}
    assert "The back door." in model.prompts[0]


def test_a_broken_history_is_refused_with_its_place(tmp_path):
    with pytest.raises(InputError, match=r"task 1.*history"):
        weebill.evaluate([{"question": "Why?", "history": '[["a", '}], model=ScriptedModel([]), out=tmp_path)
