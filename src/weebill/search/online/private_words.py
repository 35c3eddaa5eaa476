"""Keep words that only the user's documents hold out of online searches, whoever wrote the query."""

import logging
from collections.abc import Mapping, Sequence
from difflib import get_close_matches

from weebill.kernel.run import Run
from weebill.search.online.keywords import plain_words
from weebill.search.source import Passage, Source
from weebill.search.words import STOP_WORDS, terms

# A small model garbles a name as it copies it, or runs two together. Shorter words are alike by chance.
_SHORTEST_RECOGNISABLE, _ALIKE = 5, 0.8

log = logging.getLogger("weebill")


def guarded(online: Sequence[Source], documents: Source | None, run: Run) -> list[Source]:
    """The online sources as one episode may use them."""
    if run.spec.share_words or not (online and (documents or run.spec.workspace)):
        return list(online)
    private = PrivateWords(documents, run)
    return [GuardedSource(each, private) for each in online]


class PrivateWords:
    """A word of the documents or the workspace is private until the user types it or a service returns it."""

    def __init__(self, documents: Source | None, run: Run) -> None:
        self._documents, self._run = documents, run
        typed = (run.task, run.spec.instructions or "", *(turn.question for turn in run.history))
        self._public = set(terms(" ".join((*typed, *STOP_WORDS))))
        self._told: set[str] = set()

    def among(self, words: Sequence[str]) -> list[str]:
        """The words that must not be sent. The user is told of them."""
        asked = {term for word in words for term in terms(word)} - self._public
        if not asked:
            return []
        read = self._private_terms_read()
        long = [term for term in read if len(term) >= _SHORTEST_RECOGNISABLE]
        private = self._indexed(asked) | {term for term in asked if term in read or _resembles(term, long)}
        held = [word for word in words if private.intersection(terms(word))]
        if untold := [word for word in dict.fromkeys(held) if word not in self._told]:
            self._told.update(untold)
            named = ", ".join(plain_words(" ".join(untold)))
            notice = (
                f"Kept out of online searches, as words of your files: {named}. --share-words sends them."
            )
            self._run.episode.notices.append(notice)
            log.warning("%s", notice)
        return held

    def note_public(self, passages: list[Passage]) -> list[Passage]:
        for each in passages:
            self._public.update(terms(f"{each.title} {each.heading or ''} {each.text}"))
        return passages

    def _private_terms_read(self) -> set[str]:
        run, episode = self._run, self._run.episode
        answers = [turn.answer or "" for turn in run.history]
        read = self._indexed(self._unknown([*answers, *(step.observation or "" for step in episode.steps)]))
        if run.workspace:  # It has no index, so all that came from it counts.
            tools = {each.name for each in run.workspace.tools}
            steps = [step for step in episode.steps if step.action and step.action.tool in tools]
            read |= self._unknown(
                [episode.briefing or "", *answers, *(step.observation or "" for step in steps)]
            )
        return read

    def _unknown(self, texts: Sequence[str]) -> set[str]:
        return set(terms(" ".join(texts))) - self._public

    def _indexed(self, candidates: set[str]) -> set[str]:
        if self._documents is None:
            return set()
        rarity = self._documents.rarity(["", *candidates])  # No passage holds the empty term.
        return {term for term in candidates if rarity[term] < rarity[""]}


class GuardedSource:
    """An online source that is never sent a private word."""

    is_remote = True

    def __init__(self, source: Source, private: PrivateWords) -> None:
        self._source, self._private = source, private

    def search(self, query: str, limit: int) -> list[Passage]:
        words = plain_words(query)
        if held := self._private.among(words):
            # Without its name or number the query is about something else, and its results would mislead.
            if not all(word.isalpha() and word.islower() for word in held):
                return []
            query = " ".join(word for word in words if word not in held)
        return self._private.note_public(self._source.search(query, limit))

    def page(self, title: str, limit: int | None = None) -> list[Passage]:
        if self._private.among(title.split()):
            return []
        return self._private.note_public(self._source.page(title, limit))

    def rarity(self, terms: Sequence[str]) -> Mapping[str, float]:
        return self._source.rarity(terms)


def _resembles(term: str, known: Sequence[str]) -> bool:
    return any(each in term for each in known) or bool(get_close_matches(term, known, 1, _ALIKE))
