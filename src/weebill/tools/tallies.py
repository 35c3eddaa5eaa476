"""The counts and sums of a result's lists. Code works them out, because a small model can't."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any

_IDENTIFIER = re.compile(r"(?:^|_)(?i:[ug]?u?ids?)$|[a-z](?:Id|ID)s?$")


def names_an_id(name: str) -> bool:
    """Whether a field or a parameter is named as identifiers are, such as `order_id` or `userId`."""
    return bool(_IDENTIFIER.search(name))


def parsed(observation: str) -> Any:
    """A result's JSON, or else its text."""
    try:
        return json.loads(observation)
    except (ValueError, RecursionError):
        return observation


def entries(result: Any) -> Iterator[tuple[str, Any]]:
    """Every value in a result, in order and outermost first, with its key. A list's items have the list's."""
    waiting = [("", result)]
    while waiting:
        yield (entry := waiting.pop())
        key, value = entry
        if isinstance(value, dict):
            waiting += reversed(value.items())
        elif isinstance(value, list):
            waiting += ((key, each) for each in reversed(value))


def is_number(value: object) -> bool:
    return type(value) is int or (type(value) is float and math.isfinite(value))


def tally(observation: str) -> str:
    """Such as `(count: 3, sum of amount: 179.95)`. Empty unless the result holds a list of several items."""
    result = parsed(observation)
    lists = result.items() if isinstance(result, dict) else [("", result)]
    notes = [
        f"({f'{name} ' if name else ''}{', '.join([f'count: {len(items)}', *_sums(name, items)])})"
        for name, items in lists
        if isinstance(items, list) and len(items) > 1
    ]
    return " ".join(notes)


def _sums(name: str, items: list[Any]) -> Iterator[str]:
    if all(isinstance(item, dict) for item in items):
        columns = {key: [item.get(key) for item in items] for key in items[0] if not names_an_id(key)}
    else:
        columns = {} if names_an_id(name) else {"all": items}
    for key, values in columns.items():
        if all(is_number(value) and abs(value) < 1e15 for value in values):
            yield f"sum of {key}: {round(sum(values), 6)}"
