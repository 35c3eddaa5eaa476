"""A space of queries, described in numbers for the network."""

import math
from collections.abc import Sequence
from functools import reduce
from operator import and_, or_

import numpy as np

from weebill.answer.tables.meanings import WIDTH, Array, in_context, meaning
from weebill.answer.tables.query import (
    COMPARISONS,
    OPERANDS,
    OPERATIONS,
    Condition,
    clauses_of,
    is_year,
)
from weebill.answer.tables.space import Filter, Space, spelt_in
from weebill.answer.tables.view import name_terms

_SIZES, _CONDITION_FACTS, _OPENING_WORDS = 5, 34, 3


def describe(space: Space) -> dict[str, Array]:
    """The words, columns, conditions and heads."""
    question, place = space.question, {column: at for at, column in enumerate(space.columns)}
    conditions, heads, words = space.conditions, space.heads, len(question.words)
    names = {name: at for at, name in enumerate(OPERATIONS)}
    described = {
        "states": in_context(tuple(question.spoken)),
        "word_facts": _word_facts(space),
        "spelt": space.spelt,
        "alike": space.alike,
        "headers": np.stack([meaning(each.header) for each in space.columns]),
        "cells": space.typical,
        "column_facts": np.array([_column_facts(space, at) for at in range(len(space.columns))]),
        "spans": np.array([[at in each.words for at in range(words)] for each in conditions]).reshape(
            -1, words
        ),
        "condition_facts": np.array(
            [_condition_facts(space, each, place[each.column]) for each in conditions]
        ).reshape(-1, _CONDITION_FACTS),
        "unnamed_cells": np.array(
            [
                meaning(each.values[0] if each.operand == "cells" and not each.words else "")
                for each in conditions
            ]
        ).reshape(-1, WIDTH),
        "condition_columns": one_hot([place[each.column] for each in conditions], len(place)),
        "other_columns": one_hot(
            [place[each.other] if each.other else -1 for each in conditions], len(place)
        ),
        "comparisons": one_hot([COMPARISONS.index(each.comparison) for each in conditions], len(COMPARISONS)),
        "operations": one_hot([names[each.operation] for each in heads], len(names)),
        "shown": one_hot([place[each.shown] if each.shown else -1 for each in heads], len(place)),
        "measures": one_hot([place[each.measure] if each.measure else -1 for each in heads], len(place)),
    }
    return {name: each.astype(np.float32) for name, each in described.items()}


def describe_filters(space: Space, filters: Sequence[Filter]) -> dict[str, Array]:
    members = np.zeros((len(filters), len(space.conditions)), np.float32)
    for at, each in enumerate(filters):
        members[at, list(each)] = 1
    return {
        "members": members,
        "filter_facts": np.array([_filter_facts(space, each) for each in filters], np.float32),
    }


def _word_facts(space: Space) -> Array:
    question, table = space.question, space.view.table
    runs = [
        list(question.numbers),
        list(question.periods(True)),
        [each.words for each in space.mentions if each.is_whole],
        [each.words for each in space.mentions if not each.is_whole],
    ]
    facts = [[any(at in words for words in each) for at in range(len(question.words))] for each in runs]
    facts.append([at > 0 and word[0].isupper() for at, word in enumerate(question.words)])
    facts.append([any(map(str.isdigit, word)) for word in question.words])
    title = spelt_in(question, name_terms([table.title, table.name]))
    other = spelt_in(
        question, name_terms([name for each in space.view.tables[1:] for name in (each.title, each.name)])
    )
    closest = [each.max(axis=0) for each in (space.spelt, space.alike, space.kindred)]
    return np.array([*facts, np.maximum(title, other), *closest]).T


