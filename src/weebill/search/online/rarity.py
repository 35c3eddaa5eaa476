"""A guess at how rare a term is, for sources that have no corpus to count in."""

import json
from functools import cache
from importlib.resources import files

from weebill.search.words import STOP_WORDS, terms

ABSENT = 12.0
"""For the empty term, which callers use to learn what an unknown word would get."""


def estimate(term: str) -> float:
    """On the scale of BM25's inverse document frequency. In any language, longer words are rarer."""
    if not term:
        return ABSENT
    if term.isdecimal():
        return 3.0 if len(term) < 3 else 5.0
    return _counted().get(term) or min(3.0 + 0.7 * len(term), 8.0)


def estimate_word(word: str) -> float:
    return max(map(estimate, terms(word)), default=0.0)


@cache
def _counted() -> dict[str, float]:
    """The commonest terms of the English Wikipedia, as `benchmarks/answers/count_terms.py` found them."""
    counted = json.loads((files(__package__) / "common_terms.json").read_bytes())
    # Questions are full of stop words that an encyclopedia seldom has.
    return {**counted, **dict.fromkeys(terms(" ".join(STOP_WORDS)), 0.5)}
