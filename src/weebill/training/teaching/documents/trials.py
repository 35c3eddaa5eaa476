"""Puts its own questions to the quoter, as they are and as near misses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from weebill.answer.evidence import Evidence
from weebill.answer.forms import understand
from weebill.answer.memory import Memory, Recall
from weebill.answer.replies import quoted_reply
from weebill.evaluation.statistics import interval
from weebill.search.schema import meaning_key
from weebill.search.source import Passage, Source
from weebill.training.teaching.course import Course
from weebill.training.teaching.documents.questions import Question
from weebill.training.teaching.verdict import NO_GAIN, Attempt

FEWEST = 4
"""Each stage takes so many questions, even when its time is up."""

_ONE_NEAR_MISS_IN = 4
_NO_REPLY = "(not found)"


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


def compared(
    course: Course,
    stage: tuple[str, str, float],
    memories: Sequence[Memory | None],
    source: Source,
    trials: Sequence[Trial],
) -> list[list[Result]]:
    """What each memory made of as many trials as there was time for."""
    name, sentence, until = stage

    def results(trial: Trial) -> list[Result]:
        return [tried(trial, source, each, course.spec.min_confidence) for each in memories]

    stored = course.worked(name, sentence, trials, results, until, FEWEST)
    return [[Result(*each) for each in own] for own in zip(*stored, strict=True)]


def judged(
    trials: Sequence[Trial], results: Sequence[Sequence[Result]], least: float
) -> tuple[list[Attempt], list[Attempt], str | None]:
    """What each made of the questions that have answers, and any objection to the new one."""
    attempts, trust = [], []
    for own in results:
        given = [each if each.confidence >= least else None for each in own]
        trust.append(interval([float(each.is_right) for each in given if each] or [0]))
        attempts.append(
            [
                Attempt(trial.question.text, each.reply if each else _NO_REPLY, bool(each and each.is_right))
                for trial, each in zip(trials, given, strict=False)
                if not trial.is_near_miss
            ]
        )
    (before, after), (old, new) = attempts, trust
    objection = None
    if new.mean < old.mean - (old.high - old.low) / 4:  # That is about one standard error.
        objection = f"Of the answers that it gave, {new.mean:.0%} were right, against {old.mean:.0%} before."
    elif sum(each.is_right for each in after) <= sum(each.is_right for each in before):
        objection = NO_GAIN
    return before, after, objection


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
