"""What each press of Teach has left. A lesson holds private text, so it knows what it was made from."""

import os
import shutil
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from filelock import FileLock, Timeout
from pydantic import BaseModel, Field, ValidationError

from weebill.evaluation.improvement import PROGRESS_FILE, Improvement, read_improvement
from weebill.io import atomic_write, make_private
from weebill.kernel.errors import InputError, WeebillError
from weebill.models.store import stored_models
from weebill.models.tuned import IMPROVEMENT_FILE

FORMAT = 1

_RECORD = "lesson.json"
_ELSEWHERE = "Another server is teaching in this data folder. Stop it there first."
_probing = threading.Lock()
"""Trying a lesson's lock takes it for a moment, which another thread would mistake for work."""


class LessonRecord(BaseModel):
    format: int = Field(default=FORMAT, le=FORMAT)
    setup: str
    base: str
    """The model that it began from. That is never a taught one, so no lesson holds another's text."""
    minutes: float
    began: float = Field(default_factory=time.time)
    documents: dict[str, tuple[int, int]] = {}
    """The size and time of each, by its path."""
    marked: list[str] = []
    """The ids of the answers whose marks it learns from."""
    approved: str | None = None
    """The plan for calling the tools that the owner has agreed to."""
    is_in_use: bool = False


@dataclass
class Lesson:
    folder: Path
    record: LessonRecord | None
    """None if it is damaged or from a newer version. Then it may hold anything, and can only be erased."""

    def __post_init__(self) -> None:
        self.id, self.out = self.folder.name, self.folder / "improve"
        self.corrections, self.failure_file = self.folder / "corrections", self.folder / "failure.txt"
        self.plan_file = self.folder / "to-approve.txt"

    @classmethod
    def at(cls, folder: Path) -> "Lesson":
        try:
            return cls(folder, LessonRecord.model_validate_json((folder / _RECORD).read_bytes()))
        except (OSError, ValidationError):
            return cls(folder, None)

    def change(self, **changes: object) -> None:
        assert self.record is not None
        self.record = self.record.model_copy(update=changes)
        with _writing(self.folder):
            atomic_write(self.folder / _RECORD, self.record.model_dump_json())

    def result(self) -> Improvement | None:
        return read_improvement(self.out) if (self.out / IMPROVEMENT_FILE).exists() else None

    def lock(self) -> FileLock:
        """A server holds it while it teaches, and a kill frees it."""
        return FileLock(self.folder / "working", timeout=0, mode=0o600, thread_local=False)

    def is_running(self) -> bool:
        with _probing, suppress(Timeout):
            if self.folder.exists():  # Or the lock would make it again.
                self.lock().acquire().lock.release()
            return False
        return True

    def holds(self, files: Collection[Path], answers: Collection[str]) -> bool:
        if self.record is None or not set(answers).isdisjoint(self.record.marked):
            return True
        if not (self.record.documents and files):
            return False
        # It searches the documents as they are, so it may have read one that came while it ran.
        progress = self.out / PROGRESS_FILE
        until = time.time() if self.is_running() else progress.stat().st_mtime if progress.exists() else 0
        began, known = self.record.began, self.record.documents
        return any(str(each) in known or began <= each.lstat().st_ctime <= until for each in files)

    def size(self) -> int:
        size = 0
        for parent, _, names in os.walk(self.folder):
            for name in names:
                with suppress(FileNotFoundError):
                    size += Path(parent, name).lstat().st_size
        return size

    def check_idle(self) -> None:
        if self.is_running():
            raise InputError(_ELSEWHERE)

    def erase(self) -> None:
        """With the copies of its model that were converted into the cache."""
        self.check_idle()
        for entry in stored_models():
            if entry.record and Path(entry.record.source).is_relative_to(self.folder):
                entry.remove()
        with _probing, _writing(self.folder), suppress(FileNotFoundError):
            shutil.rmtree(self.folder)


class Lessons:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def listed(self) -> list[Lesson]:
        """The latest first."""
        found = [Lesson.at(each) for each in self.folder.glob("*") if each.is_dir()]
        return sorted(found, key=lambda each: -each.record.began if each.record else 0)

    def add(self, record: LessonRecord) -> Lesson:
        lesson = Lesson(self.folder / uuid4().hex[:12], record)
        with _writing(self.folder):
            make_private(self.folder)
            make_private(lesson.folder)
        lesson.change()
        return lesson


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise WeebillError(f"Can't write to {folder}: {error.strerror}.") from error
