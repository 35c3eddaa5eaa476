"""Word processors' files, e-books and older presentations, from the blocks that anydoc parses."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import anydoc

from weebill.search.readers.formats import format_of
from weebill.search.readers.outline import Outline
from weebill.search.readers.page import Page, Unread, UnreadableError, one_line, stem
from weebill.search.readers.pictures import read_pictures
from weebill.search.readers.prepared import prepare
from weebill.search.readers.rows import Row
from weebill.search.readers.ticks import TICKED, UNTICKED
from weebill.search.readers.word import PAGE_BREAK

_CLAUSE = re.compile(r"(\w{1,5}(?:\.\d{1,3})+)\.?|([^\W\d]{3,} [\w.]+?)[.:]?")
_NUMBERED = re.compile(r"\d{1,2}[.) ]")
_TYPED_CLAUSE = re.compile(r"(\d{1,3}(?:\.\d{1,3})+)\.?\s+[A-Z“\"]")
_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}


def read(path: Path) -> Iterator[Page]:
    kind: Any = format_of(path)
    prepared = prepare(path, kind)
    try:
        document = anydoc.to_document(prepared.data, kind)
    except anydoc.EncryptedError as error:
        raise UnreadableError("encrypted with a password") from error
    except anydoc.ResourceLimitError as error:
        raise UnreadableError(f"too large or nested too deep ({one_line(str(error))[:100]})") from error
    headings = (block for block in document.blocks if block.kind == "heading")
    first = "".join(part.text or "" for block in islice(headings, 1) for part in block.content or ())
    # Properties often come from a template, so a heading comes first, unless it is a numbered section's.
    outline = Outline("" if first and not _NUMBERED.match(first) else prepared.title or stem(path))
    outline.leave_out(*prepared.unread)
    walk = _Walk(outline, prepared.struck, prepared.has_pages)
    walk.blocks(document.blocks)
    outline.close(0)
    notes = [(f"{note.kind}s", one_line(walk.text(note.blocks))) for note in document.notes]
    for outline.location, text in dict.fromkeys([*notes, *prepared.margins]):
        outline.add(text)
    pictures = [asset.data for asset in document.assets if asset.media_type.startswith("image/")]
    read_pictures(outline, [(f"picture {number}", data) for number, data in enumerate(pictures, 1)])
    yield outline.page(stem(path))


class _Walk:
    """A numbered clause is a block of its own, with its lettered items. Any other list is one block."""

    def __init__(self, outline: Outline, struck: Unread, has_pages: bool) -> None:
        self._outline, self._struck = outline, struck
        self._page = 1 if has_pages else None
        self._late_breaks = 0
        self._lines: list[str] = []
        self._clause: str | None = None

    def blocks(self, blocks: Iterable[Any]) -> None:
        for block in blocks:
            self._block(block, "", in_list=False)
            self._flush()
            self._clause = None

    def text(self, blocks: Iterable[Any]) -> str:
        """For a cell or a note, which has no parts of its own."""
        lines = []
        for block in blocks:
            if block.list:
                lines += [f"{marker} {self.text(item.blocks)}" for marker, item in _items(block.list)]
            elif block.table:
                lines += ["; ".join(filter(None, row.cells)) for row in self._rows(block.table)]
            else:
                lines.append(block.text or self._inline(block.content or ()) or self.text(block.blocks or ()))
        return "\n".join(lines)

    def _block(self, block: Any, marker: str, in_list: bool) -> None:
        if block.list:
            for marker, item in _items(block.list):
                if clause := _CLAUSE.fullmatch(marker):
                    self._flush()
                    self._clause = clause[2] or f"clause {clause[1]}"
                elif marker[:1].isdigit() and any(_has_clauses(inner) for inner in item.blocks):
                    self._flush()
                    self._clause = f"clause {marker.rstrip('.')}"
                for position, inner in enumerate(item.blocks):
                    self._block(inner, "" if position else marker, in_list=True)
        elif block.table:
            self._flush()
            self._table(block.table)
        elif block.blocks:
            for inner in block.blocks:
                self._block(inner, "", in_list)
        elif text := self._paged(block.text or self._inline(block.content or ())):
            if block.kind == "heading":
                self._flush()
                self._outline.location = self._location()
                self._outline.heading(f"{marker} {text}", block.level)
                return
            if not in_list and (typed := _TYPED_CLAUSE.match(text)):
                self._clause = f"clause {typed[1]}"
            if not self._lines:
                self._outline.location = self._location()
            self._lines.append(f"{marker} {text}".lstrip())

    def _paged(self, text: str) -> str:
        """Counts the page breaks. A paragraph is on the page where it starts."""
        if self._page is None:
            return text.strip()
        self._page += text.count(PAGE_BREAK)
        self._late_breaks = text.lstrip(f" \n{PAGE_BREAK}").count(PAGE_BREAK)
        return text.replace(PAGE_BREAK, "").strip()

    def _location(self) -> str | None:
        return self._clause or (f"page {self._page - self._late_breaks}" if self._page else None)

    def _flush(self) -> None:
        self._outline.add("\n".join(self._lines))
        self._lines = []

    def _table(self, table: Any) -> None:
        if table.kind == "layout" or all(len(row) < 2 for row in table.grid):
            for slot in (slot for row in table.grid for slot in row if slot.cell):
                self.blocks(slot.cell.blocks)
            return
        rows = self._rows(table)
        places = {}
        for position, row in enumerate(rows):
            rows[position] = replace(row, cells=[self._paged(cell) for cell in row.cells])
            places[row.number] = f"page {self._page}"
        first = [slot.cell for slot in table.grid[0] if slot.cell]
        # Bold labels down the left side make a form, which has no header row.
        is_form = [_is_bold(cell) for cell in first] == [True, False]
        self._outline.location = places[1] if self._page else None
        place_of = (lambda row: places[row.number]) if self._page else None
        self._outline.grid(rows, False if is_form else None, place_of=place_of)

    def _rows(self, table: Any) -> list[Row]:
        rows: list[Row] = []
        for number, slots in enumerate(table.grid):
            cells, merged = [], set()
            for position, slot in enumerate(slots):
                if slot.cell:
                    cells.append(self.text(slot.cell.blocks))
                elif slot.origin_col == position:
                    cells.append(rows[slot.origin_row].cells[position].replace(PAGE_BREAK, ""))
                else:
                    cells.append("")
                    merged.add(position)
            filled = [slot.cell for slot, text in zip(slots, cells, strict=True) if slot.cell and text]
            rows.append(Row(number + 1, cells, all(map(_is_bold, filled)), frozenset(merged)))
        return rows

    def _inline(self, parts: Iterable[Any]) -> str:
        pieces = []
        for part in parts:
            if part.style and part.style.strike:
                self._outline.leave_out(*[self._struck] if part.text.strip() else [])
                pieces.append(PAGE_BREAK * part.text.count(PAGE_BREAK))
            elif part.kind == "checkbox":
                pieces.append(TICKED if part.checked else UNTICKED)
            else:
                pieces.append(
                    "\n" if part.kind == "line_break" else part.text or self._inline(part.content or ())
                )
        return re.sub(r"[ \t]+", " ", "".join(pieces))


def _has_clauses(block: Any) -> bool:
    return bool(block.list) and any(_CLAUSE.fullmatch(marker) for marker, _ in _items(block.list))


def _is_bold(cell: Any) -> bool:
    return any(part.style and part.style.bold for block in cell.blocks for part in block.content or ())


def _items(listing: Any) -> Sequence[tuple[str, Any]]:
    """Each with the number or bullet that is shown before it."""
    numbered = enumerate(listing.items, listing.start)
    return [((item.marker_label or _marker(listing.marker, n)).strip(), item) for n, item in numbered]


def _marker(family: str, number: int) -> str:
    if family == "bullet":
        return "-"
    label = str(number)
    if family.endswith("alpha") and 0 < number < 1000:
        label = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    elif family.endswith("roman") and 0 < number < 4000:
        label = ""
        for letters, value in _ROMAN.items():
            times, number = divmod(number, value)
            label += letters * times
    return f"{label.upper() if family.startswith('upper') else label}."
