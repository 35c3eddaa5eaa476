"""Bringing an index into line with the files, reading only those that differ."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count, islice
from pathlib import PurePosixPath

from tantivy import Query, Searcher

from weebill.search import schema
from weebill.search.discovery import DocumentFile, Skipped
from weebill.search.manifest import FileEntry, Manifest
from weebill.search.passages import split_page
from weebill.search.readers import UnreadableError, read_pages
from weebill.search.readers.page import stem
from weebill.search.source import Passage
from weebill.search.storage import IndexFolder, Progress

_WRITER_BYTES = 128_000_000
_WRITER_THREADS = 1  # more cannot be fed by the one thread that reads the files
_SECONDS_BETWEEN_COMMITS = 30
_SECONDS_BETWEEN_MESSAGES = 1
_COPIED_AT_ONCE = 200_000  # a wiki's dump has tens of millions of passages

# tantivy only marks a passage as deleted. To erase it, the rest are written afresh when one of these holds.
CHEAP_REWRITE_PASSAGES = 2000
MOST_LINGERING_SHARE = 0.25
LONGEST_LINGERING_SECONDS = 7 * 24 * 3600


@dataclass(frozen=True)
class IndexReport:
    """What a refresh found. A skipped file is in none of the counts."""

    added: int
    changed: int
    removed: int
    unchanged: int
    passages: int
    skipped: list[Skipped]

    @property
    def files(self) -> int:
        return self.added + self.changed + self.unchanged


def refresh_folder(
    folder: IndexFolder, files: Sequence[DocumentFile], skipped: Sequence[Skipped], say: Progress
) -> tuple[Searcher, IndexReport]:
    """Makes the index hold exactly these files. The caller holds the folder's lock."""
    index = schema.open_tantivy(folder.data)
    manifest = schema.read_manifest(index.searcher())
    before = dict(manifest.files)
    found = {schema.file_key(file.source): file for file in files}
    unread = {key: file for key, file in found.items() if not _is_current(before.get(key), file)}
    outdated = [key for key in before if key in unread or key not in found]

    if unread or outdated or _erasing_is_due(manifest) or not folder.is_sealed():
        update = _Update(folder, manifest, say)
        try:
            update.apply(outdated, unread)
        finally:
            update.close()
        folder.seal()
        index.reload()
    searcher = index.searcher()
    return searcher, _report(before, manifest, unread, skipped, schema.count_redirects(searcher))


def _is_current(entry: FileEntry | None, file: DocumentFile) -> bool:
    if entry is None or entry.retry:
        return False
    return (entry.size, entry.mtime_ns) == (file.size, file.mtime_ns)


def _erasing_is_due(manifest: Manifest) -> bool:
    if manifest.lingering_since is None:
        return False
    return (
        manifest.passages <= CHEAP_REWRITE_PASSAGES
        or manifest.lingering >= MOST_LINGERING_SHARE * manifest.passages
        or time.time() - manifest.lingering_since >= LONGEST_LINGERING_SECONDS
    )


