"""What the English embedder makes of a question's words, a header and a column's cells."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from weebill.answer.tables.question import Mention, Question
from weebill.answer.tables.view import ViewColumn
from weebill.models.encoders import word_meanings
from weebill.search.tables.database import Cell
from weebill.search.tables.store import spaced_name

Array = NDArray[Any]

WIDTH = 384
_LONGEST_NAME, _TYPICAL_CELLS, _WORDS_OF_A_CELL = 12, 3, 4
_SHARED_LETTERS, _LEAST_LIKENESS = 2, 2 / 3
_LETTERS = re.compile(r"[^\W\d_]{2,30}")


@lru_cache(maxsize=20_000)
def meaning(name: str) -> Array:
    """Of a word or a header by itself. It has length 1, or 0 if there is no name."""
    words = spaced_name(name).lower().split()[:_LONGEST_NAME]
    mean = word_meanings(words).mean(axis=0) if words else np.zeros(WIDTH, np.float32)
    return np.asarray(mean / (np.linalg.norm(mean) or 1))


@lru_cache(maxsize=16)
def in_context(words: tuple[str, ...]) -> Array:
    return word_meanings(words)


def likeness(header: str, words: Array) -> Array:
    """How like each of the words' meanings the header is, or any one word of it."""
    parts = [header, *_LETTERS.findall(spaced_name(header).lower())[:_WORDS_OF_A_CELL]]
    return np.asarray((np.stack(list(map(meaning, parts))) @ words.T).max(axis=0).clip(0))


def typical(column: ViewColumn, cells: Sequence[str]) -> Array:
    """What kind of thing a column of text holds, such as people or towns."""
    texts = list(dict.fromkeys(filter(None, cells)))[:_TYPICAL_CELLS] if column.field.kind == "text" else []
    return meaning(" ".join(word for each in texts for word in _LETTERS.findall(each)[:_WORDS_OF_A_CELL]))


def other_forms(
    question: Question, free: Sequence[int], column: ViewColumn, cells: Sequence[str]
) -> Iterator[Mention]:
    """A category that begins like a word and means nearly the same. `East` means nearly `West` too."""
    if column.field.kind != "text" or not column.has_repeats:
        return
    for at in free:
        word = question.spoken[at]
        alike = {
            cell: float(meaning(word) @ meaning(cell))
            for cell in dict.fromkeys(cells)
            if _LETTERS.fullmatch(cell)
            and cell.lower().startswith(word[:_SHARED_LETTERS])
            and not cell.lower().startswith(word)  # London is not Londonderry.
        }
        if alike and alike[best := max(alike, key=alike.__getitem__)] >= _LEAST_LIKENESS:
            mention = Mention(range(at, at + 1), is_whole=True)
            mention.cells = [Cell(column.table, column.position, "", (), best, 0)]
            mention.likeness, mention.is_guess = alike[best], True
            yield mention
