"""Ranking passages that are at hand, with no weight set by hand."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from operator import attrgetter

from weebill.search.source import Passage
from weebill.search.words import holds_phrase, terms

_K1, _B = 1.2, 0.75  # BM25's usual constants, which the index has too


def fused(
    rankings: Iterable[Sequence[Passage]], identity: Callable[[Passage], Hashable] = attrgetter("id")
) -> list[Passage]:
    """Their scores can't be compared, so a passage scores its reciprocal ranks. The earlier wins a tie."""
    passages: dict[Hashable, Passage] = {}
    scores: defaultdict[Hashable, float] = defaultdict(float)
    for ranking in rankings:
        for rank, passage in enumerate(ranking, 1):
            passages.setdefault(identity(passage), passage)
            scores[identity(passage)] += 1 / rank
    return [replace(passages[key], score=scores[key]) for key in sorted(scores, key=lambda key: -scores[key])]


def named_title(query_terms: Sequence[str], passage: Passage) -> list[str]:
    """Its title's terms, if the query holds them all in order. Such a title is matched once more."""
    name = terms(passage.title.partition(" (")[0])  # "Mercury" is all of "Mercury (planet)".
    return name if holds_phrase(query_terms, name) else []


def ranked_by_words(query: str, passages: Sequence[Passage], rarity: Mapping[str, float]) -> list[Passage]:
    """Those that hold a term of `rarity`, scored as the index would score them."""
    counts = [Counter(terms(f"{each.title} {each.heading or ''} {each.text}")) for each in passages]
    total, words, hits = sum(each.total() for each in counts) or 1, terms(query), []
    for passage, count in zip(passages, counts, strict=True):
        half = _K1 * (1 - _B + _B * count.total() * len(counts) / total)
        score = sum(rare * (1 + _K1) * count[term] / (count[term] + half) for term, rare in rarity.items())
        score += sum(rarity.get(term, 0) for term in named_title(words, passage))
        hits += [replace(passage, score=score)] if score else []
    return sorted(hits, key=lambda hit: -hit.score)
