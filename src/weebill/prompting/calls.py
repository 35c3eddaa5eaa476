"""How a call is written: as text for a prompt, and as a grammar for a reply.

A tool with one plain argument is called as `name[text]`, and any other as `name(a=1, b="x")`.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from weebill.core.environment import Parameter, ToolSpec
from weebill.core.episode import Action
from weebill.core.grammar import Choice, Json, Rule, Series, Text

_LONGEST_ARGUMENT = 2000
_SAMPLE_VALUES: dict[str, Any] = {"integer": 1, "number": 1.5, "boolean": True, "array": [], "object": {}}


def write_call(action: Action) -> str:
    """The action as the prompts teach it."""
    values = list(action.arguments.values())
    if len(values) == 1 and isinstance(values[0], str):
        return f"{action.tool}[{values[0]}]"
    arguments = ", ".join(f"{name}={_json(value)}" for name, value in action.arguments.items())
    return f"{action.tool}({arguments})"


def usage_of(tool: ToolSpec) -> str:
    """The call with a name in the place of each value, such as `search[query]`."""
    if _takes_text(tool):
        return f"{tool.name}[{tool.parameters[0].name}]"
    arguments = ", ".join(f"{each.name}={_type_name(each.schema, each.schema)}" for each in tool.parameters)
    return f"{tool.name}({arguments})"


def example_of(tool: ToolSpec) -> str:
    """A call that is valid as it stands."""
    needed = [each for each in tool.parameters if each.required or _takes_text(tool)]
    return write_call(Action(tool=tool.name, arguments={p.name: _sample(p.schema, p.schema) for p in needed}))


def opening_of(tool: ToolSpec) -> str:
    """What every call of the tool begins with."""
    return tool.name + ("[" if _takes_text(tool) else "(")


def calls_rule(tools: Sequence[ToolSpec]) -> Rule:
    """A call of any of the tools."""
    return Choice(tuple(Series((opening_of(tool), arguments_rule(tool))) for tool in tools))


def arguments_rule(tool: ToolSpec) -> Rule:
    """What follows `opening_of(tool)`."""
    if _takes_text(tool):
        return Series((tool.parameters[0].rule or Text(_LONGEST_ARGUMENT, without=""), "]"))
    required = [each for each in tool.parameters if each.required]
    optional = [each for each in tool.parameters if not each.required]
    if required:
        return Series((_arguments_rule(required, optional), ")"))
    starts = [_arguments_rule([first], optional[n + 1 :]) for n, first in enumerate(optional)]
    return Series((Choice(("", *starts)), ")"))


def _arguments_rule(given: Sequence[Parameter], optional: Sequence[Parameter]) -> Rule:
    parts: list[Rule] = []
    for each in given:
        parts += [f"{', ' if parts else ''}{each.name}=", Json(each.schema)]
    parts += [Choice(("", Series((f", {each.name}=", Json(each.schema))))) for each in optional]
    return Series(tuple(parts))


def _takes_text(tool: ToolSpec) -> bool:
    if len(tool.parameters) != 1:
        return False
    schema = tool.parameters[0].schema
    return schema.get("type") == "string" and not schema.keys() & {"enum", "const", "format", "pattern"}


def _resolved(schema: Mapping[str, Any], root: Mapping[str, Any]) -> Mapping[str, Any]:
    """The schema behind a reference, or the first of several alternatives."""
    alternatives = schema.get("anyOf") or schema.get("oneOf")
    schema = alternatives[0] if alternatives else schema
    return root.get("$defs", {}).get(schema["$ref"].rpartition("/")[2], {}) if "$ref" in schema else schema


def _type_name(schema: Mapping[str, Any], root: Mapping[str, Any], depth: int = 3) -> str:
    schema = _resolved(schema, root)
    if "enum" in schema or "const" in schema:
        return "|".join(map(_json, schema.get("enum", [schema.get("const")])))
    if depth and schema.get("properties"):
        fields = (f'"{key}": {_type_name(of, root, depth - 1)}' for key, of in schema["properties"].items())
        return "{" + ", ".join(fields) + "}"
    if depth and isinstance(schema.get("items"), Mapping):
        return f"[{_type_name(schema['items'], root, depth - 1)}]"
    return str(schema.get("format") or schema.get("type") or "value")


def _sample(schema: Mapping[str, Any], root: Mapping[str, Any], depth: int = 3) -> Any:
    schema = _resolved(schema, root)
    if "enum" in schema or "const" in schema:
        return schema.get("enum", [schema.get("const")])[0]
    if depth and schema.get("properties"):
        return {key: _sample(of, root, depth - 1) for key, of in schema["properties"].items()}
    if schema.get("format") == "date":
        return "2020-01-31"
    return _SAMPLE_VALUES.get(str(schema.get("type")), "blue whale")


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)
