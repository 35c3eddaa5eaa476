"""The kinds of value that a set of tools deals in, and which tools take and give each kind."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from pydantic import BaseModel

from weebill.kernel.schemas import first_option
from weebill.kernel.toolset import Parameter
from weebill.tools.relevance import words_in
from weebill.tools.tallies import entries, parsed

_TOKEN = re.compile(r"\w(?:[\w@.+/-]*\w)?")
# Such as 3pm, 21st or 2027-05-03T09:00.
_QUANTITY = re.compile(r"[\d.,:/-]+(?:[a-z]{1,3}|[T ]\d\d:[\d.:+Z-]+)?")
MOST_WORDS = 5
"""A longer value is prose, which names nothing."""
_SHORTEST_TELLING, _LONGEST_NUMBER = 3, 40


class Kind(BaseModel):
    noun: str
    """What a value of it stands for, such as "order"."""
    form: Literal["code", "number", "name", "word"]
    values: list[str]
    """Those that were seen. There may be more."""

    @property
    def is_key(self) -> bool:
        """Whether a value can't be guessed, as an ID or a phone number can't."""
        return all(map(has_code_mark, self.values))


@dataclass(frozen=True)
class Mention:
    """Words of a request that name a value."""

    start: int
    end: int
    value: str
    kinds: frozenset[int]
    """Empty for a code or a number that is like none that was seen."""


class Atlas(BaseModel):
    """A kind is given by its place in `kinds`."""

    kinds: list[Kind] = []
    takes: dict[str, dict[str, list[int]]] = {}
    """By tool and parameter."""
    gives: dict[str, dict[str, int | None]] = {}
    """By look-up and field. None is for a field that names nothing, such as a price."""
    common_words: list[str] = []
    """Those of the tools' own descriptions. None of them alone stands for a name that holds it."""

    def mentions(self, text: str) -> list[Mention]:
        tokens, found, at = list(_TOKEN.finditer(text)), [], 0
        while at < len(tokens):
            for last in reversed(range(at, min(at + MOST_WORDS, len(tokens)))):
                start, end = tokens[at].start(), tokens[last].end()
                if read := self._read(text[start:end], last == at):
                    found.append(Mention(start, end, *read))
                    at = last
                    break
            at += 1
        return found

    def values_in(self, tool: str, observation: str) -> Iterator[tuple[int, str]]:
        """The values of a result, each with its kind."""
        for field, value in cells(observation):
            kind = self.gives.get(tool, {}).get(field)
            if kind is not None:
                yield kind, str(value)
            elif isinstance(value, str) and is_code(value):
                yield from ((each, value) for each in self.kinds_of(value))

    def kinds_of(self, value: str) -> frozenset[int]:
        return (self._read(value, " " not in value) or ("", frozenset[int]()))[1]

    def misfits(self, tool: str, arguments: Mapping[str, Any]) -> list[str]:
        """The arguments that can't be the keys that their parameters ask for."""
        return [
            name
            for name, kinds in self.takes.get(tool, {}).items()
            if isinstance(value := arguments.get(name), str)
            and all(self.kinds[each].is_key for each in kinds)
            and (not has_code_mark(value) or ((own := self.kinds_of(value)) and own.isdisjoint(kinds)))
        ]

    def _read(self, words: str, is_one_token: bool) -> tuple[str, frozenset[int]] | None:
        key = _plain(words)
        if known := self._known.get(key) or (key.isalpha() and self._known.get(key.removesuffix("s"))):
            return next(iter(known.values())), frozenset(known)
        if is_one_token and is_code(words):
            alike = self._shaped.get(shape(words)) or self._shaped.get(_loose_shape(words)) or ()
            return words, frozenset(alike)
        return (words, frozenset()) if words.isdecimal() and len(words) <= _LONGEST_NUMBER else None

    @cached_property
    def _known(self) -> dict[str, dict[int, str]]:
        """A whole value comes before a part: one word of a name, or the digits of a code."""
        whole: dict[str, dict[int, str]] = defaultdict(dict)
        parts: dict[str, dict[int, str]] = defaultdict(dict)
        for number, kind in enumerate(self.kinds):
            for value in kind.values:
                if len(value) >= _SHORTEST_TELLING or is_code(value):
                    whole[_plain(value)][number] = value
                pieces = value.split() if kind.form == "name" else []
                pieces += re.findall(r"^\D+(\d+)$", value) if kind.form == "code" else []
                for piece in pieces:
                    if len(piece) >= _SHORTEST_TELLING and piece.casefold() not in self.common_words:
                        parts[_plain(piece)][number] = piece if kind.form == "name" else value
        return {key: kinds for key, kinds in (parts | whole).items() if key}

    @cached_property
    def _shaped(self) -> dict[str, set[int]]:
        """Where the letters of a kind's codes vary, only their places count."""
        shaped = defaultdict(set)
        for number, kind in enumerate(self.kinds):
            codes = kind.values if kind.form == "code" else []
            shapes = set(map(shape, codes))
            for each in (*shapes, *map(_loose_shape, codes if len(shapes) > 1 else ())):
                shaped[each].add(number)
        return dict(shaped)


def cells(observation: str) -> Iterator[tuple[str, Any]]:
    """A result's single values by field. A code in plain text, or as a key, has its shape for a field."""
    result = parsed(observation)
    if isinstance(result, str):
        yield from ((shape(each), each) for each in codes_in(result))
        return
    for key, value in entries(result):
        if is_code(key) and not (key.isidentifier() and key[0].islower()):
            yield shape(key), key
        elif not isinstance(value, dict | list):
            yield key, value


def codes_in(text: str) -> list[str]:
    return list(filter(is_code, _TOKEN.findall(text)))


def is_code(text: str) -> bool:
    return has_code_mark(text) and len(text.split()) == 1 and not is_quantity(text)


def is_quantity(text: str) -> bool:
    """A number, a date or a time."""
    return bool(_QUANTITY.fullmatch(text))


def has_code_mark(text: str) -> bool:
    return "@" in text or any(map(str.isdigit, text))


def shape(code: str) -> str:
    """Such as "t-#" for T-501."""
    return "@" if "@" in code else re.sub(r"\d+", "#", code.casefold())


def choices_of(parameter: Parameter) -> list[Any]:
    return list(first_option(parameter.schema, parameter.schema).get("enum", ()))


def choices_in(text: str, parameter: Parameter) -> list[Any]:
    """Those of a parameter's choices that the text names."""
    said = f" {' '.join(words_in(text.lower()))} "
    return [
        each for each in choices_of(parameter) if f" {' '.join(words_in(str(each).lower())) or '?'} " in said
    ]


def type_of(parameter: Parameter) -> str:
    """`enum`, or a format such as `date`, or else the JSON type."""
    schema = first_option(parameter.schema, parameter.schema)
    declared = schema.get("type") or "string"
    named = declared if isinstance(declared, str) else next((e for e in declared if e != "null"), "null")
    return "enum" if "enum" in schema else str(schema.get("format", named) if named == "string" else named)


def _loose_shape(code: str) -> str:
    return re.sub(r"[^\W\d]", "*", shape(code))


def _plain(text: str) -> str:
    """A code is the same with or without its hyphens. A number is not, with or without its point."""
    text = text.casefold()
    return text if is_quantity(text) else re.sub(r"[\W_]", "", text)
