"""OpenAI's chat completions: a request as a task with its history, and an episode as a reply."""

import re
from typing import Any, Literal

from pydantic import BaseModel, Field, field_validator

from weebill.kernel.answers import without_citations
from weebill.kernel.episode import Episode, Step, Usage
from weebill.ui.web.errors import ApiError
from weebill.ui.web.formatting import (
    NO_ANSWER,
    NOT_FOUND,
    caveats_of,
    confidence_of,
    parts_of,
    place_of,
    result_of,
    sources_of,
)
from weebill.ui.web.markdown import inert

REMEMBERED_TURNS = 6

_LIMITS = ("step_limit", "token_limit", "time_limit")
_TEXT_PARTS = ("text", "refusal")
_APPENDIX = re.compile(r"\n\n(?:Note: |Sources:\n\n\[1\] )")


class _Part(BaseModel):
    type: str
    text: str = ""


class _Function(BaseModel):
    """As it is declared, or as it is called."""

    name: str = Field(min_length=1)
    description: str | None = None
    parameters: dict[str, Any] | None = None
    arguments: str = ""


class _Tool(BaseModel):
    type: str = "function"
    function: _Function | None = None


class _Call(BaseModel):
    id: str
    function: _Function


class ChatMessage(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: list[_Part] = []
    tool_calls: list[_Call] | None = None
    tool_call_id: str | None = None

    @field_validator("content", mode="before")
    @classmethod
    def _as_parts(cls, content: object) -> object:
        """With a union of types, a fault in a part would be reported as "not a string"."""
        if not isinstance(content, str | list | None):
            raise ValueError("it must be a string or a list of parts")
        return [{"type": "text", "text": content}] if isinstance(content, str) else content or []

    def text(self) -> str:
        return "\n".join(part.text for part in self.content if part.type in _TEXT_PARTS)


class _StreamOptions(BaseModel):
    include_usage: bool | None = False


class ChatRequest(BaseModel):
    """Fields that only tune a model are ignored. Those that promise another kind of reply are refused."""

    messages: list[ChatMessage] = Field(min_length=1)
    stream: bool | None = False
    stream_options: _StreamOptions | None = None
    n: int | None = 1
    response_format: dict[str, Any] | None = None
    tools: list[_Tool] | None = None
    tool_choice: Any = None
    parallel_tool_calls: bool | None = None

    def check_support(self) -> None:
        if self.n not in (1, None):
            raise unsupported("n", "The agent gives one answer, so n must be 1.")
        if (self.response_format or {}).get("type", "text") != "text":
            raise unsupported("response_format", "The agent answers in text.")
        # Clients send the whole chat each time, so a picture is refused only when it is new.
        new = [each for each in self.messages if each.role in ("user", "tool")][-1:]
        if others := [part.type for each in new for part in each.content if part.type not in _TEXT_PARTS]:
            raise unsupported("messages", f"The agent reads only text, not {others[0][:40]!r} parts.")

    def task_and_history(self) -> tuple[str, list[dict[str, str]]]:
        turns = [each for each in self.messages if each.role in ("user", "assistant")]
        if not turns or turns[-1].role != "user":
            raise ApiError(400, "invalid_body", "The last message must be the user's.", "messages")
        history = [
            {"role": each.role, "content": text}
            for each in turns[-1 - 2 * REMEMBERED_TURNS : -1]
            if (text := each.text() if each.role == "user" else bare(each.text()))
        ]
        return turns[-1].text(), history


def content_of(episode: Episode) -> str:
    """The answer, then any caveats and sources. Markdown needs the blank lines to keep them apart."""
    paragraphs = [result_of(episode), *(f"Note: {caveat}" for caveat in caveats_of(episode))]
    heading, quotes = sources_of(episode)
    if quotes:
        paragraphs.append(f"{heading}:")
    for number, citation in enumerate(quotes, 1):
        paragraphs.append(f'[{number}] {place_of(citation)}: "{citation.quote}"')
    return "\n\n".join(map(inert, filter(None, [*paragraphs, confidence_of(episode)])))


def reasoning_of(*steps: Step) -> dict[str, str]:
    """Under both of the names that clients look for."""
    text = "".join(inert(f"{part.label}: {part.text}") + "\n\n" for step in steps for part in parts_of(step))
    return {"reasoning_content": text, "reasoning": text}


def facts_of(episode: Episode) -> dict[str, Any]:
    """What a program needs and OpenAI's fields have no place for."""
    return {"end": episode.end, "effects": episode.effects} | episode.model_dump(
        include={"value", "confidence", "citations", "closest"}, exclude_defaults=True
    )


def finish_reason(episode: Episode) -> str:
    if episode.end == "tool_calls":
        return "tool_calls"
    return "length" if episode.answer is None and episode.end in _LIMITS else "stop"


def usage_of(usage: Usage) -> dict[str, Any]:
    return {
        "prompt_tokens": usage.prompt_tokens,
        "completion_tokens": usage.completion_tokens,
        "total_tokens": usage.prompt_tokens + usage.completion_tokens,
        "prompt_tokens_details": {"cached_tokens": usage.cached_tokens},
    }


def bare(content: str) -> str:
    """An earlier answer without what `content_of` put around it, which a small model would copy."""
    answer, *appendix = _APPENDIX.split(content, maxsplit=1)
    if answer in (NO_ANSWER, NOT_FOUND):
        return ""
    return without_citations(answer) if appendix else answer


def unsupported(param: str, message: str) -> ApiError:
    return ApiError(400, "unsupported_value", message, param)
