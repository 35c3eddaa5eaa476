"""How a call is written: as text for a prompt, and as a grammar for a reply.

A tool with one plain argument is called as `name[text]`, and any other as `name(a=1, b="x")`.
With `keywords`, every call takes the second form.
"""

import json
import re
from collections.abc import Sequence

from weebill.kernel.episode import Action
from weebill.kernel.grammar import Choice, Json, Rule, Series, Text
from weebill.kernel.schemas import is_plain_text, sample_of, type_name
from weebill.kernel.toolset import Parameter, ToolSpec

Move = tuple[str | None, Action | str]
"""One step of a demonstration: a thought, and a call or an environment's command."""

_LONGEST_ARGUMENT = 2000
_NAME = re.compile(r"\b[A-Z]\w{1,30}(?: [A-Z]\w{1,30}){0,4}")
_WORD = re.compile(r"\w{1,30}")


def write_call(action: Action, keywords: bool = False) -> str:
    """The action as the prompts teach it."""
    values = list(action.arguments.values())
    if len(values) == 1 and isinstance(values[0], str) and not keywords:
        return f"{action.tool}[{values[0]}]"
    written = (f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in action.arguments.items())
    return f"{action.tool}({', '.join(written)})"


def usage_of(tool: ToolSpec, keywords: bool = False) -> str:
    """The call with a name or a type in the place of each value, such as `search[query]`."""
    if _takes_text(tool) and not keywords:
        return f"{tool.name}[{tool.parameters[0].name}]"
    written = (f"{p.name}: {type_name(p.schema)}{'' if p.required else ' = ...'}" for p in tool.parameters)
    return f"{tool.name}({', '.join(written)})"


def purpose_of(tool: ToolSpec) -> str:
    """The tool's description, and its parameters' own."""
    notes = (f"{p.name}: {p.schema['description']}" for p in tool.parameters if p.schema.get("description"))
    return " ".join([tool.description, *notes]).strip()


def example_of(tool: ToolSpec, task: str) -> str:
    """A call that is valid as it stands. Small models copy it, so its text is a name or word of the task."""
    placeholders = {each.name.casefold() for each in tool.parameters}
    phrases = _NAME.findall(task, 1) or _WORD.findall(task)
    phrase = max((each for each in phrases if each.casefold() not in placeholders), key=len, default="blue")
    needed = [each for each in tool.parameters if each.required or _takes_text(tool)]
    values = {each.name: phrase if is_plain_text(each.schema) else sample_of(each.schema) for each in needed}
    return write_call(Action(tool=tool.name, arguments=values))


def calls_rule(tools: Sequence[ToolSpec], keywords: bool = False) -> Rule:
    """A call of any of the tools."""
    return Choice(tuple(Series(call_form(tool, keywords)) for tool in tools))


def call_form(tool: ToolSpec, keywords: bool = False) -> tuple[str, Rule]:
    """What every call of the tool begins with, and what may follow."""
    if _takes_text(tool) and not keywords:
        return f"{tool.name}[", Series((tool.parameters[0].rule or Text(_LONGEST_ARGUMENT, without=""), "]"))
    required = [each for each in tool.parameters if each.required]
    optional = [each for each in tool.parameters if not each.required]
    if required:
        return f"{tool.name}(", Series((_arguments_rule(required, optional), ")"))
    starts = [_arguments_rule([first], optional[n + 1 :]) for n, first in enumerate(optional)]
    return f"{tool.name}(", Series((Choice(("", *starts)), ")"))


def _arguments_rule(given: Sequence[Parameter], optional: Sequence[Parameter]) -> Rule:
    parts: list[Rule] = []
    for each in given:
        parts += [f"{', ' if parts else ''}{each.name}=", Json(each.schema)]
    parts += [Choice(("", Series((f", {each.name}=", Json(each.schema))))) for each in optional]
    return Series(tuple(parts))


def _takes_text(tool: ToolSpec) -> bool:
    return len(tool.parameters) == 1 and is_plain_text(tool.parameters[0].schema)
