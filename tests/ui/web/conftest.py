import json
import sys
from pathlib import Path

import pytest
from common import HANDBOOK
from evaluation.handmade_runs import episode, write_run
from ui.web.served import HOSTILE, Echo, serving

from weebill import evaluate
from weebill.testing import ScriptedModel
from weebill.ui.web.teaching import process


@pytest.fixture
def model():
    return Echo()


@pytest.fixture
def client(model):
    with serving(model) as found:
        yield found


@pytest.fixture
def gate(tmp_path, monkeypatch):
    """Teaching runs `stand_in_course.py`, which waits halfway until this file says how to end."""
    gate = tmp_path / "gate"
    course = Path(__file__).with_name("stand_in_course.py")
    monkeypatch.setattr(process, "COMMAND", [sys.executable, "-P", str(course), str(gate)])
    return gate


@pytest.fixture
def runs(tmp_path):
    """Two runs on the same items, one that was really played, and an improve folder."""
    root = tmp_path / "runs"
    wrong = {"answer": "Bergen", "scores": {"em": 0.0}, "diagnosis": "no_search"}
    for name, is_right in (("old", lambda n: n % 2), ("new", lambda n: n != 1)):
        items = [episode(n, **({"scores": {"em": 1.0}} if is_right(n) else wrong)) for n in range(60)]
        write_run(
            root / "towns" / name, [*items, episode(60, end="error", answer=None)], tasks="towns", items=60
        )
    replies = [f"Thought: {HOSTILE}\nAction: search[Instruments]", "Action: finish[Optics Group]"]
    tasks = [{"id": "a/b ?#&", "question": f"Who maintains Kestrel? {HOSTILE}", "answer": "Optics Group"}]
    evaluate(tasks, model=ScriptedModel(replies), docs=HANDBOOK, strategy="react", out=root / "played")
    rounds = [
        {"round": n, "model": f"m{n}", "score": {"mean": mean, "low": 0, "high": 1}, "n": 9, "run": run}
        for n, mean, run in ((0, 0.25, "../towns/old"), (1, 0.75, "../../elsewhere"))
    ]
    (root / "better").mkdir()
    record = {"format": 1, "metric": "em", "best": 1, "rounds": rounds, "students": []}
    (root / "better" / "improve.json").write_text(json.dumps(record))
    return root
