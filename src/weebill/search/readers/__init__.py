"""Read a document of any supported format as pages of blocks."""

import stat
from collections.abc import Callable, Iterator
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from weebill.search.readers import ocr
from weebill.search.readers.decoding import clean, is_clean
from weebill.search.readers.formats import format_of
from weebill.search.readers.page import Block, Page, Unread, UnreadableError, one_line
from weebill.search.readers.table import Column, Table, TableRow
from weebill.search.readers.wiki_dump import is_dump, read_dump

__all__ = [
    "READER_VERSION",
    "Block",
    "Column",
    "Page",
    "Table",
    "TableRow",
    "Unread",
    "UnreadableError",
    "cleaned",
    "read_pages",
    "worth_reading_again",
]

READER_VERSION = 9
"""Raise it when the same file would give different pages: indexes then read their files again."""

# By name, so that a format's library is imported only when a file needs it.
_READERS = {
    "text": "text.read",
    "markdown": "markdown.read",
    "html": "html.read",
    "pdf": "pdf.read",
    "picture": "pictures.read",
    "pptx": "slides.read",
    "eml": "mail.read_message",
    "mbox": "mail.read_mailbox",
    "msg": "outlook.read",
    "json": "records.read_json",
    "jsonl": "records.read_json_lines",
    "ipynb": "notebook.read",
    **dict.fromkeys(("docx", "doc", "odt", "rtf", "epub", "ppt", "odp"), "documents.read"),
    **dict.fromkeys(("csv", "xlsx", "xls", "ods"), "spreadsheets.read"),
}


def read_pages(path: Path) -> Iterator[Page]:
    """The pages that have text or unread parts, and the redirects, as they are read. An empty file has none.

    Whatever the file holds, the only exception is UnreadableError. It can come after some pages,
    as when a gzipped file has been cut short.
    """
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise UnreadableError("not a regular file")
        for page in _reader(path)(path):
            if (page := cleaned(page)).blocks or page.redirect or page.unread:
                yield page
    except UnreadableError:
        raise
    except BaseException as error:  # Parsers raise almost any type, and a panic in Rust is no Exception.
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        raise UnreadableError(_reason(error)) from error


def worth_reading_again(reason: str) -> bool:
    """Whether the reason why a file or a part of it was not read no longer holds."""
    return ocr.NEEDS_OCR in reason and ocr.is_installed()


def _reader(path: Path) -> Callable[[Path], Iterator[Page]]:
    kind = format_of(path)
    if kind == "text" and is_dump(path):
        return read_dump
    module, _, function = _READERS[kind].partition(".")
    reader: Callable[[Path], Iterator[Page]] = getattr(import_module(f"{__name__}.{module}"), function)
    return reader


def _reason(error: BaseException) -> str:
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    detail = clean(one_line(f"{type(error).__name__}: {error}"))[:120]
    if isinstance(error, ImportError | MemoryError):
        return f"can't be read here ({detail})"
    return f"corrupt file ({detail})"


def cleaned(page: Page) -> Page:
    """Without the characters that no index or terminal takes."""
    parts = [page.title, page.url or "", *map(str, page.unread)]
    for block in page.blocks:
        parts += (block.text, block.heading or "", block.location or "")
    if is_clean("".join(parts)):
        return page
    blocks = [
        Block(
            text, block.location and clean(block.location), block.heading and clean(block.heading), block.line
        )
        for block in page.blocks
        if (text := clean(block.text)).strip()
    ]
    unread = [Unread(clean(part.place), clean(part.reason)) for part in page.unread]
    tables = [_cleaned_table(table) for table in page.tables]
    url = page.url and clean(page.url)
    return replace(page, title=clean(page.title), blocks=blocks, url=url, unread=unread, tables=tables)


def _cleaned_table(table: Table) -> Table:
    columns = [Column(clean(column.name), column.unit and clean(column.unit)) for column in table.columns]
    rows = [TableRow([clean(cell) for cell in row.cells], clean(row.place)) for row in table.rows]
    return Table(clean(table.name), clean(table.place), columns, rows)
