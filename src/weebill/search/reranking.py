"""A second opinion on a search's best hits, from a model that reads each together with the question."""

import math
from collections.abc import Callable, Sequence

from weebill.search.source import Passage
from weebill.search.statements import labelled

RERANKED = 12
_SOFTENING = 3

Rate = Callable[[str, Sequence[str]], Sequence[float]]
"""For a question and some texts, the log odds that each answers it."""


def relevance(rate: Rate, question: str, texts: Sequence[tuple[Passage, str]]) -> list[float]:
    """From 0 to 1. It is softened, since the model is nearly always sure."""
    odds = rate(question, [labelled(passage, text) for passage, text in texts])
    return [(1 + math.tanh(each / _SOFTENING / 2)) / 2 for each in odds]


def reranked(rate: Rate, question: str, hits: Sequence[Passage]) -> list[Passage]:
    """The search's own score counts as much, since the model misses paraphrases."""
    ratings = relevance(rate, question, [(hit, hit.text) for hit in hits])
    scores = [rating + hit.score / (hits[0].score or 1) for hit, rating in zip(hits, ratings, strict=True)]
    return [hit for _, hit in sorted(zip(scores, hits, strict=True), key=lambda pair: -pair[0])]
