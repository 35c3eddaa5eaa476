"""The model that a job gets when none is named."""

import os
from typing import Any

from weebill.models.quoter import QUOTER
from weebill.models.tuned import CALLER

GENERAL_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
WORKSPACE_MODEL = "ibm-granite/granite-4.0-350m"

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
    """`job` holds arguments of `Agent`."""
    if job.get("workspace") and _is_guided(job) and not any(map(job.get, (*_TOOLS, *_SOURCES, "revision"))):
        return os.environ.get("WEEBILL_MODEL") or WORKSPACE_MODEL
    only_calls = (
        _is_guided(job) and any(map(job.get, _TOOLS)) and not (job.get("workspace") or job.get("revision"))
    )
    return os.environ.get("WEEBILL_MODEL") or (
        QUOTER if only_reads(**job) else CALLER if only_calls else GENERAL_MODEL
    )


def prompts_for_tools(model: object, **job: Any) -> dict[str, int]:
    """The general model has not learnt the chat of tool calls, and repeats its calls in it."""
    only_calls = _is_guided(job) and any(map(job.get, _TOOLS)) and not job.get("workspace")
    return {"prompt_format": 1} if only_calls and model == GENERAL_MODEL else {}


def only_reads(**job: Any) -> bool:
    """Whether the job is a plain question or a claim on sources, for which no model need write."""
    # Only a model that writes has several candidates to draw.
    is_research = job.get("strategy") == "research" and job.get("samples") in (None, 1)
    is_plain = is_research or _is_guided(job | {"task_type": None})
    return is_plain and any(map(job.get, _SOURCES)) and not any(map(job.get, _BEYOND_READING))


def _is_guided(job: dict[str, Any]) -> bool:
    return (
        job.get("strategy") in (None, "guided")
        and job.get("task_type") in (None, "question")
        and job.get("thoughts") in (None, "none")
    )
