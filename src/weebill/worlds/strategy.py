"""One attempt at a task in an environment. The strategies differ there only in their settings."""

from collections.abc import Sequence
from dataclasses import replace

from weebill.kernel.environment import Environment
from weebill.kernel.episode import Step
from weebill.kernel.job import Job, Strategy
from weebill.kernel.loop import run_loop
from weebill.kernel.settings import Settings
from weebill.worlds.game_log import INSTRUCTIONS, GameLog, GameLogPolicy
from weebill.worlds.prompts import PlayPolicy, Playthrough, describe_play
from weebill.worlds.world import TRIED, World

_DEFAULT_STEPS, _REPLY_TOKENS = 30, 128
_MOST_REFUSALS_IN_A_ROW = 2


def defaults(strategy: Strategy, environment: Environment) -> Settings:
    """Only the environment can end a task, so no answer is ever asked for."""
    steps = getattr(environment, "max_steps", _DEFAULT_STEPS)
    changes = strategy.in_a_world or {}
    return strategy.settings.changed(
        max_steps=steps, reply_tokens=_REPLY_TOKENS, force_answer=False, **changes
    )


def solve(job: Job, world: World, lessons: Sequence[str] = ()) -> PlayPolicy:
    """The policy is returned so that the model can be asked about what it did."""
    thoughts = job.run.settings.thoughts
    if job.run.settings.terse:
        log = replace(job.transcript(GameLog, INSTRUCTIONS), lessons=lessons)
        policy: PlayPolicy = GameLogPolicy(job.model, log, world.tools, lambda: world.commands)
    else:
        layout = job.transcript(Playthrough, describe_play(world.instructions, thoughts))
        layout = replace(layout, task_label="Task", lessons=lessons)
        examples = tuple(layout.worked(each, thoughts) for each in world.start.examples if each.moves)
        policy = PlayPolicy(
            job.model, replace(layout, examples=examples), world.tools, lambda: world.commands
        )
    run_loop(job.run, job.steered(policy), world, _is_stuck)
    return policy


def _is_stuck(steps: Sequence[Step]) -> bool:
    recent = [step for step in steps if step.action][-_MOST_REFUSALS_IN_A_ROW:]
    return sum(step.error == TRIED for step in recent) == _MOST_REFUSALS_IN_A_ROW
