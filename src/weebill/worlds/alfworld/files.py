"""Finds a file for each game in a folder or archive laid out as SPLIT/TASK/TRIAL/FILE."""

import json
import lzma
import os
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from weebill.kernel.errors import InputError

ARCHIVES = (".zip", ".tar", ".tgz", ".tar.gz", ".tar.xz", ".tar.bz2")
_DAMAGED = (OSError, EOFError, tarfile.TarError, zipfile.BadZipFile, lzma.LZMAError, zlib.error)


class DataFile(NamedTuple):
    path: PurePath
    """Within an archive, it goes on from the archive's own path."""
    read: Callable[[], bytes]
    """Good only until the next entry is taken."""

    @property
    def task(self) -> str:
        return "/".join(self.path.parts[-3:-1])

    @property
    def split(self) -> str:
        return self.path.parent.parent.parent.name

    def json(self) -> Any:
        try:
            return json.loads(self.read())
        except ValueError as error:
            raise InputError(f"{self.path} is not valid JSON: {error}") from None
        except _DAMAGED as error:
            raise InputError(f"{self.path} can't be read: {error}") from None


def sources(data: Path, name: str) -> list[Path]:
    """The files of this name in a folder or, if it has none, its archives. Any other file is an archive."""
    if not data.is_dir():
        return [data]
    return list(_in_folder(data, name)) or [
        path for path in sorted(data.iterdir()) if path.name.endswith(ARCHIVES) and path.name[0] != "."
    ]


def entries(data: Path, name: str) -> Iterator[DataFile]:
    """Each file of this name. Nothing is unpacked to disk."""
    for path in sources(data, name):
        yield from [DataFile(path, path.read_bytes)] if path.name == name else _in_archive(path, name)


def _in_folder(data: Path, name: str) -> Iterator[Path]:
    visited = set()
    for folder, inner, names in os.walk(data, followlinks=True):
        inner.sort()
        if (real := os.path.realpath(folder)) in visited:
            inner.clear()
        elif name in names and Path(folder, name).is_file():
            yield Path(folder, name)
        visited.add(real)


def _in_archive(path: Path, name: str) -> Iterator[DataFile]:
    try:
        if tarfile.is_tarfile(path):
            with tarfile.open(path) as tar:
                for member in tar:
                    if member.isfile() and PurePath(member.name).name == name:
                        stream = tar.extractfile(member)
                        assert stream is not None
                        yield DataFile(path / member.name, stream.read)
        elif zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                for inner in archive.namelist():
                    if PurePath(inner).name == name:
                        yield DataFile(path / inner, partial(archive.read, inner))
        else:
            raise InputError(f"{path} is neither a folder nor a complete zip or tar archive.")
    except _DAMAGED as error:
        raise InputError(f"{path} can't be read: {error}") from None
