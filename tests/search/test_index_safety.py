"""Kills, rival processes and damaged files."""

import json
import os
import subprocess
import sys

import pytest
from common import room_for

from weebill import OutageError
from weebill.search import storage
from weebill.search.index import DocumentIndex

# Refreshes an index, and at the given call of the given function waits for a line of input.
PAUSING_REFRESH = """
import pkgutil, sys
from weebill.search import refresh
from weebill.search.index import DocumentIndex

docs, owner, name, call = sys.argv[1:]
owner = pkgutil.resolve_name("weebill.search." + owner)
original, calls = getattr(owner, name), []

def pausing(*arguments):
    calls.append(None)
    if len(calls) == int(call):
        print("paused", flush=True)
        input()
    return original(*arguments)

setattr(owner, name, pausing)
refresh._SECONDS_BETWEEN_COMMITS = 0
report = DocumentIndex.open([docs], lambda message: print(message, flush=True)).report
print("added", report.added, "unchanged", report.unchanged)
"""


@pytest.fixture
def docs(tmp_path, monkeypatch):
    monkeypatch.setenv("WEEBILL_CACHE", str(tmp_path / "cache"))
    folder = tmp_path / "docs"
    folder.mkdir()
    for number in range(12):
        write(folder, number, "old")
    return folder


@pytest.fixture
def start(docs):
    children = []

    def start(owner="contents", name="read_pages", call=0):
        command = [sys.executable, "-c", PAUSING_REFRESH, docs, owner, name, str(call)]
        children.append(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True))
        return children[-1]

    yield start
    for child in children:
        with child:
            child.kill()


def write(docs, number, version):
    records = [{"title": f"Page {number}-{n}", "text": f"ferry {version} {number} {n}"} for n in range(5)]
    (docs / f"{number}.jsonl").write_text("\n".join(map(json.dumps, records)))


def wait_for(child, words):
    assert any(words in line for line in child.stdout)


def assert_matches_files(index, docs):
    expected = [json.loads(line)["text"] for file in docs.iterdir() for line in file.read_text().splitlines()]
    assert sorted(passage.text for passage in index.search("ferry", 1000)) == sorted(expected)
    assert index.report.passages == len(expected)


@pytest.mark.parametrize(
    ("built", "moment"),
    [
        (False, ("storage:IndexFolder", "unseal", 1)),
        (False, ("schema", "passage_document", 3)),
        (False, ("schema", "passage_document", 23)),
        (True, ("schema", "passage_document", 3)),
        (True, ("schema", "passage_document", 12)),
        (True, ("manifest:Manifest", "save", 1)),
        (True, ("manifest:Manifest", "save", 2)),
        (True, ("manifest:Manifest", "save", 3)),
        (True, ("storage:IndexFolder", "seal", 1)),
    ],
)
def test_a_kill_loses_and_doubles_nothing(docs, start, built, moment):
    if built:
        DocumentIndex.open([docs]).close()
        write(docs, 0, "newer")
        write(docs, 12, "newer")
        (docs / "1.jsonl").unlink()
    child = start(*moment)
    wait_for(child, "paused")
    child.kill()
    child.wait()
    index = DocumentIndex.open([docs])
    assert_matches_files(index, docs)
    assert not built or index.report.unchanged >= 10


def test_a_killed_build_goes_on_from_its_last_commit(docs, start):
    child = start(call=5)
    wait_for(child, "paused")
    child.kill()
    child.wait()
    report = DocumentIndex.open([docs]).report
    assert (report.unchanged, report.added) == (4, 8)


def test_a_second_process_says_that_it_waits_and_repeats_no_work(docs, start):
    first = start(call=3)
    wait_for(first, "paused")
    second = start()
    wait_for(second, "Waiting")
    assert "added 12 unchanged 0" in first.communicate("\n")[0]
    assert "added 0 unchanged 12" in second.communicate()[0]
    assert_matches_files(DocumentIndex.open([docs]), docs)


def test_an_open_index_outlives_another_process_rewriting_it(docs, start):
    index = DocumentIndex.open([docs])
    write(docs, 0, "newer")
    start().communicate()
    assert len(index.search("old", 1000)) == 60
    assert index.refresh().unchanged == 12
    assert_matches_files(index, docs)


def scramble_start(file):
    content = file.read_bytes()
    file.write_bytes(b"\xff" * (len(content) // 3) + content[len(content) // 3 :])


DAMAGE = {
    "removed": lambda file: file.unlink(),
    "emptied": lambda file: file.write_bytes(b""),
    "scrambled": scramble_start,
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize(
    "pattern", ["index.json", "manifest.json", "data/meta.json", "data/*.store", "data/*.idx"]
)
def test_a_damaged_index_is_rebuilt(docs, pattern, damage):
    with DocumentIndex.open([docs]) as index:
        files = list(index.folder.glob(pattern))
    for file in files:
        DAMAGE[damage](file)
    messages = []
    assert_matches_files(DocumentIndex.open([docs], messages.append), docs)
    assert "Rebuilding" in messages[0]


def test_damage_that_shows_only_in_a_search_is_repaired(docs):
    with DocumentIndex.open([docs]) as index:
        [store] = index.folder.glob("data/*.store")
    index.refresh()
    written = store.stat()
    with store.open("r+b") as file:
        file.write(b"\xff" * 200)
    os.utime(store, ns=(written.st_atime_ns, written.st_mtime_ns))
    assert_matches_files(index, docs)


@pytest.mark.parametrize("version", ["storage.FORMAT", "index.READER_VERSION"])
def test_another_version_is_rebuilt(docs, monkeypatch, version):
    DocumentIndex.open([docs]).close()
    monkeypatch.setattr(f"weebill.search.{version}", storage.FORMAT + 1000)
    assert DocumentIndex.open([docs]).report.added == 12


@pytest.mark.parametrize("room", [0, 3000, 20_000])
def test_a_full_disk_leaves_the_index_whole_and_nothing_else(docs, room):
    index = DocumentIndex.open([docs], (messages := []).append)
    files = set(index.folder.rglob("*"))
    (large := docs / "large.txt").write_text(" ".join(map(str, range(10**6, 10**6 + 30_000))))
    write(docs, 0, "newer")
    with room_for(room), pytest.raises(OutageError, match="the disk is full"):
        index.refresh()
    assert set(index.folder.rglob("*")) == files
    assert len(index.search("ferry", 1000)) == 55  # The changed file's old text is not given.
    assert [each.source for each in index.report.skipped] == ["0.jsonl", "large.txt"]
    large.unlink()
    assert (index.refresh().unchanged, index.report.changed) == (11, 1)
    assert_matches_files(index, docs)
    assert not any("Rebuilding" in message for message in messages)
