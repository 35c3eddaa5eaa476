"""Asking an HTTP service for JSON, with bounded retries. Whatever goes wrong is an OutageError."""

import json
import os
import re
import threading
import time
from collections.abc import Callable, Mapping
from email.utils import mktime_tz, parsedate_tz
from http import HTTPStatus
from importlib.metadata import version
from itertools import zip_longest
from typing import Any, TypeVar
from urllib.parse import quote

import httpx
from pydantic import ValidationError

from weebill.kernel.errors import OutageError
from weebill.search.online.pace import Pace

ATTEMPTS = 3
TIMEOUT_SECONDS = 20.0
LONGEST_WAIT_SECONDS = 60
LARGEST_REPLY_BYTES = 30_000_000

_LONGEST_SILENCE_SECONDS = 3600
_PASSING_STATUSES = frozenset({408, 429, 500, 502, 503, 504})
_SECONDS = re.compile(r"[0-9]+(?:\.[0-9]+)?")

Result = TypeVar("Result")


class BusyError(OutageError):
    """A failure that may pass. The message follows the service's name."""

    def __init__(self, problem: str, least_wait: float = 0) -> None:
        super().__init__(problem)
        self.least_wait = least_wait


class WrongPlaceError(OutageError):
    """The server answers, but what is at this URL is not the service."""


def contact() -> str:
    """How a service's staff can reach whoever runs this, in a form that a header can hold."""
    return quote(
        " ".join(os.environ.get("WEEBILL_CONTACT", "").split()).encode(errors="replace"), " @:/;,+=?&%"
    )


def user_agent(operator: str = "") -> str:
    bracket = f" ({operator})" if operator else ""
    return f"weebill/{version('weebill')}{bracket} httpx/{httpx.__version__}"


class Service:
    """No error quotes a header or a reply's body, which may repeat a key."""

    def __init__(
        self,
        label: str,
        pace: Pace,
        advice: Mapping[int, str],
        *,
        operator: str = "",
        login: tuple[str, str] | None = None,
        key_header: Mapping[str, str] | None = None,
    ) -> None:
        """`advice` says what the user can do about an HTTP status."""
        self._label, self._pace, self._advice = label, pace, advice
        self._options: dict[str, Any] = {
            "headers": {
                "User-Agent": user_agent(operator),
                "Accept": "application/json",
                **(key_header or {}),
            },
            "auth": login,
            # httpx keeps a login from another host, but would pass any other header on.
            "follow_redirects": not key_header,
            "max_redirects": 5,
        }
        self._client: httpx.Client | None = None
        self._refused_until = 0.0
        self._lock = threading.Lock()
        self._closed = threading.Event()

    def get(self, url: str, query: Mapping[str, str], read: Callable[[Any], Result], patient: bool) -> Result:
        """`read` checks the JSON, and may raise BusyError. Unless `patient`, there is only one attempt."""
        if (seconds := self._refused_until - time.monotonic()) > 0:
            raise OutageError(
                f"{self._label} has asked for a long wait. It is left alone for {seconds:,.0f} s."
            )
        attempt = 0
        while True:
            attempt += 1
            headers = httpx.Headers()
            try:
                with self._pace.turn(self._closed):
                    status, headers, body = self._send(url, query)
                return self._read(status, body, read)
            except BusyError as error:
                seconds = max(_asked_wait(headers), error.least_wait, 2.0 ** (attempt - 1))
                if seconds > LONGEST_WAIT_SECONDS:
                    self._refused_until = time.monotonic() + min(seconds, _LONGEST_SILENCE_SECONDS)
                    raise OutageError(
                        f"{self._label} {error} It asks for a wait of {seconds:,.0f} s."
                    ) from None
                is_last = attempt == ATTEMPTS or not patient
                if not is_last or _asked_wait(headers):
                    self._pace.hold(seconds)
                if is_last:
                    raise OutageError(f"{self._label} {error}") from None

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            if self._client:
                self._client.close()

    def _send(self, url: str, query: Mapping[str, str]) -> tuple[int, httpx.Headers, bytes]:
        # httpx's own time-out starts anew with each byte.
        deadline = time.monotonic() + TIMEOUT_SECONDS
        body = bytearray()
        try:
            with self._connected().stream("GET", url, params=query, timeout=TIMEOUT_SECONDS) as reply:
                for chunk in reply.iter_bytes():
                    body += chunk
                    if len(body) > LARGEST_REPLY_BYTES:
                        raise OutageError(f"{self._label} sent over {LARGEST_REPLY_BYTES // 10**6} MB.")
                    if time.monotonic() > deadline:
                        raise httpx.ReadTimeout("too slow")
                return reply.status_code, reply.headers, bytes(body)
        except httpx.TimeoutException:
            raise BusyError(f"did not answer within {TIMEOUT_SECONDS:g} s.") from None
        except httpx.ConnectError as error:
            raise BusyError(f"can't be reached: {error}.") from None
        except (httpx.HTTPError, httpx.InvalidURL, RuntimeError) as error:  # The last: closed meanwhile.
            raise BusyError(f"gave no usable answer ({type(error).__name__}).") from None

    def _connected(self) -> httpx.Client:
        with self._lock:
            if self._closed.is_set():
                raise OutageError("The source has been closed.")
            try:
                self._client = self._client or httpx.Client(**self._options)
            except (ImportError, ValueError, OSError) as error:
                problem = f"the settings for proxies or certificates are unusable ({type(error).__name__})"
                raise OutageError(f"{self._label} can't be reached: {problem}.") from None
            return self._client

    def _read(self, status: int, body: bytes, read: Callable[[Any], Result]) -> Result:
        if status != HTTPStatus.OK:
            said = f"{status} {httpx.codes.get_reason_phrase(status)}".strip()
            problem = f"answered {said}. {self._advice.get(status, '')}".strip()
            if status in _PASSING_STATUSES:
                raise BusyError(problem)
            raise (WrongPlaceError if status == 404 else OutageError)(f"{self._label} {problem}")
        try:
            reply = json.loads(body)
        except (ValueError, RecursionError):
            raise WrongPlaceError(f"{self._label} sent a web page or other text, not JSON.") from None
        try:
            return read(reply)
        except ValidationError:
            raise WrongPlaceError(f"{self._label} sent JSON of an unknown form.") from None


def _asked_wait(headers: httpx.Headers) -> float:
    """In seconds, or 0 if the reply doesn't say."""
    asked = headers.get("Retry-After", "").strip()
    if _SECONDS.fullmatch(asked):
        return float(asked)
    if date := parsedate_tz(asked):
        return max(mktime_tz(date) - time.time(), 0) if date[0] < 10_000 else 0
    # Brave has a figure for each of its limits, such as a second's and a month's.
    limits, left, resets = (
        _SECONDS.findall(headers.get(f"X-RateLimit-{name}", "")) for name in ("Limit", "Remaining", "Reset")
    )
    # A limit of 0 is none, and always has 0 left.
    spent = [
        reset for limit, count, reset in zip_longest(limits, left, resets) if count == "0" != limit and reset
    ]
    return max(map(float, spent or resets[:1]), default=0)
