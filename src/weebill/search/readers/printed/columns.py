"""A page's reading order: find the strips of white that part its columns, and the tables between them."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from statistics import median
from typing import NamedTuple

from weebill.search.readers.printed.aligned import step, tables_in
from weebill.search.readers.printed.reflow import ends_sentence
from weebill.search.readers.printed.words import GAP, Rule, Word, joined, phrases, rows_of
from weebill.search.readers.rows import Row

Part = Word | Sequence[Row]
"""A line of text, or a table."""

_Rows = Sequence[Sequence[Word]]
_BULLETS = "•◦▪‣●■"
_LEADS_IN = re.compile(rf"[{_BULLETS}$€£]|\(?(?:\d{{1,3}}|[a-z]|[ivx]{{1,4}})[.)]")
_OPENS_LINE = re.compile(r"[*–-]|\d{1,3}(?:\.\d{1,3})+\.?")
_LEADER = re.compile(r"[.·…_ ]{4,}")
_DEEPEST = 40
_WIDEST_STEP = 5
"""In font sizes. Nothing that lies further apart is one table or one run of columns."""


class _Strip(NamedTuple):
    """White from `left` to `right`, in the rows from `start` on, of which some have text on each side."""

    left: float
    right: float
    start: int
    rows_left: int = 0
    rows_right: int = 0


def parts_of(words: Sequence[Word], rules: Sequence[Rule], depth: int = 0) -> Iterator[Part]:
    undotted = map(_without_leaders, rows_of(words))
    rows = [_with_markers_attached(row) for row in undotted if row]
    found = _tallest_strip(rows) if depth < _DEEPEST else None
    if not found:
        yield from _lines(rows)
        return
    start, stop = found
    yield from parts_of(_flat(rows[:start]), rules, depth + 1)
    band = _flat(rows[start:stop])
    if (cut := _column_edge(rows[start:stop], rules)) is not None:
        yield from parts_of([word for word in band if word.centre < cut], rules, depth + 1)
        yield from parts_of([word for word in band if word.centre >= cut], rules, depth + 1)
    elif any(word.grid or word.is_field for word in band):
        yield from _lines(rows[start:stop])
    else:
        for run, grid in tables_in(rows[start:stop], rules):
            yield from [grid] if grid else _lines(run)
    yield from parts_of(_flat(rows[stop:]), rules, depth + 1)


def _flat(rows: _Rows) -> list[Word]:
    return [word for row in rows for word in row]


def _lines(rows: _Rows) -> Iterator[Part]:
    for row in rows:
        if text := [word for word in row if not word.grid]:
            yield joined(text)
        yield from (word.grid for word in row if word.grid)


def _without_leaders(row: Sequence[Word]) -> list[Word]:
    """The dots that lead the eye to a page number or a price."""
    runs = (list(run) for _, run in groupby(row, lambda word: not word.text.strip(".·…_")))
    return [word for run in runs if not _LEADER.fullmatch("".join(w.text for w in run)) for word in run]


def _with_markers_attached(row: Sequence[Word]) -> list[Word]:
    """The room after a bullet, a clause's number or a currency sign does not part columns."""
    words: list[Word] = []
    runs = phrases(row)
    for position, run in enumerate(runs):
        before = runs[position - 1] if position else []
        if len(before) == 1 and words[-1] is before[0] and not run[0].grid:
            marker, is_near = before[0].text, run[0].left - before[0].right < 5 * run[0].size
            opens_sentence = position == 1 and len(runs) == 2 and run[0].text[0].isalpha()
            if is_near and (
                _LEADS_IN.fullmatch(marker) or (opens_sentence and _OPENS_LINE.fullmatch(marker))
            ):
                words += [joined([words.pop(), run[0]]), *run[1:]]
                continue
        words += run
    return words


def _white(row: Sequence[Word], left: float, right: float) -> Iterator[tuple[float, float]]:
    for word in row:
        if word.left > left:
            yield left, word.left
        left = max(left, word.right)
    yield left, right


