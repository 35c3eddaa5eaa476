"""What a query gives, against the same worked out in Python. No model takes part."""

import random
from statistics import fmean

import pytest

from weebill.answer.tables.query import Condition, Head, Query, heads_of
from weebill.answer.tables.question import Question
from weebill.answer.tables.view import View, joined
from weebill.answer.tables.wording import reply_to
from weebill.search.index import DocumentIndex
from weebill.search.tables.database import Database


@pytest.fixture
def database(folder):
    opened = []

    def load(files):
        with DocumentIndex.open([folder(files)]) as index:
            opened.append(Database(index.tables.likeliest({}, list(files))))
        return opened[-1]

    yield load
    for each in opened:
        each.close()


def reply(database, head, *conditions):
    query = Query(View(database.tables[0]), conditions, head)
    return reply_to(query, query.run(database))


def test_figures_agree_with_python(database):
    draw = random.Random(0)
    rows = [(f"n{n}", draw.choice("ABC") * 3, draw.randint(1, 12), draw.randint(-20, 20)) for n in range(60)]
    lines = [f"{name},{team},2024-{month:02}-15,{size}" for name, team, month, size in rows]
    tables = database({"t.csv": "\n".join(["Name,Team,Day,Size", *lines])})
    view = View(tables.tables[0])
    name, team, day, size = view.columns[:4]
    for _ in range(40):
        other, month, least = draw.choice("ABC") * 3, draw.randint(1, 7), draw.randint(-20, 0)
        first = 20240000 + month * 100
        conditions = (
            Condition(team, "!=", "cells", (other,)),
            Condition(day, ">", "period", (first, first + 99)),
            Condition(size, ">=", "number", (least,)),
        )
        kept = [row for row in rows if row[1] != other and row[2] > month and row[3] >= least]
        sizes = [row[3] for row in kept]
        wanted = {
            Head("count"): [(None, len(kept))],
            Head("sum", None, size): [(None, sum(sizes))],
            Head("mean", None, size): [(None, pytest.approx(fmean(sizes)))],
            Head("lowest", name, size): [(row[0], str(row[3])) for row in kept if row[3] == min(sizes)],
            Head("each_sum", team, size): [
                (each, sum(row[3] for row in kept if row[1] == each))
                for each in sorted({row[1] for row in kept})
            ],
        }
        assert {head: Query(view, conditions, head).run(tables).rows for head in wanted} == wanted


@pytest.mark.parametrize("least", [0, 99])
def test_every_head_runs_is_worded_and_cites_on_some_rows_and_on_none(database, least):
    tables = database(
        {
            "t.csv": "Team,Day,Cost,Time\nA'; --,2024-01-02,$5,1:30\nA'; --,,$7.50,\n"
            ",May 2023,n/a,2:00\nB,2024-02-03,-$1,0:45"
        }
    )
    view = View(tables.tables[0])
    for head in heads_of(view.columns):
        query = Query(view, (Condition(view.columns[-1], ">", "number", (least,)),), head)
        result = query.run(tables)
        assert "None" not in reply_to(query, result)
        assert bool(query.used(tables, result, 5)) == (least == 0)


def test_the_reply_keeps_the_unit_and_names_what_was_left_out(database):
    tables = database({"t.csv": 'Item,Cost\nrope,"$1,200.50"\nnails,tbc\ntar,$7.25\noak,$1.00'})
    cost = View(tables.tables[0]).columns[1]
    assert (
        reply(tables, Head("sum", None, cost))
        == "$1,208.75 (the sum of Cost)\n1 row was left out for having no number in Cost."
    )


def test_a_plural_names_the_whole_cell(database):
    tables = database({"t.csv": "Name,Kind\nTib,Cat\nRex,Dog"})
    [mention] = Question("How many cats?").mentions(tables)
    assert (mention.is_whole, mention.cells[0].text) == (True, "Cat")


def test_all_that_tie_are_given(database):
    tables = database({"t.csv": "Item,Cost\nrope,9\nnails,4\ntar,9"})
    item, cost = View(tables.tables[0]).columns[:2]
    assert reply(tables, Head("highest", item, cost)) == "rope: 9\ntar: 9\n(Item for the highest Cost)"


def test_places_shares_products_and_comparisons_of_columns_and_groups(database):
    rows = "rope,A,9,2,$2\nnails,B,4,5,$0.50\ntar,A,9,12,$3\noak,C,3,1,$10"
    tables = database({"t.csv": f"Item,Bay,Units,Least,Price\n{rows}"})
    item, bay, units, least, price, position = View(tables.tables[0]).columns
    second, in_a = Condition(position, "=", "place", (2,)), Condition(bay, "=", "cells", ("A",))
    assert [
        reply(tables, Head("highest", item, units), second),
        reply(tables, Head("lowest_sum", bay, units), second),
        reply(tables, Head("share_of_sum", None, units), in_a),
        reply(tables, Head("product", units, price)),
        reply(tables, Head("show", item), Condition(units, "<", "column", (least,))),
        reply(tables, Head("spread_of_sums", bay, units), in_a, Condition(bay, "=", "cells", ("B",))),
    ] == [
        "nails: 4 (Item for the highest Units, place 2)",
        "B: 4 (Bay with the lowest sum of Units, place 2)",
        "72.0% (the share of the sum of Units, where Bay is A)",
        "$77.00 (the sum of Units times Price)",
        "nails\ntar\n(Item, where Units is under Least)",
        "14 (the highest sum of Units for one Bay minus the lowest, where Bay is A or Bay is B)",
    ]


def test_tables_are_joined_by_a_key_and_not_by_numbers_that_happen_to_fit(database):
    tables = database(
        {
            "orders.csv": "Order,Boxes,Customer ID\nA1,1,2\nA2,3,2\nA3,2,1\nA4,3,3",
            "customers.csv": "ID,Name\n1,Ash\n2,Moss\n3,Reed\n4,Fern",
        }
    )
    orders, customers = tables.tables
    assert joined(tables, orders, customers).keys == (2, 0)
    assert joined(tables, customers, orders) is None


@pytest.mark.parametrize(
    ("words", "cells"),
    [
        ("kx4741c", ["KX-4741-C"]),
        ("KX-4741-D", []),
        ("KX-4742-C", []),
        ("Zoe", ["Zoë Moss"]),
        ("german", ["Germany"]),
    ],
)
def test_words_find_their_cells_and_a_code_never_finds_its_neighbour(database, words, cells):
    tables = database({"t.csv": "Part,Owner,Land\nKX-4741-C,Zoë Moss,Germany\nKY-4741-A,Al Reed,Peru"})
    assert [
        cell.text for each in Question(f"What of {words}?").mentions(tables) for cell in each.cells
    ] == cells
