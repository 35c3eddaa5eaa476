"""A searchable index of the user's documents, kept on disk between runs."""

import errno
import os
import re
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Self, TypeVar

from tantivy import Searcher

from weebill.kernel.errors import InputError, OutageError, WeebillError
from weebill.search import queries, schema
from weebill.search.account import IndexReport, Skipped, brief_account
from weebill.search.discovery import DocumentFile, absolute_path, discover
from weebill.search.readers import READER_VERSION, worth_reading_again
from weebill.search.refresh import Refresh
from weebill.search.source import Passage
from weebill.search.spelling import IsWord
from weebill.search.storage import (
    DamageError,
    IndexFolder,
    IndexInfo,
    Progress,
    is_tantivy_failure,
    list_indexes,
    locked,
    reading,
    remove_index,
)
from weebill.search.tables.catalog import Catalog

__all__ = [
    "DocumentIndex",
    "IndexInfo",
    "IndexReport",
    "PartlyRefreshedError",
    "list_indexes",
    "remove_index",
]

_ERROR_NUMBER = re.compile(r"(?:os error|Errno|code:) (\d+)")  # tantivy has it only in its message
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

_LISTED_AT_ONCE, _READ_AT_ONCE = 20_000, 200

Result = TypeVar("Result")


class PartlyRefreshedError(OutageError):
    """The index could not be written. It still answers from the files that have not changed."""


