"""Play items into a run folder. What an item is, and where it is played, is up to the caller."""

import logging
import math
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from datetime import timedelta
from itertools import islice, takewhile
from typing import Any, Generic, Protocol, TypeVar

from weebill.evaluation.run_writer import RunWriter
from weebill.kernel.episode import Episode

MOST_OUTAGES_IN_A_ROW = 10
_SECONDS_BETWEEN_LOG_LINES = 10
_RUNNING_METRICS = ("em", "f1", "right", "accuracy", "success", "reward")

Task = TypeVar("Task")
Task_contra = TypeVar("Task_contra", contravariant=True)
Keep = Callable[[Episode], None]
OnProgress = Callable[[str], object]

log = logging.getLogger("weebill")


class Pool(Protocol[Task_contra]):
    """Somewhere to play items, with everything loaded."""

    def play(self, items: Iterator[Task_contra], keep: Keep) -> None:
        """Take each item only when there is room for it. Call `keep` in this thread as each episode ends."""


@dataclass(frozen=True)
class Threads(Generic[Task]):
    """A pool of `jobs` threads in this process."""

    play_one: Callable[[Task], Episode]
    jobs: int = 1

    def play(self, items: Iterator[Task], keep: Keep) -> None:
        if self.jobs == 1:  # Some tools work only in the thread that made them.
            for item in items:
                keep(self.play_one(item))
            return
        threads = ThreadPoolExecutor(self.jobs, "weebill-episode")
        running: set[Future[Episode]] = set()
        try:
            while running := running | {
                threads.submit(self.play_one, item) for item in islice(items, self.jobs - len(running))
            }:
                ended, running = wait(running, return_when=FIRST_COMPLETED)
                for future in sorted(ended, key=lambda future: future.exception() is not None):
                    keep(future.result())
        except Exception:
            wait(running)  # The model must outlive its requests. Only Ctrl-C doesn't wait.
            raise
        finally:
            threads.shutdown(wait=False)


def record(
    items: Sequence[Task],
    pool: Pool[Task],
    writer: RunWriter,
    on_progress: OnProgress | None = None,
    annotate: Callable[[Episode], dict[str, Any]] = lambda episode: {},
) -> None:
    """Play the items and store each episode as it ends. Stops early if nothing but outages comes back.

    `annotate` gives more fields for an episode's line.
    """
    earlier_seconds, earlier = writer.tally.seconds, writer.tally.scored
    progress = ProgressLines(len(items), earlier, on_progress)
    totals = {name: math.fsum(values) for name, values in writer.tally.values.items()}
    outages = 0

    def keep(episode: Episode) -> None:
        nonlocal outages
        writer.append(episode, run_seconds=earlier_seconds + progress.seconds, **annotate(episode))
        outages = outages + 1 if episode.end == "error" else 0
        if episode.error:
            log.warning("Item %s: %s", episode.id, episode.error)
        for name, value in episode.scores.items():
            totals[name] = totals.get(name, 0.0) + value
        notes = [
            f"{name} {totals[name] / len(writer.tally.values[name]):.3f}"
            for name in _RUNNING_METRICS
            if name in writer.tally.values
        ]
        progress.advance(*notes, *[f"errors {len(writer.tally.failed):,}"] * bool(writer.tally.failed))

    pool.play(takewhile(lambda item: outages < MOST_OUTAGES_IN_A_ROW, items), keep)
    if progress.done < len(items):
        log.warning("Stopped after %d errors in a row.", MOST_OUTAGES_IN_A_ROW)


class ProgressLines:
    """Gives a line for each item to `on_progress`. Without one, it logs a line now and then."""

    def __init__(self, count: int, earlier: int = 0, on_progress: OnProgress | None = None) -> None:
        self.done = 0
        self._count, self._earlier, self._on_progress = count, earlier, on_progress
        self._started, self._logged = time.monotonic(), -math.inf

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def advance(self, *notes: str) -> None:
        self.done += 1
        left = timedelta(seconds=round(self.seconds / self.done * (self._count - self.done)))
        position = f"{self._earlier + self.done:,}/{self._earlier + self._count:,}"
        line = "  ".join((position, *notes, f"{left} left"))
        if self._on_progress:
            self._on_progress(line)
        elif self.done == self._count or self.seconds - self._logged >= _SECONDS_BETWEEN_LOG_LINES:
            self._logged = self.seconds
            log.info(line)
