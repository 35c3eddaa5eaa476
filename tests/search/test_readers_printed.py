"""PDF files and scans, drawn by ReportLab."""

import io

import docx
import pypdfium2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Paragraph, SimpleDocTemplate, Table
from search.document_files import located, tables, texts, unread

from weebill.search.index import DocumentIndex
from weebill.search.readers import UnreadableError, limits, ocr

BODY = ParagraphStyle("body", fontSize=10, leading=12)
PUMPS = [
    ["Model", "Head (m)", "Use"],
    ["Brook", "14", "ponds"],
    ["Sluice", "", "wells"],
    ["Weir", "23", "drains"],
]
PUMP_ROWS = [
    "Model: Brook; Head (m): 14; Use: ponds",
    "Model: Sluice; Use: wells",
    "Model: Weir; Head (m): 23; Use: drains",
]
RULINGS = {
    "none": [],
    "grid": [("GRID", (0, 0), (-1, -1), 0.5, "black")],
    "rows": [("LINEBELOW", (0, 0), (-1, -1), 0.5, "black")],
    "columns": [
        ("BOX", (0, 0), (-1, -1), 0.5, "black"),
        ("LINEAFTER", (0, 0), (-1, -1), 0.5, "black"),
        ("LINEBELOW", (0, 0), (-1, 0), 0.5, "black"),
    ],
}
FAIR = (
    "The fair returns to the green this year after a long break, and it will be opened by the retired baker."
)
CHOIR = "The concert moves indoors because of the rain, and the money will pay for repairs to the old organ."
needs_ocr = pytest.mark.skipif(not ocr.is_installed(), reason="needs the ocr extra")


def flowed(path, *parts):
    SimpleDocTemplate(str(path / "a.pdf")).build(
        [Paragraph(p, BODY) if isinstance(p, str) else p for p in parts]
    )
    return path / "a.pdf"


def drawn(path, *pages):
    """Each page is a function of the canvas, or a list of (left, height, text)."""
    canvas = Canvas(str(path / "a.pdf"))
    for page in pages:
        canvas.setFont("Helvetica", 10)
        page(canvas) if callable(page) else strings(canvas, page)
        canvas.showPage()
    canvas.save()
    return path / "a.pdf"


def strings(canvas, lines):
    for line in lines:
        canvas.drawString(*line)


def place(canvas, part, left, top, width):
    part = Paragraph(part, BODY) if isinstance(part, str) else part
    part.drawOn(canvas, left, top - part.wrapOn(canvas, width, 700)[1])


@pytest.mark.parametrize("align", ["LEFT", "RIGHT", "CENTRE"])
@pytest.mark.parametrize("ruling", RULINGS)
def test_a_table_between_paragraphs(tmp_path, ruling, align):
    table = Table(
        PUMPS, style=[*RULINGS[ruling], ("ALIGN", (1, 1), (-1, -1), align)], colWidths=90, spaceBefore=6
    )
    assert texts(flowed(tmp_path, "Our pumps:", table, "Tax is extra.")) == [
        "Our pumps:",
        *PUMP_ROWS,
        "Tax is extra.",
    ]


@pytest.mark.parametrize("ruling", ["none", "grid", "rows"])
def test_cells_that_wrap(tmp_path, ruling):
    rows = [
        ["Event", "About", "Fee"],
        ["Fair", Paragraph(FAIR, BODY), "4"],
        ["Concert", Paragraph(CHOIR, BODY), "11"],
    ]
    table = Table(rows, [60, 180, 40], style=[*RULINGS[ruling], ("VALIGN", (0, 0), (-1, -1), "TOP")])
    assert texts(flowed(tmp_path, table)) == [
        f"Event: Fair; About: {FAIR}; Fee: 4",
        f"Event: Concert; About: {CHOIR}; Fee: 11",
    ]


