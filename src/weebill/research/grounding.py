"""Find the retrieved sentences that back an answer. The model never writes a quote: code picks it."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from weebill.answer.checker import affirmation_odds
from weebill.answer.follow_ups import with_context
from weebill.answer.forms import understand
from weebill.kernel.answers import LABELS, NOT_ENOUGH_INFO, normalise
from weebill.kernel.episode import Citation, in_context
from weebill.kernel.run import Run
from weebill.research.claims import comparable, declines, inferred, name_terms, numbers_in, numbers_quoted
from weebill.research.question import Question
from weebill.search.names import names_in
from weebill.search.sentences import split_sentences
from weebill.search.source import Source
from weebill.search.words import content_terms, terms

_MOST_LINKED_CITATIONS = 4
# A longer claim may be put in other words; up to this many terms, it must stand in one sentence.
_SHORT_CLAIM = 5
_PARAPHRASE_SHARE = 0.6
_VERDICT_COVERAGE = 0.5
_WORTH_CITING = 0.15

_VERDICTS = ("yes", "no", *map(str.lower, LABELS))
_STEP_NUMBER = re.compile(r"^\d{1,2}[.)] ")
_ITEM_GAP = re.compile(r"[,;] | and ")


def cite_answer(run: Run, source: Source) -> None:
    """Set the episode's `citations` and `supported`. A wordy way of finding nothing becomes `not_found`."""
    episode, structured = run.episode, run.spec.output_type is not None
    if episode.answer is None or episode.answer == NOT_ENOUGH_INFO:
        return
    # An object with nothing but true and false in it is a verdict.
    answer = ("\n".join(_values(json.loads(episode.answer))) or "yes") if structured else episode.answer
    query = with_context(run.task, run.history)
    evidence = [each for step in episode.steps for each in step.evidence]
    episode.citations = CitationFinder(Question.weigh(query, source), evidence).of(answer)
    if episode.citations and not structured and (said := answer.strip(" .!").lower()) in ("yes", "no"):
        premise = "\n".join(map(in_context, episode.citations))
        episode.citations *= (affirmation_odds(premise, query) > 0) == (said == "yes")
    if episode.citations:
        episode.supported = True
    elif _used_tools(run):
        pass  # The answer may rest on their results, which are not sources.
    elif not structured and declines(answer):
        run.stop("not_found")
    else:
        episode.supported = False


def _used_tools(run: Run) -> bool:
    called = {step.action.tool for step in run.episode.steps if step.action and not step.error}
    return bool(run.workspace or (run.tools and called & {each.name for each in run.tools.tools}))


