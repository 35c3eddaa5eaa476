"""The files that were dropped on the page. They are copies, under the names that they had."""

import os
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from weebill.io import DRAFT_PREFIX, atomic_file, make_private
from weebill.kernel.errors import InputError, WeebillError
from weebill.search.readers.limits import MB

LARGEST_FILE, LARGEST_TOTAL, MOST_FILES = 500 * MB, 5000 * MB, 10_000
_LONGEST_PART, _LONGEST_PATH = 255, 700


class TakenError(InputError):
    """Another file has that name."""


class Uploads:
    def __init__(self, folder: Path) -> None:
        make_private(folder)
        self.folder = folder
        self._sizes = self.sizes()

    def sizes(self) -> dict[str, int]:
        """Of each file, by its name. A name has a slash after each folder."""
        sizes = {}
        for parent, _, names in os.walk(self.folder):
            for file in (Path(parent, name) for name in names):
                with suppress(FileNotFoundError):
                    sizes[file.relative_to(self.folder).as_posix()] = file.lstat().st_size
        self._sizes = dict(sizes)
        return sizes

    @contextmanager
    def adding(self, name: str, size: int, modified: float | None, replaces: bool) -> Iterator[BinaryIO]:
        """The file to write `size` bytes to. It appears among the uploads only once it is whole."""
        name = unicodedata.normalize("NFC", name)
        place = self._place_of(name)
        self._check_room(name, size)
        if place.is_dir() or any(each.is_file() for each in place.parents):
            raise InputError("A file and a folder can't have the same name.")
        if place.exists() and not replaces:
            raise TakenError("There is already a file of this name.")
        # Outside the uploads, where a search would come across it.
        arrived = self.folder.parent / f"{DRAFT_PREFIX}{os.urandom(8).hex()}"
        try:
            with atomic_file(arrived) as file:
                yield file
            if modified:  # Where two files disagree, the answer gives their dates.
                os.utime(arrived, (modified, modified))
            for folder in reversed(place.parents[: name.count("/")]):
                folder.mkdir(0o700, exist_ok=True)
            arrived.replace(place)
        except OSError as error:
            raise WeebillError(f"It can't be stored: {error.strerror}.") from error
        finally:
            arrived.unlink(missing_ok=True)
        self._sizes[name] = size

    def files(self, names: Iterable[str]) -> list[Path]:
        """Of the names that are uploads."""
        return [self.folder / name for name in self.sizes().keys() & set(names)]

    def remove(self, names: Iterable[str]) -> None:
        for name in self.sizes().keys() & set(names):
            (file := self.folder / name).unlink(missing_ok=True)
            self._sizes.pop(name, None)
            with suppress(OSError):  # A folder's name may be as private as a file's.
                for folder in file.parents[: name.count("/")]:
                    folder.rmdir()

    def _place_of(self, name: str) -> Path:
        parts = name.split("/")
        if any(part in ("", ".", "..") for part in parts):
            raise InputError("Its name must be a path inside the folder of uploads.")
        if any(character == "\\" or unicodedata.category(character) == "Cc" for character in name):
            raise InputError("Its name has a backslash or a control character.")
        if any(part.startswith(".") for part in parts):
            raise InputError("It is hidden, or in a hidden folder.")
        if len(name.encode()) > _LONGEST_PATH or any(len(part.encode()) > _LONGEST_PART for part in parts):
            raise InputError(f"A name may have {_LONGEST_PART} bytes, and {_LONGEST_PATH} with its folders.")
        place = self.folder / name
        if not Path(os.path.realpath(place)).is_relative_to(os.path.realpath(self.folder)):
            raise InputError("Its name leads out of the folder of uploads.")
        return place

    def _check_room(self, name: str, size: int) -> None:
        others = [each for other, each in list(self._sizes.items()) if other != name]
        if size > LARGEST_FILE:
            raise InputError(f"It is larger than the limit of {LARGEST_FILE // MB:,} MB.")
        if len(others) >= MOST_FILES or sum(others) + size > LARGEST_TOTAL:
            limits = f"{MOST_FILES:,} files and {LARGEST_TOTAL // MB:,} MB"
            raise InputError(f"Uploads are limited to {limits}. Remove some, or serve a folder with --docs.")
