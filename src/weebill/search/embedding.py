"""When an index's passages are embedded, who waits for that, and what the user is told."""

import logging
import math
import time
from contextlib import AbstractContextManager

from weebill.models.encoders import MULTILINGUAL_EMBEDDER, Embedder
from weebill.search.background import BackgroundWork
from weebill.search.hybrid import HybridSource
from weebill.search.index import DocumentIndex
from weebill.search.meanings import Meanings

QUICKLY_EMBEDDED = 64_000
"""Characters that take about three seconds. So little is waited for."""

_SECONDS_BETWEEN_MESSAGES = 5
_WORDS_ALONE = "Search by meaning is off for some or all of the documents"

log = logging.getLogger("weebill")


class Embedding:
    """Unless it `insists`, an embedder that can't be had is a warning, and the search goes on by words."""

    def __init__(self, index: DocumentIndex, insists: bool) -> None:
        self._index, self._insists = index, insists
        self._meanings = Meanings(index, Embedder(), Embedder(MULTILINGUAL_EMBEDDER))
        self._work = BackgroundWork(self._meanings.embed)
        self.source = HybridSource(index, self._meanings)
        self._is_announced = False
        self._logged: set[str] = set()

    def begin(self) -> None:
        """Before the first question, so that it waits neither for a download nor for a small folder."""
        if self._insists:
            self.finish()
        elif self._index.report.passages:
            self._meanings.load()
            self.catch_up("", math.inf)
            self._report_failures()
            if not self._meanings.is_ready and not self._meanings.failures:
                log.info("Embedding the documents in the background, for search by meaning")

    def catch_up(self, question: str, seconds: float) -> None:
        """Starts on whatever is new. If that is little, it may take half of the question's `seconds`."""
        meanings = self._meanings
        meanings.expect(question)
        if not meanings.is_ready:
            is_worth_waiting = self._insists or meanings.lacks_at_most(QUICKLY_EMBEDDED)
            self._work.start()
            self._wait(seconds / 2 if is_worth_waiting else 0)

    def finish(self) -> None:
        meanings, started = self._meanings, time.monotonic()
        before = meanings.share_done
        while not meanings.is_ready:
            if not meanings.lacks_at_most(QUICKLY_EMBEDDED):
                log.info("Waiting for the embedding, once. Stopping loses nothing, and --no-embed skips it.")
            self._work.start()
            while not self._wait(_SECONDS_BETWEEN_MESSAGES):
                if (done := meanings.share_done) > before:
                    left = (time.monotonic() - started) * (1 - done) / (done - before)
                    log.info("Embedding the documents: %d%%, about %s left", 100 * done, _duration(left))
            if meanings.failures:
                return
            if not meanings.is_ready:  # Another process has changed the index.
                self._index.refresh()

    def notices(self) -> list[str]:
        """What keeps the search by meaning from being whole. It is logged when it is news."""
        meanings = self._meanings
        if meanings.failures:
            self._report_failures()
            return [f"{_WORDS_ALONE}. The log says why."]
        if meanings.is_ready:
            self._is_announced = False
            return []
        notice = (
            f"Search by meaning is {int(100 * meanings.share_done)}% ready, so a question in other words may "
            "be missed. Embedding goes on between questions, and `weebill index` finishes it."
        )
        if not self._is_announced:
            self._is_announced = True
            log.warning("%s", notice)
        return [notice]

    @property
    def share_done(self) -> float | None:
        """None once it is done, or has failed."""
        meanings = self._meanings
        return None if meanings.is_ready or meanings.failures else meanings.share_done

    def paused(self) -> AbstractContextManager[None]:
        return self._work.paused()

    def close(self) -> None:
        self._work.close()

    def _wait(self, seconds: float) -> bool:
        has_ended = self._work.wait(seconds)
        self._report_failures()
        return has_ended

    def _report_failures(self) -> None:
        for error in list(self._meanings.failures.values()):
            if self._insists:
                raise error
            if str(error) not in self._logged:
                self._logged.add(str(error))
                log.warning("%s. %s", _WORDS_ALONE, error)


def _duration(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{max(seconds, 2):.0f} seconds"
