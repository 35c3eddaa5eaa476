"""Tell a table's header from its title and its data, by how the cells differ from those below them."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from statistics import median_high
from typing import NamedTuple

from weebill.search.readers.page import one_line
from weebill.search.readers.rows import Row
from weebill.search.readers.table import NUMBER, Column, named_column

ROWS_TO_JUDGE_BY = 50

_TALLEST_HEADER = 4
_YEAR = re.compile(r"(19|20)\d\d")
_NO_VALUE = re.compile(r"[-–—.?*]*|#?n/?a|none|null|unknown|tb[acd]|pending", re.I)
_NAME_NOT_UNIT = re.compile(r"[A-Z][a-z]{2}[\w .]*|.{16,}")
_WORDS = "words"


class Header(NamedTuple):
    """Rows before `start` are titles and notes, and the data begins at `end`."""

    start: int
    end: int
    columns: Sequence[Column]


class Signs(NamedTuple):
    """How many of a row's cells look like names of their columns, and how many like values in them."""

    names: int
    values: int


def find_header(rows: Sequence[Row], has_header: bool | None = None) -> Header:
    """`has_header` is None where the markup doesn't tell. Without a header there are no columns."""
    rows = rows[:ROWS_TO_JUDGE_BY]
    first = 0 if has_header is False else _first_row(rows)
    row, below = rows[first], rows[first + 1 :]
    if not below or has_header is False or not (has_header or _is_header(row, below)):
        return Header(first, first, [])
    start, end = first, first + 1
    while start and end - start < _TALLEST_HEADER and _names_groups(rows[start - 1], rows[start]):
        start -= 1
    while end + 1 < len(rows) and end - start < _TALLEST_HEADER and _continues(rows[end - 1], rows[end:]):
        end += 1
    return Header(start, end, _columns(rows[start:end], rows[end:]))


def signs(row: Row, below: Sequence[Row]) -> Signs:
    below = [other for other in below if other.cells != row.cells]
    names = values = 0
    kept_cases = set()
    for position, cell in enumerate(row.cells):
        column = _column(below, position)
        shape, usual = _shape(cell), _usual([_shape(other) for other in column])
        if _NO_VALUE.fullmatch(cell) or (_YEAR.fullmatch(cell) and not all(map(_YEAR.fullmatch, column))):
            continue
        if shape == _WORDS:
            names += usual not in (_WORDS, None)
            values += cell in column and not row.merged
            if len(column) > 2 and all(other.islower() == cell.islower() for other in column):
                kept_cases.add(cell.islower())
        elif shape in (usual, "number", "address"):
            values += 1
        elif usual == "number" or (usual == _WORDS and row.width > 2 and "a" not in shape):
            names += 1  # `Q1`, `2024-03`
        else:
            values += "a" not in shape
    # Headers keep to one case. Data has, say, names in capitals and roles without.
    return Signs(names, values + (len(kept_cases) == 2 and not names))


def is_set_off(row: Row, below: Sequence[Row]) -> bool:
    return row.bold and not all(other.bold for other in below[:_TALLEST_HEADER])


def holds_numbers(rows: Sequence[Row], position: int) -> bool:
    return _usual([_shape(cell) for cell in _column(rows, position)]) == "number"


def _column(rows: Sequence[Row], position: int) -> list[str]:
    return [cell for row in rows if not _NO_VALUE.fullmatch(cell := row.cell(position))]


def _shape(cell: str) -> str:
    """`a-9` for `INV-204`. Text with no digit has no shape to speak of."""
    if NUMBER.fullmatch(cell):
        return "number"
    if re.fullmatch(r"[^\s@]+@[^\s@]+|\w+://\S+", cell[:300]):
        return "address"
    if len(cell) > 40 or not re.search(r"\d", cell):
        return _WORDS
    return re.sub(r"\d+", "9", re.sub(r"[^\W\d]+(?: [^\W\d]+)*", "a", cell))


def _usual(shapes: Sequence[str]) -> str | None:
    return next((s for s, count in Counter(shapes).most_common(1) if count > len(shapes) / 2), None)


def _first_row(rows: Sequence[Row]) -> int:
    """The position of the first row below any titles and notes."""
    usual = median_high([row.width for row in rows if row.width > 1] or [0])
    for position, (row, below) in enumerate(zip_longest(rows, rows[1:])):
        if row.width >= usual or not (_is_preamble(row, below, usual) or _is_field(row)):
            return position
    return 0


