"""Play and score an item that brings its own tools, by BFCL's rules for matching a call."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from weebill.evaluation.tasks.bfcl import json_schema
from weebill.evaluation.tasks.items import Item
from weebill.kernel.episode import Action, Episode
from weebill.kernel.finish import finish_with
from weebill.kernel.model import Model
from weebill.kernel.toolset import FINISH
from weebill.tools.caller import unrun_calls
from weebill.tools.decorator import Tool
from weebill.tools.failures import is_unsourced_message
from weebill.tools.schemas import SchemaArguments

Accepted = Mapping[str, Sequence[Any]]
"""The values that each key may have. An empty string among them lets it be left out."""

_LEFT_OUT = ""
_IGNORED = re.compile(r"[ ,./\-_*^]")
_TYPES: dict[str, type] = {
    "string": str,
    "any": str,
    "integer": int,
    "float": float,
    "boolean": bool,
    "array": list,
    "tuple": list,
    "dict": dict,
}


def tools_of(item: Item) -> list[Tool[..., str]]:
    """They do nothing: only the calls are scored."""
    return [
        Tool(
            _recorded,
            name=each["name"],
            description=each["description"],
            schema=json_schema(each["parameters"]),
        )
        for each in item.fields["functions"]
    ]


def first_reply(episode: Episode, model: Model) -> Action | None:
    """A strategy that ends the episode after the model's first reply, which is all that BFCL takes."""
    return (
        finish_with("The calls were recorded.") if episode.steps and not unrun_calls(episode.steps) else None
    )


def scores(item: Item, episode: Episode) -> dict[str, float]:
    functions = {each["name"]: each["parameters"] for each in item.fields["functions"]}
    calls = [
        Action(tool=action.tool, arguments=SchemaArguments(functions[action.tool]).sent(action.arguments))
        for step in episode.steps
        if (action := step.action) and action.tool != FINISH and action.tool in functions
        if not is_unsourced_message(step.error)
    ]
    right = float(are_right(calls, item.fields["calls"], functions))
    return {"accuracy": right, f"accuracy_{item.fields['category']}": right}


def are_right(
    calls: Sequence[Action], expected: Sequence[Mapping[str, Accepted]], functions: Mapping[str, Any]
) -> bool:
    """Each expected call in turn takes the first unused call that matches it."""
    unused = list(calls)
    for name, accepted in (pair for each in expected for pair in each.items()):
        fitting = (
            n
            for n, call in enumerate(unused)
            if call.tool == name and _fits(call.arguments, accepted, functions[name])
        )
        if (found := next(fitting, None)) is None:
            return False
        del unused[found]
    return not unused


def _recorded(**arguments: Any) -> str:
    return "The call was recorded."


def _fits(given: Mapping[str, Any], accepted: Accepted, schema: Mapping[str, Any]) -> bool:
    needed = {*schema.get("required", ()), *(name for name in accepted if _LEFT_OUT not in accepted[name])}
    return needed <= given.keys() <= accepted.keys() & schema["properties"].keys() and all(
        _is_accepted(value, accepted[name], schema["properties"][name]) for name, value in given.items()
    )


def _is_accepted(value: Any, options: Sequence[Any], schema: Mapping[str, Any]) -> bool:
    wanted = _TYPES[schema["type"]]
    value = float(value) if wanted is float and type(value) is int else value
    shown = _first_type(options)
    if type(value) not in (wanted, shown):
        return False
    if type(value) is list is wanted and not any(_has_item_types(value, each, schema) for each in options):
        return False
    if shown not in (None, wanted):  # The key holds something else, such as a variable's name.
        return value in options
    if wanted is dict:
        return any(_is_dict(value, each) for each in options)
    if wanted is list and schema.get("items", {}).get("type") == "dict":
        return any(len(value) == len(each) and all(map(_is_dict, value, each)) for each in options)
    if wanted is list:
        return list(map(_plain, value)) in [list(map(_plain, each)) for each in options]
    return _plain(value) in map(_plain, options)


def _has_item_types(value: list[Any], option: Any, schema: Mapping[str, Any]) -> bool:
    if not isinstance(option, list) or "type" not in schema.get("items", {}):
        return True
    return all(type(each) in (_TYPES[schema["items"]["type"]], _first_type(option)) for each in value)


def _is_dict(value: Any, accepted: Accepted | str) -> bool:
    if isinstance(accepted, str) or not isinstance(value, dict):
        return False
    needed = {key for key in accepted if _LEFT_OUT not in accepted[key]}
    return needed <= value.keys() <= accepted.keys() and all(
        _plain(inner) in map(_plain, accepted[key]) for key, inner in value.items()
    )


def _first_type(options: Sequence[Any]) -> type | None:
    return next((type(each) for each in options if each != _LEFT_OUT), None)


def _plain(value: Any) -> Any:
    return _IGNORED.sub("", value).lower().replace("'", '"') if isinstance(value, str) else value
