"""What a server's error means. Servers agree on little but the status, so the wording counts too."""

import re
from dataclasses import dataclass
from typing import Any, Literal

from weebill.kernel.errors import OutageError

Cause = Literal["key", "quota", "missing", "too long", "cut off", "request", "loading", "passing", "other"]

_QUOTA = re.compile(r"insufficient_quota|billing_(hard_limit|not_active)")
_TOO_LONG = re.compile(
    r"exceed_context_size|context_length_exceeded|(maximum|exceeds?|than) .{0,30}(context|model len)"
    r"|context (length|window) .{0,20}exceeded|(prompt|input) (is )?too long"
    r"|trying to keep the first \d|cannot truncate prompt",  # LM Studio
    re.IGNORECASE,
)
_WINDOW = re.compile(
    r"(?:context (?:length|size|window)|model length|n_ctx:?) (?:is |of )?(?:only )?\(?(\d+(?:,\d{3})*)",
    re.IGNORECASE,
)
_MISSING = re.compile(
    r"model_not_found|(unknown|invalid|no such) model|model\W+\S*\s*(does not exist|not found)", re.IGNORECASE
)
# llama.cpp and Ollama answer these with 500, though another try can't help.
_OUR_FAULT = re.compile(r"grammar|schema|jinja|template|\broles?\b|unsupported param", re.IGNORECASE)


@dataclass(frozen=True)
class ErrorDetails:
    """The parts of an error's body."""

    message: str
    code: str = ""
    parameter: str = ""
    window: int | None = None


class ServerError(OutageError):
    """The server answered, but not with what was asked for."""

    def __init__(self, text: str, cause: Cause = "other", details: ErrorDetails | None = None) -> None:
        super().__init__(text)
        self.cause, self.details = cause, details or ErrorDetails("")


def read_error(body: Any) -> ErrorDetails:
    """From parsed JSON in any server's layout, or from the text of a body that is no JSON."""
    if isinstance(body, list) and body:
        body = body[0]
    error = body.get("error") or body if isinstance(body, dict) else body
    fields = error if isinstance(error, dict) else {}
    message = str(fields.get("message") or fields.get("detail") or error or "")
    stated = _WINDOW.search(message)
    window = fields.get("n_ctx") or (stated and int(stated[1].replace(",", "")))
    return ErrorDetails(
        message,
        code=f"{fields.get('code')} {fields.get('type')}",
        parameter=str(fields.get("param") or ""),
        window=window if isinstance(window, int) else None,
    )


def cause_of(status: int, details: ErrorDetails) -> Cause:
    """A status of 200 stands for an error that a gateway has passed on in the body."""
    said = f"{details.code} {details.message}"
    if status == 402 or _QUOTA.search(said):
        return "quota"
    if status in (408, 409, 429):
        return "passing"
    if status != 401 and (status in (404, 405) or _MISSING.search(said)):
        return "missing"
    if status in (401, 403):
        return "key"
    if status == 413 or _TOO_LONG.search(said):
        return "too long"
    if status == 400 and "could not finish the message" in said.lower():
        return "cut off"
    if status in (400, 422) or (status == 500 and _OUR_FAULT.search(said)):
        return "request"
    if status == 503 and "loading" in said.lower():
        return "loading"
    return "passing" if status == 200 or (status >= 500 and status != 501) else "other"
