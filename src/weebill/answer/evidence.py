"""Choose the few sentences that are worth a small model's time, and the name to search for next.

The weights were chosen on HotpotQA train questions and on examples/handbook, for the share of answers that
the chosen sentences hold against their length. benchmarks/evidence.py measures both.
"""

import re
from collections.abc import Iterable, Sequence

from weebill.search.question import Question, wants_explanation, wants_number
from weebill.search.reranking import RERANKED, Rate, relevance
from weebill.search.source import Passage, Source
from weebill.search.statements import Statement, bare_title, completion_of, statements_of, terms_of
from weebill.search.words import content_terms, holds_phrase, terms

FIRST_CHARACTERS, LATER_CHARACTERS, CLAIM_CHARACTERS = 600, 350, 400
TELLING_COVERAGE = 0.85
"""A text with this share of a question is about it."""
_FIRST_HITS, _LATER_HITS = 6, 3
_MOST_LEADS, _MOST_REMOTE_LEADS = 16, 2
_MOST_SEQUELS = 6
_HITS_BY_MEANING, _AROUND_CHARACTERS, _LEAST_ROOM = 2, 350, 200

# A sentence's score is the share of the question that it holds, from 0 to 1, with these adjustments.
_IN_CONTEXT = 0.6  # what a term counts for when only the title or heading has it
_ALREADY_SHOWN = 0.35  # and when an earlier sentence had it
_RANK = 0.3
_TITLE_IS_NAMED = 0.27
_OPENS_PASSAGE = 0.1
_HAS_NUMBER = 0.1
_RELEVANCE = 0.6  # times the reranker's rating
_SHARES_NAME = 0.1
_SAME_PASSAGE = -0.05
_ADDS_NOTHING = -0.15
_PER_CHARACTER = -0.0006
# Sentences are taken while they score at least this share of the best one's score.
_FIRST_FLOOR, _LATER_FLOOR = 0.4, 0.5
# A lead scores what it finds, plus this share of what the sentence that names it holds.
_LEAD_ORIGIN = 0.5
_WEAKEST_LEAD = 0.45
_LEAST_SIMILARITY = 0.3

_NUMBER = re.compile(r"\d|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve)\b", re.I)


