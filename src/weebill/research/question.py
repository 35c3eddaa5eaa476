"""What a question is about."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Self

from weebill.search.source import Source
from weebill.search.words import content_terms

_ABSENT = ""


@dataclass(frozen=True)
class Question:
    """A question or a query, with each term's share of its meaning: the rarer, the larger."""

    text: str
    weights: Mapping[str, float]

    @classmethod
    def weigh(cls, text: str, source: Source) -> Self:
        rarity = dict(source.rarity([_ABSENT, *sorted(set(content_terms(text)))]))
        # A word that the source lacks is as often small talk as the point, so it outweighs no known word.
        absent = rarity.pop(_ABSENT)
        most = max((value for value in rarity.values() if value < absent), default=absent)
        rarity = {term: min(value, most) for term, value in rarity.items()}
        total = sum(rarity.values()) or 1.0
        return cls(text, {term: value / total for term, value in rarity.items()})

    def covered_by(self, found: Collection[str]) -> float:
        """How much of the question these terms account for, from 0 to 1."""
        return sum(weight for term, weight in self.weights.items() if term in found)
