"""A slip that spoils no episode must not cost the run."""

import pytest
from evaluation.counting import Counter, tasks

from weebill import InputError, evaluate
from weebill.testing import ScriptedModel

TASKS = [("One?", "a"), ("Two?", "b")]


def answering(*answers):
    return {"model": ScriptedModel(f"Answer: {each}" for each in answers), "strategy": "standard"}


def test_a_mended_scorer_is_applied_to_the_stored_episodes(tmp_path):
    def faulty(episode):
        return {"old": 1 / (episode.answer == "a")}

    def mended(episode):
        return {"new": episode.answer == "a"}

    with pytest.raises(InputError, match="scorer failed"):
        evaluate(TASKS, out=tmp_path, scorer=faulty, **answering("a", "b"))
    with pytest.raises(InputError, match="--rescore"):
        evaluate(TASKS, out=tmp_path, scorer=mended, **answering("b"))
    run = evaluate(TASKS, out=tmp_path, scorer=mended, rescore=True, **answering("b"))
    assert [(each.scores["new"], "old" in each.scores) for each in run.episodes] == [(1, False), (0, False)]
    assert evaluate(TASKS, out=tmp_path, scorer=mended, **answering()).summary["n"] == 2


def test_a_judge_that_gave_no_verdict_can_be_dropped(tmp_path):
    run = evaluate(TASKS, out=tmp_path, judge=ScriptedModel(["Perhaps"] * 2), **answering("a", "b"))
    assert run.summary["judge"]["unjudged"] == 2
    assert "judge" not in evaluate(TASKS, out=tmp_path, **answering()).summary


def test_a_run_of_nothing_but_outages_takes_other_settings(tmp_path):
    assert evaluate(TASKS, out=tmp_path, **answering()).summary["errors"] == 2
    run = evaluate(TASKS, out=tmp_path, seed=5, **answering("a", "b"))
    assert (run.summary["n"], run.settings["settings"]["seed"]) == (2, 5)


@pytest.mark.parametrize(
    ("gold", "answer", "em"), [(1.5, "15", 0), (-5, "5", 0), (1.5, "1.50", 1), (1200, "$1,200.", 1)]
)
def test_a_users_numbers_are_compared_as_numbers(tmp_path, gold, answer, em):
    assert evaluate([("How many?", gold)], out=tmp_path, **answering(answer)).episodes[0].scores["em"] == em


@pytest.mark.parametrize("part", ["tools", "scorer"])
def test_a_change_in_a_module_that_a_file_imports_is_noticed(tmp_path, part):
    code = "from weebill import tool\n@tool\n" if part == "tools" else ""
    (file := tmp_path / "own.py").write_text(
        f"{code}def score(episode: str):\n    from {part}_pack import rules\n    return 1"
    )
    (tmp_path / f"{part}_pack").mkdir()
    (tmp_path / f"{part}_pack" / "rules.py").write_text(f"import json, {part}_rates")
    (rates := tmp_path / f"{part}_rates.py").write_text("RATE = 1")
    options = {"out": tmp_path / "run", "model": Counter(), "strategy": "react", part: file}
    evaluate(tasks(3), limit=1, **options)
    (tmp_path / "unrelated.py").write_text("RATE = 2")
    evaluate(tasks(3), limit=2, **options)
    rates.write_text("RATE = 2")
    with pytest.raises(InputError, match=f"a module that the {part}"):
        evaluate(tasks(3), **options)
    if part == "scorer":
        evaluate(tasks(3), rescore=True, **options)
        assert evaluate(tasks(3), **options).summary["n"] == 3


def test_answers_among_the_documents_are_refused(tmp_path, folder):
    docs = folder(
        {
            "a.txt": "One.",
            "q.csv": "question,answer\nWhat follows 1?,2",
            "bare.csv": "question\nWhat follows 1?",
        }
    )
    options = {"out": tmp_path / "run", "docs": docs, "model": Counter(), "strategy": "react", "embed": False}
    with pytest.raises(InputError, match=r"q\.csv is among the documents"):
        evaluate(docs / "q.csv", **options)
    assert evaluate(docs / "bare.csv", **options).summary["n"] == 1
