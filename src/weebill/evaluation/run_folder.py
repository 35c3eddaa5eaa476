"""Read a run folder, finished or not. Nothing here writes."""

import json
import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO, overload

from pydantic import ValidationError

from weebill.evaluation.summary import FORMAT, Outcome, Tally, summarise
from weebill.kernel.episode import FORMAT as EPISODE_FORMAT
from weebill.kernel.episode import Episode
from weebill.kernel.errors import InputError

SETTINGS_FILE, EPISODES_FILE, SUMMARY_FILE = "run.json", "episodes.jsonl", "summary.json"

_READ_BUFFER = 1 << 16


class Episodes(Sequence[Episode]):
    """The last whole line for each id in a file of episodes. Only their positions are kept in memory."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self._scan()
        self._ids = list(self.offsets)

    def __len__(self) -> int:
        return len(self._ids)

    def __iter__(self) -> Iterator[Episode]:
        return self.with_ids(self._ids)

    @overload
    def __getitem__(self, index: int) -> Episode: ...
    @overload
    def __getitem__(self, index: slice) -> list[Episode]: ...
    def __getitem__(self, index: int | slice) -> Episode | list[Episode]:
        if isinstance(index, slice):
            return list(self.with_ids(self._ids[index]))
        return self._read(self._ids[index])

    def with_ids(self, ids: Sequence[str]) -> Iterator[Episode]:
        """These episodes, read one at a time."""
        return map(self._read, ids)

    def _read(self, episode_id: str) -> Episode:
        if episode := self._at_known_offset(episode_id):
            return episode
        # A run that ends rewrites the file, which moves its lines.
        self._scan()
        if episode := self._at_known_offset(episode_id):
            return episode
        raise InputError(f"The episode {episode_id!r} in {self.file} is damaged or gone.")

    def _at_known_offset(self, episode_id: str) -> Episode | None:
        try:
            with self.file.open("rb") as opened:
                opened.seek(self.offsets[episode_id])
                episode = Episode.model_validate_json(opened.readline())
        except (KeyError, OSError, ValidationError):
            return None
        return episode if episode.id == episode_id else None

    def _scan(self) -> None:
        self.offsets: dict[str, int] = {}
        self.tally = Tally()
        try:
            with self.file.open("rb", _READ_BUFFER) as opened:
                self._count_lines(opened)
        except FileNotFoundError:
            pass
        except OSError as error:
            raise InputError(f"Can't read {self.file}: {error.strerror}.") from error

    def _count_lines(self, opened: BinaryIO) -> None:
        recount = False
        for offset, outcome in self._outcomes(opened):
            recount |= outcome.id in self.offsets and outcome.id not in self.tally.failed
            self.offsets[outcome.id] = offset
            self.tally.add(outcome)
        if recount:  # A tally can take back an outage, but not a score.
            self.tally = Tally()
            for offset, outcome in self._outcomes(opened):
                if self.offsets.get(outcome.id) == offset:
                    self.tally.add(outcome)

    def _outcomes(self, opened: BinaryIO) -> Iterator[tuple[int, Outcome]]:
        offset = opened.seek(0)
        for line in opened:
            try:
                outcome = Outcome.model_validate_json(line)
            except ValidationError:
                pass  # Torn by a crash. Its item counts as not yet done.
            else:
                if outcome.format > EPISODE_FORMAT:
                    raise too_new(self.file, outcome.format)
                yield offset, outcome
            offset += len(line)


class StoredRun:
    """A run as it was when it was loaded."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.settings = read_settings(folder)
        """run.json."""
        self.episodes = Episodes(folder / EPISODES_FILE)

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What summary.json holds, computed from the episodes."""
        return summarise(self.episodes.tally, self.settings)

    def __repr__(self) -> str:
        return f"<run of {len(self.episodes):,} episodes in {self.folder}>"


def load_run(path: str | os.PathLike[str]) -> StoredRun:
    """Open a run folder, even one that is still being written. Its episodes stream from disk."""
    return StoredRun(Path(path).expanduser())


def read_settings(folder: Path) -> dict[str, Any]:
    file = folder / SETTINGS_FILE
    try:
        settings = json.loads(file.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        cause = f"it has no {SETTINGS_FILE}" if folder.is_dir() else "there is no such folder"
        raise InputError(f"{folder} is not a run: {cause}.") from None
    except OSError as error:
        raise InputError(f"Can't read {file}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{folder} is not a run: its {SETTINGS_FILE} is not valid JSON.") from error
    if not isinstance(settings, dict) or not isinstance(settings.get("format"), int):
        raise InputError(f"{folder} is not a run: its {SETTINGS_FILE} has no format number.")
    if settings["format"] > FORMAT:
        raise too_new(file, settings["format"])
    return settings


def too_new(file: Path, found: int) -> InputError:
    return InputError(f"{file} has format {found}, from a newer version of weebill. Upgrade to read it.")
