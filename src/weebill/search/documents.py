"""A user's documents as an agent keeps them: refreshed for each question, and embedded between questions."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path

from weebill.search.account import brief_account
from weebill.search.index import DocumentIndex, PartlyRefreshedError
from weebill.search.source import Source

log = logging.getLogger("weebill")


class Documents:
    """With `embed`, True waits for all embedding and fails if that does, and False searches words alone."""

    def __init__(self, paths: Sequence[str | Path], embed: bool | None = None) -> None:
        self.index = DocumentIndex(paths, self._say)
        self.progress: str | None = None
        """What the refresh that is under way last said."""
        self.source: Source = self.index
        self._paths = paths
        self._logged: set[str] = set()
        self._embedding = None
        self._refresh()
        if embed is not False:
            from weebill.search.embedding import Embedding  # NumPy is slow to import.

            self._embedding = Embedding(self.index, insists=bool(embed))
            self.source = self._embedding.source
            try:
                self._embedding.begin()
            except BaseException:
                self.close()
                raise

    @contextmanager
    def asking(self, question: str, seconds_left: Callable[[], float]) -> Iterator[list[str]]:
        """Around one question. It gives what the user should know of the search."""
        notices = self._refresh()
        if not self.index.report.passages:
            self._warn(f"There is no readable text in {', '.join(map(str, self._paths))}.")
            notices.append("The documents have no readable text.")
        if self._embedding:
            self._embedding.catch_up(question, seconds_left())
            notices += self._embedding.notices()
        with self._embedding.paused() if self._embedding else nullcontext():
            yield notices

    def take_in(self) -> None:
        """Read what has changed and begin to embed it, so that the next question need not."""
        self._refresh()
        if self._embedding:
            self._embedding.begin()

    @property
    def share_embedded(self) -> float | None:
        """None unless some of the embedding is still to come."""
        return self._embedding.share_done if self._embedding and self.index.report.passages else None

    def prepare(self) -> None:
        """Wait until all is embedded, so that no answer depends on how soon it was asked for."""
        if self._embedding:
            self._embedding.finish()

    def close(self) -> None:
        if self._embedding:
            self._embedding.close()
        self.index.close()

    def _refresh(self) -> list[str]:
        try:
            self.index.refresh()
        except PartlyRefreshedError as error:
            if not self.index.report.passages:
                raise
            self._warn(str(error))  # It names a path, so it is no notice.
        self.progress = None
        notices = brief_account(self.index.report.skipped)
        for notice in notices:
            self._warn(notice)
        return notices

    def _say(self, message: str) -> None:
        self.progress = message
        log.info("%s", message)

    def _warn(self, message: str) -> None:
        if message not in self._logged:
            self._logged.add(message)
            log.warning("%s", message)
