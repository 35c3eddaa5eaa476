"""Reflexion (Shinn et al. 2023): after a failed attempt, put the lesson into words and try again."""

from weebill.core.settings import Settings
from weebill.strategies import react
from weebill.strategies.job import Job, Strategy

KEPT_LESSONS = 3


def solve(job: Job) -> None:
    """Without a `check`, only an attempt that gives no answer counts as failed."""
    run = job.run
    lessons: list[str] = []
    while True:
        policy = react.solve(job, lessons[-KEPT_LESSONS:])
        succeeded = run.episode.answer is not None and (job.check is None or job.check(run.episode))
        if succeeded or run.attempt == run.settings.attempts or run.spent():
            return
        lesson = policy.reflect(run)
        run.record(lesson)
        lessons += [lesson.thought] if lesson.thought else []
        run.next_attempt()


REFLEXION = Strategy("reflexion", Settings(max_steps=6, attempts=3), solve, uses_check=True)