@pytest.mark.parametrize("ruling", ["none", "grid"])
def test_a_header_of_two_rows(tmp_path, ruling):
    rows = [
        ["Site", "2023", "", "2024", ""],
        ["", "In", "Out", "In", "Out"],
        ["Cork", 1, 2, 3, 4],
        ["Sligo", 5, 6, 7, 8],
    ]
    spans = [("SPAN", (1, 0), (2, 0)), ("SPAN", (3, 0), (4, 0)), ("ALIGN", (1, 0), (-1, -1), "CENTRE")]
    found = texts(flowed(tmp_path, Table(rows, 60, style=[*RULINGS[ruling], *spans])))
    assert found[0] == "Site: Cork; 2023 In: 1; 2023 Out: 2; 2024 In: 3; 2024 Out: 4"


@pytest.mark.parametrize("repeats", [0, 1])
@pytest.mark.parametrize("ruling", ["none", "grid"])
def test_a_table_over_several_pages_is_one(tmp_path, ruling, repeats):
    rows = [["Part", "Stock"], *([f"K-{n}", str(7 * n)] for n in range(100))]
    (table,) = tables(flowed(tmp_path, Table(rows, 80, style=RULINGS[ruling], repeatRows=repeats)))
    assert [[column.name for column in table.columns], *(list(row.cells) for row in table.rows)] == rows
    assert (table.rows[0].place, table.rows[-1].place) == ("page 1", "page 3")


@pytest.mark.parametrize("drop", [0, 5])
def test_columns_are_read_one_after_another(tmp_path, drop):
    def page(canvas):
        place(canvas, f"{FAIR} {CHOIR}", 50, 800, 500)
        for left, top, text in ((230, 750 - drop, CHOIR), (50, 750, FAIR), (410, 750, FAIR)):
            place(canvas, text, left, top, 160)

    assert texts(drawn(tmp_path, page)) == [f"{FAIR} {CHOIR}", FAIR, CHOIR, FAIR]


def test_a_table_beside_a_column_of_text(tmp_path):
    def page(canvas):
        place(canvas, f"{FAIR} {CHOIR}", 50, 750, 200)
        place(canvas, Table(PUMPS, 70), 300, 750, 220)

    assert texts(drawn(tmp_path, page)) == [f"{FAIR} {CHOIR}", *PUMP_ROWS]


def test_a_list_that_lines_up_gets_no_header(tmp_path):
    rows = [["--check", "only checks"], ["--name", "names it"], ["--help", "says more"]]
    assert texts(flowed(tmp_path, Table(rows, 90))) == [": ".join(row) for row in rows]


def test_a_page_that_lies_on_its_side(tmp_path):
    def page(canvas):
        canvas.rotate(90)
        place(canvas, Table(PUMPS, 70, style=RULINGS["grid"]), 100, -100, 300)

    assert texts(drawn(tmp_path, page)) == PUMP_ROWS


def test_a_sentence_is_whole_across_running_headers(tmp_path):
    bodies = [
        [(72, 120, "Before taking the helm, a volunteer must log")],
        [(72, 740, "85 hours.")],
        [(72, 740, "Done.")],
    ]
    pages = [[(72, 810, "Handbook"), *body, (72, 40, f"Page {n} of 3")] for n, body in enumerate(bodies, 1)]
    assert located(drawn(tmp_path, *pages)) == [
        ("page 1", "Handbook"),
        ("page 1", "Page 1 of 3"),
        ("pages 1-2", "Before taking the helm, a volunteer must log 85 hours."),
        ("page 3", "Done."),
    ]


@pytest.mark.parametrize("size", [12, 18])
def test_a_large_running_header_does_not_cut_a_table(tmp_path, size):
    def margins(canvas, document):
        canvas.setFontSize(size)
        strings(canvas, [(72, 810, "Parts list"), (280, 30, f"Page {document.page}")])

    rows = [["Part", "Stock"], *([f"K-{n}", str(7 * n)] for n in range(100))]
    SimpleDocTemplate(str(path := tmp_path / "a.pdf")).build(
        [Table(rows, 80, repeatRows=1)], margins, margins
    )
    assert [len(table.rows) for table in tables(path)] == [100]


