import json

import openpyxl
import pytest
from evaluation.handmade_runs import episode, weebill, write_run
from pytest import approx

from weebill import InputError, models
from weebill.evaluation.agreement import measure_agreement
from weebill.evaluation.labels import read_labels
from weebill.testing import ScriptedModel

LABELS = "id,label\nq0,yes\nq1,yes\nq2,no\nq3,no\n"


def judged(verdicts, matches):
    pairs = enumerate(zip(verdicts, matches, strict=True))
    return [episode(n, verdicts=[verdict], scores={"em": em}) for n, (verdict, em) in pairs]


@pytest.fixture
def run(tmp_path):
    return write_run(tmp_path / "rag", judged([1, 1, 1, 0, 1], [1, 0, 0, 0, 1]))


@pytest.fixture
def labels(tmp_path):
    def write(text, name="labels.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


@pytest.fixture
def judge_says(monkeypatch):
    def script(*replies):
        model = ScriptedModel(replies)
        model.close = lambda: None
        monkeypatch.setattr(models, "load_model", lambda *_, **__: model)
        return model

    return script


def test_stored_verdicts_against_labels_and_exact_match(run, labels):
    found = json.loads(weebill("agreement", run, "--labels", labels(LABELS + "q9,no"), "--json").stdout)
    shares = {(pair["first"], pair["second"]): pair["agreement"]["mean"] for pair in found["pairs"]}
    assert shares == {("judge", "labels"): 0.75, ("judge", "em"): 0.5, ("labels", "em"): 0.75}
    first = found["pairs"][0]
    assert (first["n"], first["kappa"], first["pearson"], first["spearman"]) == approx(
        (4, 0.5, 3**-0.5, 3**-0.5)
    )
    assert [each["id"] for each in found["disagreements"]] == ["q1", "q2"]
    assert found["notes"][0].startswith("Labels left out") and found["notes"][0].endswith(": 1.")


def test_the_report_is_inert_and_fits_80_columns(tmp_path, labels):
    run = write_run(tmp_path / "rag", [episode(0, answer="\x1b[2J[b]x", verdicts=[False], scores={"em": 0})])
    text = weebill("agreement", run, "--labels", labels("id,label\nq0,1")).stdout
    assert "rag, item q0: judge no, labels yes, em no" in text and r"\x1b[2J[b]x" in text
    assert "n/a" in text and max(map(len, text.splitlines())) <= 80


def test_repeats_vote_and_outages_are_skipped(tmp_path):
    votes = [[True, True, False, True], [True, False, True, False]]
    episodes = [episode(n, verdicts=each, scores={"em": 1}) for n, each in enumerate(votes)]
    found = measure_agreement([write_run(tmp_path / "rag", [*episodes, episode(2, end="error")])])
    assert (found.n, found.pairs[0].agreement.mean) == (2, 0.5)
    assert found.disagreements[0].ratings == {"judge": 0.5, "em": 1}


def test_three_runs_are_also_correlated_by_their_means(tmp_path, labels):
    runs = [write_run(tmp_path / f"r{n}", judged([n > 0, n > 1], [0, 0])) for n in range(3)]
    file = labels(f"run,id,label\nr0,q0,0\nr0,q1,0\nr1/,q0,0\nr1,q1,1\n{runs[2]},q0,1\nr2,q1,1\nr7,q0,1")
    pair = measure_agreement(runs, file).pairs[0]
    assert (pair.n, pair.across_runs.pearson, pair.across_runs.spearman) == approx((6, 1, 1))
    assert "by run" in weebill("agreement", *runs, "--labels", file).stdout
    with pytest.raises(InputError, match="line 2: say in a 'run' column"):
        measure_agreement(runs, labels(LABELS))


def test_a_named_judge_sees_only_the_labelled_items(run, labels, judge_says):
    model = judge_says("yes", "yes", "no", "no")
    result = weebill("agreement", run, "--labels", labels(LABELS), "--judge", "tiny", "--json")
    assert json.loads(result.stdout)["pairs"][0]["kappa"] == 1 and len(model.prompts) == 4


def test_a_judges_outage_is_not_a_verdict(run, judge_says):
    judge_says("yes", "perhaps", "no", "no", "yes")
    result = weebill("agreement", run, "--judge", "tiny", "--json")
    found = json.loads(result.stdout)
    assert (result.exit_code, found["n"], found["outages"], found["disagreements"]) == (1, 4, 1, [])
    judge_says()
    result = weebill("agreement", run, "--judge", "tiny")
    assert (result.exit_code, result.stdout) == (1, "")


def test_refusals_come_before_the_judge_is_loaded(tmp_path, run, labels):
    with pytest.raises(InputError, match="No id in"):
        measure_agreement([run], labels("id,label\nz,1"), pytest.fail)
    with pytest.raises(InputError, match="named twice"):
        measure_agreement([run, run], None, pytest.fail)
    assert "--judge MODEL" in weebill("agreement", write_run(tmp_path / "a", [episode(0)])).stderr
    assert (
        "--labels FILE" in weebill("agreement", write_run(tmp_path / "b", [episode(0, verdicts=[1])])).stderr
    )


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "\ufeffMy labels\n\nID;Note;Label\n7;a, b;YES\n\nq8;;0.0\nq9;;\n7;;true"),
        ("a.tsv", "label\tid\tanswer\nTrue\t7\tOslo\nfalse\tq8"),
        ("a.json", '[{"id": 7, "label": true}, {"id": "q8", "label": 0}, {"id": "q9", "label": null}]'),
        ("a.jsonl", '{"Id": "7", "Label": 1.0}\n{"id": "q8", "label": "No", "run": "rag"}\n'),
    ],
)
def test_label_formats(run, labels, name, text):
    assert read_labels(labels(text, name), [run]) == {("rag", "7"): True, ("rag", "q8"): False}


def test_labels_in_a_workbook(tmp_path, run):
    book = openpyxl.Workbook()
    for row in (["Checked answers"], ["id", "label"], [7, True], ["q8", 0]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    assert read_labels(tmp_path / "a.xlsx", [run]) == {("rag", "7"): True, ("rag", "q8"): False}


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "id,label\nq0,maybe", "line 2: a label is one of"),
        ("a.csv", "id,label\nq0,yes\nq0,no", "line 3: .*opposite label"),
        ("a.csv", "id,label\n,yes", "no id"),
        ("a.csv", "id,label,Label\nq0,1,0", "two columns"),
        ("a.csv", "id,score\nq0,1", "'id' and 'label'"),
        ("a.csv", "id,label\nq0,", "no row has"),
        ("a.json", '{"q0": true}', "expected 'id' and 'label'"),
        ("a.json", '[{"id": ', "not valid JSON"),
        ("a.xlsx", "text", "a.xlsx"),
    ],
)
def test_bad_label_files(run, labels, name, text, cause):
    with pytest.raises(InputError, match=cause):
        read_labels(labels(text, name), [run])


def test_a_missing_label_file(tmp_path, run):
    result = weebill("agreement", run, "--labels", tmp_path / "gone.csv")
    assert result.exit_code == 2 and "Can't read" in result.stderr
