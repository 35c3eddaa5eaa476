"""Collect a document's blocks and tables under its headings, and what is left out."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from weebill.search.readers.grids import as_table
from weebill.search.readers.page import Block, Page, Unread, one_line
from weebill.search.readers.rows import Row
from weebill.search.readers.table import Table, row_text
from weebill.search.readers.ticks import spelled_out

_LONGEST_HEADING = 200


class Outline:
    """The first heading is the title, unless one is given."""

    def __init__(self, title: str = "") -> None:
        self.location: str | None = None
        """That of the blocks which are added from now on."""
        self.title = one_line(title)
        self._blocks: list[Block] = []
        self._tables: list[Table] = []
        self._unread: dict[Unread, None] = {}
        self._open: list[tuple[int, str]] = []
        self._path: str | None = None
        self._bare: Block | None = None
        """The last heading, while nothing stands under it."""

    def heading(self, text: str, level: int, line: int | None = None) -> None:
        text = one_line(text)
        if not text or len(text) > _LONGEST_HEADING:  # A paragraph in a heading's style.
            self.add(text, line=line)
            return
        if self._bare and level <= self._open[-1][0]:
            self._blocks.append(self._bare)
        self.title = self.title or text
        self._open = [entry for entry in self._open if entry[0] < level]
        self._bare = Block(text, self.location, self._open_path(), line)
        self._open.append((level, text))
        self._path = self._open_path()

    def close(self, level: int) -> None:
        """What follows is no longer under the headings of this level or deeper."""
        if self._bare and level <= self._open[-1][0]:
            self._append(self._bare)
        self._open = [entry for entry in self._open if entry[0] < level]
        self._path = self._open_path()

    def add(self, text: str, line: int | None = None) -> None:
        """Text with a line number stays as it is in the file."""
        if text and not text.isspace():
            self._append(Block(text if line else spelled_out(text), self.location, self._path, line))

    def grid(
        self,
        rows: Sequence[Row],
        has_header: bool | None = None,
        caption: str = "",
        place_of: Callable[[Row], str] | None = None,
    ) -> None:
        """A table whose header is yet to be found. `has_header` is None where the markup doesn't tell."""
        rows = [replace(row, cells=[one_line(spelled_out(cell)) for cell in row.cells]) for row in rows]
        self.add(caption)
        if not (rows := [row for row in rows if any(row.cells)]):
            return
        place = self.next_table_place()
        place_of = place_of or (lambda row: self.location or f"{place}, row {row.number}")
        above, table = as_table(rows, caption, place, place_of, has_header)
        for row in above:
            self.add(row_text([], row.cells))
        self.table(table)

    def next_table_place(self) -> str:
        return ", ".join(filter(None, (self.location, f"table {len(self._tables) + 1}")))

    def table(self, table: Table, lines: Iterable[int] | None = None) -> None:
        """In a line-based file, `lines` has the number of each row's."""
        if not table.rows:
            return
        self._tables.append(table if table.name else replace(table, name=self._path or ""))
        heading = " > ".join(dict.fromkeys(filter(None, (self._path, table.name)))) or None
        numbers = iter(lines or ())
        for row, text in zip(table.rows, table.texts(), strict=True):
            line = next(numbers, None)
            if text:
                self._append(Block(text, None if line else row.place, heading, line))

    def leave_out(self, *parts: Unread) -> None:
        self._unread |= dict.fromkeys(parts)

    def page(self, fallback_title: str) -> Page:
        blocks = [*self._blocks, self._bare] if self._bare else self._blocks
        return Page(self.title or fallback_title, blocks, unread=list(self._unread), tables=self._tables)

    def _append(self, block: Block) -> None:
        self._blocks.append(block)
        self._bare = None

    def _open_path(self) -> str | None:
        return " > ".join(text for _, text in self._open if text != self.title) or None
