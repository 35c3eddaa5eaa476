"""Keeping to a service's rate limit."""

import logging
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

from weebill.kernel.errors import OutageError

MOST_AT_ONCE = 3
_SECONDS_WORTH_A_MESSAGE = 3

log = logging.getLogger("weebill")


class RateLimiter:
    """At most so many requests in any period, from all the threads that share it."""

    def __init__(self, requests: int, seconds: float, reason: str) -> None:
        """`reason` follows "Waiting 20 s for"."""
        self._starts: deque[float] = deque(maxlen=requests)
        self._period, self._reason = seconds, reason
        self._held_until = 0.0
        self._lock = threading.Lock()
        self._under_way = threading.Semaphore(MOST_AT_ONCE)

    def hold(self, seconds: float) -> None:
        """No request starts for this long."""
        with self._lock:
            self._held_until = max(self._held_until, monotonic() + seconds)

    @contextmanager
    def turn(self, closed: threading.Event) -> Iterator[None]:
        """Waits until a request may start, or until `closed` is set."""
        with self._under_way:
            while not closed.is_set() and (seconds := self._take_turn()) > 0:
                if seconds >= _SECONDS_WORTH_A_MESSAGE:
                    log.info("Waiting %.0f s for %s", seconds, self._reason)
                wait(closed, seconds)
            if closed.is_set():
                raise OutageError("The source has been closed.")
            yield

    def _take_turn(self) -> float:
        """Counts a request as started, or else gives the seconds until one may be."""
        with self._lock:
            now = monotonic()
            is_full = len(self._starts) == self._starts.maxlen
            earliest = max(self._held_until, self._starts[0] + self._period if is_full else 0)
            if earliest <= now:
                self._starts.append(now)
            return earliest - now


def wait(closed: threading.Event, seconds: float) -> None:
    closed.wait(seconds)
