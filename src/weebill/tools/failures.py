"""Calls that did not do what was asked, although no exception says so."""

import re

from weebill.kernel.episode import Step
from weebill.kernel.tool_results import NOTHING_FOUND
from weebill.tools.tallies import parsed

MADE_UP = "was made up. Look it up, or ask the user."

_ERROR_LINE = re.compile(r"(?:\w*error|failed):", re.I)
_BREAKDOWN = re.compile(r" failed: (?:\w*(?:Timeout|Connect)\w*|(?:OS|Permission|Runtime)Error|HTTP 5\d\d)\b")
_ENVELOPE = {"error", "errors", "ok", "success", "status", "code", "message", "detail"}


def is_unsourced_message(error: str | None) -> bool:
    return (error or "").endswith(MADE_UP)


def is_fruitless(step: Step) -> bool:
    return bool(step.error) or step.observation in (NOTHING_FOUND, "[]", "{}")


def is_breakdown(error: str) -> bool:
    """Whether its type or status shows that the tool is out of order, whatever it was given."""
    return bool(_BREAKDOWN.search(error))


def reports_failure(observation: str) -> bool:
    """Many tools return their error instead of raising it, in one of a few usual forms."""
    result = parsed(observation)
    if isinstance(result, str):
        return bool(_ERROR_LINE.match(result))
    return isinstance(result, dict) and (
        bool(result.get("error") or result.get("errors"))
        or any(result.get(key) is False for key in ("ok", "success"))
        or result.get("status") in ("error", "failed")
    )


def is_only_an_error(observation: str) -> bool:
    """A look-up may find the record of a failure, such as a job's. That is no failure of its own."""
    result = parsed(observation)
    if isinstance(result, dict):
        return bool(result.get("error")) and set(result) <= _ENVELOPE
    return "\n" not in observation and reports_failure(observation)
