"""Bringing an index into line with the files, reading only those that differ."""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress

from tantivy import IndexWriter, Searcher

from weebill.kernel import stopping
from weebill.search import schema
from weebill.search.account import IndexReport, Kind, Skipped
from weebill.search.discovery import DocumentFile
from weebill.search.erasing import erase_deleted, erase_their_vectors
from weebill.search.manifest import FileEntry, FileState, Manifest
from weebill.search.readers import UnreadableError, worth_reading_again
from weebill.search.storage import DamageError, IndexFolder, Progress, reading
from weebill.search.tables.catalog import Catalog

_SECONDS_BETWEEN_COMMITS = 30
_SECONDS_BETWEEN_MESSAGES = 1


class Refresh:
    """Making one raises DamageError or finds what has to be done. The caller holds the folder's lock."""

    def __init__(self, folder: IndexFolder, files: Sequence[DocumentFile], say: Progress) -> None:
        self._folder, self._say = folder, say
        with reading():
            self._index = schema.open_tantivy(folder.data)
            self._manifest = manifest = Manifest.load(folder.manifest)
            if not manifest.unfinished and self._index.searcher().num_docs != manifest.passages:
                raise DamageError
        self._before = dict(manifest.files)
        self._unread: dict[str, tuple[DocumentFile, FileState]] = {}
        self._read: set[str] = set()
        self._last_message = time.monotonic()
        found = {schema.file_key(file.source): file for file in files}
        for key, file in found.items():
            entry = manifest.files.get(key)
            state = FileState.of(file, entry.state if entry else None)
            if entry is None or key in manifest.unfinished or not _is_current(entry, state):
                self._unread[key] = file, state
            elif state != entry.state:
                manifest.files[key] = entry._replace(state=state)
        self._gone = (manifest.files.keys() | manifest.unfinished) - found.keys()
        self.is_settled = not self.outdated and all(each.state.stamp for each in manifest.files.values())
        """There is nothing to do, nor will there be while the files keep their sizes and times."""

    @property
    def outdated(self) -> frozenset[str]:
        """The keys of the files whose passages can't be trusted. It is empty once `apply` has succeeded."""
        return frozenset({*self._unread, *self._gone})

    @property
    def sizes(self) -> dict[str, int]:
        """How many passages each file has that can be trusted, by its key."""
        outdated = self.outdated
        return {key: entry.passages for key, entry in self._manifest.files.items() if key not in outdated}

    @property
    def tables(self) -> Catalog:
        """Those of the files that can be trusted."""
        return Catalog(self._folder.tables, {key: self._manifest.files[key] for key in self.sizes})

    def apply(self) -> None:
        """If it fails, the index is as its last commit left it, and nothing else takes up room."""
        folder = self._folder
        if not self.outdated and folder.is_sealed():
            if self._manifest.files != self._before:
                with suppress(OSError):  # It only spares the next refresh some hashing.
                    self._manifest.save(folder.manifest)
            return
        folder.remove_leftovers()
        try:
            folder.unseal()
            self._update()
            erase_deleted(self._index, folder, self._manifest, self._say)
            erase_their_vectors(self._index, folder)
        except ValueError:
            folder.check_room()
            raise
        finally:
            folder.remove_leftovers()
        folder.seal()

    def searcher(self) -> Searcher:
        with reading():
            self._index.reload()
            return self._index.searcher()

    def report(self, searcher: Searcher, skipped: Sequence[Skipped], failure: str | None) -> IndexReport:
        outdated = self.outdated
        files = {key: entry for key, entry in self._manifest.files.items() if key not in outdated}
        held_before = {key for key, entry in self._before.items() if entry.is_held}
        held = {key for key, entry in files.items() if entry.is_held}
        skipped = [
            *skipped,
            *(each for entry in files.values() for each in entry.account),
            *(Skipped(file.source, f"not indexed, as {failure}") for file, _ in self._unread.values()),
        ]
        return IndexReport(
            added=len(held - held_before),
            changed=len(held & held_before & self._read),
            removed=len(held_before - files.keys()),
            unchanged=len(held - self._read),
            passages=sum(entry.passages for entry in files.values()) - schema.count_redirects(searcher),
            skipped=sorted(skipped, key=lambda skip: skip.source),
        )

    def _update(self) -> None:
        """Every commit holds whole files, and a changed file keeps its old text until it has its new."""
        self._manifest.unfinished = set(self.outdated)
        self._manifest.save(self._folder.manifest)
        unread, total = dict(self._unread), len(self._unread)
        if unread:
            self._say(f"Indexing {total:,} file{'s' * (total > 1)}")
        with schema.writing(self._index) as writer:
            # A killed writer's files may have the names that this one is about to use.
            writer.garbage_collect_files()
            for key in self._gone:
                writer.delete_documents_by_term("file", key)
                (self._folder.tables / key).unlink(missing_ok=True)
            entries: dict[str, FileEntry] = {}
            last_commit = time.monotonic()
            for number, (key, (file, state)) in enumerate(unread.items(), 1):
                stopping.check()
                writer.delete_documents_by_term("file", key)
                (self._folder.tables / key).unlink(missing_ok=True)
                entries[key] = self._add(writer, key, file, state, f"{number:,} of {total:,}")
                if time.monotonic() - last_commit >= _SECONDS_BETWEEN_COMMITS:
                    self._commit(writer, entries)
                    entries, last_commit = {}, time.monotonic()
            self._commit(writer, entries)

    def _add(
        self, writer: IndexWriter, key: str, file: DocumentFile, state: FileState, place: str
    ) -> FileEntry:
        from weebill.search.contents import Contents, secret_reason  # Most refreshes read nothing.

        contents, written = Contents(key, file), 0
        if reason := secret_reason(file):
            return FileEntry(file.source, state, 0, ((reason, "secret"),))
        try:
            for record in contents.records():
                writer.add_document(schema.passage_document(record))
                written += 1
                if time.monotonic() - self._last_message >= _SECONDS_BETWEEN_MESSAGES:
                    self._last_message = time.monotonic()
                    self._say(f"Indexing {file.source} ({place}): {written:,} passages")
        except UnreadableError as error:
            writer.delete_documents_by_term("file", key)
            return FileEntry(file.source, state, 0, ((str(error), "unreadable"),), _may_pass(error))
        headers = contents.tables.save(self._folder.tables / key)
        unread: tuple[tuple[str, Kind], ...] = tuple((part, "part") for part in contents.unread)
        return FileEntry(file.source, state, written, unread, headers=headers)

    def _commit(self, writer: IndexWriter, entries: Mapping[str, FileEntry]) -> None:
        writer.commit()
        for key in self._gone:
            self._manifest.files.pop(key, None)
        self._gone = set()
        self._manifest.files.update(entries)
        self._read.update(entries)
        for key in entries:
            del self._unread[key]
        self._manifest.unfinished = set(self._unread)
        self._manifest.save(self._folder.manifest)


def _is_current(entry: FileEntry, state: FileState) -> bool:
    retry = entry.retry or any(worth_reading_again(reason) for reason, _ in entry.skipped)
    return state.is_same_as(entry.state) and not retry


def _may_pass(error: BaseException | None) -> bool:
    """Whether the system, not the file's content, was at fault. Parsers raise OSError without a number."""
    while error is not None:
        if isinstance(error, MemoryError | ImportError) or (isinstance(error, OSError) and error.errno):
            return True
        error = error.__cause__ or error.__context__
    return False
