"""The JSON and XML forms of a call that model families are trained to write."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from weebill.kernel.parsing.binding import bind_named, bind_value, means_nothing, parameter_names
from weebill.kernel.parsing.calls import FENCE, read_call
from weebill.kernel.parsing.labels import trim
from weebill.kernel.parsing.literals import Bare, read_literal
from weebill.kernel.parsing.names import find_tool, loose, require_tool
from weebill.kernel.parsing.results import Call, UnreadableReplyError
from weebill.kernel.parsing.schemas import fields, sole_parameter
from weebill.kernel.toolset import FINISH, ToolSpec

MARKER = (
    r"\[TOOL_(?:CALLS|REQUEST)\]|<\|?(?:python_tag|tool_calls?|tool_call_start|function_calls?|tool_use|action)\|?>"
    r"|<\w{1,20}:(?:tool_call|function_calls)>|functools(?=\[)|(?:function)?<｜tool▁(?:calls?▁begin|sep)｜>"
    r"|<\|channel\|>commentary to="
)
"""What announces a call."""

_LEAD_IN = re.compile(rf"(?:{FENCE}|\s+|`|(?P<marker>{MARKER}))*")
_JSON_START = re.compile(r"""(?:\[\s*+)?\{\s*+(?:["'“]|\w++\s*+:)""")
_CHANNEL_CALL = re.compile(r"(?P<name>[\w.-]++) ?(?:<\|constrain\|>)?(?:json)?<\|message\|>")
_XML_CALL = re.compile(
    r"""<(?P<tag>(?:\w+:)?(?:function|invoke|tool|tool_call))(?:=| name ?= ?)["']?(?P<name>[\w.-]++)["']?>"""
    r"|<(?:tool_)?name>\s*+(?P<element>[\w.-]++)\s*+</(?:tool_)?name>"
    r"|(?P<keyed>[\w.-]++)\s*+(?=<arg_key>)"
    r"|<(?P<own>[\w.-]++)>"
)
_XML_ARGUMENT = re.compile(
    r"""\s*+(?:<(?:parameters|arguments)>\s*+(?=<))?"""
    r"""(?:<(?P<tag>(?:\w+:)?(?:parameter|param|arg))(?:=| name ?= ?)["']?(?P<name>[\w.-]++)[^<>]*+>"""
    r"|<arg_key>(?P<key>[\w.-]++)</arg_key>\s*+<arg_value>|<(?P<own>[\w.-]++)>)"
)

_NAME_KEYS = ("name", "toolname", "functionname", "actionname", "action", "tool", "function", "recipientname")
_ARGUMENT_KEYS = (
    *("arguments", "parameters", "actioninput", "toolinput", "args", "params", "input"),
    *("toolargs", "toolarguments", "actionargs", "kwargs", "argument", "inputs"),
)
_WRAPPER_KEYS = ("toolcalls", "toolcall", "functioncall", "function", "action", "tool", "command")
_THOUGHT_KEYS = ("thought", "thoughts", "reasoning")


def read_any_call(text: str, start: int, tools: Sequence[ToolSpec]) -> Call | None:
    """The call at `start`, in whichever form. None when the text there is no call."""
    lead_in = _LEAD_IN.match(text, start)
    assert lead_in is not None
    position = lead_in.end()
    if _JSON_START.match(text, position):
        call = _read_json(text, position, tools)
    elif header := _CHANNEL_CALL.match(text, position):
        tool = require_tool(header["name"], tools)
        value, end = _require_literal(text, header.end())
        call = Call(tool, bind_value(tool, value), end)
    elif header := _XML_CALL.match(text, position):
        call = _read_xml(text, header, tools)
    elif lead_in["marker"]:
        # The bracket of `[name(a=1)]` would otherwise hide where free text ends.
        call = read_call(text, position, tools)
    else:
        return read_call(text, start, tools)
    return call and call.noting("native tool syntax")


def _require_literal(text: str, start: int) -> tuple[Any, int]:
    if found := read_literal(text, start):
        return found
    raise UnreadableReplyError("The JSON is broken or cut off.")


def _read_json(text: str, start: int, tools: Sequence[ToolSpec]) -> Call | None:
    value, end = _require_literal(text, start)
    call = _call_in(value, tools)
    return call and replace(call, end=end)


def _call_in(value: Any, tools: Sequence[ToolSpec]) -> Call | None:
    if isinstance(value, list) and value:
        return _call_in(value[0], tools)
    if not isinstance(value, dict):
        return None
    keys = {loose(key): key for key in value}
    thought = next((value[keys[key]] for key in _THOUGHT_KEYS if key in keys), None)
    call = _structured_answer(value, tools) or _named_call(value, keys, tools)
    for wrapper in _WRAPPER_KEYS:
        if call is None and wrapper in keys:
            call = _call_in(value[keys[wrapper]], tools)
    call = call or _keyed_call(value, tools)
    return replace(call, thought=str(thought)) if call and isinstance(thought, str) else call


def _structured_answer(value: dict[str, Any], tools: Sequence[ToolSpec]) -> Call | None:
    finish = find_tool(FINISH, tools)
    answer = finish and sole_parameter(finish)
    if finish and answer and value and fields(answer, "required") <= set(value) <= fields(answer):
        return Call(finish, {answer.name: value}, 0)
    return None


def _named_call(value: dict[str, Any], keys: dict[str, str], tools: Sequence[ToolSpec]) -> Call | None:
    """`{"name": "search", "arguments": {...}}`, or with the arguments beside the name."""
    name_keys = [keys[key] for key in _NAME_KEYS if key in keys and isinstance(value[keys[key]], str)]
    if not name_keys:
        return None
    name_key = next((key for key in name_keys if find_tool(value[key], tools)), name_keys[0])
    name = str(value[name_key])
    argument_key = next((keys[key] for key in _ARGUMENT_KEYS if key in keys), None)
    if means_nothing(name):
        return None
    if re.search(r"[\[(]", name):
        return read_call(name, 0, tools)
    if argument_key is None and loose(name_key) == "name" and not find_tool(name, tools):
        return None
    tool = require_tool(name, tools)
    names = parameter_names(tool)
    if argument_key is not None and (argument_key not in names or isinstance(value[argument_key], dict)):
        return Call(tool, bind_value(tool, value[argument_key]), 0)
    beside = {
        key: item
        for key, item in value.items()
        if key != name_key and (key in names or loose(key) not in (*_THOUGHT_KEYS, "id", "type"))
    }
    return Call(tool, bind_named(tool, beside), 0)


def _keyed_call(value: dict[str, Any], tools: Sequence[ToolSpec]) -> Call | None:
    """`{"search": "Tartu"}` and `{"final_answer": "yes"}`."""
    keys = [key for key in value if loose(key) not in (*_THOUGHT_KEYS, "action")]
    tool = find_tool(keys[0], tools) if len(keys) == 1 else None
    return Call(tool, bind_value(tool, value[keys[0]]), 0) if tool else None


def _read_xml(text: str, header: re.Match[str], tools: Sequence[ToolSpec]) -> Call | None:
    if header["own"] and not find_tool(header["own"], tools):
        return None
    tool = require_tool(header["name"] or header["element"] or header["keyed"] or header["own"], tools)
    named: dict[str, Any] = {}
    position = header.end()
    while argument := _XML_ARGUMENT.match(text, position):
        if header["own"] and argument["own"] not in parameter_names(tool):
            break
        tag = argument["tag"] or argument["own"] or "arg_value"
        content, position = _element(text, argument.end(), tag)
        named[argument["name"] or argument["key"] or tag] = Bare(content) if "\n" not in content else content
    if len(named) == 1 and (key := next(iter(named))) in _ARGUMENT_KEYS and key not in parameter_names(tool):
        return Call(tool, bind_value(tool, str(named[key])), position)
    if named or header["element"] or header["keyed"]:
        return Call(tool, bind_named(tool, named), position)
    if not header["own"] and _JSON_START.match(text[position : position + 200].lstrip()):
        value, end = _require_literal(text, position)
        return Call(tool, bind_value(tool, value), end)
    content, end = _element(text, position, header["tag"] or header["own"])
    return Call(tool, bind_value(tool, content), end)


def _element(text: str, start: int, tag: str) -> tuple[str, int]:
    closer = f"</{tag}>"
    end = text.find(closer, start)
    if end < 0:
        raise UnreadableReplyError(f"The call has no closing </{tag[:40]}>.")
    return trim(text[start:end]), end + len(closer)
