"""A row for each episode of a run. It reads only the lines that were added since it last looked."""

import os
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, Literal, TypeAlias, cast

from pydantic import TypeAdapter, ValidationError

from weebill.evaluation.run_folder import EPISODES_FILE, too_new
from weebill.evaluation.summary import Outcome, Tally, right_or_wrong, summarise
from weebill.kernel.episode import FORMAT, Episode
from weebill.kernel.errors import InputError

Result: TypeAlias = Literal["right", "partial", "wrong", "error", "unscored"]

_READ_BUFFER = 1 << 20


@dataclass(slots=True, frozen=True)
class _Cost:
    prompt_tokens: int = 0
    cached_tokens: int = 0
    completion_tokens: int = 0
    seconds: float = 0.0


@dataclass(slots=True, kw_only=True)
class Row:
    """An `Outcome` with its answer. Making these is most of the wait for a run, and models are slower."""

    format: int = 1
    id: str
    task: str
    answer: str | None = None
    end: str
    usage: _Cost = field(default_factory=_Cost)
    scores: dict[str, float] = field(default_factory=dict)
    expected: tuple[str, ...] = ()
    diagnosis: str | None = None
    verdicts: tuple[bool, ...] = ()
    label: str | None = None
    run_seconds: float | None = None


_read_row = TypeAdapter(Row).validator.validate_json


def result_by(metric: str | None, episode: Row | Episode) -> Result:
    if episode.end == "error":
        return "error"
    if metric is None or (score := episode.scores.get(metric)) is None:
        return "unscored"
    return "right" if score >= 1 else "partial" if score > 0 else "wrong"


def main_metric(metrics: Mapping[str, Any], *wanted: str | None) -> str | None:
    """The one that says which episodes are right. By default it is the one that the diagnoses went by."""
    names = (*wanted, right_or_wrong(metrics), "judged", "reward", *metrics)
    return next((name for name in names if name in metrics), None)


class RunIndex:
    """Threads may share it."""

    def __init__(self, folder: Path) -> None:
        self._file = folder / EPISODES_FILE
        self._lock = threading.Lock()
        self._tally: Tally | None
        self._forget()

    def rows(self) -> dict[str, Row]:
        """As the file is now, with the last line for each id."""
        with self._lock:
            self._catch_up()
            return dict(self._rows)

    def summary(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        with self._lock:
            self._catch_up()
            if self._tally is None:
                self._tally = Tally()
                for row in self._rows.values():
                    self._tally.add(cast(Outcome, row))
            try:
                return summarise(self._tally, settings)
            except (LookupError, TypeError, ValueError) as error:
                raise InputError(f"The run in {self._file.parent} is damaged: {error!r}.") from error

    def episode(self, episode_id: str) -> Episode | None:
        with self._lock:
            line = self._catch_up(episode_id)
        try:
            return None if line is None else Episode.model_validate_json(line)
        except ValidationError:
            raise InputError(f"The episode {episode_id!r} in {self._file} is damaged.") from None

    def _forget(self) -> None:
        self._rows: dict[str, Row] = {}
        self._offsets: dict[str, int] = {}
        self._tally = None
        self._inode, self._end, self._last_line = 0, 0, b""

    def _catch_up(self, wanted: str | None = None) -> bytes | None:
        """Also reads the wanted id's line while the file is open, since a run that ends replaces it."""
        try:
            with self._file.open("rb", _READ_BUFFER) as opened:
                self._read_new_lines(opened)
                if wanted in self._offsets:
                    opened.seek(self._offsets[wanted])
                    return opened.readline()
        except FileNotFoundError:
            self._forget()
        except OSError as error:
            raise InputError(f"Can't read {self._file}: {error.strerror}.") from error
        return None

    def _read_new_lines(self, opened: BinaryIO) -> None:
        inode = os.fstat(opened.fileno()).st_ino
        opened.seek(self._end - len(self._last_line))
        if inode != self._inode or opened.read(len(self._last_line)) != self._last_line:
            self._forget()
            self._inode = inode
            opened.seek(0)
        for line in opened:
            if row := _row(line):
                if row.format > FORMAT:
                    raise too_new(self._file, row.format)
                self._rows[row.id], self._offsets[row.id], self._tally = row, self._end, None
            if not line.endswith(b"\n"):  # It may be only half written.
                break
            self._end, self._last_line = self._end + len(line), line


def _row(line: bytes) -> Row | None:
    # The steps are most of a line, and cutting them out is faster than parsing them.
    start, end = line.find(b',"steps":['), line.rfind(b'],"usage":{')
    # A line that was torn after a step must not pass for a whole one.
    can_cut = 0 < start < end and line.find(b',"verdicts":[', end) > 0
    for text in (line[:start] + line[end + 1 :], line) if can_cut else (line,):
        try:
            return cast(Row, _read_row(text))
        except ValidationError:
            continue
    return None
