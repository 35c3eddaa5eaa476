"""Search tools that take any words, not an exact title."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from string import punctuation

from weebill.answer.evidence import Evidence, terms_of
from weebill.answer.excerpts import Excerpt
from weebill.kernel.episode import Action
from weebill.kernel.toolset import Outcome, Parameter, ToolSpec
from weebill.models.encoders import rate
from weebill.search.source import Source, labelled
from weebill.search.words import content_terms, terms

NOTHING_FOUND = "Nothing new was found."
TOP_PASSAGES, _RERANKED = 3, 12

SEARCH = ToolSpec("search", "Search the documents.", (Parameter("query"),), read_only=True)


def search(query: str) -> Action:
    return Action(tool=SEARCH.name, arguments={"query": query})


class _Search:
    tools: Sequence[ToolSpec] = (SEARCH,)

    def valid_actions(self) -> Sequence[ToolSpec]:
        return self.tools


class ExcerptSearch(_Search):
    """Shows the best excerpts that have not been shown before."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence

    def step(self, action: Action) -> Outcome:
        found = self._evidence.search(str(action.arguments["query"]))
        return _showing([each.excerpt for each in found])


class ClaimSearch(ExcerptSearch):
    """Also names the words of the claim that the best document lacks, which a small model fails to notice."""

    def step(self, action: Action) -> Outcome:
        is_first, outcome = not self._evidence.leads, super().step(action)
        shown = [each.excerpt for each in self._evidence.leads]
        if not (is_first and shown):
            return outcome
        # Each of two documents may have half of a claim that neither makes.
        known = terms_of(each for each in shown if each.passage.title == shown[0].passage.title)
        return replace(outcome, observation=with_gaps(outcome.observation, self._evidence.question, known))


def with_gaps(documents: str, claim: str, known: Collection[str]) -> str:
    """`known` are the terms of the first document."""
    lacking = set(content_terms(claim)).difference(known)
    written = (word.strip(punctuation + "“”‘’") for word in claim.split())
    if words := dict.fromkeys(word for word in written if lacking.intersection(terms(word))):
        return f"{documents}\nNot in the first document: {', '.join(words)}"
    return f"{documents}\nThe first document has every word of the claim."


class PassageSearch(_Search):
    """Shows the best passages whole."""

    def __init__(self, source: Source, reranks: bool = False) -> None:
        self._source, self._reranks = source, reranks

    def step(self, action: Action) -> Outcome:
        query = str(action.arguments["query"])
        hits = [
            Excerpt.whole(hit)
            for hit in self._source.search(query, _RERANKED if self._reranks else TOP_PASSAGES)
        ]
        hits = [each for each in hits if each.positions]
        if self._reranks:
            hits.sort(key=lambda each: -rate(query, [each.labelled])[0])
        return _showing(hits[:TOP_PASSAGES])


def _showing(excerpts: Sequence[Excerpt]) -> Outcome:
    lines = [labelled(each.passage, each.text) for each in excerpts]
    evidence = tuple(sentence.cite() for each in excerpts for sentence in each.sentences)
    return Outcome("\n".join(lines) or NOTHING_FOUND, evidence=evidence)
