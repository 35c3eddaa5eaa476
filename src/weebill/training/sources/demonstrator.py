"""Demonstrations are played through the real strategy, so that their prompts are those of inference."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from weebill.agent import Agent
from weebill.core.environment import Environment
from weebill.core.episode import Action
from weebill.core.errors import OutageError
from weebill.core.model import Completion, Request
from weebill.core.settings import Settings
from weebill.models.embedded import DEFAULT_CONTEXT_SIZE
from weebill.models.tuned import Manner
from weebill.prompting.calls import write_call

Move = tuple[str | None, Action | str]
"""A thought, and a call or an environment's command."""

# What shapes a prompt or a reply, as against a limit on time or a way of sampling.
_SHAPING = (
    *("thoughts", "reiterate", "early_stop", "list_actions", "constrain", "force_answer", "terse"),
    *("relevance_check", "grounding_check", "max_steps", "embed", "rerank"),
)


@dataclass(frozen=True)
class Reading:
    """The options of `train` that say how to read its sources."""

    data: Path | None = None
    docs: tuple[str, ...] = ()
    strategy: str | None = None
    compact: bool = True
    limit: int | None = None
    keep_all: bool = False
    seed: int = 0
    options: Mapping[str, Any] = field(default_factory=dict)
    """More arguments for `Agent`."""


def manner_of(strategy: str, settings: Settings, **more: Any) -> Manner:
    shaping = {name: getattr(settings, name) for name in _SHAPING}
    return Manner(strategy=strategy, settings=shaping | {"examples": False}, **more)


def by_turns(tasks: Iterable[str], group: Callable[[str], str]) -> list[str]:
    """One task of each group, then a second of each, so that a limit leaves none out."""
    counts: Counter[str] = Counter()
    turn = {}
    for task in tasks:
        turn[task] = counts[group(task)]
        counts[group(task)] += 1
    return sorted(turn, key=turn.__getitem__)


def reading_in(manner: Manner, **more: Any) -> Reading:
    """For demonstrations that must match a model's own episodes."""
    options = manner.settings | {"instructions": manner.instructions}
    return Reading(strategy=manner.strategy, compact=manner.compact, options=options, **more)


class Demonstrator:
    """A model that makes the moves that it is given."""

    name, context_size = "demonstration", DEFAULT_CONTEXT_SIZE

    def __init__(self) -> None:
        self.show(())

    def show(self, moves: Iterable[Move]) -> None:
        self._moves = iter(moves)

    def generate(self, request: Request) -> Completion:
        thought, action = next(self._moves, (None, ""))
        if not (thought or action):
            raise OutageError("The demonstration has ended before the task.")
        number = found[0] if (found := re.search(r" \d+(?=:[^\n]*$)", request.prefill)) else ""
        lines = [f"Thought{number}: {thought}"] if thought else []
        if action:
            lines.append(f"Action{number}: {action if isinstance(action, str) else write_call(action)}")
        return Completion("\n".join(lines))

    def count_tokens(self, text: str) -> int:
        return len(text) // 3


@contextmanager
def playing_in(world: Environment, reading: Reading) -> Iterator[tuple[Demonstrator, Agent, Manner]]:
    """With the shortest prompts, since the time to train is the tokens to read."""
    model, strategy = Demonstrator(), reading.strategy or "guided"
    shortest: dict[str, Any] = {"terse": True, "list_actions": False, "reiterate": False, "examples": False}
    with Agent(model, environment=world, strategy=strategy, **{**shortest, **reading.options}) as agent:
        manner = manner_of(
            strategy,
            agent.settings,
            in_environment=True,
            instructions=reading.options.get("instructions"),
            compact=reading.compact,
        )
        yield model, agent, manner
