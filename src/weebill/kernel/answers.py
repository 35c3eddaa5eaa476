"""The form in which answers are compared, for scoring and for voting."""

import re
import string

NOT_ENOUGH_INFO = "NOT ENOUGH INFO"
LABELS = ("SUPPORTS", "REFUTES", NOT_ENOUGH_INFO)
"""What a claim can be answered with."""

BRACKETED = r"\[\d{1,4}(?:, ?\d{1,4}){0,9}\]"
# Between a word and a space, as in `argv[1] holds`, brackets belong to the word.
MARKER = re.compile(rf"(?: |(?<!\w)){BRACKETED}|{BRACKETED}(?! )")
"""What may be a citation in a model's own text."""
CITATION = re.compile(r" (?:\[[1-9]\d{0,3}\]){1,99}(?=[.!?。](?: |$))")
"""In a checked answer, code has put each before a sentence's end. Other brackets are part of the text."""

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ARTICLE = re.compile(r"\b(?:a|an|the)\b")


def normalise(answer: str) -> str:
    """HotpotQA's rule. Any change to it would make scores incomparable with published ones."""
    return " ".join(_ARTICLE.sub(" ", answer.lower().translate(_NO_PUNCTUATION)).split())


def contains(prediction: str, gold: str) -> float:
    """Whole words only: `40` is not in `1940`."""
    return float(f" {normalise(gold)} " in f" {normalise(prediction)} ")


def without_markers(text: str) -> str:
    """A model's own text without numbered citations such as `[1]` and `[2, 3]`."""
    return MARKER.sub("", text)


def without_citations(answer: str) -> str:
    """The same for a checked answer."""
    return CITATION.sub("", answer)


def cited_numbers(text: str) -> list[int]:
    """Each once, in order."""
    return list(dict.fromkeys(map(int, re.findall(r"\d+", " ".join(MARKER.findall(text))))))
