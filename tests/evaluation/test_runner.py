import json
import threading

import pytest
from evaluation.counting import Counter, stored_ids, tasks

from weebill import InputError, evaluate, load_run
from weebill.evaluation.runner import MOST_OUTAGES_IN_A_ROW
from weebill.testing import ScriptedModel


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("WEEBILL_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run"


@pytest.fixture
def run(out):
    def run(given=None, **options):
        return evaluate(given or tasks(4), **{"out": out, "model": Counter(), "strategy": "react"} | options)

    return run


@pytest.fixture
def loads(monkeypatch):
    """The names of the models that were loaded."""
    names = []
    monkeypatch.setattr("weebill.agent.load_model", lambda name, **options: names.append(name) or Counter())
    return names


def test_a_run_is_scored_and_stored(run, out, tmp_path):
    lines = []
    result = run(model=Counter(wrong=[2]), on_progress=lines.append)
    summary = result.summary
    assert (summary["n"], summary["errors"], summary["ends"]) == (4, 0, {"finished": 4})
    assert summary["metrics"]["em"]["low"] < summary["metrics"]["em"]["mean"] == 0.75
    assert summary["usage"]["completion_tokens"] == 8
    assert summary["diagnoses"] == {"no_search": 1}
    assert summary == json.loads((out / "summary.json").read_text()) == load_run(out).summary
    assert (result.episodes[2].id, result.episodes[2].expected) == ("q2", ["3"])
    assert lines[2].startswith("3/4  em 0.667") and lines[2].endswith("left")
    assert result.settings["versions"]["weebill"] and result.settings["hardware"]["cores"]
    assert str(tmp_path) not in (out / "run.json").read_text()


def test_pairs_bare_questions_and_a_scorer(run):
    result = run([("What follows 1?", "2"), "What follows 5?"], scorer=lambda episode: episode.answer == "6")
    assert [each.scores["reward"] for each in result.episodes] == [0, 1]
    assert (result.summary["counts"]["em"], result.summary["counts"]["reward"]) == (1, 2)


def test_claims_get_a_confusion_table(run):
    claims = [{"claim": f"Claim {n}.", "label": "SUPPORTS"} for n in range(3)]
    model = ScriptedModel(["finish[SUPPORTS]", "finish[REFUTES]", "finish[SUPPORTS]"])
    assert run(claims, model=model).summary["confusion"] == {"SUPPORTS": {"SUPPORTS": 2, "REFUTES": 1}}


def test_reflexion_owns_up_to_its_signal(run):
    model = ScriptedModel(["finish[7]", "Count again.", "finish[1]"])
    summary = run(tasks(1), model=model, strategy="reflexion").summary
    assert summary["signal"] == "gold answer"
    assert (summary["metrics"]["em"]["mean"], summary["metrics"]["first_em"]["mean"]) == (1, 0)


def test_jobs_overlap_and_the_file_ends_in_the_order_of_the_tasks(run, out):
    others_ended = threading.Event()

    class SlowOnTheFirst(Counter):
        def reply(self, number, request):
            assert number or others_ended.wait(60)
            return super().reply(number, request)

    run(model=SlowOnTheFirst(), jobs=2, on_progress=lambda line: line.startswith("3/") and others_ended.set())
    assert stored_ids(out) == ["q0", "q1", "q2", "q3"]


def test_outages_are_counted_apart_and_redone(run, out):
    first = run(model=Counter(down=[1])).summary
    assert (first["n"], first["errors"], first["metrics"]["em"]["mean"]) == (3, 1, 1)
    model = Counter()
    second = run(model=model).summary
    assert (model.asked, second["n"], second["errors"]) == ([1], 4, 0)
    assert second["seconds"] > first["seconds"]
    assert stored_ids(out) == ["q0", "q1", "q2", "q3"]


def test_outages_in_a_row_stop_a_run_but_do_not_block_the_next(run):
    down = range(MOST_OUTAGES_IN_A_ROW)
    assert len(run(tasks(len(down) + 3), model=Counter(down=down)).episodes) == len(down)
    assert run(tasks(len(down) + 3), model=Counter(down=down)).summary["n"] == 3


@pytest.mark.parametrize("length", [30_000, 150_000])
def test_an_item_that_is_too_long_is_wrong_and_the_run_goes_on(run, length):
    summary = run([("why " * (length // 4), "1"), ("What follows 1?", "2")]).summary
    assert (summary["ends"], summary["metrics"]["em"]["mean"]) == ({"refused": 1, "finished": 1}, 0.5)


@pytest.mark.parametrize(("cut", "redone"), [(1, []), (2, [3]), (40, [3])])
def test_a_torn_last_line_is_redone(run, out, cut, redone):
    run()
    file = out / "episodes.jsonl"
    file.write_bytes(file.read_bytes()[:-cut])
    model = Counter()
    run(model=model)
    assert (model.asked, stored_ids(out)) == (redone, ["q0", "q1", "q2", "q3"])


def test_a_finished_run_loads_no_model_and_a_raised_limit_adds_to_it(run, loads):
    first = run(model="some/model", limit=2).summary
    assert run(model="some/model", limit=2, jobs=3).summary == first
    assert len(loads) == 1
    assert run(model="some/model", limit=3).summary["n"] == 3
    with pytest.raises(InputError, match="not lowered"):
        run(model="some/model", limit=2)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"given": tasks(5)}, "data"),
        ({"strategy": "focused"}, 'strategy was "react" and is now "focused"'),
        ({"max_steps": 3}, "max_steps was 7 and is now 3"),
        ({"model": ScriptedModel([])}, "model was"),
        ({"instructions": "Be brief."}, "instructions"),
        ({"scorer": lambda episode: 1}, "scorer"),
    ],
)
def test_other_settings_are_refused_by_name(run, out, change, named):
    run(limit=2)
    before = {file: file.read_bytes() for file in out.iterdir()}
    with pytest.raises(InputError, match=named):
        run(**change)
    assert {file: file.read_bytes() for file in out.iterdir()} == before


@pytest.mark.parametrize(
    ("option", "text"),
    [
        ("docs", "Numbers follow each other."),
        ("tools", "from weebill import tool\n@tool\ndef echo(text: str) -> str:\n    return text"),
        ("scorer", "def score(episode):\n    return 1"),
        ("model", "GGUF"),
    ],
)
def test_a_file_counts_by_its_content_and_not_its_place(run, tmp_path, loads, option, text):
    first, moved = tmp_path / "a" / "file.txt", tmp_path / "b" / "file.txt"
    for file in (first, moved):
        file.parent.mkdir()
        file.write_text(text)
    run(limit=1, **{option: first})
    run(limit=2, **{option: moved})
    moved.write_text(f"{text}\n# Changed.")
    with pytest.raises(InputError, match=f"--{option}"):
        run(**{option: moved})


def test_a_second_writer_is_refused_while_a_reader_is_not(run, out):
    seen = []

    def meanwhile(line):
        with pytest.raises(InputError, match="Another process"):
            run()
        seen.append(len(load_run(out).episodes))

    run(on_progress=meanwhile)
    assert seen == [1, 2, 3, 4]


def test_a_folder_with_other_content_is_left_alone(run, out):
    out.mkdir()
    (out / "notes.txt").touch()
    with pytest.raises(InputError, match="not empty"):
        run()
    assert [each.name for each in out.iterdir()] == ["notes.txt"]


@pytest.mark.parametrize(
    "bad",
    [
        {"limit": 0},
        {"jobs": 0},
        {"strategy": "rag"},
        {"strategy": "nonesuch"},
        {"max_steps": 0},
        {"max_stepz": 1},
        {"docs": "missing"},
        {"docs": "."},
        {"tools": "missing.py"},
        {"scorer": "missing.py"},
        {"judge_repeats": 2},
        {"given": [42]},
        {"given": ["What follows 1?"], "judge": "some/model"},
    ],
    ids=str,
)
def test_bad_input_loads_nothing_and_leaves_nothing(run, out, loads, bad):
    with pytest.raises(InputError):
        run(model="some/model", **bad)
    assert not loads and not out.exists()


def test_a_broken_scorer_can_be_mended_before_any_episode_is_stored(run):
    with pytest.raises(InputError, match="scorer failed"):
        run(scorer=lambda episode: 1 / 0)
    assert run(scorer=lambda episode: 1).summary["n"] == 4


def test_a_judge_can_come_later_and_its_outage_costs_no_episode(run, out):
    plain = run(tasks(2)).summary
    model = Counter()
    partly = run(tasks(2), model=model, judge=ScriptedModel(["yes", "no"]), judge_repeats=2).summary
    assert (partly["n"], partly["judge"]["unjudged"]) == (2, 1)
    judged = run(tasks(2), model=model, judge=ScriptedModel(["yes", "yes"]), judge_repeats=2).summary
    assert (judged["metrics"]["judged"]["mean"], judged["judge"]["unjudged"]) == (0.75, 0)
    assert judged["judge"]["deviation"] > 0
    assert (model.asked, judged["seconds"], stored_ids(out)) == ([], plain["seconds"], ["q0", "q1"])
    with pytest.raises(InputError, match="judge was"):
        run(tasks(2))
