"""JSON over HTTP, with time limits, bounded retries, and a key that stays out of every message."""

import html
import json
import logging
import math
import os
import random
import re
import threading
import time
from dataclasses import replace
from typing import Any
from urllib.parse import quote

import httpx

from weebill.kernel.errors import InputError, OutageError
from weebill.models.servers.address import SHORTEST_SECRET, Address
from weebill.models.servers.failures import ServerError, asked_wait, cause_of, read_complaint

RETRIES = 4
_DEFAULT_TIMEOUT = 300
_CONNECT_SECONDS = 10
_FIRST_WAIT, _LOADING_WAIT, _LONGEST_WAIT = 0.5, 2, 120
_LARGEST_BODY = 32 << 20
_LONGEST_QUOTE = 300

log = logging.getLogger("weebill")


class Connection:
    """One server. Threads may share it."""

    def __init__(self, address: Address) -> None:
        self.address = address
        self.server = f"The model server at {address.url}"
        self.timeout = _server_timeout()
        self._client = _client(address)
        self._closed = threading.Event()
        self._has_answered = False

    def call(
        self,
        url: str,
        body: dict[str, Any] | None = None,
        deadline: float = math.inf,
        *,
        retries: int = RETRIES,
        timeout: float = math.inf,
    ) -> Any:
        """The JSON reply. Raises TimeoutError at the caller's `deadline`, and OutageError for all else."""
        failure: OutageError | None = None
        tries = waits_for_loading = 0
        while True:
            headers = httpx.Headers()
            try:
                status, headers, content = self._exchange(url, body, deadline, min(timeout, self.timeout))
                return self._read(status, headers, content)
            except TimeoutError:
                if failure:  # The time went on the server's faults.
                    raise failure from None
                raise
            except ServerError as error:
                failure, cause = error, error.cause
            if cause == "loading" and waits_for_loading * _LOADING_WAIT < self.timeout:
                waits_for_loading, wait = waits_for_loading + 1, float(_LOADING_WAIT)
            elif cause == "passing" and tries < retries and headers.get("x-should-retry") != "false":
                # Threads that were turned away together must not come back together.
                tries, wait = tries + 1, _FIRST_WAIT * 2**tries * random.uniform(0.75, 1)
            else:
                raise failure
            wait = max(wait, asked_wait(headers))
            if wait > min(_LONGEST_WAIT, deadline - time.monotonic()):
                raise ServerError(f"{failure} There is no time to wait {wait:,.1f} s for another try.")
            if cause == "passing" or waits_for_loading == 1:
                log.info("%s Trying again in %.1f s.", failure, wait)
            self._pause(wait)

    def without_key(self, text: str) -> str:
        """For a server that repeats the key."""
        key = self.address.key
        if len(key) >= SHORTEST_SECRET:
            for form in (key, quote(key, safe=""), html.escape(key), json.dumps(key)[1:-1]):
                text = text.replace(form, "[key]")
        return text

    def quoted(self, text: str) -> str:
        """The server's words as one short, plain line."""
        text = self.without_key(text)
        if key := self.address.key:
            text = re.sub(rf"(?<!\w){re.escape(key)}(?!\w)", "[key]", text)
        words = re.sub(r"<[!/]?[a-zA-Z][^<>]*>", " ", text[: 10 * _LONGEST_QUOTE]).split()
        return "".join(filter(str.isprintable, " ".join(words)))[:_LONGEST_QUOTE].rstrip(".")

    def close(self) -> None:
        self._closed.set()
        self._client.close()

    def _pause(self, seconds: float) -> None:
        self._closed.wait(seconds)

    def _exchange(
        self, url: str, body: dict[str, Any] | None, deadline: float, timeout: float
    ) -> tuple[int, httpx.Headers, bytes]:
        if self._closed.is_set():
            raise OutageError("The model has been closed.")
        started = time.monotonic()
        seconds = min(timeout, deadline - started)
        late: Exception = TimeoutError()
        if seconds == timeout:
            late = OutageError(
                f"{self.server} gave no answer in {timeout:g} s. If it is only slow, raise "
                "WEEBILL_SERVER_TIMEOUT."
            )
        if seconds <= 0:
            raise late
        payload = None if body is None else json.dumps(body, ensure_ascii=False).encode(errors="replace")
        method, limits = "GET" if body is None else "POST", httpx.Timeout(seconds, connect=_CONNECT_SECONDS)
        content = bytearray()
        # httpx's own errors are not chained: they can quote what the server sent.
        try:
            with self._client.stream(method, url, content=payload, timeout=limits) as response:
                self._has_answered = True
                for chunk in response.iter_bytes():
                    content += chunk
                    # Some gateways send white space for as long as the model behind them is silent.
                    if time.monotonic() - started > seconds:
                        raise late
                    if len(content) > _LARGEST_BODY:
                        raise ServerError(f"{self.server} sent more than {_LARGEST_BODY >> 20} MB.")
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            text = f"{self.server} can't be reached: {self.quoted(str(error))}. Is it running there?"
            # One that has answered may be restarting. Any other is better reported at once.
            raise (ServerError(text, "passing") if self._has_answered else OutageError(text)) from None
        except httpx.TimeoutException:
            raise late from None
        except (httpx.HTTPError, httpx.InvalidURL, RuntimeError) as error:  # The last: closed just now.
            text = f"{self.server} broke off its answer: {self.quoted(str(error))}."
            raise ServerError(text, "passing") from None
        return response.status_code, response.headers, bytes(content)

    def _read(self, status: int, headers: httpx.Headers, content: bytes) -> Any:
        if 300 <= status < 400:
            target = self.quoted(re.sub(r"[^/]*@|[?#].*", "", headers.get("location", "")))
            raise ServerError(f"{self.server} redirects to {target}. Name that address if you trust it.")
        body: Any = content.decode("utf-8-sig", errors="replace")
        try:
            body = json.loads(body)
        except (ValueError, RecursionError):
            if status < 300:
                body = self.quoted(body) or "an empty body"
        if status < 300 and isinstance(body, str):
            raise ServerError(f"{self.server} did not answer in JSON, but with: {self.quoted(body)}.")
        if status < 300 and not (isinstance(body, dict) and body.get("error")):
            return body
        complaint = read_complaint(body)
        complaint = replace(complaint, message=self.without_key(complaint.message))
        cause, said = cause_of(status, complaint), self.quoted(complaint.message) or "no reason given"
        if cause == "key":
            # What a server says about a wrong key often holds a part of it.
            text = f"{self.server} refused access (HTTP {status}). {self._key_advice()}"
        elif cause == "quota":
            text = f"{self.server} says that the account's quota or credit is used up (HTTP {status})."
        else:
            text = f"{self.server} answered HTTP {status}: {said}."
        raise ServerError(text, cause, complaint)

    def _key_advice(self) -> str:
        if variable := self.address.key_variable:
            return f"Check the key in {variable}." if self.address.key else f"Put its key in {variable}."
        return "For an Ollama that needs a key, write NAME@URL and set WEEBILL_API_KEY."


