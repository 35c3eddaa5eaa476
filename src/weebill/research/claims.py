"""What a sentence claims beyond its words: its names and numbers, and whether it follows."""

import re
from collections.abc import Iterable, Sequence

from weebill.kernel.episode import Citation, in_context
from weebill.models.encoders import Inference, infer
from weebill.models.language import is_english
from weebill.search.names import names_in
from weebill.search.words import content_terms, terms

_SMALL_NUMBERS = terms(
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = terms("twenty thirty forty fifty sixty seventy eighty ninety")
_DIGITS = {
    word: str(number)
    for number, word in (*enumerate(_SMALL_NUMBERS), *zip(range(20, 100, 10), _TENS, strict=True))
}
_MAGNITUDES = frozenset(terms("hundred thousand million billion trillion"))
_MINUS = re.compile(r"(?:(?<![^\s(])[-−]|\bminus )(?=\d)")
_NUMBER = re.compile(r"−?\d+(?:,\d{3}(?!\d))*(?:\.\d+)*")
_PADDING = re.compile(r",|\.0+$|^0+(?=\d)")
# Only English is stemmed. In other alphabets, a word's start stands for all its forms.
_ROOT_LENGTH = 5


def declines(answer: str) -> bool:
    """Whether the text says that the sources have no answer."""
    return infer(answer, "There is no information.").entailment > 0


def inferred(claim: str, quotes: Sequence[Citation]) -> Inference | None:
    """None where the entailment model has no say: the claim is one of the quotes, or is not in English."""
    if any(terms(claim) == terms(each.quote) for each in quotes):
        return None
    inference = infer(" ".join(map(in_context, quotes)), claim)
    return inference if inference.entailment > 0 or is_english(claim) else None


def name_terms(claim: str) -> frozenset[str]:
    return comparable(content_terms(" ".join(names_in(claim))))


def numbers_in(text: str) -> set[str]:
    """Each in digits, without what only its way of writing adds."""
    written = (_PADDING.sub("", each) for each in _NUMBER.findall(_MINUS.sub("−", text)))
    spelt = (_DIGITS[term] for term in terms(text) if term in _DIGITS and term != "one")
    return {*written, *spelt, *_MAGNITUDES.intersection(terms(text))}


def numbers_quoted(quotes: Sequence[Citation]) -> set[str]:
    text = " ".join(map(in_context, quotes))
    return numbers_in(text) | ({"1"} if "one" in terms(text) else set())


def comparable(found: Iterable[str]) -> frozenset[str]:
    return frozenset(_DIGITS.get(term, term) if term.isascii() else term[:_ROOT_LENGTH] for term in found)
