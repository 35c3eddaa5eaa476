"""The ReAct paper's way to read a source: open a page by its exact title, then look for a word in it."""

from collections.abc import Sequence

from weebill.kernel.episode import Action, Citation
from weebill.kernel.toolset import Outcome, Parameter, ToolSpec
from weebill.search.sentences import split_sentences
from weebill.search.source import Passage, Source

OPENING_SENTENCES = 5
SIMILAR_TITLES = 5
SHOWN_SNIPPETS = 3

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
    """A search that finds nothing to read leaves the open page and its lookup as they were."""

    tools: Sequence[ToolSpec] = (SEARCH, LOOKUP)

    def __init__(self, source: Source) -> None:
        self._source = source
        self._page: list[Citation] = []
        self._page_name = ""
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
            return self._miss(title)
        self._open(passages, passages[0].title)
        opening = tuple(self._page[:OPENING_SENTENCES])
        return Outcome(" ".join(sentence.quote for sentence in opening), evidence=opening)

    def _miss(self, title: str) -> Outcome:
        hits = self._source.search(title, 4 * SIMILAR_TITLES)
        similar = list(dict.fromkeys(hit.title for hit in hits if not hit.is_snippet))[:SIMILAR_TITLES]
        snippets = [hit for hit in hits if hit.is_snippet]
        missed = f"No page is called {title}. Similar: {similar}"
        if not snippets:
            return Outcome(missed)
        # The web has no titles to open, so its results together serve as the page.
        self._open(snippets, "the search results")
        shown = snippets[:SHOWN_SNIPPETS]
        lines = [f"{each.title}: {each.text}" for each in shown]
        return Outcome("\n".join([missed, *lines] if similar else lines), evidence=tuple(_sentences(shown)))

    def _open(self, passages: Sequence[Passage], name: str) -> None:
        self._page, self._page_name, self._keyword = _sentences(passages), name, None

    def _lookup(self, keyword: str) -> Outcome:
        if not self._page:
            return Outcome("No page is open. Search first.")
        if keyword != self._keyword:
            self._keyword, self._shown_matches = keyword, 0
        matches = [sentence for sentence in self._page if keyword.casefold() in sentence.quote.casefold()]
        if self._shown_matches >= len(matches):
            return Outcome(f"No more results in {self._page_name}.")
        match = matches[self._shown_matches]
        self._shown_matches += 1
        return Outcome(f"(Result {self._shown_matches} / {len(matches)}) {match.quote}", evidence=(match,))


def _sentences(passages: Sequence[Passage]) -> list[Citation]:
    return [each.cite(sentence) for each in passages for sentence in split_sentences(each.text)]
