"""Asking a search service for JSON, within its rate limit. Whatever goes wrong is an OutageError."""

import json
import os
import re
import time
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from importlib.metadata import version
from itertools import zip_longest
from typing import Any, TypeVar
from urllib.parse import quote

import httpx
from pydantic import ValidationError

from weebill import net
from weebill.kernel.errors import OutageError
from weebill.search.online.rate_limit import RateLimiter

TIMEOUT_SECONDS = 20.0
_WAITS = (1, 2)
_LONGEST_SILENCE_SECONDS = 3600

Result = TypeVar("Result")


class NotTheServiceError(OutageError):
    """The server answers, but what is at this URL is not the service."""


def contact() -> str:
    """How a service's staff can reach whoever runs this, in a form that a header can hold."""
    words = os.environ.get("WEEBILL_CONTACT", "").split()
    return quote(" ".join(words).encode(errors="replace"), " @:/;,+=?&%")


class SearchClient(net.Client):
    def __init__(
        self,
        label: str,
        rate_limit: RateLimiter,
        advice: Mapping[int, str],
        *,
        operator: str = "",
        login: tuple[str, str] | None = None,
        key_header: Mapping[str, str] | None = None,
    ) -> None:
        """`advice` says what the user can do about an HTTP status."""
        self._label, self._rate_limit, self._advice = label, rate_limit, advice
        bracket = f" ({operator})" if operator else ""
        agent = f"weebill/{version('weebill')}{bracket} httpx/{httpx.__version__}"
        headers = {"User-Agent": agent, "Accept": "application/json", **(key_header or {})}
        # httpx keeps a login from another host, but would pass any other header on.
        super().__init__(
            TIMEOUT_SECONDS, headers=headers, auth=login, follow_redirects=not key_header, max_redirects=5
        )
        self._refused_until = 0.0

    def get(self, url: str, query: Mapping[str, str], read: Callable[[Any], Result], patient: bool) -> Result:
        """`read` checks the JSON, and may raise BusyError. Unless `patient`, there is only one attempt."""
        if (left := self._refused_until - time.monotonic()) > 0:
            raise OutageError(f"{self._label} has asked for a long wait. It is left alone for {left:,.0f} s.")
        try:
            return self.fetch(url, partial(self._read, read), _WAITS if patient else (), params=query)
        except net.HttpError as error:
            if error.wait > self.longest_wait:
                self._refused_until = time.monotonic() + min(error.wait, _LONGEST_SILENCE_SECONDS)
            else:
                self._rate_limit.hold(error.wait)
            raise OutageError(f"{self._label} {error}") from None

    def attempt(self, *arguments: Any) -> Any:
        with self._rate_limit.turn(self.closed):
            return super().attempt(*arguments)

    def pause(self, seconds: float, failure: net.BusyError) -> None:
        """The other threads wait too."""
        self._rate_limit.hold(seconds)

    def _read(self, read: Callable[[Any], Result], response: httpx.Response, body: Iterator[bytes]) -> Result:
        if response.status_code == httpx.codes.NOT_FOUND:
            raise NotTheServiceError(f"{self._label} answered 404 Not Found.")
        net.check_status(response, self._advice.get(response.status_code, ""), _until_reset(response.headers))
        try:
            reply = json.loads(b"".join(body))
        except (ValueError, RecursionError):
            raise NotTheServiceError(f"{self._label} sent a web page or other text, not JSON.") from None
        try:
            return read(reply)
        except ValidationError:
            raise NotTheServiceError(f"{self._label} sent JSON of an unknown form.") from None


def _until_reset(headers: httpx.Headers) -> float:
    """Brave has a figure for each of its limits, such as a second's and a month's. A limit of 0 is none."""
    limits, left, resets = (
        re.findall(r"[0-9]+(?:\.[0-9]+)?", headers.get(f"X-RateLimit-{name}", ""))
        for name in ("Limit", "Remaining", "Reset")
    )
    windows = zip_longest(resets, left[: len(resets)], limits[: len(resets)])
    spent = [reset for reset, count, limit in windows if count == "0" and limit != "0"]
    return max(map(float, spent or resets[:1]), default=0)
