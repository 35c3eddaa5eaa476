from datetime import datetime, time, timedelta

import pytest
from search.document_files import located, only_page, texts, write, write_xlsx

from weebill.search.readers import Block
from weebill.search.readers.cells import shown
from weebill.search.readers.rows import Row, Sheet, read_sheets

ADA, BO = "Name: Ada; Team: Kestrel; Desk: 14", "Name: Bo; Team: Wren; Desk: 9"
STAFF = "Name,Team,Desk\nAda,Kestrel,14\nBo,Wren,9\n"


@pytest.mark.parametrize(
    "content",
    [
        STAFF,
        "\ufeff" + STAFF.replace(",", ";").replace("\n", "\r\n"),
        STAFF.replace(",", "\t").encode("utf-16"),
        "sep=|\n" + STAFF.replace(",", "|"),
        STAFF.replace(",", ", ").replace("Wren", '"Wren"'),
        STAFF.replace("\n", ",,\n"),
    ],
)
def test_dialects(tmp_path, content):
    assert located(write(tmp_path / "a.CSV", content)) == [("row 2", ADA), ("row 3", BO)]


def test_title_rows_are_kept_and_rows_numbered_as_a_spreadsheet_does(tmp_path):
    content = (
        'Staff, by desk;;\nPrinted;2024-03-05;\n\nName;Note;Pay\nAda;"two\nlines";1,5\n;;\nBo\nCy;;2;extra\n'
    )
    path = write(tmp_path / "a.csv", content)
    assert located(path) == [
        ("row 1", "Staff, by desk"),
        ("row 2", "Printed: 2024-03-05"),
        ("row 5", "Name: Ada; Note: two lines; Pay: 1,5"),
        ("row 7", "Name: Bo"),
        ("row 8", "Name: Cy; Pay: 2; extra"),
    ]
    assert only_page(path).blocks[-1].heading == "Staff, by desk"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Ada,Kestrel,14\nBo,Wren,9", ["Ada, Kestrel, 14", "Bo, Wren, 9"]),
        ("Region,2023,2024\nNorth,1,2", ["Region: North; 2023: 1; 2024: 2"]),
        (",Name\n0,Ada\n1,Bo", ["0; Name: Ada", "1; Name: Bo"]),
        ("Name,Team\nAda,Wren,new\nBo,Wren,old", ["Name: Ada; Team: Wren; new", "Name: Bo; Team: Wren; old"]),
        ("Owner:,Ada\nTeam:,Wren", ["Owner: Ada", "Team: Wren"]),
        (
            "Region,2023,,2024,\n,Q1,Q2,Q1,Q2\nNorth,1,2,3,4",
            ["Region: North; 2023 Q1: 1; 2023 Q2: 2; 2024 Q1: 3; 2024 Q2: 4"],
        ),
        (",Old,,New,\nCar,A,B,A,B\nVan,1,2,3,4", ["Car: Van; Old A: 1; Old B: 2; New A: 3; New B: 4"]),
        ("Bird\nWren", ["Bird", "Wren"]),
        ("Name,Team,Desk", ["Name, Team, Desk"]),
        (STAFF + STAFF, [ADA, BO, ADA, BO]),
        (STAFF + "\nItem,Cost\nRent,900", [ADA, BO, "Item: Rent; Cost: 900"]),
        ('Item,Size\n"Pipe,5\nNut,6', ['Item: "Pipe; Size: 5', "Item: Nut; Size: 6"]),
    ],
)
def test_shapes_of_table(tmp_path, content, expected):
    assert texts(write(tmp_path / "a.csv", content)) == expected


def test_rows_keep_their_cells_for_other_readers(tmp_path):
    path = write(tmp_path / "a.tsv", 'q\ta\n\n"two\nlines"\t1,5\n')
    assert list(read_sheets(path)) == [Sheet(None, [Row(1, ["q", "a"]), Row(3, ["two\nlines", "1,5"])])]


def test_workbook(tmp_path):
    assert only_page(write_xlsx(tmp_path / "a.XLSX")).blocks == [
        Block("Team: Kestrel; Name: Ada; Desk: 14", "sheet Staff, row 2 (A2:C2)", "Staff"),
        Block("Team: Kestrel; Name: Bo; Desk: 9", "sheet Staff, row 3 (A3:C3)", "Staff"),
        Block("Budget for 2024", "sheet Costs, row 1 (A1)"),
        Block("Item: Rent; Share: 12.5%", "sheet Costs, row 4 (A4:B4)", "Budget for 2024"),
    ]


@pytest.mark.parametrize(
    ("value", "number_format", "expected"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (14.0, "General", "14"),
        (0, "General", "0"),
        (2.675, "0.00", "2.68"),
        (0.07, "0%", "7%"),
        (12.5, '0.0"%"', "12.5%"),
        (12.5, r"0.0\%", "12.5%"),
        (42, "00000", "00042"),
        (-1200, '"$"#,##0.00_);[Red]("$"#,##0.00)', "-$1,200.00"),
        (1200, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "$1,200.00"),
        (1200.5, "#,##0.00\\ [$€-407]", "1,200.50 €"),
        (2500000, '0.0,,"M"', "2.5M"),
        (0.5, "# ?/?", "0.5"),
        (True, "General", "TRUE"),
        (datetime(2024, 3, 5), "mm-dd-yy", "2024-03-05"),
        (datetime(2024, 3, 5), "[$-809]d mmmm yyyy;@", "5 March 2024"),
        (datetime(2024, 3, 5, 9, 30), "yyyy-mm-dd h:mm:ss", "2024-03-05 09:30"),
        (time(9, 30), "h:mm", "09:30"),
        (timedelta(hours=26), "[h]:mm:ss", "26:00:00"),
    ],
)
def test_cells_read_as_people_see_them(value, number_format, expected):
    assert shown(value, number_format) == expected
