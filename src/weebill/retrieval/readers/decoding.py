"""Files to text: gzip, encodings and line ends. Binary and oversized files raise UnreadableError."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from weebill.retrieval.readers import limits
from weebill.retrieval.readers.encoding import SAMPLE_BYTES, detect_encoding
from weebill.retrieval.readers.page import UnreadableError

_UNWANTED = re.compile("[\0\ud800-\udfff]")


def decode(data: bytes, declared: str | None = None) -> str:
    """Text with `\\n` line ends. `declared` is the encoding that the document itself claims."""
    text = data.decode(detect_encoding(data, declared), "replace")
    return unix_newlines(text.lstrip("\ufeff"))


def unix_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def clean(text: str) -> str:
    """The same object, unless it has NULs or lone surrogates, which no index or terminal takes."""
    if "\0" not in text and not _has_surrogates(text):
        return text
    return _UNWANTED.sub(lambda match: "" if match[0] == "\0" else "\ufffd", text)


def read_text(path: Path) -> str:
    return decode(read_bytes(path))


def read_bytes(path: Path) -> bytes:
    """All of a text file, unpacked if it is gzipped."""
    with open_bytes(path) as stream:
        if not isinstance(stream, gzip.GzipFile) and path.stat().st_size > limits.TEXT_BYTES:
            detect_encoding(stream.read(SAMPLE_BYTES))  # For a video, "binary" is the better reason.
            limits.check_size(path.stat().st_size, limits.TEXT_BYTES)
        data = stream.read(limits.TEXT_BYTES + 1)
    limits.check_size(len(data), limits.TEXT_BYTES, "expands past")
    return data


def read_lines(path: Path) -> Iterator[str]:
    """The lines of a file of any length, in constant memory."""
    allowance = stream_allowance(path)
    with open_bytes(path) as stream:
        encoding = detect_encoding(stream.read(SAMPLE_BYTES))
        stream.seek(0)
        # A file that starts as plain ASCII may turn out not to be UTF-8 further down.
        undecided = codecs.lookup(encoding).name == "utf-8"
        lines = io.TextIOWrapper(stream, encoding, "surrogateescape" if undecided else "replace")
        total = 0
        while line := lines.readline(limits.TEXT_BYTES + 1):
            total += len(line)
            limits.check_size(len(line), limits.TEXT_BYTES, "has a line longer than")
            limits.check_size(total, allowance, "expands past")
            if undecided and _has_surrogates(line):
                line = _decode_stray_line(line.encode("utf-8", "surrogateescape"))
            yield line.lstrip("\ufeff")


def stream_allowance(path: Path) -> int:
    """How many bytes may come out of a file that is read a record at a time."""
    size = path.stat().st_size
    limits.check_size(size, limits.STREAM_BYTES)
    return min(max(limits.TEXT_BYTES, size * limits.GZIP_RATIO), limits.STREAM_BYTES)


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """Gzip is told by content, since browsers unpack downloads without renaming them."""
    with path.open("rb") as file:
        if not file.peek(2).startswith(b"\x1f\x8b"):
            yield file
            return
        try:
            with gzip.GzipFile(fileobj=file) as unpacked:
                yield cast(IO[bytes], unpacked)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise UnreadableError("corrupt or incomplete gzip file") from error


def _has_surrogates(text: str) -> bool:
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            return True
    return False


def _decode_stray_line(data: bytes) -> str:
    try:
        return decode(data)
    except UnreadableError:
        return data.decode("utf-8", "replace")
