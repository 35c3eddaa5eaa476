"""What a question is about, and what kind of answer it wants."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Self

from weebill.search.source import Source
from weebill.search.words import content_terms, terms

_AUXILIARY = r"(?:is|are|was|were|am|do|does|did|can|could|has|have|had|will|would|should|must|may)"
_QUESTION_WORD = re.compile(r"\b(?:who|whom|whose|what|which|when|where|why|how)\b", re.I)
_OPENS_YES_NO = re.compile(rf"(?:^|[,.:;] ){_AUXILIARY}\b", re.I)
_POLITE_OPENING = re.compile(r"^(?:please |(?:can|could|would|will|do) you (?:please )?(?:know )?)", re.I)
# These say what kind of answer is wanted. The answer need not hold them.
_ASKING_TERMS = frozenset(terms("many much long often tell explain describe please know can get need"))
_ABSENT = ""
_ASKS_FOR_MORE = re.compile(r"\b(?:or|anyone|anybody|someone|somebody|tell me)\b|\?.*\w", re.I)


@dataclass(frozen=True)
class Question:
    """A question or a query, with each term's share of its meaning: the rarer, the larger."""

    text: str
    weights: Mapping[str, float]

    @classmethod
    def weigh(cls, text: str, source: Source) -> Self:
        every = set(content_terms(text))
        rarity = dict(source.rarity([_ABSENT, *sorted(every - _ASKING_TERMS or every)]))
        # A word that the source lacks is as often small talk as the point, so it outweighs no known word.
        absent = rarity.pop(_ABSENT)
        most = max((value for value in rarity.values() if value < absent), default=absent)
        rarity = {term: min(value, most) for term, value in rarity.items()}
        total = sum(rarity.values()) or 1.0
        return cls(text, {term: value / total for term, value in rarity.items()})

    def covered_by(self, found: Collection[str]) -> float:
        """How much of the question these terms account for, from 0 to 1."""
        return sum(weight for term, weight in self.weights.items() if term in found)


def wants_yes_or_no(question: str) -> bool:
    """Only where nothing else could be meant."""
    question = question.strip()
    is_open = (
        _POLITE_OPENING.match(question) or _ASKS_FOR_MORE.search(question) or _QUESTION_WORD.search(question)
    )
    return not is_open and bool(_OPENS_YES_NO.search(question))
