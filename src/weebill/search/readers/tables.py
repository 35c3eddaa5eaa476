"""Table rows as blocks that make sense alone: `Name: Ada; Team: Kestrel; Desk: 14`."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, zip_longest
from pathlib import Path
from statistics import median_high

from weebill.search.readers.page import Block, Page, one_line, stem
from weebill.search.readers.rows import Row, read_sheets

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
            has_title = header and _width(table[0]) == 1
            heading = row_text([], table[0].cells)[:200] if has_title else sheet.name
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
    usual = median_high([width for width in map(_width, sample) if width > 1] or [0])
    for position, (row, below) in enumerate(zip_longest(sample, sample[1:])):
        if not usual or (_width(row) < usual and _is_preamble(row, below, usual)):
            continue
        if not (_has_numbers(row) or _is_field(row)):
            return position
        if _width(row) >= usual:
            break
    return None


def _is_preamble(row: Row, below: Row | None, usual_width: int) -> bool:
    """Whether a short row is a title or a note, rather than a header that leaves some columns unnamed."""
    if below is None or below.number > row.number + 1 or re.match(r"# ?\w", row.cells[0]):
        return True
    if _width(row) == 1:
        # A data frame leaves its first column unnamed.
        return not (usual_width == len(row.cells) == 2 and row.cells[1])
    is_below_a_header = _width(below) >= usual_width and not _has_numbers(below)
    return is_below_a_header and (2 * _width(row) <= usual_width or any(map(str.isdigit, "".join(row.cells))))


def _width(row: Row) -> int:
    return sum(map(bool, row.cells))


def _has_numbers(row: Row) -> bool:
    return any(_NUMBER.fullmatch(cell) and not _YEAR.fullmatch(cell) for cell in row.cells)


def _is_field(row: Row) -> bool:
    """A label with its value: `Owner:`, `Ada`."""
    filled = [cell for cell in row.cells if cell]
    return filled[0].endswith(":") and not filled[-1].endswith(":")


def _row_texts(rows: Sequence[Row], header: int | None) -> Iterator[tuple[Row, str]]:
    start, end, names = len(rows), len(rows), list[str]()
    if header is not None and header + 1 < len(rows):
        start, end, names = header, header + 1, list(rows[header].cells)
        for upper in (header - 1, header):
            if 0 <= upper < len(rows) - 2 and (grouped := _grouped_names(rows[upper], rows[upper + 1])):
                start, end, names = upper, upper + 2, grouped
                break
    for row in rows[:start]:
        yield row, row_text([], row.cells)
    for row in rows[end:]:
        if row.cells != rows[end - 1].cells:  # Printed reports repeat their header.
            yield row, row_text(names, row.cells)


def _grouped_names(upper: Row, lower: Row) -> list[str]:
    """`2023 Q1` and `2024 Q1`, where a header takes two rows and the lower one alone is ambiguous."""
    pairs = list(zip_longest(upper.cells, lower.cells, fillvalue=""))
    groups: list[str] = []
    for group, _ in pairs:
        groups.append(group or "".join(groups[-1:]))
    # Two groups, since data under a header with one unnamed column looks like one group.
    spanning = {left for left, right in pairwise(groups) if left and left == right}
    is_ambiguous = len(set(filter(None, lower.cells))) < _width(lower)
    if len(spanning) < 2 or not is_ambiguous or _has_numbers(lower):
        return []
    return [
        name if name == group else f"{group} {name}".strip()
        for group, (_, name) in zip(groups, pairs, strict=True)
    ]


def _stacked_tables(rows: Sequence[Row]) -> Iterator[Sequence[Row]]:
    """Split where empty rows are followed by a new header: words in a column that has numbers below."""
    start = 0
    for position in range(2, len(rows) - 1):
        if rows[position].number == rows[position - 1].number + 1:
            continue
        has_title = _width(rows[position]) == 1 and position + 2 < len(rows)
        header, first = rows[position + has_title], rows[position + has_title + 1]
        follows_data = any(_has_numbers(row) and _width(row) > 1 for row in rows[position - 2 : position])
        if follows_data and _heads(header, first):
            yield rows[start:position]
            start = position
    yield rows[start:]


def _heads(header: Row, row: Row) -> bool:
    if any(char.isdigit() for cell in header.cells for char in cell):
        return False
    above_numbers = [
        name for name, cell in zip(header.cells, row.cells, strict=False) if _NUMBER.fullmatch(cell)
    ]
    return bool(above_numbers) and not any(_NO_VALUE.fullmatch(name) for name in above_numbers)
