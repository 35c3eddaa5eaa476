"""What the loop asks of a language model."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Protocol, runtime_checkable

from weebill.kernel.episode import Role, Usage
from weebill.kernel.grammar import Rule


@dataclass(frozen=True)
class Message:
    """One turn of a chat."""

    role: Role
    content: str


@dataclass(frozen=True)
class Request:
    """A request for the assistant's next turn."""

    messages: tuple[Message, ...]
    constant: int = 0
    """How many of the messages are the same for every task."""
    prefill: str = ""
    """How the turn begins. Reading text is cheaper than generating it."""
    grammar: Rule | None = None
    """What may follow the prefill."""
    stop: tuple[str, ...] = ()
    max_tokens: int = 256
    temperature: float = 0.0
    seed: int = 0
    logprobs: bool = False
    timeout: float | None = None
    """Seconds after which the request is dropped and the completion comes back truncated."""
    # Training knows its data by the repr of the fields above, so any other must stay out of it.
    on_text: Callable[[str], object] | None = field(default=None, compare=False, repr=False)
    """A model that can stream calls it with the whole turn so far, as that grows."""
    explains_grammar: bool = field(default=False, repr=False)
    """The messages say how to reply, so a model that can't be held to the grammar needs no word on it."""


@dataclass(frozen=True)
class Completion:
    """The assistant's turn."""

    text: str
    """The whole turn, with the prefill if the model followed it."""
    truncated: bool = False
    usage: Usage = field(default_factory=Usage)
    logprobs: tuple[float, ...] = ()
    """One for each generated token, as the model rated it before any grammar."""
    constraint_held: bool | None = None
    """Whether the text keeps to the request's grammar. None without one, or if that was not checked."""


@dataclass(frozen=True)
class ToolFrame:
    """The words around the list of tools in a system message."""

    before: str
    after: str


@runtime_checkable
class Model(Protocol):
    """A chat model. It may be called from several threads at once.

    One that can't continue a turn of its own has the attribute `follows_prefill = False`. One that can
    draw several replies faster than one by one has `generate_many(request, count)`. One that learnt to
    call tools in `<tool_call>` blocks has its own words for that as `tool_frame`.
    """

    name: str
    context_size: int

    def generate(self, request: Request) -> Completion:
        """Write the next turn. Raises OutageError when the model can't be reached or breaks."""

    def count_tokens(self, text: str) -> int:
        """The text's length in tokens."""


def draw(model: Model, request: Request, count: int) -> list[Completion]:
    """`count` replies to one request. Their seeds count up from the request's."""
    if count > 1 and hasattr(model, "generate_many"):
        return list(model.generate_many(request, count))
    return in_batches(lambda each, wanted: [model.generate(each)], request, count)


def in_batches(
    generate: Callable[[Request, int], list[Completion]], request: Request, count: int
) -> list[Completion]:
    """Call `generate`, with how many are still wanted, until there are `count`. All share one time limit."""
    deadline = None if request.timeout is None else time.monotonic() + request.timeout
    completions = generate(request, count)
    while wanted := count - len(completions):
        timeout = None if deadline is None else max(deadline - time.monotonic(), 0.001)
        completions += generate(
            replace(request, seed=request.seed + len(completions), timeout=timeout), wanted
        )
    return completions