def _column_facts(space: Space, at: int) -> list[float]:
    column, spelt, alike = space.columns[at], space.spelt, space.alike
    field, own = column.field, name_terms([column.header])
    texts = [each for each in space.columns if each.field.kind == "text"]
    numbers = [each for each in space.columns if each.field.kind == "number" and each.is_stored]
    first = int(spelt[at].argmax())
    asked = {term for word in space.question.terms for term in word}
    cells, kindred = space.cells[column], space.kindred
    is_ordered = field.kind != "text" and len(cells) > 2
    return [
        *(field.kind == kind for kind in ("text", "number", "date")),
        *(column.role == role for role in ("position", "month", "year")),
        at == 0,
        texts[:1] == [column],
        numbers == [column],
        [each for each in space.columns if not each.has_repeats and not each.field.decimals][:1] == [column],
        bool(own & name_terms([column.table.name, column.table.title])),
        column.has_repeats,
        field.distinct / column.table.size,
        field.distinct <= 2,
        field.blanks / column.table.size,
        math.log1p(field.length) / 3,
        field.kind == "number" and is_year(field.low, field.high),
        field.kind == "number" and abs(field.high - field.low + 1 - column.table.size) <= 2,
        field.decimals > 0,
        field.cell_unit == ":",
        bool(field.cell_unit),
        not own,
        spelt[at].any(),
        len(own & asked) / max(len(own), 1),
        bool(own) and own <= asked,
        spelt[at].any() and spelt[at].sum() == spelt.sum(axis=1).max(),
        spelt[at].any() and not spelt[:, :first].any(),
        spelt[at].any() and first <= 2,
        any((spelt[at] <= other).all() and spelt[at].sum() < other.sum() for other in spelt)
        and spelt[at].any(),
        alike[at].max(),
        (alike[at] * (alike[at] == alike.max(axis=0))).max(),
        alike[at, :_OPENING_WORDS].max(),
        kindred[at].max(),
        kindred[at, :_OPENING_WORDS].max(),
        (kindred[at] - kindred.max(axis=0))[:_OPENING_WORDS].mean() * 4,
        is_ordered and cells == sorted(cells),
        is_ordered and cells == sorted(cells, reverse=True),
        field.kind == "number" and field.low == 1,
        field.kind == "number" and math.log10(1 + abs(field.high)) / 4,
        field.kind == "text" and all(any(map(str.isdigit, each)) for each in cells if each),
        any(each.column is column and each.operand == "cells" and each.words for each in space.conditions),
        any(
            each.column is column and each.operand == "cells" and each.likeness == 1
            for each in space.conditions
        ),
    ]


def _condition_facts(space: Space, condition: Condition, column: int) -> list[float]:
    words, field, spelt = condition.words, condition.column.field, space.spelt[column]
    number = space.question.numbers.get(words) if condition.operand == "number" else None
    start, stop, others = words.start, words.stop, [each.words for each in space.mentions]
    others += space.question.periods(True)
    rival = condition.other if condition.operand == "column" else None
    highs = sorted(abs(each.field.high) for each in (condition.column, rival) if each)
    return [
        *(condition.operand == each for each in OPERANDS),
        *_size(space, space.rows[condition]),
        condition.likeness,
        condition.likeness == 1,
        condition.is_guess,
        bool(rival and abs(rival.position - condition.column.position) == 1),
        highs[0] / (highs[-1] or 1) if rival else 0,
        bool(words and spelt[:start].any()),
        bool(number and math.log10(1 + abs(number.value)) - math.log10(1 + abs(field.high)) < -1),
        bool(words and space.question.words[start][0].isupper()),
        condition.operand == "cells" and len(condition.values) > 1,
        len(words) > 1,
        not words,
        any(set(words) < set(each) for each in others),
        any(at in space.question.content for at in words),
        bool(number and field.low <= number.value <= field.high),
        bool(number and is_year(number.value, number.value)),
        bool(number and number.unit and number.unit in f"{field.cell_unit} {field.name} {field.unit}"),
        bool(words and space.spelt[:, start:stop].any()),
        bool(words and spelt[max(start - 1, 0) : start].any()),
        bool(words and spelt[max(start - 4, 0) : start].any()),
        bool(words and spelt[stop : stop + 1].any()),
        bool(words and spelt[stop : stop + 3].any()),
    ]


def _filter_facts(space: Space, numbers: Filter) -> list[float]:
    conditions = [space.conditions[at] for at in numbers]
    clauses = clauses_of(conditions)
    rows = reduce(and_, (reduce(or_, map(space.rows.__getitem__, each)) for each in clauses), space.all_rows)
    bounded = [each.column for each in conditions if each.comparison[0] in "<>"]
    return [
        *_size(space, rows),
        *(min(len(conditions), 3) == count for count in range(4)),
        any(len(each) > 1 for each in clauses),
        bool(bounded),
        len(set(bounded)) < len(bounded),
        any(each.comparison == "!=" for each in conditions),
        any(each.operand == "row" and each.comparison == ">" for each in conditions),
        any(each.operand == "row" and each.comparison == "<" for each in conditions),
        *(any(each.operand == kind for each in conditions) for kind in ("limit", "place", "column")),
        any(each.operand == "row" and each.column.role == "position" for each in conditions),
    ]


def _size(space: Space, rows: int) -> list[bool]:
    """None, one, two, more, or all."""
    size = _SIZES - 1 if rows == space.all_rows and rows > 1 else min(rows.bit_count(), _SIZES - 2)
    return [size == each for each in range(_SIZES)]


def one_hot(places: Sequence[int], width: int) -> Array:
    return np.asarray(np.array(places, int)[:, None] == np.arange(width))
