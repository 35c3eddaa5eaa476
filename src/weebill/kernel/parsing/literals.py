"""JSON and Python literals, in any mixture, read from the middle of a text.

Neither `json` nor `ast` reads what models write: both kinds of quote and of boolean in one value, raw
newlines in strings, stray backslashes, unquoted words, and prose after the end.
"""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

MAX_DEPTH = 40
CLOSERS = {"[": "]", "(": ")", "{": "}"}

_SPACE = re.compile(r"\s*+")
_STRING = re.compile(r"""(r?)(\"{3}|'{3}|"|')((?:[^\\"']++|(?!\2)["']|\\.)*)\2|“([^“”]*+)”""", re.DOTALL)
_BARE_VALUE = re.compile(r"""[^\s,\[\]{}()"'][^,\[\]{}()"\n]*+""")
_BARE_KEY = re.compile(r"[\w$.-]++")
_KEYWORD = re.compile(r"""(["']?)([^\W\d][\w-]*+)\1[ \t]*+(=(?!=)|:)""")
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|U000[0-9a-fA-F]{5}|.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "\\": "\\", "/": "/", '"': '"', "'": "'"}
_NUMBER = re.compile(r"[-+]?(?:0|[1-9][0-9]{0,300}+|(?=\.[0-9]))(\.[0-9]++)?([eE][-+]?[0-9]++)?")
_CONSTANTS = {"true": True, "True": True, "false": False, "False": False, "null": None, "None": None}


class Bare(str):
    """An unquoted value. Only its parameter can say whether `1.10` is a number or a version."""


@dataclass
class ArgumentList:
    """The contents of a call's brackets."""

    positional: list[Any] = field(default_factory=list)
    named: dict[str, Any] = field(default_factory=dict)
    end: int = 0


def read_literal(text: str, start: int = 0) -> tuple[Any, int] | None:
    """The value at `start` and where it ends."""
    scanner = _Scanner(text, start)
    try:
        return scanner.value(0), scanner.position
    except _NotALiteralError:
        return None


def whole_literal(text: str) -> Any:
    """The value that the whole text spells, or else the text."""
    found = read_literal(text)
    return found[0] if found and not text[found[1] :].strip() else text


def read_argument_list(text: str, start: int, parameters: Collection[str]) -> ArgumentList | None:
    """The arguments in the bracket that opens at `start`."""
    try:
        return _Scanner(text, start).arguments(parameters)
    except _NotALiteralError:
        return None


def settle(value: Any) -> Any:
    """The value with every unquoted part turned into the constant, number or text that it spells."""
    if isinstance(value, list):
        return [settle(item) for item in value]
    if isinstance(value, dict):
        return {key: settle(item) for key, item in value.items()}
    if not isinstance(value, Bare):
        return value
    if value in _CONSTANTS:
        return _CONSTANTS[value]
    if (number := _NUMBER.fullmatch(value)) and math.isfinite(float(value)):
        return float(value) if number[1] or number[2] else int(value)
    return str(value)


def is_quoted(value: Any) -> bool:
    return isinstance(value, str) and not isinstance(value, Bare)


def without_lone_surrogates(text: str) -> str:
    """Joins the halves that JSON escapes spell separately. A half alone could not be saved."""
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def _unescape(escape: re.Match[str]) -> str:
    code = escape[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPED.get(code, escape[0])


class _NotALiteralError(Exception):
    pass


class _Scanner:
    def __init__(self, text: str, position: int) -> None:
        self.text = text
        self.position = position

    def value(self, depth: int, bare: re.Pattern[str] = _BARE_VALUE) -> Any:
        self._match(_SPACE)
        if string := self._match(_STRING):
            body = string[3] or string[4] or ""
            return body if string[1] else without_lone_surrogates(_ESCAPE.sub(_unescape, body))
        if word := self._match(bare):
            return Bare(word[0].rstrip())
        closer = self._open()
        if depth > MAX_DEPTH:
            raise _NotALiteralError
        items: list[Any] = []
        while self._has_next(closer, first=not items):
            items.append(self._pair(depth + 1) if closer == "}" else self.value(depth + 1))
        return dict(items) if closer == "}" else items

    def arguments(self, parameters: Collection[str]) -> ArgumentList:
        found = ArgumentList()
        closer = self._open()
        while self._has_next(closer, first=not (found.positional or found.named)):
            keyword = _KEYWORD.match(self.text, self.position)
            # A colon is common in plain values, such as addresses, so it counts only after a known name.
            if keyword and (keyword[3] == "=" or keyword[2] in parameters):
                self.position = keyword.end()
                found.named[keyword[2]] = self.value(1)
            elif found.named:
                raise _NotALiteralError
            else:
                found.positional.append(self.value(1))
        found.end = self.position
        return found

    def _pair(self, depth: int) -> tuple[str, Any]:
        key = self.value(depth, _BARE_KEY)
        if not isinstance(key, str) or not (self._take(":") or self._take("=")):
            raise _NotALiteralError
        return str(key), self.value(depth)

    def _open(self) -> str:
        for opener, closer in CLOSERS.items():
            if self._take(opener):
                return closer
        raise _NotALiteralError

    def _has_next(self, closer: str, *, first: bool) -> bool:
        separated = first or self._take(",")
        if self._take(closer):
            return False
        if not separated:
            raise _NotALiteralError
        return True

    def _take(self, mark: str) -> bool:
        self._match(_SPACE)
        found = self.text.startswith(mark, self.position)
        self.position += found
        return found

    def _match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.position):
            self.position = found.end()
        return found
