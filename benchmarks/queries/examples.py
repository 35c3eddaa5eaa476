"""Training examples: a question's space of queries, and those of them that are right."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product
from pathlib import Path
from random import Random

import numpy as np

from benchmarks.queries.conditions import Test
from benchmarks.queries.questions import Made
from weebill.answer.tables.facts import describe, describe_filters
from weebill.answer.tables.query import Condition, Head, Query, Result
from weebill.answer.tables.question import Question
from weebill.answer.tables.space import Filter, Space
from weebill.answer.tables.view import View
from weebill.answer.tables.wording import values_of
from weebill.evaluation.metrics import contains
from weebill.kernel.answers import normalise
from weebill.search.readers import read_pages
from weebill.search.tables.database import Database
from weebill.search.tables.numbers import read_number
from weebill.search.tables.store import TableFile

_FILTERS, _MOST_TRIED = 72, 300

Right = list[tuple[Filter, int]]
"""Each right query's filter, and its head's number. If there is none, no query fits."""


@dataclass
class Example:
    words: list[str]
    inputs: dict[str, np.ndarray]
    right: list[tuple[int, int]]


def stored(path: Path, folder: Path) -> Database | None:
    """The file's tables, read as the index reads them."""
    file, target = TableFile(), folder / f"{path.parent.name} {path.name}.sqlite"
    if not target.exists():
        for page in read_pages(path):
            file.add(page)
        if not file.save(target):
            return None
    return Database({path.name: target})


def space_of(database: Database, text: str) -> Space:
    question = Question(text)
    return Space(
        database,
        question,
        question.mentions(database),
        View(max(database.tables, key=lambda each: each.size)),
    )


