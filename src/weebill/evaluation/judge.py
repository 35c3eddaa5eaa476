"""The auto-eval of "ReST meets ReAct": a model says whether an answer implies the reference answer."""

import json
import re
import zlib
from collections.abc import Sequence
from statistics import fmean, stdev
from typing import NamedTuple

from weebill.evaluation.fitted_judge import is_right
from weebill.evaluation.metrics import bare_answer
from weebill.evaluation.tasks import Item
from weebill.kernel.episode import Episode
from weebill.kernel.errors import InputError, OutageError
from weebill.kernel.grammar import Choice
from weebill.kernel.model import Message, Model, Request
from weebill.kernel.parsing.noise import said_aloud, tags_of

DEFAULT_JUDGE = "weebill:judge"

_INSTRUCTIONS = "Say whether the answer to the question implies the reference answer. Reply yes or no."
# One each of: more words, a near miss, another form, a hedge, and more precision.
_WORKED = (
    ("Where was Ida Marsh born?", "Leeds", "She was born in Leeds, England.", "yes"),
    ("When did Oak School open?", "1921", "1912", "no"),
    ("How many arches has Alder Bridge?", "4", "four", "yes"),
    ("Who wrote Salt Road?", "Tom Reed", "Ann Cole, or maybe Tom Reed", "no"),
    ("Is Elm Hall older than Fen Mill?", "no", "Fen Mill is older.", "yes"),
)
_VERDICT = re.compile(r"\W*(?:verdict\W+)?(?:(yes|true)|no|false)\b(?!\s*(?:/|or\b))", re.IGNORECASE)
_TEMPERATURE = 0.5
_REPLY_TOKENS = 8
_TEMPLATE_TOKENS_A_TURN = 8
_LONGEST_TEXT, _SHORTEST_TEXT = 4000, 100


class Spread(NamedTuple):
    """The share of answers judged right: its mean and standard deviation over the repeats."""

    mean: float
    deviation: float


class Judge:
    """Asks a model, or else the default judge, for `repeats` verdicts an answer. Threads may share it."""

    def __init__(self, model: Model | None, repeats: int = 1, seed: int = 0) -> None:
        if repeats < 1:
            raise InputError("The judge needs at least 1 repeat.")
        self.model, self.repeats, self.seed = model, repeats, seed
        self._opening = [Message("system", _INSTRUCTIONS)]
        for question, reference, answer, verdict in _WORKED:
            case = _case(question, [reference], answer)
            self._opening += [Message("user", case), Message("assistant", verdict)]

    def verdicts(self, item: Item, episode: Episode) -> list[bool]:
        """One for each repeat, or none if the item has no reference. Raises OutageError without a verdict."""
        return self.verdicts_on(item, bare_answer(episode))

    def verdicts_on(self, item: Item, answer: str | None) -> list[bool]:
        if not item.answers:
            return []
        if not (answer and answer.strip()):
            return [False] * self.repeats
        if (model := self.model) is None:
            return [is_right(item.question, item.answers, _shortened(answer, _LONGEST_TEXT))] * self.repeats
        messages = (*self._opening, Message("user", self._fitted(model, item, answer)))
        # Seeds differ by item too: one draw shared by all would make a whole repeat lenient or strict.
        first_seed = zlib.crc32(json.dumps([self.seed, item.id]).encode()) >> 2
        return [self._ask(model, messages, first_seed + repeat) for repeat in range(self.repeats)]

    def _fitted(self, model: Model, item: Item, answer: str) -> str:
        used = sum(model.count_tokens(each.content) + _TEMPLATE_TOKENS_A_TURN for each in self._opening)
        room = model.context_size - used - 2 * _TEMPLATE_TOKENS_A_TURN - _REPLY_TOKENS
        limit = _LONGEST_TEXT
        while limit >= _SHORTEST_TEXT:
            case = _case(item.question, item.answers, answer, limit)
            if model.count_tokens(case) <= room:
                return case
            limit //= 2
        raise InputError(f"Item {item.id} does not fit the judge's {model.context_size}-token window.")

    def _ask(self, model: Model, messages: tuple[Message, ...], seed: int) -> bool:
        request = Request(
            messages,
            constant=len(self._opening),
            grammar=Choice(("yes", "no")),
            max_tokens=_REPLY_TOKENS,
            temperature=_TEMPERATURE if self.repeats > 1 else 0.0,
            seed=seed,
        )
        reply = model.generate(request).text
        if not (found := _VERDICT.match(said_aloud(reply, tags_of(model)))):
            raise OutageError(f"The judge {model.name} said neither yes nor no: {reply[:80]!r}")
        return bool(found[1])


def spread(verdicts: Sequence[Sequence[bool]]) -> Spread:
    """Takes one list of verdicts for each item. A single repeat has a deviation of 0."""
    shares = [fmean(repeat) for repeat in zip(*filter(None, verdicts), strict=True)]
    if not shares:
        raise ValueError("There are no verdicts.")
    return Spread(fmean(shares), stdev(shares) if len(shares) > 1 else 0.0)


def _case(question: str, references: Sequence[str], answer: str, limit: int = _LONGEST_TEXT) -> str:
    return (
        f"Question: {_shortened(question, limit)}\n"
        f"Reference: {' or '.join(_quoted(each, limit) for each in references)}\n"
        f"Answer: {_quoted(answer, limit)}"
    )


def _quoted(text: str, limit: int) -> str:
    """One line with its own quotes escaped, so that it can't pass for another part of the prompt."""
    return json.dumps(_shortened(text, limit), ensure_ascii=False)


def _shortened(text: str, limit: int) -> str:
    """A long answer tends to state its point first or last, so the middle goes."""
    line = " ".join(text.split())
    return line if len(line) <= limit else f"{line[: limit // 2]} … {line[-(limit // 2) :]}"
