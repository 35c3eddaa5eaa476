"""Index folders in the cache: naming, locking, checking, listing and removing them."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

from weebill.io import atomic_write, cache_root, remove_drafts
from weebill.kernel.errors import InputError, WeebillError
from weebill.search.manifest import Manifest

FORMAT = 7
"""Raised when the schema, the manifest, the terms, the cutting of passages or what is secret changes."""

_PROBE_BYTES = 65_536
_MOMENT_SECONDS = 0.5

Progress = Callable[[str], None]


@dataclass(frozen=True)
class IndexInfo:
    folder: Path
    paths: tuple[Path, ...]
    """The files and folders that it covers. Empty if the index is too damaged to say."""
    size: int
    """Bytes on disk."""


class Segment(NamedTuple):
    name: str
    documents: int
    deleted: int
    """Of those, how many are only marked as deleted."""


class DamageError(Exception):
    """The index can't be read, and has to be built again."""


def is_tantivy_failure(error: BaseException) -> bool:
    # It reports bad files as ValueError, or as a Rust panic, whose class cannot be imported.
    if isinstance(error, WeebillError | UnicodeEncodeError):
        return False
    return isinstance(error, ValueError | OSError) or type(error).__name__ == "PanicException"


@contextmanager
def reading() -> Iterator[None]:
    """Only a failure to read shows damage. After a failure to write, the index is as good as before."""
    try:
        yield
    except BaseException as error:
        if is_tantivy_failure(error):
            raise DamageError(error) from error
        raise


def indexes_root() -> Path:
    return cache_root().absolute() / "indexes"


class IndexFolder:
    """tantivy's `data/`, the manifest, and `index.json`, which says whether to trust them. Needs `locked`."""

    def __init__(self, paths: Sequence[Path], reader_version: object) -> None:
        self._paths = sorted({os.path.realpath(path) for path in paths})
        self._version = [FORMAT, reader_version]
        key = hashlib.sha256(b"\0".join(map(os.fsencode, self._paths))).hexdigest()[:20]
        self.path = indexes_root() / key
        self.data, self.manifest = self.path / "data", self.path / "manifest.json"
        self.vectors, self.tables = self.path / "vectors", self.path / "tables"

    def is_sound(self) -> bool:
        """Whether it has this version's format, and no segment file was altered after it was written."""
        label = _read_label(self.path)
        if label.get("format") != self._version or not (self.data / "meta.json").is_file():
            return False
        sealed, found = label.get("segments"), self._segment_files()
        return sealed is None or sealed == found

    def is_sealed(self) -> bool:
        """False if the last writer was stopped before it had tidied up."""
        return _read_label(self.path).get("segments") is not None

    def stamps(self) -> list[tuple[int, int, int]]:
        """They change when any process writes to the index."""
        with reading():
            stats = [
                each.stat() for each in (self.manifest, self.path / "index.json", self.data / "meta.json")
            ]
        return [(each.st_ino, each.st_size, each.st_ctime_ns) for each in stats]

    def reset(self) -> None:
        """The vectors stay, since they take the longest to make and don't depend on the rest."""
        self.path.mkdir(mode=0o700, exist_ok=True)
        (self.path / "index.json").unlink(missing_ok=True)
        for entry in set(self.path.iterdir()) - {self.vectors}:
            shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
        self.data.mkdir(mode=0o700)
        Manifest().save(self.manifest)
        self.unseal()

    def segments(self) -> list[Segment]:
        """Those of the last commit, in the order in which a searcher numbers them."""
        with reading():
            listed = json.loads((self.data / "meta.json").read_bytes())["segments"]
        return [
            Segment(
                each["segment_id"].replace("-", ""),
                each["max_doc"],
                (each["deletes"] or {}).get("num_deleted_docs", 0),
            )
            for each in listed
        ]

    def edition(self) -> str:
        """It changes with every commit that changes the passages. Reading it needs no lock."""
        return hashlib.sha256(ascii(sorted(self.segments())).encode()).hexdigest()[:20]

    def vectors_locked(self) -> AbstractContextManager[None]:
        """Held for the moment of a change to the vectors."""
        return locked(self.path.with_suffix(".vectors"))

    @contextmanager
    def turn_to_embed(self) -> Iterator[Callable[[], bool]]:
        """One process embeds at a time. It gives a function that waits a moment for that turn."""
        lock = FileLock(self.path.with_suffix(".embedding.lock"))

        def take() -> bool:
            with suppress(Timeout):
                lock.acquire(_MOMENT_SECONDS)
            return lock.is_locked

        try:
            yield take
        finally:
            lock.release(force=True)  # However often it was taken.

    def check_room(self) -> None:
        """Raises the system's error if a failed writer's files can't grow. tantivy may not pass it on."""
        for file in self._leftovers():
            with file.open("ab") as opened:
                opened.write(bytes(_PROBE_BYTES))

    def remove_leftovers(self) -> None:
        """tantivy's own way to do this needs room on the disk."""
        for file in self._leftovers():
            with suppress(OSError):  # Windows keeps a file that a search has open.
                file.unlink()
        remove_drafts(self.path)
        remove_drafts(self.tables)

    def unseal(self) -> None:
        self._write_label(None)

    def seal(self) -> None:
        self._write_label(self._segment_files())

    def _leftovers(self) -> list[Path]:
        used = {segment.name for segment in self.segments()}
        return [file for file in self._segment_paths() if file.name.partition(".")[0] not in used]

    def _segment_paths(self) -> list[Path]:
        return list(self.data.glob("[0-9a-f]*.*"))

    def _segment_files(self) -> dict[str, list[int]]:
        # tantivy checks only a file's footer when it opens one, and never rewrites a segment file.
        stats = {file.name: file.stat() for file in (*self._segment_paths(), *self.tables.glob("*"))}
        return {name: [stat.st_size, stat.st_mtime_ns] for name, stat in stats.items()}

    def _write_label(self, segments: dict[str, list[int]] | None) -> None:
        label = {"format": self._version, "paths": self._paths, "segments": segments}
        atomic_write(self.path / "index.json", json.dumps(label))


