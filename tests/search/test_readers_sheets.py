"""Tables as people lay them out, in each kind of workbook."""

import zipfile

import openpyxl
import pytest
import xlwt
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font
from search.document_files import compound_file, located, tables, texts, unread, write

from weebill.search.readers import Column, Table, TableRow, UnreadableError, formulas, limits


def workbook(path, rows, merged=(), bold=(), change=None):
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "S"
    for row in rows:
        sheet.append(row)
    for cells in merged:
        sheet.merge_cells(cells)
    for number in bold:
        for cell in sheet[number]:
            cell.font = Font(bold=True)
    if change:
        change(book, sheet)
    book.save(path / "a.xlsx")
    return path / "a.xlsx"


LAYOUTS = {
    "addresses show data": ("Ada,ada@x.org\nBo,bo@x.org", ["Ada: ada@x.org", "Bo: bo@x.org"]),
    "dates show data": (
        "Ada,Wren,2024-03-05\nBo,Kite,2024-04-01",
        ["Ada, Wren, 2024-03-05", "Bo, Kite, 2024-04-01"],
    ),
    "codes show data": ("K-1,Bolt,Steel\nK-22,Nut,Brass", ["K-1, Bolt, Steel", "K-22, Nut, Brass"]),
    "a repeat shows data": ("Ada,Wren\nBo,Kite\nCy,Wren", ["Ada: Wren", "Bo: Kite", "Cy: Wren"]),
    "case shows data": (
        "Ada,chair\nBo,clerk\nCy,cook\nDi,guard",
        ["Ada: chair", "Bo: clerk", "Cy: cook", "Di: guard"],
    ),
    "lower-case names": (
        "name,role\nBo,clerk\nCy,cook\nDi,guard",
        ["name: Bo; role: clerk", "name: Cy; role: cook", "name: Di; role: guard"],
    ),
    "months as names": ("Site,2024-01,2024-02\nCork,5,6", ["Site: Cork; 2024-01: 5; 2024-02: 6"]),
    "dates over words": (
        "Name,2024-03-05,2024-03-06\nAda,in,out",
        ["Name: Ada; 2024-03-05: in; 2024-03-06: out"],
    ),
    "copied from a chat": ("```csv\nItem,Cost\nNut,5\n```\n", ["Item: Nut; Cost: 5"]),
    "units": (
        "Well,Depth,Flow\n,m,L/s\nAsh,42,1.9\nElm,7,n/a",
        ["Well: Ash; Depth: 42 m; Flow: 1.9 L/s", "Well: Elm; Depth: 7 m; Flow: n/a"],
    ),
    "labelled units": (
        "Well,Depth,Flow\nUnit,(m),[L/s]\nAsh,42,1.9",
        ["Well: Ash; Depth: 42 m; Flow: 1.9 L/s"],
    ),
    "missing values are no units": (
        "Well,Depth,Flow\nElm,dry,dry\nAsh,42,1.9",
        ["Well: Elm; Depth: dry; Flow: dry", "Well: Ash; Depth: 42; Flow: 1.9"],
    ),
    "wrapped names": (
        "Well,Total,Yearly\n,Depth,Flow\nAsh,42,1.9",
        ["Well: Ash; Total Depth: 42; Yearly Flow: 1.9"],
    ),
    "one group": ("Site,Sales,\n,Web,Shop\nCork,5,6", ["Site: Cork; Sales Web: 5; Sales Shop: 6"]),
    "side by side": (
        "Item,Cost,,Job,Pay\nNut,5,,Cook,9\nBolt,6",
        ["Item: Nut; Cost: 5", "Item: Bolt; Cost: 6", "Job: Cook; Pay: 9"],
    ),
    "words side by side": (
        "Name,Team,,Room,Use\nAda,Wren,,Loft,Store\n,,,Hall,Talks",
        ["Name: Ada; Team: Wren", "Room: Loft; Use: Store", "Room: Hall; Use: Talks"],
    ),
    "a spacer column": ("Site,2023,,2024,Plan\nCork,1,,2,3", ["Site: Cork; 2023: 1; 2024: 2; Plan: 3"]),
    "words stacked": (
        "Name,Team\nAda,Wren\n\nRoom,Use,Floor\nLoft,Store,Top",
        ["Name: Ada; Team: Wren", "Room: Loft; Use: Store; Floor: Top"],
    ),
    "a title between": (
        "Item,Cost\nNut,5\nStaff\nJob,Pay\nCook,9",
        ["Item: Nut; Cost: 5", "Staff", "Job: Cook; Pay: 9"],
    ),
    "a gap in the data": (
        "Name,Team\nAda,Wren\n\nBo,Kite\nCy,Rook",
        ["Name: Ada; Team: Wren", "Name: Bo; Team: Kite", "Name: Cy; Team: Rook"],
    ),
    "a note at the foot": (
        "Item,Cost\nNut,5\n\nPrices include tax.",
        ["Item: Nut; Cost: 5", "Prices include tax."],
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(tmp_path, layout):
    content, expected = LAYOUTS[layout]
    assert texts(write(tmp_path / "a.csv", content)) == expected


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.lists(st.lists(st.sampled_from(["", "", "w{}x", "W{}x", "7{}7"]), max_size=7), max_size=9))
def test_no_cell_is_lost_however_a_sheet_is_laid_out(tmp_path_factory, grid):
    rows = [[cell.format(f"{r}{c}") for c, cell in enumerate(row)] for r, row in enumerate(grid)]
    path = write(tmp_path_factory.getbasetemp() / "a.csv", "\n".join(",".join(row) for row in rows))
    found = tables(path)
    kept = " ".join([*texts(path), *(f"{c.name} {c.unit}" for table in found for c in table.columns)])
    assert [cell for row in rows for cell in row if cell not in kept] == []
    assert all(len(row.cells) == len(table.columns) for table in found for row in table.rows)


def test_a_table_is_data_with_units_and_places(tmp_path):
    rows = [[], [None, "Wells"], [None, "Well", "Depth", "Cost (EUR)"], [None, None, "m"], [None, "Ash", 42]]
    assert tables(workbook(tmp_path, [*rows, [None, "Elm", 7, 900]])) == [
        Table(
            "Wells",
            "sheet S, B2:D6",
            [Column("Well"), Column("Depth", "m"), Column("Cost (EUR)", "EUR")],
            [
                TableRow(["Ash", "42", ""], "sheet S, row 5 (B5:C5)"),
                TableRow(["Elm", "7", "900"], "sheet S, row 6 (B6:D6)"),
            ],
        )
    ]


@pytest.mark.parametrize(
    ("name", "content", "place"),
    [
        ("a.md", "| Item | Cost |\n|-|-|\n| Nut | 5 |", "line 3"),
        ("a.html", "<table><tr><th>Item<th>Cost<tr><td>Nut<td>5</table>", "table 1, row 2"),
        ("a.json", '{"parts": [{"Item": "Nut", "Cost": 5}]}', "parts, record 1"),
        ("a.jsonl", '{"Item": "Nut", "Cost": 5}', "line 1"),
        ("web page.xls", "<html><table><tr><td>Item<td>Cost<tr><td>Nut<td>5</table>", "table 1, row 2"),
        ("text.xls", "Item\tCost\nNut\t5", "row 2"),
    ],
)
def test_every_format_gives_its_tables(tmp_path, name, content, place):
    (table,) = tables(write(tmp_path / name, content))
    assert (table.columns, table.rows) == ([Column("Item"), Column("Cost")], [TableRow(["Nut", "5"], place)])


def test_a_header_of_three_merged_rows(tmp_path):
    rows = [["Site", 2024, None, None, None], [None, "Web", None, "Shop"], [None, "In", "Out", "In", "Out"]]
    path = workbook(tmp_path, [*rows, ["Cork", 1, 2, 3, 4]], merged=["A1:A3", "B1:E1", "B2:C2", "D2:E2"])
    assert texts(path) == ["Site: Cork; 2024 Web In: 1; 2024 Web Out: 2; 2024 Shop In: 3; 2024 Shop Out: 4"]


def test_bold_shows_a_header_of_numbers_and_a_merged_value_holds_for_each_column(tmp_path):
    path = workbook(tmp_path, [["Size", 10, 20], ["Nut", 3, 4], ["Bolt", "sold out"]], ["B3:C3"], bold=[1])
    assert texts(path) == ["Size: Nut; 10: 3; 20: 4", "Size: Bolt; 10: sold out; 20: sold out"]


def test_formulas_without_results_are_calculated_or_named(tmp_path):
    path = workbook(tmp_path, [["Item", "Cost"], ["Nut", 5], ["All", "=SUM(B2:B2)*2"], ["Odd", "=ODDLY(B2)"]])
    assert texts(path) == ["Item: Nut; Cost: 5", "Item: All; Cost: 10", "Item: Odd"]
    calculated, failed = unread(path)
    assert calculated.startswith("sheet S, cell B3: formulas were saved without results, so")
    assert failed.startswith("sheet S, cell B4: formulas") and "can't be calculated" in failed


def test_a_calculation_that_takes_too_long_costs_only_its_cells(tmp_path, monkeypatch):
    monkeypatch.setattr(formulas, "SECONDS", 0)
    path = workbook(tmp_path, [["Item", "Cost"], ["Nut", 5], ["All", "=B2"]])
    assert texts(path) == ["Item: Nut; Cost: 5", "Item: All"]
    assert "can't be calculated" in unread(path)[0]


def test_a_zero_that_only_stands_in_for_a_result_is_not_believed(tmp_path):
    path = workbook(tmp_path, [["Item", "Cost"], ["Nut", 5], ["All", "=B2*2"]])
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(tmp_path / "b.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"<v></v>", b"<v>0</v>").replace(b"<v/>", b"<v>0</v>"))
    assert texts(tmp_path / "b.xlsx")[-1] == "Item: All; Cost: 10"


def test_very_hidden_sheets_and_struck_cells_are_left_out_and_named(tmp_path):
    def change(book, sheet):
        sheet["B2"].font = Font(strike=True)
        sheet["B3"] = CellRichText(TextBlock(InlineFont(strike=True), "6"), " 7")
        for name, state in (("Pay", "veryHidden"), ("Old", "hidden")):
            book.create_sheet(name).append([f"{name} is 9000"])
            book[name].sheet_state = state

    path = workbook(tmp_path, [["Item", "Cost"], ["Nut", 5], ["Bolt", 6]], change=change)
    assert texts(path) == ["Item: Nut", "Item: Bolt; Cost: 7", "Old is 9000"]
    assert located(path)[-1][0] == "sheet Old (hidden), row 1 (A1)"
    assert [part.partition(":")[0] for part in unread(path)] == ["struck-out or deleted text", "sheet Pay"]


def test_xls(tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("S")
    for column, name in enumerate(["Team", "Share", "Due"]):
        sheet.write(0, column, name)
    sheet.write_merge(1, 2, 0, 0, "Wren")
    sheet.write(1, 1, 0.125, xlwt.easyxf(num_format_str="0.0%"))
    sheet.write(2, 2, 45356, xlwt.easyxf(num_format_str="dd/mm/yy"))
    (pay := book.add_sheet("Pay")).write(0, 0, "9000")
    pay.visibility = 2
    book.save(path := tmp_path / "a.xls")
    assert texts(path) == ["Team: Wren; Share: 12.5%", "Team: Wren; Due: 2024-03-05"]
    assert unread(path)[0].startswith("sheet Pay: hidden")


def test_an_xls_file_whose_sectors_form_a_loop_is_refused(tmp_path):
    data = bytearray(compound_file({"Workbook": b"x" * 200}))
    data[1024:1028] = bytes(4)  # The first sector is followed by itself.
    with pytest.raises(UnreadableError, match="corrupt"):
        texts(write(tmp_path / "a.xls", bytes(data)))


def ods(path, rows):
    spaces = " ".join(
        f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text")
    )
    rows = rows.replace("<c", "<table:table-cell").replace("</c>", "</table:table-cell>")
    rows = (
        rows.replace("<r", "<table:table-row").replace("</r>", "</table:table-row>").replace("p>", "text:p>")
    )
    body = f'<office:spreadsheet><table:table table:name="S">{rows}</table:table></office:spreadsheet>'
    with zipfile.ZipFile(path / "a.ods", "w") as package:
        package.writestr("content.xml", f"<office:document-content {spaces}>{body}</office:document-content>")
    return path / "a.ods"


def test_ods(tmp_path):
    path = ods(
        tmp_path,
        """<r table:number-rows-repeated="2"><c/></r>
        <r><c><p>Due</p></c><c><p>Share</p></c><c><p>Sum</p></c></r>
        <r><c office:date-value="2024-03-05"><p>03/05/24</p></c>
        <c><office:annotation><p>Too low?</p></office:annotation><p>12.5%</p></c>
        <c table:formula="of:=1"/></r>
        <r table:number-rows-repeated="1000000"><c table:number-columns-repeated="1024"/></r>""",
    )
    assert located(path) == [("sheet S, row 4 (A4:B4)", "Due: 2024-03-05; Share: 12.5%")]
    assert [part.partition(":")[0] for part in unread(path)] == ["sheet S, cell C4", "comments"]


def test_too_many_cells_are_refused_before_they_are_made(tmp_path):
    repeated = (
        '<r table:number-rows-repeated="1000000"><c table:number-columns-repeated="999"><p>1</p></c></r>'
    )
    with pytest.raises(UnreadableError, match=f"limit of {limits.CELLS:,} cells"):
        texts(ods(tmp_path, repeated))
