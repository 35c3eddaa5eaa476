"""Table rows as blocks that make sense alone: `Name: Ada; Team: Kestrel; Desk: 14`."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path
from statistics import median_high

from weebill.retrieval.readers.page import Block, Page, one_line, stem
from weebill.retrieval.readers.rows import Row, read_sheets

_ROWS_TO_JUDGE_BY = 50
_NUMBER = re.compile(r"[-+(]?[$€£¥]? ?\d[\d.,' \xa0]*[%$€£)]?")
_NO_VALUE = re.compile(r"\W*|#?n/?a|none|null|unknown|tb[acd]|pending", re.I)
_YEAR = re.compile(r"(19|20)\d\d")


def read(path: Path) -> Iterator[Page]:
    blocks: list[Block] = []
    for sheet in read_sheets(path):
        place = f"sheet {sheet.name}, " if sheet.name else ""
        for table in _stacked_tables(sheet.rows):
            header = find_header(table)
            heading = row_text([], table[0].cells)[:200] if header else sheet.name
            for row, text in _row_texts(table, header):
                blocks.append(Block(text, f"{place}row {row.number}", heading if heading != text else None))
    yield Page(stem(path), blocks, prose=False)


def table_texts(grid: Sequence[Sequence[str]], has_header: bool | None = None) -> list[str]:
    """The rows of a table inside a document. `has_header` is None where the markup doesn't tell."""
    rows = [Row(number, [one_line(cell) for cell in cells]) for number, cells in enumerate(grid, 1)]
    rows = [row for row in rows if any(row.cells)]
    header = None if has_header is False else find_header(rows)
    return [text for _, text in _row_texts(rows, 0 if has_header and header is None else header)]


def row_text(header: Sequence[str], cells: Sequence[str]) -> str:
    filled = [(name, one_line(cell)) for name, cell in zip_longest(header, cells, fillvalue="") if cell]
    if not any(header) and len(filled) == 2 and not _NUMBER.fullmatch(filled[0][1]):
        filled = [(filled[0][1], filled[1][1])]  # A label and its value.
    return "; ".join(f"{one_line(name).rstrip(': ')}: {cell}" if name else cell for name, cell in filled)


def find_header(rows: Sequence[Row]) -> int | None:
    """The position of the row that names the columns, below any title rows. None if data comes first."""
    sample = rows[:_ROWS_TO_JUDGE_BY]
    widths = [sum(map(bool, row.cells)) for row in sample]
    if max(widths, default=0) < 2:
        return None
    usual = median_high([width for width in widths if width > 1])
    for position, (row, width) in enumerate(zip(sample, widths, strict=True)):
        filled = [cell for cell in row.cells if cell]
        set_apart = position + 1 < len(rows) and rows[position + 1].number > row.number + 1
        is_note = filled[0].startswith("#") and filled[0] != "#" and " " in filled[0]
        is_field = filled[0].endswith(":") and not filled[-1].endswith(":")
        has_numbers = any(_NUMBER.fullmatch(cell) and not _YEAR.fullmatch(cell) for cell in filled)
        is_title = width == 1 and not (usual == 2 and position == 0 and len(row.cells) == 2 and row.cells[1])
        if is_title or (width < usual and (2 * width <= usual != 2 or set_apart or is_note or is_field)):
            continue
        if not (has_numbers or is_field):
            return position
        if width >= usual:
            return None
    return None


def _row_texts(rows: Sequence[Row], header: int | None) -> Iterator[tuple[Row, str]]:
    names: Sequence[str] = ()
    for position, row in enumerate(rows):
        if position == header and position + 1 < len(rows):
            names = row.cells
        elif row.cells != names:  # Printed reports repeat their header.
            yield row, row_text(names, row.cells)


def _stacked_tables(rows: Sequence[Row]) -> Iterator[Sequence[Row]]:
    """Split where empty rows are followed by a new header: words in a column that has numbers below."""
    start = 0
    for position in range(2, len(rows) - 1):
        if rows[position].number == rows[position - 1].number + 1:
            continue
        has_title = sum(map(bool, rows[position].cells)) == 1 and position + 2 < len(rows)
        header, first = rows[position + has_title], rows[position + has_title + 1]
        if _heads(header, first) and _is_data(rows[position - 1]):
            yield rows[start:position]
            start = position
    yield rows[start:]


def _is_data(row: Row) -> bool:
    return sum(map(bool, row.cells)) > 1


def _heads(header: Row, row: Row) -> bool:
    if any(char.isdigit() for cell in header.cells for char in cell):
        return False
    above_numbers = [
        name for name, cell in zip(header.cells, row.cells, strict=False) if _NUMBER.fullmatch(cell)
    ]
    return bool(above_numbers) and not any(_NO_VALUE.fullmatch(name) for name in above_numbers)
