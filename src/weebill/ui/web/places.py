"""The place that quotes were taken from. The index says where that is, never a path that a request names."""

from collections.abc import Sequence
from contextlib import closing
from typing import Any

from weebill.kernel.episode import Citation
from weebill.kernel.errors import WeebillError
from weebill.search.index import DocumentIndex
from weebill.search.source import Passage
from weebill.search.tables.database import Database, StoredTable
from weebill.ui.web.pdf_pictures import pictures_of

_SEARCHED, _READ_OF_A_PAGE, _LONGEST_QUERY = 20, 2000, 1000
_ROWS_AROUND, _ROWS_OF_A_PLACE = 3, 2000


def place_of(index: DocumentIndex, citations: Sequence[Citation], with_pictures: bool) -> dict[str, Any]:
    """The `text` around the first quote, the `table` whose rows they are, and a PDF's `pages`.

    Each is left out for a quote from the web, from other documents, or from text that has changed since.
    """
    try:
        index.refresh()
    except WeebillError:  # The index may be out of date, and the message has a path.
        return {}
    first, place = citations[0], dict[str, Any]()
    if table := _table(index, citations):
        place["table"] = table
    if passage := _holding(index, first):
        place["text"] = "\n\n".join(each.text for each in index.neighbours(passage))
    if place and with_pictures:
        for file in (each for each in index.discovered()[0] if each.source == first.source):
            place["pages"] = pictures_of(file.path, citations)
    return place


def _holding(index: DocumentIndex, citation: Citation) -> Passage | None:
    if not citation.quote.strip():
        return None
    return _best(citation, index.search(citation.quote[:_LONGEST_QUERY], _SEARCHED)) or _best(
        citation, index.page(citation.title or "", _READ_OF_A_PAGE)
    )


def _best(citation: Citation, passages: Sequence[Passage]) -> Passage | None:
    holding = [each for each in passages if each.source == citation.source and citation.quote in each.text]
    return min(holding, key=lambda each: each.location != citation.location, default=None)


def _table(index: DocumentIndex, citations: Sequence[Citation]) -> dict[str, Any] | None:
    source = citations[0].source
    if (file := index.tables.likeliest({}, [source]).get(source)) is None:
        return None
    with closing(Database({source: file})) as database:
        for table in database.tables:
            if cited := _cited_rows(database, table, citations):
                return _rows_around(database, table, cited)
    return None


def _cited_rows(database: Database, table: StoredTable, citations: Sequence[Citation]) -> set[int]:
    places = list({each.location or "" for each in citations})
    query = f"SELECT id FROM {table.sql} WHERE place IN ({', '.join('?' * len(places))}) LIMIT ?"
    ids = [row for (row,) in database.rows(query, [*places, _ROWS_OF_A_PLACE])]
    lines = {line for each in citations for line in each.quote.split("\n")}
    return {row for row, each in zip(ids, database.cite(table, ids), strict=True) if each.quote in lines}


def _rows_around(database: Database, table: StoredTable, cited: set[int]) -> dict[str, Any]:
    around = _ROWS_AROUND if len(cited) == 1 else 0
    ids = [row + step for row in cited for step in range(-around, around + 1)]
    cells = ", ".join(f"c{position}" for position in range(len(table.fields)))
    query = f"SELECT id, place, {cells} FROM {table.sql} WHERE id IN ({', '.join('?' * len(ids))})"
    return {
        "size": table.size,
        "columns": [{"name": each.name, "is_number": each.kind == "number"} for each in table.fields],
        "rows": [
            {"place": place, "cells": cells, "is_cited": row in cited}
            for row, place, *cells in sorted(database.rows(query, ids))
        ],
    }
