"""What all sources on the network share."""

import hashlib
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Self

from weebill.search.online.rarity import estimate
from weebill.search.source import Passage

REMEMBERED_SECONDS = 600

_Lookup = Callable[[str], Sequence[Passage]]


class RemoteSource(ABC):
    """A `Source` whose every search costs a request, so repeating one soon after does not."""

    is_remote = True

    def __init__(self, name: str) -> None:
        self.name = name
        """Says which service it is, and holds nothing secret."""
        self._searches, self._pages = _remembering(self._search), _remembering(self._page)

    def search(self, query: str, limit: int) -> list[Passage]:
        return list(self._searches(query)[:limit]) if limit > 0 else []

    def page(self, title: str, limit: int | None = None) -> list[Passage]:
        return list(self._pages(title.strip())[:limit])

    def rarity(self, terms: Sequence[str]) -> Mapping[str, float]:
        return {term: estimate(term) for term in terms}

    @abstractmethod
    def close(self) -> None:
        """Frees its connections, and ends any wait for a rate limit."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @abstractmethod
    def _search(self, query: str) -> Sequence[Passage]: ...

    @abstractmethod
    def _page(self, title: str) -> Sequence[Passage]: ...


def with_own_id(passage: Passage) -> Passage:
    """The same text has the same id, whichever request brought it."""
    held = "\n".join((passage.source, passage.title, passage.text))
    return replace(passage, id=hashlib.blake2b(held.encode(), digest_size=8).hexdigest())


def _remembering(lookup: _Lookup) -> _Lookup:
    in_period = lru_cache(maxsize=64)(lambda text, period: lookup(text))
    started = time.monotonic()
    return lambda text: in_period(text, (time.monotonic() - started) // REMEMBERED_SECONDS)
