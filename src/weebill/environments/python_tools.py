"""A set of Python functions as an environment."""

import inspect
import math
import time
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from weebill.core.episode import Action
from weebill.core.errors import InputError, OutageError
from weebill.core.toolset import Outcome, ToolSpec
from weebill.environments.tool_results import async_result_text, printable, result_text
from weebill.environments.tool_signature import ArgumentError
from weebill.environments.tool_threads import DeadlineError, call_in_thread, call_on_loop
from weebill.environments.tools import Tool, check_names

MAX_ERROR_CHARACTERS = 1000


class PythonTools:
    """Validates a call, asks for approval if it has side effects, and runs it within its time limit.

    Whatever goes wrong becomes an observation, except KeyboardInterrupt and OutageError.
    """

    def __init__(
        self,
        tools: Sequence[Tool[..., Any]],
        approve: Callable[[Action], bool] | None = None,
        seconds_left: Callable[[], float] | None = None,
        repeats_side_effects: bool = True,
    ) -> None:
        check_names(tools)
        self._tools = {tool.spec.name: tool for tool in tools}
        self._approve = approve
        self._repeats_side_effects = repeats_side_effects
        self._last_effect: object = None
        self._seconds_left = seconds_left or (lambda: math.inf)

    @property
    def tools(self) -> Sequence[ToolSpec]:
        return [tool.spec for tool in self._tools.values()]

    def valid_actions(self) -> Sequence[ToolSpec]:
        return self.tools

    def step(self, action: Action) -> Outcome:
        tool = self._tools.get(action.tool)
        if tool is None:
            return _failure(f"There is no tool called {action.tool}.")
        try:
            positional, keywords = tool.signature.bind(action.arguments)
        except ArgumentError as error:
            return _failure(str(error))
        except OutageError:
            raise
        except Exception as error:
            return _failure(f"The arguments of {action.tool} could not be checked: {_describe(error)}")
        call = partial(tool.function, *positional, **keywords)
        if not tool.side_effects:
            self._last_effect = None
            return self._run(tool, call)
        bound = inspect.signature(tool.function).bind(*positional, **keywords)
        bound.apply_defaults()
        effect = (action.tool, repr(bound.arguments))
        if effect == self._last_effect and not self._repeats_side_effects:
            return _failure(f"{action.tool} has just been run with these arguments, so it was not run again.")
        if not self._is_approved(action):
            refusal = f"{action.tool} was not run: the user did not approve it."
            return Outcome(refusal, error=refusal, approved=False)
        self._last_effect = effect
        return replace(self._run(tool, call), approved=True)

    def _is_approved(self, action: Action) -> bool:
        decision = self._approve is not None and self._approve(action)
        if inspect.iscoroutine(decision):
            # A coroutine is truthy, so it would approve everything.
            decision.close()
            raise InputError("approve must be a plain function, not an async one.")
        return bool(decision)

    def _run(self, tool: Tool[..., Any], call: Callable[[], Any]) -> Outcome:
        name = tool.spec.name
        seconds = min(tool.timeout or math.inf, self._seconds_left())
        if seconds <= 0:
            return _failure(f"{name} was not run: the time limit has passed.")
        try:
            return Outcome(_observe(tool, call, time.monotonic() + seconds))
        except DeadlineError:
            doubt = " It may still take effect." if tool.side_effects else ""
            return _failure(f"{name} timed out after {round(seconds, 2):g} seconds.{doubt}")
        except (KeyboardInterrupt, OutageError):
            raise
        except BaseException as error:
            self._last_effect = None  # Unlike a call that timed out, this one is known to have failed.
            hint = " Define it with @tool(timeout=None) to run it in the caller's thread."
            return _failure(f"{name} failed: {_describe(error)}{hint if _is_wrong_thread(error) else ''}")


def _observe(tool: Tool[..., Any], call: Callable[[], Any], deadline: float) -> str:
    def run() -> Any:
        result = call()
        is_pending = inspect.isawaitable(result) or isinstance(result, AsyncIterator)
        return result if is_pending else result_text(result, deadline)

    try:
        result = run() if tool.needs_callers_thread else call_in_thread(run, deadline)
    except Exception as error:
        if tool.side_effects or tool.needs_callers_thread or not _is_wrong_thread(error):
            raise
        # Without side effects the call is safe to repeat, in the thread that most likely made the connection.
        result = run()
        tool.needs_callers_thread = True
    if isinstance(result, str):
        return result
    return call_on_loop(partial(async_result_text, result, deadline), deadline)


def _is_wrong_thread(error: BaseException) -> bool:
    """Goes by the message, which survives wrappers such as SQLAlchemy's."""
    return "objects created in a thread can only be used in that same thread" in _describe(error)


def _describe(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    try:
        message = str(error).strip()
    except Exception:
        message = ""
    return f"{type(error).__name__}: {message}" if message else type(error).__name__


def _failure(message: str) -> Outcome:
    message = printable(message, MAX_ERROR_CHARACTERS)
    return Outcome(f"Error: {message}", error=message)
