"""MediaWiki's Action API, in the first JSON format, which wikis of every age speak."""

import re
import threading
from collections.abc import Mapping
from functools import cache
from typing import Any

from pydantic import BaseModel, Field

from weebill.kernel.errors import OutageError
from weebill.net import BusyError
from weebill.search.online.address import ServiceAddress
from weebill.search.online.client import NotTheServiceError, SearchClient, contact
from weebill.search.online.rate_limit import RateLimiter
from weebill.search.online.replies import ReplyCache
from weebill.search.readers.wikitext import FILE_AND_CATEGORY_KEYS

REQUESTS_A_MINUTE, ANONYMOUS_REQUESTS_A_MINUTE = 200, 10
MOST_LAG_SECONDS = 5

_WIKIMEDIA = re.compile(
    r"(?:^|\.)(?:wiki(?:pedia|media|books|data|news|quote|source|versity|voyage)|wiktionary|mediawiki)\.org$"
)
_PASSING_ERROR = re.compile(r"maxlag|ratelimited|readonly|internal_api_error|too-busy|backend-error")
_SET_CONTACT = "Set WEEBILL_CONTACT to your e-mail address or web page"
_PAGE_IN_PATH = re.compile(r"/(?:index\.php.*|wiki/.+)")


class SearchHit(BaseModel):
    title: str
    ns: int = 0


class Revision(BaseModel):
    text: str = Field("", alias="*")
    slots: dict[str, "Revision"] = {}


class Article(SearchHit):
    pageid: int | None = None
    """None if there is no such page."""
    index: int = 0
    """Its rank in a search."""
    fullurl: str | None = None
    contentmodel: str = "wikitext"
    pageprops: dict[str, Any] = {}
    extract: str = ""
    revisions: list[Revision] = []

    @property
    def wikitext(self) -> str:
        return "".join(each.slots.get("main", each).text for each in self.revisions[:1])


class QueryResult(BaseModel):
    pages: dict[str, Article] = {}
    search: list[SearchHit] = []


class WikiSite(BaseModel):
    api: str
    ranks_any_word: bool
    """Whether its search is CirrusSearch, which knows `OR`."""
    content_namespaces: list[int]
    unseen_namespaces: list[str]


class _Namespace(BaseModel):
    id: int
    name: str = Field("", alias="*")
    content: Any = None


class _SiteInfo(BaseModel):
    general: dict[str, Any]
    namespaces: dict[str, _Namespace] = {}
    namespacealiases: list[_Namespace] = []
    extensions: list[dict[str, Any]] = []


class _Envelope(BaseModel):
    query: dict[str, Any] | None = None
    batchcomplete: Any = None
    error: dict[str, Any] | None = None
    warnings: dict[str, Any] = {}


class WikiApi:
    def __init__(self, address: ServiceAddress) -> None:
        self.host = address.url.netloc.decode()
        self._address, self._label = address, f"The wiki at {self.host}"
        operator = contact()
        is_wikimedia = bool(_WIKIMEDIA.search(address.url.host))
        rate_limit = (
            _wikimedia_limit(bool(operator))
            if is_wikimedia
            else RateLimiter(REQUESTS_A_MINUTE, 60, f"the wiki at {self.host}")
        )
        advice = {} if operator else dict.fromkeys((403, 429), f"{_SET_CONTACT}.")
        self._client = SearchClient(self._label, rate_limit, advice, operator=operator, login=address.login)
        self._candidates = _api_candidates(address, is_wikimedia)
        self._replies = ReplyCache(str(address))
        self._site: WikiSite | None = None
        self._lock = threading.Lock()

    @property
    def site(self) -> WikiSite:
        with self._lock:
            self._site = self._site or self._replies.fetch("site", WikiSite, self._find_site)
            return self._site

    def query(self, parameters: Mapping[str, str]) -> QueryResult:
        api = self.site.api

        def ask(patient: bool) -> QueryResult:
            return self._client.get(
                api,
                _request(parameters),
                lambda reply: QueryResult.model_validate(self._result(reply)),
                patient,
            )

        return self._replies.fetch(parameters, QueryResult, ask)

    def close(self) -> None:
        self._client.close()

    def _find_site(self, patient: bool) -> WikiSite:
        request = _request({"meta": "siteinfo", "siprop": "general|namespaces|namespacealiases|extensions"})
        for api in self._candidates:
            try:
                info = self._client.get(
                    api, request, lambda reply: _SiteInfo.model_validate(self._result(reply)), patient
                )
            except NotTheServiceError:
                if len(self._candidates) == 1:
                    raise
                continue
            names = [*info.namespaces.values(), *info.namespacealiases]
            return WikiSite(
                api=api,
                ranks_any_word=any(each.get("name") == "CirrusSearch" for each in info.extensions),
                content_namespaces=sorted({0, *(each.id for each in names if each.content is not None)}),
                unseen_namespaces=[each.name for each in names if str(each.id) in FILE_AND_CATEGORY_KEYS],
            )
        raise OutageError(f"No MediaWiki API answers at {self._address}. Give the URL of the wiki's api.php.")

    def _result(self, reply: Any) -> dict[str, Any]:
        """The API's errors come with the status 200."""
        envelope = _Envelope.model_validate(reply)
        if envelope.error is not None:
            code = str(envelope.error.get("code"))
            problem = f"reports the error {code[:60]!r}: {str(envelope.error.get('info'))[:200]!r}."
            if _PASSING_ERROR.search(code):
                raise BusyError(problem, MOST_LAG_SECONDS if code in ("maxlag", "ratelimited") else 0)
            raise OutageError(f"{self._label} {problem}")
        if envelope.query is None and envelope.batchcomplete is None:
            raise NotTheServiceError(f"{self._label} sent JSON of an unknown form.")
        result = envelope.query or {}
        if "search" in envelope.warnings and not (result.get("pages") or result.get("search")):
            raise BusyError(f"could not finish the search: {str(envelope.warnings['search'])[:200]!r}.")
        return result


@cache
def _wikimedia_limit(has_contact: bool) -> RateLimiter:
    """One for the whole process, as Wikimedia counts the requests to all its wikis together."""
    if has_contact:
        return RateLimiter(REQUESTS_A_MINUTE, 60, "Wikipedia's rate limit")
    return RateLimiter(ANONYMOUS_REQUESTS_A_MINUTE, 60, f"Wikipedia's rate limit. {_SET_CONTACT} to raise it")


def _api_candidates(address: ServiceAddress, is_wikimedia: bool) -> list[str]:
    """Where api.php usually is, given the address of a wiki or of one of its pages."""
    path = address.url.raw_path.decode().rstrip("/")
    if path.endswith("/api.php"):
        return [str(address)]
    root = _PAGE_IN_PATH.sub("", path)
    folders = ["/w"] if is_wikimedia else [root, f"{root}/w", path.rpartition("/")[0], "/w", ""]
    return [str(address.url.copy_with(path=f"{folder}/api.php")) for folder in dict.fromkeys(folders)]


def _request(parameters: Mapping[str, str]) -> dict[str, str]:
    return {"action": "query", "format": "json", "maxlag": str(MOST_LAG_SECONDS), **parameters}
