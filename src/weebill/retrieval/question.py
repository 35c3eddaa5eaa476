"""What a question is about, and what kind of answer it wants."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Self

from weebill.retrieval.source import Source
from weebill.retrieval.words import content_terms, terms

_AUXILIARY = r"(?:is|are|was|were|am|do|does|did|can|could|has|have|had|will|would|should|must|may)"
_QUESTION_WORD = re.compile(r"\b(?:who|whom|whose|what|which|when|where|why|how)\b", re.I)
_OPENS_YES_NO = re.compile(rf"(?:^|[,.:;] ){_AUXILIARY}\b", re.I)
_POLITE_OPENING = re.compile(r"^(?:please |(?:can|could|would|will|do) you (?:please )?(?:know )?)", re.I)
_NUMBER = re.compile(r"\b(?:when|year|date|how (?:many|much|long|old|far|tall)|population|number)\b", re.I)
_EXPLANATION = re.compile(
    rf"\bwhy\b|\bhow (?:to|come|{_AUXILIARY})\b|^(?:tell me about|explain|describe|summari[sz]e)\b"
    r"|\bwhat (?:happens|should|to do)\b"
    r"|\bwhat (?:is|are) the (?:steps|procedure|process|reasons?|purpose|difference)\b",
    re.I,
)
# These say what kind of answer is wanted. The answer need not hold them.
_ASKING_TERMS = frozenset(terms("many much long often tell explain describe please know can get need"))


@dataclass(frozen=True)
class Question:
    """A question or a query, with each term's share of its meaning: the rarer, the larger."""

    text: str
    weights: Mapping[str, float]

    @classmethod
    def weigh(cls, text: str, source: Source) -> Self:
        every = set(content_terms(text))
        rarity = source.rarity(sorted(every - _ASKING_TERMS or every))
        total = sum(rarity.values()) or 1.0
        return cls(text, {term: value / total for term, value in rarity.items()})

    def covered_by(self, found: Collection[str]) -> float:
        """How much of the question these terms account for, from 0 to 1."""
        return sum(weight for term, weight in self.weights.items() if term in found)


def wants_number(question: str) -> bool:
    return bool(_NUMBER.search(question))


def wants_explanation(question: str) -> bool:
    """How and why, as against a name, a number or a date."""
    return bool(_EXPLANATION.search(_POLITE_OPENING.sub("", question.strip())))


def offers_choice(question: str) -> bool:
    """As in "Which is older, A or B?", where the answer is part of the question."""
    return bool(re.search(r"\b(?:or|between|out of)\b", question, re.I))


def wants_yes_or_no(question: str) -> bool:
    question = question.strip()
    if _POLITE_OPENING.match(question) or re.search(r"\bor\b", question):
        return False
    opening = _OPENS_YES_NO.search(question)
    # In "Is the man who built it alive?", the question word only begins a clause.
    return opening is not None and (opening.start() == 0 or not _QUESTION_WORD.search(question))
