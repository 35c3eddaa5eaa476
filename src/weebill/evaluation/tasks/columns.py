"""Which columns hold the question, the answers and the id."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from weebill.kernel.errors import InputError

_CORRECT = "(accepted|acceptable|correct|expected|gold|golden|groundtruth|reference|right|target|true)"

# For each role, the plainest names come first. Later ones count only in a file that has none of those.
_QUESTION = ("questions?", "claims?", "query|queries|task|prompt|questiontext|userinput", "input|q")
_ANSWER = (
    f"{_CORRECT}?answers?1?|gold|groundtruths?|expected(output|response|result)?",
    "label|target|reference|solution|output|response|a",
)
_ALTERNATIVE = "(answer)?alias(es)?|alternatives?|(alt|alternate|alternative|other)answers?"
_FURTHER_ANSWERS = rf"{_CORRECT}?answers?([2-9]|\d\d)|({_ALTERNATIVE})\d*"
_ID = ("id", "qid|uid|(question|query|task)id")
_TITLES = ("supportingtitles",)


@dataclass(frozen=True)
class Columns:
    """Names as the file spells them."""

    question: str
    answers: tuple[str, ...]
    id: str | None
    titles: str | None

    @property
    def holds_claims(self) -> bool:
        return plain(self.question).startswith("claim")


@lru_cache(maxsize=256)
def find_columns(names: tuple[str, ...]) -> Columns:
    question = _only(names, _QUESTION, "question")
    if question is None:
        raise InputError(f"no column is named 'question'. Found {listed(names)}.")
    answer = _only(names, _ANSWER, "answer")
    further = sorted(_matching(names, _FURTHER_ANSWERS), key=plain)
    answers = tuple(filter(None, [answer, *further]))
    return Columns(question, answers, _only(names, _ID, "id"), _only(names, _TITLES, "supporting_titles"))


def names_question(name: str) -> bool:
    return bool(_matching([name], "|".join(_QUESTION)))


def count_known(names: Sequence[str]) -> int:
    return len(_matching(names, "|".join([*_QUESTION, *_ANSWER, _FURTHER_ANSWERS, *_ID, *_TITLES])))


def plain(name: str) -> str:
    """`expectedanswer` for `Expected Answer (short):`."""
    return re.sub(r"\(.*\)|[\W_]", "", name.casefold())


def listed(names: Sequence[str]) -> str:
    return ", ".join(repr(name[:40]) for name in names[:8] if name) or "nothing"


def _only(names: Sequence[str], patterns: Sequence[str], role: str) -> str | None:
    for pattern in patterns:
        found = _matching(names, pattern)
        if len(found) > 1:
            hint = " If all are accepted, name them 'answer 1', 'answer 2'." if role == "answer" else ""
            raise InputError(
                f"the columns {listed(found)} could each be the {role}. "
                f"Name one '{role}' and give the rest other names.{hint}"
            )
        if found:
            return found[0]
    return None


def _matching(names: Sequence[str], pattern: str) -> list[str]:
    return [name for name in names if re.fullmatch(pattern, plain(name))]
