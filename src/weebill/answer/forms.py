"""What form of reply a message wants, and whether it leans on earlier turns. A fitted model says."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

from weebill.answer.fitted import head
from weebill.models.encoders import word_states
from weebill.search.sentences import split_sentences
from weebill.search.words import STOP_WORDS

_WORD = re.compile(r"\w+(?:[-'’./]\w+)*")
_MOST_WORDS = 60
_FEWEST_WORDS, _MOST_QUESTIONS = 3, 3


@dataclass(frozen=True)
class Asked:
    text: str
    forms: dict[str, float]
    """The chance of `value`, `yes_no`, `passage`, `summary`, `files` and `small_talk`."""
    leaning: str
    """`alone`; `refers`, as in "Who runs it?"; or `swaps`, as in "And the other one?"."""
    pointer: slice | None
    """The word that points back to an earlier turn."""
    topic: str
    """What a request for a summary or for files is about, or what a follow-up swaps in."""

    @property
    def form(self) -> str:
        return _likeliest(self.forms)

    @property
    def query(self) -> str:
        return self.topic if self.topic and self.form in ("summary", "files") else self.text


@lru_cache(maxsize=64)
def understand(text: str) -> Asked:
    words, whole, states = describe(text)
    roles = [head("word_roles").chances(each) for each in states]
    pointers = [
        (role["pointer"], word)
        for word, role in zip(words, roles, strict=True)
        if _likeliest(role) == "pointer"
    ]
    topic = [word for word, role in zip(words, roles, strict=True) if _likeliest(role) == "topic"]
    pointing, pointer = max(pointers, key=lambda each: each[0], default=(0.5, None))
    leanings = head("leanings").chances(whole)
    # The whole and the word are two witnesses to one thing.
    leanings = {
        name: each * (pointing if name == "refers" else 1 - pointing) for name, each in leanings.items()
    }
    return Asked(
        text,
        head("forms").chances(whole),
        _likeliest(leanings),
        pointer,
        text[topic[0].start : topic[-1].stop] if topic else "",
    )


def questions_in(message: str) -> list[str]:
    """The few plain questions that it is made of, or else the message as it is."""
    sentences = split_sentences(message)
    if len(sentences) > _MOST_QUESTIONS or not all(each.endswith("?") for each in sentences[:-1]):
        return [message]
    parts = [part for each in sentences for part in _unjoined(each)]
    is_plain = 1 < len(parts) <= _MOST_QUESTIONS and all(
        understand(each).form in ("value", "yes_no", "passage") for each in parts
    )
    return parts if is_plain and (not sentences[1:] or message.rstrip().endswith("?")) else [message]


def _unjoined(sentence: str) -> list[str]:
    """It is cut where a fitted model finds a joining word, and then a word that opens a question."""
    words, _, states = describe(sentence)
    roles = [head("joints").chances(each) for each in states]
    parts, start = [], 0
    for at in range(_FEWEST_WORDS, len(words) - 1):
        if roles[at]["joint"] * roles[at + 1]["opening"] > 0.5:
            parts.append(sentence[start : words[at].start].rstrip(" ,;") + "?")
            start = words[at + 1].start
    return [each[:1].upper() + each[1:] for each in (*parts, sentence[start:])]


def subjects_of(question: str) -> list[str]:
    """The phrases that a later "it" may mean, the likeliest first."""
    words, _, states = describe(question)
    chances = [head("subjects").chances(each)["topic"] for each in states]
    pairs = list(zip(chances, words, strict=True))
    surest = max((each for each, word in pairs if question[word].lower() not in STOP_WORDS), default=1)
    marked = groupby(pairs, lambda pair: pair[0] >= min(0.5, surest))
    runs = [list(run) for is_subject, run in marked if is_subject]
    runs.sort(key=lambda run: -max(chance for chance, _ in run))
    return [question[run[0][1].start : run[-1][1].stop] for run in runs]


@lru_cache(maxsize=8)
def describe(text: str) -> tuple[list[slice], list[float], Sequence[list[float]]]:
    """The words' places, the whole's features and each word's. Case and punctuation say nothing."""
    words = [slice(*each.span()) for each in _WORD.finditer(text)][-_MOST_WORDS:] or [slice(0, len(text))]
    states = word_states([text[each].lower() for each in words])
    return words, [*states[0].tolist(), *states.mean(axis=0).tolist()], states.tolist()


def _likeliest(chances: dict[str, float]) -> str:
    return max(chances, key=chances.__getitem__)
