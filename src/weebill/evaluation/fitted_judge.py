"""The default judge: an entailment model and counts of words, weighed as `benchmarks/judge` fitted them."""

import re
import unicodedata
from collections.abc import Sequence

from weebill.answer.fitted import head
from weebill.evaluation.metrics import matches
from weebill.kernel.answers import contains, normalise
from weebill.models.encoders import infer
from weebill.search.words import content_terms

_NUMBER = re.compile(r"\d+(?:\.\d+)?")


def is_right(question: str, references: Sequence[str], answer: str) -> bool:
    return any(_agrees(question, each, answer) for each in references)


def _agrees(question: str, reference: str, answer: str) -> bool:
    if normalise(reference) in ("yes", "no"):
        return bool(matches(answer, reference))
    if normalise(answer) == normalise(reference) and _numbers(answer) == _numbers(reference):
        return True
    return head("judge").chance(features(question, reference, answer)) > 0.5


def features(question: str, reference: str, answer: str) -> dict[str, float]:
    """The words that the question itself has show little: both sides of a comparison stand there."""
    asked, wanted, said = map(_terms, (question, reference, answer))
    telling, offered = wanted - asked or wanted, said - asked or said
    forward = infer(f"{question} {answer}", f"{question} {reference}")
    backward = infer(f"{question} {reference}", f"{question} {answer}")
    bare = infer(answer, reference)
    return {
        "holds": contains(answer, reference),
        "recall": _share(wanted, said),
        "telling_recall": _share(telling, said),
        "precision": _share(offered, wanted),
        "is_part": float(bool(said) and said <= wanted),
        "is_echo": float(said <= asked and not wanted <= asked),
        "lacks_a_number": float(not _numbers(reference) - _numbers(question) <= _numbers(answer)),
        "implies": forward.entailment,
        "contradicts": forward.contradiction,
        "follows": backward.entailment,
        "implies_alone": bare.entailment,
        "contradicts_alone": bare.contradiction,
    }


def _terms(text: str) -> set[str]:
    plain = "".join(each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each))
    return set(content_terms(plain))


def _numbers(text: str) -> set[str]:
    return set(_NUMBER.findall(text.replace(",", "")))


def _share(terms: set[str], among: set[str]) -> float:
    return len(terms & among) / (len(terms) or 1)
