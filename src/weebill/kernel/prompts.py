"""An episode's prompts. Each is stored as what it adds to the one before, so the record grows linearly."""

from collections.abc import Sequence
from os.path import commonprefix

from weebill.kernel.episode import Episode, Prompt, Role
from weebill.kernel.model import Message, Request


def whole_prompt(messages: Sequence[Message], constant: int, prefill: str) -> Prompt:
    return Prompt(
        messages=[(each.role, each.content) for each in messages], constant=constant, prefill=prefill
    )


def shortened(prompt: Prompt, previous: Prompt | None) -> Prompt:
    """A whole prompt, without what it shares with the whole one before it."""
    before, kept = previous.messages if previous else [], 0
    while kept < min(len(before), len(prompt.messages)) and before[kept] == prompt.messages[kept]:
        kept += 1
    rest, characters = prompt.messages[kept:], 0
    if rest and kept < len(before) and before[kept][0] == rest[0][0]:
        characters = len(commonprefix([before[kept][1], rest[0][1]]))  # noqa: RUF071
        rest[0] = (rest[0][0], rest[0][1][characters:])
    return prompt.model_copy(update={"kept": kept, "kept_characters": characters, "messages": rest})


def prompts_of(episode: Episode) -> list[Prompt | None]:
    """Each step's whole prompt. None for a step that the strategy took."""
    wholes: list[Prompt | None] = []
    messages: list[tuple[Role, str]] = []
    for stored in (step.prompt for step in episode.steps):
        if stored is not None:
            rest = list(stored.messages)
            if stored.kept_characters:
                rest[0] = (rest[0][0], messages[stored.kept][1][: stored.kept_characters] + rest[0][1])
            messages = [*messages[: stored.kept], *rest]
            stored = stored.model_copy(update={"kept": 0, "kept_characters": 0, "messages": messages})
        wholes.append(stored)
    return wholes


def request_for(prompt: Prompt) -> Request:
    """What a whole prompt asks of a model. Earlier steps may stand in the very turn that it continues."""
    messages = tuple(Message(role, content) for role, content in prompt.messages)
    if messages[-1].role != "assistant":
        return Request(messages, prompt.constant, prompt.prefill)
    return Request(messages[:-1], prompt.constant, f"{messages[-1].content}\n{prompt.prefill}")
