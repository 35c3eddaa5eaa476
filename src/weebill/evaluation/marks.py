"""What a reviewer made of a run's episodes. The file only grows, and a later line overrides an earlier."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, Field, model_validator

from weebill.evaluation.episode_file import too_new
from weebill.io import NotTextError, append_line, text_of
from weebill.kernel.errors import InputError, WeebillError

MARKS_FILE = "marks.jsonl"
FORMAT = 1

Verdict = Literal["good", "bad"]


@dataclass
class Marks:
    """All that is marked on one episode."""

    verdict: Verdict | None = None
    steps: dict[int, Verdict] = field(default_factory=dict)
    """By index into `episode.steps`."""
    answer: str | None = None
    """What the answer should have been."""


class Mark(BaseModel):
    """One change. A field that is left out stays as it was, and null takes it back."""

    id: str
    step: int | None = Field(default=None, ge=0)
    """The step that `verdict` is about. Without one, it is about the episode."""
    verdict: Verdict | None = None
    answer: str | None = None

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if not self.model_fields_set & {"verdict", "answer"}:
            raise ValueError("a mark needs a verdict or an answer")
        return self

    def apply_to(self, marks: Marks) -> None:
        if "answer" in self.model_fields_set:
            marks.answer = (self.answer or "").strip() or None
        if "verdict" not in self.model_fields_set:
            return
        if self.step is None:
            marks.verdict = self.verdict
        elif self.verdict:
            marks.steps[self.step] = self.verdict
        else:
            marks.steps.pop(self.step, None)


def read_marks(folder: str | os.PathLike[str]) -> dict[str, Marks]:
    """The marks that stand, by episode id. Empty for a run that has none."""
    found: dict[str, Marks] = {}
    for mark in _stored(Path(folder).expanduser() / MARKS_FILE):
        mark.apply_to(found.setdefault(mark.id, Marks()))
    return {episode_id: marks for episode_id, marks in found.items() if marks != Marks()}


def add_mark(folder: Path, mark: Mark) -> None:
    """It is on disk when this returns. Other processes may add marks, or episodes, meanwhile."""
    when = datetime.now(UTC).isoformat(timespec="seconds")
    line = json.dumps({"format": FORMAT, **mark.model_dump(exclude_unset=True), "time": when})
    try:
        append_line(folder / MARKS_FILE, line.encode())
    except OSError as error:
        raise WeebillError(f"Can't store the mark in {folder}: {error.strerror}.") from error


def _is_torn(line: str) -> bool:
    """As a crash leaves one: empty, or only the start of an object."""
    return not line or (line.startswith("{") and not line.rstrip(",").endswith("}"))


def _stored(file: Path) -> Iterator[Mark]:
    try:
        # A power cut leaves a run of zeros in place of what was being written.
        text = text_of(re.sub(b"\0{4,}", b"", file.read_bytes()))
    except FileNotFoundError:
        return
    except OSError as error:
        raise InputError(f"Can't read {file}: {error.strerror}.") from error
    except NotTextError:
        raise InputError(f"{file} is not text.") from None
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            if _is_torn(line.strip("\0 \t")):
                continue
            raise InputError(f"{file}, line {number}, is not JSON. Each line holds one whole mark.") from None
        if isinstance(record, dict) and isinstance(found := record.get("format"), int) and found > FORMAT:
            raise too_new(file, found)
        try:
            yield Mark.model_validate(record)
        except ValueError:
            raise InputError(
                f"{file}, line {number}, is not a mark: it needs an id, and a verdict (good, bad or null) "
                "or an answer."
            ) from None
