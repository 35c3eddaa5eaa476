"""`improve` with no tasks: the agent makes its own from the user's documents or tools."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from weebill.evaluation.improvement import Improvement, read_improvement
from weebill.kernel.errors import InputError
from weebill.kernel.model import Model
from weebill.kernel.spec import AgentSpec
from weebill.models.tuned import IMPROVEMENT_FILE
from weebill.training.teaching import documents, tools
from weebill.training.teaching.course import Course
from weebill.training.work_folder import claimed


def teach(
    folder: Path,
    minutes: float,
    teacher: str | Model | None,
    also: Sequence[str],
    limit: int | None,
    seed: int,
    options: dict[str, Any],
) -> Improvement:
    spec = AgentSpec().changed(**options)
    if spec.wikipedia or spec.web or spec.workspace is not None or bool(spec.docs) == spec.has_tools:
        raise InputError(
            "With no tasks, improve learns either from documents (--docs) or from tools (--tools, --mcp or "
            "--openapi). Give one of the two, or else TASKS."
        )
    if not 0 < minutes < float("inf"):
        raise InputError(f"minutes must be above 0, not {minutes}.")
    fingerprint, take = (
        (documents.fingerprint, documents.teach) if spec.docs else (tools.fingerprint, tools.teach)
    )
    settings = {
        "minutes": minutes,
        "data": fingerprint(spec),
        "model": getattr(spec.model, "name", spec.model),
        "teacher": getattr(teacher, "name", teacher),
        "also": [os.fspath(Path(each).expanduser().resolve()) for each in also],
        "limit": limit,
        "seed": seed,
    }
    with claimed(folder, settings):
        if (folder / IMPROVEMENT_FILE).exists():
            return read_improvement(folder)
        return take(Course(folder, spec, minutes, teacher, also, limit, seed))
