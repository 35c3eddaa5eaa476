"""Read a run folder, finished or not. Nothing here writes."""

import json
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from weebill.evaluation.episode_file import EpisodeFile, too_new
from weebill.evaluation.summary import FORMAT, summarise
from weebill.kernel.errors import InputError

SETTINGS_FILE, EPISODES_FILE, SUMMARY_FILE = "run.json", "episodes.jsonl", "summary.json"


class StoredRun:
    """A run as it was when it was loaded."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.settings = read_settings(folder)
        """run.json."""
        self.episodes = EpisodeFile(folder / EPISODES_FILE)

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What summary.json holds, computed from the episodes."""
        return summary_of(self.episodes, self.settings)

    def __repr__(self) -> str:
        return f"<run of {len(self.episodes):,} episodes in {self.folder}>"


def load_run(path: str | os.PathLike[str]) -> StoredRun:
    """Open a run folder, even one that is still being written. Its episodes stream from disk."""
    return StoredRun(Path(path).expanduser())


def summary_of(episodes: EpisodeFile, settings: Mapping[str, Any]) -> dict[str, Any]:
    try:
        with episodes.tallied() as tally:
            return summarise(tally, settings)
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(f"The run in {episodes.file.parent} is damaged: {error!r}.") from error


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


def run_names(folders: Sequence[Path]) -> list[str]:
    """Each folder's name, after as many of its parents as it takes. A repeated folder is numbered."""
    paths = [folder.resolve().parts for folder in folders]
    seen: Counter[str] = Counter()
    names = []
    for parts in paths:
        depth = 1
        while any(other != parts and other[-depth:] == parts[-depth:] for other in paths):
            depth += 1
        name = Path(*parts[-depth:]).as_posix()
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names


def weebill_version(settings: Mapping[str, Any]) -> str | None:
    """The one that began the run."""
    versions = settings.get("versions")
    return str(versions["weebill"]) if isinstance(versions, dict) and "weebill" in versions else None
