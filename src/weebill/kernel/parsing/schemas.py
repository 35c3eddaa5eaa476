"""What the parser needs to know of a parameter's JSON schema."""

from collections.abc import Iterator, Mapping
from typing import Any

from weebill.kernel.toolset import Parameter, ToolSpec

_TYPE_NAMES = {str: "string", bool: "boolean", int: "integer", float: "number", type(None): "null"}
_MAX_DEPTH = 6


def sole_parameter(tool: ToolSpec) -> Parameter | None:
    """The parameter that `name[text]` fills."""
    candidates = [parameter for parameter in tool.parameters if parameter.required] or tool.parameters
    return candidates[0] if len(candidates) == 1 else None


def types(parameter: Parameter) -> set[str]:
    """The JSON types that the parameter takes. Empty when the schema doesn't say."""
    found = {_TYPE_NAMES.get(type(choice), "object") for choice in choices(parameter)}
    for schema in _alternatives(parameter.schema, parameter.schema):
        declared = schema.get("type", "object" if "properties" in schema else [])
        found.update([declared] if isinstance(declared, str) else declared)
    return found


def takes_only(parameter: Parameter, kind: str) -> bool:
    return types(parameter) - {"null"} == {kind}


def choices(parameter: Parameter) -> list[Any]:
    """The values that the schema lists by name."""
    return [
        choice
        for schema in _alternatives(parameter.schema, parameter.schema)
        for choice in ([schema["const"]] if "const" in schema else schema.get("enum", []))
    ]


def fields(parameter: Parameter, keyword: str = "properties") -> set[str]:
    """The keys that an object parameter declares, or with the keyword `required`, demands."""
    schemas = _alternatives(parameter.schema, parameter.schema)
    return {name for schema in schemas for name in schema.get(keyword, ())}


def _alternatives(schema: Any, root: Mapping[str, Any], depth: int = 0) -> Iterator[Mapping[str, Any]]:
    if not isinstance(schema, Mapping) or depth > _MAX_DEPTH:
        return
    yield schema
    options = [option for keyword in ("anyOf", "oneOf", "allOf") for option in schema.get(keyword, ())]
    if "$ref" in schema:
        definitions = root.get("$defs") or root.get("definitions", {})
        options.append(definitions.get(schema["$ref"].rpartition("/")[2]))
    for option in options:
        yield from _alternatives(option, root, depth + 1)
