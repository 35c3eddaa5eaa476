"""CSV files and workbooks: each table on each sheet, with a block for each row."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from weebill.search.readers.grids import Region, as_table, regions
from weebill.search.readers.page import Block, Page, Unread, stem
from weebill.search.readers.rows import Row, Sheet, cell_name, read_sheets
from weebill.search.readers.table import Table, row_text


def read(path: Path) -> Iterator[Page]:
    blocks: list[Block] = []
    tables: list[Table] = []
    unread: list[Unread] = []
    for sheet in read_sheets(path):
        unread += sheet.unread
        for region in regions(sheet.rows):
            notes, table = _table(sheet, region)
            blocks += notes
            heading = table.name or None
            blocks += [
                Block(text, row.place, heading) for row, text in zip(table.rows, table.texts(), strict=True)
            ]
            tables += [table] if table.rows else []
    yield Page(stem(path), blocks, prose=False, tables=tables, unread=list(dict.fromkeys(unread)))


def _table(sheet: Sheet, region: Region) -> tuple[list[Block], Table]:
    width = max(len(row.cells) for row in region.rows)

    def span(first: Row, last: Row, columns: int) -> str:
        corners = cell_name(first.number, region.left), cell_name(last.number, region.left + columns - 1)
        return ":".join(dict.fromkeys(corners))

    def place_of(row: Row) -> str:
        if sheet.name is None:
            return f"row {row.number}"
        return f"{sheet.place}, row {row.number} ({span(row, row, len(row.cells))})"

    whole = span(region.rows[0], region.rows[-1], width)
    place = whole if sheet.name is None else f"{sheet.place}, {whole}"
    above, table = as_table(region.rows, sheet.name or "", place, place_of)
    notes = [Block(row_text([], row.cells), place_of(row), table.name or None) for row in above]
    return [replace(note, heading=None) if note.text == note.heading else note for note in notes], table
