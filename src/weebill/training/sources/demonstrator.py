"""Demonstrations are played through the real strategy, so that their prompts are those of inference."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from weebill.agent import Agent
from weebill.kernel.calls import write_call
from weebill.kernel.environment import Environment
from weebill.kernel.episode import Action
from weebill.kernel.errors import OutageError
from weebill.kernel.model import Completion, Request
from weebill.models.embedded import DEFAULT_CONTEXT_SIZE
from weebill.models.tuned import Manner
from weebill.training.sources.options import DataOptions, manner_of

Move = tuple[str | None, Action | str]
"""A thought, and a call or an environment's command."""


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
def playing_in(world: Environment, options: DataOptions) -> Iterator[tuple[Demonstrator, Agent, Manner]]:
    """With the shortest prompts, since the time to train is the tokens to read."""
    model, strategy = Demonstrator(), options.strategy or "guided"
    shortest: dict[str, Any] = {"terse": True, "list_actions": False, "reiterate": False, "examples": False}
    with Agent(model, environment=world, strategy=strategy, **{**shortest, **options.agent}) as agent:
        yield model, agent, manner_of(agent.spec, in_environment=True, compact=options.compact)
