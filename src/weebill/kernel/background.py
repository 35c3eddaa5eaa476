"""An episode in a thread of its own, for a caller that is async or that wants its events as they come."""

import asyncio
import contextvars
import threading
from collections.abc import AsyncGenerator, Callable, Generator
from contextlib import suppress
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Any, Generic, TypeVar

from weebill.kernel import stopping
from weebill.kernel.episode import Step
from weebill.kernel.tool_threads import Caller, serve_caller

Event = TypeVar("Event")

_POLL_SECONDS = 0.05
_CLOSING_SECONDS = 1
"""How long a caller that leaves waits for the record of the action that was under way."""


@dataclass(frozen=True)
class _Ended:
    error: BaseException | None


class _Stop(threading.Event):
    """Set by leaving, or by the caller's own event, which other episodes may share."""

    def __init__(self, callers: threading.Event | None) -> None:
        super().__init__()
        self._callers = callers

    def is_set(self) -> bool:
        return super().is_set() or bool(self._callers and self._callers.is_set())


class Background(Generic[Event]):
    """Iterate over it once, with `for` or `async for`. Leaving early stops the work.

    `work` is given the function that hands over an event. After a step, that waits until more is asked for.
    """

    def __init__(self, work: Callable[[Callable[[Event], None]], None], stop: threading.Event | None) -> None:
        self._work, self._stop = work, _Stop(stop)
        self._taken, self._ended = threading.Semaphore(0), threading.Event()
        self._once = threading.Lock()

    def __iter__(self) -> Generator[Event, None, None]:
        inbox: SimpleQueue[Any] = SimpleQueue()
        self._start(inbox.put, Caller(inbox.put))
        try:
            while not isinstance(item := inbox.get(), _Ended):
                if callable(item):
                    item()
                else:
                    yield item
                    self._release(item)
        except BaseException:
            self._stop.set()
            self._ended.wait(_CLOSING_SECONDS)
            raise
        if item.error:
            raise item.error

    async def __aiter__(self) -> AsyncGenerator[Event, None]:
        inbox: asyncio.Queue[Any] = asyncio.Queue()
        loop = asyncio.get_running_loop()

        def post(item: Any) -> None:
            with suppress(RuntimeError):  # The loop has been closed.
                loop.call_soon_threadsafe(inbox.put_nowait, item)

        self._start(post, Caller(loop.call_soon_threadsafe, loop))
        try:
            while not isinstance(item := await inbox.get(), _Ended):
                yield item
                self._release(item)
        except BaseException:
            self._stop.set()
            await asyncio.to_thread(self._ended.wait, _CLOSING_SECONDS)
            raise
        if item.error:
            raise item.error

    def _release(self, event: Event) -> None:
        if isinstance(event, Step):
            self._taken.release()

    def _start(self, post: Callable[[Any], None], caller: Caller) -> None:
        if not self._once.acquire(blocking=False):
            raise RuntimeError("A stream can be read only once.")

        def hand_over(event: Event) -> None:
            post(event)
            while isinstance(event, Step) and not self._stop.is_set():
                if self._taken.acquire(timeout=_POLL_SECONDS):
                    return

        def in_thread() -> None:
            serve_caller(caller)
            ended = _Ended(None)
            try:
                with stopping.watching(self._stop):
                    self._work(hand_over)
            except BaseException as error:
                ended = _Ended(error)
            self._ended.set()
            post(ended)

        # A pool's threads are joined at exit, so a slow model would hold up Ctrl-C.
        context = contextvars.copy_context()
        threading.Thread(target=context.run, args=(in_thread,), name="weebill-episode", daemon=True).start()
