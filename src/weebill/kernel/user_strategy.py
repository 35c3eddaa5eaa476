"""A user's own strategy: a function that chooses the next action, or leaves that step to `guided`."""

import inspect
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from weebill.kernel.episode import Action, Episode, Usage
from weebill.kernel.errors import InputError, WeebillError
from weebill.kernel.model import Completion, Model, Request
from weebill.kernel.toolset import ToolSpec
from weebill.kernel.user_file import explain, function_in, source_of

UserStrategy = Callable[[Episode, Model], Action | None]

_FORM = "strategy(episode, model)"


def load_user_strategy(given: str | os.PathLike[str] | UserStrategy) -> UserStrategy:
    """A function, or a Python file that defines one."""
    strategy = given if callable(given) else function_in(Path(given), "strategy", "strategy", f"`{_FORM}`")
    try:
        inspect.signature(strategy).bind(None, None)
    except (TypeError, ValueError):
        raise InputError(f"A strategy must take two arguments, as in `{_FORM}`.") from None
    if inspect.iscoroutinefunction(strategy):
        raise InputError("A strategy must be a plain function, not `async`.")
    return strategy


def consult(
    strategy: UserStrategy, episode: Episode, model: Model, valid: Sequence[ToolSpec]
) -> tuple[Action | None, Usage]:
    """Its choice for the next step, and what its own requests to the model took."""
    metered = _Metered(model)
    try:
        # A copy, so that the function can't alter the record.
        action = strategy(episode.model_copy(deep=True), metered)
    except WeebillError:
        raise
    except (Exception, SystemExit) as error:
        file, _ = source_of(strategy)
        raise InputError(f"The strategy failed: {explain(error, file, file)}") from error
    return None if action is None else _checked(action, valid), metered.usage


@dataclass
class _Metered:
    """The function's own requests count towards the step's usage, and so towards the limits."""

    model: Model
    usage: Usage = field(default_factory=Usage)

    def __post_init__(self) -> None:
        self.name, self.context_size = self.model.name, self.model.context_size

    def count_tokens(self, text: str) -> int:
        return self.model.count_tokens(text)

    def generate(self, request: Request) -> Completion:
        completion = self.model.generate(request)
        self.usage += completion.usage
        return completion


def _checked(action: object, valid: Sequence[ToolSpec]) -> Action:
    if not isinstance(action, Action):
        raise InputError(f"A strategy must return a weebill.Action or None, not {action!r:.80}.")
    tools = {tool.name: tool for tool in valid}
    if action.tool not in tools:
        raise InputError(f"The strategy chose {action.tool!r}, but the tools are {', '.join(tools)}.")
    for each in tools[action.tool].parameters:
        if each.required and each.name not in action.arguments:
            raise InputError(f"The strategy chose {action.tool} without its argument {each.name!r}.")
    return action.model_copy(deep=True)
