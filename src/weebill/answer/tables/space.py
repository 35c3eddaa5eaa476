"""All the queries that a question allows on a view, described in numbers for the network."""

import math
from collections.abc import Sequence
from functools import lru_cache, reduce
from itertools import combinations
from operator import and_, or_
from typing import Any

import numpy as np
from numpy.typing import NDArray

from weebill.answer.tables.conditions import conditions_of
from weebill.answer.tables.query import (
    COMPARISONS,
    OPERANDS,
    OPERATIONS,
    Condition,
    Query,
    clauses_of,
    heads_of,
    is_year,
)
from weebill.answer.tables.question import Mention, Question
from weebill.answer.tables.view import View, name_terms
from weebill.models.encoders import word_meanings
from weebill.search.tables.database import Database
from weebill.search.tables.store import spaced_name

Array = NDArray[Any]
Filter = tuple[int, ...]
"""Conditions that are used together, by their numbers."""

_MOST_COLUMNS, _MOST_TOGETHER, _LONGEST_NAME = 14, 4, 12
_SIZES, _CONDITION_FACTS, _WIDTH = 5, 26, 384


@lru_cache(maxsize=20_000)
def meaning(name: str) -> Array:
    """Of a word or a header by itself. It has length 1, or 0 if there is no name."""
    words = spaced_name(name).lower().split()[:_LONGEST_NAME]
    mean = word_meanings(words).mean(axis=0) if words else np.zeros(_WIDTH, np.float32)
    return np.asarray(mean / (np.linalg.norm(mean) or 1))


@lru_cache(maxsize=16)
def in_context(words: tuple[str, ...]) -> Array:
    return word_meanings(words)


