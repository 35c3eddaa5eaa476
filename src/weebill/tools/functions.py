"""A set of Python functions as an environment."""

import inspect
import math
import time
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from weebill.kernel.episode import Action
from weebill.kernel.errors import OutageError
from weebill.kernel.stopping import StoppedError
from weebill.kernel.tool_results import async_result_text, result_text
from weebill.kernel.tool_threads import DeadlineError, call_at_caller, call_in_thread, call_on_loop
from weebill.kernel.toolset import Outcome, ToolSpec
from weebill.tools.approval import Approval, failure
from weebill.tools.decorator import Tool, check_names
from weebill.tools.signature import ArgumentError


class ToolError(Exception):
    """A failure whose message is written for the model."""

    def __init__(self, message: str, *, may_have_run: bool = False) -> None:
        super().__init__(message)
        self.may_have_run = may_have_run


class PythonTools:
    """Validates a call, asks for approval if it has side effects, and runs it within its time limit.

    Whatever goes wrong becomes an observation, except KeyboardInterrupt, an outage and a stop.
    """

    def __init__(
        self,
        tools: Sequence[Tool[..., Any]],
        approval: Approval | None = None,
        seconds_left: Callable[[], float] | None = None,
    ) -> None:
        check_names(tools)
        self._tools = {tool.spec.name: tool for tool in tools}
        self._approval = approval or Approval()
        self._seconds_left = seconds_left or (lambda: math.inf)

    @property
    def tools(self) -> Sequence[ToolSpec]:
        return [tool.spec for tool in self._tools.values()]

    def valid_actions(self) -> Sequence[ToolSpec]:
        return self.tools

    def step(self, action: Action) -> Outcome:
        tool = self._tools[action.tool]
        try:
            positional, keywords = tool.signature.bind(action.arguments)
        except ArgumentError as error:
            return _unfit(tool, str(error))
        except OutageError:
            raise
        except Exception as error:
            return _unfit(
                tool, f"The arguments of {action.tool} could not be checked: {describe_error(error)}"
            )
        call = partial(tool.function, *positional, **keywords)
        if not tool.side_effects:
            return self._run(tool, call)
        return self._approval.carry_out(
            action, partial(self._run, tool, call), identity=tool.signature.identity
        )

    def _run(self, tool: Tool[..., Any], call: Callable[[], Any]) -> Outcome:
        name = tool.spec.name
        seconds = min(tool.timeout or math.inf, self._seconds_left())
        if seconds <= 0:
            return failure(f"{name} was not run: the time limit has passed.")
        try:
            return Outcome(_observe(tool, call, time.monotonic() + seconds))
        except DeadlineError:
            doubt = " It may still take effect." if tool.side_effects else ""
            return failure(
                f"{name} timed out after {round(seconds, 2):g} seconds.{doubt}",
                may_have_run=tool.side_effects,
            )
        except ToolError as error:
            return failure(f"{name} failed: {error}", may_have_run=tool.side_effects and error.may_have_run)
        except (KeyboardInterrupt, OutageError, StoppedError):
            raise
        except BaseException as error:
            hint = " Define it with @tool(timeout=None) to run it in the caller's thread."
            told = f"{name} failed: {describe_error(error)}{hint if _is_wrong_thread(error) else ''}"
            # A service that was too slow to answer may well have done the work.
            return failure(told, may_have_run=tool.side_effects and "Timeout" in type(error).__name__)


def _unfit(tool: Tool[..., Any], problem: str) -> Outcome:
    return replace(failure(problem), effect="failed" if tool.side_effects else None)


def _observe(tool: Tool[..., Any], call: Callable[[], Any], deadline: float) -> str:
    def run() -> Any:
        result = call()
        is_pending = inspect.isawaitable(result) or isinstance(result, AsyncIterator)
        return result if is_pending else result_text(result, deadline, tool.for_none)

    try:
        result = call_at_caller(run) if tool.needs_callers_thread else call_in_thread(run, deadline)
    except Exception as error:
        if tool.side_effects or tool.needs_callers_thread or not _is_wrong_thread(error):
            raise
        # Without side effects the call is safe to repeat, in the thread that most likely made the connection.
        result = call_at_caller(run)
        tool.needs_callers_thread = True
    if isinstance(result, str):
        return result
    return call_on_loop(partial(async_result_text, result, deadline, tool.for_none), deadline)


def _is_wrong_thread(error: BaseException) -> bool:
    """Goes by the message, which survives wrappers such as SQLAlchemy's."""
    return "objects created in a thread can only be used in that same thread" in describe_error(error)


def describe_error(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    try:
        message = str(error).strip()
    except Exception:
        message = ""
    return f"{type(error).__name__}: {message}" if message else type(error).__name__
