"""Finds the few excerpts that are worth reading. The search proposes, and the cross-encoder chooses."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from weebill.answer.excerpts import Excerpt, labelled
from weebill.answer.memory import Recall
from weebill.models.encoders import rate
from weebill.models.language import is_english
from weebill.search.names import names_in
from weebill.search.source import Passage, Source
from weebill.search.windows import windows_of
from weebill.search.words import STOP_WORDS, content_terms

# These limits bound a question's time.
_HITS, _WHOLLY_RATED_HITS, _RATED, _READ = 12, 3, 18, 3
_BRIDGES, _NAMES, _REMOTE_NAMES, _HITS_FOR_A_NAME, _RATED_CHAINS = 2, 8, 2, 3, 3


@dataclass(frozen=True)
class Lead:
    """An excerpt. For a question with two hops, it comes after the sentence whose name led to it."""

    parts: tuple[Excerpt, ...]
    rating: float
    """The cross-encoder's log odds that it answers the question."""
    name: str | None = None

    @property
    def excerpt(self) -> Excerpt:
        return self.parts[-1]


class Evidence:
    """What has been found for one question."""

    def __init__(self, source: Source, question: str, recall: Recall | None = None) -> None:
        self.source, self.question, self.recall = source, question, recall or Recall()
        self.by_words: Source = getattr(source, "by_keywords", source)
        self.rarity = dict(source.rarity(["", *sorted(set(content_terms(question)))]))
        absent = self.rarity.pop("")  # No passage holds the empty term.
        self.unknown = {term for term, rarity in self.rarity.items() if rarity >= absent}
        self.leads: list[Lead] = []
        """Those that have been shown."""
        self.rated: list[Lead] = []
        self.is_foreign = False
        """The question, or what it found, is not in English."""
        self.ranks: dict[str, int] = {}
        """Each passage's place in the first search that found it."""
        self._asked = Counter(content_terms(question))
        self._ratings: dict[str, float] = {}
        self._chain: Lead | None = None

    @property
    def best(self) -> list[Lead]:
        return _best_first(self.leads)

    def search(self, query: str) -> list[Lead]:
        """The best excerpts that have not been shown yet."""
        if self._chain and query == self._chain.name:
            found, self._chain = [self._chain], None
        else:
            rated = self.rate(query, _RATED)
            found = self._worth_reading(rated)
            if query == self.question:
                self.rated = rated
            else:  # They are chosen for the query, but judged as answers to the question.
                found = self._leads(self.question, [each.parts for each in found])
        self.leads += found
        return found

    def rate(self, query: str, count: int) -> list[Lead]:
        """So many new excerpts, best first."""
        fresh: dict[tuple[str, str], Excerpt] = {}
        seen = {(lead.excerpt.subject, lead.excerpt.text) for lead in self.leads}
        for each in self.candidates(query):
            if (each.subject, each.text) not in seen:
                fresh.setdefault((each.subject, each.text), each)
        leads = _best_first(self._leads(query, [(each,) for each in islice(fresh.values(), count)]))
        if query != self.question:
            return leads
        ratings = self.recall.ratings(
            [each.excerpt for each in leads], [each.rating for each in leads], self.source
        )
        return _best_first(Lead(each.parts, rating) for each, rating in zip(leads, ratings, strict=True))

    def within(self, passages: Iterable[Passage]) -> list[Lead]:
        """The best excerpts of these passages alone."""
        windows = [each for passage in passages for each in self._by_coverage(passage)]
        windows.sort(key=lambda each: -self.covered(each.terms))
        return _best_first(self._leads(self.question, [(each,) for each in windows[:_RATED]]))

    def next_name(self) -> str | None:
        """A name in the best excerpts that leads to a part of the question which each of them lacks."""
        if self.is_foreign:
            return None
        most = max((self.covered(each.excerpt.terms) for each in self.leads), default=1)
        if most == self.covered(self.rarity):
            return None
        chains = {
            parts: name
            for name, parts in self._chains()
            # The name's own page may put the rest in other words.
            if (self.covered(terms_of(parts)), parts[-1].passage.title == name) > (most, False)
        }
        best = sorted(chains, key=lambda parts: -self.covered(terms_of(parts)))[:_RATED_CHAINS]
        for lead in _best_first(self._leads(self.question, best))[:1]:
            if lead.rating > self.best[0].rating:
                self._chain = Lead(lead.parts, lead.rating, chains[lead.parts])
        return self._chain.name if self._chain else None

    def rating(self, text: str) -> float:
        if text not in self._ratings:
            (self._ratings[text],) = rate(self.question, [text], self.is_foreign)
        return self._ratings[text]

    def covered(self, held: Collection[str]) -> float:
        """The share of the question that these terms account for, by the rarity of its own."""
        found = sum(rarity for term, rarity in self.rarity.items() if term in held)
        return found / (sum(self.rarity.values()) or 1)

    def fit(self, excerpt: Excerpt) -> tuple[float, float]:
        """How much of the question it has. For a row, then how wholly the question names one of its cells."""
        cells = [Counter(content_terms(each)) for each in excerpt.cells.values()]
        nearest = max(cells, key=self.covered, default=Counter())
        return self.covered(excerpt.terms), (nearest & self._asked).total() / (nearest.total() or 1)

    def _worth_reading(self, rated: list[Lead]) -> list[Lead]:
        """The cross-encoder rates a table's rows alike, so the one that fits the question's words is read."""
        found = rated[:_READ]
        if any(each.excerpt.is_row for each in found):
            row = max(
                (each for each in rated if each.excerpt.is_row), key=lambda each: self.fit(each.excerpt)
            )
            found = found if row in found else [*found[:-1], row]
        return found

    def candidates(self, query: str) -> Iterator[Excerpt]:
        """Of each hit the closest by words, then by meaning, and then all the rest of the first hits."""
        hits = self.source.search(query, _HITS + len(self.leads))
        found = [hit.id for hit in hits]
        recalled = self.recall.passages(self.source) if query == self.question else []
        recalled = [each for each in recalled if each.id not in found]
        found += [each.id for each in recalled]
        self.ranks = {each: rank for rank, each in enumerate(found)} | self.ranks
        hits = [*hits[:_WHOLLY_RATED_HITS], *recalled, *hits[_WHOLLY_RATED_HITS:]]
        windows = [self._by_coverage(hit) for hit in hits]
        if not self.leads:
            self.is_foreign = self._is_foreign([each for own in windows for each in own[:1]])
        for hit, own in zip(hits, windows, strict=True):
            yield from own[:1]
            yield from [each for each in own if each.positions[0] in hit.closest][:1]
        for own in windows[:_WHOLLY_RATED_HITS]:
            yield from own

    def _is_foreign(self, found: list[Excerpt]) -> bool:
        """The identifier is slow to load, so known words and English stop words settle it if they can."""
        if not found:
            return False
        is_known = 2 * len(self.rarity.keys() & terms_of(found[:_READ])) >= len(self.rarity)
        if all(map(_is_english, (found[0], max(found, key=lambda each: each.passage.similarity)))):
            return not (is_known or is_english(self.question))
        # One page in another language, among English ones that bear on the question, is passed over.
        english = filter(_is_english, found) if is_english(self.question) else ()
        return not any(rate(self.question, [each.labelled])[0] > 0 for each in english)

    def _by_coverage(self, passage: Passage) -> list[Excerpt]:
        """A table's rows stand alone, so that no value is read from the row beside the right one."""
        windows: list[Excerpt] = []
        for window in (Excerpt(passage, positions) for positions in windows_of(passage)):
            is_table = "\n" in window.text and any(each.is_row for each in window.sentences)
            windows += window.sentences if is_table else [window]
        return sorted(windows, key=self.fit, reverse=True)

    def _chains(self) -> Iterator[tuple[str, tuple[Excerpt, ...]]]:
        is_remote = getattr(self.source, "is_remote", False)  # Each name then costs a request.
        for name, bridge in islice(self._names().items(), _REMOTE_NAMES if is_remote else _NAMES):
            rest = [
                word for word in self.question.split() if not bridge.terms.issuperset(content_terms(word))
            ]
            hits = self.source.page(name, 1)
            if not (hits and is_remote):
                hits = hits + self.by_words.search(" ".join([name, *rest]), _HITS_FOR_A_NAME)
            wanted = frozenset(content_terms(name))
            for hit in hits:
                for window in self._by_coverage(hit) if hit.id != bridge.passage.id else ():
                    if wanted <= window.terms:
                        yield name, (bridge, window)

    def _names(self) -> dict[str, Excerpt]:
        """Those that the question does not give, each with its sentence."""
        sentences = [each for lead in self.best[:_BRIDGES] for each in lead.excerpt.sentences]
        found: dict[str, Excerpt] = {}
        for sentence in sorted(sentences, key=lambda each: -self.covered(each.terms)):
            for name in names_in(sentence.text):
                if not self.rarity.keys() >= set(content_terms(name)):
                    wider = sentence if sentence.is_row else sentence.widened(before=1)
                    found.setdefault(name, max(sentence, wider, key=lambda each: self.covered(each.terms)))
        return found

    def _leads(self, query: str, chains: list[tuple[Excerpt, ...]]) -> list[Lead]:
        ratings = rate(query, [labelled(parts) for parts in chains], self.is_foreign) if chains else []
        return [Lead(parts, rating) for parts, rating in zip(chains, ratings, strict=True)]


def terms_of(excerpts: Iterable[Excerpt]) -> frozenset[str]:
    return frozenset().union(*(each.terms for each in excerpts))


def _is_english(excerpt: Excerpt) -> bool:
    words = excerpt.text.lower().split()
    return sum(word in STOP_WORDS for word in words) * 5 >= len(words) or is_english(excerpt.text)


def _best_first(leads: Iterable[Lead]) -> list[Lead]:
    return sorted(leads, key=lambda each: -each.rating)
