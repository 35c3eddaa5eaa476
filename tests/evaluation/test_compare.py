import csv
import io
import json
import re

import pytest
from evaluation.handmade_runs import episode, weebill, write_run
from markdown_it import MarkdownIt
from pytest import approx

from weebill import evaluate
from weebill.evaluation.compare import compare
from weebill.evaluation.run_folder import run_names
from weebill.testing import ScriptedModel
from weebill.ui.cli.terminal import results


def scored(right, of=10, **fields):
    return [
        episode(n, scores={"em": n < right, "f1": 1.0 if n < right else 0.25}, **fields) for n in range(of)
    ]


@pytest.fixture
def runs(tmp_path):
    return write_run(tmp_path / "react", scored(3)), write_run(tmp_path / "guided", scored(6)[::-1])


def test_runs_are_paired_by_id(runs):
    found = json.loads(weebill("compare", *runs, "--json").stdout)
    assert found == json.loads(weebill("compare", *runs, "--format", "json").stdout)
    assert (found["n"], found["left_out"], found["baseline"], found["notes"]) == (10, 0, "react", [])
    baseline, other = found["runs"]
    assert baseline["metrics"]["em"]["difference"] is None
    em = other["metrics"]["em"]
    assert (em["mean"], em["low"], em["high"]) == approx((0.6, 0.3127, 0.8318), abs=1e-4)
    assert (em["difference"]["mean"], em["difference"]["p"]) == (0.3, 0.25)
    assert other["metrics"]["f1"]["difference"]["test"] == "sign-flip"
    assert (other["seconds_per_item"], other["tokens_per_item"], other["right_per_minute"]) == (2, 100, 18)


def test_outages_and_missing_items_are_left_out_of_every_run(tmp_path, runs):
    partial = write_run(tmp_path / "partial", [episode(0, end="error"), *scored(3, of=8)[1:]])
    found = compare([*runs, partial])
    assert (found.n, found.left_out, found.runs[2].errors) == (7, 3, 1)
    assert found.runs[0].metrics["em"].interval.mean == 2 / 7
    assert found.notes == ["Items left out: 3 (1 with an outage, 2 missing from a run)."]


def test_a_metric_counts_only_the_items_that_have_it_everywhere(tmp_path, runs):
    patchy = write_run(tmp_path / "patchy", [episode(0, scores={"em": 0, "judged": 1}), episode(1)])
    found = compare([runs[0], patchy])
    assert (found.n, list(found.runs[1].metrics), found.runs[1].metrics["em"].n) == (2, ["em"], 1)
    assert "em (n=1)" in weebill("compare", runs[0], patchy).stdout


def test_runs_without_scores_are_compared_on_cost(tmp_path, runs):
    bare = write_run(tmp_path / "bare", [episode(0)])
    result = weebill("compare", runs[0], bare, "--format", "csv")
    assert [row["tokens_per_item"] for row in csv.DictReader(io.StringIO(result.stdout))] == ["100.0"] * 2
    assert "share no metric" in result.stderr


def test_episodes_that_overlap_share_the_wall_time(tmp_path, runs):
    found = compare([runs[0], write_run(tmp_path / "batched", scored(3, run_seconds=5.0))])
    assert [(run.seconds_per_item, run.right_per_minute) for run in found.runs] == [(2, 9), (0.5, 36)]
    assert "batched ran 4.0 episodes at once" in found.notes[0]


def test_a_gold_signal_is_pointed_out(tmp_path, runs):
    retried = write_run(tmp_path / "retried", [episode(n, scores={"em": 1, "first_em": n}) for n in (0, 1)])
    assert re.match("retried used the gold answer.*em 0.500", compare([runs[0], retried]).notes[-1])


def test_changed_references_and_judges_are_pointed_out(tmp_path):
    folders = [
        write_run(tmp_path / name, [episode(0, scores={"judged": 1}, expected=[name])], judge=name)
        for name in "ab"
    ]
    references, judges = compare(folders).notes
    assert "accepted answers differ" in references and "different judges" in judges


def test_a_trust_on_fewer_items_and_another_version_are_pointed_out(tmp_path):
    given, declined = {"em": 0, "right": 1, "trust": 1}, {"em": 0, "right": 0}
    folders = [
        write_run(
            tmp_path / name, [episode(0, scores=given), episode(1, scores=second)], versions={"weebill": name}
        )
        for name, second in (("0.1.0", given), ("0.2.0", declined))
    ]
    trust, versions = (found := compare(folders, ["right"])).notes
    assert "the 1 items that every run answered" in trust and "0.1.0, 0.2.0" in versions
    assert [each.right_per_minute for each in found.runs] == [30, 15]


