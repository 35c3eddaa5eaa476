"""A JSON schema as a short type or a sample value. Shown the schema itself, a small model copies it."""

import json
from collections.abc import Mapping
from typing import Any, TypeAlias

Schema: TypeAlias = Mapping[str, Any]

_DEEPEST = 3
_TYPES: dict[str, tuple[str, Any]] = {
    "string": ("str", "blue whale"),
    "date": ("date", "2020-01-31"),
    "date-time": ("datetime", "2020-01-31T09:30:00"),
    "integer": ("int", 1),
    "number": ("float", 1.5),
    "boolean": ("bool", True),
    "array": ("list", []),
    "object": ("dict", {}),
}


def types_of(schema: Schema) -> list[str]:
    """The schema's `type`, which may be one word or a list of them."""
    declared = schema.get("type") or []
    return [str(each) for each in (declared if isinstance(declared, list) else [declared])]


def is_plain_text(schema: Schema) -> bool:
    return types_of(schema) == ["string"] and not schema.keys() & {"enum", "const", "format", "pattern"}


def type_name(schema: Schema) -> str:
    """Such as `int`, `"kg" | "lb"`, `list[str]` or `{"name": str}`."""
    return _describe(schema, schema, _DEEPEST)[0]


def sample_of(schema: Schema) -> Any:
    """A value of the right type."""
    return _describe(schema, schema, _DEEPEST)[1]


def _describe(schema: Any, root: Schema, depth: int) -> tuple[str, Any]:
    schema = first_option(schema, root)
    if choices := schema.get("enum") or ([schema["const"]] if "const" in schema else None):
        return " | ".join(json.dumps(choice, ensure_ascii=False) for choice in choices), choices[0]
    if depth and schema.get("properties"):
        fields = {key: _describe(inner, root, depth - 1) for key, inner in schema["properties"].items()}
        names = ", ".join(f'"{key}": {name}' for key, (name, _) in fields.items())
        return f"{{{names}}}", {key: sample for key, (_, sample) in fields.items()}
    if depth and isinstance(schema.get("items"), Mapping):
        name, sample = _describe(schema["items"], root, depth - 1)
        return f"list[{name}]", [sample]
    known = (_TYPES[name] for name in (str(schema.get("format")), *types_of(schema)) if name in _TYPES)
    return next(known, ("object", "text"))


def first_option(schema: Any, root: Schema, depth: int = _DEEPEST) -> Schema:
    """The first alternative that is not null, with what it refers to and what stands beside it."""
    if not isinstance(schema, Mapping):  # `true` is a schema too.
        return {}
    options = schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf") or []
    if "$ref" in schema:
        definitions = root.get("$defs") or root.get("definitions") or {}
        options = [definitions.get(str(schema["$ref"]).rpartition("/")[2])]
    found = (first_option(each, root, depth - 1) for each in (options if depth else ()))
    return {**schema, **next((each for each in found if types_of(each) != ["null"]), {})}
