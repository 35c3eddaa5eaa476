"""What the parser finds."""

from dataclasses import dataclass, replace
from typing import Any, Self

from weebill.kernel.episode import Action
from weebill.kernel.toolset import ToolSpec


@dataclass(frozen=True)
class ParsedReply:
    """What a reply means. Exactly one of `action` and `error` is set."""

    thought: str | None = None
    action: Action | None = None
    error: str | None = None
    """One short sentence that tells the model what was wrong."""
    repairs: tuple[str, ...] = ()
    """What had to be forgiven. Empty for a reply in the form that the prompts teach."""
    only_thought: bool = False
    """The reply is a thought and nothing else, which a strategy with sparse thoughts accepts."""


@dataclass(frozen=True)
class Call:
    """A call as it was written, before its arguments are checked."""

    tool: ToolSpec
    arguments: dict[str, Any]
    end: int
    repairs: tuple[str, ...] = ()
    thought: str | None = None
    """A thought that was written inside the call, as JSON replies do."""

    def noting(self, repair: str, when: object = True) -> Self:
        return replace(self, repairs=(*self.repairs, repair)) if when else self


class UnreadableReplyError(Exception):
    """The model tried to act and failed. The message is written for the model."""
