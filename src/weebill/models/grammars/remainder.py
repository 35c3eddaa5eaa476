"""What a grammar says of a reply that has begun: the text that must come next, and the rule for the rest."""

import json
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from weebill.kernel.grammar import Choice, Json, Repeat, Rule, Series, Text
from weebill.models.grammars.matching import ends_of

_PLAIN_OBJECT = {"type", "properties", "required", "additionalProperties"}


class MidValueError(Exception):
    """The text may have stopped within a `Text` or a JSON value, and no rule stands for the rest of one."""


class Opening(NamedTuple):
    """One way for a reply to begin."""

    literal: str
    then: Rule | None
    """The part at which the fixed text ends. None at the end of the reply."""


def openings(*parts: Rule) -> Iterator[Opening]:
    """Every way to begin these parts, as far as its text is fixed. They may be very many."""
    if not parts:
        yield Opening("", None)
        return
    first, *rest = parts
    match first:
        case str():
            yield from (Opening(first + each.literal, each.then) for each in openings(*rest))
        case Series(inner):
            yield from openings(*inner, *rest)
        case Choice(options):
            yield from (each for option in options for each in openings(option, *rest))
        case Repeat(once):
            yield from (Opening(each.literal, each.then or first) for each in openings(once))
        case Json() if spelt := _spelt_out(first):
            yield from openings(spelt, *rest)
        case _:
            yield Opening("", first)


def remainder(rule: Rule, text: str) -> Rule | None:
    """The rule for what may follow `text`. None if no reply begins so."""
    if not text:
        return rule
    match rule:
        case str():
            return rule[len(text) :] if rule.startswith(text) else None
        case Choice(options):
            return _any_of([remainder(option, text) for option in options])
        case Repeat(once, separator):
            return remainder(Series((once, Choice(("", Series((separator, rule)))))), text)
        case Series(parts):
            ways: list[Rule | None] = []
            starts = {0}
            for number, part in enumerate(parts, 1):
                rests = (remainder(part, text[start:]) for start in sorted(starts))
                ways += [in_turn(rest, *parts[number:]) for rest in rests if rest is not None]
                if not (starts := ends_of(text, starts, part) - {len(text)}):
                    break
            return _any_of(ways)
        case Json() if spelt := _spelt_out(rule):
            return remainder(spelt, text)
        case Text() if len(text) not in ends_of(text, {0}, rule):
            return None
    raise MidValueError


def in_turn(*parts: Rule) -> Rule:
    """A series with no empty part, which LLGuidance would take for a terminal."""
    flat = [each for part in parts for each in (part.parts if isinstance(part, Series) else (part,)) if each]
    return Series(tuple(flat)) if flat else ""


def _any_of(options: list[Rule | None]) -> Rule | None:
    possible = tuple(each for each in options if each is not None)
    return Choice(possible) if len(possible) > 1 else next(iter(possible), None)


def _spelt_out(rule: Json) -> Series | None:
    """An object whose first key is certain, key by key in the order and the style that the engine keeps."""
    schema = rule.schema
    if schema.keys() != _PLAIN_OBJECT or schema["type"] != "object" or schema["additionalProperties"]:
        return None
    values, required = schema["properties"], schema["required"]
    if next(iter(values), None) not in required or "$ref" in str(values):
        return None
    if not all(isinstance(values.get(key), Mapping) for key in (*values, *required)):
        return None
    parts: list[Rule] = []
    for key, value in values.items():
        pair = (f"{', ' if parts else '{'}{json.dumps(key, ensure_ascii=False)}: ", Json(value))
        parts += pair if key in required else [Choice((Series(pair), ""))]
    return Series((*parts, "}"))
