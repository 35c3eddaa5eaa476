"""Calls that begin with the tool's name: `name[text]`, `name(a=1)`, or a name and then its input."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from weebill.kernel.parsing.binding import (
    bind_list,
    bind_named,
    bind_text,
    bind_value,
    is_plainly_a_list,
    means_nothing,
    parameter_names,
    takes_text,
)
from weebill.kernel.parsing.brackets import closing_bracket, end_of_step, ends_line
from weebill.kernel.parsing.labels import Label, label_at, labelled_text, new_turns, next_turn, trim
from weebill.kernel.parsing.literals import (
    CLOSERS,
    ArgumentList,
    Bare,
    is_quoted,
    read_argument_list,
    read_literal,
    whole_literal,
)
from weebill.kernel.parsing.names import find_tool, match_name, require_tool
from weebill.kernel.parsing.results import Call, UnreadableReplyError
from weebill.kernel.toolset import FINISH, ToolSpec

FENCE = r"```(?:[\w+-]*+[ \t\r]*+\n|json)?"
_DECORATION = re.compile(
    rf"""(?:{FENCE}|[\s*`"'>•\[<(-]|\d\.(?= )|_{{1,2}}+(?=\w{{1,80}}+[\[(].{{0,500}}[\])]_)){{0,200}}"""
)
_VERB = re.compile(r"""(?:action: *|(?:I(?: will|'ll) )?(?:use|call|run) (?:the )?)[*`"']*+""", re.IGNORECASE)
_WORD = re.compile(r" ?\w(?:\w|\\_|[./-]{1,2}(?=\w)){0,100}")
_AFTER_NAME = re.compile(
    r"""(?:[*`]{1,3}|["'\]>)](?=\s|$))?(?: (?:tool|function)\b)?(?:\[ARGS\])?(?P<gap>[ \t]*+)"""
)
_COLON = re.compile(r"[:：](?:\*\*(?=\s))?")
_REMARK = re.compile(r"(?:\([^()\n]*+\)|[.*`]++)?")
_LITERAL_START = re.compile(rf"""\s*+(?:{FENCE}\s*+|`)?(?=[{{"'“])""")
_FENCED = re.compile(rf"\s*+{FENCE}(.*?)```|\s*+`([^`\n]++)`[ \t\r]*+$", re.DOTALL | re.MULTILINE)
_NAMED_LINE = re.compile(r"^[ \t*-]*+(\w++)\**+ ?[:=]\**+", re.MULTILINE)
_BEFORE_CHATTER = re.compile(
    r"[^\n]*+(?<![,:.])"
    r"(?=\s*+(?:(?:Result|Output):|\(?(?:I will|I'll|Let me|Please wait|Waiting)\b[^\n]*+\Z))"
)
_MAX_NAME_WORDS = 4


def read_name(text: str, start: int, tools: Sequence[ToolSpec]) -> tuple[ToolSpec | None, str, int]:
    """The tool named at `start`, its name as written, and the name's end. Without a tool, the first word."""
    start = _skip(_DECORATION, text, start)
    first: tuple[None, str, int] | None = None
    # Skipping a verb is tried first, as a tool may itself be called `run` or `use`.
    for begin in dict.fromkeys((_skip(_VERB, text, start), start)):
        ends = [begin]
        while len(ends) <= _MAX_NAME_WORDS and (word := _WORD.match(text, ends[-1])):
            ends.append(word.end())
        for end in reversed(ends[1:]):
            if tool := find_tool(text[begin:end], tools):
                return tool, text[begin:end], end
        end = ends[min(1, len(ends) - 1)]
        first = first or (None, text[begin:end], end)
    assert first is not None
    return first


def read_call(text: str, start: int, tools: Sequence[ToolSpec]) -> Call | None:
    """The call at `start`. None when the text there is prose or says that there is no action."""
    tool, written, name_end = read_name(text, start, tools)
    after = _AFTER_NAME.match(text, name_end)
    assert after is not None
    position = after.end()
    following = label_at(text, _skip(_REMARK, text, position))
    has_input = following is not None and following.kind == "input"
    if tool is None:
        if not means_nothing(written) and (has_input or text.startswith(("[", "(", "{"), name_end)):
            require_tool(written, tools)
        return None
    if following and (has_input or (following.kind == "answer" and tool.name == FINISH)):
        is_remark = after["gap"] or not text.startswith("(", position) or text.startswith("()", position)
        call = read_input(tool, text, following) if is_remark else _read_brackets(tool, text, position)
    elif text.startswith("[", position) or (text.startswith("(", position) and not after["gap"]):
        # In `[search[Cork]]` the last bracket is the wrapper's, not the argument's.
        wrapper = text.find("[", start, name_end)
        limit = closing_bracket(text, wrapper) if wrapper >= 0 else None
        call = _read_brackets(tool, text[:limit] if limit and limit > position else text, position)
    elif (loose_call := _read_unbracketed(tool, text, position)) is not None:
        call = loose_call
    else:
        return None
    is_decorated = text[start:name_end].strip() != written or after[0]
    # The paper capitalises its tools, so that is no slip.
    is_misspelt = written not in (tool.name, tool.name.capitalize())
    return call.noting("decorated call", is_decorated).noting("loose tool name", is_misspelt)


def _read_brackets(tool: ToolSpec, text: str, start: int) -> Call:
    is_round = text[start] == "("
    listed = read_argument_list(text, start, parameter_names(tool))
    if listed and (is_plainly_a_list(tool, listed) or (is_round and _has_literals(listed))):
        call = Call(tool, bind_list(tool, listed), listed.end)
        call = call.noting("loose arguments", listed.positional if is_round else listed.named)
    elif (close := closing_bracket(text, start)) is None:
        raise UnreadableReplyError(f"The call of {tool.name} has no closing {CLOSERS[text[start]]}.")
    else:
        inner = trim(text[start + 1 : close])
        call = Call(tool, bind_text(tool, _unwrap(tool, inner) if is_round else inner), close + 1)
        call = call.noting("loose arguments", is_round and inner)
    following = label_at(text, call.end)
    is_stub = all(value == name for name, value in call.arguments.items())
    return read_input(tool, text, following) if following and following.kind == "input" and is_stub else call


def _has_literals(listed: ArgumentList) -> bool:
    """Tells `search("Tartu", 3)` from `search(Tartu, Estonia)` and `calculate((1 + 2))`."""
    first = next(iter([*listed.positional, *listed.named.values()]), None)
    return not isinstance(first, Bare | list) or (isinstance(first, list) and any(map(is_quoted, first)))


def _unwrap(tool: ToolSpec, inner: str) -> str:
    """The text of `name(query='Hadrian's Wall')`, whose quoting is broken."""
    if not takes_text(tool) or (len(tool.parameters) > 1 and "=" in inner.partition(",")[2]):
        if re.match(r"""\w+ ?= ?["']|["']""", inner):
            raise UnreadableReplyError(f"The quotes in the call of {tool.name} do not match.")
        return inner
    name, equals, value = inner.partition("=")
    inner = value.strip() if equals and name.strip() in parameter_names(tool) else inner
    if inner.startswith(("'", '"')) and inner.count(inner[0]) == 1:
        raise UnreadableReplyError(f"The quotes in the call of {tool.name} do not match.")
    return inner[1:-1] if inner.startswith(("'", '"')) and inner.endswith(inner[0]) else inner


def _read_unbracketed(tool: ToolSpec, text: str, start: int) -> Call | None:
    """What follows a name in `name: text`, `name {"a": 1}`, `name "text"` and a name alone."""
    if text.startswith((":", "："), start):
        return read_input(tool, text, Label("input", start, _skip(_COLON, text, start), False, ""))
    if text.startswith("(", start):
        listed = read_argument_list(text, start, parameter_names(tool))
        if listed and (listed.named or _has_literals(listed) or ends_line(text, listed.end)):
            is_remark = not listed.named and not _has_literals(listed) and not _are_numbers(listed)
            return None if is_remark else _read_brackets(tool, text, start)
        return None
    is_alone = ends_line(text, start)
    rest = text[start : next_turn(text, start)].lstrip()
    named = _NAMED_LINE.match(rest)
    if (named and match_name(named[1], parameter_names(tool))) or (
        tool.parameters and (_LITERAL_START.match(rest) or (rest.startswith("```") and rest.count("```") > 1))
    ):
        return read_input(tool, text, Label("input", start, start, False, ""))
    return Call(tool, {}, start) if is_alone or rest.startswith("{}") else None


def _are_numbers(listed: ArgumentList) -> bool:
    return all(re.fullmatch(r"[-+.\d]+", str(value)) for value in listed.positional)


def read_input(tool: ToolSpec, text: str, label: Label) -> Call:
    """The call of `tool` with what follows a label such as `Action Input:` or `Final Answer:`."""
    return _read_input(tool, text, label).noting("argument outside brackets")


def _read_input(tool: ToolSpec, text: str, label: Label) -> Call:
    is_text_answer = tool.name == FINISH and takes_text(tool)
    if call := _read_literal_input(tool, text, label, is_text_answer=is_text_answer):
        return call
    if not is_text_answer and (fenced := _FENCED.match(text, label.end)):
        return Call(tool, bind_text(tool, trim(fenced[1] or fenced[2] or "")), fenced.end())
    # An answer may quote a line such as "Action: stop". It ends at a line that could be a real call.
    turns = (
        turn.start()
        for turn in new_turns(text, label.end)
        if not (is_text_answer and turn["action"]) or _looks_like_call(text, turn.end())
    )
    shares_line = label.kind == "input" and text[label.start - 1] != "\n" and not is_text_answer
    end = end_of_step(text, label.end) if shares_line else next(turns, len(text))
    body = labelled_text(text, label, end)
    if tool.name != FINISH:
        if means_nothing(body) and (not takes_text(tool) or re.search("[a-zA-Z]", body)):
            return Call(tool, {}, end)
        if one_line := _BEFORE_CHATTER.match(body):
            body = one_line[0].rstrip()
    if body.lower().startswith((f"{tool.name.lower()}[", f"{tool.name.lower()}(")) and body[-1] in "])":
        return replace(_read_brackets(tool, body, len(tool.name)), end=end)
    named = _named_lines(tool, body) if label.kind == "input" else None
    return Call(tool, bind_named(tool, named) if named else bind_text(tool, body), end)


def _looks_like_call(text: str, start: int) -> bool:
    return bool(re.search(r"[\[({]|finish|none|n/a|input\W*:", text[start : start + 60], re.IGNORECASE))


def _read_literal_input(tool: ToolSpec, text: str, label: Label, *, is_text_answer: bool) -> Call | None:
    """A JSON object or a quoted string, which ends by itself whatever it holds or is followed by."""
    opening = _LITERAL_START.match(text, label.end)
    if opening is None:
        return None
    found = read_literal(text, opening.end())
    if found is None:
        if not is_text_answer and re.compile(r"""\{\s*+["']""").match(text, opening.end()):
            raise UnreadableReplyError(f"The JSON for {tool.name} is broken or cut off.")
        return None
    value, end = found
    if isinstance(value, dict):
        is_the_answer = is_text_answer and not set(value) & set(parameter_names(tool))
        if is_the_answer and (label.kind == "answer" or bind_named(tool, value) == value):
            return None
        return Call(tool, bind_named(tool, value), end)
    is_docstring = text.startswith('"""', opening.end()) and text[end : end_of_step(text, end)].strip()
    if label.kind == "answer" or is_docstring or not ends_line(text, end):
        return None
    return Call(tool, bind_value(tool, value), end)


def _named_lines(tool: ToolSpec, body: str) -> dict[str, Any] | None:
    """Arguments written one to a line, as `name: value`."""
    names = parameter_names(tool)
    lines = [line for line in _NAMED_LINE.finditer(body) if match_name(line[1], names)]
    if not lines or lines[0].start() > 0:
        return None
    is_one_line_list = len(lines) == 1 and len(names) > 1 and re.search(r", ?\w+ ?[:=]", body)
    is_code = len(names) == 1 and "\n" in body and "=" in lines[0][0]
    if is_one_line_list or is_code:
        return None
    ends = [line.start() for line in lines[1:]] + [len(body)]
    values = (
        trim(body[line.end() : end].lstrip(" ")).removesuffix(",")
        for line, end in zip(lines, ends, strict=True)
    )
    return {line[1]: whole_literal(value) for line, value in zip(lines, values, strict=True)}


def _skip(pattern: re.Pattern[str], text: str, start: int) -> int:
    found = pattern.match(text, start)
    return found.end() if found else start
