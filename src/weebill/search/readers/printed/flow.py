"""Printed pages into an outline, with the paragraphs and tables that a page break cut made whole."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from statistics import median_low

from weebill.search.readers.headers import ROWS_TO_JUDGE_BY, is_set_off, signs
from weebill.search.readers.outline import Outline
from weebill.search.readers.printed import reflow
from weebill.search.readers.printed.columns import Part, parts_of
from weebill.search.readers.printed.contents import without_contents
from weebill.search.readers.printed.forms import with_labels
from weebill.search.readers.printed.margins import without_margins
from weebill.search.readers.printed.ruled import with_tables
from weebill.search.readers.printed.words import Layout, Word
from weebill.search.readers.rows import Row

_CONTEXT = 400
"""Of a paragraph that crosses a page break, about this much on each side is cited with both pages."""
_SENTENCE_GAP = re.compile(r"(?<=[.!?])\s+(?=[A-Z])|(?<=[。！？])")
_LONGEST_HEADING = 100


@dataclass
class _Text:
    location: str | None
    text: str
    lines: Sequence[Word] = ()
    """An aside has none."""


@dataclass
class _Grid:
    rows: list[Row]
    locations: list[str | None]
    """One for each row."""


def write_pages(outline: Outline, pages: Sequence[tuple[str | None, Layout]], name: str = "") -> None:
    """Each page comes with its location.

    Given the file's `name`, the pages are a whole document, whose large type is its title and headings.
    """
    ruled = [replace(page, words=with_tables(page.words, page.rules)) for _, page in pages]
    layouts = without_contents(without_margins(ruled))
    parts = [list(parts_of(with_labels(layout.words), layout.rules)) for layout in layouts]
    lines = [[part for part in page if isinstance(part, Word)] for page in parts]
    hyphenated = reflow.compounds(line for page in lines for line in page)
    body = median_low([line.size for page in lines for line in page for _ in line.text[::10]] or [0])

    if name and lines:
        outline.title = outline.title or reflow.printed_title(lines[0], body) or name

    items: list[_Text | _Grid] = []
    previous: list[_Text | _Grid] = []
    for (location, _), layout, page in zip(pages, layouts, parts, strict=True):
        own = list(_items(page, location, hyphenated))
        _mend_break(previous, own, body, hyphenated)
        if own or not page:  # A table may go on over several pages.
            items += previous
            previous = own
        previous[:0] = [_Text(location, aside) for aside in layout.asides]
    for item in (*items, *previous):
        _write(outline, item, body if name else None)


def _items(parts: Sequence[Part], location: str | None, hyphenated: set[str]) -> Iterator[_Text | _Grid]:
    for is_text, run in groupby(parts, lambda part: isinstance(part, Word)):
        if is_text:
            for lines in reflow.paragraphs([part for part in run if isinstance(part, Word)]):
                yield _Text(location, reflow.run_together([line.text for line in lines], hyphenated), lines)
        else:
            yield from (
                _Grid(list(rows), [location] * len(rows)) for rows in run if not isinstance(rows, Word)
            )


def _mend_break(
    before: list[_Text | _Grid], after: list[_Text | _Grid], body: float, hyphenated: set[str]
) -> None:
    # Footnotes, in smaller type, may lie between.
    flow = [i for i in before if isinstance(i, _Grid) or (i.lines and i.lines[0].size > 0.92 * body)]
    if not flow or not after:
        return
    last, first = flow[-1], after[0]
    if isinstance(last, _Grid) and isinstance(first, _Grid) and _goes_on(last.rows, first.rows):
        last.rows += [replace(row, number=len(last.rows) + n) for n, row in enumerate(first.rows, 1)]
        last.locations += first.locations
        del after[0]
    elif isinstance(last, _Text) and isinstance(first, _Text):
        column = [line for item in flow if isinstance(item, _Text) for line in item.lines][-8:]
        if reflow.crosses_break(column, first.lines):
            cuts = [found.end() for found in _SENTENCE_GAP.finditer(last.text[:-1])]
            start = next((cut for cut in (0, *cuts) if len(last.text) - cut < _CONTEXT), max(cuts, default=0))
            end = next(
                (found.end() for found in _SENTENCE_GAP.finditer(first.text, _CONTEXT)), len(first.text)
            )
            whole = reflow.run_together([last.text[start:], first.text[:end].strip()], hyphenated)
            numbers = [
                *re.findall(r"\d+", last.location or "")[:1],
                *re.findall(r"\d+", first.location or ""),
            ]
            last.text, first.text = last.text[:start].strip(), first.text[end:]
            after.insert(0, _Text(f"pages {'-'.join(numbers)}", whole, first.lines))
            if not first.text:
                del after[1]


def _goes_on(above: Sequence[Row], rows: Sequence[Row]) -> bool:
    """Whether a table at the top of a page has the same columns, and no other header."""
    if len(above[-1].cells) != len(rows[0].cells):
        return False
    if any(rows[0].cells == row.cells for row in above[:3]):
        return True
    names, values = signs(rows[0], rows[1:] or above[1:])
    return names <= values and not rows[0].bold


def _shows_a_header(rows: Sequence[Row]) -> bool:
    """Much that lines up in print is a list or a set of labels, whose first line names no columns."""
    for position, row in enumerate(rows[:3]):
        below = rows[position + 1 : ROWS_TO_JUDGE_BY]
        names, values = signs(row, below)
        is_titled = all(cell[0].isupper() and cell.count(" ") < 4 for cell in row.cells if cell)
        if row.width > 1 and (is_set_off(row, below) or names > values or (is_titled and row.width > 2)):
            return True
        if row.width == len(row.cells) and len(rows) > position + 1 and rows[position + 1].cells[0]:
            break
    return False


def _write(outline: Outline, item: _Text | _Grid, body: float | None) -> None:
    if isinstance(item, _Grid):
        outline.location = item.locations[0]
        places = {row.number: location for row, location in zip(item.rows, item.locations, strict=True)}
        has_header = None if _shows_a_header(item.rows) else False
        outline.grid(item.rows, has_header, place_of=lambda row: places[row.number] or f"row {row.number}")
        return
    outline.location = item.location
    if body and item.lines and len(item.text) < _LONGEST_HEADING and reflow.is_heading(item.lines, body):
        # It is a block as well, since large type may be a statement: "Total due 400".
        outline.heading(item.text, -round(item.lines[0].size))
    outline.add(item.text)
