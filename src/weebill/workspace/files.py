"""The text files of a workspace: never outside it, and saved as they were found."""

import codecs
import os
import re
import stat
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from pathlib import Path

from weebill.io import NotTextError, atomic_write, encoding_of
from weebill.kernel.errors import InputError
from weebill.search.readers.decoding import is_clean, unix_newlines

LARGEST_FILE_BYTES = 2_000_000

_MARK = "\ufeff"
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


class FileError(Exception):
    """The message is written for the model."""


@dataclass(frozen=True)
class TextFile:
    """A file as it was at one moment. `data` is None if there was none."""

    name: str
    """Its real path, relative to the workspace."""
    data: bytes | None = None
    encoding: str = "utf-8"

    @cached_property
    def text(self) -> str:
        """With `\\n` line ends, and no byte order mark."""
        return unix_newlines(self._stored.removeprefix(_MARK))

    @property
    def _stored(self) -> str:
        return (self.data or b"").decode(self.encoding)

    def with_text(self, text: str) -> "TextFile":
        """The same encoding, mark and line ends around other text."""
        if not is_clean(text):
            raise FileError("The new text holds a character that no text file can.")
        mark = _MARK if self._stored.startswith(_MARK) else ""
        stored = self._stored.removeprefix(_MARK)
        pairs = stored.count("\r\n")
        counts = {"\n": stored.count("\n") - pairs, "\r\n": pairs, "\r": stored.count("\r") - pairs}
        usual = max(counts, key=counts.__getitem__)
        lines = split_lines(unix_newlines(text.removeprefix(_MARK)))
        written = [line.replace("\n", usual) for line in lines]
        if counts[usual] < sum(counts.values()):
            kept = split_lines(stored)
            for old, new, size in SequenceMatcher(None, split_lines(self.text), lines).get_matching_blocks():
                written[new : new + size] = kept[old : old + size]
        try:
            return TextFile(self.name, (mark + "".join(written)).encode(self.encoding), self.encoding)
        except UnicodeEncodeError as error:
            character = error.object[error.start]
            raise FileError(f"{self.name} is saved as {self.encoding}, which has no {character!r}.") from None


def split_lines(text: str) -> list[str]:
    """With their ends. `str.splitlines` would also split at form feeds and the like."""
    return _LINE.findall(text)


def real_folder(given: str | os.PathLike[str]) -> Path:
    """The workspace that the user means, whether or not it exists."""
    # An unset variable must not stand for the whole working folder.
    if not isinstance(given, str | os.PathLike) or given == "" or not is_clean(os.fspath(given)):
        raise InputError(f"A workspace is a folder, not {given!r}.")
    return Path(os.path.realpath(os.path.expanduser(given)))  # noqa: PTH111 (Path's raises on "~x")


def load(root: Path, path: str) -> TextFile:
    """The file at a path that the model wrote, whether or not it exists yet."""
    name = confined(root, path)
    try:
        status = (root / name).stat()
        if not stat.S_ISREG(status.st_mode):
            raise FileError(
                f"{name} is {'a folder' if stat.S_ISDIR(status.st_mode) else 'not a plain file'}."
            )
        if status.st_size > LARGEST_FILE_BYTES:
            raise FileError(f"{name} is too large to open. Use bash on it.")
        data = (root / name).read_bytes()
        return TextFile(name, data, _lossless_encoding(data))
    except FileNotFoundError:
        return TextFile(name)
    except NotTextError:
        raise FileError(f"{name} is not a text file.") from None
    except OSError as error:
        raise FileError(f"{name} can't be opened: {error.strerror}.") from None


def confined(root: Path, path: str) -> str:
    """Where the path really leads, after `..` and links, relative to the real `root`."""
    if not path.strip() or not path.isprintable():
        raise FileError(f"{path[:80]!r} is not a path.")
    real = Path(os.path.realpath(root / path))
    if not real.is_relative_to(root) or path.startswith("~/"):
        raise FileError(f"{path} is outside the workspace.")
    inner = real.relative_to(root)
    # Git runs its hooks, and programs that its settings name, outside any sandbox.
    if any(part.casefold() == ".git" for part in inner.parts):
        raise FileError(f"{path} is Git's own, and is left alone.")
    return inner.as_posix()


def save(root: Path, before: TextFile, after: TextFile) -> None:
    """All at once or not at all, and only over what was there `before`."""
    if load(root, before.name) != before:
        raise FileError(f"{before.name} has changed in the meantime, so it was left alone. Read it again.")
    target = root / before.name
    try:
        status = None if before.data is None else target.stat()
        if status and not status.st_mode & stat.S_IWUSR:
            raise FileError(f"{before.name} is read-only.")
        target.parent.mkdir(parents=True, exist_ok=True)
        atomic_write(target, after.data or b"", private=False)
    except OSError as error:
        raise FileError(f"{before.name} can't be written: {error.strerror}.") from None


def _lossless_encoding(data: bytes) -> str:
    encoding = encoding_of(data)
    if data.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)):
        encoding += "-be"  # Python would write it back in this machine's byte order.
    if data.decode(encoding, "replace").encode(encoding, "replace") != data:
        raise NotTextError  # Saving it would change bytes that nobody edited.
    return encoding
