"""Every refusal and failure, in the shape that OpenAI's clients read."""

import logging
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any, TypeVar

from fastapi import Request
from pydantic import BaseModel, ValidationError

from weebill.kernel.episode import Step, effects_of
from weebill.kernel.errors import InputError, TooLongError, WeebillError
from weebill.tools.ledger import account
from weebill.ui.web.replies import JsonReply

Body = TypeVar("Body", bound=BaseModel)

_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
# A client that tried again by itself would repeat the episode's side effects.
_NO_RETRY = {"X-Should-Retry": "false"}
_PATH = re.compile(r"""(?<![\w/:.])(?:/|[A-Za-z]:\\)[^\s'"]*[^\s'".,:;)]""")

log = logging.getLogger("weebill")


class ApiError(Exception):
    def __init__(
        self,
        status: int,
        code: str,
        message: str,
        param: str | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(message)
        self.status, self.code, self.param, self.headers = status, code, param, headers
        self._steps: Sequence[Step] = ()

    def after(self, steps: Sequence[Step]) -> "ApiError":
        """The same error, naming each side effect, so that the caller does not ask for it again."""
        message = " ".join([str(self), *account(steps)])
        error = ApiError(self.status, self.code, message, self.param, self.headers)
        error._steps = steps
        return error

    def as_json(self) -> dict[str, Any]:
        kind = "server_error" if self.status >= 500 else _TYPES.get(self.status, "invalid_request_error")
        error = {"message": str(self), "type": kind, "param": self.param, "code": self.code}
        effects = effects_of(self._steps)
        return {"error": error | ({"effects": effects} if effects else {})}

    def reply(self) -> JsonReply:
        return JsonReply(self.as_json(), self.status, self.headers)


def outage(message: str, status: int = 502) -> ApiError:
    return ApiError(status, "outage", without_paths(message), headers=_NO_RETRY)


def stopped() -> ApiError:
    return ApiError(503, "stopped", "The request was stopped.", headers=_NO_RETRY)


def as_api_error(error: Exception) -> ApiError:
    if isinstance(error, ApiError):
        return error
    if isinstance(error, InputError):
        return ApiError(400, "invalid_input", str(error))
    if isinstance(error, WeebillError):
        return outage(str(error), 500)
    return _logged(error)


def failure_of_run(error: Exception) -> ApiError:
    """Once a request is admitted, only its length is the caller's fault. The rest is the operator's."""
    return as_api_error(error) if isinstance(error, TooLongError | ApiError) else _logged(error)


def without_paths(message: str) -> str:
    """Only the last part of each path on this machine."""

    def shortened(found: re.Match[str]) -> str:
        path = PurePath(found[0])
        return (
            f"…/{path.name}"
            if len(path.parts) > 2 and os.access(PurePath(*path.parts[:2]), os.F_OK)
            else found[0]
        )

    return _PATH.sub(shortened, message)


def _logged(error: Exception) -> ApiError:
    log.error(
        "A request failed: %s", error if isinstance(error, WeebillError) else repr(error), exc_info=error
    )
    return outage("The server failed. Its log says why.", 500)


async def read_body(request: Request, shape: type[Body], advice: str | None = None) -> Body:
    """JSON, whatever the Content-Type says: `curl -d` calls it a form. `advice` says what a valid one is."""
    try:
        return shape.model_validate_json((await request.body()).removeprefix(b"\xef\xbb\xbf"))
    except ValidationError as error:
        first = error.errors()[0]
        param = ".".join(map(str, first["loc"])) or None
        cause = first["msg"].removeprefix("Value error, ")
        raise ApiError(400, "invalid_body", advice or f"{param or 'The body'}: {cause}.", param) from None
