"""The default: code does what small models do badly, and the model chooses only among valid actions.

A small model searches worse than the question itself does. So over documents, code searches for the question,
follows the most promising name that this turns up, and leaves the model the reading.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from weebill.core.environment import FINISH, Environment, Outcome, ToolSpec
from weebill.core.episode import Action, Step
from weebill.core.grammar import Choice
from weebill.core.loop import run_loop
from weebill.core.settings import Settings
from weebill.environments.finish import NOT_FOUND
from weebill.environments.reading import SentenceSearch
from weebill.retrieval.evidence import Evidence
from weebill.retrieval.question import wants_yes_or_no
from weebill.strategies.job import Job, Strategy
from weebill.strategies.searching import SearchFirst, answering_policy, give_up, search


def solve(job: Job) -> None:
    evidence = Evidence(job.source, job.query) if job.source else None
    environment = _Guided(job, job.environment(SentenceSearch(evidence) if evidence else None))

    def opening(steps: list[Step]) -> Action | None:
        if evidence is None:
            return None
        if not steps:
            return search(job.query)
        if evidence.is_beside_the_point():
            return None if job.tools else give_up()
        lead = evidence.lead() if len(steps) == 1 else None
        return search(lead) if lead else None

    run_loop(job.run, SearchFirst(opening, answering_policy(job, environment)), environment)


@dataclass(frozen=True)
class _Guided:
    """Narrows what is valid to what is sensible."""

    job: Job
    whole: Environment

    @property
    def tools(self) -> Sequence[ToolSpec]:
        return self.whole.tools

    def valid_actions(self) -> Sequence[ToolSpec]:
        job, valid = self.job, self.whole.valid_actions()
        if (
            job.source
            and not job.tools
            and not job.finish.output_type
            and wants_yes_or_no(job.run.episode.task)
        ):
            answer = replace(job.finish.spec.parameters[0], rule=Choice(("yes", "no", NOT_FOUND)))
            return [replace(tool, parameters=(answer,)) if tool.name == FINISH else tool for tool in valid]
        return valid

    def step(self, action: Action) -> Outcome:
        return self.whole.step(action)


GUIDED = Strategy(
    "guided",
    Settings(thoughts="none", reiterate=True, early_stop=True, constrain=True, force_answer=True),
    solve,
)
