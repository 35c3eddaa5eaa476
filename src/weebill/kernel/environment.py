"""A world in which an agent acts by text commands, and which scores the result."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeAlias, runtime_checkable


@dataclass(frozen=True)
class Example:
    """A worked episode for the prompt."""

    goal: str
    observation: str
    moves: Sequence[tuple[str | None, str, str]]
    """Each a thought or None, a command, and the observation that followed."""


@dataclass(frozen=True)
class Start:
    """How a task begins."""

    goal: str
    observation: str
    examples: Sequence[Example] = ()


@dataclass(frozen=True)
class Feedback:
    """What came of a command."""

    observation: str
    reward: float = 0.0
    """The episode's score if it ended here, from 0 to 1. Only 1 is a success."""
    done: bool = False
    invalid: bool = False
    """The command was not understood or not possible. The observation says why."""


@runtime_checkable
class Environment(Protocol):
    """It plays one task at a time, for one thread at a time.

    It may also have any of these:
        instructions: A few constant sentences on the world and its commands.
        max_steps: The default limit on steps.
        state(): A hashable value that changes whenever a command could have a new result.
        group(task): The task's type, for scores by type.
        describe(): Facts about its data and version, as a JSON object. A run is resumed only with the same.
        close(): Free what it holds.
    """

    def tasks(self) -> Sequence[str]:
        """The id of each task, in the order to play them. The model never sees an id."""

    def reset(self, task: str) -> Start:
        """Begin a task afresh. The same id always gives the same task."""

    def valid_actions(self) -> Sequence[str]:
        """The commands that are possible now. A `<word>` in one stands for any text: `search[<query>]`."""

    def step(self, action: str) -> Feedback:
        """Carry out any text as a command. Raises OutageError only when the world itself is broken."""


EnvironmentSource: TypeAlias = Environment | Callable[[], Environment]
"""An environment, or a class or function that makes one."""
