"""Search results as a search engine shows them: numbered, and cut to the sentences that fit the query."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from weebill.kernel.episode import Citation
from weebill.research.question import Question, wants_number
from weebill.research.statements import Sentence, bare_title, completion_of, sentences_in
from weebill.search.names import names_in
from weebill.search.sentences import split_sentences
from weebill.search.source import Passage, Source, labelled
from weebill.search.words import content_terms, terms

TOP_SNIPPETS = 3

_HITS = 8
_SNIPPET_CHARACTERS = 260
# A sentence's score is the share of the query that it holds, with these adjustments.
_IN_CONTEXT, _FROM_QUESTION, _OPENS_PASSAGE, _HAS_NUMBER = 0.6, 0.3, 0.1, 0.1
_STILL_OPEN = 1.0  # on a page that the query names, for words of the question that nothing has shown yet
_RANK, _TITLE_IS_NAMED = 0.4, 0.25
_FLOOR = 0.6
_SETTLED = 0.75
_MOST_NAMES, _MOST_WORDS = 16, 12
_MARKS = '?!.,;:"()'
_YEAR = re.compile(r"\b\d{4}\b")
_SPEAKS_OF_A_TIME = re.compile(r"(?<!what )(?<!which )\b(?:year|day|time)\b| (?:when|during|while) ", re.I)


@dataclass(frozen=True)
class Snippet:
    number: int
    text: str
    quotes: tuple[Citation, ...]


class Snippets:
    """What has been found for one question. No sentence is shown twice."""

    def __init__(self, source: Source, question: str) -> None:
        self._source = source
        self.question = Question.weigh(question, source)
        self.shown: list[Snippet] = []
        self._seen: set[tuple[str, str]] = set()
        self._shown_terms: set[str] = set()

    def search(self, query: str) -> list[Snippet]:
        weights = self.question.weights
        # A first query without the question's most telling word finds pages on something else.
        if not self.shown and weights and max(weights, key=weights.__getitem__) not in terms(query):
            query = f"{query} {self.question.text}"
        hits = self._source.search(query, _HITS)
        wanted = Question.weigh(query, self._source)
        scored = [(self._scored(hit, wanted, hits[0].score or 1), hit) for hit in hits]
        found: list[Snippet] = []
        for scores, hit in sorted(scored, key=lambda each: -max(each[0].values(), default=0)):
            chosen = self._chosen(scores)
            if chosen and len(found) < TOP_SNIPPETS:
                self._seen.update((hit.title, each.text) for each in chosen)
                quotes = tuple(hit.cite(each.text) for each in chosen)
                text = labelled(hit, " ".join(each.text for each in chosen))
                found.append(Snippet(len(self.shown) + len(found) + 1, text, quotes))
        self.shown += found
        self._shown_terms.update(term for each in found for term in terms(each.text))
        return found

    def settle(self, useful: Collection[int]) -> bool:
        """Whether these snippets speak of nearly all that was asked."""
        return self.question.covered_by(self._terms(useful)) >= _SETTLED

    def sequels(self, useful: Collection[int], note: str) -> list[str]:
        """Queries for the question's words that these snippets lack, each with a name that they bring in."""
        weights = self.question.weights
        lacking = weights.keys() - self._terms(useful)
        words = (word.strip(_MARKS) for word in self.question.text.split())
        rest = " ".join([word for word in words if lacking.intersection(terms(word))][:_MOST_WORDS])
        if not rest:
            return []
        quotes = " ".join(
            quoted.quote for each in self.shown if each.number in useful for quoted in each.quotes
        )
        new = [name for name in self._names(quotes) if set(content_terms(name)) - weights.keys()]
        new = [name for name in new if set(terms(note)).issuperset(content_terms(name))] or new
        # A comparison names its second subject itself.
        stands_alone = not new or any(
            lacking.issuperset(terms(name)) for name in names_in(self.question.text)
        )
        return [f"{name} {rest}" for name in new[:_MOST_NAMES]] + [rest] * stands_alone

    def _terms(self, numbers: Collection[int]) -> set[str]:
        return {term for each in self.shown if each.number in numbers for term in terms(each.text)}

    def _names(self, text: str) -> list[str]:
        """A year leads on only where the question speaks of a time."""
        names = [name for sentence in split_sentences(text) for name in names_in(sentence)]
        years = _YEAR.findall(text) if _SPEAKS_OF_A_TIME.search(self.question.text) else []
        return list(dict.fromkeys(names + years))

    def _scored(self, hit: Passage, wanted: Question, best_score: float) -> dict[Sentence, float]:
        title = content_terms(bare_title(hit))
        named = bool(title) and set(terms(wanted.text)).issuperset(title)
        prior = _RANK * hit.score / best_score + _TITLE_IS_NAMED * named
        return {
            each: prior
            + wanted.covered_by(each.terms)
            + _IN_CONTEXT * wanted.covered_by(each.context - each.terms)
            + _FROM_QUESTION * self.question.covered_by(each.terms - wanted.weights.keys())
            + _STILL_OPEN * named * self.question.covered_by(each.terms - self._shown_terms)
            + _OPENS_PASSAGE * (each.position == 0)
            + _HAS_NUMBER * (wants_number(wanted.text) and any(map(str.isdigit, each.text)))
            for each in sentences_in(hit)
            if (hit.title, each.text) not in self._seen
        }

    def _chosen(self, scores: dict[Sentence, float]) -> list[Sentence]:
        chosen: list[Sentence] = []
        room = _SNIPPET_CHARACTERS
        for best in sorted(scores, key=lambda each: -scores[each]):
            if scores[best] < _FLOOR * max(scores.values()):
                break
            for each in (best, *completion_of(best)):
                if each in scores and each not in chosen and (len(each.text) <= room or not chosen):
                    chosen.append(each)
                    room -= len(each.text)
        return sorted(chosen, key=lambda each: each.position)
