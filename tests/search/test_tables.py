"""Tables as the index stores them: their types, their secrets and the limits of a query."""

import random
import stat
from contextlib import closing
from datetime import date, timedelta

import pytest
from common import room_for

from weebill import OutageError
from weebill.search.index import DocumentIndex
from weebill.search.tables import store
from weebill.search.tables.database import MOST_ROWS, Database, TooSlowError
from weebill.search.tables.dates import read_date
from weebill.search.tables.numbers import read_number


@pytest.fixture
def docs(tmp_path, monkeypatch):
    monkeypatch.setenv("WEEBILL_CACHE", str(tmp_path / "cache"))
    (tmp_path / "docs").mkdir()
    return tmp_path / "docs"


def opened(index, *sources, **options):
    return closing(Database(index.tables.likeliest({}, sources), **options))


def loaded(docs, text, name="t.csv"):
    """The file's one table, and its rows without id and place."""
    (docs / name).write_text(text)
    with DocumentIndex.open([docs]) as index, opened(index, name) as database:
        [table] = database.tables
        return table, [row[2:] for row in database.rows(f"SELECT * FROM {table.sql}")]


def stored_bytes(index):
    return b"".join(each.read_bytes() for each in index.folder.rglob("*") if each.is_file())


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["$1,200.50", "($300.00)", "-$5", "$1.5M"], [1200.5, -300, -5, 1_500_000]),
        (["1.200,50 €", "3.500 €", "7 €"], [1200.5, 3500, 7]),
        (["1 200", "12 000 000", "1'000", "1,23,456"], [1200, 12_000_000, 1000, 123_456]),
        (["12%", "0.5 %", "−3%"], [12, 0.5, -3]),
        (["3.5 km", "12km", "n/a", "7 km"], [3.5, 12, None, 7]),
        (["1st", "22nd", "3 (est.)", "150-"], [1, 22, 3, -150]),
        (["7:30", "0:45"], [450, 45]),
        (["$  1,200.00", "$ (300.00)", "$１２．５"], [1200, -300, 12.5]),
        (["1.200", "850", "3.125"], [1200, 850, 3125]),
        (["1.200", "0.850", "3.125"], [1.2, 0.85, 3.125]),
        (["Jan-24", "Feb-24", "03/2024"], [20240100, 20240200, 20240300]),
        (["03/04/2024", "25/12/2023"], [20240403, 20231225]),
        (["03/04/2024", "12/25/23"], [20240304, 20231225]),
        (
            ["Mon, 5 Feb 2024", "March 3rd, 2024", "2024-06-01T09:30:00Z", "7-Sep-21"],
            [20240205, 20240303, 20240601, 20210907],
        ),
    ],
)
def test_a_column_is_read_as_people_write_it(docs, cells, values):
    _, rows = loaded(
        docs, "Name;Figure\n" + "".join(f"row {'abcd'[n]};{cell}\n" for n, cell in enumerate(cells))
    )
    assert [row[1:] for row in rows] == list(zip(cells, values, strict=True))


@pytest.mark.parametrize(
    "cells",
    [
        ["5 kg", "300 g", "2 kg"],
        ["$5", "€7", "$9"],
        ["555-0141", "555-0177"],
        ["4111111111111111", "4111111111111112"],
        ["1.2.3", "1.10.0"],
    ],
)
def test_what_cannot_be_added_stays_text(docs, cells):
    table, _ = loaded(
        docs, "Name;Figure\n" + "".join(f"row {'abc'[n]};{cell}\n" for n, cell in enumerate(cells))
    )
    assert table.fields[1].kind == "text"


def test_written_numbers_and_dates_are_read_back():
    draw = random.Random(0)
    for _ in range(300):
        value, day = draw.randint(-(10**9), 10**9) / 100, date(1970, 1, 1) + timedelta(draw.randrange(30_000))
        assert read_number(f"{value:,.2f}").value == value
        assert (
            read_number(f"{value:,.2f}".translate(str.maketrans(",.", ".,")), decimal_comma=True).value
            == value
        )
        for form in ("%Y-%m-%d", "%d.%m.%Y", "%d %B %Y", "%a %b %d, %Y", "%d/%m/%y"):
            assert read_date(day.strftime(form), day_first=True) == int(f"{day:%Y%m%d}")
        noise = "".join(draw.choices("0123456789.,-/:e($%) MmayſK٣²", k=draw.randrange(12)))
        assert read_number(noise) is None or read_date(noise, True) is None


@pytest.mark.parametrize(
    ("rows", "totals"),
    [
        ("a,x,10\nb,y,25\nc,x,7\nSumme,,42", ["row 5"]),
        ("a,x,10\nb,y,25\nc,x,7\nAll,all,42", ["row 5"]),
        ("a,x,10\nb,x,25\nSubtotal,,35\nc,y,7\nd,y,9\nSubtotal,,16\nTotal,,51", ["row 4", "row 7", "row 8"]),
        ("a,x,4\nSubtotal,,4\nb,y,7\nc,y,9\nSubtotal,,16\nTotal,,20", ["row 3", "row 6", "row 7"]),
        ("a,x,110\nb,y,225\nc,x,307\nRounded,,643", ["row 5"]),
        ("a,x,10\nb,y,25\nc,x,7\nTotal,all,42\nMean,all,14", ["row 5", "row 6"]),
        ("All,all,420\na,x,100\nb,y,250\nc,x,70", ["row 2"]),
        ("a,x,6\nb,y,3\nc,x,2\nd,y,1", []),
        ("a,x,10\nb,,10\nc,x,30\nd,y,5", []),
        ("a,x,10\nb,y,20\nc,x,30\nd,y,5", []),
        ("a,x,10\nb,y,25\nc,x,7\nd,,41", []),
    ],
)
def test_rows_that_add_up_others_are_left_out(docs, rows, totals):
    table, kept = loaded(docs, f"Name,Kind,Amount\n{rows}\n")
    assert table.totals == totals
    assert len(kept) == table.size == len(rows.split("\n")) - len(totals)


