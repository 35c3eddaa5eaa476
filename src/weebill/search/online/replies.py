"""Services' replies, kept on disk so that a run can be repeated without them."""

import gzip
import hashlib
import json
import logging
import os
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from pydantic import BaseModel

from weebill.io import atomic_write, cache_root
from weebill.kernel.errors import InputError, OutageError

FORMAT = 1
"""Raised when what is stored for a request changes. Replies of another format are asked for again."""
FRESH_DAYS = 1.0

_DAY = 24 * 3600
_LABEL = "service.txt"

Reply = TypeVar("Reply", bound=BaseModel)

log = logging.getLogger("weebill")


class _Stored(NamedTuple, Generic[Reply]):
    reply: Reply
    time: float


class ReplyCache:
    """One service's. Only whole, checked replies are stored, so a failure is never replayed."""

    def __init__(self, service: str, allowed: bool = True) -> None:
        self._service = service
        self._folder = replies_root() / _digest(service)[:20]
        self._fresh_seconds = _fresh_days() * _DAY if allowed else 0
        self._warned: set[str] = set()

    def fetch(self, request: object, form: type[Reply], ask: Callable[[bool], Reply]) -> Reply:
        """A fresh stored reply, or else the service's, or in an outage an old one.

        `ask` is told whether to be patient, which it need not be if there is a reply to fall back on.
        """
        if not self._fresh_seconds:
            return ask(True)
        file = self._folder / f"{_digest(json.dumps([FORMAT, request], sort_keys=True))}.json.gz"
        stored = _load(file, form)
        if stored and time.time() - stored.time < self._fresh_seconds:
            return stored.reply
        try:
            reply = ask(stored is None)
        except OutageError as error:
            if stored is None:
                raise
            day = time.strftime("%Y-%m-%d", time.localtime(stored.time))
            self._warn_once("old", f"{error} Using stored replies instead, the first of them from {day}.")
            return stored.reply
        try:
            self._save(file, reply)
        except OSError as error:
            self._warn_once("unsaved", f"Replies can't be stored in {self._folder}: {error.strerror}.")
        return reply

    def _save(self, file: Path, reply: BaseModel) -> None:
        # What someone has searched for is private.
        self._folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder.mkdir(mode=0o700, exist_ok=True)
        if not (self._folder / _LABEL).exists():
            (self._folder / _LABEL).write_text(self._service, encoding="utf-8")
        text = json.dumps({"time": time.time(), "reply": reply.model_dump(by_alias=True)})
        atomic_write(file, gzip.compress(text.encode(), compresslevel=3))

    def _warn_once(self, kind: str, message: str) -> None:
        if kind not in self._warned:
            self._warned.add(kind)
            log.warning("%s", message)


def replies_root() -> Path:
    return cache_root().absolute() / "replies"


def stored_replies() -> Iterator[tuple[str, Path, int]]:
    """For each service, its name, the folder of its replies and their size in bytes."""
    for folder in sorted(filter(Path.is_dir, replies_root().glob("*"))):
        service = folder.name
        with suppress(OSError, ValueError):
            service = (folder / _LABEL).read_text(encoding="utf-8")
        yield service, folder, sum(file.stat().st_size for file in folder.glob("*.gz"))


def _load(file: Path, form: type[Reply]) -> _Stored[Reply] | None:
    try:
        stored = json.loads(gzip.decompress(file.read_bytes()))
        return _Stored(form.model_validate(stored["reply"]), float(stored["time"]))
    except (OSError, EOFError, zlib.error, ValueError, LookupError, TypeError):
        return None


def _fresh_days() -> float:
    given = os.environ.get("WEEBILL_REPLY_DAYS", "").strip()
    with suppress(ValueError):
        if (days := float(given or FRESH_DAYS)) >= 0:
            return days
    raise InputError(f"WEEBILL_REPLY_DAYS must be a number of days, 0 or inf, not {given!r}.")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
