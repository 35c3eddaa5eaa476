"""Self-consistency: sample many chains of thought, and take the answer that most of them reach."""

from collections import Counter

from weebill.kernel.answers import normalise
from weebill.kernel.episode import Step
from weebill.kernel.finish import finish_with
from weebill.kernel.job import Job, Strategy
from weebill.kernel.loop import take_step
from weebill.kernel.settings import Settings
from weebill.papers.cot import memory_policy

SAMPLES, TEMPERATURE = 21, 0.7
_BATCH = 4


def solve(job: Job) -> int:
    """Returns the winner's votes. A tie goes to the answer that was reached first."""
    run, policy = job.run, memory_policy(job)
    answers: list[str] = []
    limit = None
    at_once = _BATCH if hasattr(job.model, "generate_many") else 1
    while (wanted := run.settings.samples - len(run.steps)) and not (limit := run.spent()):
        # No sample sees another, so all share one prompt, which stays in the cache.
        temperature = run.settings.temperature or TEMPERATURE
        for step in policy.samples(run, job.finish.tools, temperature, min(wanted, at_once)):
            if step.action:
                outcome = job.finish.step(step.action)
                step.error = outcome.error
                answers += [outcome.answer] if outcome.answer is not None else []
            step.observation = step.error or "Counted."
            run.record(step)

    if not answers:
        run.episode.end = limit or "not_found"
        return 0
    winner, votes = Counter(map(normalise, answers)).most_common(1)[0]
    answer = next(each for each in answers if normalise(each) == winner)
    tally = f"{votes} of {len(run.steps)} samples agree."
    take_step(run, Step(kind="vote", thought=tally, action=finish_with(answer)), job.finish)
    run.episode.end = limit or "finished"
    return votes


COT_SC = Strategy("cot-sc", Settings(samples=SAMPLES, max_tokens=16384), solve)
