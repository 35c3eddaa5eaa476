"""Find the retrieved sentences that back an answer. The model never writes a quote: code picks it."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

from weebill.core.episode import Citation, Episode
from weebill.retrieval.names import names_in
from weebill.retrieval.question import Question
from weebill.retrieval.sentences import split_sentences
from weebill.retrieval.source import Source
from weebill.retrieval.words import content_terms, terms

_MOST_LINKED_CITATIONS = 4
# A longer claim may be put in other words; up to this many terms, it must stand in one sentence.
_SHORT_CLAIM = 5
_PARAPHRASE_SHARE = 0.6
_VERDICT_COVERAGE = 0.5
_WORTH_CITING = 0.15

_VERDICTS = ("yes", "no", "supports", "refutes")
_DECLINES = re.compile(
    r"(?:^|\b(?:is|are) )unknown\b|\bno (?:information|mention)\b"
    r"|\bnot (?:found|known|given|mentioned|specified|stated|provided)\b"
    r"|\bdo(?:es)?(?: not|n't) (?:say|state|mention|specify|provide|contain)\b",
    re.IGNORECASE,
)
_NEGATED = re.compile(r"(?:\bnot|\bnever|\bcannot|n['’]t) (?:be |have )?(\w+)", re.IGNORECASE)
_STEP_NUMBER = re.compile(r"^\d{1,2}[.)] ")
_ITEM_GAP = re.compile(r"[,;] | and ")
# Words that join an answer to its question, or spell out a sign, and so need not stand in the source.
_FILLER = frozenset(terms("yes no only because approximately around dollars euros percent"))
_CONCLUDING = frozenset(terms("so therefore thus hence answer both"))
_SMALL_NUMBERS = terms(
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = terms("twenty thirty forty fifty sixty seventy eighty ninety")
_DIGITS = {
    word: str(number)
    for number, word in (*enumerate(_SMALL_NUMBERS), *zip(range(20, 100, 10), _TENS, strict=True))
}
_NUMBER = re.compile(r"\d+(?:,\d{3}(?!\d))*(?:\.\d+)*")
_PADDING = re.compile(r",|\.0+$|^0+(?=\d)")
_OPENING_WORD = re.compile(r"\w+\b(?!,)")
# Only English is stemmed. In other alphabets, a word's start stands for all its forms.
_ROOT_LENGTH = 5


def cite_answer(episode: Episode, query: str, source: Source, *, structured: bool, used_tools: bool) -> None:
    """Set the episode's `citations` and `supported`. A wordy way of finding nothing becomes `not_found`."""
    if episode.answer is None or episode.answer == "NOT ENOUGH INFO":
        return
    # An object with nothing but true and false in it is a verdict.
    answer = ("\n".join(_values(json.loads(episode.answer))) or "yes") if structured else episode.answer
    evidence = [each for step in episode.steps for each in step.evidence]
    episode.citations = Grounds(Question.weigh(query, source), evidence).of(answer)
    if episode.citations:
        episode.supported = True
    elif used_tools:
        pass  # The answer may rest on their results, which are not sources.
    elif not structured and declines(answer):
        episode.answer, episode.end = None, "not_found"
    else:
        episode.supported = False


def declines(answer: str) -> bool:
    """Whether the text says that the sources have no answer."""
    return bool(_DECLINES.search(answer))