class Evidence:
    """What has been found for one question. No passage is shown twice."""

    def __init__(
        self, source: Source, question: str, rate: Rate | None = None, first_room: int = FIRST_CHARACTERS
    ) -> None:
        self._rate, self._first_room = rate, first_room
        self.source, self._is_remote = source, getattr(source, "is_remote", False)
        self.question = Question.weigh(question, source)
        self.shown: list[Statement] = []
        self._wants_number = wants_number(question)

    def search(self, query: str) -> list[Statement]:
        """The best sentences, passage by passage, that have not been shown yet."""
        first = not self.shown
        candidates = (not first and self._naming(query)) or self._matching(query)
        room = self._first_room if first else LATER_CHARACTERS
        # A paraphrase has few of the question's words, so their scores would pass it over.
        chosen = _closest_in_meaning(candidates)
        room = max(room - sum(len(each.text) for each in chosen), _LEAST_ROOM)
        floor = None
        while candidates:
            earlier = self.shown + chosen
            score, best = max(
                ((prior + self._gain(each, earlier), each) for each, prior in candidates.items()),
                key=lambda scored: scored[0],
            )
            del candidates[best]
            if floor is not None and score < floor:
                break
            if best in chosen or self._is_redundant(best, earlier):
                continue
            for statement in self._with_neighbours(best, leading=not earlier):
                fits = len(statement.text) <= room or not chosen
                if fits and statement.terms and statement not in chosen:
                    chosen.append(statement)
                    room -= len(statement.text)
            floor = score * (_FIRST_FLOOR if first else _LATER_FLOOR) if floor is None else floor
        # A later sentence may have singled out another row.
        chosen = [each for each in chosen if not self._is_wrong_row(each, self.shown + chosen)]
        self.shown += chosen
        order = list(dict.fromkeys(each.passage.id for each in chosen))
        return sorted(chosen, key=lambda each: (order.index(each.passage.id), each.position))

    def lead(self) -> str | None:
        """The name in the shown sentences that is most likely to lead to the rest of the answer."""
        origins: dict[str, Statement] = {}
        for statement in self.shown:
            for name in self._new_names(statement):
                origins.setdefault(name, statement)
        leads = list(origins.items())[:_MOST_LEADS]
        if self._is_remote:  # Each lead that is tried costs a request.
            leads = sorted(leads, key=lambda lead: -self._match(lead[1]))[:_MOST_REMOTE_LEADS]
        scored = [
            (prior + self._gain(found, [origin]) + _LEAD_ORIGIN * self._match(origin), name)
            for name, origin in leads
            for found, prior in self._naming(name).items()
            if not self._is_redundant(found, self.shown)
        ]
        score, name = max(scored, default=(0.0, ""))
        return name if score >= _WEAKEST_LEAD else None

    def _matching(self, query: str) -> dict[Statement, float]:
        """The sentences of the best passages, each with what its passage adds to its score."""
        hits = self._unseen(self.source.search(query, _FIRST_HITS + len(self.shown)))[:_FIRST_HITS]
        words = terms(query)
        own = None if query == self.question.text else Question.weigh(query, self.source)
        candidates = {}
        for hit in hits:
            named = holds_phrase(words, terms(bare_title(hit)))
            prior = _RANK * hit.score / (hits[0].score or 1) + _TITLE_IS_NAMED * named
            for each in statements_of(hit):
                answers_query = own.covered_by(each.terms) if own else 0
                candidates[each] = prior + _OPENS_PASSAGE * (each.position == 0) + answers_query
        if self._rate:
            self._rerank(candidates, query, self._rate)
        return candidates

    def _rerank(self, candidates: dict[Statement, float], query: str, rate: Rate) -> None:
        best = sorted(candidates, key=lambda each: -candidates[each] - self._gain(each, self.shown))[
            :RERANKED
        ]
        ratings = relevance(rate, query, [(each.passage, each.text) for each in best])
        for each, rating in zip(best, ratings, strict=True):
            candidates[each] += _RELEVANCE * rating

    def _naming(self, name: str) -> dict[Statement, float]:
        """The sentences that are about a name, from passages that also fit the rest of the question."""
        known = terms_of(self.shown[:1])
        rest = " ".join(word for word in self.question.text.split() if not known.issuperset(terms(word)))
        wanted = frozenset(content_terms(name))
        hits = self.source.page(name, 1)
        if not (hits and self._is_remote):
            hits = hits + getattr(self.source, "by_keywords", self.source).search(
                f"{name}, {rest}", _LATER_HITS
            )
        return {
            each: _TITLE_IS_NAMED * (frozenset(content_terms(bare_title(hit))) == wanted)
            + _OPENS_PASSAGE * (each.position == 0)
            for hit in self._unseen(hits)
            for each in statements_of(hit)
            if wanted and wanted <= each.terms | each.context
        }

    def _unseen(self, hits: Iterable[Passage]) -> list[Passage]:
        seen = {each.passage.id for each in self.shown}
        return list({hit.id: hit for hit in hits if hit.id not in seen}.values())

    def _match(self, statement: Statement, shown: frozenset[str] = frozenset()) -> float:
        return sum(
            weight
            * (1 if term in statement.terms else _IN_CONTEXT)
            * (_ALREADY_SHOWN if term in shown else 1)
            for term, weight in self.question.weights.items()
            if term in statement.terms or term in statement.context
        )

    def _gain(self, statement: Statement, earlier: Sequence[Statement]) -> float:
        passage, matched = statement.passage, self._matched(statement)
        if statement.is_row:  # Rows that match alike are parts of one answer, not repeats of it.
            earlier = [each for each in earlier if not (each.is_row and self._matched(each) == matched)]
        same_page = [each for each in earlier if each.is_on_page_of(statement)]
        return (
            self._match(statement, terms_of(earlier))
            + _SHARES_NAME * self._is_linked(statement, earlier)
            + _SAME_PASSAGE * any(each.passage.id == passage.id for each in same_page)
            + _ADDS_NOTHING * any(matched <= each.terms for each in same_page)
            + _HAS_NUMBER * (self._wants_number and bool(_NUMBER.search(statement.text)))
            + _PER_CHARACTER * len(statement.text)
        )

    def _is_redundant(self, statement: Statement, earlier: Sequence[Statement]) -> bool:
        copied = any(each.text == statement.text and each.context == statement.context for each in earlier)
        return copied or self._is_wrong_row(statement, earlier)

    def _is_wrong_row(self, statement: Statement, earlier: Sequence[Statement]) -> bool:
        """Whether it is a row that matches only by its column names, when another has been singled out."""
        if not statement.is_row or self._is_linked(statement, earlier):
            return False
        matched = self._matched(statement)
        return any(
            matched < self._matched(row) or (matched == self._matched(row) and self._is_linked(row, earlier))
            for row in earlier
            if row.is_row and row.is_on_page_of(statement)
        )

    def _is_linked(self, statement: Statement, earlier: Sequence[Statement]) -> bool:
        """Whether it holds a name that a sentence from another place has brought in."""
        return any(
            name <= statement.terms
            for each in earlier
            if each.passage.id != statement.passage.id and not (each.is_row and statement.is_row)
            for name in self._new_names(each).values()
            if len(name) > 1 or statement.is_row
        )

    def _with_neighbours(self, statement: Statement, leading: bool) -> list[Statement]:
        """The best sentence also brings what follows it, for how and why or if its heading is the topic."""
        heading = terms(statement.passage.heading or "")
        reads_on = (
            wants_explanation(self.question.text) or self.question.covered_by(heading) >= TELLING_COVERAGE
        )
        following = statements_of(statement.passage)[statement.position + 1 :][:_MOST_SEQUELS]
        return [statement, *completion_of(statement), *(following if leading and reads_on else ())]

    def _matched(self, statement: Statement) -> frozenset[str]:
        return statement.terms.intersection(self.question.weights)

    def _new_names(self, statement: Statement) -> dict[str, frozenset[str]]:
        known = statement.context.union(self.question.weights)
        return {name: its_terms for name, its_terms in statement.names.items() if not its_terms <= known}


def _closest_in_meaning(candidates: Iterable[Statement]) -> list[Statement]:
    """Of the best hits. The first also brings the sentences around, which often name what these describe."""
    close = [each for each in candidates if each.similarity >= _LEAST_SIMILARITY]
    best = list(dict.fromkeys(each.passage for each in close))[:_HITS_BY_MEANING]
    chosen = [each for each in close if each.passage in best]
    for passage in best[:1]:
        middle = (passage.closest.start + passage.closest.stop - 1) / 2
        room = _AROUND_CHARACTERS
        for each in sorted(statements_of(passage), key=lambda each: abs(each.position - middle)):
            if each.terms and not each.similarity and (room := room - len(each.text)) >= 0:
                chosen.append(each)
    return [each for each in chosen if each.terms]