def test_other_documents_are_pointed_out_but_a_run_without_any_is_not(tmp_path, runs):
    old, new = (write_run(tmp_path / name, scored(3), docs_hash=name) for name in ("old", "new"))
    assert compare([old, new]).notes == ["The runs differ in their documents."]
    assert compare([old, runs[0]]).notes == []


def test_an_easier_setting_and_another_version_of_an_environment_are_pointed_out(tmp_path):
    def played(name, constrain, products=1000):
        switches, shop = {"list_actions": False, "constrain": constrain}, {"products": products}
        return write_run(tmp_path / name, scored(3), kind="environment", settings=switches, environment=shop)

    free, held, larger = played("free", False), played("held", True), played("larger", True, 2000)
    (easier,), (other,) = compare([free, held]).notes, compare([held, larger]).notes
    assert easier.startswith("Only held had the environment's valid actions")
    assert "environment's data" in other


@pytest.mark.parametrize(
    ("episodes", "options", "cause"),
    [
        ([episode(99)], [], "no scored item in common"),
        ([episode(0, task="Another?")], [], "'q0' names different questions"),
        ([episode(0, end="error")], [], "no scored episodes"),
        (scored(1), ["--metric", "bleu"], "they share: em, f1"),
        (scored(1), ["--json", "--format", "csv"], "Choose one"),
    ],
)
def test_refusals(tmp_path, runs, episodes, options, cause):
    result = weebill("compare", runs[0], write_run(tmp_path / "other", episodes), *options)
    assert (result.exit_code, result.stdout) == (2, "") and cause in result.stderr


def test_one_run_or_no_run_is_refused(tmp_path, runs):
    assert "at least two" in weebill("compare", runs[0]).stderr
    assert "is not a run" in weebill("compare", runs[0], tmp_path).stderr


def test_names_tell_folders_apart(tmp_path):
    folders = [tmp_path / each for each in ("big/rag", "small/rag", "small/cot", "small/cot")]
    assert run_names(folders) == ["big/rag", "small/rag", "cot", "cot (2)"]


@pytest.mark.parametrize("width", [80, 30])
def test_the_table_loses_no_digits(tmp_path, runs, monkeypatch, width):
    monkeypatch.setattr(results, "_width", width)
    text = weebill("compare", runs[0], write_run(tmp_path / ("Z" * 70), scored(6)), "--metric", "em").stdout
    assert re.search(r"0\.600 \[0\.313, 0\.832\] +\+0\.300 \[-0\.087, \+0\.587\] +0\.250", text)
    assert max(map(len, text.splitlines())) <= 80
    assert text.count("Z") == 140 and "f1" not in text


@pytest.mark.parametrize("form", ["table", "markdown", "csv", "json"])
def test_names_cannot_act_on_the_terminal(tmp_path, runs, form):
    result = weebill("compare", write_run(tmp_path / "\x1b[2J[red]", scored(1)), *runs, "--format", form)
    assert "\x1b" not in result.output and "[red]" in result.stdout


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "a;=1"])
def test_csv_holds_no_formula_and_keeps_negative_numbers(tmp_path, runs, name):
    text = weebill("compare", runs[1], write_run(tmp_path / name, scored(3)), "--format", "csv").stdout
    row = list(csv.DictReader(io.StringIO(text)))[2]
    assert row["run"].split(";")[-1].startswith("'")
    assert (row["metric"], float(row["difference"]), float(row["p"])) == ("em", -0.3, 0.25)


@pytest.mark.parametrize("name", ["a|b", "<b>x", "![x](y)", "*a* _b_ `c` ~~d~~", "a\\|b", "&amp;", "a_b"])
def test_markdown_shows_names_as_they_are(tmp_path, runs, name):
    text = weebill("compare", write_run(tmp_path / name, scored(1)), runs[0], "--format", "markdown").stdout
    inline = [
        token.children for token in MarkdownIt("js-default", {"html": True}).parse(text) if token.children
    ]
    assert {child.type for children in inline for child in children} == {"text"}
    assert [children[0].content for children in inline].count(name) == 3


def test_a_scorers_reward_says_which_episodes_are_right(tmp_path):
    for name in "ab":
        model = ScriptedModel(["Answer: Oslo, surely", "Answer: Bergen"])
        run = evaluate(
            [("Capital?", "Oslo"), ("Port?", "Bergen")],
            out=tmp_path / name,
            model=model,
            strategy="standard",
            scorer=lambda episode: "surely" in episode.answer,
        )
    assert run.summary["diagnoses"] == {}
    listed = weebill("show", run.folder).stdout.splitlines()[-2:]
    assert [line.split()[0] for line in listed] == ["right", "wrong"]
    assert compare([tmp_path / "a", tmp_path / "b"], ["reward"]).right_metric == "reward"
