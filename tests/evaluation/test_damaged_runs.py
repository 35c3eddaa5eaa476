"""However a run's files are changed or damaged, its readers work or name the fault."""

import copy
import json
import math
import random
import shutil
from contextlib import suppress
from pathlib import Path

import pytest

from weebill import InputError, load_run
from weebill.evaluation.compare import compare
from weebill.evaluation.marks import Mark, add_mark
from weebill.training.sources.runs import read_run
from weebill.ui.cli import showing_report

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "run-format-1"
GONE = object()
VALUES = (GONE, None, True, -1, 1e30, math.nan, "", "claim", [], [[1]], {}, {"a": []})
READERS = {
    "load": lambda folder: (load_run(folder).summary, list(load_run(folder).episodes)),
    "show": lambda folder: showing_report.run(folder, None, False, 5),
    "show one": lambda folder: showing_report.episode(folder, "q0", None, False, True),
    "report": lambda folder: showing_report.run(folder, folder.parent / "report.html", False, 5),
    "compare": lambda folder: compare([FORMAT_1, folder]),
    "learn": lambda folder: read_run(folder, True, None),
}


def paths(value):
    parts = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, part in parts:
        yield (key,)
        yield from ((key, *rest) for rest in paths(part))


def changed(whole, path, value):
    part = whole = copy.deepcopy(whole)
    for key in path[:-1]:
        part = part[key]
    if value is GONE:
        del part[path[-1]]
    else:
        part[path[-1]] = value
    return whole


@pytest.mark.parametrize("name", ["run.json", "episodes.jsonl"])
def test_no_changed_value_ends_in_a_traceback(tmp_path, name):
    folder = Path(shutil.copytree(FORMAT_1, tmp_path / "run"))
    text = (folder / name).read_text()
    first, *rest = [text] if name == "run.json" else text.splitlines()
    whole = json.loads(first)
    if name == "run.json":
        whole |= {"environment": {"compact": False, "ids_of": "list"}, "trained_on": 1}
        whole |= {"kind": "environment", "judge": "another"}
    changes = [(path, value) for path in paths(whole) for value in VALUES]
    faults = {}
    for path, value in random.Random(0).sample(changes, 200):
        (folder / name).write_text("\n".join([json.dumps(changed(whole, path, value)), *rest, ""]))
        for reader, read in READERS.items():
            try:
                read(folder)
            except InputError:
                pass
            except Exception as error:
                faults.setdefault((path, reader), (value, repr(error)[:80]))
    assert not faults, "\n".join(map(str, faults.items()))


@pytest.mark.parametrize("name", ["run.json", "episodes.jsonl", "summary.json", "marks.jsonl"])
def test_no_damaged_byte_ends_in_a_traceback(tmp_path, name):
    folder = Path(shutil.copytree(FORMAT_1, tmp_path / "run"))
    add_mark(folder, Mark(id="q0", step=0, verdict="bad"))
    add_mark(folder, Mark(id="q1", verdict="good", answer="2"))
    intact, chance = (folder / name).read_bytes(), random.Random(0)
    strays = [b"", b"\\ud800", *(bytes([each]) for each in b'\0\xff\n",9-[}')]
    contents = [b"", b"[" * 100_000, intact.decode().encode("utf-16")]
    for _ in range(30):
        start = chance.randrange(len(intact))
        rest = intact[start + chance.choice([0, 1, 1, 20, len(intact)]) :]
        contents.append(intact[:start] + chance.choice(strays) + rest)
    for content in contents:
        (folder / name).write_bytes(content)
        for read in READERS.values():
            with suppress(InputError):
                read(folder)
