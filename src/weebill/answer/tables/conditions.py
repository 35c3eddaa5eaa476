"""The conditions that a question's words allow on a view, and which rows meet each."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import permutations

from weebill.answer.tables.query import COMPARISONS, Condition, is_year
from weebill.answer.tables.question import Mention, Question
from weebill.answer.tables.view import View, ViewColumn
from weebill.search.tables.columns import Field
from weebill.search.tables.database import Database
from weebill.search.tables.dates import YEAR
from weebill.search.tables.numbers import read_number

_MOST_CONDITIONS, _MOST_MENTIONS, _MOST_ANCHORS, _LARGEST_LIMIT = 200, 16, 2, 25
_SAMPLED_ROWS, _ROWS_FOR_A_MENTION, _SCANS = 600, 100, 6


def conditions_of(
    database: Database,
    question: Question,
    mentions: Sequence[Mention],
    view: View,
    columns: Sequence[ViewColumn],
    named: Mapping[ViewColumn, range],
) -> tuple[dict[Condition, int], int]:
    """Each one's rows as the bits of a number, and all rows' bits. Of a long table they are a sample's.

    `named` are the columns whose header has words of the question, with the last run of those.
    """
    on_cells = list(_on_cells(mentions, columns))[:_MOST_MENTIONS]
    listed = [
        *on_cells,
        *(replace(each, comparison="!=") for each in on_cells),
        *_on_periods(question, columns),
        *_on_numbers(question, columns, named),
        *_without_words(database, view, named, on_cells),
        *_on_columns(columns, named),
    ][:_MOST_CONDITIONS]
    sample = _sample(database, view, listed)
    rows, everything = _rows_of(database, view, listed, sample)
    anchors = [each for each in on_cells if rows[each].bit_count() == 1][:_MOST_ANCHORS]
    # Each of these reads the whole table, so a long one has them only for a column that is named.
    compared = list(_on_rows(anchors, named if sample else columns, named))
    rows |= _rows_of(database, view, compared, sample)[0]
    return {each: bits for each, bits in rows.items() if bits or _may_be_empty(each, named)}, everything


def _on_cells(mentions: Sequence[Mention], columns: Sequence[ViewColumn]) -> Iterator[Condition]:
    places = {(each.table, each.position): each for each in columns if each.is_stored}
    for mention in sorted(mentions, key=lambda each: (-each.likeness, -len(each.words), each.words.start)):
        if column := places.get(mention.cells[0][:2]):
            texts = tuple(sorted({cell.text for cell in mention.cells}))
            yield Condition(column, "=", "cells", texts, mention.words, mention.likeness, mention.is_guess)


def _on_periods(question: Question, columns: Sequence[ViewColumn]) -> Iterator[Condition]:
    for column in (each for each in columns if each.is_stored and each.field.kind == "date"):
        periods = question.periods(bool(column.field.day_first))
        # In "from March to May 2024", the year is that of both.
        year = max((first // YEAR * YEAR for first, _ in periods.values()), default=0)
        if column.field.high < YEAR:
            periods = {words: (first % YEAR, last % YEAR) for words, (first, last) in periods.items()}
        else:
            periods = {w: (a, b) if a >= YEAR else (a + year, b + year) for w, (a, b) in periods.items()}
            for words, (value, unit) in question.numbers.items():
                if is_year(value, value) and not unit:
                    periods[words] = int(value) * YEAR, (int(value) + 1) * YEAR - 1
        for words, period in periods.items():
            yield from (Condition(column, each, "period", period, words) for each in COMPARISONS)


def _on_numbers(
    question: Question, columns: Sequence[ViewColumn], named: Collection[ViewColumn]
) -> Iterator[Condition]:
    numeric = [each for each in columns if each.field.kind == "number"]
    for words, (value, unit) in question.numbers.items():
        for column in numeric:
            field, is_small = column.field, value in range(1, _LARGEST_LIMIT + 1) and not unit
            if column.role == "position":
                yield from [Condition(column, "=", "number", (value,), words)] * is_small
                for operand in ("limit", "place") if is_small and value > 1 else ():
                    yield Condition(column, "=", operand, (value,), words)
                continue
            meant = _as_in(field, question.words[words.start], value)
            if column in named or field.low - abs(field.low) <= meant <= field.high + abs(field.high):
                yield from (Condition(column, each, "number", (meant,), words) for each in COMPARISONS)


def _as_in(field: Field, word: str, value: float) -> float:
    """Beside decimal commas, 1.200 is over a thousand. So is 1,200, unless the cells have three decimals."""
    if field.decimal_comma and ("." in word or field.decimals >= 3):
        own, usual = read_number(word, decimal_comma=True), read_number(word)
        if own and usual and usual.value:
            return round(value / usual.value * own.value, 9)
    return value


def _without_words(
    database: Database, view: View, named: Collection[ViewColumn], on_cells: Sequence[Condition]
) -> Iterator[Condition]:
    """A header can be the whole condition, as in "Which invoices are paid?"."""
    for column in (each for each in named if each.is_stored):
        field = column.field
        if field.blanks or (field.kind == "number" and field.low <= 0):
            yield from (Condition(column, each, "nothing") for each in ("=", "!="))
        if (
            field.kind == "text"
            and field.distinct <= 2
            and all(each.column is not column for each in on_cells)
        ):
            texts = f"SELECT DISTINCT {column.text} FROM {view.sql} WHERE {column.text} != '' "
            texts += f"LIMIT {field.distinct}"
            yield from (Condition(column, "=", "cells", text, likeness=0) for text in database.rows(texts))


def _on_columns(columns: Sequence[ViewColumn], named: Mapping[ViewColumn, range]) -> Iterator[Condition]:
    """More or less than another cell of the same row, as in "Which projects are over budget?"."""
    ordered = [each for each in columns if each.is_stored and each.field.kind != "text"]
    for column, other in permutations(ordered, 2):
        one, two = column.field, other.field
        is_alike = (one.kind, one.cell_unit) == (two.kind, two.cell_unit)
        if is_alike and other in named and max(one.low, two.low) <= min(one.high, two.high):
            yield from (Condition(column, each, "column", (other,), named[other]) for each in "<>")


def _on_rows(
    anchors: Sequence[Condition], columns: Collection[ViewColumn], named: Collection[ViewColumn]
) -> Iterator[Condition]:
    """More than, less than or the same as the row that a cell picks."""
    for anchor in anchors:
        for column in columns:
            if column is anchor.column or column.role in ("month", "year"):
                continue
            is_ordered = column.field.kind != "text" and (
                column in named or column.role == "position" or column.field.kind == "date"
            )
            for comparison in [*"<>" * is_ordered, *"=" * (column.has_repeats and column in named)]:
                yield Condition(column, comparison, "row", (anchor,), anchor.words, anchor.likeness)


def _may_be_empty(condition: Condition, named: Collection[ViewColumn]) -> bool:
    """That no row meets it can be the answer."""
    column = condition.column
    if condition.operand == "number" and condition.comparison == "=":
        return column in named or not (column.has_repeats or column.field.decimals)
    return condition.operand in ("number", "period")


def _sample(database: Database, view: View, conditions: Sequence[Condition]) -> list[int] | None:
    """Rows from all over a long table, and some of those that the question names."""
    size = view.table.size
    if size <= 2 * _SAMPLED_ROWS:
        return None
    ids = list(range(1, size + 1, size // _SAMPLED_ROWS | 1))
    for each in [each for each in conditions if each.comparison == "=" and each.column.is_stored][:_SCANS]:
        sql, values = each.sql(view)
        most = _ROWS_FOR_A_MENTION if each.column.has_repeats else 1
        ids += [
            row for (row,) in database.rows(f"SELECT a.id FROM {view.sql} WHERE {sql} LIMIT {most}", values)
        ]
    return ids


def _rows_of(
    database: Database, view: View, conditions: Sequence[Condition], sample: Sequence[int] | None
) -> tuple[dict[Condition, int], int]:
    parts = [each.sql(view) for each in conditions]
    tests = ", ".join(f"group_concat(coalesce({sql}, 0), '')" for sql, _ in [*parts, ("1", [])])
    values = [value for _, each in parts for value in each]
    where = " WHERE a.id IN (SELECT value FROM json_each(?))" if sample else ""
    [found] = database.rows(
        f"SELECT {tests} FROM {view.sql}{where}", values + [json.dumps(sample)] * bool(sample)
    )
    *bits, everything = (int(each, 2) for each in found)
    return dict(zip(conditions, bits, strict=True)), everything
