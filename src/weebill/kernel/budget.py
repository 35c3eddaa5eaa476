"""Fit a conversation into the model's window. The episode keeps everything that is cut here."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from weebill.kernel.episode import Role
from weebill.kernel.errors import TooLongError
from weebill.kernel.model import Message, Model

MARK = "[... shortened ...]"
STEPS_MARK = "[... earlier steps left out ...]"

# Allowances for what a chat template adds.
_TOKENS_PER_TURN = 6
_TOKENS_PER_PROMPT = 48
# Lengths in characters to which old observations are cut, the gentler one first.
_OLD_LENGTHS = (400, 100)
# A change makes the model read all that follows it again, so several observations are cut at one time.
_CUT_AT_ONCE = 3
_EXAMPLES_SHARE = 0.6


@dataclass(frozen=True)
class Exchange:
    """One step: the assistant's turn, and the user's turn that holds its observation."""

    reply: str
    """Empty if the strategy took the step."""
    label: str
    observation: str
    reminder: str = ""


@dataclass(frozen=True)
class Conversation:
    """A prompt in the parts that are cut in different ways."""

    instructions: str
    opening: str
    """The first user turn about this task. It is never cut."""
    exchanges: tuple[Exchange, ...] = ()
    examples: tuple[tuple[Message, ...], ...] = ()
    history: tuple[tuple[Message, ...], ...] = ()
    turn_opening: str = ""
    """If given, this and all the exchanges make up one unfinished turn of the assistant."""

    @property
    def constant(self) -> int:
        """How many of the messages are the same for every task."""
        return bool(self.instructions) + sum(map(len, self.examples))

    def messages(self) -> tuple[Message, ...]:
        """Neighbours with one role are merged, because many templates demand that roles alternate."""
        turns = [Message("system", self.instructions)]
        turns += [message for earlier in (*self.examples, *self.history) for message in earlier]
        turns += [Message("user", self.opening), Message("assistant", self.turn_opening)]
        observer: Role = "assistant" if self.turn_opening else "user"
        for exchange in self.exchanges:
            turns.append(Message("assistant", exchange.reply))
            turns.append(Message(observer, exchange.label + exchange.observation))
            turns.append(Message(observer, exchange.reminder))
        merged = groupby((turn for turn in turns if turn.content), lambda turn: turn.role)
        return tuple(Message(role, "\n".join(turn.content for turn in same)) for role, same in merged)


def fit(conversation: Conversation, model: Model, reply_tokens: int) -> Conversation:
    """The least shortened form that leaves room for the reply."""
    room = model.context_size - reply_tokens - _TOKENS_PER_PROMPT
    # The examples get a fixed share, so that the same ones open every prompt and stay in the cache.
    examples = list(conversation.examples)
    while examples and not _fits([m for example in examples for m in example], model, room * _EXAMPLES_SHARE):
        examples.pop()
    conversation = replace(conversation, examples=tuple(examples))
    for shorter in _ever_shorter(conversation, model, room):
        if _fits(shorter.messages(), model, room):
            return shorter
    raise TooLongError(
        f"The instructions, tools and question don't fit in a window of {model.context_size} tokens "
        f"with {reply_tokens} left for a reply. Shorten them, or raise the context size."
    )


def _fits(messages: Sequence[Message], model: Model, room: float) -> bool:
    room -= _TOKENS_PER_TURN * len(messages)
    # No token is shorter than a byte, which saves counting for most prompts; hardly any is longer than 16.
    size = sum(len(message.content.encode(errors="replace")) for message in messages)
    if size <= room or size > 16 * room:
        return size <= room
    return sum(model.count_tokens(message.content) for message in messages) <= room


def _ever_shorter(whole: Conversation, model: Model, room: int) -> Iterator[Conversation]:
    yield whole
    # No single observation may crowd out all the others.
    exchanges = [_within(exchange, model, room // 2) for exchange in whole.exchanges]
    history = whole.history
    for dropped in range(len(history) + 1):
        whole = replace(whole, exchanges=tuple(exchanges), history=history[dropped:])
        yield whole

    old, last = exchanges[:-1], exchanges[-1:]
    for length in _OLD_LENGTHS:
        for start in range(0, len(old), _CUT_AT_ONCE):
            for n in range(start, min(start + _CUT_AT_ONCE, len(old))):
                old[n] = replace(
                    old[n], observation=_clip(whole.exchanges[n].observation, length, tail=False)
                )
            yield replace(whole, exchanges=(*old, *last))

    gap = [Exchange("", "", STEPS_MARK)] if old else []
    for start in range(_CUT_AT_ONCE, len(old) + _CUT_AT_ONCE, _CUT_AT_ONCE):
        yield replace(whole, exchanges=(*gap, *old[start:], *last))
    yield (whole := replace(whole, examples=(), exchanges=(*gap, *last)))
    for exchange in last:
        length = max(len(exchange.observation), len(exchange.reply))
        while (length := length * 3 // 4) >= _OLD_LENGTHS[-1]:
            cut = replace(
                exchange, observation=_clip(exchange.observation, length), reply=_clip(exchange.reply, length)
            )
            yield replace(whole, exchanges=(*gap, cut))


def _within(exchange: Exchange, model: Model, tokens: int) -> Exchange:
    length = min(len(exchange.observation), 4 * tokens)
    if _fits([Message("user", exchange.observation)], model, tokens):
        return exchange
    while length > _OLD_LENGTHS[-1] and model.count_tokens(_clip(exchange.observation, length)) > tokens:
        length = length * 3 // 4
    return replace(exchange, observation=_clip(exchange.observation, length))


def _clip(text: str, length: int, tail: bool = True) -> str:
    """The start and, since that is where errors and totals stand, the end."""
    if len(text) <= length + len(MARK):
        return text
    kept_end = length // 4 if tail else 0
    return f"{text[: length - kept_end]} {MARK} {text[len(text) - kept_end :]}".rstrip()
