"""The form in which answers are compared, for scoring and for voting."""

import re
import string

NOT_ENOUGH_INFO = "NOT ENOUGH INFO"
LABELS = ("SUPPORTS", "REFUTES", NOT_ENOUGH_INFO)
"""What a claim can be answered with."""

BRACKETED = r"\[\d{1,4}(?:, ?\d{1,4}){0,9}\]"
# Between a word and a space, as in `argv[1] holds`, brackets belong to the word.
MARKER = re.compile(rf"(?: |(?<!\w)){BRACKETED}|{BRACKETED}(?! )")

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ARTICLE = re.compile(r"\b(?:a|an|the)\b")


def normalise(answer: str) -> str:
    """HotpotQA's rule. Any change to it would make scores incomparable with published ones."""
    return " ".join(_ARTICLE.sub(" ", answer.lower().translate(_NO_PUNCTUATION)).split())


def without_markers(answer: str) -> str:
    """The answer without numbered citations such as `[1]` and `[2, 3]`."""
    return MARKER.sub("", answer)


def cited_numbers(text: str) -> list[int]:
    """Each once, in order."""
    return list(dict.fromkeys(map(int, re.findall(r"\d+", " ".join(MARKER.findall(text))))))
