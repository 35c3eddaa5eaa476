"""Search by keywords, and by meaning as well when no passage has the query's words."""

import logging
import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from weebill.kernel.errors import InputError, OutageError, WeebillError
from weebill.search.index import DocumentIndex
from weebill.search.question import Question
from weebill.search.source import Passage
from weebill.search.statements import statements_of
from weebill.search.words import content_terms

if TYPE_CHECKING:
    from weebill.search.meanings import Meanings
    from weebill.search.vectors import Embed

# Embedding takes hundreds of times as long as indexing words, so a larger collection has to ask for it.
UNASKED_PASSAGES, UNASKED_CHARACTERS = 5_000, 1_000_000
MOST_PASSAGES = 100_000

_KEYWORD_HITS, _TELLING_HITS = 30, 3
_ENOUGH_WORDS = 0.75
_QUICKLY_EMBEDDED = 30

log = logging.getLogger("weebill")


class HybridSource:
    """Unless `insists`, keywords alone serve for a large collection, or if the embedder can't be had."""

    def __init__(self, index: DocumentIndex, embed: "Embed", insists: bool) -> None:
        self._embed, self._insists = embed, insists
        self.by_keywords = index
        self._lock = threading.Lock()
        self._meanings: Meanings | None = None
        self._made_for: int | None = None

    def search(self, query: str, limit: int) -> list[Passage]:
        hits = self.by_keywords.search(query, max(limit, _KEYWORD_HITS))
        if self._is_too_large() or self._has_the_words(query, hits):
            return hits[:limit]
        most = sum(self.rarity(sorted(set(content_terms(query)))).values()) or 1
        try:
            meanings = self._current()
            matches = {hit.id: hit.score / most for hit in hits}
            meant = meanings.search(query, matches, limit) if meanings else []
        except (InputError, OutageError) as error:
            self._do_without(error)
            meant = []
        if meant and hits and meant[0].id == hits[0].id:
            # The words pick its sentences more tightly, but may be too few to show that it is the answer.
            return [replace(hits[0], similarity=meant[0].similarity), *hits[1:limit]]
        return meant or hits[:limit]

    def page(self, title: str, limit: int | None = None) -> list[Passage]:
        return self.by_keywords.page(title, limit)

    def neighbours(self, passage: Passage) -> list[Passage]:
        return self.by_keywords.neighbours(passage)

    @property
    def unread(self) -> list[str]:
        return self.by_keywords.unread

    def rarity(self, terms: Sequence[str]) -> Mapping[str, float]:
        return self.by_keywords.rarity(terms)

    def prepare(self) -> None:
        """Embed now what the first search by meaning would, unless that is done in a moment."""
        is_slow = self.by_keywords.report.passages > _QUICKLY_EMBEDDED
        try:
            if (is_slow or self._insists) and not self._is_too_large():
                self._current()
        except (InputError, OutageError) as error:
            self._do_without(error)

    def _is_too_large(self) -> bool:
        passages = self.by_keywords.report.passages
        if self._insists and passages > MOST_PASSAGES:
            raise InputError(f"There are {passages:,} passages. At most {MOST_PASSAGES:,} can be embedded.")
        return not self._insists and passages > UNASKED_PASSAGES

    def _has_the_words(self, query: str, hits: Sequence[Passage]) -> bool:
        question = Question.weigh(query, self)
        return not question.weights or any(
            question.covered_by(each.terms | each.context) >= _ENOUGH_WORDS
            for hit in hits[:_TELLING_HITS]
            for each in statements_of(hit)
        )

    def _current(self) -> "Meanings | None":
        with self._lock:
            if self._made_for != (edition := self.by_keywords.edition):
                from weebill.search.meanings import Meanings  # NumPy is slow to import.

                passages = self.by_keywords.passages()
                wanted = self._insists or sum(len(each.text) for each in passages) <= UNASKED_CHARACTERS
                self._meanings = Meanings(passages, self._embed, self.by_keywords.folder) if wanted else None
                self._made_for = edition
            return self._meanings

    def _do_without(self, error: WeebillError) -> None:
        if self._insists:
            raise error
        log.warning("Searching by keywords alone. %s", error)
        self._meanings, self._made_for = None, self.by_keywords.edition
