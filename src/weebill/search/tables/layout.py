"""What people lay out for the eye: rows of totals, and a group's label that is written only once."""

import math
from collections.abc import Collection, Sequence
from itertools import pairwise

from weebill.search.tables.columns import SAMPLE

Cells = Sequence[str]
Values = Sequence[float | None]
Gaps = tuple[bool, ...]
"""For each column that is mostly filled, whether a row leaves it empty."""

_MOST_ROUNDING = 0.005
_RARE_BY_CHANCE = 100


def with_group_labels(cells: Cells) -> list[str] | None:
    """A first column with each label repeated, if its labels all differ and most have a gap below."""
    labels = [cell for cell in cells if cell]
    groups = sum(bool(cell and not below) for cell, below in pairwise(cells))
    if not cells[0] or groups < max(len(labels) / 2, 2) or len(set(labels)) < len(labels):
        return None
    filled = [cells[0]]
    for cell in cells[1:]:
        filled.append(cell or filled[-1])
    return filled


def total_rows(columns: Sequence[Cells], numbers: Sequence[Values]) -> set[int]:
    """The rows that add up or average the others, whatever their label. `numbers` are the numeric columns."""
    filled, last = [values for values in numbers if any(values)], len(columns[0]) - 1
    gappy = [cells for cells in columns if 0 < cells.count("") <= len(cells) / 2]
    if _ends_in_a_mean(filled, last - 1):
        above = _sums(gappy, [values[:last] for values in filled], last)
        if last - 1 in above:
            return above | {last}
    if any(not cells[last] for cells in gappy) and _ends_in_a_mean(filled, last):
        return {last}
    return _sums(gappy, filled, last + 1) or ({0} if _begins_with_a_sum(filled) else set())


def _sums(gappy: Sequence[Cells], filled: Sequence[Values], count: int) -> set[int]:
    """The subtotal of a single row is known by having the gaps of a subtotal of several."""
    totals, single = _running_sums(gappy, filled, count, None)
    if single:
        totals, _ = _running_sums(gappy, filled, count, {_gaps(gappy, row) for row in totals - single})
    return totals


def _running_sums(
    gappy: Sequence[Cells], filled: Sequence[Values], count: int, gaps_of_totals: Collection[Gaps] | None
) -> tuple[set[int], set[int]]:
    """The totals, and those of them that repeat one row. With no `gaps_of_totals`, any gap will do for that.

    One sum can be chance. So the row must also have more sums, a gap that few rows have, or the last place.
    """
    # Only such rows can be totals, which spares a long table the arithmetic.
    possible = {count - 1, *(row for cells in gappy for row in range(count) if not cells[row])}
    totals, single, steps = set[int](), set[int](), list(map(_step, filled))
    whole, part, start, first = [0.0] * len(filled), [0.0] * len(filled), 0, 0
    for row in sorted(possible) if count > SAMPLE else range(count):
        for place, values in enumerate(filled):
            added = sum(filter(None, values[start:row]))
            whole[place] += added
            part[place] += added
        start, gaps, is_last = row, _gaps(gappy, row), row == count - 1
        sums = sum(
            _is_sum(values, row, whole[at], 0, steps[at]) or _is_sum(values, row, part[at], first, steps[at])
            for at, values in enumerate(filled)
        )
        given = sum(bool(values[row]) for values in filled)
        is_whole = sums >= 2 and sums >= given - 1 and (sums > 2 or is_last)
        has_signs = (any(gaps) and (is_last or sums * 2 >= given)) or (is_last and row >= 3)
        repeats = row == first + 1 and given and all(each[row] in (None, each[first]) for each in filled)
        if repeats and any(gaps) and (gaps_of_totals is None or gaps in gaps_of_totals):
            single.add(row)
        if is_whole or (sums and has_signs) or row in single:
            totals.add(row)
            part, start, first = [0.0] * len(filled), row + 1, row + 1
    return totals, single


def _gaps(gappy: Sequence[Cells], row: int) -> Gaps:
    return tuple(not cells[row] for cells in gappy)


def _step(values: Values) -> float:
    """The last digit's worth. A sheet may show less than it adds up."""
    sample = list(filter(None, values[:SAMPLE]))
    return next((10.0**-n for n in (0, 1) if all(round(each, n) == each for each in sample)), 0.01)


def _is_near(value: float, exact: float, count: int, step: float) -> bool:
    """The errors of rounding `count` cells mostly cancel."""
    return abs(value - exact) <= min(step * math.sqrt(count), abs(value) * _MOST_ROUNDING) + 1e-6


def _is_sum(values: Values, row: int, above: float, first: int, step: float) -> bool:
    if not (value := values[row]) or not _is_near(value, above, row - first, step):
        return False
    # 1, 2, 3 is a numbering, and a row that repeats the only one above it is no sum.
    return sum(map(bool, values[first:row])) >= 2 and list(values[first : row + 1]) != [1, 2, 3]


def _ends_in_a_mean(filled: Sequence[Values], count: int) -> bool:
    """Whether each number of the last row is the mean of the first `count` rows, which are not all alike."""

    def is_mean(values: Values) -> bool:
        above = [each for each in values[:count] if each is not None]
        mean = sum(above) / max(len(above), 1)
        return len(set(above)) > 2 and _is_near(values[-1] or 0, mean, 1, _step(values[-1:]) / 2)

    given = [values for values in filled if values[-1]]
    return count > 2 and bool(given) and all(map(is_mean, given))


def _begins_with_a_sum(filled: Sequence[Values]) -> bool:
    """Rows are often sorted, and then a small number is the sum of those below it by chance."""
    given = [(values[0], values[1:]) for values in filled if values[0]]
    sums = sum(
        abs(value) >= _RARE_BY_CHANCE
        and sum(map(bool, below)) > 2
        and math.isclose(value, sum(filter(None, below)), abs_tol=0.015)
        for value, below in given
    )
    return sums * 2 >= len(given) > 0