class Space:
    def __init__(
        self, database: Database, question: Question, mentions: Sequence[Mention], view: View
    ) -> None:
        self.question, self.view = question, view
        self.mentions = [each for each in mentions if each.cells[0].table in view.tables]
        spelt = np.array([_spelt(question, name_terms([each.header])) for each in view.columns])
        alike = np.stack([meaning(each.header) for each in view.columns])
        alike = (alike @ np.stack([meaning(word) for word in question.spoken]).T).clip(0)
        kept = self._likeliest_columns(spelt.sum(axis=1) + alike.max(axis=1))
        self.columns = [view.columns[at] for at in kept]
        self.spelt, self.alike = spelt[kept], alike[kept]
        """For each column and word: whether the header has the word, and how like it the header is."""
        self.named = [column for column, words in zip(self.columns, self.spelt, strict=True) if words.any()]
        rows, self._all = conditions_of(database, question, self.mentions, view, self.columns, self.named)
        self._rows, self.conditions, self.heads = rows, list(rows), heads_of(self.columns)

    def query(self, filter_: Filter, head: int) -> Query:
        return Query(self.view, tuple(self.conditions[at] for at in filter_), self.heads[head])

    def filters(self, among: Sequence[int]) -> list[Filter]:
        """Every way to combine two or more of these conditions."""
        fits = {pair for pair in combinations(sorted(among), 2) if self.may_combine(*pair)}
        found: list[Filter] = []
        last: list[Filter] = sorted(fits)
        for _ in range(_MOST_TOGETHER - 1):
            found += last
            last = [(*each, new) for each in last for new in among if all((old, new) in fits for old in each)]
        return found

    def may_combine(self, first: int, second: int) -> bool:
        """Each word is used once, and no column is bounded twice on one side."""
        one, other = self.conditions[first], self.conditions[second]
        if set(one.words) & set(other.words) or one.operand == other.operand == "limit":
            return False
        if one.column is not other.column or "limit" in (one.operand, other.operand):
            return True
        sides = {one.comparison[0], other.comparison[0]}
        return bool(one.words and other.words) and sides not in ({"<"}, {">"})

    def describe(self) -> dict[str, Array]:
        """The words, columns, conditions and heads."""
        question, place = self.question, {column: at for at, column in enumerate(self.columns)}
        conditions, heads, words = self.conditions, self.heads, len(question.words)
        names = {name: at for at, name in enumerate(OPERATIONS)}
        described = {
            "states": in_context(tuple(question.spoken)),
            "word_facts": self._word_facts(),
            "spelt": self.spelt,
            "alike": self.alike,
            "headers": np.stack([meaning(each.header) for each in self.columns]),
            "column_facts": np.array([self._column_facts(at) for at in range(len(self.columns))]),
            "spans": np.array([[at in each.words for at in range(words)] for each in conditions]).reshape(
                -1, words
            ),
            "condition_facts": np.array(
                [self._condition_facts(each, place[each.column]) for each in conditions]
            ).reshape(-1, _CONDITION_FACTS),
            "unnamed_cells": np.array(
                [
                    meaning(each.values[0] if each.operand == "cells" and not each.words else "")
                    for each in conditions
                ]
            ).reshape(-1, _WIDTH),
            "condition_columns": one_hot([place[each.column] for each in conditions], len(place)),
            "comparisons": one_hot(
                [COMPARISONS.index(each.comparison) for each in conditions], len(COMPARISONS)
            ),
            "operations": one_hot([names[each.operation] for each in heads], len(names)),
            "shown": one_hot([place[each.shown] if each.shown else -1 for each in heads], len(place)),
            "measures": one_hot([place[each.measure] if each.measure else -1 for each in heads], len(place)),
        }
        return {name: each.astype(np.float32) for name, each in described.items()}

    def describe_filters(self, filters: Sequence[Filter]) -> dict[str, Array]:
        members = np.zeros((len(filters), len(self.conditions)), np.float32)
        for at, each in enumerate(filters):
            members[at, list(each)] = 1
        return {
            "members": members,
            "filter_facts": np.array([self._filter_facts(each) for each in filters], np.float32),
        }

    def _likeliest_columns(self, closeness: Array) -> list[int]:
        columns, mentioned = (
            self.view.columns,
            {each.cells[0][:2] for each in self.mentions if each.is_whole},
        )

        def priority(at: int) -> tuple[bool, float]:
            column = columns[at]
            return at == 0 or column.role == "position" or (
                column.table,
                column.position,
            ) in mentioned, closeness[at]

        return sorted(sorted(range(len(columns)), key=priority, reverse=True)[:_MOST_COLUMNS])

    def _word_facts(self) -> Array:
        question, table = self.question, self.view.table
        runs = [
            list(question.numbers),
            list(question.periods(True)),
            [each.words for each in self.mentions if each.is_whole],
            [each.words for each in self.mentions if not each.is_whole],
        ]
        facts = [[any(at in words for words in each) for at in range(len(question.words))] for each in runs]
        facts.append([at > 0 and word[0].isupper() for at, word in enumerate(question.words)])
        facts.append([any(map(str.isdigit, word)) for word in question.words])
        title = _spelt(question, name_terms([table.title, table.name]))
        other = _spelt(
            question, name_terms([name for each in self.view.tables[1:] for name in (each.title, each.name)])
        )
        return np.array([*facts, np.maximum(title, other), self.spelt.max(axis=0), self.alike.max(axis=0)]).T

    def _column_facts(self, at: int) -> list[float]:
        column, spelt, alike = self.columns[at], self.spelt, self.alike
        field, own = column.field, name_terms([column.header])
        texts = [each for each in self.columns if each.field.kind == "text"]
        numbers = [each for each in self.columns if each.field.kind == "number" and each.is_stored]
        first = int(spelt[at].argmax())
        asked = {term for word in self.question.terms for term in word}
        return [
            *(field.kind == kind for kind in ("text", "number", "date")),
            *(column.role == role for role in ("position", "month", "year")),
            at == 0,
            texts[:1] == [column],
            numbers == [column],
            [each for each in self.columns if not each.has_repeats and not each.field.decimals][:1]
            == [column],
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
            any(
                each.column is column and each.operand == "cells" and each.likeness == 1
                for each in self.conditions
            ),
        ]

    def _condition_facts(self, condition: Condition, column: int) -> list[float]:
        words, field, spelt = condition.words, condition.column.field, self.spelt[column]
        number = self.question.numbers.get(words) if condition.operand == "number" else None
        start, stop, others = words.start, words.stop, [each.words for each in self.mentions]
        others += self.question.periods(True)
        return [
            *(condition.operand == each for each in OPERANDS),
            *self._size(self._rows[condition]),
            condition.likeness,
            condition.likeness == 1,
            condition.operand == "cells" and len(condition.values) > 1,
            len(words) > 1,
            not words,
            any(set(words) < set(each) for each in others),
            any(at in self.question.content for at in words),
            bool(number and field.low <= number.value <= field.high),
            bool(number and is_year(number.value, number.value)),
            bool(number and number.unit and number.unit in f"{field.cell_unit} {field.name} {field.unit}"),
            bool(words and self.spelt[:, start:stop].any()),
            bool(words and spelt[max(start - 1, 0) : start].any()),
            bool(words and spelt[max(start - 4, 0) : start].any()),
            bool(words and spelt[stop : stop + 1].any()),
            bool(words and spelt[stop : stop + 3].any()),
        ]

    def _filter_facts(self, numbers: Filter) -> list[float]:
        conditions = [self.conditions[at] for at in numbers]
        clauses = clauses_of(conditions)
        rows = reduce(and_, (reduce(or_, map(self._rows.__getitem__, each)) for each in clauses), self._all)
        bounded = [each.column for each in conditions if each.comparison[0] in "<>"]
        return [
            *self._size(rows),
            *(min(len(conditions), 3) == count for count in range(4)),
            any(len(each) > 1 for each in clauses),
            bool(bounded),
            len(set(bounded)) < len(bounded),
            any(each.comparison == "!=" for each in conditions),
            any(each.operand == "row" and each.comparison == ">" for each in conditions),
            any(each.operand == "row" and each.comparison == "<" for each in conditions),
            any(each.operand == "limit" for each in conditions),
        ]

    def _size(self, rows: int) -> list[bool]:
        """None, one, two, more, or all."""
        size = _SIZES - 1 if rows == self._all and rows > 1 else min(rows.bit_count(), _SIZES - 2)
        return [size == each for each in range(_SIZES)]


def _spelt(question: Question, name: set[str]) -> list[bool]:
    """Which of the question's words the name has."""
    return [
        bool(word) and at in question.content and name.issuperset(word)
        for at, word in enumerate(question.terms)
    ]


def one_hot(places: Sequence[int], width: int) -> Array:
    return np.asarray(np.array(places, int)[:, None] == np.arange(width))
