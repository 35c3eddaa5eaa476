"""Several sources as one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from weebill.search.question import Question
from weebill.search.source import Passage, Source
from weebill.search.words import terms

_ANY_HIT = 0.1
_EACH_FURTHER_HIT = 0.85


class MergedSource:
    """The earlier source wins a tie. If one is down the whole is, since the answer may have been there.

    The sources are left for their owner to close.
    """

    def __init__(self, sources: Sequence[Source]) -> None:
        self._sources = tuple(sources)
        self.is_remote = any(getattr(source, "is_remote", False) for source in sources)

    def search(self, query: str, limit: int) -> list[Passage]:
        """The sources' scores can't be compared, so a hit scores by its rank and its share of the query."""
        question = Question.weigh(query, self)
        hits: dict[tuple[str, str], Passage] = {}
        for source in self._sources:
            for rank, hit in enumerate(source.search(query, limit)):
                share = question.covered_by(set(terms(f"{hit.title} {hit.heading or ''} {hit.text}")))
                score = (_ANY_HIT + share) * _EACH_FURTHER_HIT**rank
                hits.setdefault((hit.title, hit.text), replace(hit, score=score))
        return sorted(hits.values(), key=lambda hit: -hit.score)[:limit]

    def page(self, title: str, limit: int | None = None) -> list[Passage]:
        return next(filter(None, (source.page(title, limit) for source in self._sources)), [])

    def neighbours(self, passage: Passage) -> list[Passage]:
        """Only documents know them. They give back any other passage by itself."""
        found = (each.neighbours(passage) for each in self._sources if hasattr(each, "neighbours"))
        return next(found, [passage])

    @property
    def unread(self) -> list[str]:
        return [line for source in self._sources for line in getattr(source, "unread", ())]

    def rarity(self, terms: Sequence[str]) -> Mapping[str, float]:
        rarities = [source.rarity(terms) for source in self._sources]
        return {term: fmean(rarity[term] for rarity in rarities) for term in terms}
