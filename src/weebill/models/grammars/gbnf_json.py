"""A JSON schema as GBNF, with bounded lengths and no free white space.

Servers compile a schema only when it is the whole reply, and ours stand inside calls. What is not expressed
here, such as a `pattern`, is still validated afterwards.
"""

import json
import math
from collections.abc import Mapping
from typing import Any

from weebill.kernel.grammar import LONGEST_ARRAY, LONGEST_STRING
from weebill.models.grammars.gbnf_syntax import Rules, either, literal, repeated

_MOST_LISTED_INTEGERS = 200
_CHARACTER = r'[^\u0000-\u001f\u0022\u005c] | "\\" ([\u0022\u005c/bfnrt] | "u" [0-9a-fA-F]{4})'
_WHOLE = '("0" | [1-9] [0-9]{0,17})'
_FRACTION = r'("." [0-9]{1,16})? ([eE] ("+" | "-")? [0-9]{1,3})?'
_DATE = '[0-9]{4} "-" ("0" [1-9] | "1" [0-2]) "-" ("0" [1-9] | [12] [0-9] | "3" [01])'
_TIME = '([01] [0-9] | "2" [0-3]) ":" [0-5] [0-9] ":" [0-5] [0-9] ("Z" | ("+" | "-") [0-9]{2} ":" [0-9]{2})?'
_FORMATS = {
    "date": _DATE,
    "time": _TIME,
    "date-time": f'{_DATE} "T" {_TIME}',
    "uuid": ' "-" '.join(f"[0-9a-f]{{{length}}}" for length in (8, 4, 4, 4, 12)),
}
_QUOTE, _COMMA = literal('"'), literal(", ")
_ANYTHING = {"type": ["string", "number", "boolean", "null", "array", "object"]}


class JsonRules:
    """Adds the rules for one schema and its parts."""

    def __init__(self, root: Mapping[str, Any], rules: Rules) -> None:
        self._root, self._rules = root, rules
        self._references: dict[str | None, str] = {}

    def value(self, schema: Any) -> str:
        """The name of a rule for any value of the schema."""
        schema = schema if isinstance(schema, Mapping) else {}
        if "$ref" in schema:
            return self._referred(str(schema["$ref"]))
        kinds = schema.get("type") or ("object" if "properties" in schema else [])
        if "const" in schema or schema.get("enum"):
            options = list(map(_constant, [schema["const"]] if "const" in schema else schema["enum"]))
        elif choices := schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf", [])[:1]:
            shared = {key: schema[key] for key in ("type", "properties", "required") if key in schema}
            options = [self.value(shared | each if isinstance(each, dict) else shared) for each in choices]
        elif kinds:
            options = [self._typed(kind, schema) for kind in ([kinds] if isinstance(kinds, str) else kinds)]
        else:
            return self._referred(None)
        return self._rules.named(either(options))

    def _referred(self, pointer: str | None) -> str:
        """None, like a pointer that leads nowhere, stands for any value."""
        if pointer not in self._references:
            name = self._references[pointer] = self._rules.reserve()
            target: Any = _ANYTHING if pointer is None else self._root if pointer.startswith("#") else None
            for key in (pointer or "").split("/")[1:]:
                key = key.replace("~1", "/").replace("~0", "~")
                target = target.get(key) if isinstance(target, Mapping) else None
            self._rules.define(name, self.value(target))
        return self._references[pointer]

    def _typed(self, kind: str, schema: Mapping[str, Any]) -> str:
        match kind:
            case "string":
                least = schema.get("minLength", 0)
                most = schema.get("maxLength", max(LONGEST_STRING, least))
                inside = _FORMATS.get(schema.get("format", ""))
                return f"{_QUOTE} {inside or repeated(self._rules.named(_CHARACTER), least, most)} {_QUOTE}"
            case "integer" | "number":
                return _number(schema, whole=kind == "integer")
            case "boolean":
                return '"true" | "false"'
            case "null":
                return '"null"'
            case "array":
                return f'"[" {self._items(schema)} "]"'
            case "object":
                return f'"{{" {self._members(schema)} "}}"'
            case _:
                return self._referred(None)

    def _items(self, schema: Mapping[str, Any]) -> str:
        if fixed := schema.get("prefixItems"):
            return f" {_COMMA} ".join(map(self.value, fixed))
        least = schema.get("minItems", 0)
        most = schema.get("maxItems", max(LONGEST_ARRAY, least))
        return self._listed(self.value(schema.get("items")), least, most)

    def _members(self, schema: Mapping[str, Any]) -> str:
        """Keys come in the schema's order, and none is invented."""
        if not schema.get("properties"):
            values = schema.get("additionalProperties", True)
            pair = f'{self.value({"type": "string"})} ": " {self.value(values)}'
            return self._listed(self._rules.named(pair), 0, 0 if values is False else LONGEST_ARRAY)
        # Built from the end: the members from here on as the first of the object, and after a comma.
        first = later = literal("")
        for key, inner in reversed(list(schema["properties"].items())):
            pair = f'{_constant(key)} ": " {self.value(inner)}'
            if key in schema.get("required", ()):
                first, later = f"{pair} {later}", self._rules.named(f"{_COMMA} {pair} {later}")
            else:
                first, later = f"{pair} {later} | {first}", self._rules.named(f"({_COMMA} {pair})? {later}")
        return f"({first})"

    def _listed(self, item: str, least: int, most: int) -> str:
        if most < 1:
            return literal("")
        more = repeated(self._rules.named(f"{_COMMA} {item}"), least - 1, most - 1)
        return f"({item} {more}){'' if least else '?'}"


def _number(schema: Mapping[str, Any], whole: bool) -> str:
    low = max(schema.get("minimum", -math.inf), schema.get("exclusiveMinimum", -math.inf))
    high = min(schema.get("maximum", math.inf), schema.get("exclusiveMaximum", math.inf))
    if whole and 0 <= high - low <= _MOST_LISTED_INTEGERS:
        barred = (schema.get("exclusiveMinimum"), schema.get("exclusiveMaximum"))
        return either(_constant(n) for n in range(math.ceil(low), math.floor(high) + 1) if n not in barred)
    return ('"-"? ' if low < 0 else "") + _WHOLE + ("" if whole else f" {_FRACTION}")


def _constant(value: Any) -> str:
    return literal(json.dumps(value, ensure_ascii=False))
