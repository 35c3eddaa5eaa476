"""One run of self-teaching: its clock, its progress, and the work that survives a kill."""

import json
import logging
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from weebill.evaluation.improvement import PROGRESS_FILE, Progress, read_progress
from weebill.io import append_line, atomic_write
from weebill.kernel.model import Model
from weebill.kernel.spec import AgentSpec

Item = TypeVar("Item")

_ENDED = "ended"
_SECONDS_BETWEEN_LINES = 30

log = logging.getLogger("weebill")


@dataclass
class Course:
    folder: Path
    spec: AgentSpec
    """The options that the user gave."""
    minutes: float
    teacher: str | Model | None = None
    also: Sequence[str] = ()
    """Run folders whose marks count."""
    limit: int | None = None
    """The most tasks to make."""
    seed: int = 0
    _began: float = field(init=False)
    _logged: tuple[str, float] = field(init=False, default=("", 0.0))

    def __post_init__(self) -> None:
        earlier = read_progress(self.folder)
        self._began = time.monotonic() - (earlier.seconds if earlier else 0)

    @property
    def share_spent(self) -> float:
        """Of `minutes`, with the time before any kill."""
        return (time.monotonic() - self._began) / (60 * self.minutes)

    def stage(self, sentence: str, done: float | None = None) -> None:
        """Say what is going on. Call it often, since it also saves the clock."""
        now = time.monotonic()
        done = min(self.share_spent, 0.99) if done is None else done
        progress = Progress(stage=sentence, done=done, seconds=now - self._began)
        atomic_write(self.folder / PROGRESS_FILE, progress.model_dump_json())
        if sentence != self._logged[0] or now - self._logged[1] > _SECONDS_BETWEEN_LINES:
            self._logged = sentence, now
            log.info("%s (%.0f%%)", sentence, 100 * done)

    def stored(self, name: str, make: Callable[[], Any]) -> Any:
        """What `make` gives, as JSON has it. It is made only once."""
        if not (file := self.folder / f"{name}.json").exists():
            atomic_write(file, json.dumps(make()))
        return json.loads(file.read_bytes())

    def worked(
        self,
        name: str,
        sentence: str,
        items: Iterable[Item],
        work: Callable[[Item], Any],
        until: float = float("inf"),
        at_least: int = 0,
    ) -> list[Any]:
        """The results, as JSON has them, for as many items as fit before `until` of the time is spent.

        After a kill it carries on at the next item, so the items must come in the same order.
        """
        file = self.folder / f"{name}.jsonl"
        lines = []
        for line in file.read_bytes().splitlines() if file.exists() else ():
            with suppress(ValueError):  # A kill tore it, and its item is done again.
                lines.append(json.loads(line))
        results = [each["result"] for each in lines if each != _ENDED]
        if _ENDED in lines:
            return results
        for item in islice(items, len(results), None):
            if self.share_spent >= until and len(results) >= at_least:
                break
            self.stage(sentence)
            append_line(file, (text := json.dumps({"result": work(item)})).encode())
            results.append(json.loads(text)["result"])
        append_line(file, json.dumps(_ENDED).encode())
        return results
