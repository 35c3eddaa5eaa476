"""The runs and `improve` folders under one folder. A request names them only as they are listed here."""

import os
import time
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel, FiniteFloat, ValidationError

from weebill.evaluation.compare import Comparison, compare
from weebill.evaluation.episode_file import EpisodeFile
from weebill.evaluation.improvement import Score
from weebill.evaluation.marks import MARKS_FILE
from weebill.evaluation.run_folder import (
    EPISODES_FILE,
    SETTINGS_FILE,
    SUMMARY_FILE,
    read_settings,
    summary_of,
)
from weebill.evaluation.summary import EpisodeRow, main_metric
from weebill.io import well_formed
from weebill.kernel.episode import Usage
from weebill.kernel.errors import InputError
from weebill.models.tuned import IMPROVEMENT_FILE
from weebill.ui.web.formatting import notes_on
from weebill.ui.web.kept.folder import DATABASE

_FILES = (SETTINGS_FILE, EPISODES_FILE, SUMMARY_FILE, MARKS_FILE, IMPROVEMENT_FILE)
_DEEPEST = 5
_OPEN_RUNS, _KEPT_SUMMARIES = 8, 1024
# A run's lock can't be tested without turning away a process that is just starting.
_QUIET_SECONDS = 600


class _Summary(BaseModel, extra="allow"):
    """What the page relies on in a summary.json."""

    n: int
    errors: int
    seconds: FiniteFloat
    metrics: dict[str, Score]
    counts: dict[str, int]
    usage: Usage
    diagnoses: dict[str, int]


class RunCatalog:
    def __init__(self, root: Path) -> None:
        self.root = root.expanduser().resolve()
        if not self.root.is_dir():
            raise InputError(f"There is no folder {root}.")
        self.episodes = lru_cache(_OPEN_RUNS)(lambda folder: EpisodeFile(folder / EPISODES_FILE))
        self._summary = lru_cache(_KEPT_SUMMARIES)(self._read_summary)
        self._comparison = lru_cache(_OPEN_RUNS)(lambda folders, stamps: compare(folders))
        self._known: dict[str, Path] = {}

    def scan(self) -> dict[str, Path]:
        """Each folder by its path below the root. Links to other folders are not followed."""
        found = {}
        for parent, folders, files in os.walk(self.root):
            if DATABASE in files:  # A data folder's marked answers and lessons are its owner's alone.
                folders.clear()
                continue
            below = Path(parent).relative_to(self.root)
            if (SETTINGS_FILE in files or IMPROVEMENT_FILE in files) and self._is_inside(Path(parent)):
                found[well_formed(below.as_posix())] = Path(parent)
            goes_on = len(below.parts) < _DEEPEST
            folders[:] = sorted(name for name in folders if goes_on and not name.startswith("."))
        self._known = found
        return found

    def find(self, name: str) -> Path | None:
        folder = self._known.get(name) or self.scan().get(name)
        return folder if folder and folder.is_dir() and self._is_inside(folder) else None

    def rows(self, folder: Path) -> dict[str, EpisodeRow]:
        return self.episodes(folder).refresh().copy()

    def card(self, name: str, folder: Path) -> dict[str, Any]:
        """What a list of runs shows of one."""
        settings = read_settings(folder)
        stamps = _stamps(folder)
        summary = self._summary(folder, stamps)
        changed = max((stamp[0] for stamp in stamps if stamp), default=0)
        usual_seconds = summary["seconds"] / max(summary["n"], 1)
        is_recent = time.time() - changed < max(_QUIET_SECONDS, 3 * usual_seconds)
        return {
            "name": name,
            "title": self.title(name),
            "state": "finished" if stamps[-1] else "running" if is_recent else "unfinished",
            "changed": changed,
            "settings": settings,
            "summary": summary,
            "notes": notes_on(summary),
            "metric": main_metric(summary["metrics"]),
        }

    def comparison(self, *folders: Path) -> Comparison:
        """It reads every episode, so it is kept until one of the runs changes."""
        return self._comparison(folders, tuple(map(_stamps, folders)))

    def title(self, name: str) -> str:
        return self.root.name if name == "." else name

    def _read_summary(self, folder: Path, stamps: object) -> dict[str, Any]:
        """The stamps are there for the cache. A run removes its summary before it changes anything."""
        try:
            return _Summary.model_validate_json((folder / SUMMARY_FILE).read_bytes()).model_dump()
        except (OSError, ValidationError):
            (episodes := self.episodes(folder)).refresh()
            return summary_of(episodes, read_settings(folder))

    def _is_inside(self, folder: Path) -> bool:
        """A run from someone else may hold links to anywhere."""
        return all(Path(os.path.realpath(folder / name)).is_relative_to(self.root) for name in _FILES)


def _stamps(folder: Path) -> tuple[tuple[float, int] | None, ...]:
    return tuple(_stamp(folder / name) for name in (SETTINGS_FILE, EPISODES_FILE, SUMMARY_FILE))


def _stamp(file: Path) -> tuple[float, int] | None:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_mtime, status.st_size
