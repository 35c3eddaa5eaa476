"""The cache's place, and how files are written: whole or not at all, and for their owner alone."""

import hashlib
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
_CACHE_LABEL = ".weebill-source"


def cache_root() -> Path:
    """`$WEEBILL_CACHE`, or the system's usual place for a program's cache."""
    chosen = os.environ.get("WEEBILL_CACHE")
    return Path(chosen).expanduser() if chosen else user_cache_path("weebill", appauthor=False)


def cache_folder(kind: str, source: str) -> Path:
    """A private folder in the cache for what is made from `source`. `cache clear` knows it by both names.

    The cache may be a folder that also holds the user's files, so only such a folder is weebill's to remove.
    """
    folder = cache_root().absolute() / kind / hashlib.sha256(os.fsencode(source)).hexdigest()[:20]
    if not (folder / _CACHE_LABEL).exists():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        atomic_write(folder / _CACHE_LABEL, os.fsencode(source))
    return folder


def cache_folders() -> Iterator[tuple[str, str, Path]]:
    """The kind, source and place of each folder that `cache_folder` has made."""
    for label in sorted(cache_root().absolute().glob(f"*/*/{_CACHE_LABEL}")):
        yield label.parent.parent.name, os.fsdecode(label.read_bytes()), label.parent


def make_private(folder: Path) -> None:
    """Create the folder, or close it to others."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with suppress(PermissionError):  # It is another user's, or its file system has no modes.
        folder.chmod(stat.S_IMODE(folder.stat().st_mode) & ~0o077)


def append_line(path: Path, line: bytes) -> None:
    """The line is on disk when this returns. One that a crash tore is closed, so that it can't spoil this."""
    with open(path, "ab+", opener=partial(os.open, mode=_OWNER_ONLY)) as file:
        is_torn = file.tell() and file.seek(-1, os.SEEK_END) >= 0 and file.read(1) != b"\n"
        file.write(b"\n" * bool(is_torn) + line + b"\n")
        file.flush()
        os.fsync(file.fileno())


class NotTextError(ValueError):
    def __init__(self) -> None:
        super().__init__("binary file")


def text_of(data: bytes) -> str:
    """What people saved as text, in whatever encoding. Raises NotTextError."""
    return data.decode(encoding_of(data), "replace")


def encoding_of(data: bytes) -> str:
    """For whoever reads on past `data`, or writes the file back. Raises NotTextError."""
    import chardet  # It takes a tenth of a second to load.

    era = chardet.EncodingEra.MODERN_WEB
    # Without Big5, which one in twenty of the spreadsheets that Windows saves with accents was taken for.
    name = chardet.detect(
        data, encoding_era=era, exclude_encodings=["big5hkscs"], max_bytes=len(data) or 1, compat_names=False
    )["encoding"]
    if name is None:
        raise NotTextError
    return "utf-8" if name == "ascii" else name  # What is added to it need not be ASCII.


def atomic_write(path: Path, content: str | bytes | Iterable[bytes], *, private: bool = True) -> None:
    """`atomic_file` for content that is at hand. Text is written as UTF-8."""
    data = content.encode() if isinstance(content, str) else content
    with atomic_file(path, private=private) as file:
        file.writelines([data] if isinstance(data, bytes) else data)


@contextmanager
def atomic_file(path: Path, *, private: bool = True, sync: bool = True) -> Iterator[BinaryIO]:
    """A draft beside `path`, which takes its place if the block ends without an exception.

    A file that is not `private` keeps the owner and mode of the one that it replaces, or else gets the usual.
    Whoever writes thousands of files turns `sync` off, and syncs once at the end.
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
            if sync:
                os.fsync(file.fileno())
        (_replace if sync else os.replace)(draft, path)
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


def well_formed(text: str) -> str:
    """Arguments and file names that were not valid UTF-8, and JSON, can bring in lone surrogates."""
    return text.encode(errors="replace").decode()
