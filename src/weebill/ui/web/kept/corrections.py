"""Marked answers, as run folders that `train` and `improve --also` read. Each setup has its own."""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from weebill.evaluation.marks import MARKS_FILE, Mark, Marks, add_mark, read_marks
from weebill.evaluation.run_folder import EPISODES_FILE, SETTINGS_FILE
from weebill.evaluation.summary import FORMAT
from weebill.io import append_line, atomic_write, make_private
from weebill.kernel.episode import Episode
from weebill.kernel.errors import WeebillError
from weebill.kernel.spec import AgentSpec
from weebill.search.discovery import absolute_path

_LONGEST_LABEL = 40


def setup_name(spec: AgentSpec) -> str:
    """Such as `handbook-1a2b3c4d`. It is the same for the same sources, tools and strategy."""
    given = *spec.docs, *spec.tools, spec.workspace
    places = [str(absolute_path(each).resolve()) for each in given if isinstance(each, str | os.PathLike)]
    others = spec.mcp, spec.openapi, spec.openapi_url, spec.wikipedia, spec.web, spec.strategy_name
    digest = hashlib.sha256(ascii((sorted(places), others, spec.instructions)).encode()).hexdigest()
    label = re.sub(r"[^A-Za-z0-9]+", "-", Path(places[0]).stem if places else "").strip("-")
    return f"{label[:_LONGEST_LABEL] or 'agent'}-{digest[:8]}"


class Corrections:
    """Only marked episodes are kept, since training would take any other for a good one."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def marks(self, setup: str) -> dict[str, Marks]:
        return read_marks(self._folder / setup)

    def mark(self, spec: AgentSpec, episode: Episode, mark: Mark) -> Marks:
        run = self._folder / setup_name(spec)
        stored = run / EPISODES_FILE
        with self._writing():
            make_private(run)
            atomic_write(run / SETTINGS_FILE, json.dumps(_settings_of(spec), indent=2))
            add_mark(run, mark)
            marks = read_marks(run).get(episode.id)
            if marks is None:
                _erase(run, [episode.id])
            elif not (stored.exists() and episode.id.encode() in stored.read_bytes()):
                append_line(stored, json.dumps(episode.model_dump(mode="json")).encode())
        return marks or Marks()

    def copy(self, setup: str, to: Path) -> None:
        """Nothing, if no answer is marked."""
        if (run := self._folder / setup).exists():
            with self._writing():
                shutil.copytree(run, to)

    def erase(self, episode_ids: Collection[str]) -> None:
        if self._folder.exists():
            with self._writing():
                for settings in list(self._folder.glob(f"*/{SETTINGS_FILE}")):
                    _erase(settings.parent, episode_ids)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            make_private(self._folder)
            with FileLock(self._folder / ".lock", mode=0o600):
                yield
        except OSError as error:
            raise WeebillError(f"Can't write to {self._folder}: {error.strerror}.") from error


def _erase(run: Path, episode_ids: Collection[str]) -> None:
    ids = [each.encode() for each in episode_ids]
    for file in filter(Path.exists, (run / EPISODES_FILE, run / MARKS_FILE)):
        lines = file.read_bytes().splitlines(keepends=True)
        # Not as JSON, so that a line which a crash tore goes too.
        if len(kept := [line for line in lines if not any(each in line for each in ids)]) < len(lines):
            atomic_write(file, kept)
    if not read_marks(run):
        shutil.rmtree(run)


def _settings_of(spec: AgentSpec) -> dict[str, object]:
    return {
        "format": FORMAT,
        "tasks": "corrections",
        "kind": spec.task_type,
        "docs": [str(absolute_path(each)) for each in spec.docs],
        "strategy": spec.strategy_name,
        "instructions": spec.instructions,
        "settings": spec.settings,
    }