def _tallest_strip(rows: _Rows) -> tuple[int, int] | None:
    """The rows that it runs through."""
    if len(rows) < 2:
        return None
    words = _flat(rows)
    narrowest = GAP * median(word.size for word in words)
    page = min(word.left for word in words), max(word.right for word in words)
    best, found = (1, 0), None
    strips: list[_Strip] = []
    for position, row in enumerate(rows):
        if position and step(rows[position - 1], row) > _WIDEST_STEP:
            strips = []
        white = [(left, right) for left, right in _white(row, *page) if right - left >= narrowest]
        going_on: dict[tuple[int, int], _Strip] = {}
        for strip in [*strips, _Strip(*page, position)]:
            for left, right in ((max(strip.left, a), min(strip.right, b)) for a, b in white):
                if right - left >= narrowest:
                    sides = strip.rows_left + (row[0].left < left), strip.rows_right + (row[-1].right > right)
                    going_on.setdefault((round(left), round(right)), _Strip(left, right, strip.start, *sides))
        strips = list(going_on.values())
        for strip in strips:
            if (score := (min(strip.rows_left, strip.rows_right), position - strip.start)) > best and score[
                0
            ] > 1:
                best, found = score, (strip.start, position + 1)
    return found


def _column_edge(rows: _Rows, rules: Sequence[Rule]) -> float | None:
    """Where the rows part into columns of text that are read one after the other. None for a table."""
    words = sorted(_flat(rows), key=lambda word: word.left)
    narrowest = GAP * median(word.size for word in words)
    gaps = [(a + b) / 2 for a, b in _white(words, words[0].left, words[0].left) if b - a >= narrowest]
    edges = [float("-inf"), *gaps, float("inf")]
    top, foot = rows[0][0].baseline, rows[-1][0].baseline

    def lines(left: float, right: float) -> list[Word]:
        return [joined(row) for row in rows_of(word for word in words if left < word.centre < right)]

    for before, cut, after in zip(edges, gaps, edges[2:], strict=False):
        if sum(r.is_level and foot < r.at < top and r.start < cut < r.end for r in rules) > 1:
            continue
        left, right = lines(before, cut), lines(cut, after)
        if (
            (_is_prose(left) and (_is_prose(right) or _ignores(lines(cut, edges[-1]), left)))
            or (_is_prose(right) and _ignores(lines(edges[0], cut), right))
            or all(3 * sum(line.text[:1] in _BULLETS for line in side) >= len(side) for side in (left, right))
        ):
            return cut
    return None


def _run_on(lines: Sequence[Word]) -> list[Word]:
    """The lines that go on with the sentence of a full line above."""
    left, right = min(line.left for line in lines), max(line.right for line in lines)
    return [
        line
        for above, line in pairwise(lines)
        if above.right > left + 0.7 * (right - left)
        and not (ends_sentence(above.text) or line.text[:1].isupper() or line.text[:1].isdigit())
        and above.baseline - line.baseline < 2.2 * line.size
    ]


def _is_prose(lines: Sequence[Word]) -> bool:
    if len(lines) < 2 or max(line.right - line.left for line in lines) < 8 * lines[0].size:
        return False
    run_on = _run_on(lines)
    is_worded = median(line.text.count(" ") for line in lines) > 1 or not lines[0].text.isascii()
    return is_worded and 4 * len(run_on) >= len(lines) - 1 > 0


def _ignores(lines: Sequence[Word], prose: Sequence[Word]) -> bool:
    """Whether the lines take no notice of where the prose's paragraphs start, as a table's cells would."""
    run_on = set(map(id, _run_on(prose)))
    starts = [line.baseline for line in prose if id(line) not in run_on]
    beside = sum(any(abs(line.baseline - start) < line.size / 4 for start in starts) for line in lines)
    spacing = [median([a.baseline - b.baseline for a, b in pairwise(side)] or [0]) for side in (lines, prose)]
    return 2 * beside < len(lines) and spacing[0] < 1.8 * spacing[1]
