"""Word processors' files, web pages, mail and notebooks give what people see, and name the rest."""

import gzip
import json
import struct
import zipfile
from email.message import EmailMessage
from pathlib import Path

import docx
import pptx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from search.document_files import compound_file, fill, located, pdf_bytes, tables, texts, unread, write

from weebill.search.readers import limits
from weebill.search.readers.ticks import spelled_out

W = nsdecls("w")
STRUCK, HIDDEN = "struck-out or deleted text: it is not current", "hidden text: readers don't see it"


def word_file(path, *paragraphs, levels=()):
    document = docx.Document()
    formats = "".join(
        f'<w:lvl w:ilvl="{n}"><w:start w:val="1"/>'
        f'<w:numFmt w:val="{kind}"/><w:lvlText w:val="{text}"/></w:lvl>'
        for n, (kind, text) in enumerate(levels)
    )
    numbering = document.part.numbering_part.element
    numbering.insert(0, parse_xml(f'<w:abstractNum {W} w:abstractNumId="90">{formats}</w:abstractNum>'))
    numbering.append(parse_xml(f'<w:num {W} w:numId="90"><w:abstractNumId w:val="90"/></w:num>'))
    document.styles.add_style("Secret", 2).font.hidden = True
    document.styles.add_style("Note", 2).base_style = document.styles["Secret"]
    for position, paragraph in enumerate(paragraphs):
        document.element.body.insert(position, parse_xml(f"<w:p {W}>{paragraph}</w:p>"))
    document.save(path / "a.docx")
    return path / "a.docx"


def run(text, settings=""):
    return f'<w:r><w:rPr>{settings}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def item(level, content, mark=""):
    numbering = f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="90"/></w:numPr>'
    return f"<w:pPr>{numbering}<w:rPr>{mark}</w:rPr></w:pPr>{content}"


def test_clauses_have_the_numbers_that_word_shows(tmp_path):
    path = word_file(
        tmp_path,
        item(0, run("Fees")),
        item(1, "<w:del><w:r><w:delText>Gone.</w:delText></w:r></w:del>", mark="<w:del/>"),
        item(1, run("Pay for:")),
        item(2, run("heat;")),
        item(2, run("light.")),
        item(0, run("Notice")),
        item(1, run("Give 9 days.")),
        run("3.1 This one was typed."),
        run("Signed, Ada"),
        levels=[("decimal", "%1."), ("decimal", "%1.%2"), ("lowerLetter", "(%3)")],
    )
    assert located(path) == [
        ("clause 1", "1. Fees"),
        ("clause 1.1", "1.1 Pay for:\n(a) heat;\n(b) light."),
        ("clause 2", "2. Notice"),
        ("clause 2.1", "2.1 Give 9 days."),
        ("clause 3.1", "3.1 This one was typed."),
        (None, "Signed, Ada"),
    ]


@pytest.mark.parametrize(
    ("old", "reason"),
    [
        (run("3 May ", "<w:strike/>"), STRUCK),
        (run("3 May ", "<w:dstrike/>"), STRUCK),
        (f"<w:moveFrom>{run('3 May ')}</w:moveFrom>", STRUCK),
        (run("3 May ", '<w:strike w:val="0"/><w:vanish/>'), HIDDEN),
        (run("3 May ", '<w:rStyle w:val="Note"/>'), HIDDEN),
    ],
)
def test_word_text_that_is_not_current_is_left_out(tmp_path, old, reason):
    shown = run("10 June.", '<w:rStyle w:val="Secret"/><w:vanish w:val="0"/>')
    path = word_file(tmp_path, run("The deadline is ") + old + shown)
    assert (texts(path), unread(path)) == (["The deadline is 10 June."], [reason])


@pytest.mark.parametrize(("stated", "places"), [(2, ["page 1", "page 2"]), (5, [None, None])])
def test_word_s_pages_are_cited_if_its_marks_add_up(tmp_path, stated, places):
    path = word_file(tmp_path, run("One."), "<w:r><w:lastRenderedPageBreak/><w:t>Two.</w:t></w:r>")
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(tmp_path / "b.docx", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"<Pages>1<", b"<Pages>%d<" % stated))
    assert located(tmp_path / "b.docx") == list(zip(places, ["One.", "Two."], strict=True))


