"""A tool's JSON Schema as a model is shown it: names that it can write, and schemas that stand alone."""

import json
import re
from collections.abc import Collection, Mapping
from types import UnionType
from typing import Any
from urllib.parse import unquote

from weebill.kernel.toolset import FINISH, Parameter

_TOOL_NAME = re.compile(r"[^\W\d]\w*(?:[.-]\w+)*")
_PARAMETER_NAME = re.compile(r"[^\W\d]\w*")
_LONGEST_DESCRIPTION = 300
_DEEPEST_MERGE = 8
# A server's schema is not checked, so a keyword whose value can't be used is left out.
_TYPES: dict[str, type | UnionType] = {
    **dict.fromkeys(("anyOf", "oneOf", "allOf", "prefixItems"), list),
    **dict.fromkeys(("minLength", "maxLength", "minItems", "maxItems"), int | float),
}
_LITERALS = {"integer": r"-?(0|[1-9]\d{0,30})", "boolean": "true|false"}
_LITERALS["number"] = _LITERALS["integer"] + r"(\.\d+)?"


class SchemaArguments:
    """The properties of an object's schema as parameters."""

    def __init__(self, schema: Mapping[str, Any]) -> None:
        whole = merged(schema, schema)
        properties, required = _object(whole.get("properties")), whole.get("required")
        shown = writable(properties, _PARAMETER_NAME)
        self.parameters = tuple(
            Parameter(shown[key], standalone(each, schema), isinstance(required, list) and key in required)
            for key, each in properties.items()
        )
        self._own_names = {ours: theirs for theirs, ours in shown.items()}
        self._schemas = {each.name: each.schema for each in self.parameters}

    def sent(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """A model's arguments, under the schema's own names and with its types."""
        return {
            self._own_names.get(name, name): _coerced(value, self._schemas.get(name, {}))
            for name, value in given.items()
        }

    def shown(self, sent: Mapping[str, Any]) -> dict[str, Any]:
        """The other way."""
        ours = {theirs: ours for ours, theirs in self._own_names.items()}
        return {ours.get(name, name): value for name, value in sent.items()}

    def identity(self, arguments: Mapping[str, Any]) -> object:
        """Equal for arguments that make the same call, however they are written."""
        schemas = {name: self._schemas.get(name, {}) for name in arguments}
        return {
            name: _without_defaults(coerced, schemas[name], schemas[name])
            for name, value in arguments.items()
            if (coerced := _coerced(value, schemas[name])) != schemas[name].get("default")
        }


def tool_names(names: Collection[str]) -> dict[str, str]:
    """The name that the model sees for each of a service's own."""
    return writable(names, _TOOL_NAME, reserved=FINISH)


def merged(schema: Any, root: Mapping[str, Any], depth: int = _DEEPEST_MERGE) -> dict[str, Any]:
    """An object's schema together with what its `$ref` and `allOf` bring."""
    whole = dict(_object(schema))
    for part in [follow(whole.get("$ref"), root), *(whole.get("allOf") or ())] if depth else ():
        if inner := merged(part, root, depth - 1):
            properties = _object(inner.get("properties")) | _object(whole.get("properties"))
            required = [
                name
                for each in (inner, whole)
                if isinstance(each.get("required"), list)
                for name in each["required"]
            ]
            whole = inner | whole | {"properties": properties, "required": required}
    return whole


def _without_defaults(value: Any, schema: Mapping[str, Any], root: Mapping[str, Any]) -> Any:
    options = [schema, *schema.get("anyOf", ()), *schema.get("oneOf", ()), *schema.get("allOf", ())]
    options = [follow(each.get("$ref"), root) or each for each in options]
    if isinstance(value, list):
        items: Any = next((each["items"] for each in options if isinstance(each.get("items"), dict)), {})
        return [_without_defaults(inner, items, root) for inner in value]
    if not isinstance(value, dict):
        return value
    fields = {name: inner for each in options for name, inner in each.get("properties", {}).items()}
    return {
        name: _without_defaults(inner, fields.get(name, {}), root)
        for name, inner in value.items()
        if name not in fields or inner != fields[name].get("default")
    }


def _coerced(value: Any, schema: Mapping[str, Any]) -> Any:
    """A small model quotes numbers, and leaves the quotes off digits that are text."""
    kinds = [each.get("type") for each in schema.get("anyOf") or [schema]]
    kinds = [
        kind for each in kinds for kind in (each if isinstance(each, list) else [each]) if kind != "null"
    ]
    if kinds == ["string"] and type(value) is int:
        return str(value)
    form = _LITERALS.get(str(kinds[0])) if len(kinds) == 1 else None
    return json.loads(value) if form and isinstance(value, str) and re.fullmatch(form, value, re.A) else value


def writable(names: Collection[str], form: re.Pattern[str], reserved: str = "") -> dict[str, str]:
    """A made-up name is never another's real one, which the user may have allowed."""
    shown = {name: name for name in names if form.fullmatch(name) and name.lower() != reserved}
    for name in names:
        if name not in shown:
            made = re.sub(r"^(?=\d|$)", "_", re.sub(r"\W+", "_", name).strip("_"))
            while made in shown.values() or made.lower() == reserved:
                made += "_2"
            shown[name] = made
    return shown


def standalone(schema: Any, root: Mapping[str, Any]) -> dict[str, Any]:
    """With what it refers to, from anywhere in the tool's schema, under its own `$defs`."""
    names: dict[str, str] = {}
    waiting: list[tuple[str, Any]] = []

    def copied(node: Any) -> dict[str, Any]:
        copy = {key: value for key, value in _object(node).items() if key not in ("$defs", "definitions")}
        # Some servers write null for each keyword that they don't use.
        copy = {key: value for key, value in copy.items() if value is not None or key in ("const", "default")}
        copy = {key: value for key, value in copy.items() if isinstance(value, _TYPES.get(key, object))}
        for key, value in copy.items():
            if key in ("properties", "patternProperties"):
                copy[key] = {name: copied(inner) for name, inner in _object(value).items()}
            elif key in ("anyOf", "oneOf", "allOf", "prefixItems", "items") and isinstance(value, list):
                copy[key] = [copied(inner) for inner in value]
            elif key in ("items", "additionalProperties", "not") and isinstance(value, dict):
                copy[key] = copied(value)
        reference = copy.pop("$ref", None)
        if (target := follow(reference, root)) is not None:
            if reference not in names:
                names[reference] = f"d{len(names)}"
                waiting.append((names[reference], target))
            copy["$ref"] = f"#/$defs/{names[reference]}"
        return copy

    whole = copied(schema)
    definitions = {name: copied(target) for name, target in waiting}  # The list grows meanwhile.
    if "description" in whole:
        whole["description"] = brief(str(whole["description"]))
    return whole | ({"$defs": definitions} if definitions else {})


def follow(reference: Any, root: Mapping[str, Any]) -> Mapping[str, Any] | None:
    """What a reference within the schema points at. One to anywhere else is never fetched."""
    if not isinstance(reference, str) or not re.match("#(/|$)", reference):
        return None
    node: Any = root
    for part in unquote(reference).split("/")[1:]:
        children = {str(n): each for n, each in enumerate(node)} if isinstance(node, list) else _object(node)
        node = children.get(part.replace("~1", "/").replace("~0", "~"))
    return node if isinstance(node, dict) else None


def _object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def brief(description: str) -> str:
    """Servers write pages for large models. A small one has room for the first paragraph."""
    first = re.split(r"\n\s*\n", description.strip(), maxsplit=1)[0]
    return " ".join(first.split())[:_LONGEST_DESCRIPTION]
