"""For servers that enforce nothing but a JSON schema: the grammars that can be asked for as one."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from weebill.kernel.grammar import Choice, Json, Rule, Series
from weebill.kernel.schemas import types_of
from weebill.models.servers.forms import describe, flattened

_KEY = "answer"
_MOST_OPTIONS = 250
_NAMED_SCHEMAS = ("properties", "$defs", "definitions")
_SCHEMAS = ("items", "prefixItems", "anyOf", "additionalProperties")
# No more than the structure: Ollama 0.24 crashes on some patterns, and on a length of 2,000 or more.
_PLAIN = ("type", "enum", "const", "required", "description")


@dataclass(frozen=True)
class JsonForm:
    """The reply is one value between fixed texts. It travels in an object, which OpenAI demands."""

    value: Mapping[str, Any]
    before: str = ""
    after: str = ""
    quoted: bool = True
    """False if the value is a string whose content is the reply."""

    @property
    def schema(self) -> dict[str, Any]:
        value = _structure(self.value)
        shared = {key: value.pop(key) for key in ("$defs", "definitions") if key in value}
        closed = {"required": [_KEY], "additionalProperties": False}
        return {"type": "object", "properties": {_KEY: value}, **closed, **shared}

    @property
    def instruction(self) -> str:
        return f'Reply in JSON: {{"{_KEY}": {describe(Json(self.value))}}}'

    def unwrapped(self, reply: str) -> str | None:
        """The text that the grammar describes, or None if the reply is not the object."""
        try:
            value = json.loads(reply)[_KEY]
        except (ValueError, LookupError, TypeError, RecursionError):
            return None
        written = json.dumps(value, ensure_ascii=False) if self.quoted else value
        return f"{self.before}{written}{self.after}"


def json_form(rule: Rule) -> JsonForm | None:
    """None unless the rule leaves just one thing open: a JSON value, or a choice among fixed texts."""
    parts = flattened(rule)
    places = [n for n, part in enumerate(parts) if not isinstance(part, str)]
    if not places:
        return JsonForm({"type": "string", "enum": ["".join(map(str, parts))]}, quoted=False)
    start, end = places[0], places[-1] + 1
    before, after = "".join(map(str, parts[:start])), "".join(map(str, parts[end:]))
    if end - start == 1 and isinstance(only := parts[start], Json):
        return JsonForm(only.schema, before, after)
    options = _texts(Series(tuple(parts[start:end])))
    return JsonForm({"type": "string", "enum": options}, before, after, quoted=False) if options else None


def is_strict(schema: Mapping[str, Any]) -> bool:
    """Whether OpenAI can enforce it: every object lists its keys and requires them all."""
    if "object" in types_of(schema) and (
        schema.get("additionalProperties") is not False
        or set(schema.get("required", ())) != set(schema.get("properties", ()))
    ):
        return False
    return all(map(is_strict, _inner_schemas(schema)))


def _texts(rule: Rule) -> list[str] | None:
    """All that the rule allows, if that is a short list."""
    if not isinstance(rule, Series | Choice):
        return [rule] if isinstance(rule, str) else None
    texts = [""] if isinstance(rule, Series) else []
    for inner in rule.parts if isinstance(rule, Series) else rule.options:
        if (more := _texts(inner)) is None:
            return None
        texts = [a + b for a in texts for b in more] if isinstance(rule, Series) else texts + more
        if len(texts) > _MOST_OPTIONS:
            return None
    return list(dict.fromkeys(texts))


def _structure(schema: Any) -> Any:
    if isinstance(schema, list):
        return [_structure(each) for each in schema]
    if not isinstance(schema, Mapping):
        return schema
    kept: dict[str, Any] = {}
    for key, value in schema.items():
        if key in _NAMED_SCHEMAS:
            kept[key] = {name: _structure(inner) for name, inner in value.items()}
        elif key in (*_SCHEMAS, "oneOf"):
            kept["anyOf" if key == "oneOf" else key] = _structure(value)
        # A reference to another file is left out. OpenAI allows no other keyword beside one.
        elif key == "$ref" and str(value).startswith("#"):
            shared = {name: schema[name] for name in _NAMED_SCHEMAS[1:] if name in schema}
            return {key: value} | (_structure(shared) if shared else {})
        elif key in _PLAIN:
            kept[key] = value
    if kept.get("properties"):
        kept.setdefault("additionalProperties", False)
    return kept


def _inner_schemas(schema: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    for key, value in schema.items():
        if key in (*_NAMED_SCHEMAS, *_SCHEMAS):
            inner = value.values() if key in _NAMED_SCHEMAS else value if isinstance(value, list) else [value]
            yield from (each for each in inner if isinstance(each, Mapping))
