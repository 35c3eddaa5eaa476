"""The web search services."""

import os
from importlib.util import find_spec
from threading import Event
from typing import Any, Literal

from pydantic import BaseModel

from weebill.kernel.errors import InputError, OutageError
from weebill.net import BusyError
from weebill.search.online.address import ServiceAddress
from weebill.search.online.client import TIMEOUT_SECONDS, SearchClient
from weebill.search.online.rate_limit import RateLimiter
from weebill.search.online.web import WebResult, WebResults, WebSource

BRAVE_URL = "https://api.search.brave.com/res/v1/web/search"
RESULTS_ASKED_FOR = 10


class _Entry(BaseModel):
    """A result or an infobox, by the names that any of the services has for its parts."""

    url: str | None = None
    href: str | None = None
    id: Any = None
    title: str | None = None
    infobox: str | None = None
    content: str | None = None
    description: str | None = None
    body: str | None = None

    def result(self) -> WebResult:
        return WebResult(
            url=self.url or self.href or str(self.id or ""),
            title=self.title or self.infobox or "",
            snippet=self.content or self.description or self.body or "",
        )


class _Entries(BaseModel):
    results: list[_Entry]


class _SearxngReply(_Entries):
    infoboxes: list[_Entry] = []
    unresponsive_engines: list[Any] = []


class _BraveReply(BaseModel):
    type: Literal["search"] = "search"
    query: dict[str, Any] | None = None
    web: _Entries | None = None


class Searxng(WebSource):
    def __init__(self, address: ServiceAddress) -> None:
        super().__init__(str(address).removesuffix("/search") if address.url.path != "/" else str(address))
        label = f"SearXNG at {address.url.netloc.decode()}"
        advice = {
            403: "Add json to search.formats in its settings.yml.",
            429: "Its limiter allows programs only 4 searches an hour: turn that off, or exempt this client.",
        }
        # It passes each search on to engines that shut out a client who hurries.
        self._client = SearchClient(label, RateLimiter(60, 60, label), advice, login=address.login)

    def close(self) -> None:
        self._client.close()

    def _ask(self, query: str, patient: bool) -> WebResults:
        return self._client.get(f"{self.name}/search", {"q": query, "format": "json"}, self._read, patient)

    def _read(self, body: Any) -> WebResults:
        reply = _SearxngReply.model_validate(body)
        entries = [*(box for box in reply.infoboxes if box.content), *reply.results]
        # It doesn't say which engines did answer, so one that didn't may have been the only one.
        if not entries and reply.unresponsive_engines:
            raise BusyError(
                f"found nothing, and these engines failed: {str(reply.unresponsive_engines)[:300]}."
            )
        return WebResults(results=[each.result() for each in entries])


class Brave(WebSource):
    def __init__(self, key: str) -> None:
        if not key:
            raise InputError("Brave Search needs its key in BRAVE_API_KEY.")
        if not (key.isascii() and key.isprintable()):
            raise InputError("BRAVE_API_KEY holds characters that no key has.")
        # Its standard terms don't allow results to be stored.
        super().__init__("brave", may_store=os.environ.get("WEEBILL_STORE_BRAVE") == "1")
        advice = dict.fromkeys((401, 403, 422), "Check BRAVE_API_KEY.")
        self._client = SearchClient(
            "Brave Search",
            RateLimiter(20, 1, "Brave Search"),
            advice,
            key_header={"X-Subscription-Token": key},
        )

    def close(self) -> None:
        self._client.close()

    def _ask(self, query: str, patient: bool) -> WebResults:
        request = {"q": query, "count": str(RESULTS_ASKED_FOR), "text_decorations": "false"}
        return self._client.get(BRAVE_URL, request, self._read, patient)

    def _read(self, body: Any) -> WebResults:
        reply = _BraveReply.model_validate(body)
        if not reply.model_fields_set:
            raise OutageError("Brave Search sent JSON of an unknown form.")
        return WebResults(results=[each.result() for each in reply.web.results] if reply.web else [])


class Ddgs(WebSource):
    """The `ddgs` package, which reads public search pages and needs no key."""

    def __init__(self) -> None:
        if find_spec("ddgs") is None:
            raise InputError("Web search without a key needs: pip install 'weebill[web]'")
        super().__init__("ddgs")
        self._rate_limit, self._closed = RateLimiter(20, 60, "the search engines"), Event()

    def close(self) -> None:
        self._closed.set()

    def _ask(self, query: str, patient: bool) -> WebResults:
        from ddgs import DDGS

        with self._rate_limit.turn(self._closed):
            try:
                found = DDGS(timeout=int(TIMEOUT_SECONDS / 2)).text(query, max_results=RESULTS_ASKED_FOR)
                return WebResults(results=[_Entry.model_validate(each).result() for each in found])
            except Exception as error:
                # It takes a refusal for an empty page of results, so "no results" can't be believed.
                raise OutageError(
                    f"No search engine gave ddgs a result ({type(error).__name__}): they may be down "
                    "or refusing it. SEARXNG_URL or BRAVE_API_KEY chooses a more dependable search."
                ) from None
