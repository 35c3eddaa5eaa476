"""What is done to a chat around its template, alike for the engine and for training."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from weebill.kernel.model import ToolFrame

Turns = list[dict[str, str]]

BREAK = "\N{ZERO WIDTH SPACE}"
_BROKEN = re.compile(rf"(?<=[<\[\]◁]){BREAK}")
# They end no turn, and the list of tools needs them whole.
_LIST_MARKS = ("<tools>", "</tools>")
_PROBE = "zq7"


def defused(text: str, controls: Iterable[str]) -> str:
    """Break up control tokens such as `<|im_end|>`, so that a document can't end or fake a turn."""
    for control in (each for each in controls if each not in _LIST_MARKS):
        text = text.replace(control, f"{control[0]}{BREAK}{control[1:]}")
    return text


def restore(text: str) -> str:
    """Mend the control tokens that a model has copied, so that a quote or an edit matches its source."""
    return _BROKEN.sub("", text)


def without_system(turns: Turns) -> Turns:
    """For a template that has no system role."""
    if len(turns) < 2 or turns[0]["role"] != "system":
        return turns
    return [{"role": "user", "content": f"{turns[0]['content']}\n\n{turns[1]['content']}"}, *turns[2:]]


def rest_of_header(render: Callable[[Turns], str]) -> str:
    """What a finished turn has before its text, and `render`'s prompt for a new turn lacks.

    gpt-oss's prompt ends at the role, for the model to name a channel. A prefill would stand in the header.
    """
    asked, answer = {"role": "user", "content": "?"}, _PROBE
    prompt, later = render([asked]), render([asked, {"role": "assistant", "content": answer}, asked])
    rest = later.partition(answer)[0].removeprefix(prompt)
    return rest if later.startswith(prompt + rest + answer) and rest.strip() else ""


def tool_frame(render: Callable[[Turns, list[dict[str, Any]]], str]) -> ToolFrame | None:
    """The template's own words around a list of tools, if they ask for `<tool_call>` blocks."""
    function = {
        "name": f"{_PROBE}_tool",
        "description": "",
        "parameters": {"type": "object", "properties": {}},
    }
    turns = [{"role": "system", "content": _PROBE}, {"role": "user", "content": "?"}]
    prompt = render(turns, [{"type": "function", "function": function}])
    found = re.search(rf"(?s){_PROBE}\s+(.*?\n)[^\n]*{_PROBE}_tool[^\n]*(\n.*?)\s*<\|", prompt)
    return (
        ToolFrame(found[1], found[2])
        if found and "<tool_call>" in found[2] and "<|" not in found[1]
        else None
    )


def without_thinking(prompt: str) -> str:
    """A template that always opens a thinking block would put the grammar inside it."""
    return prompt + "\n</think>\n\n" if prompt.rstrip().endswith("<think>") else prompt
