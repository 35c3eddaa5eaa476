"""Several sources as one."""

from collections.abc import Mapping, Sequence
from operator import attrgetter
from statistics import fmean

from weebill.search.ranking import fused, ranked_by_words
from weebill.search.source import Passage, Source
from weebill.search.tables.catalog import Catalog
from weebill.search.words import content_terms


class MergedSource:
    """The earlier source wins a tie. If one is down the whole is, since the answer may have been there.

    The sources are left for their owner to close.
    """

    def __init__(self, sources: Sequence[Source]) -> None:
        self._sources = tuple(sources)
        self.is_remote = any(getattr(source, "is_remote", False) for source in sources)

    def search(self, query: str, limit: int) -> list[Passage]:
        rankings = [source.search(query, limit) for source in self._sources]
        # Every source has a best hit, however poor, so their words are compared as well.
        pool = [hit for ranking in rankings for hit in ranking]
        by_words = ranked_by_words(query, pool, self.rarity(content_terms(query)))
        return fused([by_words, *rankings], attrgetter("title", "text"))[:limit]

    def page(self, title: str, limit: int | None = None) -> list[Passage]:
        return next(filter(None, (source.page(title, limit) for source in self._sources)), [])

    def neighbours(self, passage: Passage) -> list[Passage]:
        """Only documents know them. They give back any other passage by itself."""
        found = (each.neighbours(passage) for each in self._sources if hasattr(each, "neighbours"))
        return next(found, [passage])

    def with_meaning_keys(self, keys: Sequence[int], limit: int) -> list[Passage]:
        indexes = (getattr(each, "by_keywords", each) for each in self._sources)
        found = (
            each.with_meaning_keys(keys, limit) for each in indexes if hasattr(each, "with_meaning_keys")
        )
        return next(found, [])

    @property
    def unread(self) -> list[str]:
        return [line for source in self._sources for line in getattr(source, "unread", ())]

    @property
    def tables(self) -> Catalog | None:
        return next((each.tables for each in self._sources if hasattr(each, "tables")), None)

    def rarity(self, terms: Sequence[str]) -> Mapping[str, float]:
        rarities = [source.rarity(terms) for source in self._sources]
        return {term: fmean(rarity[term] for rarity in rarities) for term in terms}
