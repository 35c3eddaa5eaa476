"""Compile a grammar to the Lark dialect of LLGuidance, which the embedded engine runs."""

import json
from collections.abc import Mapping
from itertools import groupby
from typing import Any

from weebill.kernel.grammar import LONGEST_ARRAY, LONGEST_STRING, Choice, Json, Repeat, Rule, Series, Text
from weebill.kernel.schemas import types_of

LARK_HEADER = "%llguidance {}"
_JSON_STYLE = {
    # Free white space lets a model pad for ever.
    "whitespace_flexible": False,
    "item_separator": ", ",
    "key_separator": ": ",
    # Unknown keywords are skipped, and still validated afterwards. A pattern with look-around is not skipped.
    "lenient": True,
    "coerce_one_of": True,
}
_NAMED_SCHEMAS = ("properties", "patternProperties", "$defs", "definitions")
_INNER_SCHEMAS = ("items", "prefixItems", "additionalProperties")
_COMBINED = ("allOf", "anyOf", "oneOf")


def to_lark(rule: Rule, end_token: int | None = None) -> str:
    """The grammar text for a request.

    LLGuidance lets a reply end with just one token, and may pick one that the model never ends a turn with.
    The model then writes on where it would have stopped, so its own `end_token` is allowed as well.
    """
    definitions: list[str] = []

    def define(prefix: str, body: str) -> str:
        name = f"{prefix}{len(definitions)}"
        definitions.append(f"{name}: {body}")
        return name

    def pattern(rule: Rule) -> str:
        match rule:
            case Text():
                return _text_pattern(rule)
            case Series(parts):
                return "(" + " ".join(map(pattern, parts)) + ")"
            case Choice(options):
                return "(" + " | ".join(map(pattern, options)) + ")"
            case Repeat(inner, separator):
                return f"({pattern(inner)} ({_quote(separator)} {pattern(inner)})*)"
            case _:
                return _quote(rule)

    def expression(rule: Rule) -> str:
        # All that lies between JSON values is one terminal: the lexer never backtracks across terminals.
        if not holds_json(rule):
            return define("T", pattern(rule))
        if isinstance(rule, Json):
            return define("r", "%json " + _quote({**_bounded(rule.schema), "x-guidance": _JSON_STYLE}))
        if isinstance(rule, Choice):
            return "(" + " | ".join(expression(option) if option else "" for option in rule.options) + ")"
        if isinstance(rule, Repeat):
            once = define("r", expression(rule.rule))
            return f"({once} ({_quote(rule.separator)} {once})*)"
        assert isinstance(rule, Series)
        pieces: list[str] = []
        for has_json, group in groupby(rule.parts, holds_json):
            parts = tuple(group)
            pieces += map(expression, parts) if has_json else [expression(Series(parts))]
        return "(" + " ".join(pieces) + ")"

    start = expression(rule) + ("" if end_token is None else f" <[{end_token}]>?")
    return "\n".join([LARK_HEADER, f"start: {start}", *definitions])


def _text_pattern(text: Text) -> str:
    barred = _escaped(text.without)
    first, other = f"[^\\s{barred}]", f"[^\\x00{barred}]"
    if not text.barred_openings:
        return f"/{first}{other}{{0,{text.limit - 1}}}/"
    # Only the head is checked: negating all of a long text overflows the lexer, which then drops the grammar.
    head = max(map(len, text.barred_openings))
    allowed = f"~/({'|'.join(map(_escaped, text.barred_openings))})(?s:.*)/"
    short = f"(/{first}{other}{{0,{head - 1}}}/ & {allowed})"
    return f"({short} | (/{first}{other}{{{head - 1}}}/ & {allowed}) /{other}{{1,{text.limit - head}}}/)"


def holds_json(rule: Rule) -> bool:
    match rule:
        case Series(children) | Choice(children):
            return any(map(holds_json, children))
        case Repeat(inner):
            return holds_json(inner)
        case _:
            return isinstance(rule, Json)


def _bounded(schema: Any, is_whole: bool = True) -> Any:
    """The schema with a limit on every string and array, and no room for keys beside the listed ones."""
    if isinstance(schema, list):
        return [_bounded(item, is_whole) for item in schema]
    if not isinstance(schema, Mapping):
        return schema
    bounded = dict(schema)
    for key, value in schema.items():
        if key in _NAMED_SCHEMAS and isinstance(value, Mapping):
            bounded[key] = {name: _bounded(inner) for name, inner in value.items()}
        elif key in _COMBINED:
            bounded[key] = _bounded(value, is_whole and key != "allOf" and "properties" not in schema)
        elif key in _INNER_SCHEMAS:
            bounded[key] = _bounded(value)
    types = types_of(schema)
    if "string" in types and not schema.keys() & {"enum", "const", "format"}:
        bounded.setdefault("maxLength", max(LONGEST_STRING, schema.get("minLength") or 0))
    if "array" in types:
        bounded.setdefault("maxItems", max(LONGEST_ARRAY, schema.get("minItems") or 0))
    # Servers write `"properties": {}` for an object with any keys.
    if is_whole and schema.get("properties") and not schema.keys() & {*_COMBINED, "$ref"}:
        bounded.setdefault("additionalProperties", False)
    return bounded


def _escaped(text: str) -> str:
    return "".join(f"\\x{{{ord(character):x}}}" for character in text)


def _quote(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
