"""Files to text: gzip, encodings and line ends. Binary and oversized files raise UnreadableError."""

import gzip
import io
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from weebill.search.readers import limits
from weebill.search.readers.encoding import SAMPLE_BYTES, detect_encoding
from weebill.search.readers.page import UnreadableError

_CHUNK_BYTES = 1 << 18
_UNWANTED = re.compile("[\0\ud800-\udfff]")


def decode(data: bytes, declared: str | None = None) -> str:
    """Text with `\\n` line ends. `declared` is the encoding that the document itself claims."""
    text = data.decode(detect_encoding(data, declared), "replace")
    return unix_newlines(text.lstrip("\ufeff"))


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
    """The lines of a file of any length, without their ends, in constant memory."""
    allowance = stream_allowance(path)
    with open_bytes(path) as stream:
        encoding = detect_encoding(stream.read(SAMPLE_BYTES))
        stream.seek(0)
        if not encoding.startswith(("utf-16", "utf-32")):
            # Decoding short lines one by one is about twice as fast as decoding the stream.
            for line in _byte_lines(iter(lambda: stream.read(_CHUNK_BYTES), b""), allowance):
                try:
                    yield line.decode(encoding).removeprefix("\ufeff")
                except UnicodeDecodeError:  # What starts as plain ASCII may turn out not to be UTF-8.
                    yield _decode_stray_line(line)
        else:
            wide = io.TextIOWrapper(stream, encoding, "replace")
            for line in _byte_lines(iter(lambda: wide.read(_CHUNK_BYTES).encode(), b""), allowance):
                yield line.decode().removeprefix("\ufeff")


def _byte_lines(chunks: Iterable[bytes], allowance: int) -> Iterator[bytes]:
    total = 0
    rest = bytearray()
    for chunk in chunks:
        total += len(chunk)
        limits.check_size(total, allowance, "expands past")
        # A CR at the very end may be half of a CRLF.
        cut = max(chunk.rfind(b"\n"), chunk.rfind(b"\r", 0, -1)) + 1
        if cut:
            yield from (bytes(rest) + chunk[:cut]).splitlines()
            rest.clear()
        rest += chunk[cut:]
        limits.check_size(len(rest), limits.TEXT_BYTES, "has a line longer than")
    yield from bytes(rest).splitlines()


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


def _decode_stray_line(data: bytes) -> str:
    try:
        return decode(data)
    except UnreadableError:
        return data.decode("utf-8", "replace")
