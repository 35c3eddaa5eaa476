"""Stop an episode from another thread. The event travels in the context, so no part has to pass it on."""

import selectors
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from weebill.kernel.errors import WeebillError

_POLL_SECONDS = 0.05
_HANG_UP_SECONDS = 3

_watched: ContextVar[threading.Event | None] = ContextVar("weebill_stop", default=None)


class StoppedError(WeebillError):
    """The caller no longer wants the episode."""


@contextmanager
def watching(stop: threading.Event | None) -> Iterator[None]:
    """Without an event of its own, an agent inside a tool stops with the one that called the tool."""
    token = _watched.set(stop or _watched.get())
    try:
        yield
    finally:
        _watched.reset(token)


def check() -> None:
    """Raise StoppedError if the episode has been stopped."""
    if (stop := _watched.get()) and stop.is_set():
        raise StoppedError("The episode was stopped.")


def wait_for_reply(line: socket.socket, timeout: float | None) -> None:
    """Return when there is something to read. A stop hangs up, which a server takes as a cancellation."""
    if (stop := _watched.get()) is None:
        return
    started = time.monotonic()
    with selectors.DefaultSelector() as selector:
        selector.register(line, selectors.EVENT_READ)
        while not selector.select(_POLL_SECONDS):
            if stop.is_set():
                with suppress(OSError):
                    line.shutdown(socket.SHUT_WR)
                # Until the server has noticed, the request still takes up its memory.
                selector.select(_HANG_UP_SECONDS)
                check()
            if timeout is not None and time.monotonic() - started > timeout:
                raise TimeoutError
