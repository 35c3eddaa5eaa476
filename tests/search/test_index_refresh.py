import errno
import os
import random
import stat

import pytest

from weebill import InputError, OutageError
from weebill.search import contents, manifest
from weebill.search.account import Skipped
from weebill.search.index import DocumentIndex, list_indexes, remove_index
from weebill.search.readers import Block, Page, UnreadableError, read_pages


@pytest.fixture
def docs(tmp_path, monkeypatch):
    monkeypatch.setenv("WEEBILL_CACHE", str(tmp_path / "cache"))
    folder = tmp_path / "docs"
    folder.mkdir()
    for name in ("ant", "bee", "cat", "dog", "eel", "fox"):
        (folder / f"{name}.txt").write_text(f"The {name} is an animal.")
    (folder / "secret.txt").write_text("qzxjkvw")
    return folder


@pytest.fixture
def reads(monkeypatch):
    names = []
    monkeypatch.setattr(contents, "read_pages", lambda path: names.append(path.name) or read_pages(path))
    return names


def counts(report):
    return report.added, report.changed, report.removed, report.unchanged, report.passages


def on_disk(index, word):
    return any(word in file.read_bytes() for file in index.folder.rglob("*") if file.is_file())


def test_only_added_and_changed_files_are_read(docs, reads):
    assert counts(DocumentIndex.open([docs]).report) == (7, 0, 0, 0, 7)
    reads.clear()
    (docs / "ant.txt").write_text("Now a beetle.")
    (docs / "bee.txt").unlink()
    (docs / "gnu.txt").write_text("A beetle too.")
    index = DocumentIndex.open([str(docs)])
    assert counts(index.report) == (1, 1, 1, 5, 7)
    assert reads == ["ant.txt", "gnu.txt"]
    assert {passage.source for passage in index.search("beetle", 9)} == {"ant.txt", "gnu.txt"}
    assert len(index.search("animal", 9)) == 4
    assert index.page("bee") == []
    assert index.page("cat.txt")[0].text == "The cat is an animal."


def test_an_unchanged_refresh_writes_nothing(docs, reads):
    index = DocumentIndex.open([docs])
    written = (index.folder / "data" / "meta.json").read_bytes()
    reads.clear()
    assert counts(index.refresh()) == (0, 0, 0, 7, 7)
    assert (reads, (index.folder / "data" / "meta.json").read_bytes()) == ([], written)


@pytest.mark.parametrize("is_settled", [False, True])
def test_an_edit_that_keeps_the_size_and_time_is_seen(docs, monkeypatch, is_settled):
    if is_settled:  # Only the times can then give it away.
        monkeypatch.setattr(manifest, "_COARSEST_TICK_NS", 0)
    file = docs / "a.txt"
    file.write_text("The door code is 1111.")
    index, written = DocumentIndex.open([docs]), file.stat()
    file.write_text("The door code is 2222.")
    os.utime(file, ns=(written.st_atime_ns, written.st_mtime_ns))
    assert index.refresh().changed == 1
    assert [each.text for each in index.search("door code", 5)] == ["The door code is 2222."]


def test_a_settled_index_is_not_reopened_until_a_file_or_another_process_changes_it(docs, monkeypatch):
    monkeypatch.setattr(manifest, "_COARSEST_TICK_NS", 0)
    index = DocumentIndex.open([docs])
    settled = index.refresh()
    assert index.refresh() is settled
    (docs / "gnu.txt").write_text("A beetle.")
    assert index.refresh().added == 1
    settled = index.refresh()
    remove_index(index.folder)
    DocumentIndex.open([docs])
    assert index.refresh() is not settled
    assert len(index.search("beetle", 9)) == 1


def test_a_file_that_was_only_touched_is_not_read_again(docs, reads):
    index = DocumentIndex.open([docs])
    reads.clear()
    os.utime(docs / "ant.txt", (1000, 1000))
    assert (index.refresh().changed, reads) == (0, [])


def test_an_unreadable_file_is_reported_each_time_and_read_once(docs, reads):
    (docs / "blob.bin").write_bytes(bytes(range(256)) * 8)
    first, second = DocumentIndex.open([docs]).report, DocumentIndex.open([docs]).report
    assert [skip.source for skip in first.skipped] == ["blob.bin"]
    assert (second.skipped, second.files, reads.count("blob.bin")) == (first.skipped, 7, 1)


def test_a_passing_failure_is_retried(docs, monkeypatch):
    def denied(path):
        raise UnreadableError("permission denied") from PermissionError(errno.EACCES, "Permission denied")

    with monkeypatch.context() as patch:
        patch.setattr(contents, "read_pages", denied)
        index = DocumentIndex.open([docs])
    assert len(index.report.skipped) == 7
    assert counts(index.refresh()) == (7, 0, 0, 0, 7)
    assert index.report.skipped == []