class Grounds:
    """The evidence of one episode."""

    def __init__(self, question: Question, evidence: Sequence[Citation]) -> None:
        self._question = question
        self._asked = _comparable(question.weights)
        self._held = {each: frozenset(terms(f"{each.title or ''} {each.quote}")) for each in evidence}
        # A question in a document backs nothing, but says what the sentence after it is about.
        for before, each in pairwise(evidence):
            if before.quote.endswith("?") and _place(before) == _place(each):
                self._held[each] |= self._held[before]
        self._held = {each: held for each, held in self._held.items() if not each.quote.endswith("?")}
        self._comparable = {each: _comparable(held) for each, held in self._held.items()}

    def of(self, answer: str) -> list[Citation]:
        """The sentences that hold the answer, then those that tie them to the question. Maybe none."""
        if not self._held:
            return []
        if answer.strip(" .!").lower() in _VERDICTS:
            # No sentence holds a yes or a no. It rests on those that speak of what was asked.
            cited = self._with_links([], tied=False)
            return cited if self._question.covered_by(self._terms(cited)) >= _VERDICT_COVERAGE else []
        claims = (_STEP_NUMBER.sub("", sentence) for sentence in split_sentences(answer))
        backings = [self._backing_of_list(claim) or self._backing(claim) for claim in claims]
        if not backings or not all(backings):
            return []
        return self._with_links(
            list(dict.fromkeys(each for backing in backings for each in backing)), tied=True
        )

    def of_sentence(self, claim: str) -> list[Citation]:
        """The sentences that hold one sentence of a longer answer, with each name and number. Maybe none."""
        if not self._held:
            return []
        backing = self._backing(claim)
        if not backing and not _comparable(set(content_terms(claim)) - _FILLER - _CONCLUDING) - self._asked:
            backing = self.of("yes")  # A conclusion in the question's own words is a verdict.
        elif _denies(claim, backing):
            return []
        # The question's own names may be a false premise, so they too must be in the quotes.
        for quotes in (backing, self._with_links(backing, tied=True)) if backing else ():
            held = frozenset().union(*(self._comparable[each] for each in quotes))
            if _names(claim) <= held and _numbers(claim) <= _numbers_in(quotes):
                return quotes
        return []

    def _backing(self, text: str) -> list[Citation]:
        """The one or two sentences that hold a claim. `2.1` has the words of `1.2`, but is another number."""
        backing = self._by_words(text)
        return backing if _numbers(text) - _numbers(self._question.text) <= _numbers_in(backing) else []

    def _by_words(self, text: str) -> list[Citation]:
        claim = _comparable(set(content_terms(text)) - _FILLER or terms(text))
        # Repeating the question's words proves nothing.
        news = claim - self._asked or claim
        best = self._best_for(claim)
        rest = news - self._comparable[best]
        if not news or _contradicts(best.quote, text):
            return []
        if not rest:
            return [best]
        second = self._best_for(rest)
        if len(claim) <= _SHORT_CLAIM:
            return [second] if news <= self._comparable[second] else []
        missing = rest - self._comparable[second]
        if any(term[0].isdigit() for term in missing) or len(missing) > (1 - _PARAPHRASE_SHARE) * len(news):
            return []
        return [best] if missing == rest else [best, second]

    def _backing_of_list(self, text: str) -> list[Citation]:
        backings = [self._backing(item) for item in _ITEM_GAP.split(text)]
        return [each for backing in backings for each in backing] if all(backings) else []

    def _best_for(self, wanted: frozenset[str]) -> Citation:
        def fit(each: Citation) -> tuple[int, bool, float]:
            linked = any(self._share_name(each, other) for other in self._held)
            relevance = self._question.covered_by(self._held[each]) + linked / 4
            return len(wanted & self._comparable[each]), wanted <= _comparable(terms(each.quote)), relevance

        return max(self._held, key=fit)

    def _with_links(self, cited: list[Citation], tied: bool) -> list[Citation]:
        """Adds sentences that account for more of the question; if `tied`, only joined ones."""
        while len(cited) < _MOST_LINKED_CITATIONS:
            covered = self._terms(cited)
            gains = {
                each: self._question.covered_by(held - covered)
                for each, held in self._held.items()
                if not tied or any(self._are_joined(each, other) for other in cited)
            }
            best = max(gains, key=gains.__getitem__, default=None)
            if best is None or gains[best] < _WORTH_CITING:
                break
            cited = [*cited, best]
        return cited

    def _are_joined(self, one: Citation, other: Citation) -> bool:
        """From one place, sharing a new name, or on two pages that the question compares."""
        named = all(self._asked & _comparable(content_terms(each.title or "")) for each in (one, other))
        shared = self._share_name(one, other) or self._share_name(other, one)
        return _place(one) == _place(other) or shared or (named and one.title != other.title)

    def _share_name(self, one: Citation, other: Citation) -> bool:
        """Whether a name that the question doesn't give leads from one place to another."""
        names = (_comparable(content_terms(name)) for name in names_in(one.quote))
        there = self._comparable[other]
        return _place(one) != _place(other) and any(name <= there and name - self._asked for name in names)

    def _terms(self, cited: Sequence[Citation]) -> frozenset[str]:
        return frozenset().union(*(self._held[each] for each in cited))


def _contradicts(quote: str, claim: str) -> bool:
    """Whether the claim affirms a word that the quote denies."""
    denied = set(terms(" ".join(_NEGATED.findall(quote)))).intersection(content_terms(claim))
    return bool(denied) and not _NEGATED.search(claim) and "no" not in terms(claim)


def _denies(claim: str, quotes: Sequence[Citation]) -> bool:
    """Whether the claim has a negation that its quotes lack."""
    negated = (bool(_NEGATED.search(text) or "no" in terms(text)) for text in (each.quote for each in quotes))
    return bool(_NEGATED.search(claim)) and not any(negated)


def _names(claim: str) -> frozenset[str]:
    """The terms of its names. Its first word may be one, unless a comma shows that it only leads in."""
    opening = found[0] if (found := _OPENING_WORD.match(claim)) else ""
    named = set(terms(" ".join([opening, *names_in(claim)])))
    return _comparable(named.intersection(content_terms(claim)) - _FILLER - _CONCLUDING)


def _numbers(text: str) -> set[str]:
    """Each in digits, without what only its way of writing adds."""
    written = (_PADDING.sub("", each) for each in _NUMBER.findall(text))
    return {*written, *(_DIGITS[term] for term in terms(text) if term in _DIGITS and term != "one")}


def _numbers_in(quotes: Sequence[Citation]) -> set[str]:
    text = " ".join(f"{each.title or ''} {each.quote}" for each in quotes)
    return _numbers(text) | ({"1"} if "one" in terms(text) else set())


def _comparable(found: Iterable[str]) -> frozenset[str]:
    return frozenset(_DIGITS.get(term, term) if term.isascii() else term[:_ROOT_LENGTH] for term in found)


def _place(citation: Citation) -> tuple[str, str | None]:
    return citation.source, citation.location


def _values(value: Any) -> Iterator[str]:
    """The texts and numbers in a JSON value."""
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _values(inner)
    elif value is not None and not isinstance(value, bool):
        yield f"{value:.15g}" if isinstance(value, float) else str(value)
