"""What a tool returned, as the text of an observation."""

import json
import time
from collections import deque
from collections.abc import AsyncIterator, ItemsView, Iterator, KeysView, ValuesView
from typing import Any

from pydantic_core import to_jsonable_python

from weebill.kernel.tool_threads import DeadlineError

MAX_RESULT_CHARACTERS = 100_000
NO_RESULT, NOTHING_FOUND = "Done.", "Nothing found."


def result_text(result: object, deadline: float, for_none: str = NO_RESULT) -> str:
    """Text as it is, and anything else as compact JSON. A generator is read until `deadline`."""
    if isinstance(result, Iterator):
        items = _Items(deadline)
        for item in result:
            if not items.add(item):
                break
        return items.text()
    plain = result if type(result) is str else _plain(result)
    text = "" if plain is None else plain if isinstance(plain, str) else _as_json(plain)
    return printable(text, MAX_RESULT_CHARACTERS) if text.strip() else for_none


async def async_result_text(result: Any, deadline: float, for_none: str = NO_RESULT) -> str:
    """The same for a coroutine or an async generator."""
    if not isinstance(result, AsyncIterator):
        result = await result
    if not isinstance(result, AsyncIterator):
        return result_text(result, deadline, for_none)
    items = _Items(deadline)
    async for item in result:
        if not items.add(item):
            break
    return items.text()


def printable(text: str, limit: int) -> str:
    """At most `limit` characters and a mark, without the lone surrogates that no file or model accepts."""
    kept = text[:limit].encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    return kept if len(text) <= limit else f"{kept} [… clipped at {limit:,} characters]"


class _Items:
    """A JSON list that stops growing at the limit, because a generator may never end."""

    def __init__(self, deadline: float) -> None:
        self._deadline = deadline
        self._parts: list[str] = []
        self._length = 0

    def add(self, item: object) -> bool:
        """Returns whether there is room for more."""
        if time.monotonic() > self._deadline:
            raise DeadlineError
        self._parts.append(_as_json(_plain(item)))
        self._length += len(self._parts[-1]) + 1
        return self._length <= MAX_RESULT_CHARACTERS

    def text(self) -> str:
        return printable(f"[{','.join(self._parts)}]", MAX_RESULT_CHARACTERS)


def _plain(value: object) -> Any:
    try:
        return to_jsonable_python(value, fallback=_unknown)
    except (ValueError, TypeError, RecursionError):
        # Cycles, binary data and unusual keys have no JSON form.
        return str(value)


def _unknown(value: Any) -> Any:
    if isinstance(value, KeysView | ValuesView | ItemsView | deque):
        return list(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    # A database row would otherwise show only its address.
    if hasattr(value, "keys") and str(value) == object.__repr__(value):
        return dict(value)
    return str(value)


def _as_json(plain: Any) -> str:
    return json.dumps(plain, ensure_ascii=False, separators=(",", ":"))
