"""All the queries that a question allows on a view."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from weebill.answer.tables.conditions import conditions_of
from weebill.answer.tables.meanings import Array, likeness, meaning, other_forms, typical
from weebill.answer.tables.query import (
    Query,
    heads_of,
)
from weebill.answer.tables.question import Mention, Question
from weebill.answer.tables.view import View, name_terms
from weebill.search.tables.database import Database

Filter = tuple[int, ...]
"""Conditions that are used together, by their numbers."""

_MOST_COLUMNS, _MOST_TOGETHER, _FIRST_ROWS = 14, 4, 200


class Space:
    def __init__(
        self, database: Database, question: Question, mentions: Sequence[Mention], view: View
    ) -> None:
        self.question, self.view = question, view
        self.mentions = [each for each in mentions if each.cells[0].table in view.tables]
        spelt = np.array([spelt_in(question, name_terms([each.header])) for each in view.columns])
        words = np.stack([meaning(word) for word in question.spoken])
        alike = np.stack([likeness(each.header, words) for each in view.columns])
        kept = self._likeliest_columns(spelt.sum(axis=1) + alike.max(axis=1))
        self.columns = [view.columns[at] for at in kept]
        self.spelt, self.alike = spelt[kept], alike[kept]
        """For each column and word: whether the header has the word, and how like it the header is."""
        self.named = {
            column: _last_run(own) for column, own in zip(self.columns, self.spelt, strict=True) if own.any()
        }
        read = ", ".join(each.text if each.field.kind == "text" else each.value for each in self.columns)
        first_rows = database.rows(f"SELECT {read} FROM {view.sql} LIMIT {_FIRST_ROWS}")
        self.cells = {
            column: [row[at] for row in first_rows if row[at] is not None]
            for at, column in enumerate(self.columns)
        }
        self.typical = np.stack([typical(*each) for each in self.cells.items()])
        self.kindred = (self.typical @ words.T).clip(0)
        """For each column and word: how like it the cells are."""
        taken = {at for each in self.mentions if each.is_whole for at in each.words}
        free = [at for at in question.content if at not in taken and not self.spelt[:, at].any()]
        self.mentions += [
            found for each in self.cells.items() for found in other_forms(question, free, *each)
        ]
        rows, self.all_rows = conditions_of(database, question, self.mentions, view, self.columns, self.named)
        self.rows, self.conditions, self.heads = rows, list(rows), heads_of(self.columns)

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
        if set(one.words) & set(other.words) or (one.is_on_order and other.is_on_order):
            return False
        if one.column is not other.column or one.is_on_order or other.is_on_order:
            return True
        sides = {one.comparison[0], other.comparison[0]}
        return bool(one.words and other.words) and sides not in ({"<"}, {">"})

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


def spelt_in(question: Question, name: set[str]) -> list[bool]:
    """Which of the question's words the name has."""
    return [
        bool(word) and at in question.content and name.issuperset(word)
        for at, word in enumerate(question.terms)
    ]


def _last_run(marks: Array) -> range:
    start = stop = int(np.flatnonzero(marks)[-1]) + 1
    while start and marks[start - 1]:
        start -= 1
    return range(start, stop)
