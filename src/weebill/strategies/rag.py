"""The baseline to beat: the question's top three passages, and one answer."""

from weebill.core.episode import Action, Step
from weebill.core.loop import run_loop
from weebill.core.settings import Settings
from weebill.environments.reading import PassageSearch
from weebill.strategies.job import Job, Strategy
from weebill.strategies.searching import SearchFirst, fitting_policy, search


def solve(job: Job) -> None:
    assert job.source is not None
    environment = job.environment(PassageSearch(job.source, job.rate))

    def opening(steps: list[Step]) -> Action | None:
        if not steps:
            return search(job.query)
        return None if steps[0].evidence or job.tools else job.giving_up

    run_loop(job.run, SearchFirst(opening, fitting_policy(job, environment)), environment)


RAG = Strategy(
    "rag", Settings(thoughts="none", constrain=True, force_answer=True, max_steps=2), solve, needs_source=True
)
