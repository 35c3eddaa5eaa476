"""Search tools that take any words, not an exact title."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import groupby

from weebill.answer.claims import words_lacking
from weebill.answer.evidence import Evidence
from weebill.kernel.episode import Action
from weebill.kernel.toolset import Outcome, Parameter, ToolSpec
from weebill.search.reranking import RERANKED, Rate, reranked
from weebill.search.source import Source
from weebill.search.statements import labelled, statements_of, terms_of

NOTHING_FOUND = "Nothing new was found."
TOP_PASSAGES = 3

SEARCH = ToolSpec("search", "Search the documents.", (Parameter("query"),), read_only=True)


def search(query: str) -> Action:
    return Action(tool=SEARCH.name, arguments={"query": query})


class _Search:
    tools: Sequence[ToolSpec] = (SEARCH,)

    def valid_actions(self) -> Sequence[ToolSpec]:
        return self.tools


class SentenceSearch(_Search):
    """Shows the best sentences of passages that have not been shown before."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence

    def step(self, action: Action) -> Outcome:
        found = self._evidence.search(str(action.arguments["query"]))
        by_passage = groupby(found, lambda statement: statement.passage)
        lines = [labelled(passage, " ".join(each.text for each in group)) for passage, group in by_passage]
        evidence = tuple(each.passage.cite(each.text) for each in found)
        return Outcome("\n".join(lines) or NOTHING_FOUND, evidence=evidence)


class ClaimSearch(SentenceSearch):
    """Also names the words of the claim that the best document lacks, which a small model fails to notice."""

    def step(self, action: Action) -> Outcome:
        is_first, outcome, shown = not self._evidence.shown, super().step(action), self._evidence.shown
        if not (is_first and shown):
            return outcome
        # Each of two documents may have half of a claim that neither makes.
        known = terms_of(each for each in shown if each.passage.title == shown[0].passage.title)
        return replace(
            outcome, observation=with_gaps(outcome.observation, self._evidence.question.text, known)
        )


def with_gaps(documents: str, claim: str, known: Collection[str]) -> str:
    """`known` are the terms of the first document."""
    if words := words_lacking(claim, known):
        return f"{documents}\nNot in the first document: {', '.join(words)}"
    return f"{documents}\nThe first document has every word of the claim."


class PassageSearch(_Search):
    """Shows the best passages whole."""

    def __init__(self, source: Source, rate: Rate | None = None) -> None:
        self._source, self._rate = source, rate

    def step(self, action: Action) -> Outcome:
        query = str(action.arguments["query"])
        hits = self._source.search(query, RERANKED if self._rate else TOP_PASSAGES)
        hits = reranked(self._rate, query, hits)[:TOP_PASSAGES] if self._rate else hits
        evidence = tuple(hit.cite(each.text) for hit in hits for each in statements_of(hit))
        return Outcome("\n".join(labelled(hit, hit.text) for hit in hits) or NOTHING_FOUND, evidence=evidence)