class DocumentIndex:
    """A `Source` over files and folders. Searches see the files as they were at the last refresh."""

    report: IndexReport
    """What the last refresh found."""
    tables: Catalog
    edition = ""
    """It changes when a refresh finds other passages than the last, whichever process indexed them."""

    def __init__(self, paths: Sequence[str | Path], on_progress: Progress | None = None) -> None:
        """Use `open`, which also builds the index."""
        if not paths:
            raise InputError("Give at least one file or folder of documents.")
        # Sorted, so that the order in which they were given cannot change what a file is called.
        self._paths = sorted({absolute_path(path) for path in paths})
        self.storage = IndexFolder(self._paths, READER_VERSION)
        self._say: Progress = on_progress or (lambda message: None)
        self._refreshing = threading.RLock()
        self._searcher: Searcher | None = None
        self._outdated: frozenset[str] = frozenset()
        self._sizes: Mapping[str, int] = {}
        self._settled: object = None
        """What the last refresh saw, if it had nothing to do and left nothing to check again."""

    @classmethod
    def open(cls, paths: Sequence[str | Path], on_progress: Progress | None = None) -> Self:
        """Builds the index of these files and folders, or refreshes the one that exists."""
        index = cls(paths, on_progress)
        index.refresh()
        return index

    @property
    def folder(self) -> Path:
        return self.storage.path

    @property
    def unread(self) -> list[str]:
        """A few sentences on where an answer may be that no search can find."""
        return brief_account(each for each in self.report.skipped if each.kind != "hidden")

    def refresh(self) -> IndexReport:
        """Takes in added, changed and deleted files. Other threads can search meanwhile."""
        return self._refresh(damaged=False)

    def discovered(self) -> tuple[list[DocumentFile], list[Skipped]]:
        """The files as they are now, and those that are passed over."""
        return discover(self._paths)

    def search(self, query: str, limit: int, is_word: IsWord = lambda word: False) -> list[Passage]:
        """A word that no passage holds is taken for a slip, unless `is_word` knows better."""
        return self._find(lambda searcher: queries.search(searcher, query, limit, is_word))

    def respelled(self, query: str, is_word: IsWord = lambda word: True) -> str:
        """With its IDs as the documents write them, and its slips too if `is_word` can tell those."""
        return self._ask(lambda searcher: queries.respelled(searcher, query, is_word))

    def page(self, title: str, limit: int | None = None) -> list[Passage]:
        """`limit` keeps to the first passages: a large table is one page with a passage for each row."""
        return self._find(lambda searcher: queries.page(searcher, title, limit))

    def neighbours(self, passage: Passage) -> list[Passage]:
        """The passages around it that stand under the same heading, in order, itself among them."""
        return self._ask(lambda searcher: queries.neighbours(searcher, passage))

    def rarity(self, terms: Sequence[str]) -> Mapping[str, float]:
        return self._ask(lambda searcher: queries.rarity(searcher, terms))

    def holds(self, term: str) -> bool:
        return self._ask(lambda searcher: searcher.doc_freq("body", term) > 0)

    def with_meaning_keys(self, keys: Sequence[int], limit: int) -> list[Passage]:
        return self._find(lambda searcher: queries.with_meaning_keys(searcher, keys, limit))

    def passages_where(self, is_wanted: Callable[[int], bool]) -> Iterator[list[Passage]]:
        """Those whose meaning key is wanted, some of one file at a time. The smallest files come first."""
        for key, size in sorted(self._sizes.items(), key=lambda file: (file[1], file[0])):
            for start in range(0, size, _LISTED_AT_ONCE):
                span = range(start, min(start + _LISTED_AT_ONCE, size))
                searcher, wanted = self._ask(partial(queries.wanted_among, key, span, is_wanted))
                for first in range(0, len(wanted), _READ_AT_ONCE):
                    yield queries.passages_at(searcher, wanted[first : first + _READ_AT_ONCE])

    def passages(self) -> list[Passage]:
        """All of them, so only for a small index."""
        return self._find(queries.every_passage)

    def close(self) -> None:
        with self._refreshing:
            self._searcher = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _find(self, question: Callable[[Searcher], list[Passage]]) -> list[Passage]:
        return [each for each in self._ask(question) if schema.key_of(each) not in self._outdated]

    def _ask(self, question: Callable[[Searcher], Result]) -> Result:
        searcher = self._snapshot()
        with suppress(DamageError), reading():
            return question(searcher)
        with self._refreshing:
            if self._searcher is searcher:  # else another thread has replaced it already
                self._refresh(damaged=True)
        return question(self._snapshot())

    def _snapshot(self) -> Searcher:
        searcher = self._searcher
        if searcher is None:
            raise WeebillError("The index is closed.")
        return searcher

    def _refresh(self, damaged: bool) -> IndexReport:
        try:
            with self._refreshing, locked(self.folder, self._say):
                files, skipped = self.discovered()
                settled, self._settled = self._settled, None
                if not damaged and self.storage.is_sound():
                    with suppress(DamageError):
                        if self._searcher and settled and settled == self._seen(files, skipped):
                            self._settled = settled
                            return self.report
                        return self._update(files, skipped)
                if self.storage.data.exists():
                    self._say("Rebuilding the index, which is damaged or from another version")
                self.storage.reset()
                return self._update(files, skipped)
        except BaseException as error:
            if not isinstance(error, DamageError) and not is_tantivy_failure(error):
                raise
            raise OutageError(self._explained(error)) from error

    def _update(self, files: Sequence[DocumentFile], skipped: Sequence[Skipped]) -> IndexReport:
        refresh, failure = Refresh(self.storage, files, self._say), None
        try:
            refresh.apply()
        except BaseException as error:
            if not is_tantivy_failure(error):
                raise
            failure = error
        searcher = refresh.searcher()
        self.report = refresh.report(searcher, skipped, _cause(failure) if failure else None)
        self._searcher, self._outdated, self._sizes = searcher, refresh.outdated, refresh.sizes
        self.edition, self.tables = self.storage.edition(), refresh.tables
        if failure:
            message = f"{self._explained(failure)} The index still has the files that have not changed."
            raise PartlyRefreshedError(message) from failure
        if refresh.is_settled:
            self._settled = self._seen(files, skipped)
        return self.report

    def _seen(self, files: Sequence[DocumentFile], skipped: Sequence[Skipped]) -> object:
        is_due = any(worth_reading_again(each.reason) for each in self.report.skipped)
        return files, skipped, is_due, self.storage.stamps()

    def _explained(self, error: BaseException) -> str:
        advice = "WEEBILL_CACHE chooses another place."
        return f"Could not write the index in {self.folder}: {_cause(error)}. {advice}"


def _cause(error: BaseException) -> str:
    """The system's own reason, which may lie behind tantivy's word that one of its threads has failed."""
    behind: BaseException | None = error
    while behind is not None:
        if found := _ERROR_NUMBER.search(str(behind)):
            reason = os.strerror(number := int(found[1]))
            return f"the disk is full ({reason})" if number in _NO_ROOM else reason.lower()
        behind = behind.__context__
    return str(error)