def test_a_file_that_fails_midway_leaves_nothing(docs, monkeypatch):
    def cut_short(path):
        yield from read_pages(path)
        if path.name == "secret.txt":
            yield from [Page("More", [Block("qzxjkvw")])] * 5
            raise UnreadableError("cut short")

    monkeypatch.setattr(contents, "read_pages", cut_short)
    index = DocumentIndex.open([docs])
    assert index.report.skipped == [Skipped("secret.txt", "cut short")]
    assert (index.search("qzxjkvw", 5), index.report.passages) == ([], 6)
    assert not on_disk(index, b"zxjkvw")


def test_an_interrupt_keeps_the_last_state(docs, monkeypatch):
    def interrupted(path):
        yield from [Page("More", [Block("partial")])] * 5
        raise KeyboardInterrupt

    index = DocumentIndex.open([docs])
    (docs / "ant.txt").write_text("Now a beetle.")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(contents, "read_pages", interrupted)
        index.refresh()
    assert len(index.search("animal", 9)) == 6
    assert counts(index.refresh()) == (0, 1, 0, 6, 7)
    assert index.search("partial", 5) == []


def test_deleted_text_leaves_a_small_index_at_once(docs):
    index = DocumentIndex.open([docs])
    assert on_disk(index, b"zxjkvw")
    (docs / "secret.txt").unlink()
    index.refresh()
    assert not on_disk(index, b"zxjkvw")
    assert not on_disk(index, b"secret")


def test_deleted_text_leaves_a_large_index_at_once(docs):
    (docs / "rows.csv").write_text("Part,Shelf\n" + "".join(f"bolt {n},A{n}\n" for n in range(3000)))
    index = DocumentIndex.open([docs])
    (docs / "secret.txt").unlink()
    index.refresh()
    assert not on_disk(index, b"zxjkvw")
    assert len(index.search("bolt", 5000)) == 3000


def test_editing_a_file_again_does_not_rewrite_the_others(docs):
    index = DocumentIndex.open([docs])
    stores = []
    for text in ("Now a beetle.", "Now a moth."):
        (docs / "ant.txt").write_text(text)
        index.refresh()
        stores.append(set(index.folder.glob("data/*.store")))
    assert len(stores[0] & stores[1]) == 1
    assert not on_disk(index, b"beetl")


def test_any_series_of_edits_leaves_just_the_files_text(docs):
    chance, index, gone = random.Random(0), DocumentIndex.open([docs]), []
    words = {}
    for _ in range(12):
        for name in chance.sample(range(6), 2):
            gone += [words.pop(name)] if name in words else []
            (docs / f"{name}.csv").unlink(missing_ok=True)
            if chance.random() < 0.8:
                words[name] = "".join(chance.choices("bcfhjkqvwxz", k=12))
                (docs / f"{name}.csv").write_text(f"Kind,Word\nrow,{words[name]}\nrow,{words[name]}\n")
        index.refresh()
        found = [each.text.rpartition(" ")[2] for each in index.search("row", 99)]
        assert sorted(found) == sorted([*words.values()] * 2)
    assert not any(on_disk(index, word[3:].encode()) for word in gone)


def test_the_same_paths_share_one_private_folder(docs):
    ant, bee = docs / "ant.txt", docs / "bee.txt"
    first, second = (
        DocumentIndex.open([ant, bee]),
        DocumentIndex.open([bee, docs / ".." / "docs/ant.txt", bee]),
    )
    assert (second.folder, second.report.unchanged) == (first.folder, 2)
    assert os.name == "nt" or stat.S_IMODE(first.folder.stat().st_mode) == 0o700


def test_a_cache_among_the_documents_is_not_indexed(docs, monkeypatch):
    monkeypatch.setenv("WEEBILL_CACHE", str(docs / "cache"))
    report = DocumentIndex.open([docs]).refresh()
    assert (counts(report), report.skipped) == ((0, 0, 0, 7, 7), [])


def test_a_cache_that_cannot_be_written_is_explained(docs, monkeypatch):
    monkeypatch.setenv("WEEBILL_CACHE", str(docs / "ant.txt"))
    with pytest.raises(OutageError, match="WEEBILL_CACHE"):
        DocumentIndex.open([docs])


def test_listing_and_removing(docs):
    assert list_indexes() == []
    index = DocumentIndex.open([docs])
    [info] = list_indexes()
    assert (info.folder, info.paths) == (index.folder, (docs.resolve(),))
    assert info.size > 0
    with pytest.raises(InputError):
        remove_index(docs)
    remove_index(info.folder)
    assert list_indexes() == []
    assert index.refresh().added == 7
