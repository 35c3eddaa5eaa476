"""JSON to and from a model server, with a key that stays out of every message."""

import html
import json
import logging
import math
import os
import random
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import quote

import httpx

from weebill import net
from weebill.kernel.errors import InputError, OutageError
from weebill.models.servers.address import SHORTEST_SECRET, ServerAddress
from weebill.models.servers.failures import ServerError, cause_of, read_error

_WAITS = (0.5, 1, 2, 4)
_DEFAULT_TIMEOUT = 300
_LONGEST_QUOTE = 300
_ADVICE: dict[type, str] = {
    net.SilenceError: "If it is only slow, raise WEEBILL_SERVER_TIMEOUT.",
    net.UnreachableError: "Is it running there?",
}

log = logging.getLogger("weebill")


class ServerConnection(net.Client):
    """One server. Redirects are not followed, since the key would go along."""

    longest_wait = 120

    def __init__(self, address: ServerAddress) -> None:
        self.address, self.server = address, f"The model server at {address.url}"
        headers = {"Content-Type": "application/json", "User-Agent": "weebill"}
        if address.key:
            headers["Authorization"] = f"Bearer {address.key}"
        limits, direct = httpx.Limits(max_connections=None), None
        if address.is_loopback:
            # Given a transport, httpx reads no proxy settings. Certificates are slow to load for plain HTTP.
            direct = httpx.HTTPTransport(limits=limits, verify=address.url.startswith("https:"))
        super().__init__(_server_timeout(), headers=headers, limits=limits, transport=direct)
        try:
            self.connected()
        except net.HttpError as error:
            raise InputError(f"{self.server} {error}") from None

    def call(
        self,
        url: str,
        body: dict[str, Any] | None = None,
        deadline: float = math.inf,
        *,
        retries: int = len(_WAITS),
        timeout: float = math.inf,
    ) -> Any:
        """The JSON reply. Raises TimeoutError at the caller's `deadline`, and OutageError for all else."""
        payload = None if body is None else json.dumps(body, ensure_ascii=False).encode(errors="replace")
        # Threads that were turned away together must not come back together.
        waits = [wait * random.uniform(0.75, 1) for wait in _WAITS[:retries]]
        try:
            return self.fetch(url, self._read, waits, deadline, timeout=timeout, content=payload)
        except net.HttpError as error:
            if advice := _ADVICE.get(type(error)):
                raise OutageError(f"{self.server} {error} {advice}") from None
            is_loading = isinstance(error, net.StartingError)
            raise ServerError(f"{self.server} {error}", "loading" if is_loading else "passing") from None

    def may_pass(self, failure: net.BusyError) -> bool:
        """A server that has answered may be restarting. One that never has is better reported at once."""
        if isinstance(failure, net.UnreachableError):
            return self.has_answered
        return not isinstance(failure, net.SilenceError)

    def pause(self, seconds: float, failure: net.BusyError) -> None:
        log.info("%s %s Trying again in %.1f s.", self.server, failure, seconds)
        super().pause(seconds, failure)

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

    def _read(self, response: httpx.Response, chunks: Iterator[bytes]) -> Any:
        status, content = response.status_code, b"".join(chunks)
        if 300 <= status < 400:
            target = self.quoted(re.sub(r"[^/]*@|[?#].*", "", response.headers.get("location", "")))
            raise ServerError(f"{self.server} redirects to {target}. Name that address if you trust it.")
        body: Any = content.decode("utf-8-sig", errors="replace")
        with suppress(ValueError, RecursionError):
            body = json.loads(body)
        if status < 300 and isinstance(body, str):
            said = self.quoted(body) or "an empty body"
            raise ServerError(f"{self.server} did not answer in JSON, but with: {said}.")
        if status < 300 and not (isinstance(body, dict) and body.get("error")):
            return body
        details = read_error(body)
        details = replace(details, message=self.without_key(details.message))
        cause, said = cause_of(status, details), self.quoted(details.message) or "no reason given"
        problem = f"answered HTTP {status}: {said}."
        if cause in ("passing", "loading") and response.headers.get("x-should-retry") != "false":
            raise net.BusyError(problem) if cause == "passing" else net.StartingError(problem)
        if cause == "key":  # What a server says about a wrong key often holds a part of it.
            problem = f"refused access (HTTP {status}). {self._key_advice()}"
        elif cause == "quota":
            problem = f"says that the account's quota or credit is used up (HTTP {status})."
        raise ServerError(f"{self.server} {problem}", cause, details)

    def _key_advice(self) -> str:
        if variable := self.address.key_variable:
            return f"Check the key in {variable}." if self.address.key else f"Put its key in {variable}."
        return "For an Ollama that needs a key, write NAME@URL and set WEEBILL_API_KEY."


def _server_timeout() -> float:
    text = os.environ.get("WEEBILL_SERVER_TIMEOUT", "").strip() or str(_DEFAULT_TIMEOUT)
    if not re.fullmatch(r"\d{1,6}(\.\d+)?", text) or not float(text):
        raise InputError(f"WEEBILL_SERVER_TIMEOUT must be a number of seconds above 0, not {text!r}.")
    return float(text)
