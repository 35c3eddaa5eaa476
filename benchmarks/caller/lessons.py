"""Read the files in `lessons/`, whose form README.md describes. As a command, check them."""

import ast
import json
import re
import sys
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Literal

from typing_extensions import TypedDict

from caller.goals import Goal
from weebill import Action, Step, tool
from weebill.kernel.tool_results import NOTHING_FOUND
from weebill.tools.facts import Facts, Origin
from weebill.tools.prompts import schema_of
from weebill.tools.values import made_up

TODAY = date(2027, 3, 1)
FOLDER = Path(__file__).with_name("lessons")

_TOOL = re.compile(r"(look|do) ([\w.]+)\((.*?)\) \| (.*)")
_CALL = re.compile(r"(& )?([\w.]+)(\(.*?\))(?: -> (.*))?")
_JSON_NAMES = {"true": True, "false": False, "null": None}


@dataclass
class Lesson:
    name: str
    tools: list
    dialogues: list
    """Each is a list of goals."""


def lessons_in(file):
    for text in file.read_text().split("=== ")[1:]:
        head, *dialogues = re.split(r"\n\s*\n(?=> )", text.strip())
        name, *tools = re.split(r"\n+(?=\S)", head)
        yield Lesson(f"{file.stem}/{name}", list(map(_tool, tools)), list(map(_dialogue, dialogues)))


def _tool(text):
    first, *notes = text.strip().splitlines()
    kind, name, parameters, description = _matched(_TOOL, first)
    names = {"Literal": Literal, "date": date, "Fields": lambda **types: TypedDict("Fields", types)}
    exec(f"def function({'*, ' * bool(parameters)}{parameters}): ...", names)
    defaults = names["function"].__kwdefaults__ or {}
    unstated = [key for key, value in defaults.items() if value is ...]
    names["function"].__kwdefaults__ = {key: value for key, value in defaults.items() if value is not ...}
    schema = schema_of(tool(names["function"]).spec)
    schema["required"] = [key for key in schema["required"] if key not in unstated]
    for key, _, note in (each.strip().partition(": ") for each in notes):
        schema["properties"][key]["description"] = note
    return tool(
        lambda **_: None, name=name, description=description, schema=schema, side_effects=kind == "do"
    ).spec


def _dialogue(text):
    goals = []
    for line in text.strip().splitlines():
        if line.startswith("> "):
            goals.append(Goal(line[2:], reply=None))
        elif line.startswith("< "):
            goals[-1].reply = line[2:]
        else:
            joins, name, arguments, result = _matched(_CALL, line)
            given = {
                each.arg: _value(each.value) for each in ast.parse(f"f{arguments}").body[0].value.keywords
            }
            step = Step(action=Action(tool=name, arguments=given), same_reply=bool(joins))
            step.observation = _observation(name, result)
            goals[-1].turns += [] if joins else [[]]
            goals[-1].turns[-1].append(step)
    return goals


def _observation(name, result):
    if result and result.startswith("! "):
        return f"Error: {name} failed: {result[2:]}"
    value = _value(ast.parse(result).body[0].value) if result else ""
    if value is None:
        return NOTHING_FOUND
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _value(node):
    return eval(compile(ast.Expression(node), "lesson", "eval"), dict(_JSON_NAMES))


def _matched(pattern, line):
    if not (found := pattern.fullmatch(line.strip())):
        raise ValueError(f"This line can't be read: {line}")
    return found.groups()


def faults(lesson):
    """Calls that don't fit their tool, or that the product would hold back."""
    tools = {each.name: each for each in lesson.tools}
    for goals in lesson.dialogues:
        origins = []
        for goal in goals:
            origins.append(Origin("a request", goal.words))
            for turn in goal.turns:
                for action in (step.action for step in turn):
                    schema = schema_of(tools[action.tool])
                    if not {*schema["required"]} <= action.arguments.keys() <= schema["properties"].keys():
                        yield f"{goal.words}: the arguments don't fit {action.tool}"
                    elif names := made_up(action, tools[action.tool], Facts(origins, TODAY)):
                        yield f"{goal.words}: no source for {names} of {action.tool}"
                origins += [Origin("a result", step.observation, is_result=True) for step in turn]


if __name__ == "__main__":
    for each in (lesson for name in sys.argv[1:] for lesson in lessons_in(Path(name))):
        for fault in faults(each):
            print(f"{each.name}: {fault}")
