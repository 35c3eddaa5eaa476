"""What a sentence claims beyond its words: its names, numbers and negations."""

import re
from collections.abc import Iterable, Sequence

from weebill.kernel.episode import Citation, in_context
from weebill.search.names import names_in
from weebill.search.words import content_terms, terms

_DECLINES = re.compile(
    r"(?:^|\b(?:is|are) )unknown\b|\bno (?:information|mention)\b"
    r"|\bnot (?:found|known|given|mentioned|specified|stated|provided)\b"
    r"|\bdo(?:es)?(?: not|n't) (?:say|state|mention|specify|provide|contain)\b",
    re.IGNORECASE,
)
_NEGATED = re.compile(r"(?:\bnot?|\bnever|\bcannot|n['’]t) (?:be |have |longer )?(\w+)", re.IGNORECASE)
# Words that join an answer to its question, or spell out a sign, and so need not stand in the source.
FILLER = frozenset(terms("yes no only because approximately around dollars euros percent"))
CONCLUDING = frozenset(terms("so therefore thus hence answer both"))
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
_OPENING_WORD = re.compile(
    r"(?!(?:[a-z]{4,}ly|however|also|moreover|furthermore|meanwhile|later|today|now|overall|instead|indeed"
    r"|first|second|next|then|still|afterwards?),)\w+",
    re.IGNORECASE,
)
# Only English is stemmed. In other alphabets, a word's start stands for all its forms.
_ROOT_LENGTH = 5


def declines(answer: str) -> bool:
    """Whether the text says that the sources have no answer."""
    return bool(_DECLINES.search(answer))


def contradicts(quote: str, claim: str) -> bool:
    """Whether the claim affirms a word that the quote denies."""
    denied = set(terms(" ".join(_NEGATED.findall(quote)))).intersection(content_terms(claim))
    return bool(denied) and not _NEGATED.search(claim) and "no" not in terms(claim)


def denies(claim: str, quotes: Sequence[Citation]) -> bool:
    """Whether the claim has a negation that its quotes lack."""
    negated = (bool(_NEGATED.search(text) or "no" in terms(text)) for text in (each.quote for each in quotes))
    return bool(_NEGATED.search(claim)) and not any(negated)


def name_terms(claim: str) -> frozenset[str]:
    """The terms of its names. Its first word may be one, unless it is an adverb that only leads in."""
    opening = found[0] if (found := _OPENING_WORD.match(claim)) else ""
    named = set(terms(" ".join([opening, *names_in(claim)])))
    return comparable(named.intersection(content_terms(claim)) - FILLER - CONCLUDING)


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
