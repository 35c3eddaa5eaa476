"""Play an environment at random, to find where it breaks the protocol."""

import random
import re
from contextlib import closing
from itertools import islice

from weebill.kernel.environment import Environment, EnvironmentSource
from weebill.kernel.errors import InputError, OutageError
from weebill.worlds.pool import WorldPool
from weebill.worlds.world import (
    checked_commands,
    checked_feedback,
    checked_start,
    checked_state,
    described,
    guarded,
)

_NONSENSE = ("", "xyzzy [plugh] {0} %s \\", "Ünïcödé \N{SNOWMAN}" * 50)


def check_environment(
    environment: EnvironmentSource, *, tasks: int = 3, steps: int = 30, seed: int = 0
) -> None:
    """Raise AssertionError, naming the cause, unless random play of the first `tasks` keeps the protocol.

    It checks the types, that valid commands are accepted, that nonsense neither crashes nor ends a task, and
    that a task goes the same way when it is played again.
    """
    try:
        with closing(WorldPool(environment)) as pool:
            _check_extras(pool.first)
            chosen = list(islice(pool.tasks, tasks))
            firsts = [_play(pool.first, task, steps, seed) for task in chosen]
            for task, first in zip(chosen, firsts, strict=True):
                for before, again in zip(first, _play(pool.first, task, steps, seed), strict=False):
                    if before != again:
                        raise InputError(
                            f"Task {task!r} went differently when it was played again: {before!r:.200}, then "
                            f"{again!r:.200}. reset must clear all state, and seed any chance from the id."
                        )
    except (InputError, OutageError) as error:
        raise AssertionError(str(error)) from error


def _check_extras(environment: Environment) -> None:
    if not isinstance(getattr(environment, "instructions", ""), str):
        raise InputError("instructions must be text.")
    limit = getattr(environment, "max_steps", 1)
    if not isinstance(limit, int) or limit < 1:
        raise InputError(f"max_steps must be a whole number above 0, not {limit!r}.")
    described(environment)


def _play(environment: Environment, task: str, steps: int, seed: int) -> list[object]:
    chance = random.Random(seed)
    seen: list[object] = [checked_start(guarded(environment.reset, task))]
    guarded(getattr(environment, "group", str), task)
    for command in _NONSENSE:
        seen.append(feedback := checked_feedback(guarded(environment.step, command)))
        if feedback.done or feedback.reward == 1:
            raise InputError(f"Task {task!r} was ended or won by the command {command!r:.40}.")
    for _ in range(steps):
        commands = checked_commands(guarded(environment.valid_actions))
        if not commands:
            raise InputError(f"Task {task!r} is not done, yet has no valid actions.")
        checked_state(guarded(getattr(environment, "state", tuple)))
        command = re.sub(r"<\w+>", "1", listed := chance.choice(commands))
        feedback = checked_feedback(guarded(environment.step, command))
        if feedback.invalid and command == listed:  # Not every text need fit a blank.
            raise InputError(f"In task {task!r}, {command!r} is listed as valid, but step calls it invalid.")
        if feedback.reward == 1 and not feedback.done:
            raise InputError(f"Task {task!r} gives a reward of 1 but is not done, so an agent would play on.")
        seen += [commands, feedback]
        if feedback.done:
            break
    return seen
