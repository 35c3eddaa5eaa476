"""The records of a JSON or JSON Lines file. The content tells which it is."""

import json
import re
from collections.abc import Iterator
from typing import Any

from weebill.evaluation.tasks.columns import listed, names_question
from weebill.evaluation.tasks.values import RawRecord, RecordError
from weebill.kernel.errors import InputError

_BETWEEN_VALUES = re.compile(r"[\s,\ufeff]*")


def json_records(text: str) -> Iterator[RawRecord]:
    values = list(json_values(text))
    if len(values) == 1 and (entries := _entries(values[0][1])) is not None:
        return (_record(f"record {number}", entry) for number, entry in enumerate(entries, 1))
    return (_record(f"line {line}", value) for line, value in values)


def json_values(text: str) -> Iterator[tuple[int, Any]]:
    """Each top-level value and the line that it starts on."""
    # Data frames write a missing value as NaN.
    decoder = json.JSONDecoder(object_pairs_hook=_object, parse_constant=lambda _: None, strict=False)
    line, start, end = 1, 0, 0
    while (gap := _BETWEEN_VALUES.match(text, end)) and gap.end() < len(text):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            within = f", in the value that starts on line {line}" if line != error.lineno else ""
            cause = f"not valid JSON ({error.msg}: column {error.colno}){within}."
            raise RecordError(f"line {error.lineno}", cause) from None
        except (ValueError, RecursionError) as error:
            raise RecordError(f"line {line}", error) from None
        yield line, value


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key, value in pairs:
        if key in values and values[key] != value:
            raise InputError(f"an object has the key {key!r} twice, with different values. Remove one.")
        values[key] = value
    return values


def _entries(document: Any) -> list[Any] | None:
    """The records that a whole document holds, or None if it is itself one."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else None
    if any(names_question(key) and isinstance(value, str) for key, value in document.items()):
        return None
    lists = [key for key, value in document.items() if _is_record_list(value)]
    if len(lists) > 1:
        raise InputError(f"{listed(lists)} each hold questions. Save the one you want as its own file.")
    if lists:
        return list(document[lists[0]])
    if all(map(_is_record, document.values())):
        return [{"id": key, **value} for key, value in document.items()]
    return _transposed(document) if any(map(names_question, document)) else None


def _transposed(document: dict[str, Any]) -> list[Any]:
    """One list, or one object keyed by row, for each column: how data frames save themselves."""
    columns = {
        name: dict(enumerate(column)) if isinstance(column, list) else column
        for name, column in document.items()
        if isinstance(column, list | dict)
    }
    rows = next(iter(columns.values()), {}).keys()
    if any(column.keys() != rows for column in columns.values()):
        raise InputError(f"the columns {listed(list(columns))} differ in length, so they can't be paired.")
    return [{name: column[row] for name, column in columns.items()} for row in rows]


def _is_record_list(value: Any) -> bool:
    return isinstance(value, list) and any(map(_is_record, value))


def _is_record(value: Any) -> bool:
    return isinstance(value, dict) and any(map(names_question, value))


def _record(place: str, value: Any) -> RawRecord:
    if isinstance(value, str):
        return RawRecord(place, {"question": value})
    if not isinstance(value, dict):
        found = json.dumps(value, ensure_ascii=False)[:40]
        raise RecordError(place, f'expected an object such as {{"question": "…"}}, and found {found}.')
    return RawRecord(place, {key.strip(): entry for key, entry in value.items()})
