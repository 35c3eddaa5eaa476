"""A follow-up such as "Who runs it?" can be searched for only with what it points back to."""

import re
from collections.abc import Sequence

from weebill.kernel.history import Turn
from weebill.search.names import names_in

_HAS_NO_TOPIC = re.compile(
    r"(?:and |but |so )?(?:why|how|when|where|who)(?: not| so| come| is that| exactly)?\W*", re.I
)
_POINTS_BACK = re.compile(
    r"^(?:and|but|so|what about|how about)\b|\b(?:it|its|they|them|their|he|him|his|she|her)\b"
    r"|\b(?:this|these|those)\b|\b(?:that(?: \w+)?|there)\W*$|\b(?:is|was|does|did|in|of|for) that\b",
    re.IGNORECASE,
)
# After its first clause, a question's pronouns mostly point to that clause.
_NEXT_CLAUSE = re.compile(r" (?:and|if|when|because|before|after) ")
_LONGEST_CARRIED_ANSWER = 60


def with_context(question: str, history: Sequence[Turn]) -> str:
    """The question, then the names (or, failing those, the words) of the turns that it leans on."""
    words, asked = [question], question
    for turn in reversed(history):
        if _HAS_NO_TOPIC.fullmatch(asked.strip()):
            words.append(turn.question)
        elif _points_back(asked):
            if turn.answer and len(turn.answer) <= _LONGEST_CARRIED_ANSWER and len(words) == 1:
                words += names_in(f"It is {turn.answer}")
            words += names_in(turn.question) or ([] if _points_back(turn.question) else [turn.question])
        else:
            break
        asked = turn.question
    return " ".join(words)


def _points_back(question: str) -> bool:
    return bool(_POINTS_BACK.search(_NEXT_CLAUSE.split(question.strip())[0]))
