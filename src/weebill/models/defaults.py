"""The model that a job gets when none is named."""

import os
from typing import Any

from weebill.models.tuned import READER

GENERAL_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
CALLER = "ibm-granite/granite-4.0-350m"

_TOOLS = ("tools", "mcp", "openapi")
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
    is_guided = (
        job.get("strategy") in (None, "guided")
        and job.get("task_type") in (None, "question")
        and job.get("thoughts") in (None, "none")
    )
    only_reads = is_guided and any(map(job.get, _SOURCES)) and not any(map(job.get, _BEYOND_READING))
    only_calls = is_guided and any(map(job.get, _TOOLS)) and not (job.get("workspace") or job.get("revision"))
    return os.environ.get("WEEBILL_MODEL") or (
        READER if only_reads else CALLER if only_calls else GENERAL_MODEL
    )