class CitationFinder:
    """The evidence of one episode."""

    def __init__(self, question: Question, evidence: Sequence[Citation]) -> None:
        self._question = question
        self._asked = comparable(question.weights)
        self._held = {each: frozenset(terms(in_context(each))) for each in evidence}
        # A question in a document backs nothing, but says what the sentence after it is about.
        for before, each in pairwise(evidence):
            if before.quote.endswith("?") and _place(before) == _place(each):
                self._held[each] |= self._held[before]
        self._held = {each: held for each, held in self._held.items() if not each.quote.endswith("?")}
        self._comparable = {each: comparable(held) for each, held in self._held.items()}

    def of(self, answer: str) -> list[Citation]:
        """The sentences that hold the answer, then those that tie them to the question. Maybe none."""
        if not self._held:
            return []
        if answer.strip(" .!").lower() in _VERDICTS:
            # No sentence holds a yes or a no. It rests on those that speak of what was asked.
            cited = self._with_links([], tied=False)
            return cited if self._question.covered_by(self._terms(cited)) >= _VERDICT_COVERAGE else []
        claims = [_STEP_NUMBER.sub("", sentence) for sentence in split_sentences(answer)]
        backings = [self._backing_of_list(claim) or self._backing(claim) for claim in claims]
        if not backings or not all(backings) or any(map(_is_denied, claims, backings)):
            return []
        return self._with_links(
            list(dict.fromkeys(each for backing in backings for each in backing)), tied=True
        )

    def of_sentence(self, claim: str) -> list[Citation]:
        """The sentences that hold one sentence of a longer answer, with each name and number. Maybe none."""
        if not self._held:
            return []
        backing = self._backing(claim)
        is_verdict = not backing and self._is_verdict(claim)
        if is_verdict:
            backing = self.of("yes")
        elif not all(self._are_joined(*pair) for pair in pairwise(backing)):
            return []
        # The question's own names may be a false premise, so they too must be in the quotes.
        linked = self._with_links(backing, tied=True) if backing else []
        # Over two links, almost any page leads to any other.
        linked = [each for each in linked if any(self._are_joined(each, other) for other in backing)]
        for quotes in (backing, linked) if backing else ():
            held = frozenset().union(*(self._comparable[each] for each in quotes))
            if name_terms(claim) <= held and numbers_in(claim) <= numbers_quoted(quotes):
                # The entailment model can't compare, so a verdict need only not be denied.
                if _is_denied(claim, quotes) if is_verdict else _is_unentailed(claim, quotes):
                    continue
                return quotes
        return []

    def instead_of(self, claim: str) -> Citation | None:
        """A sentence that can stand for a claim: it has its names, numbers and words of the question."""
        names, numbers = name_terms(claim) - self._asked, numbers_in(claim) - numbers_in(self._question.text)
        if not self._held or not (names or numbers):
            return None
        wanted = names | (comparable(content_terms(claim)) & self._asked)
        best = self._best_for(wanted | numbers)
        return best if wanted <= self._comparable[best] and numbers <= numbers_quoted([best]) else None

    def _is_verdict(self, claim: str) -> bool:
        """Whether it is a yes, a no, or a conclusion in the words of a question that offers a choice."""
        opening, _, rest = claim.partition(" ")  # Its first word may only lead in, as "Therefore" does.
        said, question = comparable(content_terms(rest)), self._question.text
        if not said <= self._asked or not (said or normalise(opening) in _VERDICTS):
            return False
        return " or " in question or understand(question).form == "yes_no"

    def _backing(self, text: str) -> list[Citation]:
        """The one or two sentences that hold a claim. `2.1` has the words of `1.2`, but is another number."""
        backing = self._by_words(text) or self._by_meaning(text)
        return (
            backing if numbers_in(text) - numbers_in(self._question.text) <= numbers_quoted(backing) else []
        )

    def _by_words(self, text: str) -> list[Citation]:
        claim = comparable(content_terms(text) or terms(text))
        # Repeating the question's words proves nothing.
        news = claim - self._asked or claim
        best = self._best_for(claim)
        rest = news - self._comparable[best]
        if not news:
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

    def _by_meaning(self, text: str) -> list[Citation]:
        """The sentence that has its names and some of its news, if the rest follows from that."""
        claim = comparable(content_terms(text))
        held = self._comparable[best := self._best_for(claim)]
        if not (held & claim - self._asked and name_terms(text) - self._asked <= held):
            return []
        return [best] if (inference := inferred(text, [best])) and inference.entailment > 0 else []

    def _backing_of_list(self, text: str) -> list[Citation]:
        backings = [self._backing(item) for item in _ITEM_GAP.split(text)]
        return [each for backing in backings for each in backing] if all(backings) else []

    def _best_for(self, wanted: frozenset[str]) -> Citation:
        def fit(each: Citation) -> tuple[int, bool, float]:
            linked = any(self._share_name(each, other) for other in self._held)
            relevance = self._question.covered_by(self._held[each]) + linked / 4
            return len(wanted & self._comparable[each]), wanted <= comparable(terms(each.quote)), relevance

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
        named = all(self._asked & comparable(content_terms(each.title or "")) for each in (one, other))
        shared = self._share_name(one, other) or self._share_name(other, one)
        return _place(one) == _place(other) or shared or (named and one.title != other.title)

    def _share_name(self, one: Citation, other: Citation) -> bool:
        """Whether a name that the question doesn't give leads from one place to another."""
        names = (comparable(content_terms(name)) for name in names_in(one.quote))
        there = self._comparable[other]
        return _place(one) != _place(other) and any(name <= there and name - self._asked for name in names)

    def _terms(self, cited: Sequence[Citation]) -> frozenset[str]:
        return frozenset().union(*(self._held[each] for each in cited))


def _is_denied(claim: str, quotes: Sequence[Citation]) -> bool:
    inference = inferred(claim, quotes)
    return inference is not None and inference.contradiction > 0


def _is_unentailed(claim: str, quotes: Sequence[Citation]) -> bool:
    inference = inferred(claim, quotes)
    return inference is not None and inference.entailment <= 0


def _place(citation: Citation) -> tuple[str, str | None]:
    return citation.source, citation.location


def _values(value: Any) -> Iterator[str]:
    """The texts and numbers in a JSON value."""
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _values(inner)
    elif value is not None and not isinstance(value, bool):
        yield f"{value:.15g}" if isinstance(value, float) else str(value)
