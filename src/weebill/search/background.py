"""Long work in a thread, which makes way for questions."""

import atexit
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager

from weebill.kernel import stopping

_POLL_SECONDS = 0.05
_SECONDS_TO_STOP = 5  # A step is far shorter, unless it is a download.


class BackgroundWork:
    """`work` yields after each short step."""

    def __init__(self, work: Callable[[], Generator[None, None, None]]) -> None:
        self._work = work
        self._changed = threading.Condition()
        self._thread: threading.Thread | None = None
        self._failure: BaseException | None = None
        self._questions = self._waiters = 0
        self._is_due = self._is_closed = False

    def start(self) -> None:
        """If the work is under way, it is done once more afterwards."""
        with self._changed:
            self._is_due = True
            if self._thread is None and not self._is_closed:
                self._thread = threading.Thread(target=self._run, name="weebill-embedding", daemon=True)
                atexit.register(self.close)  # Python aborts if it exits while a thread is in an encoder.
                self._thread.start()

    def wait(self, seconds: float) -> bool:
        """Whether the work ended in that time. What it raised is raised here."""
        deadline = time.monotonic() + seconds
        with self._changed:
            self._waiters += 1
            self._changed.notify_all()
            try:
                while self._thread and time.monotonic() < deadline:
                    stopping.check()
                    self._changed.wait(_POLL_SECONDS)
            finally:
                self._waiters -= 1
            failure, self._failure = self._failure, None
            if failure:
                raise failure
            return self._thread is None

    @contextmanager
    def paused(self) -> Iterator[None]:
        """A model's threads crawl beside another. One step follows each pause, however soon the next."""
        with self._changed:
            self._questions += 1
        try:
            yield
        finally:
            with self._changed:
                self._questions -= 1
                self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._is_closed, thread = True, self._thread
            self._changed.notify_all()
        if thread:
            thread.join(_SECONDS_TO_STOP)
        atexit.unregister(self.close)

    def _run(self) -> None:
        while self._goes_on():
            try:
                with closing(self._work()) as steps:
                    for _ in steps:
                        if not self._takes_another_step():
                            break
            except BaseException as error:  # Also a panic of tantivy's.
                self._failure = error

    def _goes_on(self) -> bool:
        with self._changed:
            goes_on, self._is_due = self._is_due and not self._is_closed, False
            if not goes_on:
                self._thread = None
                self._changed.notify_all()
            return goes_on

    def _takes_another_step(self) -> bool:
        with self._changed:
            if self._questions and not self._waiters and not self._is_closed:
                self._changed.wait()
            return not self._is_closed