@pytest.mark.parametrize(
    ("written", "meant"),
    [("a,,b,,,c", "a,a,b,b,b,c"), ("a,b,,c,d,e", None), ("a,,b,,a,", None), ("5,,8,,,2", None)],
)
def test_a_label_that_is_written_once_holds_for_its_group(docs, written, meant):
    lines = [f"{label},item {n},{n * n}" for n, label in enumerate(written.split(","), 5)]
    _, rows = loaded(docs, "\n".join(["Group,Item,Cost", *lines]))
    assert ",".join(row[0] for row in rows) == (meant or written)


def test_cells_are_found_for_a_question_of_only_common_words(docs):
    (docs / "t.csv").write_text("Team,Size\nIT,4\nSales,9\n")
    with DocumentIndex.open([docs]) as index, opened(index, "t.csv") as database:
        assert [each.text for each in database.cells(["it"], [])] == ["IT"]


def test_the_pieces_of_a_long_file_are_one_table(docs):
    lines = [
        f'{{"item": "a{n}", "size": 2{", " + chr(34) + "late" + chr(34) + ": 1" if n > 2400 else ""}}}'
        for n in range(2500)
    ]
    table, rows = loaded(docs, "\n".join(lines), "t.jsonl")
    assert ([each.name for each in table.fields], len(rows)) == (["item", "size", "late"], 2500)


def test_a_secret_in_a_cell_is_not_stored(docs):
    token = "ghp_" + "a1B2" * 9
    (docs / "hosts.md").write_text(
        f"| Host | Password | Note |\n|---|---|---|\n"
        f"| alder | pw-fake-1 | {token} |\n| birch | pw-fake-2 | none |\n"
    )
    with DocumentIndex.open([docs]) as index:
        [file] = index.storage.tables.iterdir()
        assert b"birch" in file.read_bytes()
        assert b"pw-fake" not in file.read_bytes()
        assert token.encode() not in file.read_bytes()
        assert stat.S_IMODE(file.stat().st_mode) == 0o600


@pytest.mark.parametrize(
    "change",
    [
        lambda path: path.unlink(),
        lambda path: path.write_text("Name,Pay\nOther,1\nMore,5\n"),
        lambda path: path.write_bytes(b"\0\1" * 99),
    ],
)
def test_a_refresh_erases_a_table_that_is_gone(docs, change):
    (docs / "pay.csv").write_text("Name,Pay\nQuillfeather,100\nMoss,200\n")
    with DocumentIndex.open([docs]) as index:
        assert b"Quillfeather" in stored_bytes(index)
        change(docs / "pay.csv")
        index.refresh()
        assert b"quillfeather" not in stored_bytes(index).lower()


def test_a_full_disk_keeps_the_old_tables(docs):
    (docs / "old.csv").write_text("Name,Pay\nAsh,100\nMoss,200\n")
    with DocumentIndex.open([docs]) as index:
        (docs / "new.csv").write_text("Name,Pay\n" + "".join(f"name {n},{n}\n" for n in range(3000)))
        with room_for(60_000), pytest.raises(OutageError):
            index.refresh()
        with opened(index, "old.csv", "new.csv") as database:
            assert [each.source for each in database.tables] == ["old.csv"]
        assert len(list(index.storage.tables.iterdir())) == 1
        index.refresh()
        with opened(index, "new.csv") as database:
            assert database.tables[0].size == 3000


def test_a_damaged_table_is_stored_again(docs):
    _, rows = loaded(docs, text := "Name,Pay\nAsh,100\nMoss,200\n")
    with DocumentIndex.open([docs]) as index:
        next(index.storage.tables.iterdir()).write_bytes(b"damaged")
    assert loaded(docs, text)[1] == rows


def test_a_table_past_a_limit_is_named(docs, monkeypatch):
    monkeypatch.setattr(store, "MOST_COLUMNS", 1)
    (docs / "t.csv").write_text("Name,Pay\nAsh,100\nMoss,200\n")
    with DocumentIndex.open([docs]) as index:
        assert not index.tables
        assert "can be searched, but not added up" in index.report.skipped[0].reason
        assert index.search("Moss", 1)


def test_a_query_can_only_read_and_only_so_much(docs, tmp_path):
    (docs / "t.csv").write_text("Name,Pay\n" + "".join(f"name {n},7\n" for n in range(300)))
    with DocumentIndex.open([docs]) as index, opened(index, "t.csv") as database:
        table, other = database.tables[0].sql, tmp_path / "other.sqlite"
        for sql in (
            f"DELETE FROM {table}",
            f"ATTACH '{other}' AS o",
            f"VACUUM f0 INTO '{other}'",
            "PRAGMA query_only = 0",
            "CREATE TABLE t (a)",
        ):
            with pytest.raises(OutageError):
                database.rows(sql)
        assert not other.exists()
        assert len(database.rows(f"SELECT 1 FROM {table} a, {table} b")) == MOST_ROWS
        with opened(index, "t.csv", seconds=0) as hurried, pytest.raises(TooSlowError):
            hurried.rows(f"SELECT total(a.v1) FROM {table} a, {table} b, {table} c, {table} d")
