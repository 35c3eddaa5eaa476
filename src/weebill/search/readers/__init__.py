"""Read a document of any supported format as pages of blocks."""

import stat
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path

from weebill.search.readers.decoding import clean, is_clean
from weebill.search.readers.page import Block, Page, UnreadableError, extension, one_line
from weebill.search.readers.rows import WORKBOOK_EXTENSIONS
from weebill.search.readers.wiki_dump import is_dump, read_dump

__all__ = ["READER_VERSION", "Block", "Page", "UnreadableError", "cleaned", "read_pages"]

READER_VERSION = 5
"""Raise it when the same file would give different pages: indexes then read their files again."""

# By name, so that a format's library is imported only when a file needs it.
_READERS = {
    "markdown.read": (".md", ".markdown", ".mdx", ".mdown", ".mkd", ".qmd", ".rmd"),
    "html.read": (".html", ".htm", ".xhtml"),
    "pdf.read": (".pdf",),
    "word.read": (".docx",),
    "slides.read": (".pptx",),
    "tables.read": (".csv", ".tsv", ".tab", *WORKBOOK_EXTENSIONS),
    "mail.read_message": (".eml",),
    "mail.read_mailbox": (".mbox",),
    "records.read_json": (".json",),
    "records.read_json_lines": (".jsonl", ".ndjson"),
}
_READER_OF = {suffix: reader for reader, suffixes in _READERS.items() for suffix in suffixes}
_SAVE_AS = {
    **dict.fromkeys((".doc", ".rtf", ".odt", ".pages", ".docm"), ".docx"),
    **dict.fromkeys((".xls", ".xlsb", ".ods", ".numbers"), ".xlsx"),
    **dict.fromkeys((".ppt", ".pps", ".odp"), ".pptx"),
    ".msg": ".eml",
}


def read_pages(path: Path) -> Iterator[Page]:
    """The pages that have text and the redirects, as they are read. An empty file has none.

    Whatever the file holds, the only exception is UnreadableError. It can come after some pages,
    as when a gzipped file has been cut short.
    """
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise UnreadableError("not a regular file")
        for page in _reader(path)(path):
            if (page := cleaned(page)).blocks or page.redirect:
                yield page
    except UnreadableError:
        raise
    except Exception as error:  # Parsers raise almost any type on damaged input.
        raise UnreadableError(_reason(error)) from error


def _reader(path: Path) -> Callable[[Path], Iterator[Page]]:
    suffix = extension(path)
    if suffix in _SAVE_AS:
        kind = "legacy" if suffix in (".doc", ".xls", ".ppt", ".pps") else "unsupported"
        raise UnreadableError(f"{kind} {suffix} format; save it as {_SAVE_AS[suffix]}")
    if suffix not in _READER_OF:
        if is_dump(path):
            return read_dump
        with path.open("rb") as file:
            if file.read(5) == b"%PDF-":  # A download that lost its extension would pass for text.
                suffix = ".pdf"
    module, _, function = _READER_OF.get(suffix, "text.read").partition(".")
    reader: Callable[[Path], Iterator[Page]] = getattr(import_module(f"{__name__}.{module}"), function)
    return reader


def _reason(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    detail = clean(one_line(f"{type(error).__name__}: {error}"))[:120]
    if isinstance(error, ImportError | MemoryError):
        return f"can't be read here ({detail})"
    return f"corrupt file ({detail})"


def cleaned(page: Page) -> Page:
    """Without the characters that no index or terminal takes."""
    parts = [page.title, page.url or ""]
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
    return Page(clean(page.title), blocks, page.url and clean(page.url), page.prose, page.redirect)
