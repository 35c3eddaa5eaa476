"""The baseline to beat: the question's top three passages, and one answer."""

from weebill.answer.search_tools import PassageSearch
from weebill.answer.searching import SearchFirst, fitting_policy, search
from weebill.kernel.episode import Action, Step
from weebill.kernel.job import Job, Strategy
from weebill.kernel.loop import run_loop
from weebill.kernel.settings import Settings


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