def example(space: Space, right: Right, random: Random) -> Example:
    """There are too many filters for all, so it has the right ones, their neighbours and some others."""
    numbers, known = range(len(space.conditions)), list(dict.fromkeys(each for each, _ in right))
    parts = [tuple(at for at in each if at != gone) for each in known[:3] for gone in each]
    bases = [*known[:3], *parts, *((at,) for at in random.sample(numbers, min(len(numbers), 2)))]
    near = [
        tuple(sorted((*base, at)))
        for base in bases
        for at in numbers
        if at not in base and all(space.may_combine(at, old) for old in base)
    ]
    singles = random.sample([(at,) for at in numbers], min(len(numbers), _FILTERS // 2))
    filters = list(dict.fromkeys([*known, (), *parts, *singles, *random.sample(near, len(near))]))[
        : max(_FILTERS, len(known) + 1)
    ]
    inputs = describe(space) | describe_filters(space, filters)
    inputs = {name: each.astype(np.float16) for name, each in inputs.items()}
    return Example(space.question.spoken, inputs, [(filters.index(each), head) for each, head in right])


def right_for_made(space: Space, made: Made) -> Right | None:
    """None if the space lacks the query."""
    if made.operation is None:
        return []

    def place(column) -> int | str | None:
        return column and (column.position if column.is_stored else column.role)

    wanted = {
        (made.operation, made.shown, made.measure),
        *[(made.operation, made.measure, made.shown)] * (made.operation in ("gap", "product")),
    }
    heads = [
        at
        for at, each in enumerate(space.heads)
        if (each.operation, place(each.shown), place(each.measure)) in wanted
    ]
    options = [
        [at for at, each in enumerate(space.conditions) if _is_test(each, test)] for test in made.tests
    ]
    filters = [tuple(sorted(each)) for each in product(*options)]
    filters = [
        each
        for each in filters
        if all(a != b and space.may_combine(a, b) for at, a in enumerate(each) for b in each[:at])
    ]
    return list(product(dict.fromkeys(filters), heads)) or None


def _is_test(condition: Condition, test: Test) -> bool:
    if condition.column.position != test.position:
        return False
    if test.position == -1:
        return (condition.operand, condition.values) == (test.comparison, (test.value,))
    if condition.operand == "column":
        return (condition.comparison, ("column", condition.other.position)) == test[1:]
    if test.comparison == "nothing":
        return (condition.operand, condition.comparison) == ("nothing", "=")
    return condition.comparison == test.comparison and test.value in (condition.values, *condition.values[:1])


def right_for_labelled(space: Space, database: Database, item: dict) -> Right:
    """The queries that give the labelled answer from the columns and functions of the labelled SQL."""
    found = []
    for is_strict in (True, False) if "sql" in item else ():
        for filter_, head in islice(_like_sql(space, item["sql"], is_strict), 0 if found else _MOST_TRIED):
            query = space.query(filter_, head)
            if is_answer(query, query.run(database), item):
                found.append((filter_, head))
    shortest = min((len(each) for each, _ in found), default=0)
    return [each for each in found if len(each[0]) == shortest]


def is_answer(query: Query, result: Result, item: dict) -> bool:
    """The labelled values, whatever their order, case and units. A cell may say more than its label."""
    given, wanted = values_of(query, result), item.get("members") or item["answers"][:1]
    if set(map(plain, given)) == set(map(plain, wanted)):
        return True
    if len(given) != 1 or len(wanted) != 1 or not query.head.shown:
        return False
    named = f"{query.head.shown.header} {given[0]}"
    return plain(named) == plain(wanted[0]) or (
        not read_number(wanted[0]) and bool(contains(given[0], wanted[0]))
    )


def plain(text: str) -> object:
    return round(number.value, 2) if (number := read_number(text)) else normalise(text)


def _like_sql(space: Space, sql: str, is_strict: bool) -> Iterator[tuple[Filter, int]]:
    """Unless it is strict, the rows' order may stand in for a column, and one column may go unused."""
    sql = re.sub(r"'(?:[^']|'')*'", "'text'", sql)
    columns = {int(each) - 1 for each in re.findall(r"\bc(\d+)", sql)}
    tested = {
        int(each) - 1
        for each in re.findall(r"\bc(\d+)\w* (?:[<>!=]+|in|is|not) (?!\( select (?:min|max))", sql)
    }
    if re.search(r"\bid\b|limit" if is_strict else r"\bid\b|limit|\( select|min|max|[<=] [1-5]\b", sql):
        columns.add(-1)
    usable = [
        at
        for at, each in enumerate(space.conditions)
        if each.column.position in columns and (each.operand != "row" or sql.count("select") > 1)
    ]
    usable = [at for at in usable if not (other := space.conditions[at].other) or other.position in columns]
    usable = [at for at in usable if space.conditions[at].comparison != "!=" or re.search(r"!=|not ", sql)]
    filters = [
        (),
        *((at,) for at in usable),
        *(
            each
            for each in space.filters(usable[:24])
            if len(each) <= min(3, len(re.findall(r"'text'|\b\d|null", sql)) + (not is_strict))
        ),
    ]
    operations = _operations(sql)
    if not is_strict and operations & {"show", "highest"}:
        operations |= {"show", "highest", "lowest"}
    heads = [
        (at, each)
        for at, each in enumerate(space.heads)
        if each.operation in operations and _positions(each) <= columns
    ]
    counted = {int(each) - 1 for each in re.findall(r"count \( (?:distinct )?c(\d+)", sql)}
    for filter_ in filters:
        conditions: Sequence[Condition] = [space.conditions[at] for at in filter_]
        used = {column.position for each in conditions for column in (each.column, each.other) if column}
        is_ordered = any(each.is_on_order for each in conditions)
        for at, head in heads:
            unused = columns - counted - {-1} - used - _positions(head)
            if is_strict:
                fits = used >= tested and (tested or used <= {-1}) and not unused
            else:
                is_by_order = -1 in used | _positions(head)
                fits = len(unused) <= is_by_order and (used or "'text'" not in sql)
            if fits and (head.operation in ("highest", "lowest") or not is_ordered):
                yield filter_, at


def _positions(head: Head) -> set[int]:
    return {each.position for each in head[1:] if each}


def _operations(sql: str) -> set[str]:
    if "group by" in sql:
        return {"commonest", "rarest", "highest_sum", "lowest_sum"}
    if re.match(r"select (?:abs \( )?(?:\( select|max \( \w+ \) -|\w+ -)", sql):
        spreads = (
            {"spread_of_counts"} if "count" in sql else {"spread_of_sums"} if "sum" in sql else {"spread"}
        )
        return {*spreads, "gap"} if " - " in sql else {"sum"} if " + " in sql else set()
    for start, names in {
        "count ( distinct": {"distinct", "count"},
        "count": {"count"},
        "sum": {"sum"},
        "avg": {"mean"},
    }.items():
        if sql.startswith(f"select {start}"):
            return names
    return {"highest", "lowest"} if re.search(r"order by|max|min|\bid\b|\) [-+] 1", sql) else {"show"}
