"""Search by words and by meaning at once."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from weebill.search.index import DocumentIndex
from weebill.search.ranking import fused
from weebill.search.source import Passage
from weebill.search.tables.catalog import Catalog

if TYPE_CHECKING:
    from weebill.search.meanings import Meanings

_FEWEST_CANDIDATES = 12


class HybridSource:
    """A search never waits for embedding: a passage that has no vector yet is found by its words alone."""

    def __init__(self, index: DocumentIndex, meanings: "Meanings") -> None:
        self.by_keywords, self._meanings = index, meanings

    def search(self, query: str, limit: int) -> list[Passage]:
        if limit < 1 or not any(map(str.isalnum, query)):
            return []
        depth = max(limit, _FEWEST_CANDIDATES)
        hits = self.by_keywords.search(query, depth, self._meanings.knows)
        return fused(self._meanings.search(query, depth, hits))[:limit]

    def respelled(self, query: str) -> str:
        return self.by_keywords.respelled(query, self._meanings.knows)

    def page(self, title: str, limit: int | None = None) -> list[Passage]:
        return self.by_keywords.page(title, limit)

    def neighbours(self, passage: Passage) -> list[Passage]:
        return self.by_keywords.neighbours(passage)

    @property
    def unread(self) -> list[str]:
        return self.by_keywords.unread

    @property
    def tables(self) -> Catalog:
        return self.by_keywords.tables

    def rarity(self, terms: Sequence[str]) -> Mapping[str, float]:
        return self.by_keywords.rarity(terms)
