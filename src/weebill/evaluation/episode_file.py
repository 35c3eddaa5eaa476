"""The one reader of episodes.jsonl. It keeps a row for each id, and reads only the lines that are new."""

import codecs
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, overload

from pydantic import TypeAdapter, ValidationError

from weebill.evaluation.summary import EpisodeRow, Tally
from weebill.kernel.episode import FORMAT, Episode
from weebill.kernel.errors import InputError

_READ_BUFFER = 1 << 16
_read_row = TypeAdapter(EpisodeRow).validator.validate_json


class EpisodeFile(Sequence[Episode]):
    """The last whole line of each id counts. Threads may share it.

    As a sequence, it has the ids that the file had when it was opened, and reads each episode from disk.
    """

    def __init__(self, file: Path) -> None:
        self.file = file
        self._lock = threading.RLock()
        self._tally: Tally | None
        self._forget()
        self._ids = list(self.refresh())

    def __len__(self) -> int:
        return len(self._ids)

    @overload
    def __getitem__(self, index: int) -> Episode: ...
    @overload
    def __getitem__(self, index: slice) -> list[Episode]: ...
    def __getitem__(self, index: int | slice) -> Episode | list[Episode]:
        return (
            list(self.with_ids(self._ids[index])) if isinstance(index, slice) else self.get(self._ids[index])
        )

    def with_ids(self, ids: Sequence[str]) -> Iterator[Episode]:
        """These episodes, read one at a time."""
        return map(self.get, ids)

    def get(self, episode_id: str) -> Episode:
        for _ in range(2):
            with suppress(ValidationError):
                if (episode := Episode.model_validate_json(self.line(episode_id))).id == episode_id:
                    return episode
            with self._lock:  # An edit in place can move lines and leave the last where it was.
                self._forget()
                self.refresh()
        raise InputError(f"The episode {episode_id!r} in {self.file} is damaged or gone.")

    def line(self, episode_id: str) -> bytes:
        """Without its line end. Empty if there is none."""
        with self._caught_up() as opened:
            if opened is None or episode_id not in self.rows:
                return b""
            opened.seek(self._offsets[episode_id])
            return opened.readline().removeprefix(codecs.BOM_UTF8).rstrip()

    def refresh(self) -> dict[str, EpisodeRow]:
        """The rows as the file is now. A thread that shares them takes a `copy`."""
        with self._caught_up():
            return self.rows

    @contextmanager
    def tallied(self) -> Iterator[Tally]:
        """The totals of the rows that have been read. No other thread changes them within the block."""
        with self._lock:
            if self._tally is None:
                self._tally = Tally()
                for row in self.rows.values():
                    self._tally.add(row)
            yield self._tally

    def _forget(self) -> None:
        self.rows: dict[str, EpisodeRow] = {}
        self._offsets: dict[str, int] = {}
        self._tally = Tally()
        self._inode, self._end, self._last_line = 0, 0, b""

    @contextmanager
    def _caught_up(self) -> Iterator[BinaryIO | None]:
        """The file stays open, since a run that ends replaces it, which moves its lines."""
        with self._lock:
            if not os.path.lexists(self.file):
                self._forget()
                yield None
                return
            try:
                with self.file.open("rb", _READ_BUFFER) as opened:
                    self._read_new_lines(opened)
                    yield opened
            except OSError as error:
                raise InputError(f"Can't read {self.file}: {error.strerror}.") from error

    def _read_new_lines(self, opened: BinaryIO) -> None:
        inode = os.fstat(opened.fileno()).st_ino
        opened.seek(self._end - len(self._last_line))
        if inode != self._inode or opened.read(len(self._last_line)) != self._last_line:
            self._forget()
            self._inode = inode
            opened.seek(0)
        for line in opened:
            self._add(line.removeprefix(codecs.BOM_UTF8))
            if not line.endswith(b"\n"):  # It may be only half written.
                break
            self._end, self._last_line = self._end + len(line), line

    def _add(self, line: bytes) -> None:
        try:
            row = _read_row(line)
        except ValidationError as error:
            fault = error.errors()[0]
            has_more = line.startswith(b"{") and "trailing" in fault["msg"] and b"\0" not in line
            if fault["type"] != "json_invalid" or has_more:
                cause = " ".join(map(str, (*fault["loc"], fault["msg"])))
                raise InputError(
                    f"{self.file} is damaged after {len(self.rows):,} episodes: {cause}."
                ) from None
            # A crash leaves the start of a line, or zeros, and its item counts as not yet done.
            if self.rows or line.startswith((b"{", b"\0")) or line.isspace():
                return
            raise InputError(f"{self.file} does not hold one episode to a line, in UTF-8.") from None
        if row.format > FORMAT:
            raise too_new(self.file, row.format)
        if (earlier := self.rows.get(row.id)) and earlier.end != "error":
            self._tally = None  # A tally can take back an outage, but not a score.
        elif self._tally and row != earlier:
            self._tally.add(row)
        self.rows[row.id], self._offsets[row.id] = row, self._end


def too_new(file: Path, found: int) -> InputError:
    return InputError(f"{file} has format {found}, from a newer version of weebill. Upgrade to read it.")