def test_word_s_tick_boxes_and_hyphens(tmp_path):
    def box(state):
        settings = f"<w:ffData><w:checkBox>{state}</w:checkBox></w:ffData>"
        start = f'<w:r><w:fldChar w:fldCharType="begin">{settings}</w:fldChar></w:r>'
        return f'{start}<w:r><w:instrText>FORMCHECKBOX</w:instrText><w:fldChar w:fldCharType="end"/></w:r>'

    label = "<w:r><w:t>E</w:t><w:noBreakHyphen/><w:t>mail? </w:t></w:r>"
    path = word_file(tmp_path, label + box("") + run("Yes ") + box("<w:checked/>") + run("No"))
    assert texts(path) == ["E-mail? No (ticked). Not ticked: Yes."]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Day: Monday ☐ Friday ☑", "Day: Friday (ticked). Not ticked: Monday."),
        ("Day: ☐ Monday ☐ Friday", "Day: nothing is ticked. Not ticked: Monday, Friday."),
        ("☐ I agree.\n☒", "Not ticked: I agree.\nticked"),
    ],
)
def test_tick_boxes_in_words(text, expected):
    assert spelled_out(text) == expected


def test_a_word_table_with_merged_cells(tmp_path):
    document = docx.Document()
    table = fill(document.add_table(3, 3), [["Bin", "Fee", ""], ["", "Home", "Shop"], ["Glass", "3", "7"]])
    table.cell(0, 0).merge(table.cell(1, 0))
    table.cell(0, 1).merge(table.cell(0, 2))
    document.save(tmp_path / "a.docx")
    assert located(tmp_path / "a.docx") == [("table 1, row 3", "Bin: Glass; Fee Home: 3; Fee Shop: 7")]


@pytest.mark.parametrize("name", ["a.rtf", "saved as rtf.doc"])
def test_rtf(tmp_path, name):
    content = rb"{\rtf1\ansi It is {\v 1 }\v 2 \v0 {\deleted 3 }{\striked1 4 }\'a35 in C:\\v\par}"
    path = write(tmp_path / name, content)
    assert texts(path) == ["It is £5 in C:\\v"]
    assert unread(path) == ["hidden, struck-out or deleted text: it is not current"]


def test_doc():
    """LibreOffice saved it from a .docx with a hidden, a struck-out and a deleted word before INSERTED."""
    path = Path(__file__).with_name("changes.doc.gz")
    assert b"H\0I\0D\0D\0E\0N" in gzip.decompress(path.read_bytes())
    assert texts(path) == ["Visible INSERTED"]
    assert [part.partition(":")[0] for part in unread(path)][:2] == ["headers and footers", "comments"]


def package(path, parts):
    with zipfile.ZipFile(path, "w") as file:
        for name, content in parts.items():
            file.writestr(name, content)
    return path


def test_odt(tmp_path):
    spaces = " ".join(
        f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "style", "text")
    )
    content = f"""<office:document-content {spaces}><office:automatic-styles>
    <style:style style:name="H" style:family="text"><style:text-properties text:display="none"/></style:style>
    </office:automatic-styles><office:body><office:text><text:p>It is <text:span text:style-name="H">3
    </text:span><office:annotation><text:p>Or 4?</text:p></office:annotation>5.</text:p>
    </office:text></office:body></office:document-content>"""
    path = package(
        tmp_path / "a.odt", {"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": content}
    )
    assert (texts(path), unread(path)[0]) == (["It is 5."], HIDDEN)


