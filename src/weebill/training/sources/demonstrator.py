"""Demonstrations are played through the real strategy, so that their prompts are those of inference."""

import re
from collections.abc import Iterable

from weebill.kernel.calls import Move, write_call
from weebill.kernel.errors import OutageError
from weebill.kernel.model import Completion, Request
from weebill.models.embedded import DEFAULT_CONTEXT_SIZE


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
