"""What code can tell of a query beside the network's score."""

from collections.abc import Sequence

import numpy as np

from weebill.answer.tables.facts import one_hot
from weebill.answer.tables.meanings import Array
from weebill.answer.tables.query import Query, Result, clauses_of, is_year
from weebill.answer.tables.space import Filter, Space
from weebill.answer.tables.wording import value_of
from weebill.models.encoders import find_span
from weebill.search.readers.page import one_line
from weebill.search.tables.database import Database


def senseless(space: Space, filters: Sequence[Filter]) -> Array:
    """For each filter and head: whether it is a query that nobody means.

    It gives back the cell that it was given, counts the one row that a key names, adds up years unasked,
    adds a joined row many times, or shows another date than the one that is asked for by its name.
    """
    given = np.zeros((len(filters), len(space.columns)), bool)
    for at, each in enumerate(filters):
        for one, *others in clauses_of([space.conditions[number] for number in each]):
            is_one_cell = one.operand == "number" or (one.operand == "cells" and one.likeness == 1)
            given[at, space.columns.index(one.column)] |= is_one_cell and one.comparison == "=" and not others
    shown = one_hot(
        [space.columns.index(each.shown) if each.shown else -1 for each in space.heads], len(space.columns)
    )
    unaddable = [
        each
        for each in space.columns
        if each not in space.named
        and each.field.kind == "number"
        and is_year(each.field.low, each.field.high)
    ]
    unaddable += [each for each in space.columns if each.role == "joined"]
    adds = [
        each.measure in unaddable and each.operation.endswith(("sum", "sums", "mean")) for each in space.heads
    ]
    keys = np.array([not each.has_repeats for each in space.columns])
    counts_one = np.outer(given @ keys, [each.operation == "count" for each in space.heads])
    dates = [each for each in space.columns if each.is_stored and each.field.kind == "date"]
    asked = {each for each in dates if each in space.named}
    is_left = [bool(asked - {space.conditions[number].column for number in each}) for each in filters]
    is_other = [each.operation == "show" and each.shown in set(dates) - asked for each in space.heads]
    return np.asarray(given @ shown.T | np.array(adds) | counts_one | np.outer(is_left, is_other))


def signs_of(space: Space, query: Query) -> list[float]:
    """Whether the query leaves out a cell, a number or date, or a header that the question names.

    Then how like a word of the question the shown and the measured column are.
    """
    columns = query.columns
    used = {at for each in query.conditions for at in each.words}
    used.update(np.flatnonzero(space.spelt[[each in columns for each in space.columns]].any(axis=0)).tolist())
    cells = [each.words for each in space.mentions if each.is_whole]
    values = [
        *space.question.periods(True),
        *(each for each in space.question.numbers if not space.question.words[each.start].isalpha()),
    ]
    headers = [range(at, at + 1) for at in np.flatnonzero(space.spelt.any(axis=0))]
    likeness = np.maximum(space.spelt, space.alike).max(axis=1)
    shown, measure = (
        float(likeness[space.columns.index(each)]) if each and each.is_stored else 1.0
        for each in query.head[1:]
    )
    is_first = query.head.shown is space.columns[0]
    left = [float(any(used.isdisjoint(words) for words in each)) for each in (cells, values, headers)]
    return [*left, 1.0 if is_first else shown, measure]


def signs_of_result(space: Space, database: Database, query: Query, result: Result) -> list[float]:
    """Whether it shows cells, counts, has several values, has none, or has every row.

    Then, for one cell of a column that the question does not name, what the span reader marks in its row:
    that cell, another, or nothing.
    """
    operation, shown, _ = query.head
    marks = [0.0] * 3
    if operation == "show" and result.matched == 1 and result.rows and shown not in space.named:
        text = " ".join(each.quote for each in query.cite(database, query.used(database, result, 1)))
        span, cell = find_span(space.question.text, text), one_line(value_of(query, result))
        found = text[span.start : span.end].strip(" ;")
        marks[0 if found in cell or cell in found else 2 if span.odds < 0 else 1] = 1
    return [
        operation == "show",
        operation == "count",
        len({cell for cell, _ in result.rows}) > 1 and not operation.startswith("each") and query.limit == 1,
        not result.rows or not result.matched,
        result.matched == space.view.table.size,
        *marks,
    ]