def test_numbers_that_are_not_the_page_s_are_kept(tmp_path):
    pages = [[(72, 810, f"Invoice {n}"), (72, 700, "Please pay.")] for n in (1001, 1002, 1003)]
    assert texts(drawn(tmp_path, *pages))[::2] == ["Invoice 1001", "Invoice 1002", "Invoice 1003"]


@pytest.mark.parametrize(
    ("numbers", "is_contents"), [((1, 2, 3, 4, 5, 6), True), ((9, 4, 7, 2, 8, 3), False)]
)
def test_a_books_contents_and_running_heads_go_but_a_price_list_stays(tmp_path, numbers, is_contents):
    names = ["Oars", "Sails", "Ropes", "Anchors", "Flares", "Pumps"]
    rows = [
        (740 - 20 * at, name, str(number))
        for at, (name, number) in enumerate(zip(names, numbers, strict=True))
    ]
    front = [each for top, name, number in rows for each in ((72, top, name), (500, top, number))]

    def chapter(name):
        def draw(canvas):
            strings(canvas, [(72, 810, name.upper()), (72, 680, f"Dry the {name.lower()} after every trip.")])
            canvas.setFont("Helvetica-Bold", 16)
            canvas.drawString(72, 710, name)

        return draw

    found = located(drawn(tmp_path, [(72, 500, "Read this first."), *front], *map(chapter, names)))
    first_page = " ".join(text for place, text in found if place == "page 1")
    assert "Read this first." in first_page
    assert ("Anchors" in first_page) != is_contents
    assert [text for place, text in found if place == "page 3"] == [
        "Sails",
        "Dry the sails after every trip.",
    ]


def test_a_filled_form(tmp_path):
    def page(canvas):
        form = canvas.acroForm
        strings(
            canvas,
            [(72, 750, "Name:"), (300, 750, "Age"), (72, 700, "Town"), (72, 640, "Day:"), (72, 600, "Size")],
        )
        strings(canvas, [(170, 640, "Monday"), (270, 640, "Friday"), (72, 560, "PIN:"), (72, 520, "Phone:")])
        for name, value, x, y in (
            ("a", "Ada", 120, 745),
            ("b", "40", 340, 745),
            ("c", "Cork", 72, 675),
            ("f", "", 120, 515),
        ):
            form.textfield(name=name, value=value, x=x, y=y, height=18)
        form.textfield(name="e", value="1234", x=120, y=555, height=18, fieldFlags="password")
        for x, value in ((150, "mon"), (250, "fri")):
            form.radio(name="day", value=value, selected=value == "fri", x=x, y=637, size=12)
        form.choice(name="d", value="l", options=[("Small", "s"), ("Large", "l")], x=120, y=595, height=18)

    assert texts(drawn(tmp_path, page)) == [
        "Name: Ada; Age: 40",
        "Town: Cork",
        "Day: Friday (ticked). Not ticked: Monday.",
        "Size: Large",
        "PIN:",
        "Phone: (left blank)",
    ]


def test_tick_boxes_that_are_only_drawn(tmp_path):
    def page(canvas):
        strings(canvas, [(72, 700, "Insured?"), (165, 700, "Yes"), (225, 700, "No")])
        canvas.rect(150, 698, 10, 10)
        canvas.rect(210, 698, 10, 10)
        canvas.lines([(211, 699, 219, 707), (211, 707, 219, 699)])

    assert texts(drawn(tmp_path, page)) == ["Insured? No (ticked). Not ticked: Yes."]


