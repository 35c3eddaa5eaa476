"""Ranking a collection's passages by what they mean. The weights were chosen on benchmarks/manuals/choose."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from weebill.kernel.batches import batches_within
from weebill.search.source import Passage
from weebill.search.statements import Statement, statements_of, subject_of
from weebill.search.vectors import Embed, vectors_of
from weebill.search.words import terms

# One vector for a whole passage would blur its topics.
_WINDOW_CHARACTERS = 300
_KEYWORDS, _IN_NAMED_FOLDER = 0.2, 0.1
_LEAST_SIMILARITY = 0.25
_FEWEST_WORDS = 3


class Meanings:
    """A vector for every few sentences of the passages."""

    def __init__(self, passages: Sequence[Passage], embed: Embed, folder: Path) -> None:
        self._embed = embed
        self._windows: list[tuple[Passage, range]] = []
        texts = []
        for passage in passages:
            for window in _windows(passage):
                self._windows.append((passage, range(window[0].position, window[-1].position + 1)))
                texts.append(f"{subject_of(passage)}: {' '.join(each.text for each in window)}")
        self._vectors = vectors_of(texts, embed, folder)
        self._ids = np.array([passage.id for passage, _ in self._windows])
        self._folders = np.array([_top_folder(passage) for passage, _ in self._windows])
        self._folder_names = frozenset(self._folders.tolist()) - {""}

    def search(self, query: str, keywords: Mapping[str, float], limit: int) -> list[Passage]:
        """`keywords` holds how well passages match the query's words, by their ids, from 0 to about 1."""
        if not self._windows:
            return []
        named = {
            word: name for word in query.split() if (name := " ".join(terms(word))) in self._folder_names
        }
        # A product's name would outweigh the rest of the question, so it only points to its folder.
        rest = [word for word in query.split() if word not in named]
        similarities = (
            self._vectors @ self._embed([" ".join(rest) if len(rest) >= _FEWEST_WORDS else query])[0]
        )
        scores = similarities + _IN_NAMED_FOLDER * np.isin(self._folders, list(named.values()))
        for passage_id, match in keywords.items():
            scores[self._ids == passage_id] += _KEYWORDS * match
        hits: dict[str, Passage] = {}
        fitting = np.flatnonzero((similarities >= _LEAST_SIMILARITY) | np.isin(self._ids, list(keywords)))
        for place in fitting[np.argsort(-scores[fitting], kind="stable")]:
            if len(hits) >= limit:
                break
            passage, positions = self._windows[place]
            if passage.id not in hits:
                score, similarity = max(float(scores[place]), 0), float(similarities[place])
                hits[passage.id] = replace(passage, score=score, closest=positions, similarity=similarity)
        return list(hits.values())


def _windows(passage: Passage) -> Iterator[list[Statement]]:
    return batches_within(statements_of(passage), lambda each: len(each.text), _WINDOW_CHARACTERS)


def _top_folder(passage: Passage) -> str:
    folder, slash, _ = passage.source.partition("/")
    return " ".join(terms(folder)) if slash else ""
