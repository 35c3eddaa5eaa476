"""The grammar of queries, and each one's SQL. Names are the store's own, and values are always bound."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from weebill.answer.tables.view import View, ViewColumn
from weebill.search.tables.database import Database
from weebill.search.tables.dates import YEAR

Operand = Literal["cells", "number", "period", "row", "nothing", "limit"]
OPERANDS: tuple[Operand, ...] = ("cells", "number", "period", "row", "nothing", "limit")
COMPARISONS = ("=", "!=", ">", ">=", "<", "<=")


class Operation(NamedTuple):
    figure: str = ""
    """The SQL that sums up rows. Without it, rows are shown one by one."""
    order: str = ""
    """It keeps only what comes first in this order."""
    is_grouped: bool = False


OPERATIONS = {
    "show": Operation(),
    "highest": Operation(order="DESC"),
    "lowest": Operation(order="ASC"),
    "gap": Operation(),
    "count": Operation("count(*)"),
    "share": Operation("count(*) * 100.0 / {size}"),
    "distinct": Operation("count(DISTINCT lower(NULLIF({shown}, '')))"),
    "sum": Operation("total({measure})"),
    "mean": Operation("avg({measure})"),
    "spread": Operation("max({measure}) - min({measure})"),
    "commonest": Operation("count(*)", "DESC", True),
    "rarest": Operation("count(*)", "ASC", True),
    "highest_sum": Operation("total({measure})", "DESC", True),
    "lowest_sum": Operation("total({measure})", "ASC", True),
    "highest_mean": Operation("avg({measure})", "DESC", True),
    "lowest_mean": Operation("avg({measure})", "ASC", True),
    "each_count": Operation("count(*)", is_grouped=True),
    "each_sum": Operation("total({measure})", is_grouped=True),
    "each_mean": Operation("avg({measure})", is_grouped=True),
}


@dataclass(frozen=True)
class Condition:
    column: ViewColumn
    comparison: str
    operand: Operand
    values: tuple[Any, ...] = ()
    """Cells' texts; a number; a period's first and last date; the condition that picks a row; or a limit."""
    words: range = range(0)
    """Those of the question that it stands for."""
    likeness: float = 1.0
    """How much of the cells those words are."""

    def sql(self, view: View) -> tuple[str, list[Any]]:
        column, comparison, values = self.column, self.comparison, list(self.values)
        negation = "NOT " * (comparison == "!=")
        match self.operand:
            case "cells":
                return f"{column.text} {negation}IN (SELECT value FROM json_each(?))", [json.dumps(values)]
            case "number":
                return f"{column.value} {comparison} ?", values
            case "period":
                date = column.value if values[0] >= YEAR else f"{column.value} % {YEAR}"
                if comparison in ("=", "!="):
                    return f"{date} {negation}BETWEEN ? AND ?", values
                return f"{date} {comparison} ?", [values[comparison in (">", "<=")]]
            case "row":
                anchor, values = values[0].sql(view)
                own = column.text if column.field.kind == "text" else column.value
                return (
                    f"({own} {comparison} (SELECT {own} FROM {view.sql} WHERE {anchor}) AND NOT {anchor})",
                    values * 2,
                )
            case "nothing":
                empty = (
                    f"coalesce({column.text}, '') = ''"
                    if column.field.kind == "text"
                    else f"coalesce({column.value}, 0) = 0"
                )
                return f"{negation}({empty})", []
        return "1", []


class Head(NamedTuple):
    """What is done with the rows."""

    operation: str
    shown: ViewColumn | None = None
    measure: ViewColumn | None = None


class Result(NamedTuple):
    rows: Sequence[tuple[Any, Any]]
    """A cell or a group, and the figure that goes with it. Either may be None."""
    matched: int
    """How many rows meet the conditions."""
    unmeasured: int = 0
    """How many of those have no number or date to go by."""


@dataclass(frozen=True)
class Query:
    view: View
    conditions: tuple[Condition, ...]
    head: Head

    @property
    def limit(self) -> int:
        return next((int(each.values[0]) for each in self.conditions if each.operand == "limit"), 1)

    @property
    def clauses(self) -> list[list[Condition]]:
        return clauses_of(self.conditions)

    def run(self, database: Database) -> Result:
        (name, shown, measure), (rows, values) = self.head, self._rows()
        operation, value = OPERATIONS[name], measure.value if measure else "1"
        label = shown.text if shown else "NULL"
        figure = operation.figure.format(shown=label, measure=value, size=self.view.table.size)
        if operation.is_grouped:
            order = f"2 {operation.order}, 1" if operation.order else "1"
            groups = database.rows(
                f"SELECT min({label}), round({figure}, 9), count(*), count({value}) {rows} AND {label} != '' "
                f"GROUP BY {label} COLLATE NOCASE ORDER BY {order}",
                values,
            )
            found = [group[:2] for group in groups if group[3]]
            if operation.order:
                found = [
                    group
                    for at, group in enumerate(found)
                    if at < self.limit or group[1] == found[self.limit - 1][1]
                ]
            return Result(
                found, sum(group[2] for group in groups), sum(group[2] - group[3] for group in groups)
            )
        [(total, matched, measured)] = database.rows(
            f"SELECT {figure or 0}, count(*), count({value}) {rows}", values
        )
        if figure:
            is_known = measured >= 1 + (name == "spread") or not measure
            return Result([(None, total)] if is_known else [], matched, matched - measured)
        pair = f"{label}, {measure.text if measure else 'NULL'}"
        if name == "gap" and shown:
            pair = f"NULL, abs({shown.value} - {value})"
        kept, values = self._kept()
        found = [
            row
            for row in database.rows(f"SELECT {pair} {kept}", values)
            if row[name == "gap"] not in ("", None)
        ]
        return Result(found, matched, matched - measured)

    def used(self, database: Database, result: Result, most: int) -> list[tuple[int, int | None]]:
        """The ids of the first rows that the result rests on, in the table and in the joined one."""
        operation, (rows, values) = OPERATIONS[self.head.operation], self._kept()
        if operation.is_grouped and operation.order and self.head.shown:
            rows += f" AND {self.head.shown.text} COLLATE NOCASE IN (SELECT value FROM json_each(?))"
            values.append(json.dumps([label for label, _ in result.rows]))
        return database.rows(
            f"SELECT a.id, {'b.id' if self.view.joined else 'NULL'} {rows} LIMIT {most}", values
        )

    def _rows(self) -> tuple[str, list[Any]]:
        parts = [[each.sql(self.view) for each in clause] for clause in self.clauses]
        where = " AND ".join(f"({' OR '.join(sql for sql, _ in clause)})" for clause in parts) or "1"
        return f"FROM {self.view.sql} WHERE {where}", [
            value for clause in parts for _, each in clause for value in each
        ]

    def _kept(self) -> tuple[str, list[Any]]:
        """Rows that tie for the last place are all kept."""
        (rows, values), operation = self._rows(), OPERATIONS[self.head.operation]
        if operation.figure or not operation.order or not self.head.measure:
            return rows, values
        value, is_falling = self.head.measure.value, operation.order == "DESC"
        best = f"SELECT {value} AS best {rows} AND best IS NOT NULL "
        best += f"ORDER BY best {operation.order} LIMIT {self.limit}"
        edge = (
            f">= (SELECT min(best) FROM ({best}))" if is_falling else f"<= (SELECT max(best) FROM ({best}))"
        )
        return f"{rows} AND {value} {edge} ORDER BY {value} {operation.order}, a.id", values * 2


def clauses_of(conditions: Sequence[Condition]) -> list[list[Condition]]:
    """A row must meet one condition of each. No cell equals two things, so those are alternatives."""
    clauses: dict[object, list[Condition]] = {}
    for each in conditions:
        if each.operand != "limit":
            clauses.setdefault(each.column if each.comparison == "=" else each, []).append(each)
    return list(clauses.values())


def heads_of(columns: Sequence[ViewColumn]) -> list[Head]:
    """All that the columns' types allow."""
    shown = [each for each in columns if each.role != "position"]
    ordered = [each for each in columns if each.field.kind != "text" and each.role not in ("month", "year")]
    numbers = [each for each in shown if each.field.kind == "number"]
    groups = [each for each in shown if each.has_repeats]
    heads = [Head("count"), Head("share")]
    heads += [Head("show", each) for each in shown]
    heads += [Head(name, each, by) for name in ("highest", "lowest") for each in shown for by in ordered]
    heads += [Head("gap", each, by) for at, each in enumerate(numbers) for by in numbers[at + 1 :]]
    heads += [Head(name, None, by) for name in ("sum", "mean", "spread") for by in numbers]
    heads += [Head("distinct", each) for each in groups]
    for name, operation in OPERATIONS.items():
        if operation.is_grouped and "measure" in operation.figure:
            heads += [
                Head(name, each, by)
                for each in groups
                if each not in numbers or _is_year(each)
                for by in numbers
                if by is not each
            ]
        elif operation.is_grouped:
            heads += [Head(name, each) for each in groups]
    return heads


def is_year(low: float, high: float) -> bool:
    return 1500 <= low <= high < 2100 and not (low % 1 or high % 1)


def _is_year(column: ViewColumn) -> bool:
    return is_year(column.field.low, column.field.high)
