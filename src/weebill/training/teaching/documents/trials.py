"""Puts its own questions to the quoter, as they are and as near misses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from weebill.answer.evidence import Evidence
from weebill.answer.forms import understand
from weebill.answer.memory import Memory, Recall
from weebill.answer.replies import quoted_reply
from weebill.search.schema import meaning_key
from weebill.search.source import Passage, Source
from weebill.training.teaching.documents.questions import Question

_ONE_NEAR_MISS_IN = 4


class Trial(NamedTuple):
    question: Question
    is_near_miss: bool
    """The passage that answers it is hidden, so the right reply is none."""


class Result(NamedTuple):
    """The best guess, however unsure."""

    reply: str
    confidence: float
    is_right: bool


def trials_of(questions: Sequence[Question]) -> list[Trial]:
    return [Trial(each, number % _ONE_NEAR_MISS_IN == 1) for number, each in enumerate(questions)]


def searched(trial: Trial, source: Source, memory: Memory | None) -> Evidence:
    text, hidden = trial.question.text, trial.question.place.passage if trial.is_near_miss else None
    recall = memory.recall(text, without=hidden) if memory else Recall()
    evidence = Evidence(source if hidden is None else _Without(source, hidden), text, recall)
    evidence.search(text)
    return evidence


def tried(trial: Trial, source: Source, memory: Memory | None, least: float) -> Result:
    evidence = searched(trial, source, memory)
    reply = quoted_reply(evidence, understand(evidence.question), least)
    if reply is None:
        return Result("", 0, False)
    is_right = any(meaning_key(each.passage) == trial.question.place.passage for each in reply.grounds)
    return Result(reply.text, reply.confidence, is_right)


@dataclass(frozen=True)
class _Without:
    whole: Any
    hidden: int

    def search(self, query: str, limit: int) -> list[Passage]:
        return self._shown(self.whole.search(query, limit + 1))[:limit]

    def page(self, title: str, limit: int | None = None) -> list[Passage]:
        return self._shown(self.whole.page(title, limit))

    def neighbours(self, passage: Passage) -> list[Passage]:
        return self._shown(self.whole.neighbours(passage))

    def with_meaning_keys(self, keys: Sequence[int], limit: int) -> list[Passage]:
        return self._shown(getattr(self.whole, "by_keywords", self.whole).with_meaning_keys(keys, limit))

    def rarity(self, terms: Sequence[str]) -> Mapping[str, float]:
        return dict(self.whole.rarity(terms))

    def _shown(self, passages: Sequence[Passage]) -> list[Passage]:
        return [each for each in passages if meaning_key(each) != self.hidden]
