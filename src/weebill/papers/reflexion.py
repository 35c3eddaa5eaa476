"""Reflexion (Shinn et al. 2023): after a failed attempt, put the lesson into words and try again."""

from weebill.kernel.episode import reward_of
from weebill.kernel.job import Job, Strategy
from weebill.kernel.settings import Settings
from weebill.papers import react

KEPT_LESSONS = 3


def solve(job: Job) -> None:
    run = job.run
    lessons: list[str] = []
    while True:
        policy = react.solve(job, lessons[-KEPT_LESSONS:])
        if _succeeded(job) or run.attempt == run.settings.attempts or run.spent():
            return
        lesson = policy.reflect(run)
        run.record(lesson)
        lessons += [lesson.thought] if lesson.thought else []
        run.next_attempt()
        if job.world:
            job.world.restart()


def _succeeded(job: Job) -> bool:
    """Without a reward or a `check`, only an attempt that gives no answer counts as failed."""
    episode = job.run.episode
    if job.world:
        return reward_of(episode) == 1
    return episode.answer is not None and (job.check is None or job.check(episode))


REFLEXION = Strategy(
    "reflexion",
    Settings(max_steps=6, attempts=3),
    solve,
    uses_check=True,
    in_a_world={"thoughts": "sparse", "early_stop": True},
)
