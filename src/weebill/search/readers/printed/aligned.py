"""Tables that are shown only by how their text lines up."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median

from weebill.search.readers.printed.reflow import run_together
from weebill.search.readers.printed.words import Rule, Word, joined, phrases
from weebill.search.readers.rows import Row
from weebill.search.readers.table import NUMBER

_Rows = Sequence[Sequence[Word]]
_Span = tuple[float, float]


def tables_in(rows: _Rows, rules: Sequence[Rule]) -> Iterator[tuple[_Rows, list[Row] | None]]:
    """The rows in runs, each with its cells if it is a table."""
    for run in _runs(rows):
        parted = [position for position, row in enumerate(run) if len(phrases(row)) > 1]
        if len(parted) < 2:
            yield run, None
            continue
        start, stop = parted[0], parted[-1] + 1
        while stop < len(run) and _ends_a_cell(run[stop - 1], run[stop], run[start][0].left):
            stop += 1
        yield run[:start], None
        yield run[start:stop], _grid(run[start:stop], rules)
        yield run[stop:], None


def step(above: Sequence[Word], row: Sequence[Word]) -> float:
    """From one baseline to the next, in font sizes."""
    return (above[0].baseline - row[0].baseline) / row[0].size


def _runs(rows: _Rows) -> Iterator[_Rows]:
    """Parted at a wide gap, or at a title that a new header follows."""
    usual = median([step(above, row) for above, row in pairwise(rows)] or [0])
    start = 0
    for position in range(1, len(rows)):
        widths = [len(phrases(row)) for row in rows[position : position + 3]]
        digits = [
            any(char.isdigit() for w in row for char in w.text) for row in rows[position : position + 3]
        ]
        gap = step(rows[position - 1], rows[position])
        is_title = widths[0] == 1 and min(widths[1:], default=0) > 1 and digits[1:] == [False, True]
        if gap > max(2.2 * usual, 2.5) or (is_title and gap > 1.5):
            yield rows[start:position]
            start = position
    yield rows[start:]


def _ends_a_cell(above: Sequence[Word], row: Sequence[Word], margin: float) -> bool:
    return step(above, row) < 1.4 and (row[0].left > margin + 2 * row[0].size or row[0].text[:1].islower())


def _grid(rows: _Rows, rules: Sequence[Rule]) -> list[Row] | None:
    cells = [[joined(phrase) for phrase in phrases(row)] for row in rows]
    has_groups = len(rows) > 2 and _names_groups(cells[0], cells[1:])
    columns = _columns(cells[has_groups:])
    full_rows = sum(len(row) > 1 for row in cells)
    narrowest = min((right[0] - left[1] for left, right in pairwise(columns)), default=0) / rows[0][0].size
    # In justified text, wide spaces line up by chance in a few lines.
    if len(columns) < 2 or (full_rows < 4 and narrowest < 1.2 and len(columns) < 4):
        return None
    grid = [_placed(row, columns) for row in rows[has_groups:]]
    found = [
        Row(number, texts, all(word.bold for word in first))
        for number, (first, texts) in enumerate(unwrapped(rows[has_groups:], grid, rules), 1 + has_groups)
    ]
    return [_group_row(cells[0], columns), *found] if has_groups else found


def _overlap(word: Word, span: _Span) -> float:
    return min(word.right, span[1]) - max(word.left, span[0])


def _columns(cells: _Rows) -> list[_Span]:
    cells = [row for row in cells if len(row) > 1]
    fullest = sorted(cells, key=len, reverse=True)[:5]
    spans = sorted(
        (cell.left, cell.right)
        for row in cells
        for cell in row
        if all(sum(_overlap(each, (cell.left, cell.right)) > 0 for each in other) < 2 for other in fullest)
    )
    columns = spans[:1]
    for left, right in spans[1:]:
        if left <= columns[-1][1]:
            columns[-1] = (columns[-1][0], max(right, columns[-1][1]))
        else:
            columns.append((left, right))
    # A name that is set to the left need not overlap numbers that are set to the right.
    kept: list[tuple[_Span, set[int]]] = []
    for span in columns:
        users = {n for n, row in enumerate(cells) if any(_overlap(cell, span) > 0 for cell in row)}
        if kept and kept[-1][1] == {0} and 0 not in users:
            kept[-1] = ((kept[-1][0][0], span[1]), users | {0})
        else:
            kept.append((span, users))
    return [span for span, _ in kept]


def _nearest(word: Word, columns: Sequence[_Span]) -> int:
    return max(range(len(columns)), key=lambda position: _overlap(word, columns[position]))


def _placed(row: Sequence[Word], columns: Sequence[_Span]) -> list[str]:
    placed: list[list[Word]] = [[] for _ in columns]
    runs = phrases(row)
    for phrase in runs:
        touched = [n for n, span in enumerate(columns) if _overlap(joined(phrase), span) > 0]
        for word in phrase:
            if len(touched) > 1:  # Cells that nearly touch, or else a note across the table.
                placed[_nearest(word, columns) if len(runs) > 1 else touched[0]].append(word)
            else:
                placed[_nearest(joined(phrase), columns)].append(word)
    return [joined(words).text if words else "" for words in placed]


def _names_groups(first: Sequence[Word], below: _Rows) -> bool:
    """Whether the first row has a few names, each over several of the columns that the next row names."""
    figures = sum(bool(NUMBER.fullmatch(c.text)) and not re.fullmatch(r"\d{4}", c.text) for c in below[0])
    groups = [cell for cell in first if cell.left > min(row[0].right for row in below)]
    return not figures and len(groups) > 1 and 2 * len(groups) <= len(below[0])


def _group_row(names: Sequence[Word], columns: Sequence[_Span]) -> Row:
    groups = [name for name in names if name.left > columns[0][1]]
    starts_at_column = all(any(abs(name.left - left) < 2 for left, _ in columns) for name in groups)
    texts = [" ".join(name.text for name in names if name not in groups)]
    merged: set[int] = set()
    previous = None
    for position, (left, right) in enumerate(columns[1:], 1):
        if starts_at_column:
            group = next((name for name in reversed(groups) if name.left < right), None)
        else:
            group = min(groups, key=lambda name: abs(name.centre - (left + right) / 2))
        merged |= {position} if group and group is previous else set()
        texts.append(group.text if group and group is not previous else "")
        previous = group
    return Row(1, texts, all(name.bold for name in names), frozenset(merged))


def unwrapped(
    lines: _Rows, grid: Sequence[list[str]], rules: Sequence[Rule]
) -> list[tuple[Sequence[Word], list[str]]]:
    """Joins the lines of cells that wrap. Each row comes with the words of its first line."""
    steps = [step(above, line) for above, line in pairwise(lines)]
    ruled = [
        any(
            rule.is_level
            and line[0].baseline < rule.at < above[0].baseline
            and rule.start < line[0].centre < rule.end
            for rule in rules
        )
        for above, line in pairwise(lines)
    ]
    has_row_rules = sum(ruled) > 1 and 4 * sum(ruled) > len(ruled)
    rows = [(lines[0], grid[0])]
    for line, texts, gap, is_ruled in zip(lines[1:], grid[1:], steps, ruled, strict=True):
        above = rows[-1][1]
        filled = [text for text in texts if text]
        adds_a_number = any(over and NUMBER.fullmatch(text) for over, text in zip(above, texts, strict=True))
        is_close = gap < 1.4 and gap < 0.85 * max(steps[1:] or steps)
        is_partial = len(filled) < sum(map(bool, above))
        runs_on = not texts[0] or texts[0][0].islower() > above[0][:1].islower()
        # Units below the names are for the header's reader.
        is_units = len(rows) == 1 and len(filled) > 1 and not texts[0]
        wraps = is_close or is_partial if has_row_rules else is_partial and (runs_on or is_close)
        if wraps and gap < 1.6 and not (is_ruled or adds_a_number or is_units):
            rows[-1] = (rows[-1][0], [run_together(pair) for pair in zip(above, texts, strict=True)])
        else:
            rows.append((line, texts))
    return rows
