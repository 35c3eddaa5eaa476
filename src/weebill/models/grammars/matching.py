"""Check a reply against its grammar, since a server may have ignored that."""

import json
from typing import NoReturn

from weebill.kernel.grammar import Choice, Json, Repeat, Rule, Series, Text


def keeps_to(text: str, rule: Rule) -> bool:
    """Whether the whole text is of the rule's form. White space may follow it."""
    return any(not text[end:].strip() for end in ends_of(text, {0}, rule))


def ends_of(text: str, starts: set[int], rule: Rule) -> set[int]:
    """Every place where the rule can end. Following all readings at once needs no backtracking."""
    match rule:
        case Series(parts):
            for part in parts:
                starts = ends_of(text, starts, part)
            return starts
        case Choice(options):
            return {end for option in options for end in ends_of(text, starts, option)}
        case Repeat(inner, separator):
            ends = new = ends_of(text, starts, inner)
            while new := ends_of(text, ends_of(text, new, separator), inner) - ends:
                ends = ends | new
            return ends
        case Text():
            return {end for start in starts for end in _text_ends(text, start, rule)}
        case Json():
            return {end for start in starts for end in _json_ends(text, start, rule)}
        case _:
            return {start + len(rule) for start in starts if text.startswith(rule, start)}


def _text_ends(text: str, start: int, rule: Text) -> range:
    piece = text[start : start + rule.limit]
    limits = [0 if piece[:1].isspace() else len(piece)]
    limits += [piece.index(character) for character in rule.without if character in piece]
    limits += [len(opening) - 1 for opening in rule.barred_openings if piece.startswith(opening)]
    return range(start + 1, start + min(limits) + 1)


def _json_ends(text: str, start: int, rule: Json) -> list[int]:
    try:
        value, end = json.JSONDecoder(parse_constant=_not_json).raw_decode(text, start)
    except (ValueError, RecursionError):
        return []
    from jsonschema import Draft202012Validator  # Slow to import, and most replies hold no JSON.
    from referencing import Registry

    try:
        # With a registry of its own, the validator fetches no schema that a `$ref` points to.
        return [end] if Draft202012Validator(rule.schema, registry=Registry()).is_valid(value) else []
    except Exception:  # A tool's schema may be faulty in any way. The tool checks its arguments itself.
        return [end]


def _not_json(constant: str) -> NoReturn:
    raise ValueError(constant)
