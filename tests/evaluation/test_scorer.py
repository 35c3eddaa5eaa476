import sys

import pytest

from weebill import Episode, InputError
from weebill.evaluation.scorer import apply_scorer, load_scorer
from weebill.evaluation.tasks import Item

EPISODE = Episode(task="?", strategy="react", model="m", answer="40")
ITEM = Item("q1", "?", ("40",), fields={"weight": "0.5"})


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(source):
        (tmp_path / "rule.py").write_text(source)
        return apply_scorer(load_scorer(tmp_path / "rule.py"), EPISODE, ITEM)

    return run


@pytest.mark.parametrize(
    ("source", "scores"),
    [
        ("def helper(): ...\ndef score(episode): return episode.answer == '40'", {"reward": 1.0}),
        ("def score(episode, item): return float(item.fields['weight'])", {"reward": 0.5}),
        ("def score(episode, item=None): return item.id == 'q1'", {"reward": 1.0}),
        ("def score(episode, scale=0.25): return scale", {"reward": 0.25}),
        (
            "from os.path import join\ndef _no(): ...\ndef rule(e): return {'a': 0, 'b': True}",
            {"a": 0, "b": 1},
        ),
        ("import numpy\ndef score(e): return numpy.isclose(1, 1)", {"reward": 1.0}),
        ("def score(e):\n    e.answer = None\n    return 0", {"reward": 0.0}),
    ],
)
def test_scores(run, source, scores):
    assert run(source) == scores
    assert EPISODE.answer == "40"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def a(e): ...\ndef b(e): ...", "needs a function `score.*It defines a, b"),
        ("\ndef score(e:", r"rule.py, line 2: SyntaxError"),
        ("def score(a, b, c): ...", r"line 1: the scorer must take \(episode\)"),
        ("async def score(e): ...", "not `async`"),
        ("def score(e):\n    return 1 / 0", r"item q1: .*rule.py, line 2: ZeroDivisionError"),
        ("def score(e):\n    raise SystemExit(3)", "line 2: SystemExit"),
        ("\ndef score(e): pass", "line 2: the scorer returned None for item q1"),
        ("def score(e): return float('nan')", "returned nan"),
        ("def score(e): return {'a': '1'}", "returned {'a': '1'}"),
        ("def score(e): return {1: 1}", "returned {1: 1}"),
    ],
)
def test_faults_name_the_line(run, source, message):
    with pytest.raises(InputError, match=message):
        run(source)


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match="Can't read the scorer file"):
        load_scorer(tmp_path / "none.py")
