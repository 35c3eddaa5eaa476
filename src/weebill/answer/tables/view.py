"""What a query runs on: one table, or one with another joined to it by a shared key."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from weebill.search.tables.columns import Field
from weebill.search.tables.database import Database, StoredTable
from weebill.search.tables.dates import MONTH, YEAR
from weebill.search.tables.store import spaced_name
from weebill.search.words import terms

Role = Literal["own", "joined", "position", "month", "year"]

_SAMPLED_KEYS, _SHARED_KEYS = 200, 0.8


@dataclass(frozen=True, eq=False)
class ViewColumn:
    """A table's column, or one that follows from it: a row's position, or the month or year of a date."""

    field: Field
    role: Role
    table: StoredTable
    position: int
    text: str
    value: str
    """Both are SQL."""

    @cached_property
    def header(self) -> str:
        name, unit = self.field.name, self.field.unit
        return f"{name} ({unit})" if unit and unit not in name else name

    @property
    def is_stored(self) -> bool:
        return self.role in ("own", "joined")

    @property
    def has_repeats(self) -> bool:
        return self.field.distinct + self.field.blanks < self.table.size or self.role == "joined"


@dataclass(frozen=True, eq=False)
class View:
    table: StoredTable
    joined: StoredTable | None = None
    keys: tuple[int, int] = (0, 0)
    """The positions of the shared key. In the joined table no two rows have the same."""

    @property
    def sql(self) -> str:
        if not self.joined:
            return f"{self.table.sql} a"
        return f"{self.table.sql} a LEFT JOIN {self.joined.sql} b ON a.c{self.keys[0]} = b.c{self.keys[1]}"

    @property
    def tables(self) -> list[StoredTable]:
        return [self.table, self.joined] if self.joined else [self.table]

    @cached_property
    def columns(self) -> list[ViewColumn]:
        table, columns = self.table, _stored(self.table, "a", "own")
        if self.joined:
            columns += [each for each in _stored(self.joined, "b", "joined") if each.position != self.keys[1]]
        if date := next((each for each in columns if each.field.kind == "date"), None):
            units: dict[Role, int] = {"month": MONTH, "year": YEAR}
            for role, unit in units.items():
                value, field = (
                    f"NULLIF({date.value} / {unit} * {unit}, 0)",
                    date.field._replace(name=role, distinct=0),
                )
                columns.append(ViewColumn(field, role, date.table, date.position, value, value))
        order = Field("", None, "number", table.size, 0, 1, low=1, high=table.size)
        return [*columns, ViewColumn(order, "position", table, -1, "a.id", "a.id")]


def joined(database: Database, table: StoredTable, other: StoredTable) -> View | None:
    """By a column that names rows of the other table."""
    for key, unique in enumerate(other.fields):
        if unique.distinct < max(other.size, 2) or unique.kind == "date" or unique.decimals:
            continue
        for position, field in enumerate(table.fields):
            if field.kind != unique.kind or not _may_name(field, unique, other):
                continue
            sample = f"SELECT c{position} AS cell FROM {table.sql} WHERE cell != '' LIMIT {_SAMPLED_KEYS}"
            [(share,)] = database.rows(
                f"SELECT avg(cell IN (SELECT c{key} FROM {other.sql})) FROM ({sample})"
            )
            if (share or 0) >= _SHARED_KEYS:
                return View(table, other, (position, key))
    return None


def name_terms(names: Sequence[str]) -> set[str]:
    return set(terms(spaced_name(" ".join(names))))


def _may_name(field: Field, key: Field, table: StoredTable) -> bool:
    """Small numbers are among any table's IDs by chance, so for numbers the headers must agree too."""
    own = name_terms([field.name])
    if field.kind == "text":
        return field.distinct <= key.distinct / _SHARED_KEYS or field.name == key.name
    is_same = own == name_terms([key.name]) and (len(own) > 1 or field.distinct < key.distinct)
    return is_same or bool(own & name_terms([table.name, table.title]) - name_terms([key.name]))


def _stored(table: StoredTable, alias: str, role: Role) -> list[ViewColumn]:
    return [
        ViewColumn(field, role, table, position, f"{alias}.c{position}", f"{alias}.v{position}")
        for position, field in enumerate(table.fields)
    ]
