"""What code can know of a question and many tables: which have its words, and whether its ID exists."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import permutations

from weebill.answer.tables.choosing import Choice
from weebill.answer.tables.query import Query
from weebill.answer.tables.question import Mention, Question
from weebill.answer.tables.space import spelt_in
from weebill.answer.tables.view import View, ViewColumn, joined, name_terms
from weebill.search.source import Passage
from weebill.search.tables.database import Database, StoredTable
from weebill.search.tables.store import cell_key

MOST_VIEWS = 4
_LEAST_LIKENESS = 1 / 5
_JOINED_AMONG, _SAMPLED_CODES = 5, 20
_QUOTED = re.compile('["“]([^"“”]{1,200})["”]')
_CODE = re.compile(r"[A-Za-z][\w/.-]{0,40}\d\w{0,40}")


def named_tables(database: Database, text: str) -> tuple[list[StoredTable], str]:
    """Those that the question names in quotes or by their file, and the question without that name."""
    quoted = [(found.span(), name_terms([found[1]])) for found in _QUOTED.finditer(text)]
    places: dict[tuple[int, int], list[StoredTable]] = {}
    for table in database.tables:
        file, names = table.source.rpartition("/")[2], name_terms([table.title, table.name, table.source])
        # A word or two of a title are more likely a cell, unless they are all of it.
        whole = [name_terms([each]) for each in (table.title, table.name)]
        spans = [
            span for span, words in quoted if words and words <= names and (len(words) > 2 or words in whole)
        ]
        if found := re.search(rf"(?<![\w.-]){re.escape(file)}\b", text, re.IGNORECASE):
            spans.append(found.span())
        if spans and not database.cells([cell_key(text[slice(*spans[0])])], []):
            places.setdefault(spans[0], []).append(table)
    if len(places) != 1:
        return [], text
    [((start, stop), tables)] = places.items()
    before, after = text[:start], text[stop:].lstrip()
    is_preface = after.startswith((",", ":")) and len(Question(before).content) <= 1
    return tables, after[1:].strip() if is_preface else f"{before}{after}"


def likeliest_views(
    database: Database, question: Question, mentions: Sequence[Mention]
) -> dict[View, set[int]]:
    """Those that have most of the question's words, and which. A join must have more than any table."""
    covered = {table: _covered(table, question, mentions) for table in database.tables}
    tables = sorted(covered, key=lambda each: -len(covered[each]))
    most = len(covered[tables[0]]) if tables else 0
    views = {View(each): covered[each] for each in tables if len(covered[each]) >= most - 1}
    for table, other in permutations(tables[:_JOINED_AMONG], 2):
        if len(both := covered[table] | covered[other]) > most and (view := joined(database, table, other)):
            views[view] = both
    return dict(sorted(views.items(), key=lambda each: -len(each[1]))[:MOST_VIEWS])


def ranked(
    found: Sequence[Choice], views: Mapping[View, set[int]], question: Question, sure: float
) -> list[Choice]:
    """The best one, and any that are sure too on tables that have as many of the question's words."""

    def words_of(choice: Choice) -> set[int]:
        tested = {at for each in choice.query.conditions for at in each.words if at in question.content}
        return views.get(choice.query.view, set()) | tested

    def rank(choice: Choice) -> tuple[bool, int]:
        return choice.confidence >= sure, len(words_of(choice)) * (choice.query.view in views)

    # However sure a query is, its table is not meant if another has all its words and more.
    alone = [words_of(each) for each in found if not each.query.view.joined]
    kept = [
        each
        for each in found
        if (
            any(column.role == "joined" for column in each.query.columns) or each.query.view not in views
            if each.query.view.joined
            else not any(words_of(each) < other for other in alone)
        )
    ]
    kept.sort(key=lambda each: (rank(each), each.confidence), reverse=True)
    rivals = [each for each in kept if rank(each) == (True, rank(kept[0])[1]) and each.result.matched]
    return rivals or kept[:1]


def referring_to(database: Database, table: StoredTable) -> list[View]:
    """The tables that name rows of this one, each with it joined. A question may use none of their words."""
    others = [each for each in database.tables if each is not table][:_JOINED_AMONG]
    return list(filter(None, (joined(database, each, table) for each in others)))[:MOST_VIEWS]


def missing_code(
    database: Database, question: Question, mentions: Sequence[Mention], table: StoredTable
) -> tuple[str, int] | None:
    """A word that is formed like the codes in a column but is in no table, and that column's position."""
    known = {at for each in mentions for at in each.words}
    known.update(at for words in question.periods(True) for at in words)
    known.update(words.start for words, number in question.numbers.items() if not number.unit)
    known.update(at for each in database.tables for at in _covered(each, question, ()))
    rows = database.rows(f"SELECT * FROM {table.sql} LIMIT {_SAMPLED_CODES}")
    for word in (word for at, word in enumerate(question.words) if at not in known):
        for position, field in enumerate(table.fields):
            if field.kind == "text" and any(_are_alike(word, row[2 + position]) for row in rows):
                return word, position
    return None


