"""What code can tell of a query beside the network's score."""

from collections.abc import Sequence

import numpy as np

from weebill.answer.tables.query import Query, clauses_of, is_year
from weebill.answer.tables.space import Array, Filter, Space, one_hot


def senseless(space: Space, filters: Sequence[Filter]) -> Array:
    """For each filter and head: whether it is a query that nobody means.

    It gives back the cell that it was given, counts the one row that a key names, adds up years unasked,
    or adds a joined row many times.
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
    adds = [each.measure in unaddable and each.operation.endswith(("sum", "mean")) for each in space.heads]
    keys = np.array([not each.has_repeats for each in space.columns])
    counts_one = np.outer(given @ keys, [each.operation == "count" for each in space.heads])
    return np.asarray(given @ shown.T | np.array(adds) | counts_one)


def signs_of(space: Space, query: Query) -> list[float]:
    """Whether the query leaves out a cell, a number or date, or a header that the question names.

    Then how like a word of the question the shown and the measured column are.
    """
    columns = [*query.head[1:], *(each.column for each in query.conditions)]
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
