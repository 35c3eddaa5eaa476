import json
import shutil
from pathlib import Path

import pytest

from weebill import Action, Episode, InputError, Step, load_run
from weebill.evaluation.episode_file import EpisodeFile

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
        ("episodes.jsonl", '{"id": "a", "task": "b", "end": "finished", "scores": {"em": NaN}}', "scores em"),
        ("episodes.jsonl", '{"id": "a", "task": "b", "end": "finished"}\r{"id": "b"}', "damaged"),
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


def test_the_reader_follows_a_file_that_grows_is_torn_and_is_rewritten(tmp_path):
    lookalike = Action(tool="t", arguments={"a": 1, "steps": [1], "usage": {}, "attempts": []})

    def line(name, answer):
        steps = [Step(action=lookalike)] * 2
        made = Episode(id=name, task=',"steps":[', strategy="s", model="m", answer=answer, steps=steps)
        return made.model_dump_json().encode() + b"\n"

    reader, file = EpisodeFile(tmp_path / "episodes.jsonl"), tmp_path / "episodes.jsonl"

    def answers(content):
        file.write_bytes(content)
        return {name: row.answer for name, row in reader.refresh().items()}

    first, second = line("a", "one"), line("b", "two")
    assert answers(first) == {"a": "one"}
    with file.open("ab", buffering=0) as growing:
        for byte in second[:-2]:
            growing.write(bytes([byte]))
            assert list(reader.refresh()) == ["a"]
    assert answers(first + second + line("a", "anew")) == {"a": "anew", "b": "two"}
    spaced = json.dumps(json.loads(line("c", "three"))).encode()
    assert answers(second + line("d", "four") * 3 + spaced) == {"b": "two", "d": "four", "c": "three"}
    assert reader.get("c").steps[0].action == lookalike


def test_a_file_that_an_editor_saved_again_loses_no_episode(folder):
    file, before = folder / "episodes.jsonl", load_run(FORMAT_1)
    file.write_text(file.read_text().rstrip(), "utf-8-sig", newline="\r\n")
    assert (list(load_run(folder).episodes), load_run(folder).summary) == (
        list(before.episodes),
        before.summary,
    )
    records = list(map(json.loads, (FORMAT_1 / file.name).read_text().splitlines()))
    for content in (file.read_text("utf-8-sig").encode("utf-16"), json.dumps(records[0], indent=1).encode()):
        file.write_bytes(content)
        with pytest.raises(InputError, match="one episode to a line, in UTF-8"):
            load_run(folder)
