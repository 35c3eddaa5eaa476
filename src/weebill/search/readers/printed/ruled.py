"""Tables whose cells are drawn."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise

from weebill.search.readers.printed.aligned import unwrapped
from weebill.search.readers.printed.forms import value_of
from weebill.search.readers.printed.reflow import run_together
from weebill.search.readers.printed.words import Rule, Word, joined, rows_of
from weebill.search.readers.rows import Row
from weebill.search.readers.table import NUMBER

_NEAR = 2.5
"""Lines that are this close touch, or are one."""
_MOST_RULES = 600
"""A page with more is a map or a drawing."""
_MOST_WORDS_IN_A_CELL = 200

_Slot = tuple[int, int]


def with_tables(words: Sequence[Word], rules: Sequence[Rule]) -> list[Word]:
    """The words of each ruled table give way to one that stands for it."""
    remaining = list(words)
    for net in _nets(rules) if len(rules) <= _MOST_RULES else ():
        xs, ys = _edges(net, is_level=False), _edges(net, is_level=True)
        inside = [w for w in remaining if xs[0] < w.centre < xs[-1] and ys[0] < _middle(w) < ys[-1]]
        if len(xs) > 2 and len(ys) > 2 and inside and (grid := _grid(inside, net, xs, ys)):
            taken = set(map(id, inside))
            remaining = [word for word in remaining if id(word) not in taken]
            size = inside[0].size
            remaining.append(Word("", xs[0], xs[-1], ys[-1] - size, size, inside[0].order, grid=grid))
    return remaining


def merged_rules(rules: Iterable[Rule]) -> list[Rule]:
    """Many programs draw each side of each cell by itself."""
    lanes: list[list[Rule]] = []
    for rule in sorted(rules):
        if lanes and lanes[-1][0].is_level == rule.is_level and rule.at - lanes[-1][0].at <= 1:
            lanes[-1].append(rule)
        else:
            lanes.append([rule])
    merged: list[Rule] = []
    for lane in lanes:
        first, *others = sorted(lane, key=lambda rule: rule.start)
        merged.append(first)
        for rule in others:
            if rule.start <= merged[-1].end + _NEAR:
                merged[-1] = merged[-1]._replace(end=max(rule.end, merged[-1].end))
            else:
                merged.append(rule)
    return merged


def _nets(rules: Sequence[Rule]) -> Iterator[list[Rule]]:
    """Each set of lines that cross one another."""
    left = list(rules)
    while left:
        net = [left.pop()]
        for rule in net:
            crossing = {other for other in left if _cross(rule, other)}
            net += crossing
            left = [other for other in left if other not in crossing] if crossing else left
        if len(net) > 2:
            yield net


def _cross(one: Rule, other: Rule) -> bool:
    return one.is_level != other.is_level and _reaches(one, other.at) and _reaches(other, one.at)


def _reaches(rule: Rule, position: float) -> bool:
    return rule.start - _NEAR <= position <= rule.end + _NEAR


def _edges(net: Sequence[Rule], is_level: bool) -> list[float]:
    """A table may be open at its sides, or at its top and foot."""
    across = [rule for rule in net if rule.is_level != is_level]
    ends = [min(rule.start for rule in across), max(rule.end for rule in across)]
    positions = sorted([*ends, *(rule.at for rule in net if rule.is_level == is_level)])
    return [positions[0], *(later for earlier, later in pairwise(positions) if later - earlier > 2 * _NEAR)]


def _middle(word: Word) -> float:
    return word.baseline + word.size / 3


def _grid(words: Sequence[Word], net: Sequence[Rule], xs: list[float], ys: list[float]) -> list[Row] | None:
    origins = _origins(net, xs, ys)
    held: dict[_Slot, list[Word]] = defaultdict(list)
    for word in words:
        held[origins[len(ys) - 1 - bisect(ys, _middle(word)), bisect(xs, word.centre) - 1]].append(word)
    if not _is_table(held, len(set(origins.values()))):
        return None
    rows: list[Row] = []
    for number, slots in groupby(origins, lambda slot: slot[0]):
        owners = [origins[slot] for slot in slots]
        merged = frozenset(n for n, owner in enumerate(owners) if owner[1] != n)
        cells = [[] if n in merged else held.get(owner, []) for n, owner in enumerate(owners)]
        own = [cell if owner[0] == number else [] for cell, owner in zip(cells, owners, strict=True)]
        if any(own):
            bold = all(word.bold for cell in own for word in cell)
            for texts in _lines_apart(own) or [[_text(cell) for cell in cells]]:
                rows.append(Row(len(rows) + 1, texts, bold, merged))
    return rows


def _origins(net: Sequence[Rule], xs: list[float], ys: list[float]) -> dict[_Slot, _Slot]:
    """For each row from the top and each column, where the cell that covers it starts."""
    on_edge: dict[tuple[bool, int], list[Rule]] = defaultdict(list)
    for rule in net:
        on_edge[rule.is_level, bisect(ys if rule.is_level else xs, rule.at) - 1].append(rule)
    origins: dict[_Slot, _Slot] = {}
    for row, top in enumerate(range(len(ys) - 1, 0, -1)):
        for column, (left, right) in enumerate(pairwise(xs)):
            if row and not any(_reaches(rule, (left + right) / 2) for rule in on_edge[True, top]):
                origins[row, column] = origins[row - 1, column]
            elif column and not any(_reaches(r, (ys[top] + ys[top - 1]) / 2) for r in on_edge[False, column]):
                origins[row, column] = origins[row, column - 1]
            else:
                origins[row, column] = row, column
    return origins


def _is_table(held: dict[_Slot, list[Word]], cells: int) -> bool:
    """As against a chart's grid, a frame around a page, or the boxes of a form."""
    top = min(row for row, _ in held)
    for (row, _), words in held.items():
        fields = sum(word.is_field for word in words)
        if len(words) > _MOST_WORDS_IN_A_CELL * (1 + 5 * (len(held) > 6)):
            return False
        if fields and (row == top or fields < len(words)):
            return False
    filled_rows = [row for row, _ in held]
    return len(set(filled_rows)) > 1 and len(set(filled_rows)) < len(held) and 6 * len(held) >= cells


def _text(words: Sequence[Word]) -> str:
    return run_together([value_of(joined(row).text) for row in rows_of(words)])


def _lines_apart(cells: Sequence[Sequence[Word]]) -> list[list[str]]:
    """Where only the columns are ruled, one drawn row holds many. A column of numbers shows it."""
    columns = [[_text(row) for row in rows_of(cell)] for cell in cells]
    if sum(len(lines) > 1 for lines in columns) < 2:
        return []
    if not any(len(lines) > 1 and all(map(NUMBER.fullmatch, lines)) for lines in columns):
        return []
    column_of = {id(word): position for position, cell in enumerate(cells) for word in cell}
    lines = rows_of(word for cell in cells for word in cell)
    grid = [[_text([w for w in line if column_of[id(w)] == n]) for n in range(len(cells))] for line in lines]
    return [texts for _, texts in unwrapped(lines, grid, ())]
