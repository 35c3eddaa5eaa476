"""The grammar of queries, and each one's SQL. Names are the store's own, and values are always bound."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Literal, NamedTuple, get_args

from weebill.answer.tables.view import View, ViewColumn
from weebill.kernel.episode import Citation
from weebill.search.tables.database import Database
from weebill.search.tables.dates import YEAR

Operand = Literal["cells", "number", "period", "row", "column", "nothing", "limit", "place"]
OPERANDS: tuple[Operand, ...] = get_args(Operand)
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
    "share_of_sum": Operation("total({measure}) * 100 / (SELECT total({measure}) FROM {view})"),
    "product": Operation("total({factor} * {measure})"),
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
    "spread_of_counts": Operation("count(*)", is_grouped=True),
    "spread_of_sums": Operation("total({measure})", is_grouped=True),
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
    """Cells' texts; a number; a period's first and last date; the condition that picks a row; another
    column; how many of the highest are wanted; or which place among them."""
    words: range = range(0)
    """Those of the question that it stands for."""
    likeness: float = 1.0
    """How much of the cells those words are."""
    is_guess: bool = False
    """The cells have another form of the word, as `France` is of `French`."""

    @property
    def is_on_order(self) -> bool:
        return self.operand in ("limit", "place")

    @property
    def other(self) -> ViewColumn | None:
        """The second column that it reads."""
        first = self.values[0] if self.values else None
        return first.column if isinstance(first, Condition) else first if self.operand == "column" else None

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
            case "column":
                return f"{column.value} {comparison} {values[0].value}", []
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
        return next((int(each.values[0]) for each in self.conditions if each.is_on_order), 1)

    @property
    def is_one_place(self) -> bool:
        """It wants the second highest, and not the two highest."""
        return any(each.operand == "place" for each in self.conditions)

    @property
    def has_alternatives(self) -> bool:
        return any(len(each) > 1 for each in self.clauses)

    @property
    def picks_one(self) -> bool:
        """It says which of the cells that the question names is meant, as in "Is A or B the larger?"."""
        return any(len(each) > 1 and each[0].column is self.head.shown for each in self.clauses)

    @property
    def columns(self) -> list[ViewColumn]:
        tested = [column for each in self.conditions for column in (each.column, each.other)]
        return list(filter(None, [*self.head[1:], *tested]))

    @property
    def clauses(self) -> list[list[Condition]]:
        return clauses_of(self.conditions)

    def run(self, database: Database) -> Result:
        (name, shown, measure), (rows, values) = self.head, self._rows()
        operation, value = OPERATIONS[name], measure.value if measure else "1"
        label = shown.text if shown else "NULL"
        factor = shown.value if shown and name == "product" else "1"
        figure = operation.figure.format(
            shown=label, measure=value, factor=factor, size=self.view.table.size, view=self.view.sql
        )
        if operation.is_grouped:
            order = f"2 {operation.order}, 1" if operation.order else "1"
            groups = database.rows(
                f"SELECT min({label}), round({figure}, 9), count(*), count({value}) {rows} AND {label} != '' "
                f"GROUP BY {label} COLLATE NOCASE ORDER BY {order}",
                values,
            )
            found = self._of_groups([group[:2] for group in groups if group[3]])
            return Result(
                found, sum(group[2] for group in groups), sum(group[2] - group[3] for group in groups)
            )
        [(total, matched, measured)] = database.rows(
            f"SELECT {figure or 0}, count(*), count({value} * {factor}) {rows}", values
        )
        if figure:
            is_known = total is not None and (measured >= 1 + (name == "spread") or not measure)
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

    def cite(self, database: Database, used: Sequence[tuple[int, int | None]]) -> list[Citation]:
        ids = zip(self.view.tables, zip(*used, strict=True), strict=False)
        return [each for table, rows in ids for each in database.cite(table, [row for row in rows if row])]

    def _of_groups(self, groups: list[tuple[Any, Any]]) -> list[tuple[Any, Any]]:
        figures = [figure for _, figure in groups]
        if self.head.operation.startswith("spread"):
            return [(None, max(figures) - min(figures))] if len(groups) > 1 else []
        if not OPERATIONS[self.head.operation].order:
            return groups
        places = list(dict.fromkeys(figures))[self.limit - 1 :][:1]
        kept = set(places if self.is_one_place else figures[: self.limit])
        return [group for group in groups if group[1] in kept]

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
        best = f"{value} AS best {rows} AND best IS NOT NULL ORDER BY best {operation.order}"
        if self.is_one_place:
            edge = f"= (SELECT DISTINCT {best} LIMIT 1 OFFSET {self.limit - 1})"
        else:
            edge = ">= (SELECT min" if is_falling else "<= (SELECT max"
            edge += f"(best) FROM (SELECT {best} LIMIT {self.limit}))"
        return f"{rows} AND {value} {edge} ORDER BY {value} {operation.order}, a.id", values * 2


def clauses_of(conditions: Sequence[Condition]) -> list[list[Condition]]:
    """A row must meet one condition of each. No cell equals two things, so those are alternatives."""
    clauses: dict[object, list[Condition]] = {}
    for each in conditions:
        if not each.is_on_order:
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
    heads += [Head(name, *pair) for name in ("gap", "product") for pair in combinations(numbers, 2)]
    heads += [Head(name, None, by) for name in ("sum", "mean", "spread", "share_of_sum") for by in numbers]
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
