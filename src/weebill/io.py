"""The cache's place, and how files are written: whole or not at all, and for their owner alone."""

import os
import secrets
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from platformdirs import user_cache_path

DRAFT_PREFIX = ".weebill-draft-"
"""Only a kill leaves a file of such a name behind."""

_OWNER_ONLY = 0o600


def cache_root() -> Path:
    """`$WEEBILL_CACHE`, or the system's usual place for a program's cache."""
    chosen = os.environ.get("WEEBILL_CACHE")
    return Path(chosen).expanduser() if chosen else user_cache_path("weebill", appauthor=False)


def atomic_write(path: Path, content: str | bytes | Iterable[bytes], *, private: bool = True) -> None:
    """`atomic_file` for content that is at hand. Text is written as UTF-8."""
    data = content.encode() if isinstance(content, str) else content
    with atomic_file(path, private=private) as file:
        file.writelines([data] if isinstance(data, bytes) else data)


@contextmanager
def atomic_file(path: Path, *, private: bool = True) -> Iterator[BinaryIO]:
    """A draft beside `path`, which takes its place if the block ends without an exception.

    A file that is not `private` keeps the owner and mode of the one that it replaces, or else gets the usual.
    """
    # Not `tempfile`, which can't give a new file the umask's mode.
    draft = path.with_name(f"{DRAFT_PREFIX}{secrets.token_hex(8)}{path.suffix[:16]}")
    earlier = None if private or not path.exists() else path.stat()
    mode = _OWNER_ONLY if private or earlier else 0o666
    try:
        with open(draft, "xb", opener=partial(os.open, mode=mode)) as file:
            if earlier:
                with suppress(OSError):
                    os.fchown(file.fileno(), earlier.st_uid, earlier.st_gid)
                os.fchmod(file.fileno(), stat.S_IMODE(earlier.st_mode))
            yield file
            file.flush()
            os.fsync(file.fileno())
        _replace(draft, path)
    finally:
        with suppress(OSError):
            draft.unlink()


def move_into_place(finished: Path, path: Path) -> None:
    """The same for a file that a library wrote on the same disk. It becomes private."""
    with suppress(PermissionError):  # Some file systems have no modes.
        finished.chmod(_OWNER_ONLY)
    with finished.open("rb+") as file:
        os.fsync(file.fileno())
    _replace(finished, path)


def remove_drafts(folder: Path) -> None:
    """For whoever holds the folder's lock."""
    for draft in folder.glob(f"{DRAFT_PREFIX}*"):
        draft.unlink(missing_ok=True)


def _replace(draft: Path, path: Path) -> None:
    draft.replace(path)
    with suppress(OSError):  # Not every system can sync a folder.
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
