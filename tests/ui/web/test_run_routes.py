import json
import logging

import pytest
from evaluation.handmade_runs import episode, write_run
from ui.web.served import serving

from weebill import Citation, Episode, load_run
from weebill.evaluation.marks import Marks, read_marks
from weebill.ui.web import views


@pytest.fixture
def api(runs):
    with serving(runs=runs) as client:
        client.ask = lambda route, **query: client.get(f"/api/{route}", params=query).json()
        yield client


def test_runs_are_listed_with_their_scores_and_a_damaged_one_hides_no_other(api, runs):
    (runs / "torn").mkdir()
    (runs / "torn" / "run.json").write_text("{")
    found = api.ask("runs")
    assert {run["name"]: run["state"] for run in found["runs"]} == {
        "played": "finished",
        "towns/new": "running",
        "towns/old": "running",
    }
    assert found["runs"][2]["summary"] == load_run(runs / "towns" / "old").summary
    assert [each["run"] for each in found["improvements"][0]["rounds"]] == ["towns/old", ""]
    assert "not valid JSON" in found["unreadable"][0]
    assert "only shows runs" in api.get("/v1/models").json()["error"]["message"]


def test_a_run_with_the_wrong_kind_of_values_hides_no_other(api, runs):
    summary = runs / "played" / "summary.json"
    summary.write_text(json.dumps(json.loads(summary.read_text()) | {"n": None}))
    write_run(runs / "nan", [episode(0, scores={"em": float("nan")})])
    write_run(runs / "world", [episode(0)], kind="environment")
    found = api.ask("runs")
    assert [run["summary"]["n"] for run in found["runs"]] == [1, 60, 60, 1]
    assert ["is damaged" in each for each in found["unreadable"]] == [True]


def test_an_unforeseen_fault_is_answered_without_a_traceback(api, monkeypatch):
    logged = []
    monkeypatch.setattr(logging.getLogger("uvicorn.error"), "handle", logged.append)
    monkeypatch.setattr(views, "page_of", None)
    assert api.ask("run", name="played")["error"]["type"] == "server_error"
    assert api.get("/health").is_success and logged == []


def test_long_answers_are_right_by_the_metric_of_their_diagnoses(api, runs):
    scores = {"em": 0, "contains": 1, "draft_contains": 1}
    write_run(runs / "long", [episode(0, scores=scores)], strategy="research", trained_on=1)
    found = api.ask("run", name="long")
    assert (found["results"], found["notes"]) == (
        {"right": 1},
        ["The model was trained on 1 of these items."],
    )
    assert api.ask("run", name="long", metric="em")["results"] == {"wrong": 1}
    assert api.ask("compare", a="long", b="long")["metric"] == "contains"


def test_only_a_citations_number_is_taken_out_of_an_answer():
    def pieces(answer, **more):
        citations = [Citation(source="a.md", quote="q")]
        made = Episode(task="t", strategy="s", model="m", answer=answer, citations=citations, **more)
        return views.episode_view(made)["pieces"]

    assert pieces("sys.argv[1]") == ["sys.argv[1]"]
    assert pieces("It is argv[1], or [1, 1] [1]. So [7].", draft="d") == [
        "It is argv[1], or [1, 1]",
        1,
        ". So [7].",
    ]


def test_episodes_are_searched_filtered_and_paged(api):
    def ids(**query):
        return [row["id"] for row in api.ask("run", name="towns/old", **query)["rows"]]

    assert api.ask("run", name="towns/old")["results"] == {"wrong": 30, "right": 30, "error": 1}
    assert ids(q="BERGEN 4", diagnosis="no_search")[:3] == ["q4", "q14", "q24"]
    assert ids(result="error") == ["q60"]
    assert ids(page=2) == ids(page=99) == [f"q{n}" for n in range(50, 61)]
    found = api.ask("episode", name="towns/old", id="q2", result="wrong")
    assert (found["previous"], found["next"], found["position"], found["total"]) == ("q0", "q4", 2, 30)
    assert api.ask("run", name="towns/old", page="x")["error"]["code"] == "invalid_query"


def test_a_comparison_lists_the_items_on_which_the_runs_differ(api):
    found = api.ask("compare", a="towns/old", b="towns/new", side="a")
    assert (found["n"], found["better"]) == (60, {"a": 1, "b": 30})
    assert [[(row["id"], row["result"]) for row in pair] for pair in found["rows"]] == [
        [("q1", "right"), ("q1", "wrong")]
    ]
    assert "in common" in api.ask("compare", a="towns/old", b="played")["error"]["message"]


def test_nothing_outside_the_runs_is_read_or_written(api, runs, tmp_path):
    outside = write_run(tmp_path / "elsewhere", [episode(0)])
    (runs / "linked").symlink_to(outside)
    assert api.ask("run", name="towns/old")["total"]
    (runs / "towns" / "old" / "marks.jsonl").symlink_to(outside / "new-file")
    for name in ("../elsewhere", str(outside), "linked", "towns/../../elsewhere", "towns/old", "\0"):
        assert api.ask("run", name=name)["error"]["code"] == "not_found"
        assert api.post("/api/marks", params={"name": name}, json={"id": "q0", "verdict": "bad"}).is_error
    assert sorted(each.name for each in outside.iterdir()) == ["episodes.jsonl", "run.json"]


def test_only_marks_that_fit_an_episode_are_stored(api, runs):
    def status(**mark):
        return api.post("/api/marks", params={"name": "towns/old"}, json=mark).status_code

    assert status(id="q0", verdict="bad", answer="Oslo") == 200
    assert status(id="nobody", verdict="bad") == 404
    for mark in ({}, {"verdict": "fine"}, {"step": 0, "verdict": "bad"}, {"id": "q60", "verdict": "bad"}):
        assert status(**{"id": "q0"} | mark) == 400
    assert read_marks(runs / "towns" / "old") == {"q0": Marks("bad", answer="Oslo")}
    assert [row["id"] for row in api.ask("run", name="towns/old", mark="bad")["rows"]] == ["q0"]


def test_a_search_ignores_accents_and_an_invalid_mark_gets_a_plain_sentence(api, runs):
    write_run(runs / "people", [episode(0, task="Who is Díaz?"), episode(1)])
    assert [row["id"] for row in api.ask("run", name="people", q="DIAZ")["rows"]] == ["q0"]
    refusal = api.post("/api/marks", params={"name": "people"}, json={"id": "q0", "verdict": "fine"})
    assert refusal.json()["error"]["message"].startswith("A mark needs")