def _client(address: Address) -> httpx.Client:
    headers = {"Content-Type": "application/json", "User-Agent": "weebill"}
    if address.key:
        headers["Authorization"] = f"Bearer {address.key}"
    limits = httpx.Limits(max_connections=None)
    try:
        # Given a transport, httpx reads no proxy settings. Certificates are slow to load for plain HTTP.
        direct = None
        if address.is_loopback:
            direct = httpx.HTTPTransport(limits=limits, verify=address.url.startswith("https:"))
        return httpx.Client(headers=headers, limits=limits, transport=direct, follow_redirects=False)
    except (ImportError, ValueError, OSError, httpx.InvalidURL):
        raise InputError(
            "The proxy or certificate settings can't be used. Check HTTPS_PROXY, ALL_PROXY and "
            "SSL_CERT_FILE. A SOCKS proxy needs: pip install 'httpx[socks]'"
        ) from None


def _server_timeout() -> float:
    text = os.environ.get("WEEBILL_SERVER_TIMEOUT", "").strip() or str(_DEFAULT_TIMEOUT)
    if not re.fullmatch(r"\d{1,6}(\.\d+)?", text) or not float(text):
        raise InputError(f"WEEBILL_SERVER_TIMEOUT must be a number of seconds above 0, not {text!r}.")
    return float(text)
