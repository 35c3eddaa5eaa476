"""Asking one snapshot of an index. Queries are built from terms: no text ever reaches a query parser."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby, islice

from tantivy import DocAddress, Occur, Order, Query, Searcher

from weebill.search import schema, spelling
from weebill.search.ranking import named_title
from weebill.search.source import Passage
from weebill.search.spelling import IsWord
from weebill.search.words import content_terms, joined_words, stems, terms

FEWEST_CANDIDATES = 30
MOST_QUERY_TERMS = 64
NEIGHBOURS = 50
"""On each side."""
# Sums of the same term scores differ in their last bits from one segment layout to another.
_SCORE_DIGITS = 3
_MOST_REDIRECTS = 3
# Every row of a long table ties on its headers. Past this many, which of them come first is left open.
_MOST_TIES = 5000


def search(searcher: Searcher, text: str, limit: int, is_word: IsWord) -> list[Passage]:
    wanted = _query_terms(searcher, text, is_word)
    limit = min(limit, searcher.num_docs)  # tantivy sets memory aside for all of it
    if not wanted or limit < 1:
        return []
    # Chosen on train questions: scoring titles and headings apart from the text found less.
    clauses = [(Occur.Should, Query.term_query(schema.SCHEMA, "body", term, "freq")) for term in wanted]
    words, hits = terms(text), []
    for score, address in _best_hits(searcher, Query.boolean_query(clauses), max(limit, FEWEST_CANDIDATES)):
        passage = _record(searcher, address).passage
        score += sum(rarity(searcher, named_title(words, passage)).values())
        hits.append(replace(passage, score=round(score, _SCORE_DIGITS)))
    return sorted(hits, key=lambda hit: -hit.score)[:limit]


def respelled(searcher: Searcher, text: str, is_word: IsWord) -> str:
    def text_with(term: str) -> str:
        passages = [record.passage for record in _in_order(searcher, "body", term, 1)]
        return " ".join(f"{each.title} {each.heading or ''} {each.text}" for each in passages)

    return spelling.respelled(text, partial(searcher.doc_freq, "body"), is_word, text_with)


def page(searcher: Searcher, title: str, limit: int | None = None) -> list[Passage]:
    for _ in range(1 + _MOST_REDIRECTS):
        chosen = _opening(searcher, title)
        if chosen is None:
            break
        if not chosen.redirect:
            return [record.passage for record in _in_order(searcher, "page", chosen.page_id, limit)]
        title = chosen.redirect
    return []


def neighbours(searcher: Searcher, passage: Passage) -> list[Passage]:
    """Of a long section, such as a table, the passages nearest to this one."""
    opening = _in_order(searcher, "page", passage.id.rpartition(".")[0], 1)
    if not opening:
        return [passage]
    number = opening[0].number + int(passage.id.rpartition(".")[2])
    near = schema.numbered(schema.key_of(passage), max(number - NEIGHBOURS, 0), number + NEIGHBOURS + 1)
    records = [_record(searcher, address) for _, address in searcher.search(near, 2 * NEIGHBOURS + 1).hits]
    records.sort(key=lambda record: record.number)
    for _, run in groupby(records, lambda record: (record.page_id, record.passage.heading)):
        section = [record.passage for record in run]
        if any((each.id, each.text) == (passage.id, passage.text) for each in section):
            return section
    return [passage]  # Its file has changed since it was found.


def with_meaning_keys(searcher: Searcher, keys: Sequence[int], limit: int) -> list[Passage]:
    """In the order of the keys."""
    records = (record for key in keys for record in _in_order(searcher, "meaning", key, limit))
    return [record.passage for record in islice(records, min(limit, searcher.num_docs))]


def wanted_among(
    file: str, numbers: range, is_wanted: Callable[[int], bool], searcher: Searcher
) -> tuple[Searcher, list[DocAddress]]:
    """Of some of a file's passages, where those are whose meaning key is wanted."""
    query = schema.numbered(file, numbers.start, numbers.stop)
    hits = searcher.search(query, len(numbers), count=False, order_by_field="order", order=Order.Asc).hits
    addresses = [address for _, address in hits]
    keys = searcher.fast_field_values("meaning", addresses)
    pairs = zip(keys, addresses, strict=True)
    return searcher, [address for key, address in pairs if key is not None and is_wanted(int(key))]


def passages_at(searcher: Searcher, addresses: Sequence[DocAddress]) -> list[Passage]:
    return [_record(searcher, address).passage for address in addresses]


def every_passage(searcher: Searcher) -> list[Passage]:
    """In an order that no rebuild changes."""
    hits = searcher.search(Query.all_query(), searcher.num_docs or 1, count=False).hits
    records = [record for _, address in hits if not (record := _record(searcher, address)).redirect]
    return [each.passage for each in sorted(records, key=lambda each: (each.passage.source, each.number))]


def rarity(searcher: Searcher, terms: Sequence[str]) -> dict[str, float]:
    passages = searcher.num_docs
    # Deleted passages count towards a term's frequency if a full disk has kept them from being erased.
    holders = {term: min(searcher.doc_freq("body", term), passages) for term in terms}
    return {term: math.log(1 + (passages - n + 0.5) / (n + 0.5)) for term, n in holders.items()}


def _opening(searcher: Searcher, title: str) -> schema.Record | None:
    name = schema.name_key(title)
    if not name:
        return None
    openings = _in_order(searcher, "page_name", name, 20) or _in_order(searcher, "file_name", name, 1)
    # "Red Dwarf" and "Red dwarf" may both be pages, and "RED DWARF" a redirect.
    return min(
        openings, key=lambda each: (each.passage.title != title.strip(), bool(each.redirect)), default=None
    )


def _query_terms(searcher: Searcher, text: str, is_word: IsWord) -> list[str]:
    """Of a very long query, only the rarest terms that the index knows."""
    others = spelling.other_spellings(text, partial(searcher.doc_freq, "body"), is_word)
    wanted = list(dict.fromkeys([*content_terms(text), *stems(joined_words(text)), *others]))
    if len(wanted) <= MOST_QUERY_TERMS:
        return wanted
    known = [(holders, term) for term in wanted if (holders := searcher.doc_freq("body", term))]
    return [term for _, term in sorted(known)[:MOST_QUERY_TERMS]]


def _best_hits(searcher: Searcher, query: Query, limit: int) -> list[tuple[float, DocAddress]]:
    """tantivy breaks ties by segment layout, which varies. So fetch past the last tie and sort here."""
    fetch = limit + 8
    while True:
        found = searcher.search(query, fetch, count=False).hits
        hits = [(round(score, _SCORE_DIGITS), address) for score, address in found]
        if len(hits) < fetch or fetch > _MOST_TIES or hits[-1][0] < hits[limit - 1][0]:
            break
        fetch = min(fetch * 16, searcher.num_docs + 1)
    orders = searcher.fast_field_values("order", [address for _, address in hits])
    ranked = sorted(zip(hits, orders, strict=True), key=lambda pair: (-pair[0][0], pair[1]))
    return [hit for hit, _ in ranked[:limit]]


def _in_order(
    searcher: Searcher, field: str, value: str | int, limit: int | None = None
) -> list[schema.Record]:
    holders = searcher.doc_freq(field, value)
    wanted = holders if limit is None else min(limit, holders)
    if wanted < 1:
        return []
    query = schema.holding(field, value)
    hits = searcher.search(query, wanted, count=False, order_by_field="order", order=Order.Asc).hits
    return [_record(searcher, address) for _, address in hits]


def _record(searcher: Searcher, address: DocAddress) -> schema.Record:
    return schema.read_record(searcher.doc(address))
