"""Index folders in the cache: naming, locking, checking, listing and removing them."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from weebill.io import atomic_write, cache_root
from weebill.kernel.errors import InputError

FORMAT = 4
"""Raised when the schema, the manifest, the terms or the cutting of passages changes."""

VECTORS_FILE = "vectors.npz"

Progress = Callable[[str], None]


@dataclass(frozen=True)
class IndexInfo:
    folder: Path
    paths: tuple[Path, ...]
    """The files and folders that it covers. Empty if the index is too damaged to say."""
    size: int
    """Bytes on disk."""


def indexes_root() -> Path:
    return cache_root().absolute() / "indexes"


class IndexFolder:
    """`data/`, which is tantivy's, and `index.json`, which says whether to trust it. Needs `locked`."""

    def __init__(self, paths: Sequence[Path], reader_version: object) -> None:
        self._paths = sorted({os.path.realpath(path) for path in paths})
        self._version = [FORMAT, reader_version]
        key = hashlib.sha256(b"\0".join(map(os.fsencode, self._paths))).hexdigest()[:20]
        self.path = indexes_root() / key
        self.data = self.path / "data"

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

    def reset(self) -> None:
        _delete(self.path)
        self.path.mkdir(mode=0o700)
        self.data.mkdir(mode=0o700)
        self.unseal()

    def unseal(self) -> None:
        self._write_label(None)

    def seal(self) -> None:
        self._write_label(self._segment_files())

    def _segment_files(self) -> dict[str, list[int]]:
        # tantivy checks only a file's footer when it opens one, and never rewrites a segment file.
        stats = {file.name: file.stat() for file in self.data.glob("[0-9a-f]*.*")}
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
