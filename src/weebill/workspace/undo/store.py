"""The kept runs on disk. Each is a private folder with a record of its changes and a file of old contents."""

import hashlib
import json
import os
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import filterfalse
from pathlib import Path
from uuid import uuid4

from filelock import FileLock, Timeout
from platformdirs import user_state_path

from weebill.io import atomic_write, cache_root
from weebill.kernel import stopping
from weebill.kernel.errors import InputError
from weebill.workspace.undo.tree import TreeEntry

FORMAT = 1
KEPT_RUNS, KEPT_DAYS = 10, 30

_CHUNK_BYTES = 1 << 20
_POLL_SECONDS = 0.05
_RECORD = "record.json"

Change = tuple[TreeEntry | None, TreeEntry | None]
"""Before and after. None where there was nothing."""


@dataclass
class UndoRecord:
    workspace: str
    task: str
    changes: dict[str, list[Change]] = field(default_factory=dict)
    """A path has several only if someone else changed it between two of the run's actions."""
    pending: dict[str, TreeEntry | None] | None = None
    """The state before an action whose result is not yet in `changes`. With the top, it is all there was."""
    copies: str = field(default_factory=lambda: f"copies-{uuid4().hex}")
    places: dict[str, tuple[int, int]] = field(default_factory=dict)
    """The offset and size of each content in the file `copies`, by digest."""
    closed: bool = False
    format: int = FORMAT

    @property
    def id(self) -> str:
        """It lasts while the copies are rewritten. A folder's number is used again after an undo."""
        return self.copies.partition(".")[0]


class KeptRun:
    """Changed only by whoever holds the workspace's `Store.locked`."""

    def __init__(self, folder: Path, record: UndoRecord) -> None:
        self.folder, self.record = folder, record
        self.ended = folder / "ended"
        """Made at the moment that a command ends, even if weebill is killed."""
        self.replaced = folder / "replaced"
        """Where an undo puts what it takes out of the workspace."""

    @classmethod
    def open(cls, folder: Path) -> "KeptRun":
        try:
            stored = json.loads((folder / _RECORD).read_bytes(), object_hook=_entry_or_dict)
            if stored["format"] == FORMAT:
                return cls(folder, UndoRecord(**stored))
        except (OSError, ValueError, TypeError, KeyError) as error:
            raise InputError(f"The record of the run in {folder} is damaged: {error}") from None
        raise InputError(f"The run in {folder} was kept by a newer weebill. Upgrade to undo it.")

    def save(self) -> None:
        """The copies reach the disk before the record that points to them."""
        with self._copies.open("ab") as copies:
            os.fsync(copies.fileno())
        atomic_write(self.folder / _RECORD, json.dumps(self.record, default=vars))

    def keep(self, file: Path) -> str:
        """Copy a file's content, unless it is there already, and return its digest."""
        with file.open("rb") as opened:
            return self._append(iter(lambda: opened.read(_CHUNK_BYTES), b""))

    def content(self, digest: str) -> Iterator[bytes]:
        """Raises OSError at the end if the copy is not what was kept."""
        (offset, left), check = self.record.places[digest], hashlib.sha256()
        with self._copies.open("rb") as copies:
            copies.seek(offset)
            while chunk := copies.read(min(left, _CHUNK_BYTES)):
                check.update(chunk)
                left -= len(chunk)
                yield chunk
        if check.hexdigest() != digest:
            raise OSError(0, "its copy is damaged")

    def close(self) -> None:
        """Drop the copies of all that did not change, and the whole run if nothing did."""
        old = self.record
        if not (old.changes or self.replaced.exists()):
            return shutil.rmtree(self.folder)
        record = UndoRecord(
            old.workspace, old.task, old.changes, copies=f"{old.id}.{uuid4().hex}", closed=True
        )
        slim = KeptRun(self.folder, record)
        befores = (before for changes in old.changes.values() for before, _ in changes)
        for digest in {before.content for before in befores if before and before.kind == "file"}:
            slim._append(self.content(digest))
        slim.save()
        self.record = slim.record
        for stale in {*self.folder.glob("copies-*")} - {self._copies}:
            stale.unlink()
        return None

    @property
    def _copies(self) -> Path:
        return self.folder / self.record.copies

    def _append(self, chunks: Iterable[bytes]) -> str:
        with open(self._copies, "ab", opener=lambda path, flags: os.open(path, flags, 0o600)) as copies:
            start, digest = copies.tell(), hashlib.sha256()
            for chunk in chunks:
                digest.update(chunk)
                copies.write(chunk)
            copies.flush()
            if self.record.places.setdefault(digest.hexdigest(), (start, copies.tell() - start))[0] != start:
                copies.truncate(start)
        return digest.hexdigest()


