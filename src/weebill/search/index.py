"""A searchable index of the user's documents, kept on disk between runs."""

import os
import re
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Self, TypeVar

from tantivy import Searcher

from weebill.kernel.errors import InputError, OutageError, WeebillError
from weebill.search import queries
from weebill.search.discovery import DocumentFile, Skipped, discover
from weebill.search.readers import READER_VERSION
from weebill.search.refresh import IndexReport, refresh_folder
from weebill.search.source import Passage
from weebill.search.storage import (
    IndexFolder,
    IndexInfo,
    Progress,
    indexes_root,
    list_indexes,
    locked,
    remove_index,
)

__all__ = ["DocumentIndex", "IndexInfo", "IndexReport", "list_indexes", "remove_index"]

# By its words, since tantivy gives no error number. A rebuild would lose the index and fail too.
_FULL_DISK = re.compile("no space left|not enough space|quota exceeded", re.IGNORECASE)

Result = TypeVar("Result")


class DocumentIndex:
    """A `Source` over files and folders. Searches see the files as they were at the last refresh."""

    report: IndexReport
    """What the last refresh found."""
    edition = 0
    """It changes when a refresh finds other files than the last, whichever process indexed them."""

    def __init__(self, paths: Sequence[str | Path], on_progress: Progress | None = None) -> None:
        """Use `open`, which also builds the index."""
        if not paths:
            raise InputError("Give at least one file or folder of documents.")
        # Sorted, so that the order in which they were given cannot change what a file is called.
        self._paths = sorted({_absolute(path) for path in paths})
        self._folder = IndexFolder(self._paths, READER_VERSION)
        self._say: Progress = on_progress or (lambda message: None)
        self._refreshing = threading.RLock()
        self._searcher: Searcher | None = None

    @classmethod
    def open(cls, paths: Sequence[str | Path], on_progress: Progress | None = None) -> Self:
        """Builds the index of these files and folders, or refreshes the one that exists."""
        index = cls(paths, on_progress)
        index.refresh()
        return index

    @property
    def folder(self) -> Path:
        return self._folder.path

    def refresh(self) -> IndexReport:
        """Takes in added, changed and deleted files. Other threads can search meanwhile."""
        return self._refresh(damaged=False)

    def search(self, query: str, limit: int) -> list[Passage]:
        return self._ask(lambda searcher: queries.search(searcher, query, limit))

    def page(self, title: str, limit: int | None = None) -> list[Passage]:
        """`limit` keeps to the first passages: a large table is one page with a passage for each row."""
        return self._ask(lambda searcher: queries.page(searcher, title, limit))

    def rarity(self, terms: Sequence[str]) -> Mapping[str, float]:
        return self._ask(lambda searcher: queries.rarity(searcher, terms))

    def passages(self) -> list[Passage]:
        """All of them, so only for a small index."""
        return self._ask(queries.every_passage)

    def close(self) -> None:
        with self._refreshing:
            self._searcher = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _ask(self, question: Callable[[Searcher], Result]) -> Result:
        searcher = self._snapshot()
        try:
            return question(searcher)
        except BaseException as error:
            if not _suggests_damage(error):
                raise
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
                files, skipped = self._discover()
                self._searcher, self.report = self._update_or_rebuild(files, skipped, damaged)
                stamps = tuple((file.source, file.size, file.mtime_ns) for file in files)
                self.edition = hash((stamps, self.report.passages))
                return self.report
        except BaseException as error:
            if not _suggests_damage(error):
                raise
            raise OutageError(
                f"Could not write the index in {self.folder}: {error}. WEEBILL_CACHE chooses another place."
            ) from error

    def _discover(self) -> tuple[list[DocumentFile], Sequence[Skipped]]:
        files, skipped = discover(self._paths)
        # The cache may lie inside a folder of documents.
        own = tuple(f"{root}{os.sep}" for root in (indexes_root(), indexes_root().resolve()))
        return [file for file in files if not str(file.path).startswith(own)], skipped

    def _update_or_rebuild(
        self, files: Sequence[DocumentFile], skipped: Sequence[Skipped], damaged: bool
    ) -> tuple[Searcher, IndexReport]:
        if not damaged and self._folder.is_sound():
            try:
                return refresh_folder(self._folder, files, skipped, self._say)
            except BaseException as error:
                if not _suggests_damage(error) or _FULL_DISK.search(str(error)):
                    raise
        if self._folder.data.exists():
            self._say("Rebuilding the index, which is damaged or from another version")
        self._folder.reset()
        return refresh_folder(self._folder, files, skipped, self._say)


def _absolute(path: str | Path) -> Path:
    return Path(os.path.expanduser(path)).absolute()  # noqa: PTH111 (Path.expanduser raises on "~$x")


def _suggests_damage(error: BaseException) -> bool:
    # tantivy reports bad files as ValueError, or as a Rust panic, whose class cannot be imported.
    if isinstance(error, WeebillError | UnicodeEncodeError):
        return False
    return isinstance(error, ValueError | OSError) or type(error).__name__ == "PanicException"
