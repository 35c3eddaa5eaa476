"""One attempt at a task in an environment. The strategies differ there only in their options."""

from collections.abc import Sequence

from weebill.kernel.episode import Step
from weebill.kernel.policy import ModelPolicy
from weebill.kernel.run import Run, loop
from weebill.worlds.prompts import playing_format
from weebill.worlds.world import TRIED, World

_MOST_REFUSALS_IN_A_ROW = 2


def play(run: Run, world: World, lessons: Sequence[str] = ()) -> ModelPolicy:
    """The policy is returned so that the model can be asked about what it did."""
    policy = ModelPolicy(playing_format(run, world, lessons))
    run.is_stuck = _is_stuck
    loop(run, policy, world)
    return policy


def _is_stuck(steps: Sequence[Step]) -> bool:
    recent = [step for step in steps if step.action][-_MOST_REFUSALS_IN_A_ROW:]
    return sum(step.error == TRIED for step in recent) == _MOST_REFUSALS_IN_A_ROW
