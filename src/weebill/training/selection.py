"""Which of the trajectories that were grown are worth learning from."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from weebill.evaluation.metrics import bare_answer
from weebill.kernel.answers import normalise
from weebill.kernel.episode import Episode
from weebill.training.sources.runs import is_answered, reward_in

# The share of rewarded tasks that the threshold rises towards, halving the distance in each round.
_HIGHEST_QUANTILE = 0.6


@dataclass(frozen=True)
class Trajectory:
    """What selection needs of an episode, which may stay on disk."""

    run: int
    task: str
    reward: float | None
    length: int
    answer: str | None
    """Normalised. None unless it was given, and no source speaks against it."""

    @classmethod
    def of(cls, run: int, episode: Episode, labels: bool) -> "Trajectory":
        return cls(
            run,
            episode.id,
            reward_in(episode) if labels else None,
            len(episode.steps),
            normalise(bare_answer(episode) or "") if is_answered(episode) else None,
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


def select(trajectories: Sequence[Trajectory], round_number: int, keep: int) -> list[Trajectory]:
    """The best `keep` of each task: by reward, then the shorter, then the newer.

    Without rewards, those whose answer most of the task's trajectories share come first.
    """
    least = threshold(trajectories, round_number)
    votes = Counter((each.task, each.answer) for each in trajectories)
    kept: dict[str, list[Trajectory]] = {}
    for each in sorted(trajectories, key=lambda each: _merit(each, votes), reverse=True):
        is_good = (
            each.answer is not None if each.reward is None else least is not None and each.reward >= least
        )
        if is_good and len(kept.setdefault(each.task, [])) < keep:
            kept[each.task].append(each)
    return [each for task in sorted(kept) for each in kept[task]]


def _merit(each: Trajectory, votes: Mapping[tuple[str, str | None], int]) -> tuple[float, int, int]:
    return votes[each.task, each.answer] if each.reward is None else each.reward, -each.length, each.run
