"""Runs tools where they can be abandoned: on daemon threads, and on one long-lived event loop."""

import asyncio
import contextvars
import inspect
import math
import os
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

from weebill.kernel import stopping

T = TypeVar("T")

_POLL_SECONDS = 0.1
"""Not every system lets Ctrl-C interrupt a wait on a lock."""
_CANCEL_SECONDS = 0.5


class DeadlineError(Exception):
    """The time ran out. Unlike TimeoutError, no tool raises it for reasons of its own."""


@dataclass(frozen=True)
class Caller:
    """The thread on whose behalf an episode runs in the background."""

    post: Callable[[Callable[[], None]], object]
    """Has that thread run a function."""
    loop: asyncio.AbstractEventLoop | None = None


class _Serving(threading.local):
    """Not in the context: an agent inside a tool has that tool as its caller."""

    caller: Caller | None = None


_serving = _Serving()


def serve_caller(caller: Caller) -> None:
    _serving.caller = caller


def call_at_caller(function: Callable[[], T]) -> T:
    """Run it in the thread that asked for the episode, for as long as it takes."""
    if _serving.caller is None:
        return function()
    future: Future[T] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(function())
            except Exception as error:
                future.set_exception(error)

    _serving.caller.post(run)
    try:
        return _result(future, math.inf)
    finally:
        future.cancel()


def awaited(result: Any) -> Any:
    """What a callback gave, whether it is plain or async."""
    return call_on_loop(lambda: result, math.inf) if inspect.isawaitable(result) else result


def call_in_thread(function: Callable[[], T], deadline: float) -> T:
    """The function's result, if it comes before `deadline` on the monotonic clock."""
    future: Future[T] = _threads.submit(contextvars.copy_context().run, function)
    return _result(future, deadline)


def call_on_loop(start: Callable[[], Awaitable[T]], deadline: float) -> T:
    """The result of what `start` returns, which is cancelled at `deadline` or by Ctrl-C."""
    outcome: Future[T] = Future()

    async def run() -> None:
        try:
            outcome.set_result(await start())
        except BaseException as error:
            outcome.set_exception(error)

    callers_loop = _serving.caller and _serving.caller.loop
    loop = callers_loop or _loops.current()
    task = asyncio.run_coroutine_threadsafe(run(), loop)
    try:
        return _result(outcome, deadline)
    finally:
        if not outcome.done():
            task.cancel()
            if not callers_loop:
                _loops.retire_if_blocked(loop)


def _result(future: Future[T], deadline: float) -> T:
    while not future.done():
        remaining = deadline - time.monotonic()
        if remaining <= 0:
            raise DeadlineError
        wait([future], timeout=min(remaining, _POLL_SECONDS))
        if _serving.caller and not future.done():  # A caller that has left does not wait for a slow tool.
            stopping.check()
    return future.result()


class _DaemonThreads(ThreadPoolExecutor):
    """The standard pool joins its threads at exit, so one hung tool would keep the process alive.

    This is a subclass only because asyncio demands one for `to_thread`.
    """

    def __init__(self) -> None:
        super().__init__()
        self._idle: list[SimpleQueue[tuple[Future[Any], Callable[[], Any]]]] = []

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        try:
            # The latest thread is reused, so a connection that one call opens works in the next.
            inbox = self._idle.pop()
        except IndexError:
            inbox = SimpleQueue()
            threading.Thread(target=self._serve, args=(inbox,), name="weebill-tool", daemon=True).start()
        future: Future[T] = Future()
        future.set_running_or_notify_cancel()
        inbox.put((future, partial(fn, *args, **kwargs)))
        return future

    def _serve(self, inbox: SimpleQueue[tuple[Future[Any], Callable[[], Any]]]) -> None:
        while True:
            future, job = inbox.get()
            try:
                report = partial(future.set_result, job())
            except BaseException as error:
                report = partial(future.set_exception, error)
            self._idle.append(inbox)
            report()
            del future, job, report


class _EventLoops:
    """One loop serves every async tool, because a client is tied to the loop that first used it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._thread: threading.Thread | None = None

    def current(self) -> asyncio.AbstractEventLoop:
        with self._lock:
            # An async tool that runs an agent of its own is blocking the loop that it would wait for.
            if self._loop is None or self._thread is threading.current_thread():
                self._loop = asyncio.new_event_loop()
                self._loop.set_default_executor(_DaemonThreads())
                self._thread = threading.Thread(
                    target=self._serve, args=(self._loop,), name="weebill-async-tools", daemon=True
                )
                self._thread.start()
            return self._loop

    def retire_if_blocked(self, loop: asyncio.AbstractEventLoop) -> None:
        """An async tool stuck in a blocking call can't be cancelled, and would hold up every later one."""
        responded = threading.Event()
        loop.call_soon_threadsafe(loop.call_soon, responded.set)
        if not responded.wait(_CANCEL_SECONDS):
            with self._lock:
                if self._loop is loop:
                    self._loop = None

    @staticmethod
    def _serve(loop: asyncio.AbstractEventLoop) -> None:
        while not loop.is_closed():
            # asyncio lets these two escape from any task that a tool starts.
            with suppress(SystemExit, KeyboardInterrupt):
                loop.run_forever()


def _start_afresh() -> None:
    global _threads, _loops
    _threads, _loops = _DaemonThreads(), _EventLoops()


_threads, _loops = _DaemonThreads(), _EventLoops()
if hasattr(os, "register_at_fork"):
    # A forked child inherits the idle list but not the threads.
    os.register_at_fork(after_in_child=_start_afresh)
