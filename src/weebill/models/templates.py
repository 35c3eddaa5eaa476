"""What is done to a chat around its template, alike for the engine and for training."""

import re
from collections.abc import Iterable

Turns = list[dict[str, str]]

BREAK = "\N{ZERO WIDTH SPACE}"
_BROKEN = re.compile(rf"(?<=[<\[\]◁]){BREAK}")


def defused(text: str, controls: Iterable[str]) -> str:
    """Break up control tokens such as `<|im_end|>`, so that a document can't end or fake a turn."""
    for control in controls:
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


def without_thinking(prompt: str) -> str:
    """A template that always opens a thinking block would put the grammar inside it."""
    return prompt + "\n</think>\n\n" if prompt.rstrip().endswith("<think>") else prompt
