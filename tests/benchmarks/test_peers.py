"""The side-by-side benchmark's scoring, sums and stored results. No peer is installed here."""

from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import pytest


@pytest.fixture
def peers(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return lambda name: import_module(f"peers.{name}")


@pytest.mark.parametrize(
    ("answers", "outcome", "scores"),
    [
        ([], {"answer": "The context does not provide the year."}, {"invented": 0}),
        ([], {"answer": "I don't have enough information."}, {"invented": 0}),
        ([], {"answer": None}, {"invented": 0}),
        ([], {"answer": "It was built in 2008."}, {"invented": 1, "trust": 0}),
        (["1997"], {"answer": "That is not mentioned."}, {"right": 0}),
        (["1997"], {"answer": "In 1997, but the day is not given."}, {"right": 1, "trust": 1}),
        (
            ["in the old mill"],
            {"answer": "old", "sentence": "It is in the old mill."},
            {"right": 1, "trust": 1},
        ),
        (["Oslo"], {"answer": "unknown", "sentence": "Its site is unknown."}, {"right": 0, "trust": 0}),
    ],
)
def test_a_peer_may_decline_in_its_own_words(peers, answers, outcome, scores):
    item = {"id": "q", "kind": "", "set": "", "answers": answers}

    record = peers("parts").Documents.scored(item, outcome)

    assert {name: record[name] for name in ("right", "trust", "invented") if name in record} == scores


def test_rows_are_compared_on_the_items_that_all_of_them_have(peers):
    def row(name, seconds, *rights):
        about = {"part": "bfcl", "row": name, "kind": "parallel", "seconds": seconds}
        return [about | {"id": str(number), "right": right} for number, right in enumerate(rights)]

    tables = peers("summary").markdown(
        [*row("weebill", 2, 1, 1, 1, 0, 0)[::-1], *row("other", 8, 1, 0, 1, 0)]
    )

    assert "| weebill | 4 | 75 (30 to 95) | 2.0 (2.0 to 2.0) | 22.5 (" in tables
    assert "| other | 25 (" in tables
    assert "| 0.25 (0.25 to 0.25) | 0.50 (" in tables


def test_every_part_has_enough_items_before_any_has_more(peers):
    class Part(SimpleNamespace):
        __hash__ = object.__hash__

    parts = [Part(items="abcdef", enough=4), Part(items="XYZ", enough=2)]

    assert "".join(key for _, key in peers("__main__").in_order(parts, None)) == "aXbcYdeZf"


def test_a_run_is_carried_on_after_a_crash(peers, tmp_path):
    (file := tmp_path / "peers.jsonl").write_text('{"id": "a"}\n{"id": "b"}\n{"id": ')

    assert peers("__main__").read_records(file) == [{"id": "a"}, {"id": "b"}]
    assert file.read_text() == '{"id": "a"}\n{"id": "b"}\n'
