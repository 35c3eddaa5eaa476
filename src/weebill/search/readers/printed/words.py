"""What is on a printed page. Lengths are in points, and heights are measured up from its foot."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from weebill.search.readers.rows import Row

GAP = 0.7
"""In font sizes, the least room between two cells or columns. A typewriter's space is 0.6."""


@dataclass(frozen=True, slots=True)
class Word:
    """Or several words that are known to belong together."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    order: int
    """Its place in the file's own order."""
    bold: bool = False
    is_field: bool = False
    """It was filled in on a form."""
    grid: Sequence[Row] | None = None
    """It stands for this ruled table."""

    @property
    def centre(self) -> float:
        return (self.left + self.right) / 2


class Rule(NamedTuple):
    """A straight line, `at` a height if it is level, and otherwise `at` a distance from the left."""

    is_level: bool
    at: float
    start: float
    end: float


@dataclass(frozen=True)
class Layout:
    words: Sequence[Word]
    height: float
    rules: Sequence[Rule] = ()
    asides: Sequence[str] = ()
    """Text that is no part of the flow, such as a stamp up the margin."""


def rows_of(words: Iterable[Word]) -> list[list[Word]]:
    """From the top, each from the left. Raised and lowered letters stay in their row."""
    rows: list[list[Word]] = []
    anchor = None
    for word in sorted(words, key=lambda word: -word.baseline):
        small, large = sorted((word.size, anchor.size if anchor else 0))
        if anchor and anchor.baseline - word.baseline <= min(large, 1.6 * small) / 2:
            rows[-1].append(word)
            anchor = word if word.size > anchor.size else anchor
        else:
            rows.append([anchor := word])
    return [sorted(row, key=lambda word: word.left) for row in rows]


def phrases(row: Sequence[Word]) -> list[list[Word]]:
    """The row's words, parted wherever there is more than a space between them."""
    runs = [[row[0]]]
    for before, word in pairwise(row):
        if word.left - before.right >= GAP * min(before.size, word.size):
            runs.append([])
        runs[-1].append(word)
    return runs


def joined(words: Sequence[Word]) -> Word:
    """Words of one row as one."""
    if len(words) == 1:
        return words[0]
    if any(unicodedata.bidirectional(word.text[:1] or " ") in ("R", "AL") for word in words):
        text = " ".join(word.text for word in sorted(words, key=lambda word: word.order))
    else:
        text = words[0].text + "".join(_between(before, word) + word.text for before, word in pairwise(words))
    main = max(words, key=lambda word: len(word.text))
    return replace(
        main,
        text=text,
        left=words[0].left,
        right=max(word.right for word in words),
        bold=all(word.bold for word in words),
        is_field=any(word.is_field for word in words),
    )


def letters(words: Iterable[Word]) -> str:
    """By these, a heading is known again in another case, or without its number."""
    return "".join(filter(str.isalpha, "".join(word.text for word in words))).casefold()


def _between(before: Word, word: Word) -> str:
    is_raised = abs(word.baseline - before.baseline) > word.size / 10 and not word.is_field
    # A footnote's mark must not become a digit of the number before it.
    touches = abs(word.left - before.right) < word.size / 10 and not before.text[-1:].isdigit()
    return "" if is_raised and touches else " "
