"""What a model that writes is shown of a search: the best excerpts, numbered."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from weebill.answer.evidence import Evidence
from weebill.kernel.episode import Citation
from weebill.research.question import Question
from weebill.search.names import names_in
from weebill.search.sentences import split_sentences
from weebill.search.source import Source, labelled
from weebill.search.words import content_terms, terms

TOP_SNIPPETS = 3

_RATED = 12
_SETTLED = 0.75
_MOST_NAMES, _MOST_WORDS = 16, 12
_MARKS = '?!.,;:"()'
_YEAR = re.compile(r"\b\d{4}\b")


@dataclass(frozen=True)
class Snippet:
    number: int
    text: str
    quotes: tuple[Citation, ...]


class Snippets:
    """What has been found for one question. No sentence is shown twice."""

    def __init__(self, source: Source, question: str) -> None:
        self._evidence = Evidence(source, question)
        self.question = Question.weigh(question, source)
        self.shown: list[Snippet] = []
        self._seen: set[str] = set()

    def search(self, query: str) -> list[Snippet]:
        weights = self.question.weights
        # A first query without the question's most telling word finds pages on something else.
        if not self.shown and weights and max(weights, key=weights.__getitem__) not in terms(query):
            query = f"{query} {self.question.text}"
        found: list[Snippet] = []
        for lead in self._evidence.rate(query, _RATED):
            fresh = [each for each in lead.excerpt.sentences if each.labelled not in self._seen]
            if fresh and len(found) < TOP_SNIPPETS:
                self._seen.update(each.labelled for each in fresh)
                self._evidence.leads.append(lead)
                text = labelled(lead.excerpt.passage, " ".join(each.text for each in fresh))
                quotes = tuple(each.cite() for each in fresh)
                found.append(Snippet(len(self.shown) + len(found) + 1, text, quotes))
        self.shown += found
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
        names = dict.fromkeys(name for sentence in split_sentences(quotes) for name in names_in(sentence))
        new = [name for name in (*names, *_YEAR.findall(note)) if set(content_terms(name)) - weights.keys()]
        new = [name for name in new if set(terms(note)).issuperset(content_terms(name))] or new
        # A comparison names its second subject itself.
        stands_alone = not new or any(
            lacking.issuperset(terms(name)) for name in names_in(self.question.text)
        )
        return [f"{name} {rest}" for name in new[:_MOST_NAMES]] + [rest] * stands_alone

    def _terms(self, numbers: Collection[int]) -> set[str]:
        return {term for each in self.shown if each.number in numbers for term in terms(each.text)}
