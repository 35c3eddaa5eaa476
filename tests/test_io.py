"""The one writer of files."""

import os
import stat

import pytest

from weebill.io import atomic_file, atomic_write, move_into_place


@pytest.fixture(autouse=True)
def usual_umask():
    earlier = os.umask(0o022)
    yield
    os.umask(earlier)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("content", ["né\n", "né\n".encode(), [b"n", "é\n".encode()]])
def test_a_file_is_private_even_where_the_one_before_was_not(tmp_path, content):
    (file := tmp_path / "a.txt").write_text("old")
    atomic_write(file, content)
    assert (file.read_bytes(), mode(file), list(tmp_path.iterdir())) == ("né\n".encode(), 0o600, [file])


def test_a_users_file_keeps_its_mode_and_a_new_one_gets_the_usual(tmp_path):
    atomic_write(file := tmp_path / "run.sh", "old", private=False)
    assert mode(file) == 0o644
    file.chmod(0o750)
    atomic_write(file, "new", private=False)
    assert (file.read_text(), mode(file)) == ("new", 0o750)


def test_an_interrupted_write_leaves_the_old_file_and_no_draft(tmp_path):
    (file := tmp_path / f"a.{'b' * 250}").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_file(file) as draft:
        draft.write(b"new")
        raise KeyboardInterrupt
    assert (file.read_text(), list(tmp_path.iterdir())) == ("old", [file])


def test_a_file_that_a_library_wrote_becomes_private(tmp_path):
    (made := tmp_path / "made").write_text("new")
    move_into_place(made, file := tmp_path / "model.gguf")
    assert (file.read_text(), mode(file), made.exists()) == ("new", 0o600, False)
