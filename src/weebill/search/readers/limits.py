"""How much is read from one file. The manual page on documents states the same figures."""

from weebill.search.readers.page import UnreadableError

MB = 1_000_000

TEXT_BYTES = 50 * MB
"""Whatever is parsed in one piece: a text file, a line of JSON Lines, a message."""
PACKAGE_BYTES = 200 * MB
"""A PDF or an Office file."""
UNPACKED_BYTES = 500 * MB
"""All that an Office file holds, pictures included."""
UNPACKED_XML_BYTES = 100 * MB
"""The XML in an Office file, which takes many times its size in memory."""
STREAM_BYTES = 4000 * MB
"""JSON Lines and mailboxes, which are read a record at a time."""
GZIP_RATIO = 200
"""How many times its size a gzipped stream may expand to, once it is past TEXT_BYTES."""
JSON_DEPTH = 100


def check_size(size: int, limit: int, what: str = "larger than") -> None:
    if size > limit:
        raise UnreadableError(f"{what} the limit of {limit / MB:,.0f} MB")
