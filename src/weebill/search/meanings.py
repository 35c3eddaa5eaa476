"""Embedding an index's passages, and ranking them by what they mean.

English passages get the English embedder, which is the faster and the better at English. The others get the
multilingual one, and so do the English passages once a question in another language has been asked.
"""

import hashlib
import logging
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple, Protocol

import numpy as np

from weebill.io import atomic_write
from weebill.kernel.batches import batches_within
from weebill.kernel.errors import InputError, OutageError, WeebillError
from weebill.models.encoders.threads import thread_count
from weebill.models.language import is_english
from weebill.search.index import DocumentIndex
from weebill.search.schema import meaning_key
from weebill.search.source import Passage
from weebill.search.storage import DamageError
from weebill.search.vectors import Match, VectorFile, Vectors, Window
from weebill.search.windows import window_texts
from weebill.search.words import terms

_VERSION = 1
"""Raised when the same passage would get other windows, or its rows another layout."""
_STEP_CHARACTERS_A_CORE = 3000
_DISK = ""
# One row or quotation that looks foreign is not worth a second model.
_LEAST_FOREIGN_SHARE = 1 / 4

log = logging.getLogger("weebill")


class Embed(Protocol):
    name: str

    def __call__(self, texts: Sequence[str]) -> Vectors:
        """A vector of length 1 for each text."""

    def knows(self, word: str) -> bool: ...


class _Space(NamedTuple):
    """One embedder's vectors of either the English passages or the others."""

    embed: Embed
    file: VectorFile