@contextmanager
def locked(folder: Path, on_progress: Progress | None = None) -> Iterator[None]:
    """Holds an index's lock, which the system releases if the process dies."""
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Beside the folder, not in it, so that the folder can be removed while others wait.
    lock = FileLock(folder.with_name(f"{folder.name}.lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        if on_progress:
            on_progress("Waiting for another process that is using this index")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def list_indexes() -> list[IndexInfo]:
    folders = sorted(folder for folder in indexes_root().glob("*") if folder.is_dir())
    return [IndexInfo(folder, _covered_paths(folder), _size(folder)) for folder in folders]


def remove_index(folder: Path, on_progress: Progress | None = None) -> None:
    """Deletes a folder that `list_indexes` gave, once nothing is writing to it."""
    if folder.resolve().parent != indexes_root().resolve():
        raise InputError(f"{folder} is not one of the indexes in {indexes_root()}")
    with locked(folder, on_progress):
        _delete(folder)


def _delete(folder: Path) -> None:
    with suppress(FileNotFoundError):
        # The label goes first: what a kill leaves behind is then never trusted.
        (folder / "index.json").unlink(missing_ok=True)
        shutil.rmtree(folder)


def _read_label(folder: Path) -> dict[str, Any]:
    try:
        label = json.loads((folder / "index.json").read_bytes())
    except (OSError, ValueError):
        return {}
    return label if isinstance(label, dict) else {}


def _covered_paths(folder: Path) -> tuple[Path, ...]:
    paths = _read_label(folder).get("paths")
    return tuple(Path(str(path)) for path in paths) if isinstance(paths, list) else ()


def _size(folder: Path) -> int:
    size = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):  # a writer may be merging segments
                size += Path(parent, name).stat().st_size
    return size