def says_more(row: Passage, table: StoredTable, question: Question, query: Query, fewest: int) -> bool:
    """Whether this row has more of the question than the query uses, and `fewest` such words in its cells.

    "Maximum number of datasets" asks for no maximum where it is a row's label.
    """

    def words_in(known: set[str]) -> set[int]:
        return {at for at in question.content if question.terms[at] and known.issuperset(question.terms[at])}

    names = [name for each in query.view.tables for name in (each.title, each.name)]
    used = words_in(name_terms([*names, *(each.header for each in query.columns)]))
    used.update(at for each in query.conditions for at in each.words if at in question.content)
    around = name_terms([table.title, table.name, *(field.name for field in table.fields)])
    in_cells = words_in(name_terms([row.text]) - around)
    is_more = len(in_cells - used) >= fewest and len(in_cells | words_in(around)) > len(used)
    return is_more and row.location not in table.totals


def only_repeats(question: Question, choice: Choice) -> bool:
    """Whether a look-up gives back the cell that it was given, from another column."""
    query, rows = choice.query, choice.result.rows
    given = {cell_key(cell) for each in query.conditions if each.operand == "cells" for cell in each.values}
    is_one = query.head.operation == "show" and len(rows) == 1 and not query.picks_one
    return is_one and cell_key(str(rows[0][0])) in given & set(map(cell_key, question.words))


def rests_on_a_scrap(query: Query) -> bool:
    """Whether a condition is only that a long cell has a word or two of the question somewhere."""
    return any(each.words and each.likeness < _LEAST_LIKENESS for each in query.conditions)


def in_other_units(query: Query) -> list[Query]:
    """The same look-up for each column that differs from the shown one only in its unit, and for that one."""

    def bare(column: ViewColumn) -> str:
        return column.header.removesuffix(f" ({column.field.unit})")

    operation, shown, _ = query.head
    if operation != "show" or not shown or not shown.field.unit:
        return []
    alike = [each for each in query.view.columns if each.is_stored and bare(each) == bare(shown)]
    return [replace(query, head=query.head._replace(shown=each)) for each in alike if len(alike) > 1]


def in_other_columns(question: Question, query: Query) -> list[Query]:
    """The same look-up for each other column, if the question has no word of the shown one's header."""
    operation, shown, _ = query.head
    if operation != "show" or not shown or any(spelt_in(question, name_terms([shown.header]))):
        return []
    others = [each for each in query.view.columns if each.is_stored and each not in query.columns]
    return [replace(query, head=query.head._replace(shown=each)) for each in others]


def with_names(database: Database, question: Question, query: Query) -> Query | None:
    """For a query that shows keys, one that gives each key's name too, from its own table or another."""
    view, (operation, shown, measure) = query.view, query.head
    is_figure = operation in ("distinct", "gap", "product") or operation.startswith("spread")
    if not shown or not shown.is_stored or shown is measure or is_figure:
        return None
    asked = {term for word in question.terms for term in word}
    if name_terms([shown.field.name]) <= asked:
        return None
    if shown.position == 0 and shown.field.distinct == shown.table.size:
        return _with_own_name(database, query, shown)
    if shown.role != "own" or not shown.has_repeats:
        return None
    others = [
        each for each in database.tables if each is not view.table and each.size <= view.table.size * 10
    ]
    for wider in (
        [view] if view.joined else (joined(database, view.table, each) for each in others[:_JOINED_AMONG])
    ):
        if wider and wider.joined and wider.keys[0] == shown.position:
            for name in (
                each for each in wider.columns if each.role == "joined" and each.field.kind == "text"
            ):
                if name.field.distinct == wider.joined.size:
                    return Query(wider, query.conditions, query.head._replace(shown=_both(name, shown)))
    return None


def _with_own_name(database: Database, query: Query, key: ViewColumn) -> Query | None:
    """A code in the first column, with a name of its own in the second."""
    [(code,)] = database.rows(f"SELECT c0 FROM {key.table.sql} LIMIT 1")
    for name in (each for each in query.view.columns if (each.table, each.position) == (key.table, 1)):
        is_name = name.field.kind == "text" and name.field.distinct == key.table.size
        if is_name and key.field.kind != "date" and _CODE.fullmatch(code) and name not in query.columns:
            return replace(query, head=query.head._replace(shown=_both(name, key)))
    return None


def _both(name: ViewColumn, key: ViewColumn) -> ViewColumn:
    return replace(key, text=f"coalesce({name.text} || ' (' || {key.text} || ')', {key.text})")


def _covered(table: StoredTable, question: Question, mentions: Sequence[Mention]) -> set[int]:
    names = name_terms([table.title, table.name, *(field.name for field in table.fields)])
    in_cells = {at for each in mentions if each.cells[0].table is table for at in each.words}
    return {
        at
        for at in question.content
        if at in in_cells or (question.terms[at] and names.issuperset(question.terms[at]))
    }


def _are_alike(word: str, cell: str) -> bool:
    """Both have letters and digits, in the same order and about as many."""
    one, other = cell_key(word), cell_key(cell)
    return {"a", "9"} <= set(_form(one)) and _form(one) == _form(other) and abs(len(one) - len(other)) <= 1


def _form(key: str) -> str:
    return re.sub(r"\d+", "9", re.sub(r"[^\W\d]+", "a", key))
