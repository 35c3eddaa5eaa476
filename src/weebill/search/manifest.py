"""What an index knows about the files that it holds."""

import hashlib
import json
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

from weebill.io import atomic_write
from weebill.search.account import Kind, Skipped
from weebill.search.discovery import DocumentFile

_COARSEST_TICK_NS = 2 * 10**9
_LARGEST_HASHED = 200_000_000


class FileState(NamedTuple):
    """Enough to tell later whether a file has changed."""

    stamp: str
    """Its size and times. Empty if it is so new that another edit could leave them as they are."""
    digest: str
    """Of its content. Empty if it is too large or can't be opened."""

    @classmethod
    def of(cls, file: DocumentFile, earlier: Self | None = None) -> Self:
        # A program can put back the time of modification, but not the time of change.
        stamp = f"{file.size} {file.mtime_ns} {file.ctime_ns} {file.is_named}"
        if earlier and earlier.stamp == stamp:
            return earlier
        is_new = abs(time.time_ns() - file.ctime_ns) < _COARSEST_TICK_NS
        digest = _digest(file)
        return cls("" if is_new and digest else stamp, digest)

    def is_same_as(self, earlier: Self) -> bool:
        return self.digest == earlier.digest and bool(self.digest or self.stamp == earlier.stamp)


class FileEntry(NamedTuple):
    """A file as it was when it was read."""

    source: str
    state: FileState
    passages: int
    skipped: tuple[tuple[str, Kind], ...] = ()
    """The reason and kind of all that was left out of it."""
    retry: bool = False
    """The reason may pass without the file changing."""
    headers: str = ""
    """The terms of its tables' names and headers. Empty if it has no table."""

    @property
    def is_held(self) -> bool:
        return all(kind == "part" for _, kind in self.skipped)

    @property
    def account(self) -> list[Skipped]:
        return [Skipped(self.source, reason, kind) for reason, kind in self.skipped]


@dataclass
class Manifest:
    """It is saved before the index is touched and after each commit, so that a kill can't part the two."""

    files: dict[str, FileEntry] = field(default_factory=dict)
    """By `schema.file_key`."""
    unfinished: set[str] = field(default_factory=set)
    """The files of which the index may hold something other than `files` says."""

    @property
    def passages(self) -> int:
        return sum(entry.passages for entry in self.files.values())

    def save(self, path: Path) -> None:
        atomic_write(path, json.dumps([self.files, sorted(self.unfinished)]))

    @classmethod
    def load(cls, path: Path) -> Self:
        files, unfinished = json.loads(path.read_bytes())
        entries = {
            key: FileEntry(source, FileState(*state), passages, tuple(map(tuple, skipped)), retry, headers)
            for key, (source, state, passages, skipped, retry, headers) in files.items()
        }
        return cls(entries, set(unfinished))


def _digest(file: DocumentFile) -> str:
    if file.size > _LARGEST_HASHED:
        return ""
    try:
        with file.path.open("rb") as opened:
            return f"{hashlib.file_digest(opened, 'sha256').hexdigest()[:32]} {file.is_named}"
    except OSError:
        return ""
