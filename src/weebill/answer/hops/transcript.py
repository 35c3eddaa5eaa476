"""What the policy reads and writes. It was tuned on exactly this, so a change needs a new adapter.

First the director: Who directed Petra? = Jaime Rosales
Last the place: Where was #1 born? = Barcelona
That answers it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from weebill.kernel.model import Message, Request

FIRST, THEN, LAST, ONLY = "First the", "Then the", "Last the", "Only the"
ONE, OTHER = "For one, the", "For the other, the"
AGAIN = "In other words"
COMPUTE, SIMPLE, DONE = "So compute", "One search will do.", "That answers it."
NOTHING = "nothing"
BETWEEN = " | "

_SYSTEM = Message("system", "Plan.")


@dataclass(frozen=True)
class Line:
    """A thought, its action, and what came of that."""

    move: str
    sought: str = ""
    """What kind of thing a search is for, or what to compute."""
    argument: str = ""
    """A question, in which `#1` stands for the first fact found. Or the two things to compare."""
    result: str = ""

    @property
    def thought(self) -> str:
        return f"{self.move} {self.sought}".strip()

    @property
    def written(self) -> str:
        return f"{self.thought}: {self.argument}" if self.argument else self.thought


def shown(question: str) -> str:
    """On one line, and with nothing that looks like a reference to a fact."""
    return " ".join(question.replace("#", "No. ").split())


def request(question: str, lines: Sequence[Line], restates: bool = False) -> Request:
    """Each prompt extends the last, so a whole trajectory is computed once."""
    reminder = f"{shown(question)}\n" * restates
    so_far = "".join(f"{each.written} = {' '.join(each.result.split())}\n{reminder}" for each in lines)
    return Request((_SYSTEM, Message("user", shown(question))), constant=1, prefill=so_far)
