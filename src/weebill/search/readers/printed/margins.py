"""Running headers, footers and page numbers, which would otherwise fall into the middle of sentences."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from statistics import median

from weebill.search.readers.printed.words import Layout, Word, joined, rows_of

_WORD = re.compile(r"\w+")
_MARGIN = 0.13
"""The share of a page's height, at its top and at its foot."""
_MOST_ROWS, _BOOK_PAGES = 3, 6
_LARGE, _NUMBERED = 1.15, 1.25
"""Times the body's size. Large type is a heading, unless it is on every page but one."""
_FRONT_PAGES = 40
"""How far the printed numbers of pages may be from their count."""


def without_margins(pages: Sequence[Layout]) -> list[Layout]:
    """What is repeated goes, apart from the first time, when it is set aside from the flow."""
    if len(pages) < 2 or not (sizes := [word.size for page in pages for word in page.words[::10]]):
        return list(pages)
    body_size = median(sizes)
    seen: dict[tuple[str, bool], list[tuple[int, Sequence[Word]]]] = defaultdict(list)
    for number, page in enumerate(pages, 1):
        for row in _margin_rows(page):
            line = joined(row)
            is_at_top = line.baseline > page.height / 2
            # "Lesson 3" at the top of page 3 is a heading.
            may_be_numbered = not is_at_top or line.size <= _NUMBERED * body_size
            if not line.is_field:
                for text in _readings(line.text, number) if may_be_numbered else [line.text]:
                    seen[text, is_at_top].append((number, row))
    dropped: set[int] = set()
    asides: dict[int, list[str]] = defaultdict(list)
    for (_, is_at_top), found in sorted(seen.items(), key=lambda each: -len(each[1])):
        number, first = found[0]
        is_large = _stands_out(joined(first), body_size)
        fewest = max(len(pages) - 1, 2) if is_large else 2 if len(pages) < _BOOK_PAGES else 3
        if len({number for number, _ in found}) >= fewest:
            if is_large and is_at_top and number == 1:  # It may be the title.
                del found[0]
            elif id(first[0]) not in dropped and any(map(str.isalpha, text := joined(first).text)):
                asides[number].append(text)
            dropped.update(id(word) for _, row in found for word in row)
    dropped.update(id(word) for row in _section_heads(pages, body_size) for word in row)
    return [
        replace(
            page, words=[w for w in page.words if id(w) not in dropped], asides=[*page.asides, *asides[n]]
        )
        for n, page in enumerate(pages, 1)
    ]


def _section_heads(pages: Sequence[Layout], body_size: float) -> Iterator[Sequence[Word]]:
    """A book's running head changes with its sections. It keeps its place, and repeats their headings."""
    tops = [
        row for page in pages for row in islice(_margin_rows(page), 1) if row[0].baseline > page.height / 2
    ]
    tops = [row for row in tops if not (joined(row).bold or _stands_out(joined(row), body_size))]
    places = Counter(round(row[0].baseline) for row in tops)
    tops = [row for row in tops if 2 * places[round(row[0].baseline)] > len(pages) >= _BOOK_PAGES]
    if not tops:
        return
    large = [word for page in pages for word in page.words if word.bold or _stands_out(word, body_size)]
    headings = {word for each in large for word in _WORD.findall(each.text.casefold())}
    for row in tops:
        if headings.issuperset(_WORD.findall(joined(row).text.casefold())):
            yield row


def _stands_out(word: Word, body_size: float) -> bool:
    return word.size > _LARGE * body_size


def _margin_rows(page: Layout) -> Iterator[Sequence[Word]]:
    """Those near an edge that white space parts from the body, unlike a table's repeated header."""
    rows = rows_of(page.words)
    for inwards in (rows, rows[::-1]):
        run = []
        for row, following in zip(inwards[:_MOST_ROWS], [*inwards[1:], None], strict=False):
            if _MARGIN < row[0].baseline / page.height < 1 - _MARGIN or any(word.grid for word in row):
                break
            run.append(row)
            if not following or abs(row[0].baseline - following[0].baseline) > 2 * row[0].size:
                yield from run
                run = []


def _readings(text: str, page_number: int) -> Iterator[str]:
    """The text as it is, and with each number that may be the page's given relative to the page."""
    yield text
    for found in list(re.finditer(r"\b\d{1,5}\b", text))[:6]:
        offset = int(found[0]) - page_number
        if abs(offset) <= _FRONT_PAGES or not any(map(str.isalpha, text)):
            yield f"{text[: found.start()]}\0{offset}{text[found.end() :]}"
