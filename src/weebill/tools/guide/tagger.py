"""Which words of a request open a condition, compare, deny, or ask for all of something."""

from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel

from weebill.models.encoders import word_meanings
from weebill.tools.guide.atlas import is_code
from weebill.tools.guide.router import Array
from weebill.tools.numerals import numbers_in
from weebill.tools.shortlist import vector

CONDITION, OTHERWISE, EVERY = "condition", "otherwise", "every"
OVER, UNDER, NEGATED = "over", "under", "negated"
_MOST_WORDS, _LONGEST_CONDITION = 80, 10


@dataclass(frozen=True)
class Tagged:
    words: list[str]
    tags: list[str | None]

    def limits(self) -> list[tuple[str, float]]:
        """Each comparison with a number, as `OVER` or `UNDER` and that number."""
        return [
            (tag, number)
            for at, tag in enumerate(self.tags)
            if tag is not None and tag in (OVER, UNDER)
            for word in self.words[at + 1 : at + 3]
            for number in ([] if is_code(word.strip(",.;:?!$£€")) else numbers_in(word))
        ]

    def parts(self) -> tuple[str, "Tagged", str]:
        """The words before a condition, the condition as far as its clause goes, and the words after it."""
        start = self.tags.index(CONDITION) if CONDITION in self.tags else len(self.words)
        ends = (at + 1 for at in range(start, len(self.words)) if self.words[at][-1] in ",.;:?!")
        end = min(next(ends, len(self.words)), start + _LONGEST_CONDITION)
        condition = Tagged(self.words[start + 1 : end], self.tags[start + 1 : end])
        return " ".join(self.words[:start]), condition, " ".join(self.words[end:])


class Pattern(BaseModel):
    tag: str
    state: list[float]
    """What the embedder makes of one word with the tag, on average."""
    least: float
    """How alike another word must be."""


class Tagger(BaseModel):
    """A word has the tag of the nearest pattern. On so few tasks, a linear model tags any unusual word."""

    patterns: list[Pattern]

    def tagged(self, request: str) -> Tagged:
        words, states = word_states(request)
        tags: list[str | None] = [None] * len(words)
        if self.patterns:
            likeness = states @ np.array([each.state for each in self.patterns]).T
            nearest = ((self.patterns[row.argmax()], row.max()) for row in likeness)
            tags = [pattern.tag if own >= pattern.least else None for pattern, own in nearest]
        return Tagged(words, tags)


def word_states(request: str) -> tuple[list[str], Array]:
    """Vectors of length 1. Half is the word alone, since in a sentence "over" comes too near to "under"."""
    words = request.split()[:_MOST_WORDS]
    among = word_meanings(words)
    among = among - among.mean(axis=0)
    among /= np.linalg.norm(among, axis=1, keepdims=True).clip(1e-3)
    alone = np.stack([vector(each.lower().strip(",.;:?!")) for each in words])
    return words, (among + alone) / np.linalg.norm(among + alone, axis=1, keepdims=True)
