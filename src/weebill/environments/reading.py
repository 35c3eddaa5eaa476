"""Search tools that take any words, not an exact title."""

from collections.abc import Sequence
from itertools import groupby

from weebill.core.episode import Action
from weebill.core.toolset import Outcome, Parameter, ToolSpec
from weebill.retrieval.evidence import Evidence
from weebill.retrieval.source import Passage, Source
from weebill.retrieval.statements import statements_of, subject_of

NOTHING_FOUND = "Nothing new was found."
TOP_PASSAGES = 3

SEARCH = ToolSpec("search", "Search the documents.", (Parameter("query"),), read_only=True)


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
        lines = [_labelled(passage, " ".join(each.text for each in group)) for passage, group in by_passage]
        evidence = tuple(each.passage.cite(each.text) for each in found)
        return Outcome("\n".join(lines) or NOTHING_FOUND, evidence=evidence)


class PassageSearch(_Search):
    """Shows the best passages whole."""

    def __init__(self, source: Source) -> None:
        self._source = source

    def step(self, action: Action) -> Outcome:
        hits = self._source.search(str(action.arguments["query"]), TOP_PASSAGES)
        evidence = tuple(hit.cite(each.text) for hit in hits for each in statements_of(hit))
        return Outcome(
            "\n".join(_labelled(hit, hit.text) for hit in hits) or NOTHING_FOUND, evidence=evidence
        )


def _labelled(passage: Passage, text: str) -> str:
    """The text after its subject, unless it names that itself."""
    subject = subject_of(passage)
    return text if subject.partition(" (")[0].casefold() in text.casefold() else f"{subject}: {text}"
