"""A row or a JSON object, and each of its values as text or as the several texts that it lists."""

import ast
import json
import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from weebill.evaluation.tasks.columns import plain
from weebill.kernel.errors import InputError
from weebill.search.readers.decoding import clean, unix_newlines

_SPREADSHEET_ERROR = re.compile(r"#(N/A|REF!|VALUE!|DIV/0!|NAME\?|NUM!|NULL!|SPILL!)")
# Three zeros could be a thousand.
_PADDED_WHOLE_NUMBER = re.compile(r"(-?\d[\d,]*)\.00?")
_INVISIBLE = str.maketrans({"\xa0": " ", "\u202f": " ", "\u200b": None, "\ufeff": None})


def as_text(value: Any, column: str) -> str:
    if isinstance(value, list | dict):
        raise InputError(f"{column!r} must be text or a number, not {json.dumps(value)[:40]}.")
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = "" if value is None else value if isinstance(value, str) else json.dumps(value)
    text = unicodedata.normalize("NFC", unix_newlines(clean(text))).translate(_INVISIBLE).strip()
    if _SPREADSHEET_ERROR.fullmatch(text):
        raise InputError(f"{column!r} holds the spreadsheet error {text}. Fix the formula or clear the cell.")
    return text


def as_texts(value: Any, column: str) -> list[str]:
    """The entries of a list, which are never split, or the parts of a text."""
    if isinstance(value, dict) and "text" in value:  # SQuAD's layout.
        value = value["text"]
    entries = value if isinstance(value, list) else _split(as_text(value, column), column)
    return [text for entry in entries if (text := as_text(entry, column))]


def spellings(answer: str) -> list[str]:
    """Exports pad 40 to `40.0`, which scoring reads as 400. A version number needs its zero, so both stay."""
    padded = _PADDED_WHOLE_NUMBER.fullmatch(answer)
    return [padded[1], answer] if padded else [answer]


def _split(text: str, column: str) -> list[Any]:
    if text.startswith("[") and text.endswith("]"):
        for parse in (json.loads, ast.literal_eval):
            # Python's parser reports deep nesting as a lack of memory.
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                if isinstance(entries := parse(text), list) and all(map(_is_scalar, entries)):
                    return [each if isinstance(each, str) else as_text(each, column) for each in entries]
    # Under `answer`, a semicolon is as likely to be part of the one answer.
    return re.split(r"[|;\n]" if plain(column).endswith("s") else r"\|", text)


def _is_scalar(value: Any) -> bool:
    return isinstance(value, str | int | float)


@dataclass(frozen=True)
class RawRecord:
    place: str
    """`line 4`, `sheet Quiz, row 4` or `record 4`."""
    values: Mapping[str, Any]


class RecordError(InputError):
    """A fault at one place. The message is written to follow the file's name."""

    def __init__(self, place: str, cause: object) -> None:
        super().__init__(f"{place}: {cause}")
