"""The options of one task, as against those of its agent."""

import threading
from collections.abc import Awaitable, Callable
from typing import Any, TypedDict

from weebill.kernel.episode import Action, Episode, Proposal, Step
from weebill.kernel.errors import InputError
from weebill.kernel.spec import checked_callback


class RunOptions(TypedDict, total=False):
    """Each function may be plain or async."""

    check: Callable[[Episode], bool | Awaitable[bool]] | None
    """Tells `reflexion` whether an attempt succeeded."""
    on_step: Callable[[Step], object] | None
    approve: Callable[[Proposal], bool | Awaitable[bool]] | None
    """Both take the place of the agent's own."""
    approve_repeat: Callable[[Proposal], bool | Awaitable[bool]] | None
    """It alone can let a side effect run a second time."""
    before_effect: Callable[[Action], object] | None
    """Called as each side effect starts."""
    on_token: Callable[[Any], object] | None
    """Called with each `Token` of the answer."""
    stop: threading.Event | None
    """Setting it from another thread ends the episode as `stopped`."""


def check_options(options: RunOptions) -> None:
    for name, given in options.items():
        if name not in RunOptions.__annotations__:
            raise TypeError(f"A task has no option {name}. It has {', '.join(RunOptions.__annotations__)}.")
        if name != "stop":
            checked_callback(name, given)
        elif not isinstance(given, threading.Event | None):
            raise InputError(f"stop must be a threading.Event, not {given!r}.")
