"""Erasing deleted text from the disk. tantivy only marks it, but drops a segment that has nothing left."""

from collections.abc import Iterator
from itertools import groupby

from tantivy import Index, IndexWriter, Searcher

from weebill.search import schema
from weebill.search.manifest import Manifest
from weebill.search.storage import IndexFolder, Progress, reading

_LISTED_AT_ONCE = 200_000  # a wiki's dump has tens of millions of passages
_MOVED_IN_A_MOMENT = 10_000


def erase_deleted(index: Index, folder: IndexFolder, manifest: Manifest, say: Progress) -> None:
    """Moves all else out of the segments that hold deleted text, in one commit. No writer may be open."""
    segments = folder.segments()
    tainted = {place for place, segment in enumerate(segments) if segment.deleted}
    if not tainted:
        return
    if sum(segments[place].documents for place in tainted) > _MOVED_IN_A_MOMENT:
        say("Erasing deleted text from the index")
    index.reload()
    searcher = index.searcher()
    with schema.writing(index) as writer:
        for key, entry in manifest.files.items():
            for start in range(0, entry.passages, _LISTED_AT_ONCE):
                stop = min(start + _LISTED_AT_ONCE, entry.passages)
                with reading():
                    records = list(_records_in(tainted, searcher, key, start, stop))
                _move(writer, key, records)
        writer.commit()


def erase_their_vectors(index: Index, folder: IndexFolder) -> None:
    """Once `erase_deleted` has run."""
    if folder.vectors.exists():
        from weebill.search.vectors import erase_vectors  # NumPy is slow to import.

        index.reload()
        searcher = index.searcher()
        with folder.vectors_locked():
            erase_vectors(folder.vectors, lambda key: searcher.doc_freq("meaning", key) > 0)


def _records_in(
    segments: set[int], searcher: Searcher, key: str, start: int, stop: int
) -> Iterator[schema.Record]:
    for _, address in searcher.search(schema.numbered(key, start, stop), stop - start, count=False).hits:
        if address.segment_ord in segments:
            yield schema.read_record(searcher.doc(address))


def _move(writer: IndexWriter, key: str, records: list[schema.Record]) -> None:
    records.sort(key=lambda record: record.number)
    # Run by run, since the rest of the file may lie in a segment that can stay.
    for _, pairs in groupby(enumerate(records), lambda pair: pair[1].number - pair[0]):
        run = [record for _, record in pairs]
        writer.delete_documents_by_query(schema.numbered(key, run[0].number, run[-1].number + 1))
        for record in run:
            writer.add_document(schema.passage_document(record))
