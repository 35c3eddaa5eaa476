"""Gives each written value to its parameter."""

from typing import Any

from weebill.kernel.parsing.literals import (
    ArgumentList,
    Bare,
    is_quoted,
    read_argument_list,
    whole_literal,
)
from weebill.kernel.parsing.names import loose, match_name
from weebill.kernel.parsing.results import UnreadableReplyError
from weebill.kernel.parsing.schemas import choices, fields, sole_parameter, takes_only, types
from weebill.kernel.toolset import FINISH, Parameter, ToolSpec

# Names that models give to the argument of any one-argument tool.
_GENERIC_NAMES = frozenset(
    {"input", "toolinput", "actioninput", "arg", "arg1", "args", "argument", "value", "text"}
    | {
        "query",
        "q",
        "searchquery",
        "keyword",
        "term",
        "entity",
        "answer",
        "finalanswer",
        "result",
        "response",
    }
)
_MEANS_NOTHING = frozenset({"", "none", "null", "n/a", "nothing", "no input", "no action", "no arguments"})


def means_nothing(text: str) -> bool:
    return text.strip(" \t\r\n.-{}()[]\"'`*").lower() in _MEANS_NOTHING


def parameter_names(tool: ToolSpec) -> list[str]:
    return [parameter.name for parameter in tool.parameters]


def takes_text(tool: ToolSpec) -> bool:
    """Whether the brackets of `name[...]` hold free text rather than a list of values."""
    sole = sole_parameter(tool)
    return sole is not None and "string" in types(sole)


def is_plainly_a_list(tool: ToolSpec, listed: ArgumentList) -> bool:
    """Whether what could be the tool's free text was clearly meant as a list of arguments."""
    sole = sole_parameter(tool)
    if sole is None or not takes_text(tool):
        return True
    positional, named = listed.positional, listed.named
    if not named and len(positional) == 1:
        if not isinstance(positional[0], dict):
            return isinstance(positional[0], list) and "array" in types(sole)
        positional, named = [], positional[0]
    if named:
        return set(named) <= set(parameter_names(tool)) and len(positional) + (sole.name in named) == 1
    return 1 < len(positional) <= len(tool.parameters) and is_quoted(positional[0])


def bind_text(tool: ToolSpec, text: str) -> dict[str, Any]:
    """The arguments that `name[text]` stands for."""
    if not text:
        return {}
    wrapped = f"[{text}]"
    listed = read_argument_list(wrapped, 0, parameter_names(tool))
    if listed and listed.end == len(wrapped) and is_plainly_a_list(tool, listed):
        return bind_list(tool, listed)
    if sole := sole_parameter(tool):
        unquoted = whole_literal(text)
        is_choice = text not in choices(sole) and unquoted in choices(sole)
        return {sole.name: unquoted if is_choice else text}
    if not tool.parameters:
        return bind_list(tool, ArgumentList([text]))
    example = ", ".join(f"{name}=..." for name in parameter_names(tool))
    raise UnreadableReplyError(f"Write the arguments as {tool.name}({example}), with text in quotes.")


def bind_list(tool: ToolSpec, listed: ArgumentList) -> dict[str, Any]:
    """The arguments that `name(1, b=2)` stands for."""
    positional = listed.positional
    if not positional:
        return bind_named(tool, listed.named)
    sole = sole_parameter(tool)
    if not listed.named and len(positional) == 1:
        only = positional[0]
        if isinstance(only, dict) and not _is_item_of(sole, only):
            return bind_named(tool, only)
        if not tool.parameters and isinstance(only, str) and means_nothing(only):
            return {}
        if isinstance(only, list) and sole is None:
            positional = only
    if sole and takes_only(sole, "array") and not _starts_with_whole_list(tool, positional):
        positional = [positional]
    order = parameter_names(tool)
    if len(positional) > len(order):
        wanted = f"only {', '.join(order)}" if order else "no arguments"
        raise UnreadableReplyError(f"{tool.name} takes {wanted}.")
    if sole and len(positional) == 1:
        order = [sole.name]
    bound, named = dict(zip(order, positional, strict=False)), _rename(tool, listed.named)
    if twice := sorted(bound.keys() & named.keys()):
        raise UnreadableReplyError(f"{tool.name} was given {twice[0]} twice.")
    return bound | named


def bind_named(tool: ToolSpec, named: dict[str, Any]) -> dict[str, Any]:
    """The arguments that a JSON object stands for. Unknown names are left for the tool to refuse."""
    arguments = _rename(tool, named)
    sole = sole_parameter(tool)
    if sole is None or not named:
        return arguments
    kinds = types(sole)
    if "object" in kinds or not kinds:
        # The model may skip the parameter's name and give the object's own fields.
        is_wrapped = len(named) == 1 and isinstance(arguments.get(sole.name), dict)
        if (sole.name in fields(sole) and not is_wrapped) or not arguments.keys() & set(
            parameter_names(tool)
        ):
            return {sole.name: named}
    if len(named) == len(tool.parameters) == 1 and loose(next(iter(named))) in _GENERIC_NAMES:
        return {sole.name: next(iter(named.values()))}
    return arguments


def bind_value(tool: ToolSpec, value: Any) -> dict[str, Any]:
    """The arguments that the value of a key such as `action_input` stands for."""
    if isinstance(value, Bare) and value in ("null", "None"):
        return {}
    if not isinstance(value, str):
        is_one_value = isinstance(value, dict) or tool.name == FINISH or not takes_text(tool)
        return bind_list(tool, ArgumentList([value] if is_one_value else value))
    inner = whole_literal(value)
    if isinstance(inner, dict) and tool.name != FINISH:
        return bind_named(tool, inner)
    return bind_text(tool, str(value).strip())


def _rename(tool: ToolSpec, named: dict[str, Any]) -> dict[str, Any]:
    names = parameter_names(tool)
    free = [name for name in names if name not in named]
    return {key if key in names else match_name(key, free) or key: value for key, value in named.items()}


def _is_item_of(sole: Parameter | None, value: dict[str, Any]) -> bool:
    return sole is not None and takes_only(sole, "array") and sole.name not in value


def _starts_with_whole_list(tool: ToolSpec, positional: list[Any]) -> bool:
    """Tells `total[[1, 2]]` from `total[1, 2]`, where the call's brackets serve as the list's."""
    first = positional[0]
    is_list = isinstance(first, list) or (is_quoted(first) and isinstance(whole_literal(first), list))
    return is_list and len(positional) <= len(tool.parameters)
