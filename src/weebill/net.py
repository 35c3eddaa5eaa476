"""The one HTTP client that tries again. The embedded engine avoids it, so that no proxy can see a prompt."""

import math
import re
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from email.utils import mktime_tz, parsedate_tz
from itertools import repeat
from typing import Any, TypeVar

import httpx

LARGEST_REPLY_BYTES = 32_000_000
_CONNECT_SECONDS = 10
_STARTING_WAIT = 2.0

Result = TypeVar("Result")
Read = Callable[[httpx.Response, Iterator[bytes]], Result]


class HttpError(Exception):
    """Its message follows the server's name. `wait` is the seconds that must pass before another try."""

    def __init__(self, problem: str, wait: float = 0) -> None:
        super().__init__(problem)
        self.wait = wait


class BusyError(HttpError):
    """A failure that may pass."""


class StartingError(BusyError):
    """The server is not ready yet. It is waited for as long as an answer would be."""


class UnreachableError(BusyError):
    """No connection was made."""


class SilenceError(BusyError):
    """The whole answer did not come in time."""


class Client:
    """Threads may share it. Its errors quote no header and no body, which may repeat a key."""

    longest_wait: float = 60

    def __init__(self, timeout: float, *, downloads: bool = False, **httpx_options: Any) -> None:
        """With `downloads`, a reply may have any size and take any time, as long as it keeps coming."""
        self.timeout, self.has_answered, self.closed = timeout, False, threading.Event()
        self._downloads, self._options, self._lock = downloads, httpx_options, threading.Lock()
        self._client: httpx.Client | None = None

    def fetch(
        self, url: str, read: Read[Result], waits: Iterable[float], deadline: float = math.inf, **request: Any
    ) -> Result:
        """What `read` makes of the response. The request is httpx's, by default a POST if it has `content`.

        A BusyError, also from `read`, leads to another try after each of `waits`, or later if the server
        says so. Raises TimeoutError if the `deadline` comes before any failure, and else HttpError.
        """
        failure: BusyError | None = None
        timeout = min(request.pop("timeout", math.inf), self.timeout)
        waits, starting = iter(waits), repeat(_STARTING_WAIT, int(self.timeout / _STARTING_WAIT))
        while True:
            seconds = min(timeout, deadline - time.monotonic())
            try:
                return self.attempt(url, read, seconds, request)
            except BusyError as error:
                if isinstance(error, SilenceError) and seconds < timeout:
                    raise failure or TimeoutError() from None
                failure = error
            planned = next(starting if isinstance(failure, StartingError) else waits, None)
            if planned is None or not self.may_pass(failure):
                raise failure
            if (wait := max(planned, failure.wait)) > min(self.longest_wait, deadline - time.monotonic()):
                raise HttpError(f"{failure} There is no time to wait {wait:,.0f} s.", failure.wait)
            self.pause(wait, failure)

    def attempt(self, url: str, read: Read[Result], seconds: float, request: Mapping[str, Any]) -> Result:
        if seconds <= 0:
            raise SilenceError("was not asked in time.")
        request = {"method": "POST" if request.get("content") else "GET", "url": url, **request}
        end, limits = time.monotonic() + seconds, httpx.Timeout(seconds, connect=_CONNECT_SECONDS)
        try:
            with self.connected().stream(timeout=limits, **request) as response:
                self.has_answered, chunks = True, response.iter_bytes()
                return read(response, chunks if self._downloads else _bounded(chunks, end))
        except BusyError as error:
            error.wait = max(error.wait, _asked_wait(response.headers))
            raise
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            raise UnreachableError(f"can't be reached: {error}.") from None
        except httpx.TimeoutException:
            raise SilenceError(f"did not answer within {seconds:g} s.") from None
        except (httpx.HTTPError, httpx.InvalidURL, RuntimeError) as error:  # The last: closed just now.
            raise BusyError(f"gave no usable answer ({type(error).__name__}).") from None

    def may_pass(self, failure: BusyError) -> bool:
        return True

    def pause(self, seconds: float, failure: BusyError) -> None:
        self.closed.wait(seconds)

    def connected(self) -> httpx.Client:
        """Made at first use, since certificates are slow to load."""
        with self._lock:
            if self.closed.is_set():
                raise HttpError("is no longer asked: the connection has been closed.")
            try:
                self._client = self._client or httpx.Client(**self._options)
            except (ImportError, ValueError, OSError, httpx.InvalidURL):
                raise HttpError(
                    "can't be reached with these proxy or certificate settings. Check HTTPS_PROXY, ALL_PROXY "
                    "and SSL_CERT_FILE. A SOCKS proxy needs: pip install 'httpx[socks]'"
                ) from None
            return self._client

    def close(self) -> None:
        with self._lock:
            self.closed.set()
            if self._client:
                self._client.close()


def check_status(response: httpx.Response, advice: str = "", wait: float = 0) -> None:
    """For a service whose status says all: raises BusyError for one that may pass, and else HttpError."""
    if (status := response.status_code) != httpx.codes.OK:
        problem = f"answered {status} {httpx.codes.get_reason_phrase(status) or 'Error'}. {advice}".strip()
        raise BusyError(problem, wait) if status in (408, 429, 500, 502, 503, 504) else HttpError(problem)


def _bounded(chunks: Iterator[bytes], end: float, size: int = 0) -> Iterator[bytes]:
    for chunk in chunks:
        if (size := size + len(chunk)) > LARGEST_REPLY_BYTES:
            raise HttpError(f"sent over {LARGEST_REPLY_BYTES // 10**6} MB.")
        # httpx's own time-out starts anew with each byte, and some gateways send white space while they wait.
        if time.monotonic() > end:
            raise httpx.ReadTimeout("too slow")
        yield chunk


def _asked_wait(headers: httpx.Headers) -> float:
    """In seconds, or 0 if the reply doesn't say."""
    for name, unit in (("Retry-After-Ms", 0.001), ("Retry-After", 1)):
        if re.fullmatch(r"[0-9]+(\.[0-9]+)?", asked := headers.get(name, "").strip()):
            return float(asked) * unit
    date = parsedate_tz(asked)
    return max(mktime_tz(date) - time.time(), 0) if date and date[0] < 10_000 else 0
