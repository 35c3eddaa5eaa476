"""One file as the records that an index holds of it, without its secrets."""

import gzip
import os
from collections.abc import Collection, Iterator
from dataclasses import replace
from datetime import datetime
from itertools import chain, count, islice
from pathlib import Path, PurePosixPath

from weebill.search import schema
from weebill.search.credentials import MASK, credentials_reason, masked, secrets_in
from weebill.search.discovery import DocumentFile
from weebill.search.passages import split_page
from weebill.search.readers import Page, Table, read_pages
from weebill.search.readers.page import is_gzip_name, stem
from weebill.search.source import Passage
from weebill.search.tables.store import TableFile

_TO_READ_ANYWAY = "name the file itself to have it read"
_HEAD_BYTES = 256_000
_MOST_UNREAD_PARTS = 50


def secret_reason(file: DocumentFile) -> str | None:
    """Why the whole file must be left out, if it must. A link counts under both its names."""
    if file.is_named:
        return None
    head = _head_of(file.path)
    reason = credentials_reason(str(file.path), head) or credentials_reason(os.path.realpath(file.path), head)
    return reason and f"{reason}; {_TO_READ_ANYWAY}"


class Contents:
    """`unread` and `tables` are complete once `records` has been read to its end."""

    def __init__(self, key: str, file: DocumentFile) -> None:
        self._key, self._file = key, file
        self.unread: list[str] = []
        self.tables = TableFile()

    def records(self) -> Iterator[schema.Record]:
        """Raises UnreadableError."""
        file, pages = self._file, self._pages()
        first_pages = list(islice(pages, 2))
        names: tuple[str, ...] = (file.source, PurePosixPath(file.source).name)
        # "products" should not name whichever record comes first in products.jsonl.
        if len(first_pages) == 1:
            names += (stem(file.path),)
        numbers, modified = count(), _day_of(file.mtime_ns)
        for page_number, page in enumerate(chain(first_pages, pages)):
            page_id = schema.page_id(self._key, page_number)
            self.tables.add(page)
            if self.tables.left_out:
                self._note(f"tables {self.tables.left_out}: they can be searched, but not added up")
            if page.redirect:
                name = Passage(f"{page_id}.0", page.title, "", file.source)
                yield schema.Record(name, next(numbers), redirect=page.redirect)
            for passage in split_page(page, file.source, page_id, modified):
                number = next(numbers)
                yield schema.Record(passage, number, names if number == 0 else ())

    def _pages(self) -> Iterator[Page]:
        for page in read_pages(self._file.path):
            for part in page.unread:
                self._note(str(part))
            if page.blocks or page.redirect:
                yield page if self._file.is_named else self._without_secrets(page)

    def _without_secrets(self, page: Page) -> Page:
        # As one text, since a key with a blank line in it is several blocks.
        text = "\n".join([page.title, *(block.text for block in page.blocks)])
        headings = {block.heading: masked(block.heading) for block in page.blocks if block.heading}
        if (safe := masked(text)) == text and list(headings) == list(headings.values()):
            return page
        self._note(f"the keys and passwords in it; {_TO_READ_ANYWAY} whole")
        lines = iter(safe.split("\n"))

        def safe_form(part: str) -> str:
            return "\n".join(islice(lines, part.count("\n") + 1))

        title = safe_form(page.title)
        blocks = [
            replace(each, text=safe_form(each.text), heading=headings.get(each.heading or ""))
            for each in page.blocks
        ]
        # A key may be spread over rows, of which none shows what it is.
        pieces = {
            line.strip() for secret in secrets_in(text) if "\n" in secret for line in secret.split("\n")
        }
        tables = [_masked_table(table, pieces) for table in page.tables]
        return replace(page, title=title, blocks=blocks, tables=tables)

    def _note(self, reason: str) -> None:
        if len(self.unread) >= _MOST_UNREAD_PARTS:
            reason = "further parts, too many to list"
        if reason not in self.unread:
            self.unread.append(reason)


def _masked_table(table: Table, hidden_rows: Collection[str]) -> Table:
    """A password is known by its header, so each row is judged as the text that a search shows."""
    rows = []
    for row, text in zip(table.rows, table.texts(), strict=True):
        cells = [MASK if text in hidden_rows else masked(cell) for cell in row.cells]
        for secret in secrets_in(text):
            cells = [cell.replace(secret, MASK) for cell in cells]
        rows.append(replace(row, cells=cells))
    columns = [replace(column, name=masked(column.name)) for column in table.columns]
    return replace(table, name=masked(table.name), columns=columns, rows=rows)


def _head_of(path: Path) -> str:
    try:
        with gzip.open(path) if is_gzip_name(path) else path.open("rb") as opened:
            head = opened.read(_HEAD_BYTES)
    except Exception:  # The file's reader will say what is wrong with it.
        return ""
    # The formats are ASCII, and so is what UTF-16 and UTF-32 leave of it without their zeros.
    return head.replace(b"\0", b"").decode("ascii", "ignore")


def _day_of(time_ns: int) -> str | None:
    try:
        return datetime.fromtimestamp(time_ns / 1e9).astimezone().date().isoformat()
    except (OSError, OverflowError, ValueError):
        return None
