"""The default: code does what small models do badly, and the model chooses only among valid actions.

A small model searches worse than the question itself does. So over documents, code searches for the question,
follows the most promising name that this turns up, and leaves the model the reading.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from weebill.answer.evidence import CLAIM_CHARACTERS, FIRST_CHARACTERS, Evidence
from weebill.answer.search_tools import ClaimSearch, SentenceSearch, with_gaps
from weebill.answer.searching import SearchFirst, fitting_policy, search
from weebill.answer.sufficiency import is_beside_the_point, is_to_the_point
from weebill.answer.task_types import CLAIM, QUESTION
from weebill.kernel.answering import LONGEST_ANSWER, without_declining
from weebill.kernel.episode import Action, Step
from weebill.kernel.finish import NOT_FOUND
from weebill.kernel.grammar import Choice, Rule, Text
from weebill.kernel.job import Job, Strategy
from weebill.kernel.loop import run_loop
from weebill.kernel.settings import Settings
from weebill.kernel.toolset import FINISH, Outcome, Toolset, ToolSpec
from weebill.search.question import wants_yes_or_no
from weebill.search.words import terms
from weebill.workspace import strategy as editing
from weebill.worlds import strategy as acting

_CLAIM_WITH_GAPS = replace(
    CLAIM,
    readings=tuple(
        (with_gaps(text, claim, terms(text)), claim, label) for text, claim, label in CLAIM.readings
    ),
)


def solve(job: Job) -> None:
    if job.world:
        acting.solve(job, job.world)
    elif job.workspace:
        editing.solve(job)
    else:
        _answer(job)


def _answer(job: Job) -> None:
    room, searcher = FIRST_CHARACTERS, SentenceSearch
    if job.task_type is CLAIM:
        job, room, searcher = replace(job, task_type=_CLAIM_WITH_GAPS), CLAIM_CHARACTERS, ClaimSearch
    evidence = Evidence(job.source, job.query, job.rate, room) if job.source else None
    environment = _Guided(job, evidence, job.environment(searcher(evidence) if evidence else None))

    def opening(steps: list[Step]) -> Action | None:
        if evidence is None:
            return None
        if not steps:
            return search(job.query)
        if is_beside_the_point(evidence):
            return None if job.tools else job.giving_up
        # A claim names all that it is about, so a second search adds text and seldom a page that matters.
        lead = evidence.lead() if len(steps) == 1 and job.task_type is QUESTION else None
        return search(lead) if lead else None

    run_loop(job.run, job.steered(SearchFirst(opening, fitting_policy(job, environment))), environment)


@dataclass(frozen=True)
class _Guided:
    """Narrows what is valid to what is sensible."""

    job: Job
    evidence: Evidence | None
    whole: Toolset

    @property
    def tools(self) -> Sequence[ToolSpec]:
        return self.whole.tools

    def valid_actions(self) -> Sequence[ToolSpec]:
        job, valid = self.job, self.whole.valid_actions()
        if self.evidence is None or job.task_type is not QUESTION or job.tools or job.finish.output_type:
            return valid
        rule = _answers(job.run.episode.task, may_decline=not is_to_the_point(self.evidence))
        answer = replace(job.finish.spec.parameters[0], rule=rule)
        return [replace(tool, parameters=(answer,)) if tool.name == FINISH else tool for tool in valid]

    def step(self, action: Action) -> Outcome:
        return self.whole.step(action)


def _answers(question: str, may_decline: bool) -> Rule:
    """A small model often says "not found" with the answer in front of it, if the wording differs at all."""
    rule = Choice(("yes", "no", NOT_FOUND)) if wants_yes_or_no(question) else Text(LONGEST_ANSWER)
    return rule if may_decline else without_declining(rule)


GUIDED = Strategy(
    "guided",
    Settings(thoughts="none", early_stop=True, constrain=True, force_answer=True),
    solve,
    # Shown a list of valid commands, a small model follows the list instead of the task.
    in_a_world={"reiterate": True},
    reading_window=2048,
)
