import json
import shutil
from pathlib import Path

import pytest

from weebill import InputError, load_run

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "run-format-1"


@pytest.fixture
def folder(tmp_path):
    return Path(shutil.copytree(FORMAT_1, tmp_path / "run"))


def test_format_1_is_still_read():
    run, stored = load_run(FORMAT_1), json.loads((FORMAT_1 / "summary.json").read_text())
    assert run.settings["strategy"] == "react"
    assert [(each.id, each.answer) for each in run.episodes] == [("q0", "1"), ("q1", "zero"), ("q2", None)]
    assert (run.episodes[-1].end, [each.id for each in run.episodes[:2]]) == ("error", ["q0", "q1"])
    for name in ("n", "errors", "seconds", "usage", "ends", "diagnoses"):
        assert run.summary[name] == stored[name]
    assert run.summary["metrics"]["em"] == pytest.approx(stored["metrics"]["em"])


def test_the_last_whole_line_of_an_id_counts_and_nothing_is_written(folder):
    file = folder / "episodes.jsonl"
    right = json.loads(file.read_text().splitlines()[0])
    with file.open("a") as opened:
        opened.writelines(json.dumps(right | {"id": each}) + "\n" for each in ("q1", "q2"))
        opened.write('{"id": "q3", "task": "What fol')
    before = {each: each.read_bytes() for each in folder.iterdir()}
    run = load_run(folder)
    assert [each.answer for each in run.episodes] == ["1"] * 3
    assert (run.summary["n"], run.summary["errors"], run.summary["metrics"]["em"]["mean"]) == (3, 0, 1)
    assert {each: each.read_bytes() for each in folder.iterdir()} == before


def test_a_loaded_run_survives_its_file_being_rewritten(folder):
    run, file = load_run(folder), folder / "episodes.jsonl"
    file.write_text("".join(reversed(file.read_text().splitlines(keepends=True))))
    assert [each.id for each in run.episodes] == ["q0", "q1", "q2"]


def test_a_run_without_episodes_yet(folder):
    (folder / "episodes.jsonl").unlink()
    assert (len(load_run(folder).episodes), load_run(folder).summary["metrics"]) == (0, {})


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("run.json", '{"format": 2}', "newer version"),
        ("episodes.jsonl", '{"format": 2, "id": "a", "task": "b", "end": "finished"}', "newer version"),
        ("run.json", "{", "not a run"),
        ("run.json", "[]", "not a run"),
    ],
)
def test_a_folder_that_cannot_be_read_says_why(folder, name, text, message):
    (folder / name).write_text(text)
    with pytest.raises(InputError, match=message):
        load_run(folder)


def test_other_paths_are_not_runs(tmp_path):
    for path in (tmp_path, tmp_path / "missing", FORMAT_1 / "run.json"):
        with pytest.raises(InputError, match="not a run"):
            load_run(path)