class Store:
    """The runs of one workspace."""

    def __init__(self, root: Path) -> None:
        outside = [home for home in _homes() if not home.is_relative_to(root)]
        if not outside:
            raise InputError(
                "The cache is inside the workspace, so it can't hold the copies for undo. "
                "Set WEEBILL_CACHE to a folder outside."
            )
        self.root = root
        self.folder = outside[0] / hashlib.sha256(os.fsencode(root)).hexdigest()[:24]

    @contextmanager
    def locked(self) -> Iterator[None]:
        """One change at a time, so that each is put down to the run that made it."""
        self.folder.parent.mkdir(0o700, parents=True, exist_ok=True)
        self.folder.mkdir(0o700, exist_ok=True)
        lock = FileLock(self.folder / "lock", mode=0o600)
        while not lock.is_locked:
            stopping.check()
            with suppress(Timeout):
                lock.acquire(_POLL_SECONDS)
        try:
            yield
        finally:
            lock.release()

    def runs(self) -> list[Path]:
        """The oldest first."""
        return _runs_in(self.folder)

    def new_run(self, task: str) -> KeptRun:
        """It takes the place of the oldest, and of any workspace's that have expired."""
        runs = self.runs()
        oldest = time.time() - KEPT_DAYS * 24 * 3600
        expired = [run for each in self.folder.parent.iterdir() for run in _runs_in(each, before=oldest)]
        # The new run may come to nothing, so it does not count yet.
        remove_runs({*runs[:-KEPT_RUNS], *expired})
        folder = self.folder / f"{int(runs[-1].name) + 1 if runs else 1:06}"
        shutil.rmtree(folder, ignore_errors=True)  # A kill may have left it without a record.
        folder.mkdir(0o700)
        run = KeptRun(folder, UndoRecord(str(self.root), task))
        run.save()
        return run

    def make_room(self, wanted: int, limit: int) -> None:
        """Drop the oldest runs until `wanted` more bytes fit."""
        sizes = {run: size_of(run) for run in self.runs()}
        for run in list(filterfalse(is_working, sizes)):
            if sum(sizes.values()) + wanted > limit:
                remove_runs([run])
                del sizes[run]


def working_lock(run: Path) -> FileLock:
    """Held for as long as the run goes on. A kill frees it."""
    return FileLock(run / "working", timeout=0, mode=0o600, thread_local=False)


def is_working(run: Path) -> bool:
    with suppress(Timeout), working_lock(run):
        return False
    return True


def remove_runs(runs: Iterable[Path]) -> None:
    """One that is still working stays."""
    for run in filterfalse(is_working, runs):
        (run / _RECORD).unlink(missing_ok=True)
        shutil.rmtree(run, ignore_errors=True)


def kept_runs() -> dict[str, list[Path]]:
    """The runs of every workspace, by its path."""
    found: dict[str, list[Path]] = {}
    for run in (run for home in _homes() for store in home.glob("*") for run in _runs_in(store)):
        name = run.parent.name
        with suppress(InputError):
            name = KeptRun.open(run).record.workspace
        found.setdefault(name, []).append(run)
    return found


def size_of(run: Path) -> int:
    return sum(file.lstat().st_size for file in run.rglob("*"))


def _homes() -> list[Path]:
    """The second serves a workspace that has the cache inside it."""
    return [(home / "undo").resolve() for home in (cache_root(), user_state_path("weebill", appauthor=False))]


def _runs_in(store: Path, before: float = float("inf")) -> list[Path]:
    records = store.glob(f"{'[0-9]' * 6}/{_RECORD}")
    return sorted(record.parent for record in records if record.stat().st_mtime < before)


def _entry_or_dict(fields: dict[str, object]) -> object:
    # A file may be called "kind" too, but then its value is no text.
    return TreeEntry(**fields) if isinstance(fields.get("kind"), str) else fields  # type: ignore[arg-type]
