import json

import pytest
from evaluation.handmade_runs import episode, weebill, write_run

from weebill import InputError, evaluate
from weebill.evaluation.marks import Mark, Marks, add_mark, read_marks
from weebill.testing import ScriptedModel


def mark(folder, episode_id, **changes):
    add_mark(folder, Mark(id=episode_id, **changes))


def test_later_marks_override_and_null_takes_one_back(tmp_path):
    assert read_marks(tmp_path) == {}
    mark(tmp_path, "a", verdict="good", answer=" Tromsø ")
    mark(tmp_path, "a", step=0, verdict="bad")
    mark(tmp_path, "a", step=1, verdict="bad")
    mark(tmp_path, "b", verdict="bad")
    with (tmp_path / "marks.jsonl").open("a") as opened:
        opened.write('{"format": 1, "id": "torn", "verd')
    mark(tmp_path, "a", step=0, verdict=None)
    mark(tmp_path, "b", verdict=None)
    assert read_marks(tmp_path) == {"a": Marks("good", {1: "bad"}, "Tromsø")}


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('{"format": 2}', "newer version"),
        ('{"id": "a", "verdict": "ok"}', "line 1"),
        ('{"id": "a",}', "not JSON"),
    ],
)
def test_a_line_that_is_not_understood_is_named(tmp_path, line, words):
    (tmp_path / "marks.jsonl").write_text(line)
    with pytest.raises(InputError, match=words):
        read_marks(tmp_path)


def test_a_marked_run_resumes_and_keeps_its_marks(tmp_path):
    tasks, model = [("One?", "1"), ("Two?", "2")], ScriptedModel(["Answer: 1", "Answer: 2"])
    (first,) = evaluate(tasks, model=model, strategy="standard", limit=1, out=tmp_path).episodes
    mark(tmp_path, first.id, verdict="good")
    assert evaluate(tasks, model=model, strategy="standard", out=tmp_path).summary["n"] == 2
    assert read_marks(tmp_path) == {first.id: Marks("good")}


def test_the_agreement_check_takes_marks_as_labels_unless_there_is_a_file(tmp_path):
    run = write_run(tmp_path / "run", [episode(n, verdicts=[True], scores={"em": 1}) for n in range(5)])
    mark(run, "q0", verdict="good", answer="Oslo, Norway")
    mark(run, "q1", verdict="bad")
    mark(run, "q2", answer="Bergen")
    mark(run, "q3", step=0, verdict="bad")
    found = json.loads(weebill("agreement", run, "--json").stdout)
    assert [(pair["second"], pair["n"]) for pair in found["pairs"][:2]] == [("labels", 3), ("em", 5)]
    assert [each["id"] for each in found["disagreements"]] == ["q1", "q2"]
    (labels := tmp_path / "labels.csv").write_text("id,label\nq1,yes\n")
    assert json.loads(weebill("agreement", run, "--labels", labels, "--json").stdout)["disagreements"] == []
