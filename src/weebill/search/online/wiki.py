"""Wikipedia, or any other MediaWiki, as a source."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from weebill.search.names import names_in
from weebill.search.online.address import ServiceAddress
from weebill.search.online.keywords import keywords, rarest_words
from weebill.search.online.remote import RemoteSource
from weebill.search.online.wiki_api import Article, QueryResult, WikiApi
from weebill.search.online.wiki_passages import best_passages, passages_of
from weebill.search.readers.decoding import clean
from weebill.search.readers.page import one_line
from weebill.search.source import Passage
from weebill.search.words import content_terms

PAGES_A_SEARCH = 5

_LONGEST_QUERY = 300
_LONGEST_TITLE_BYTES = 255
_MOST_WORDS, _MOST_REQUIRED_WORDS, _MOST_VOTING_WORDS = 12, 3, 6
_MOST_NAMED_PAGES = 2
_VOTES_A_WORD = 50
# No title holds these. To the API, `|` parts several titles, and `C#` is the page `C`.
_NEVER_IN_A_TITLE = re.compile(r"[#<>\[\]|{}\x00-\x1f\x7f]")
# A wiki that lacks TextExtracts only warns of the parameters that it doesn't know.
_WHOLE_PAGES = {
    "prop": "extracts|info|pageprops|revisions",
    "explaintext": "1",
    "inprop": "url",
    "ppprop": "disambiguation",
    "rvprop": "content",
    "rvslots": "main",
    "redirects": "1",
}
# Of several pages, TextExtracts gives only the introductions.
_SEVERAL_PAGES = {**_WHOLE_PAGES, "exintro": "1", "exlimit": "max"}


class WikiSource(RemoteSource):
    """A search fetches the wiki's best few pages whole, in one request, and ranks their passages here."""

    def __init__(self, address: ServiceAddress) -> None:
        super().__init__(str(address))
        self._api = WikiApi(address)

    def close(self) -> None:
        self._api.close()

    def _page(self, title: str) -> list[Passage]:
        """The exact title or its redirect, or else another letter case. Never a page that is only alike."""
        title = one_line(clean(title))
        if not title or _NEVER_IN_A_TITLE.search(title) or len(title.encode()) > _LONGEST_TITLE_BYTES:
            return []
        near = {"list": "search", "srwhat": "nearmatch", "srsearch": title, "srprop": ""}
        found = self._api.query({**_WHOLE_PAGES, "titles": title, "converttitles": "1", **near})
        if not self._articles(found) and (
            others := [hit.title for hit in found.search if hit.title != title]
        ):
            found = self._api.query({**_WHOLE_PAGES, "titles": others[0]})
        return [passage for article in self._articles(found)[:1] for passage in self._passages(article)]

    def _search(self, query: str) -> list[Passage]:
        words = rarest_words(keywords(query), _MOST_WORDS, _LONGEST_QUERY, gap=len(" OR "))
        if not words:
            return []
        articles = self._matching(words)
        # A list of other pages' titles answers no question, unless there is nothing else.
        articles = [each for each in articles if "disambiguation" not in each.pageprops] or articles
        titles = [each.title for each in articles]
        pages = [self._passages(each) for each in articles]
        for name in self._names_without_page(query, titles):
            if (page := self.page(name)) and page[0].title not in titles:
                titles.append(page[0].title)
                pages.insert(0, page)
        return best_passages(query, pages)

    def _matching(self, words: Sequence[str]) -> list[Article]:
        """A wiki finds only pages that hold every word, and hardly any page holds all of a question."""
        if not self._api.site.ranks_any_word:
            return self._hits(" ".join(words)) or (self._voted(words) if len(words) > 1 else [])
        strict = self._hits(" ".join(words)) if len(words) <= _MOST_REQUIRED_WORDS else []
        return strict or (self._hits(" OR ".join(words)) if len(words) > 1 else [])

    def _hits(self, search: str) -> list[Article]:
        asked = {f"g{name}": value for name, value in self._text_search(search, PAGES_A_SEARCH).items()}
        # With rewrites, a search that finds nothing is run again with the spelling corrected.
        found = self._api.query({**_SEVERAL_PAGES, "generator": "search", "gsrenablerewrites": "1", **asked})
        return sorted(self._articles(found), key=lambda article: article.index)

    def _voted(self, words: Sequence[str]) -> list[Article]:
        """In place of `OR`: each word votes for its pages, and the fewer it has, the more they get."""
        votes: defaultdict[str, float] = defaultdict(float)
        for word in rarest_words(words, _MOST_VOTING_WORDS, _LONGEST_QUERY):
            hits = self._api.query({"list": "search", **self._text_search(word, _VOTES_A_WORD)}).search
            for hit in hits:
                is_in_title = set(content_terms(word)) <= set(content_terms(hit.title))
                votes[hit.title] += len(hits) ** -0.25 + is_in_title
        titles = sorted(votes, key=lambda title: -votes[title])[:PAGES_A_SEARCH]
        found = self._api.query({**_SEVERAL_PAGES, "titles": "|".join(titles)}) if titles else QueryResult()
        return sorted(self._articles(found), key=lambda article: -votes[article.title])

    def _text_search(self, search: str, limit: int) -> Mapping[str, str]:
        namespaces = "|".join(map(str, self._api.site.content_namespaces))
        return {
            "srsearch": search,
            "srwhat": "text",
            "srnamespace": namespaces,
            "srlimit": str(limit),
            "srprop": "",
        }

    def _names_without_page(self, query: str, titles: Sequence[str]) -> list[str]:
        """The query's names whose own pages the search missed. Each costs a request."""
        names = names_in(query[:_LONGEST_QUERY])
        # Beside a longer name, a single word is more often "American" or "March".
        names = [name for name in names if " " in name] or names
        held = [set(content_terms(title.partition(" (")[0])) for title in titles]
        missing = [name for name in names if set(content_terms(name)) not in held][:_MOST_NAMED_PAGES]
        # A plain search may not even put an exact title first.
        return missing if self._api.site.ranks_any_word or query in titles else [*missing, query]

    def _articles(self, found: QueryResult) -> list[Article]:
        return [
            each
            for each in found.pages.values()
            if each.pageid
            and each.ns in self._api.site.content_namespaces
            and each.contentmodel == "wikitext"
        ]

    def _passages(self, article: Article) -> list[Passage]:
        return passages_of(article, self._api.host, self._api.site.unseen_namespaces)
