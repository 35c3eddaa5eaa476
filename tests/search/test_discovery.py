import os
from pathlib import Path

import pytest
from search.document_files import write

from weebill import InputError
from weebill.search.account import Skipped
from weebill.search.discovery import discover


def touch(folder, *names):
    for name in names:
        write(folder / name, "text")


def sources(*paths):
    return [file.source for file in discover(paths)[0]]


def test_files_are_named_relative_to_their_folder_in_order(tmp_path):
    touch(tmp_path, "b.md", "a é/z.TXT", "c/d/e.csv")
    assert sources(tmp_path) == ["a é/z.TXT", "b.md", "c/d/e.csv"]


def test_a_file_given_itself_has_its_name_size_and_time(tmp_path):
    path = write(tmp_path / "deep" / ".hidden.md", "12345")
    [file], skipped = discover([path])
    assert (file.source, file.size, file.mtime_ns, skipped) == (".hidden.md", 5, path.stat().st_mtime_ns, [])


def test_relative_paths(tmp_path, monkeypatch):
    touch(tmp_path, "in/a.md", "b.md")
    monkeypatch.chdir(tmp_path / "in")
    assert sources(Path()) == ["a.md"]
    assert sources(Path("..")) == ["b.md", "in/a.md"]


def test_a_missing_path_is_named(tmp_path):
    with pytest.raises(InputError, match="nowhere"):
        discover([tmp_path, tmp_path / "nowhere"])


def test_clutter_is_left_out_unless_named(tmp_path):
    touch(tmp_path, "a.md", ".env", ".git/config", "~$a.docx", "node_modules/x.js", "s/__pycache__/x.pyc")
    assert [each.source for each in discover([tmp_path])[1]] == [".env", "node_modules/"]
    assert [each.source for each in discover([tmp_path, tmp_path / ".env"])[1]] == ["node_modules/"]
    assert sources(tmp_path) == ["a.md"]
    assert sources(tmp_path, tmp_path / ".git", tmp_path / ".env") == ["a.md", "config", ".env"]


def test_ignore_files_nest_and_the_inner_one_wins(tmp_path):
    touch(
        tmp_path, "a.log", "top.md", "build/x.md", "s/top.md", "s/keep.log", "s/b.log", "s/own.md", "own.md"
    )
    write(tmp_path / ".gitignore", "\ufeff*.log\r\n/top.md\r\nbuild/\r\n!\r\nbad\\\r\n")
    write(tmp_path / "s" / ".ignore", "!keep.log\n/own.md\n")
    assert sources(tmp_path) == ["own.md", "s/keep.log", "s/top.md"]
    assert sources(tmp_path / "build") == ["x.md"]


def test_links_are_followed_only_within_what_was_given(tmp_path):
    touch(tmp_path, "docs/real.md", "elsewhere/far.md", "private.md")
    docs = tmp_path / "docs"
    links = {"alias.md": "real.md", "far": "../elsewhere", "here": ".", "up": "..", "self": "self"}
    for name, target in links.items():
        (docs / name).symlink_to(target)
    (tmp_path / "elsewhere" / "back").symlink_to(docs)
    touch(docs, ".store/blob")
    (docs / "stored.md").symlink_to(".store/blob")
    (docs / "indirect.md").symlink_to("far/far.md")
    assert sources(docs) == ["real.md", "stored.md"]
    left_out = [each.source for each in discover([docs])[1] if each.kind == "link"]
    assert left_out == ["far/", "indirect.md", "up/"]
    assert sources(docs, docs / "far") == ["real.md", "stored.md", "far.md"]
    assert [each.source for each in discover([docs, docs / "far"])[1] if each.kind == "link"] == ["up/"]


def test_overlapping_roots_give_each_file_once(tmp_path):
    touch(tmp_path, "s/a.md")
    assert sources(tmp_path, tmp_path / "s", tmp_path / "s" / "a.md", tmp_path) == ["s/a.md"]


def test_only_clashing_roots_get_a_prefix(tmp_path):
    touch(tmp_path, "x/docs/a.md", "y/docs/a.md", "z/a.md", "w/b.md")
    x, y, z, w = (tmp_path / name for name in ("x/docs", "y/docs", "z", "w"))
    assert sources(x, z, w) == ["docs/a.md", "z/a.md", "b.md"]
    assert sources(x, y) == ["x/docs/a.md", "y/docs/a.md"]
    assert sources(x / "a.md", z / "a.md") == ["docs/a.md", "z/a.md"]


def test_broken_links_and_pipes_are_reported(tmp_path):
    (tmp_path / "gone.md").symlink_to("missing.md")
    os.mkfifo(tmp_path / "pipe.txt")
    os.mkfifo(tmp_path / ".gitignore")
    expected = [Skipped("gone.md", "broken link"), Skipped("pipe.txt", "not a regular file")]
    assert discover([tmp_path]) == ([], expected)


def test_an_unreadable_folder_is_reported_and_the_rest_go_on(tmp_path, monkeypatch):
    touch(tmp_path, "locked/a.md", "open/b.md")
    scandir = os.scandir

    def refuse_locked(path):  # File modes don't stop root.
        if Path(path).name == "locked":
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refuse_locked)
    assert sources(tmp_path) == ["open/b.md"]
    assert discover([tmp_path])[1] == [Skipped("locked", "permission denied")]


def test_names_that_are_not_utf8_stay_printable_and_distinct(tmp_path):
    try:
        touch(tmp_path, os.fsdecode(b"caf\xe8.md"), os.fsdecode(b"caf\xe9.md"))
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    assert sources(tmp_path) == ["caf\\xe8.md", "caf\\xe9.md"]
