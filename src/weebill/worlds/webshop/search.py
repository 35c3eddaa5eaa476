"""BM25 as the original's Lucene index does it. tantivy only stems here, since its k1 and b are fixed."""

import math
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

from weebill.worlds.webshop.products import Product

MOST_HITS = 50
_K1, _B = 0.9, 0.4
_STOP_LIST = """
    a an and are as at be but by for if in into is it no not of on or such that the their then there these
    they this to was will with
"""
STOP_WORDS = frozenset(_STOP_LIST.split())

# Unicode word boundaries: some marks don't split a word between two letters, or between two digits.
_WORD = re.compile(r"\w+(?:(?:(?<=[^\W\d_])[.:'’](?=[^\W\d_])|(?<=\d)[.,;'’](?=\d))\w+)*")
_STEMMER = TextAnalyzerBuilder(Tokenizer.raw()).filter(Filter.stemmer("english")).build()


class SearchIndex:
    def __init__(self, products: Iterable[Product]) -> None:
        self._products = list(products)
        # For each term, a product's place and the term's count in it, by turns.
        postings: defaultdict[str, array[int]] = defaultdict(lambda: array("I"))
        lengths = []
        for place, product in enumerate(self._products):
            counts = _terms(product.searched_text)
            lengths.append(counts.total())
            for term, count in counts.items():
                postings[term].extend((place, count))
        self._postings = dict(postings)
        stored = np.array([_as_lucene_stores(length) for length in lengths])
        self._damping = _K1 * (1 - _B + _B * stored * len(lengths) / max(sum(lengths), 1))

    def search(self, query: str) -> list[Product]:
        """The best products that hold any word of the query. No character in it is syntax."""
        scores = np.zeros(len(self._products))
        for term, repeats in _terms(query).items():
            if term in self._postings:
                places, counts = np.frombuffer(self._postings[term], np.uintc).reshape(-1, 2).T
                rarity = math.log(1 + (len(scores) - len(places) + 0.5) / (len(places) + 0.5))
                scores[places] += repeats * rarity * counts / (counts + self._damping[places])
        hits = np.flatnonzero(scores)
        best = hits[np.argsort(-scores[hits], kind="stable")[:MOST_HITS]]
        return [self._products[place] for place in best]


def _terms(text: str) -> Counter[str]:
    return Counter(filter(None, map(_term, _WORD.findall(text.lower()))))


@lru_cache(maxsize=1 << 16)
def _term(word: str) -> str | None:
    word = word.removesuffix("'s").removesuffix("’s")
    return None if word in STOP_WORDS else "".join(_STEMMER.analyze(word))


def _as_lucene_stores(length: int) -> int:
    """In one byte: exact up to 24, and four significant bits of the rest."""
    exact = min(length, 24)
    dropped = max((length - exact).bit_length() - 4, 0)
    return exact + ((length - exact) >> dropped << dropped)
