"""Rows of cells into tables: where one ends and the next begins, and what is only a title or a note."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from weebill.search.readers.headers import ROWS_TO_JUDGE_BY, find_header, holds_numbers, is_set_off, signs
from weebill.search.readers.rows import Row
from weebill.search.readers.table import Column, Table, TableRow

_TITLES_BETWEEN_TABLES = 3
_LONGEST_NAME = 200


class Region(NamedTuple):
    """Part of a sheet. Its rows start at the column with the position `left`."""

    left: int
    rows: Sequence[Row]


def as_table(
    rows: Sequence[Row], name: str, place: str, place_of: Callable[[Row], str], has_header: bool | None = None
) -> tuple[Sequence[Row], Table]:
    """The titles and notes above the table, and the table. Its first title is a better name than `name`."""
    start, end, columns = find_header(rows, has_header)
    header = [row.cells for row in rows[start:end]]
    data = [row for row in rows[end:] if row.cells not in header]  # Printed reports repeat their header.
    if not data:
        return rows, Table(name, place, [], [])
    width = max(len(row.cells) for row in (*rows[start:end], *data))
    columns = [*columns[:width], *[Column("")] * (width - len(columns))]
    if start and rows[0].width == 1:
        name = " ".join("".join(rows[0].cells).split())[:_LONGEST_NAME]
    return rows[:start], Table(name, place, columns, [TableRow(_cells(r, width), place_of(r)) for r in data])


def _cells(row: Row, width: int) -> Sequence[str]:
    if len(row.cells) == width and not row.merged:
        return row.cells
    cells = [row.cell(position) for position in range(width)]
    for position in sorted(row.merged):
        # A value holds for each column that it spans. A label from the first column does not.
        if position < width and not row.merged.issuperset(range(1, position + 1)):
            cells[position] = cells[position - 1]
    return cells


def regions(rows: Sequence[Row]) -> Iterator[Region]:
    """A sheet's tables in reading order, whether they stand side by side or one above another."""
    for column in _side_by_side(Region(0, rows)):
        for stacked in _stacked(column.rows):
            yield from _side_by_side(Region(column.left, stacked))


def _side_by_side(region: Region) -> Iterator[Region]:
    width = max((len(row.cells) for row in region.rows), default=0)
    unused = set(range(width))
    for row in region.rows:
        if row.width > 1:  # A title may lie across the gap.
            unused = {position for position in unused if not row.cell(position)}
    used = [position for position in range(width) if position not in unused]
    if not used:
        yield from [region] if region.rows else []
        return
    start = min(next(n for n, cell in enumerate(row.cells) if cell) for row in region.rows)
    for position in used[1:]:
        if position - 1 in unused and position + 1 in used:
            head = region.rows[: 4 * ROWS_TO_JUDGE_BY]
            if _stand_apart(_between(head, start, position), _between(head, position, width)):
                yield Region(region.left + start, _between(region.rows, start, position))
                start = position
    yield Region(region.left + start, _between(region.rows, start, width) if start else region.rows)


def _between(rows: Sequence[Row], start: int, stop: int) -> list[Row]:
    parts = []
    for row in rows:
        cells = list(row.cells[start:stop])
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            merged = frozenset(position - start for position in row.merged if start < position < stop)
            parts.append(replace(row, cells=cells, merged=merged))
    return parts


def _stand_apart(left: Sequence[Row], right: Sequence[Row]) -> bool:
    """As against one table with an empty column in it, whose right part has no labels of its own."""
    if len(right) < 2 or all(row.width < 2 for row in left):
        return False
    first, second = find_header(left), find_header(right)
    if not second.columns:
        return False
    left_data, right_data = left[first.end :], right[second.end :]
    ends_elsewhere = (
        left[-1].number != right[-1].number or left[first.start].number != right[second.start].number
    )
    if holds_numbers(right_data, 0):
        # Figures beside their labels, unless they are keys, as in `ID, Name`.
        has_words = not all(holds_numbers(right_data, n) for n in range(len(second.columns)))
        return has_words and (ends_elsewhere or bool(second.start))
    shares_a_name = any(column.name and column in first.columns for column in second.columns)
    each_has_figures = all(
        any(holds_numbers(data, n) for n in range(len(header.columns)))
        for header, data in ((first, left_data), (second, right_data))
    )
    return ends_elsewhere or bool(second.start) or shares_a_name or each_has_figures


def _stacked(rows: Sequence[Row]) -> Iterator[Sequence[Row]]:
    start = 0
    last_wide = None
    for position, row in enumerate(rows):
        if row.width < 2:
            continue
        # Empty rows or titles lie between this row and the last, which is not the first of its table.
        if last_wide is not None and row.number > rows[last_wide].number + 1:
            above = rows[max(start, last_wide - ROWS_TO_JUDGE_BY) : last_wide + 1]
            cut = max(last_wide + 1, position - _TITLES_BETWEEN_TABLES)
            cut = max([cut, *(n for n in range(cut, position) if rows[n].number > rows[n - 1].number + 1)])
            if sum(each.width > 1 for each in above) > 1 and _starts_table(above, _unbroken(rows, position)):
                yield rows[start:cut]
                start = cut
        last_wide = position
    # Notes that stand apart at the foot are no rows of the table.
    foot = range(len(rows) if last_wide is None else last_wide + 1, len(rows))
    cut = next((n for n in foot if rows[n].number > rows[n - 1].number + 1), len(rows))
    yield from filter(None, (rows[start:cut], rows[cut:]))


def _unbroken(rows: Sequence[Row], start: int) -> Sequence[Row]:
    run = rows[start : start + ROWS_TO_JUDGE_BY]
    return [row for offset, row in enumerate(run) if row.number == run[0].number + offset]


def _starts_table(above: Sequence[Row], rows: Sequence[Row]) -> bool:
    if len(rows) < 2:
        return False
    header = find_header(rows)
    if not header.columns:
        return False
    row, below = rows[header.end - 1], rows[header.end :]
    names, values = signs(row, below)
    is_other_width = len(header.columns) != max(len(each.cells) for each in above)
    is_named = names > values and row.width >= max(each.width for each in below) - 1
    return is_named or is_set_off(row, below) or (is_other_width and row.width == len(header.columns))
