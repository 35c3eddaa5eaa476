"""Finds the steps that a win did not need, by playing it again without them, in any environment."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from weebill.kernel.calls import Move
from weebill.kernel.environment import Environment
from weebill.kernel.episode import Episode, Step, reward_of
from weebill.worlds.commands import COMMAND
from weebill.worlds.world import World, guarded


@dataclass
class _Replay:
    played: list[int] = field(default_factory=list)
    """The steps whose commands worked."""
    doubted: list[int] = field(default_factory=list)
    reward: float = 0.0


def without_detours(episode: Episode, environment: Environment, rules_out: bool) -> list[Move] | None:
    """None if the episode has no detour, or can't be played again to the same reward.

    A step that shows something new and leaves the state as it is always stays. It is part of a search,
    and a model that learnt none would have to guess where things are.
    """
    steps = [each for each in episode.steps if each.attempt == episode.steps[-1].attempt]
    commands = [at for at, each in enumerate(steps) if each.action and not each.error]

    def replay(numbers: Sequence[int]) -> _Replay:
        return _replay(environment, World(environment, episode.id, rules_out), steps, numbers)

    best, tried = replay(commands), set[int]()
    if best.reward < reward_of(episode):
        return None
    while (suspect := next((at for at in best.doubted if at not in tried), None)) is not None:
        tried.add(suspect)
        shorter = replay([at for at in best.played if at != suspect])
        best = shorter if shorter.reward >= best.reward else best
    return _moves(steps, best.played) if best.played != commands else None


def _replay(environment: Environment, world: World, steps: Sequence[Step], numbers: Sequence[int]) -> _Replay:
    """What depends on a missing step fails, and is left out with it."""
    replay, seen = _Replay(), set()
    state = getattr(environment, "state", tuple)
    for at in numbers:
        action, before = steps[at].action, guarded(state)
        assert action is not None
        if (outcome := world.step(action)).error:
            continue
        replay.played.append(at)
        replay.reward = outcome.reward or 0.0
        if outcome.done:
            break
        if (event := (action.arguments[COMMAND], outcome.observation)) in seen or guarded(state) != before:
            replay.doubted.append(at)
        seen.add(event)
    return replay


def _moves(steps: Sequence[Step], kept: Sequence[int]) -> list[Move]:
    """A thought of its own answers the step before it, and goes if that does."""
    moves: list[Move] = []
    follows_a_gap = False
    for at, step in enumerate(steps[: kept[-1] + 1]):
        if step.action:
            follows_a_gap = at not in kept
        if not (follows_a_gap or step.error):
            moves.append((step.thought, step.action.arguments[COMMAND] if step.action else ""))
    return moves
