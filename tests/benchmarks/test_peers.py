"""The side-by-side benchmark's sums and stored results. No peer is installed here."""

from importlib import import_module
from pathlib import Path

import pytest

from weebill import InputError


@pytest.fixture
def peers(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return lambda name: import_module(f"peers.{name}")


def row(*outcomes):
    tokens = {"calls": 1, "prompt": 30, "cached": 10, "generated": 5, "failure": None}
    return [
        {"id": f"q{number}", "seconds": seconds, "engine_seconds": seconds, "bare_seconds": seconds / 1.25}
        | dict.fromkeys(("em", "f1", "contains"), right)
        | tokens
        for number, (right, seconds) in enumerate(outcomes)
    ]


def test_each_measure_is_set_against_its_own_best_peer_on_the_questions_in_common(peers):
    rows = {
        "guided": row((1, 2), (1, 4), (1, 6), (0, 500))[::-1],
        "dspy": row((0, 10), (0, 20)),
        # The others lack its third question, so that must not make it the fastest.
        "langchain": row((1, 16), (0, 16), (0, 1)),
    }

    tables = peers("summary").markdown(rows)

    assert "| guided | speed | dspy | 2 | 5.00 (5.00 to 5.00) |" in tables
    assert "| guided | F1 | langchain | 3 | 3.00 | 66.7 (" in tables
    assert "| guided | exact a minute | langchain | 3 | 8.25 |" in tables
    assert "| 1.25 (1.25 to 1.25) |" in tables


def test_a_row_with_no_right_answer_still_has_a_margin(peers):
    rate = peers("summary").per_minute(row(*[(0, 30)] * 20), "em")

    assert rate == pytest.approx((0, 0, 2 * 0.1611), abs=0.001)


def test_times_under_a_second_are_not_taken_for_scores(peers):
    assert peers("summary").amount([0.5] * 5) == (0.5, 0.5, 0.5)


def test_a_run_is_carried_on_after_a_crash_but_not_with_other_settings(peers, tmp_path):
    folders = peers("folders")
    folders.freeze(tmp_path, {"steps": 2})
    folders.freeze(tmp_path, {"steps": 4})
    folders.add_record(tmp_path, {"id": "a"})
    with (tmp_path / "items.jsonl").open("a") as file:
        file.write('{"id": "b')

    assert folders.read_records(tmp_path) == [{"id": "a"}]
    folders.add_record(tmp_path, {"id": "c"})
    assert folders.read_records(tmp_path) == [{"id": "a"}, {"id": "c"}]
    with pytest.raises(InputError, match="steps 4, not 2"):
        folders.freeze(tmp_path, {"steps": 2})