def _is_preamble(row: Row, below: Row | None, usual_width: int) -> bool:
    """Whether a short row is a title or a note, rather than a header that leaves some columns unnamed."""
    if below is None or below.number > row.number + 1 or re.match(r"# ?\w", row.cells[0]):
        return True
    if row.width == 1:
        # A data frame leaves its first column unnamed.
        return not (usual_width == len(row.cells) == 2 and row.cells[1])
    is_below_a_header = below.width >= usual_width and not any(
        NUMBER.fullmatch(cell) and not _YEAR.fullmatch(cell) for cell in below.cells
    )
    return is_below_a_header and (2 * row.width <= usual_width or any(map(str.isdigit, "".join(row.cells))))


def _is_field(row: Row) -> bool:
    """A label with its value: `Owner:`, `Ada`."""
    filled = [cell for cell in row.cells if cell]
    return filled[0].endswith(":") and not filled[-1].endswith(":")


def _is_header(row: Row, below: Sequence[Row]) -> bool:
    if is_set_off(row, below):
        return True
    names, values = signs(row, below)
    is_list = row.width == 1 and all(other.width == 1 for other in below)
    return not _is_field(row) and (names > values or not (values or is_list))


def _names_groups(upper: Row, lower: Row) -> bool:
    """Whether each cell of the upper row stands over several columns, as `2024` over `Q1` and `Q2`."""
    if lower.number != upper.number + 1 or (upper.width == 1 and upper.cells[0]):
        return False
    if upper.merged:
        return True
    spread = _spread(upper, lower)
    groups = {name for position, name in enumerate(spread) if name and not upper.cell(position)}
    repeats = len(set(filter(None, lower.cells))) < lower.width
    fills_gap = any(name and not lower.cell(position) for position, name in enumerate(upper.cells))
    # Two groups, since data under a header with one unnamed column looks like one group.
    return (len(groups) > 1 and repeats) or (bool(groups) and fills_gap and not lower.cells[0])


def _spread(row: Row, lower: Row) -> list[str]:
    """Each name over all the columns that it spans. CSV has no merged cells, only gaps."""
    names: list[str] = []
    for position in range(max(len(row.cells), len(lower.cells), max(row.merged, default=0) + 1)):
        spans = position in row.merged if row.merged else lower.cell(position) and lower.cell(position - 1)
        names.append(row.cell(position) or (names[-1] if names and spans else ""))
    return names


def _continues(upper: Row, rest: Sequence[Row]) -> bool:
    """Whether the next row is still header: names within groups, units, or the rest of wrapped names."""
    row, below = rest[0], rest[1:]
    names, values = signs(row, below)
    if values > names:
        return False
    own = [n for n, cell in enumerate(row.cells) if cell and cell != upper.cell(n)]
    if _names_groups(upper, row):
        alone = [n for n in own if upper.cell(n) and n + 1 not in upper.merged and upper.merged]
        return bool(names) or row.bold or not alone
    over_numbers = [n for n in own if holds_numbers(below, n) and not _NO_VALUE.fullmatch(row.cells[n])]
    if values or not over_numbers:
        return False
    others = [n for n in own if n not in over_numbers and row.cells[n][0] not in "([-–—"]
    # The first column may say what the row is, but then one word alone could be a missing value.
    return not others or is_set_off(row, below) or (others == [0] and len({*row.cells[1:]} - {""}) > 1)


def _columns(header: Sequence[Row], data: Sequence[Row]) -> list[Column]:
    *upper, last = header
    levels = [_spread(row, lower) for row, lower in zip(upper, header[1:], strict=True)]
    width = max(max(len(row.cells), max(row.merged, default=0) + 1) for row in header)
    levels = [[*level, *[""] * (width - len(level))] for level in levels]
    numeric = [holds_numbers(data, position) for position in range(width)]
    # Under a name that is shared, the lower row tells columns apart. Under one that is not, it is a unit.
    has_units = bool(levels) and any(
        numeric[n] and name and last.cell(n) not in ("", name) and not _is_shared(levels[-1], n)
        for n, name in enumerate(levels[-1])
    )
    columns: list[Column] = []
    for position in range(width):
        parts, own = [level[position] for level in levels], last.cell(position)
        if position in last.merged and columns:
            columns.append(columns[-1])
            continue
        is_unit = has_units and numeric[position] and any(parts) and own not in ("", *parts)
        if is_unit and not _NAME_NOT_UNIT.fullmatch(own) and not NUMBER.fullmatch(own):
            columns.append(Column(_joined(parts), None if _NO_VALUE.fullmatch(own) else own.strip("()[]")))
        else:
            is_row_label = has_units and not position and any(parts)
            columns.append(named_column(_joined(parts if is_row_label else [*parts, own]), numeric[position]))
    return columns


def _is_shared(spread: Sequence[str], position: int) -> bool:
    return spread[position] in (*spread[position + 1 : position + 2], *spread[position - 1 : position])


def _joined(parts: Sequence[str]) -> str:
    return one_line(" ".join(dict.fromkeys(parts)))
