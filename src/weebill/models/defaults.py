"""The model that a job gets when none is named."""

import os
from typing import Any

from weebill.models.tuned import READER

GENERAL_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"

_SOURCES = ("docs", "wikipedia", "web")
_BEYOND_READING = (
    "tools",
    "mcp",
    "openapi",
    "workspace",
    "environment",
    "output_type",
    "instructions",
    "revision",
)


def default_model(**job: Any) -> str:
    """`job` holds arguments of `Agent`. The reader gets only what it was tuned for."""
    only_reads = (
        any(map(job.get, _SOURCES))
        and not any(map(job.get, _BEYOND_READING))
        and job.get("strategy") in (None, "guided")
        and job.get("task_type") in (None, "question")
        and job.get("thoughts") in (None, "none")
    )
    return os.environ.get("WEEBILL_MODEL") or (READER if only_reads else GENERAL_MODEL)
