"""Embeddings kept beside an index. They are found by their text, so an edit costs only what it changed.

A file is rows of one size, and is mapped rather than read, so that any number of them fits in memory.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from weebill.io import atomic_file, remove_drafts

Vectors = NDArray[np.float32]
Rows = NDArray[Any]

_ROWS_AT_ONCE = 256  # They fit a core's cache, and wake none of NumPy's threads, which would then spin.
_WINDOWS_OF_A_PASSAGE = 8
_LARGEST_BYTE = 127


class Window(NamedTuple):
    key: int
    """Its passage's `schema.meaning_key`."""
    positions: range
    is_last: bool


class Match(NamedTuple):
    similarity: float
    key: int
    positions: range


class VectorFile:
    """Its name ends in the vectors' length. Whoever writes holds the lock on the vectors."""

    def __init__(self, folder: Path, name: str) -> None:
        self._folder, self._name = folder, name

    def rows(self) -> Rows:
        return next(map(_rows_of, self._folder.glob(f"{self._name}.*")), np.empty(0, _row_type(0)))

    def keys(self) -> NDArray[np.int64]:
        """One for each passage."""
        rows = self.rows()
        return np.asarray(rows["key"][rows["is_last"]])

    def append(self, windows: Sequence[Window], vectors: Vectors) -> None:
        rows = np.zeros(len(windows), _row_type(vectors.shape[1]))
        rows["key"], rows["is_last"] = [each.key for each in windows], [each.is_last for each in windows]
        rows["positions"] = [(each.positions.start, each.positions.stop) for each in windows]
        rows["scale"] = np.abs(vectors).max(axis=1) / _LARGEST_BYTE
        rows["vector"] = np.rint(vectors / rows["scale"][:, None])
        self._folder.mkdir(mode=0o700, exist_ok=True)
        path = self._folder / f"{self._name}.{vectors.shape[1]}"
        with path.open("ab") as file:
            if file.tell() != (whole := _rows_of(path).nbytes):  # A kill or a full disk tore the end.
                file.truncate(whole)
            file.write(rows.tobytes())

    def matches(self, query: Vectors, limit: int, wanted: Sequence[int]) -> list[Match]:
        """Enough of the closest windows for `limit` passages, and every window of the `wanted` passages."""
        rows = self.rows()
        parts = (rows[start : start + _ROWS_AT_ONCE] for start in range(0, len(rows), _ROWS_AT_ONCE))
        scores = np.concatenate(
            [(part["vector"].astype(np.float32) @ query) * part["scale"] for part in parts]
        )
        most = min(limit * _WINDOWS_OF_A_PASSAGE, len(rows))
        is_close = scores >= np.partition(scores, -most)[-most]
        places = np.flatnonzero(is_close | np.isin(rows["key"], np.array(wanted, np.int64)))
        return [
            Match(float(scores[at]), int(rows["key"][at]), range(*rows["positions"][at])) for at in places
        ]


def erase_vectors(folder: Path, is_held: Callable[[int], bool]) -> None:
    """Those of every embedder, since much of a text can be told from its vector."""
    remove_drafts(folder)
    for path in list(folder.glob("*.[0-9]*")):
        rows = _rows_of(path)
        stays = np.fromiter(map(is_held, rows["key"].tolist()), bool, len(rows))
        if not stays.all() or rows.nbytes != path.stat().st_size:
            with atomic_file(path) as draft:
                for start in range(0, len(rows), _ROWS_AT_ONCE):
                    part = slice(start, start + _ROWS_AT_ONCE)
                    draft.write(rows[part][stays[part]].tobytes())
                del rows  # Windows can't replace a file that is mapped.


def _row_type(length: int) -> np.dtype[np.void]:
    return np.dtype(
        [
            ("key", "<i8"),
            ("scale", "<f4"),
            ("positions", "<u2", 2),
            ("is_last", "?"),
            ("vector", "i1", length),
        ]
    )


def _rows_of(path: Path) -> Rows:
    """Up to the last passage that has all its windows."""
    row = _row_type(int(path.suffix[1:]))
    with path.open("rb") as file:
        count = file.seek(0, 2) // row.itemsize
        rows = np.asarray(np.memmap(file, row, "r", shape=count)) if count else np.empty(0, row)
    while count and not rows["is_last"][count - 1]:
        count -= 1
    return rows[:count]
