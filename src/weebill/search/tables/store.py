"""Writing the tables of one file into one SQLite file. Deleting that file erases them.

Table n is `t<n>`. It has `id`, `place`, each column's text `c<i>`, and `v<i>` for a number or a date.
`cells` finds the different texts of each column by their words.
"""

import errno
import json
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import count
from pathlib import Path

from weebill.io import atomic_file
from weebill.search.readers import Page, Table, limits
from weebill.search.readers.table import Column
from weebill.search.tables.columns import Field, has_decimal_commas, typed
from weebill.search.tables.layout import total_rows, with_group_labels
from weebill.search.words import spaced_words, stems, terms

MOST_TABLES, MOST_COLUMNS = 2000, 500
_MOST_WORDED = 20_000
"""A column with more different cells than this is matched by whole cells only."""
_LONGEST_CELL = 300

_SCHEMA = """
    PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA temp_store = MEMORY;
    CREATE TABLE tables (number INTEGER PRIMARY KEY, title, name, size, fields, totals);
    CREATE TABLE cells (number, position, key, terms, text, row);
"""
_INDEXES = """
    CREATE INDEX whole ON cells (key);
    CREATE INDEX worded ON cells (terms) WHERE terms IS NOT NULL;
"""


class TableFile:
    """Collects a file's tables page by page, and joins the pieces of each."""

    def __init__(self) -> None:
        self._pieces: dict[tuple[str, str, str], list[Table]] = {}
        self._cells = 0
        self.left_out: str | None = None
        """Why some tables can only be searched, if some can."""

    def add(self, page: Page) -> None:
        for table in page.tables:
            key = page.title, table.name, table.place
            self._cells += len(table.rows) * len(table.columns)
            if self._cells > limits.CELLS:  # A sum over a part of a table would be wrong.
                self._pieces.pop(key, None)
                self.left_out = f"past the limit of {limits.CELLS:,} cells"
            elif len(table.columns) > MOST_COLUMNS:
                self.left_out = f"past the limit of {MOST_COLUMNS:,} columns"
            elif key not in self._pieces and len(self._pieces) == MOST_TABLES:
                self.left_out = f"past the limit of {MOST_TABLES:,} tables"
            elif table.rows and table.columns:
                self._pieces.setdefault(key, []).append(table)

    def save(self, path: Path) -> str:
        """Returns the terms of the tables' names and headers. Raises OSError."""
        if not self._pieces:
            return ""
        path.parent.mkdir(mode=0o700, exist_ok=True)
        names: list[str] = []
        try:
            with atomic_file(path) as draft, closing(sqlite3.connect(draft.name)) as database:
                database.executescript(_SCHEMA)
                for number, ((title, name, _), pieces) in enumerate(self._pieces.items()):
                    fields = _write(database, number, title, pieces)
                    names += [title, name, *(field.name for field in fields)]
                database.executescript(_INDEXES)
        except sqlite3.OperationalError as error:
            code = errno.ENOSPC if error.sqlite_errorcode == sqlite3.SQLITE_FULL else errno.EIO
            raise OSError(code, os.strerror(code)) from error
        return " ".join(dict.fromkeys(term for name in names for term in terms(spaced_name(name)))) or "-"


def spaced_name(name: str) -> str:
    """`unit price` for `unit_price`, and `Unit Price` for `UnitPrice`."""
    pairs = zip(name, f" {name}", strict=False)
    return "".join(" " * (before.islower() and c.isupper()) + c for c, before in pairs).replace("_", " ")


def cell_key(text: str) -> str:
    """The same for `KX-4741-C` and `kx4741c`."""
    return spaced_words(text.replace("_", " ")).replace(" ", "")


def _write(database: sqlite3.Connection, number: int, title: str, pieces: Sequence[Table]) -> list[Field]:
    headers, columns = _whole(pieces)
    places = [row.place for piece in pieces for row in piece.rows]
    decimal_comma = has_decimal_commas(columns)
    types = [typed(header, cells, decimal_comma) for header, cells in zip(headers, columns, strict=True)]
    numeric = [(cells, t[1]) for cells, t in zip(columns, types, strict=True) if t[0].kind == "number"]
    totals = total_rows(columns, [list(map(values.get, cells)) for cells, values in numeric])
    total_places = [places[row] for row in sorted(totals)]
    if totals:
        places, *columns = (
            [c for row, c in enumerate(each) if row not in totals] for each in (places, *columns)
        )
        types = [typed(header, cells, decimal_comma) for header, cells in zip(headers, columns, strict=True)]
    # A gap among amounts means that there is none.
    if len(columns) > 1 and types[0][0].kind != "number" and (labels := with_group_labels(columns[0])):
        columns[0], types[0] = labels, typed(headers[0], labels, decimal_comma)
    fields = [field for field, _ in types]
    names = [f"c{position}" for position in range(len(fields))]
    names += [f"v{position} NUMERIC" for position, field in enumerate(fields) if field.kind != "text"]
    values = [map(t[1].get, cells) for cells, t in zip(columns, types, strict=True) if t[0].kind != "text"]
    database.execute(f"CREATE TABLE t{number} (id INTEGER PRIMARY KEY, place, {', '.join(names)})")
    database.executemany(
        f"INSERT INTO t{number} VALUES (?, ?{', ?' * len(names)})", zip(count(1), places, *columns, *values)
    )
    for position, (cells, (_, known)) in enumerate(zip(columns, types, strict=True)):
        if len(known) <= _MOST_WORDED:
            rows = ((number, position, *each) for each in _worded(cells) if each[2] not in known)
            database.executemany("INSERT INTO cells VALUES (?, ?, ?, ?, ?, ?)", rows)
    described = number, title, pieces[0].name, len(places), json.dumps(fields), json.dumps(total_places)
    database.execute("INSERT INTO tables VALUES (?, ?, ?, ?, ?, ?)", described)
    return fields


def _whole(pieces: Sequence[Table]) -> tuple[Sequence[Column], list[list[str]]]:
    """The headers, and the cells of each column."""
    first = pieces[0].columns
    if all(piece.columns == first for piece in pieces):
        rows = [row.cells for piece in pieces for row in piece.rows]
        return first, [[cells[position] for cells in rows] for position in range(len(first))]
    headers = list(dict.fromkeys(column for piece in pieces for column in piece.columns))[:MOST_COLUMNS]
    named = [dict(zip(piece.columns, row.cells, strict=True)) for piece in pieces for row in piece.rows]
    return headers, [[cells.get(header, "") for cells in named] for header in headers]


def _worded(cells: Sequence[str]) -> Iterator[tuple[str, str | None, str, int]]:
    """Each different cell's key, terms and text, and its first row."""
    first_rows = dict(zip(reversed(cells), range(len(cells), 0, -1), strict=True))
    for text, row in first_rows.items():
        words = spaced_words(text[:_LONGEST_CELL].replace("_", " "))
        if key := words.replace(" ", ""):
            yield key, f" {' '.join(stems(words))} " if len(first_rows) <= _MOST_WORDED else None, text, row
