"""Write a run folder so that a crash at any point loses no finished episode and doubles none."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from weebill.evaluation.episode_file import EpisodeFile
from weebill.evaluation.run_folder import (
    EPISODES_FILE,
    SETTINGS_FILE,
    SUMMARY_FILE,
    StoredRun,
    read_settings,
)
from weebill.evaluation.summary import Tally
from weebill.io import DRAFT_PREFIX, append_line, atomic_write, make_private, remove_drafts
from weebill.kernel.episode import Episode
from weebill.kernel.errors import InputError, WeebillError

_LOCK_FILE = ".lock"


class RunWriter:
    """The only writer of a folder, from `claim` until it is closed."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.settings: dict[str, Any] | None = None
        """run.json, if there is one yet."""
        self._file = folder / EPISODES_FILE
        self._lock = FileLock(folder / _LOCK_FILE, mode=0o600)

    def claim(self) -> None:
        """Lock the folder, creating it if need be, and read what it holds."""
        if self._lock.is_locked:
            return
        try:
            self._refuse_other_content()
            make_private(self.folder)  # Episodes quote the documents.
            self._lock.acquire(blocking=False)
            remove_drafts(self.folder)
        except Timeout:
            raise InputError(f"Another process is already running in {self.folder}.") from None
        except OSError as error:
            raise InputError(f"Can't use {self.folder} for the run: {error.strerror}.") from error
        if (self.folder / SETTINGS_FILE).exists():
            self.settings = read_settings(self.folder)
        self.episodes = EpisodeFile(self._file)
        """Its rows follow what is appended."""

    @property
    def tally(self) -> Tally:
        with self.episodes.tallied() as tally:
            return tally

    def is_done(self, episode_id: str) -> bool:
        """An outage is not done."""
        return (row := self.episodes.rows.get(episode_id)) is not None and row.end != "error"

    def begin(self, settings: dict[str, Any]) -> None:
        if settings != self.settings:
            self._replace(SETTINGS_FILE, [_pretty(settings)])
            self.settings = settings
        if not self._file.exists():
            self._replace(EPISODES_FILE, [])

    def append(self, episode: Episode, **extra: Any) -> None:
        """The episode is on disk when this returns. It replaces any earlier one with its id."""
        line = _encoded(episode.model_dump(mode="json") | extra)
        with self._writing():
            (self.folder / SUMMARY_FILE).unlink(missing_ok=True)  # It is out of date from here on.
            append_line(self._file, line)
        self.episodes.refresh()

    def amend(self, episode: Episode) -> None:
        """Store a changed episode, keeping what its line holds besides."""
        stored = json.loads(self.episodes.line(episode.id))
        self.append(episode, **{key: stored[key] for key in stored if key not in Episode.model_fields})

    def finish(self, order: Iterable[str]) -> StoredRun:
        """Leave one line for each id, in this order, and write the summary."""
        known = self.episodes.refresh()
        ids = [each for each in dict.fromkeys([*order, *known]) if each in known]

        def lines() -> Iterator[bytes]:
            return (self.episodes.line(each) + b"\n" for each in ids)

        if ids != list(known) or sum(map(len, lines())) != self._file.stat().st_size:
            self._replace(EPISODES_FILE, lines())
        run = StoredRun(self.folder)
        self._replace(SUMMARY_FILE, [_pretty(run.summary)])
        return run

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._lock.release()

    def _refuse_other_content(self) -> None:
        if not self.folder.exists():
            return
        names = {each.name for each in self.folder.iterdir() if not each.name.startswith(DRAFT_PREFIX)}
        if names - {_LOCK_FILE} and not (SETTINGS_FILE in names and self._has_own_settings()):
            raise InputError(f"{self.folder} is not empty, and is not a weebill run. Choose another folder.")

    def _has_own_settings(self) -> bool:
        """Other programs write a run.json too."""
        return read_settings(self.folder).keys() >= {"data_hash", "paper_subset", "versions"}

    def _replace(self, name: str, parts: Iterable[bytes]) -> None:
        with self._writing():
            atomic_write(self.folder / name, parts)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise WeebillError(
                f"Can't write to {self.folder}: {error.strerror}. "
                "The episodes so far are safe, and the same command carries on from them."
            ) from error


def _encoded(record: Mapping[str, Any]) -> bytes:
    # All ASCII, since many readers split lines at U+2028 too. A lone surrogate would not be read back.
    text = json.dumps(record, ensure_ascii=False).encode(errors="replace")
    return json.dumps(json.loads(text), separators=(",", ":")).encode()


def _pretty(value: Mapping[str, Any]) -> bytes:
    return json.dumps(value, indent=2).encode() + b"\n"
