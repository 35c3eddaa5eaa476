"""A web search as a source. Its passages are the engine's snippets: no result's page is ever fetched."""

import html
import re
from abc import abstractmethod
from collections.abc import Iterator, Sequence

import httpx
from pydantic import BaseModel

from weebill.search.online.address import is_web_address
from weebill.search.online.keywords import plain_words, rarest_words
from weebill.search.online.remote import RemoteSource, with_own_id
from weebill.search.online.replies import ReplyCache
from weebill.search.passages import PASSAGE_LENGTH
from weebill.search.readers.decoding import clean
from weebill.search.readers.page import one_line
from weebill.search.source import Passage

# Brave's limits, which suit the others too.
MOST_WORDS, LONGEST_QUERY = 50, 400
MOST_RESULTS = 20

_LONGEST_TITLE = 200
_EACH_FURTHER_RESULT = 0.9
# Only the tags that engines mark a snippet up with, for `vector<int>` is text.
_INLINE_TAG = re.compile(r"</?(?:a|b|i|u|em|strong|mark|span|sup|sub|code|font)(?:\s+[\w-]+=[^<>]*)?>", re.I)
_BREAKING_TAG = re.compile(r"</?(?:br|p|div|li|ul|ol|img|h[1-6])(?:\s+[\w-]+=[^<>]*|\s*/)?>", re.I)


class WebResult(BaseModel):
    url: str
    title: str
    snippet: str


class WebResults(BaseModel):
    """Best first. The title and the snippet may hold HTML."""

    results: list[WebResult]


class WebSource(RemoteSource):
    def __init__(self, name: str, may_store: bool = True) -> None:
        super().__init__(name)
        self._replies = ReplyCache(name, may_store)

    @abstractmethod
    def _ask(self, query: str, patient: bool) -> WebResults:
        """Raises OutageError unless it is sure of the results, even if there are none."""

    def _page(self, title: str) -> Sequence[Passage]:
        return ()

    def _search(self, query: str) -> list[Passage]:
        plain = " ".join(rarest_words(plain_words(query), MOST_WORDS, LONGEST_QUERY))
        if not plain:
            return []
        found = self._replies.fetch(plain, WebResults, lambda patient: self._ask(plain, patient))
        return list(_passages(found.results))[:MOST_RESULTS]


def _passages(results: Sequence[WebResult]) -> Iterator[Passage]:
    seen: set[str] = set()
    for result in results:
        url, title = clean(result.url).strip(), _text(result.title, _LONGEST_TITLE)
        text = _text(result.snippet, PASSAGE_LENGTH) or title
        if text and text not in seen and is_web_address(url):
            host = httpx.URL(url).raw_host.decode()
            score = _EACH_FURTHER_RESULT ** len(seen)
            seen.add(text)
            yield with_own_id(
                Passage("", title or host, text, host, title or None, url=url, score=score, is_snippet=True)
            )


def _text(markup: str, longest: int) -> str:
    text = one_line(clean(html.unescape(_BREAKING_TAG.sub(" ", _INLINE_TAG.sub("", markup)))))
    return text if len(text) <= longest else text[:longest].rsplit(" ", 1)[0]
