"""What the loop acts on: tools with typed arguments."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from weebill.kernel.episode import Action, Citation, EffectOutcome
from weebill.kernel.errors import InputError
from weebill.kernel.grammar import Rule

FINISH = "finish"


@dataclass(frozen=True)
class Parameter:
    """One argument of a tool."""

    name: str
    schema: Mapping[str, Any] = field(default_factory=lambda: {"type": "string"})
    """A JSON schema that stands alone: it carries the `$defs` that it refers to."""
    required: bool = True
    rule: Rule | None = None
    """The values worth generating now, where they are fewer than the schema allows."""
    options: tuple[str, ...] = ()
    """The same values as a prompt lists them."""
    default: Any = field(default=None, compare=False, repr=False)
    """A function's own. No prompt shows it, since it may be a key."""


@dataclass(frozen=True)
class ToolSpec:
    """A tool as the model sees it."""

    name: str
    description: str = ""
    parameters: tuple[Parameter, ...] = ()
    read_only: bool = False
    """Known not to change what any other tool returns."""
    side_effects: bool = False
    is_vouched_for: bool = False
    """Its author has said that it has no side effects, and has not just left that unsaid."""


@dataclass(frozen=True)
class Outcome:
    """What came of an action."""

    observation: str
    error: str | None = None
    """Why the action failed, if it did. The observation tells the model."""
    evidence: tuple[Citation, ...] = ()
    approved: bool | None = None
    effect: EffectOutcome | None = None
    repeat: bool = False
    done: bool = False
    answer: str | None = None
    asks: bool = False
    """The answer is a question to the user, so the episode ends as `needs_input`."""
    reward: float | None = None


class Toolset(Protocol):
    """The state of one episode's world. It is made for that episode and used by one thread."""

    @property
    def tools(self) -> Sequence[ToolSpec]:
        """Every tool, the same throughout the episode."""

    def valid_actions(self) -> Sequence[ToolSpec]:
        """The tools that are worth calling now."""

    def step(self, action: Action) -> Outcome:
        """Carry out a call of one of `tools`. Raises OutageError only when the world itself is broken."""


def check_distinct(names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(
                f"There are two tools called {name}: sources, a workspace and MCP servers bring "
                "their own. A function can be renamed with @tool(name=...)."
            )


class Combined:
    """Passes each action to the part that has its tool."""

    def __init__(self, *parts: Toolset) -> None:
        check_distinct(tool.name for part in parts for tool in part.tools)
        self._parts = parts
        self._owners = {tool.name: part for part in parts for tool in part.tools}

    @property
    def tools(self) -> Sequence[ToolSpec]:
        return [tool for part in self._parts for tool in part.tools]

    def valid_actions(self) -> Sequence[ToolSpec]:
        return [tool for part in self._parts for tool in part.valid_actions()]

    def step(self, action: Action) -> Outcome:
        return self._owners[action.tool].step(action)