class Meanings:
    def __init__(self, index: DocumentIndex, english: Embed, multilingual: Embed) -> None:
        self._index, self._storage = index, index.storage
        self._is_bilingual = english.name != multilingual.name
        self._english = self._space(english, "english")
        self._foreign = self._space(multilingual, "foreign")
        self._english_for_foreigners = self._space(multilingual, "english")
        self._ready = self._storage.vectors / "ready"
        self._asked_abroad = self._storage.vectors / "asked-in-another-language"
        self.failures: dict[str, WeebillError] = {}
        """By the name of an embedder, which is not tried again, or else of the disk, which is."""

    def load(self) -> None:
        self._vectors(self._english.embed, [""])

    def expect(self, question: str) -> None:
        """A question in another language adds to what has to be embedded."""
        is_settled = self._asked_abroad.exists() or self._foreign.embed.name in self.failures
        if not is_settled and self._is_foreign(question):
            with suppress(OSError):
                self._storage.vectors.mkdir(mode=0o700, exist_ok=True)
                self._asked_abroad.touch()

    @property
    def is_ready(self) -> bool:
        with suppress(OSError, ValueError):
            return self._ready.read_text() == self._state(self._index.edition)
        return False

    @property
    def share_done(self) -> float:
        done = sum(len(space.file.keys()) for space in self._rounds()[-1])
        return done / max(self._index.report.passages, done + 1)

    def lacks_at_most(self, characters: int) -> bool:
        for spaces in self._rounds():
            for passages in self._lacking(spaces):
                if (characters := characters - sum(len(each.text) for each in passages)) < 0:
                    return False
        return True

    def embed(self) -> Generator[None, None, None]:
        """Yields after each step, which is then on disk. It ends early if the index changes."""
        edition = self._index.edition
        self.failures.pop(_DISK, None)
        with self._storage.turn_to_embed() as take_turn:
            if not take_turn():
                log.info("Another process is embedding these documents")
            while not take_turn():
                yield
            rounds = self._rounds()
            for space, passages in self._steps(rounds):
                if not self._add(space, passages, edition):
                    return
                yield
            if not self.failures and rounds == self._rounds():
                self._write(edition, lambda: atomic_write(self._ready, self._state(edition)))

    def search(self, query: str, limit: int, hits: Sequence[Passage]) -> tuple[list[Passage], list[Passage]]:
        """`hits`, and the passages that are closest to the query, each with its closest window."""
        is_foreign = self._asked_abroad.exists() and self._is_foreign(query)
        wanted = [meaning_key(hit) for hit in hits]
        matches: list[Match] = []
        for embed, file in (self._english_for_foreigners if is_foreign else self._english, self._foreign):
            if len(file.rows()) and (vectors := self._vectors(embed, [query])) is not None:
                matches += file.matches(vectors[0], limit, wanted)
        best: dict[int, Match] = {}
        for match in sorted(matches, key=lambda match: (-match.similarity, match.key)):
            best.setdefault(match.key, match)

        def marked(passage: Passage) -> Passage:
            match = best.get(meaning_key(passage))
            return (
                replace(passage, closest=match.positions, similarity=match.similarity) if match else passage
            )

        return list(map(marked, hits)), list(map(marked, self._index.with_meaning_keys(list(best), limit)))

    def knows(self, word: str) -> bool:
        """Without the embedder, any word may be a real one."""
        embed = self._english.embed
        with suppress(InputError, OutageError):
            return embed.name in self.failures or embed.knows(word)
        return True

    def _space(self, embed: Embed, language: str) -> _Space:
        name = hashlib.sha256(ascii((_VERSION, embed.name, language)).encode()).hexdigest()[:16]
        return _Space(embed, VectorFile(self._storage.vectors, name))

    def _is_foreign(self, query: str) -> bool:
        if not self._is_bilingual or not (words := terms(query)):
            return False
        # Where every document is English, their own words show an English question at no cost.
        if not len(self._foreign.file.rows()) and 2 * sum(map(self._index.holds, words)) > len(words):
            return False
        return not is_english(query)

    def _rounds(self) -> list[tuple[_Space, _Space]]:
        """For each pass over the passages, where the English ones go and where the others do."""
        again = self._is_bilingual and self._asked_abroad.exists()
        return [(self._english, self._foreign), *[(self._english_for_foreigners, self._foreign)] * again]

    def _lacking(self, spaces: Sequence[_Space]) -> Iterator[list[Passage]]:
        known = np.sort(np.concatenate([space.file.keys() for space in spaces]))
        taken: set[int] = set()

        def is_lacking(key: int) -> bool:
            place = known.searchsorted(key)
            if key in taken or (place < len(known) and known[place] == key):
                return False
            taken.add(key)
            return True

        return self._index.passages_where(is_lacking)

    def _steps(self, rounds: Sequence[tuple[_Space, _Space]]) -> Iterator[tuple[_Space, list[Passage]]]:
        """Small files share a step, so that there is a text for every core."""
        size = _STEP_CHARACTERS_A_CORE * thread_count()
        for spaces in rounds:
            for step in batches_within(self._placed(spaces), lambda each: len(each[1].text), size):
                for space, placed in groupby(step, itemgetter(0)):
                    yield space, [passage for _, passage in placed]

    def _placed(self, spaces: tuple[_Space, _Space]) -> Iterator[tuple[_Space, Passage]]:
        for passages in self._lacking(spaces):
            if all(space.embed.name in self.failures for space in spaces):
                break
            for space, group in zip(spaces, self._by_language(passages), strict=True):
                yield from ((space, each) for each in group)

    def _by_language(self, passages: list[Passage]) -> tuple[list[Passage], list[Passage]]:
        """The English ones and the others."""
        foreign = [each for each in passages if self._is_bilingual and not is_english(each.text)]
        if len(foreign) < _LEAST_FOREIGN_SHARE * len(passages):
            return passages, []
        return [each for each in passages if each not in foreign], foreign

    def _add(self, space: _Space, passages: Sequence[Passage], edition: str) -> bool:
        windows, texts = [], []
        for passage in passages:
            own = window_texts(passage)
            windows += [
                Window(meaning_key(passage), positions, positions == own[-1][0]) for positions, _ in own
            ]
            texts += [text for _, text in own]
        vectors = self._vectors(space.embed, texts) if texts else None
        return vectors is None or self._write(edition, lambda: space.file.append(windows, vectors))

    def _vectors(self, embed: Embed, texts: Sequence[str]) -> Vectors | None:
        if embed.name not in self.failures:
            try:
                return embed(texts)
            except (InputError, OutageError) as error:
                self.failures[embed.name] = error
                if embed is self._foreign.embed:  # One such question must not make every later start try.
                    self._asked_abroad.unlink(missing_ok=True)
        return None

    def _write(self, edition: str, write: Callable[[], None]) -> bool:
        """Only while the index is the one that was read: else a deleted text's vector could come back."""
        with self._storage.vectors_locked():
            try:
                if self._storage.edition() != edition:
                    return False
                self._storage.vectors.mkdir(mode=0o700, exist_ok=True)
                write()
            except DamageError:  # The next refresh sees to it.
                return False
            except OSError as error:
                self.failures[_DISK] = OutageError(f"Could not store the embeddings: {error.strerror}.")
                return False
        return True

    def _state(self, edition: str) -> str:
        spaces = [space for spaces in self._rounds() for space in spaces]
        return ascii((edition, [(space.embed.name, len(space.file.rows())) for space in spaces]))
