"""How much is read from one file. The manual page on documents states the same figures."""

from weebill.search.readers.page import UnreadableError

MB = 1_000_000

TEXT_BYTES = 50 * MB
"""Whatever is parsed in one piece: a text file, a line of JSON Lines."""
MESSAGE_BYTES = 200 * MB
"""An e-mail with its attachments, or a notebook with its pictures."""
CSV_BYTES = 300 * MB
PACKAGE_BYTES = 500 * MB
"""A PDF, a picture or an Office file."""
UNPACKED_BYTES = 2000 * MB
"""All that an Office file holds, pictures included."""
UNPACKED_XML_BYTES = 100 * MB
"""The XML in an Office file, which takes many times its size in memory."""
SHEET_XML_BYTES = 1000 * MB
"""The same for an XLSX file, which is read a row at a time."""
STREAM_BYTES = 4000 * MB
"""JSON Lines and mailboxes, which are read a record at a time."""
GZIP_RATIO = 200
"""How many times its size a gzipped stream may expand to, once it is past TEXT_BYTES."""
JSON_DEPTH = 100
ATTACHMENT_DEPTH = 10
CELLS = 30_000_000
"""On one sheet, counting the empty ones before each row's last."""
WIDEST_SPAN = 100
"""The columns that one merged cell may cover."""
PDF_PAGES = 20_000
OCR_PICTURES = 1000
"""The scanned pages and pictures of one file. Any more are named as unread."""
PIXELS = 150_000_000


def check_count(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise UnreadableError(f"more than the limit of {limit:,} {what}")


def check_size(size: int, limit: int, what: str = "larger than") -> None:
    if size > limit:
        raise UnreadableError(f"{what} the limit of {limit / MB:,.0f} MB")