def test_epub(tmp_path):
    chapter = """<html xmlns="http://www.w3.org/1999/xhtml"><body><h1>Spring</h1>
    <p>Look every <del>7 </del><span style="display:none">8 </span><i hidden="">6 </i>9 days.</p>
    </body></html>"""
    parts = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": """<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container">
            <rootfiles><rootfile full-path="book.opf"/></rootfiles></container>""",
        "book.opf": """<package xmlns="http://www.idpf.org/2007/opf"><manifest><item id="a" href="a.xhtml"
            media-type="application/xhtml+xml"/></manifest><spine><itemref idref="a"/></spine></package>""",
        "a.xhtml": chapter,
    }
    assert texts(package(tmp_path / "a.epub", parts)) == ["Look every 9 days."]


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.html", "It is <del>3 </del>5.", STRUCK),
        (
            "a.html",
            "<style>p,.old{text-decoration:line-through}</style>It is <b class='x old'>3 </b>5.",
            STRUCK,
        ),
        ("a.html", "It is <span style='DISPLAY: none'>3 </span>5.", HIDDEN),
        (
            "a.html",
            "<style>@media print{.a{display:none}}</style><p class=a>It is <i hidden>3 </i>5.",
            HIDDEN,
        ),
        ("a.md", "It is ~~3~~5.", STRUCK),
        ("a.md", "It is <!-- 3 -->5.", HIDDEN),
    ],
)
def test_markup_that_is_not_current_is_left_out(tmp_path, name, content, reason):
    path = write(tmp_path / name, content)
    assert (texts(path), unread(path)) == (["It is 5."], [reason])


def test_code_in_markdown_keeps_its_marks(tmp_path):
    content = "Write `~~a~~`.\n\n```\n<!-- b -->\n```"
    assert texts(write(tmp_path / "a.md", content)) == content.split("\n\n")


def test_struck_out_text_on_a_slide(tmp_path):
    deck = pptx.Presentation()
    paragraph = (
        deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_textbox(0, 0, 9, 9).text_frame.paragraphs[0]
    )
    for text, strike in (("May ", "sngStrike"), ("June", "noStrike")):
        (added := paragraph.add_run()).text = text
        added.font._element.set("strike", strike)
    deck.save(tmp_path / "a.pptx")
    assert (texts(tmp_path / "a.pptx"), unread(tmp_path / "a.pptx")) == (["June"], [STRUCK])


def mail_with(files):
    mail = EmailMessage()
    mail["Subject"] = "Roof"
    mail.set_content("See these.")
    for name, data in files.items():
        mail.add_attachment(data, "application", "octet-stream", filename=name)
    return bytes(mail)


def test_attachments_are_read_or_named(tmp_path):
    files = {
        "bad.docx": b"\0\1",
        "prod.env": b"DB_PASSWORD=pw-fake-444",
        "../../quote.pdf": pdf_bytes([[(700, 11, "It costs 400.")]]),
        "crew.csv": b"Name,Age\nAda,40",
    }
    path = write(tmp_path / "a.mbox", b"From a Tue Mar  5 09:30:00 2024\n" + mail_with(files))
    assert located(path)[-2:] == [
        ("message 1, attachment ../../quote.pdf, page 1", "It costs 400."),
        ("message 1, attachment crew.csv, row 2", "Name: Ada; Age: 40"),
    ]
    assert tables(path)[0].rows[0].place == "message 1, attachment crew.csv, row 2"
    places = [part.partition(":")[0] for part in unread(path)]
    assert places == ["message 1, attachment bad.docx", "message 1, attachment prod.env"]
    assert "pw-fake" not in "".join(texts(path))


def test_attachments_within_attachments_have_a_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ATTACHMENT_DEPTH", 2)
    mail = mail_with({"a.eml": mail_with({"b.eml": mail_with({"c.txt": b"Deep"})})})
    (part,) = unread(write(tmp_path / "a.eml", mail))
    assert part.startswith("attachment a.eml, attachment b.eml, attachment c.txt: more than the limit of 2")


def test_msg(tmp_path):
    def storage(folder, header_bytes, values):
        streams, index = {}, bytes(header_bytes)
        for tag, value in values.items():
            kind, data = (0x1F, value.encode("utf-16-le")) if isinstance(value, str) else (0x102, value)
            streams[f"{folder}__substg1.0_{tag:04X}{kind:04X}"] = data
            index += struct.pack("<HHIQ", kind, tag, 6, len(data))
        return streams | {f"{folder}__properties_version1.0": index}

    streams = storage("", 32, {0x37: "Réunion", 0xE04: "Zoë", 0x1000: "At noon."})
    streams |= storage("__attach_version1.0_#00000000/", 8, {0x3707: "été.txt", 0x3701: b"In the loft."})
    assert located(write(tmp_path / "a.msg", compound_file(streams))) == [
        (None, "To: Zoë; Subject: Réunion"),
        (None, "At noon."),
        (None, "Attachment: été.txt"),
        ("attachment été.txt", "In the loft."),
    ]


def test_a_notebook_with_its_outputs(tmp_path):
    frame = "<table><thead><tr><th></th><th>f1</th></tr></thead><tr><th>tree</th><td>0.8</td></tr></table>"
    outputs = [
        {"text": ["10%\r100%\n"]},
        {"data": {"image/png": "AAAA", "text/plain": "<Figure>"}},
        {"data": {"text/html": frame, "text/plain": "f1 tree 0.8"}},
        {"ename": "KeyError", "evalue": "'age'", "traceback": ["\x1b[31m"]},
    ]
    cells = [
        {"cell_type": "markdown", "source": ["# Fit\n", "Done."]},
        {"source": "fit()", "outputs": outputs},
    ]
    path = write(tmp_path / "a.ipynb", json.dumps({"cells": cells}))
    shown = ["fit()", "Output: 100%", "tree; f1: 0.8", "Output: KeyError: 'age'"]
    assert located(path) == [("cell 1", "Done."), *(("cell 2", text) for text in shown)]
    assert unread(path) == ["cell 2: plots and other pictures are not read"]
