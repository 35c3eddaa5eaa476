"""Which of the trajectories that were grown are worth learning from."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from weebill.evaluation.metrics import bare_answer
from weebill.kernel.answers import normalise
from weebill.kernel.episode import Episode
from weebill.models.quoter import is_quoter
from weebill.training.planning import is_planned
from weebill.training.sources.runs import is_answered, is_inexact, reward_in

# The share of rewarded tasks that the threshold rises towards, halving the distance in each round.
_HIGHEST_QUANTILE = 0.6
_AS_LIKELY_AS_NOT = 0.5


@dataclass(frozen=True)
class Trajectory:
    """What selection needs of an episode, which may stay on disk."""

    run: int
    task: str
    reward: float | None
    length: int
    answer: str | None
    """Normalised. None unless it was given, and no source speaks against it."""
    confidence: float = 1.0
    """The checker's, where there is one."""
    can_teach: bool = True
    """If not, it only votes."""
    is_inexact: bool = False

    @classmethod
    def of(cls, run: int, episode: Episode, labels: bool) -> "Trajectory":
        answer = episode.value or bare_answer(episode)
        return cls(
            run,
            episode.id,
            reward_in(episode) if labels else None,
            len(episode.steps),
            normalise(answer or "") if is_answered(episode) else None,
            1.0 if episode.confidence is None else episode.confidence,
            not is_quoter(episode.model) or is_planned(episode),
            labels and is_inexact(episode),
        )


def threshold(trajectories: Sequence[Trajectory], round_number: int) -> float | None:
    """The least reward that is kept. The worst that was seen never is, unless all are as good and above 0."""
    best: dict[str, float] = {}
    rewards = set()
    for each in trajectories:
        if each.reward is not None:
            rewards.add(each.reward)
            best[each.task] = max(best.get(each.task, each.reward), each.reward)
    floor = min(rewards) if len(rewards) > 1 else 0
    above = sorted(reward for reward in best.values() if reward > floor)
    quantile = _HIGHEST_QUANTILE * (1 - 0.5 ** (round_number - 1))
    return above[int(quantile * len(above))] if above else None


def ranked(trajectories: Sequence[Trajectory]) -> list[Trajectory]:
    """The best first: by reward, then the surer, the shorter and the newer.

    Without a reward, each of a task's trajectories votes for its answer, with the checker's confidence.
    """
    votes: defaultdict[tuple[str, str | None], float] = defaultdict(float)
    for each in trajectories:
        votes[each.task, each.answer] += each.confidence * (each.answer is not None)

    def merit(each: Trajectory) -> tuple[float, ...]:
        first = votes[each.task, each.answer] if each.reward is None else each.reward
        return first, each.confidence, -each.length, each.run

    return sorted(trajectories, key=merit, reverse=True)


def select(trajectories: Sequence[Trajectory], round_number: int, keep: int) -> list[Trajectory]:
    """The best `keep` of each task. Without rewards, only likely ones with the answer that won the vote."""
    least = threshold(trajectories, round_number)
    kept: defaultdict[str, list[Trajectory]] = defaultdict(list)
    elected: dict[str, str | None] = {}
    for each in ranked(trajectories):
        if each.reward is None:
            has_won = each.answer is not None and elected.setdefault(each.task, each.answer) == each.answer
            is_good = has_won and each.confidence >= _AS_LIKELY_AS_NOT
        else:
            is_good = least is not None and each.reward >= least
        if is_good and each.can_teach and len(kept[each.task]) < keep:
            kept[each.task].append(each)
    return [each for task in sorted(kept) for each in kept[task]]
