"""`guided` and `rag` over sources: code does the searching, and leaves the model the reading.

A small model searches worse than the question itself does.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from weebill.answer.evidence import CLAIM_CHARACTERS, FIRST_CHARACTERS, Evidence
from weebill.answer.follow_ups import with_context
from weebill.answer.prompts import reading_format
from weebill.answer.search_tools import ClaimSearch, PassageSearch, SentenceSearch, search
from weebill.answer.sufficiency import is_beside_the_point, is_to_the_point
from weebill.kernel.answering import LONGEST_ANSWER
from weebill.kernel.episode import Action, Step
from weebill.kernel.finish import NOT_FOUND
from weebill.kernel.grammar import Choice, Rule, Text
from weebill.kernel.policy import ModelPolicy, without_declining
from weebill.kernel.run import Policy, Run, loop
from weebill.kernel.task_types import CLAIM, QUESTION
from weebill.kernel.toolset import FINISH, Outcome, Toolset, ToolSpec
from weebill.models.encoders import rate
from weebill.search.question import wants_yes_or_no
from weebill.search.source import Source
from weebill.tools import strategy as calling


def guided(run: Run, source: Source) -> None:
    """Search for the question, then for the most promising name that this turns up, and read."""
    query, is_claim = with_context(run.task, run.history), run.task_type is CLAIM
    room, searcher = (CLAIM_CHARACTERS, ClaimSearch) if is_claim else (FIRST_CHARACTERS, SentenceSearch)
    evidence = Evidence(source, query, rate if run.spec.rerank else None, room)
    tools = _Guided(run, evidence, run.toolset(searcher(evidence)))
    with run.until_ended():
        run.act(search(query), tools)
        # A claim names all that it is about, so a second search adds text and seldom a page that matters.
        if not (is_claim or is_beside_the_point(evidence)) and (lead := evidence.lead()):
            run.act(search(lead), tools)
    if run.tools:
        calling.guided(run, tools)
        return
    reader = ModelPolicy(reading_format(run, tools.tools, names_gaps=is_claim))
    loop(run, _Declining(lambda: is_beside_the_point(evidence), reader), tools)


def rag(run: Run, source: Source) -> None:
    """The baseline to beat: the question's top three passages, and one answer."""
    tools = run.toolset(PassageSearch(source, rate if run.spec.rerank else None))
    found = run.act(search(with_context(run.task, run.history)), tools)
    loop(run, _Declining(lambda: not found.evidence, ModelPolicy(reading_format(run, tools.tools))), tools)


@dataclass(frozen=True)
class _Declining:
    """With nothing to read and no tool to call, the model is not asked."""

    found_nothing: Callable[[], bool]
    reader: Policy

    def choose(self, run: Run, valid: Sequence[ToolSpec]) -> Step:
        return Step(action=run.giving_up) if self._gives_up(run) else self.reader.choose(run, valid)

    def conclude(self, run: Run, finish: ToolSpec) -> Step:
        if self._gives_up(run):
            return Step(kind="answer", action=run.giving_up)
        return self.reader.conclude(run, finish)

    def _gives_up(self, run: Run) -> bool:
        return not run.tools and self.found_nothing()


@dataclass(frozen=True)
class _Guided:
    """Narrows what is valid to what is sensible."""

    run: Run
    evidence: Evidence
    whole: Toolset

    @property
    def tools(self) -> Sequence[ToolSpec]:
        return self.whole.tools

    def valid_actions(self) -> Sequence[ToolSpec]:
        run, valid = self.run, self.whole.valid_actions()
        if run.task_type is not QUESTION or run.tools or run.spec.output_type:
            return valid
        rule = _answers(run.task, may_decline=not is_to_the_point(self.evidence))
        answer = replace(run.finish.spec.parameters[0], rule=rule)
        return [replace(tool, parameters=(answer,)) if tool.name == FINISH else tool for tool in valid]

    def step(self, action: Action) -> Outcome:
        return self.whole.step(action)


def _answers(question: str, may_decline: bool) -> Rule:
    """A small model often says "not found" with the answer in front of it, if the wording differs at all."""
    rule = Choice(("yes", "no", NOT_FOUND)) if wants_yes_or_no(question) else Text(LONGEST_ANSWER)
    return rule if may_decline else without_declining(rule)
