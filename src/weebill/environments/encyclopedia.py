"""The ReAct paper's way to read a source: open a page by its exact title, then look for a word in it."""

from collections.abc import Sequence

from weebill.core.episode import Action, Citation
from weebill.core.toolset import Outcome, Parameter, ToolSpec
from weebill.retrieval.sentences import split_sentences
from weebill.retrieval.source import Source

OPENING_SENTENCES = 5
SIMILAR_TITLES = 5

SEARCH = ToolSpec(
    "search",
    "Open the page with exactly this title and show how it begins, or else list similar titles.",
    (Parameter("query"),),
    read_only=True,
)
LOOKUP = ToolSpec(
    "lookup",
    "Show the next sentence of the open page that holds the keyword.",
    (Parameter("keyword"),),
    read_only=True,
)


class Encyclopedia:
    """A search that misses leaves the open page and its lookup as they were."""

    tools: Sequence[ToolSpec] = (SEARCH, LOOKUP)

    def __init__(self, source: Source) -> None:
        self._source = source
        self._page: list[Citation] = []
        self._keyword: str | None = None
        self._shown_matches = 0

    def valid_actions(self) -> Sequence[ToolSpec]:
        return self.tools if self._page else (SEARCH,)

    def step(self, action: Action) -> Outcome:
        if action.tool == SEARCH.name:
            return self._search(str(action.arguments["query"]).strip())
        return self._lookup(str(action.arguments["keyword"]).strip())

    def _search(self, title: str) -> Outcome:
        passages = self._source.page(title) or self._source.page(title.strip("\"'"))
        if not passages:
            titles = dict.fromkeys(hit.title for hit in self._source.search(title, 4 * SIMILAR_TITLES))
            return Outcome(f"No page is called {title}. Similar: {list(titles)[:SIMILAR_TITLES]}")
        self._page = [each.cite(sentence) for each in passages for sentence in split_sentences(each.text)]
        self._keyword = None
        opening = tuple(self._page[:OPENING_SENTENCES])
        return Outcome(" ".join(sentence.quote for sentence in opening), evidence=opening)

    def _lookup(self, keyword: str) -> Outcome:
        if not self._page:
            return Outcome("No page is open. Search first.")
        if keyword != self._keyword:
            self._keyword, self._shown_matches = keyword, 0
        matches = [sentence for sentence in self._page if keyword.casefold() in sentence.quote.casefold()]
        if self._shown_matches >= len(matches):
            return Outcome(f"No more results in {self._page[0].title}.")
        match = matches[self._shown_matches]
        self._shown_matches += 1
        return Outcome(f"(Result {self._shown_matches} / {len(matches)}) {match.quote}", evidence=(match,))
