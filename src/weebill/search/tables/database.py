"""Reading stored tables. A query can change nothing, reach no file, and run only for a limited time."""

import json
import math
import sqlite3
import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from weebill.kernel import stopping
from weebill.kernel.episode import Citation
from weebill.kernel.errors import OutageError
from weebill.search.readers.table import Column, Table, TableRow
from weebill.search.tables.columns import Field

MOST_FILES = 8
"""SQLite attaches at most 10."""
MOST_ROWS = 50_000
MOST_SECONDS = 20.0
"""Both are for one query."""
_STEPS_BETWEEN_CHECKS = 200_000
_READING = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION)


class TooSlowError(Exception):
    """The time for queries ran out."""


@dataclass(frozen=True, eq=False)
class StoredTable:
    sql: str
    """Its name in a query."""
    source: str
    title: str
    name: str
    size: int
    fields: Sequence[Field]
    totals: Sequence[str]
    """The places of the rows that were left out because they add up others."""


class Cell(NamedTuple):
    """One of the different texts in a column."""

    table: StoredTable
    position: int
    key: str
    terms: Sequence[str]
    text: str
    row: int
    """The first that has it."""


class Database:
    """The tables of a few files, for one thread."""

    def __init__(self, files: Mapping[str, Path], seconds: float = math.inf) -> None:
        """`files` are by the name that a citation gives. `seconds` are for all queries together."""
        self._connection = connection = sqlite3.connect(":memory:", uri=True)
        self._deadline = self._last_deadline = time.monotonic() + seconds
        self._files: list[dict[int, StoredTable]] = []
        connection.execute("PRAGMA temp_store = MEMORY")  # Else sorting would leave cells in a shared folder.
        for source, path in files.items():
            schema = f"f{len(self._files)}"
            try:
                connection.execute(f"ATTACH ? AS {schema}", [f"{path.as_uri()}?mode=ro&immutable=1"])
            except sqlite3.OperationalError:  # Another process has just found that its file is gone.
                continue
            self._files.append(
                {
                    row[0]: _described(schema, source, *row)
                    for row in self.rows(f"SELECT * FROM {schema}.tables")
                }
            )
        connection.execute("SELECT * FROM json_each(0)")  # Its first use counts as a write.
        connection.set_authorizer(
            lambda action, *_: sqlite3.SQLITE_OK if action in _READING else sqlite3.SQLITE_DENY
        )
        connection.set_progress_handler(lambda: time.monotonic() > self._deadline, _STEPS_BETWEEN_CHECKS)

    @property
    def tables(self) -> list[StoredTable]:
        return [table for file in self._files for table in file.values()]

    def keep_to(self, tables: Collection[StoredTable]) -> None:
        self._files = [{n: each for n, each in file.items() if each in tables} for file in self._files]

    def rows(self, sql: str, values: Sequence[object] = ()) -> list[tuple[Any, ...]]:
        """At most `MOST_ROWS`. Raises TooSlowError."""
        stopping.check()
        self._deadline = min(time.monotonic() + MOST_SECONDS, self._last_deadline)
        try:
            return self._connection.execute(sql, values).fetchmany(MOST_ROWS)
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_INTERRUPT:
                raise TooSlowError from error
            raise OutageError(f"The query on a table failed: {error}.") from error

    def cells(self, keys: Collection[str], beginnings: Collection[str]) -> list[Cell]:
        """Those with one of the keys, and then those with a term that has one of the beginnings."""
        whole = f"key IN ({', '.join('?' * len(keys))})"
        # Not `0`, for which SQLite finds no way to use the index that it is told to.
        partly = " OR ".join(["instr(terms, ?)"] * len(beginnings)) or "terms = ''"
        found = []
        for number, tables in enumerate(self._files):
            rows = self.rows(
                f"SELECT * FROM f{number}.cells WHERE {whole} UNION ALL SELECT * FROM f{number}.cells "
                f"INDEXED BY worded WHERE terms IS NOT NULL AND ({partly}) AND NOT {whole}",
                [*keys, *(f" {each}" for each in beginnings), *keys],
            )
            found += [
                Cell(tables[n], at, key, (terms or "").split(), text, row)
                for n, at, key, terms, text, row in rows
                if n in tables
            ]
        return found

    def cite(self, table: StoredTable, ids: Sequence[int]) -> list[Citation]:
        """The rows as a search shows them."""
        cells = ", ".join(f"c{position}" for position in range(len(table.fields)))
        found = self.rows(
            f"SELECT id, place, {cells} FROM {table.sql} WHERE id IN ({', '.join('?' * len(ids))})", ids
        )
        rows = [TableRow(row[2:], row[1]) for row in sorted(found, key=lambda row: ids.index(row[0]))]
        texts = Table(table.name, "", [Column(each.name, each.unit) for each in table.fields], rows).texts()
        heading = table.name if table.name not in ("", table.title) else None
        return [
            Citation(
                source=table.source,
                location=row.place or None,
                quote=text,
                title=table.title,
                heading=heading,
            )
            for row, text in zip(rows, texts, strict=True)
        ]

    def close(self) -> None:
        self._connection.close()


def _described(
    schema: str, source: str, number: int, title: str, name: str, size: int, fields: str, totals: str
) -> StoredTable:
    typed = [Field(*each) for each in json.loads(fields)]
    return StoredTable(f"{schema}.t{number}", source, title, name, size, typed, json.loads(totals))