class _Update:
    """One spell of writing. Every commit holds whole files and the manifest that lists them."""

    def __init__(self, folder: IndexFolder, manifest: Manifest, say: Progress) -> None:
        self._manifest, self._say = manifest, say
        self._index = schema.open_tantivy(folder.data)
        interrupted = not folder.is_sealed()
        folder.unseal()
        self._writer = self._index.writer(_WRITER_BYTES, _WRITER_THREADS)
        if interrupted:
            # A killed writer's files may have the names that this one is about to use.
            self._writer.garbage_collect_files()
        self._last_commit = time.monotonic()
        self._last_message = self._last_commit

    def apply(self, outdated: Sequence[str], unread: Mapping[str, DocumentFile]) -> None:
        for key in outdated:
            self._delete(key, self._manifest.files.pop(key).passages)
        if _erasing_is_due(self._manifest):
            self._erase_deleted()
        if unread:
            self._say(f"Indexing {len(unread):,} file{'' if len(unread) == 1 else 's'}")
        for number, (key, file) in enumerate(unread.items(), 1):
            self._manifest.files[key] = self._add(key, file, f"{file.source} ({number:,} of {len(unread):,})")
            if time.monotonic() - self._last_commit >= _SECONDS_BETWEEN_COMMITS:
                self._commit()
        self._commit()
        if _erasing_is_due(self._manifest):  # a file failed after some of it was written
            self._erase_deleted()
            self._commit()

    def close(self) -> None:
        """Drops whatever is not committed, and lets go of tantivy's own lock."""
        self._writer.wait_merging_threads()

    def _add(self, key: str, file: DocumentFile, name: str) -> FileEntry:
        written = 0
        try:
            for record in _records(key, file):
                self._writer.add_document(schema.passage_document(record))
                written += 1
                if time.monotonic() - self._last_message >= _SECONDS_BETWEEN_MESSAGES:
                    self._last_message = time.monotonic()
                    self._say(f"Indexing {name}: {written:,} passages")
        except UnreadableError as error:
            self._delete(key, written)
            return FileEntry(file.source, file.size, file.mtime_ns, 0, str(error), _may_pass(error))
        return FileEntry(file.source, file.size, file.mtime_ns, written)

    def _delete(self, key: str, passages: int) -> None:
        if passages:
            self._writer.delete_documents_by_term("file", key)
            self._manifest.lingering += passages
            self._manifest.lingering_since = self._manifest.lingering_since or time.time()

    def _erase_deleted(self) -> None:
        """Copies the passages that stay into new segments, so that tantivy removes all the old ones."""
        self._index.reload()
        searcher = self._index.searcher()
        if self._manifest.passages > CHEAP_REWRITE_PASSAGES:
            self._say("Erasing deleted text from the index")
        self._writer.delete_documents_by_query(Query.all_query())
        for key, entry in self._manifest.files.items():
            for start in range(0, entry.passages, _COPIED_AT_ONCE):
                stop = min(start + _COPIED_AT_ONCE, entry.passages)
                for _, address in searcher.search(schema.numbered(key, start, stop), stop - start).hits:
                    record = schema.read_record(searcher.doc(address))
                    self._writer.add_document(schema.passage_document(record))
        self._manifest.lingering, self._manifest.lingering_since = 0, None

    def _commit(self) -> None:
        self._writer.delete_documents_by_query(schema.manifest_query())
        self._writer.add_document(schema.manifest_document(self._manifest))
        self._writer.commit()
        self._last_commit = time.monotonic()


def _records(key: str, file: DocumentFile) -> Iterator[schema.Record]:
    pages = iter(read_pages(file.path))
    first_pages = list(islice(pages, 2))
    names: tuple[str, ...] = (file.source, PurePosixPath(file.source).name)
    # "products" should not name whichever record comes first in products.jsonl.
    if len(first_pages) == 1:
        names += (stem(file.path),)
    numbers = count()
    for page_number, page in enumerate(chain(first_pages, pages)):
        page_id = schema.page_id(key, page_number)
        if page.redirect:
            name = Passage(f"{page_id}.0", page.title, "", file.source)
            yield schema.Record(name, next(numbers), redirect=page.redirect)
        for passage in split_page(page, file.source, page_id):
            number = next(numbers)
            yield schema.Record(passage, number, names if number == 0 else ())


def _may_pass(error: BaseException | None) -> bool:
    """Whether the system, not the file's content, was at fault. Parsers raise OSError without a number."""
    while error is not None:
        if isinstance(error, MemoryError | ImportError) or (isinstance(error, OSError) and error.errno):
            return True
        error = error.__cause__ or error.__context__
    return False


def _report(
    before: Mapping[str, FileEntry],
    manifest: Manifest,
    read: Mapping[str, DocumentFile],
    skipped: Sequence[Skipped],
    redirects: int,
) -> IndexReport:
    held_before = {key for key, entry in before.items() if entry.problem is None}
    held = {key for key, entry in manifest.files.items() if entry.problem is None}
    unreadable = [Skipped(e.source, e.problem) for e in manifest.files.values() if e.problem is not None]
    return IndexReport(
        added=len(held - held_before),
        changed=len(held & held_before & read.keys()),
        removed=len(held_before - manifest.files.keys()),
        unchanged=len(held - read.keys()),
        passages=manifest.passages - redirects,
        skipped=sorted([*skipped, *unreadable], key=lambda skip: skip.source),
    )