def test_struck_out_words_go_and_underlined_ones_stay(tmp_path):
    path = flowed(tmp_path, "It is <u>due</u> on <strike>3 May</strike> 10 June, at <strike>9</strike>11.")
    assert (texts(path), unread(path)) == (
        ["It is due on 10 June, at 11."],
        ["struck-out or deleted text: it is not current"],
    )


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(
    spots=st.lists(
        st.tuples(st.integers(0, 6), st.integers(0, 8), st.sampled_from(["w{}x", "W{}x", "7{}7"])),
        max_size=40,
    ),
    rules=st.lists(
        st.tuples(st.booleans(), st.integers(0, 7), st.integers(0, 2), st.integers(3, 9)), max_size=9
    ),
)
def test_no_word_is_lost_wherever_it_stands(tmp_path_factory, spots, rules):
    words = {(60 + 50 * x, 500 + 14 * y): text.format(f"{x}{y}") for x, y, text in spots}

    def page(canvas):
        strings(canvas, [(60, 300, "End."), *((*spot, text) for spot, text in words.items())])
        for is_level, at, start, end in rules:
            ends = [(start, at), (end, at)] if is_level else [(at, start), (at, end)]
            canvas.line(*(value for x, y in ends for value in (55 + 50 * x, 497 + 14 * y)))

    path = drawn(tmp_path_factory.getbasetemp(), page)
    kept = " ".join([*texts(path), *(f"{c.name} {c.unit}" for table in tables(path) for c in table.columns)])
    assert [text for text in words.values() if text not in kept] == []


def test_too_many_pages_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "PDF_PAGES", 1)
    with pytest.raises(UnreadableError, match="limit of 1 pages"):
        texts(drawn(tmp_path, [], []))


@pytest.fixture
def scan(tmp_path):
    def page(canvas):
        canvas.setPageSize((260, 200))
        canvas.drawString(20, 170, "The yard costs 265 a month.")
        place(canvas, Table(PUMPS, 70), 14, 150, 220)

    return pypdfium2.PdfDocument(drawn(tmp_path, page).read_bytes())[0].render(scale=2.5).to_pil()


def with_scans(path, scan):
    def scanned(canvas):
        canvas.setPageSize((260, 200))
        canvas.drawImage(ImageReader(scan), 0, 0, 260, 200)

    return drawn(path, [(72, 700, "Typed.")], scanned, [])


def test_without_ocr_scans_are_named_with_the_install_command(tmp_path, scan, monkeypatch):
    monkeypatch.setattr(ocr, "is_installed", lambda: False)
    path = with_scans(tmp_path, scan)
    assert (texts(path), unread(path)) == (["Typed."], [f"page 2: {ocr.NEEDS_OCR}"])
    assert "pip install 'weebill[ocr]'" in ocr.NEEDS_OCR
    scan.save(picture := io.BytesIO(), "png")
    (document := docx.Document()).add_picture(picture)
    document.save(tmp_path / "a.docx")
    assert unread(tmp_path / "a.docx") == [f"picture 1: {ocr.NEEDS_OCR}"]


@needs_ocr
def test_the_index_names_a_scan_and_reads_it_once_ocr_is_installed(tmp_path, scan, monkeypatch):
    monkeypatch.setenv("WEEBILL_CACHE", str(tmp_path / "cache"))
    path = with_scans(tmp_path, scan)
    with monkeypatch.context() as patch:
        patch.setattr(ocr, "is_installed", lambda: False)
        assert [skip.reason for skip in DocumentIndex([path]).refresh().skipped] == [
            f"page 2: {ocr.NEEDS_OCR}"
        ]
    index = DocumentIndex([path])
    assert index.refresh().skipped == []
    assert index.search("yard", 1)[0].location == "page 2"


@needs_ocr
@pytest.mark.parametrize("angle", [2, -90])
def test_a_picture_that_is_askew_or_on_its_side(tmp_path, scan, angle):
    scan.rotate(angle, expand=True, fillcolor="white").save(tmp_path / "a.png")
    assert texts(tmp_path / "a.png") == ["The yard costs 265 a month.", *PUMP_ROWS]
