"""Files to text: gzip, encodings and line ends. Binary and oversized files raise UnreadableError."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from weebill.io import NotTextError, encoding_of, text_of
from weebill.search.readers import limits
from weebill.search.readers.page import UnreadableError

_CHUNK_BYTES = 1 << 18
_SAMPLE_BYTES = 250_000
_COLOUR_CODE = re.compile(rb"\x1b\[[0-9;]*[mK]")
_UNWANTED = re.compile("[\0\ud800-\udfff]")


def decode(data: bytes) -> str:
    """Text with `\\n` line ends, and without the colour codes that logs keep from a terminal."""
    try:
        return unix_newlines(text_of(_COLOUR_CODE.sub(b"", data)))
    except NotTextError as error:
        raise UnreadableError(str(error)) from None


def unix_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def clean(text: str) -> str:
    """Without NULs and lone surrogates, which no index or terminal takes."""
    return _UNWANTED.sub(lambda match: "" if match[0] == "\0" else "\ufffd", text)


def is_clean(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return "\0" not in text


def read_text(path: Path, limit: int | None = None) -> str:
    return decode(read_bytes(path, limit))


def read_bytes(path: Path, limit: int | None = None) -> bytes:
    """All of a text file, unpacked if it is gzipped."""
    limit = limit or limits.TEXT_BYTES
    with open_bytes(path) as stream:
        if not isinstance(stream, gzip.GzipFile) and path.stat().st_size > limit:
            decode(stream.read(_SAMPLE_BYTES))  # For a video, "binary" is the better reason.
            limits.check_size(path.stat().st_size, limit)
        data = stream.read(limit + 1)
    limits.check_size(len(data), limit, "expands past")
    return data


def read_lines(path: Path) -> Iterator[str]:
    """The lines of a file of any length, without their ends, in constant memory."""
    allowance, total = stream_allowance(path), 0
    with open_text(path) as stream:
        while line := stream.readline(limits.TEXT_BYTES + 1):
            total += len(line)
            limits.check_size(total, allowance, "expands past")
            limits.check_size(len(line), limits.TEXT_BYTES, "has a line longer than")
            yield line.removesuffix("\n")


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    """For a file that may not fit in memory. Its start tells its encoding."""
    with open_bytes(path) as stream:
        try:
            encoding = encoding_of(stream.read(_SAMPLE_BYTES))
        except NotTextError as error:
            raise UnreadableError(str(error)) from None
        stream.seek(0)
        yield io.TextIOWrapper(stream, encoding, "replace")


def stream_allowance(path: Path) -> int:
    """How many bytes may come out of a file that is read a record at a time."""
    size = path.stat().st_size
    limits.check_size(size, limits.STREAM_BYTES)
    allowance = min(max(limits.TEXT_BYTES, size * limits.GZIP_RATIO), limits.STREAM_BYTES)
    with open_bytes(path) as stream:
        if isinstance(stream, gzip.GzipFile) and _starts_like_a_bomb(path):
            # Unpacking alone reaches the limit far sooner than parsing does.
            while stream.read(_CHUNK_BYTES):
                limits.check_size(stream.tell(), allowance, "expands past")
    return allowance


def _starts_like_a_bomb(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(4096)
    return len(zlib.decompressobj(wbits=31).decompress(start)) > len(start) * limits.GZIP_RATIO / 2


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


@contextmanager
def open_whole(path: Path) -> Iterator[IO[bytes]]:
    """For a parser that jumps about, as in a PDF or an Office file. A gzipped one is unpacked into memory."""
    limits.check_size(path.stat().st_size, limits.PACKAGE_BYTES)
    with open_bytes(path) as stream:
        if isinstance(stream, gzip.GzipFile):
            data = stream.read(limits.PACKAGE_BYTES + 1)
            limits.check_size(len(data), limits.PACKAGE_BYTES, "expands past")
            yield io.BytesIO(data)
        else:
            yield stream
