"""How passages are laid out as tantivy documents. A change needs a new `storage.FORMAT`."""

import hashlib
import json
import unicodedata
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from tantivy import Document, FieldType, Index, IndexWriter, Occur, Query, SchemaBuilder, Searcher

from weebill.io import well_formed
from weebill.search.source import Passage
from weebill.search.words import joined_words, spaced_words, stemmer

_REDIRECT_KEY = "redirect"
_LONGEST_NAME = 1000
_WRITER_BYTES = 128_000_000
_WRITER_THREADS = 1  # more cannot be fed by the one thread that reads the files
_to_json = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode

SCHEMA = (
    SchemaBuilder()
    # Searched by words. `body` has the title, the heading and the file's path as well as the text.
    .add_text_field("body", tokenizer_name="stems", index_option="freq")
    # Matched whole. Only a page's first passage has the two names.
    .add_text_field("file", tokenizer_name="raw", index_option="basic")
    .add_text_field("page", tokenizer_name="raw", index_option="basic")
    .add_text_field("page_name", tokenizer_name="raw", index_option="basic")
    .add_text_field("file_name", tokenizer_name="raw", index_option="basic")
    .add_unsigned_field("order", fast=True)
    .add_integer_field("meaning", indexed=True, fast=True)
    .add_bytes_field("stored", stored=True)
    .build()
)


class Record(NamedTuple):
    """All that a passage's document is made from, so that it can be made again without reading the file."""

    passage: Passage
    number: int
    """Its place among the file's passages, from 0."""
    file_names: tuple[str, ...] = ()
    """The names under which its page stands for the whole file."""
    redirect: str | None = None
    """The title that its own title leads to. It then has no text, and no search finds it."""

    @property
    def page_id(self) -> str:
        return self.passage.id.rpartition(".")[0]


def open_tantivy(folder: Path) -> Index:
    """The index in this folder, which is created if there is none."""
    index = Index(SCHEMA, str(folder))
    index.config_reader("manual")
    index.register_tokenizer("stems", stemmer())
    return index


@contextmanager
def writing(index: Index) -> Iterator[IndexWriter]:
    """Afterwards, whatever was not committed is dropped, and tantivy's threads and its own lock are gone."""
    writer = index.writer(_WRITER_BYTES, _WRITER_THREADS)
    try:
        yield writer
    finally:
        writer.wait_merging_threads()


def file_key(source: str) -> str:
    return hashlib.blake2b(source.encode(), digest_size=8).hexdigest()


def page_id(key: str, page_number: int) -> str:
    return f"{key}.{page_number}"


def name_key(name: str) -> str:
    """A title or file name without regard to letter case, spacing or Unicode form."""
    folded = " ".join(unicodedata.normalize("NFKC", name[:_LONGEST_NAME]).casefold().split())
    return well_formed(folded)


def meaning_key(passage: Passage) -> int:
    """The same for passages that get the same vectors."""
    embedded = f"{passage.title}\0{passage.heading or ''}\0{passage.text}".encode(errors="replace")
    return int.from_bytes(hashlib.blake2b(embedded, digest_size=8).digest()) >> 1


def holding(field: str, value: str | int) -> Query:
    return Query.term_query(SCHEMA, field, value, "basic")


def passage_document(record: Record) -> Document:
    passage = record.passage
    if record.redirect:
        return _redirect_document(record)
    file, page_number, place = passage.id.split(".")
    file_words = _describe_source(passage.source)[0]
    if page_number != "0":  # in every record of a collection, the name would only drown that word
        file_words = ""
    document = Document()
    text = f"{passage.title} {passage.heading or ''} {passage.text}"
    document.add_text("body", f"{file_words} {spaced_words(text)} {joined_words(text)}")
    document.add_integer("meaning", meaning_key(passage))
    document.add_text("file", file)
    document.add_text("page", f"{file}.{page_number}")
    if place == "0":
        document.add_text("page_name", name_key(passage.title))
    for name in record.file_names:
        document.add_text("file_name", name_key(name))
    return _stored_in(document, record)


def _redirect_document(record: Record) -> Document:
    document = Document()
    document.add_text("file", key_of(record.passage))
    document.add_text("page", _REDIRECT_KEY)
    document.add_text("page_name", name_key(record.passage.title))
    return _stored_in(document, record)


def _stored_in(document: Document, record: Record) -> Document:
    passage = record.passage
    # Breaks ties between equal scores: the earlier in its file the better, wherever the folder lies.
    document.add_unsigned("order", record.number << 32 | _describe_source(passage.source)[1])
    fields = [passage.id, passage.title, passage.text, passage.source]
    fields_and_place = [*fields, passage.location, passage.heading, passage.url, passage.modified]
    stored = _to_json([fields_and_place, record.number, record.file_names, record.redirect])
    document.add_bytes("stored", stored.encode(errors="replace"))
    return document


def read_record(document: Document) -> Record:
    fields, number, file_names, redirect = json.loads(document["stored"][0])
    return Record(Passage(*fields), number, tuple(file_names), redirect)


def numbered(key: str, start: int, stop: int) -> Query:
    """A file's records from one number up to another."""
    span = Query.range_query(SCHEMA, "order", FieldType.Unsigned, start << 32, (stop << 32) - 1)
    return Query.boolean_query([(Occur.Must, holding("file", key)), (Occur.Must, span)])


def key_of(passage: Passage) -> str:
    """Its file's key."""
    return passage.id.partition(".")[0]


def count_redirects(searcher: Searcher) -> int:
    """The manifest counts them among the passages."""
    found = searcher.search(holding("page", _REDIRECT_KEY), 1)
    return int(found.count)  # type: ignore[attr-defined]  # tantivy's stubs lack it


@lru_cache(maxsize=16)
def _describe_source(source: str) -> tuple[str, int]:
    return spaced_words(source), zlib.crc32(source.encode())
