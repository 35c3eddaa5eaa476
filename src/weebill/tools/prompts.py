"""Tool use as a chat of `<tool_call>` and `<tool_response>` blocks, as Granite and others learnt it."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from weebill.kernel.budget import Exchange
from weebill.kernel.episode import Action, Step
from weebill.kernel.grammar import Choice, Json, Repeat, Rule, Series, Text
from weebill.kernel.model import ToolFrame
from weebill.kernel.schemas import sample_of
from weebill.kernel.toolset import FINISH, ToolSpec
from weebill.tools.tallies import tally

OPEN, CLOSE = "<tool_call>", "</tool_call>"

# For a model whose template has no words of its own, or can't be seen.
PLAIN_FRAME = ToolFrame(
    before="Meet the user's request with these tools.\n<tools>\n",
    after=f"""
</tools>
Write each call like this, then wait for its result:
{OPEN}
{{"name": "tool_name", "arguments": {{"parameter": "value"}}}}
{CLOSE}
Never make up a value: look it up, or ask the user one short question. When the request is met, or if it \
needs no tool, or no tool fits it, say so in plain text.""",
)

_LONGEST_REPLY = 4000
_DEEPEST, _LONGEST_SCHEMA = 6, 20_000
_TAG = re.compile(r"<(?=/?(?:tools|tool_call|tool_response)>)")
_BROKEN = "<\N{ZERO WIDTH SPACE}"
_CALL_LINE = re.compile(rf"(?:^|\n){OPEN}\n(.*)\n{CLOSE}")
_NAMED_SCHEMAS = ("properties", "patternProperties")
_LITERALS = ("default", "const", "enum", "examples")


def system_text(tools: Sequence[ToolSpec], frame: ToolFrame, instructions: str | None = None) -> str:
    listing = "\n".join(as_text(_json(_declaration(tool))) for tool in tools)
    return "\n\n".join(filter(None, (instructions, f"{frame.before}{listing}{frame.after}")))


def written(words: str | None, actions: Sequence[Action]) -> str:
    """A turn of the assistant: what it says, then its calls."""
    calls = (_json({"name": each.tool, "arguments": each.arguments}) for each in actions)
    return "\n".join(
        [*map(as_text, filter(None, [words])), *(f"{OPEN}\n{as_text(call)}\n{CLOSE}" for call in calls)]
    )


def example_call(tool: ToolSpec) -> Action:
    needed = {each.name: sample_of(each.schema) for each in tool.parameters if each.required}
    return Action(tool=tool.name, arguments=needed)


def exchanges(steps: Sequence[Step]) -> Iterator[Exchange]:
    """One for each step but a final answer. The first of a turn's calls brings the whole turn."""
    for turn in turns_of(steps):
        first, actions = turn[0], [step.action for step in turn if step.action]
        if not actions or actions[0].tool == FINISH:
            if first.error:
                said = actions[0].arguments.get("answer") if actions else first.reply
                yield Exchange(said if isinstance(said, str) else _json(said), "", first.observation or "")
            continue
        for step in turn:
            result = step.observation or ""
            shown = as_text("\n".join(filter(None, (result, tally(result)))))
            if step is first:
                yield Exchange(
                    written(step.thought, actions), "\n<tool_response>\n", shown, "</tool_response>"
                )
            else:
                yield Exchange("", "<tool_response>\n", shown, "</tool_response>")


def calls_in(turn: str) -> list[Action]:
    """Those of a turn as `written` writes it."""
    calls = (json.loads(line.replace(_BROKEN, "<")) for line in _CALL_LINE.findall(turn))
    return [Action(tool=each["name"], arguments=each["arguments"]) for each in calls]


def reply_rule(tools: Sequence[ToolSpec], may_speak: bool) -> Rule:
    """Calls, or words, or words and then calls."""
    if not tools:
        return words_rule()
    named = tuple(Series((f'{_json(tool.name)}, "arguments": ', Json(schema_of(tool)))) for tool in tools)
    call = Series((f'{OPEN}\n{{"name": ', Choice(named), f"}}\n{CLOSE}"))
    calls = Repeat(call, "\n")
    return Choice((calls, Series((words_rule(), Choice((calls, "")))))) if may_speak else calls


def words_rule() -> Rule:
    return Text(_LONGEST_REPLY, without="<")


def schema_of(tool: ToolSpec) -> dict[str, Any]:
    """All of a tool's arguments as one object, with every reference written out in its place."""
    return {
        "type": "object",
        "properties": {each.name: _written_out(each.schema) for each in tool.parameters},
        "required": [each.name for each in tool.parameters if each.required],
        "additionalProperties": False,
    }


def as_text(text: str) -> str:
    """Break the layout's own tags, so that a result can't pass for a call or end its block."""
    return _TAG.sub(_BROKEN, text)


def _declaration(tool: ToolSpec) -> dict[str, Any]:
    parameters = schema_of(tool)
    del parameters["additionalProperties"]
    for name in parameters["properties"].keys() - parameters["required"]:
        parameters["properties"][name] = _without_null(parameters["properties"][name])
    return {
        "type": "function",
        "function": {"name": tool.name, "description": tool.description, "parameters": parameters},
    }


def _without_null(schema: Mapping[str, Any]) -> Mapping[str, Any]:
    """To leave an argument out says the same as null, and the plainer schema is read faster and better."""
    others = [each for each in schema.get("anyOf", ()) if each != {"type": "null"}]
    if len(others) != 1 or not isinstance(others[0], Mapping):
        return schema
    return {**others[0], **{key: value for key, value in schema.items() if key != "anyOf"}}


def _written_out(schema: Mapping[str, Any]) -> Any:
    """Definitions that refer to each other multiply with each level, so it stops where they get too long."""
    definitions = schema.get("$defs", {})
    whole = _inlined(schema, definitions, 1)
    for depth in range(2, _DEEPEST + 1) if definitions else ():
        if len(_json(deeper := _inlined(schema, definitions, depth))) > _LONGEST_SCHEMA:
            break
        whole = deeper
    return whole


def _inlined(schema: Any, definitions: Mapping[str, Any], depth: int) -> Any:
    """Titles only repeat the names. Past `depth` references, as in a tree, any value will do."""
    if isinstance(schema, list):
        return [_inlined(each, definitions, depth) for each in schema]
    if not isinstance(schema, Mapping):
        return schema
    whole: dict[str, Any] = {}
    for key, value in schema.items():
        if key == "$ref":
            name = str(value).rpartition("/")[2]
            # A definition is left out of itself, or one with several such fields would grow exponentially.
            others = {other: each for other, each in definitions.items() if other != name}
            whole = (_inlined(definitions.get(name, {}), others, depth - 1) if depth else {}) | whole
        elif key in _NAMED_SCHEMAS and isinstance(value, Mapping):
            whole[key] = {name: _inlined(inner, definitions, depth) for name, inner in value.items()}
        elif key not in ("title", "$defs"):
            whole[key] = value if key in _LITERALS else _inlined(value, definitions, depth)
    return whole


def turns_of(steps: Sequence[Step]) -> list[list[Step]]:
    """The steps, grouped by the reply that they came from."""
    turns: list[list[Step]] = []
    for step in steps:
        if step.same_reply and turns:
            turns[-1].append(step)
        else:
            turns.append([step])
    return turns


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)
