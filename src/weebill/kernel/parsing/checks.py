"""Turns a call into an action, unless an argument is missing or was only copied from the prompt."""

import json
import re
from typing import Any

from weebill.kernel.episode import Action
from weebill.kernel.parsing.binding import parameter_names
from weebill.kernel.parsing.literals import Bare, settle, whole_literal
from weebill.kernel.parsing.names import loose
from weebill.kernel.parsing.results import Call, UnreadableReplyError
from weebill.kernel.parsing.schemas import choices, fields, takes_only, types
from weebill.kernel.toolset import FINISH, Parameter

_TYPE_WORDS = ("string", "str", "integer", "int", "number", "boolean", "array", "object")
_DESCRIPTIVE_KEYS = frozenset({"type", "title", "description"})
_WRAPPING = " <>{}[]\"'`"


def checked_action(call: Call, *, accept_placeholder: bool) -> Action:
    tool = call.tool
    arguments = {name: settle(value) for name, value in call.arguments.items()}
    if isinstance(arguments.get("properties"), dict) and "properties" not in parameter_names(tool):
        raise UnreadableReplyError(f"Give real values to {tool.name}, not its description.")
    missing = []
    for parameter in tool.parameters:
        value = _fit(parameter, call.arguments.get(parameter.name))
        if _is_schema(parameter, value):
            raise UnreadableReplyError(f"Give a real value for {parameter.name}, not its description.")
        if not accept_placeholder and _is_placeholder(parameter, value):
            raise UnreadableReplyError(f"Replace the placeholder with the real {parameter.name}.")
        if tool.name == FINISH and takes_only(parameter, "string") and isinstance(value, list | dict):
            value = json.dumps(value, ensure_ascii=False)
        takes_null = "null" in types(parameter) or not types(parameter)
        # Empty text is a fair value beside other arguments, such as a file's content, but not alone.
        is_blank = parameter.required and len(arguments) == 1 and isinstance(value, str) and not value.strip()
        if parameter.name in arguments and not is_blank and (value is not None or takes_null):
            arguments[parameter.name] = value
        elif parameter.required:
            missing.append(parameter.name)
        else:
            arguments.pop(parameter.name, None)
    if missing:
        raise UnreadableReplyError(f"{tool.name} needs a value for {' and '.join(missing)}.")
    return Action(tool=tool.name, arguments=arguments)


def is_unfilled(name: str, text: str) -> bool:
    """Whether the text is a blank from the prompt, such as `<name>` or `...`. The bare word may be meant."""
    return text.startswith(("<", "[", ".", "…")) and _is_placeholder(Parameter(name), text)


def _fit(parameter: Parameter, value: Any) -> Any:
    """Reads the value as text or as a literal, whichever the parameter wants."""
    if isinstance(value, Bare) and takes_only(parameter, "string") and settle(value) is not None:
        return str(value)
    kinds = types(parameter)
    if isinstance(value, str) and kinds & {"array", "object"} and "string" not in kinds:
        value = whole_literal(value) if value.lstrip().startswith(("[", "{")) else value
    return settle(value)


def _is_schema(parameter: Parameter, value: Any) -> bool:
    if not isinstance(value, dict) or not value:
        return False
    kinds = types(parameter)
    if "object" in kinds or not kinds:
        # An object may well have a field called `type`, so only a copy of its own schema counts.
        copied = value.get("properties")
        is_copy = isinstance(copied, dict) and bool(copied) and set(copied) == fields(parameter)
        return is_copy and "properties" not in fields(parameter)
    return value.get("type") in _TYPE_WORDS or value.keys() <= _DESCRIPTIVE_KEYS or "anyOf" in value


def _is_placeholder(parameter: Parameter, value: Any) -> bool:
    if not isinstance(value, str) or value in choices(parameter):
        return False
    word = value.strip(_WRAPPING)
    if word in ("...", "…"):
        return True
    if word != value and word in _TYPE_WORDS and value.startswith("<") and word != "object":
        return True
    # `f(x="x")` is as likely to be meant as not.
    if len(value) == 1 or not re.fullmatch(r"[\w -]{1,80}", word):
        return False
    name = re.escape(loose(parameter.name))
    return bool(re.fullmatch(rf"(?:(?:insert)?your(?:final|search)?)?{name}(?:here)?", loose(word)))
