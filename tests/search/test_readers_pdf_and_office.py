import gzip

import docx
import pptx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from search.document_files import fill, only_page, pdf_bytes, texts, write, write_docx, write_pptx

from weebill.search.readers import Block, Page, UnreadableError, limits


def test_pdf_paragraphs_pages_and_hyphens(tmp_path):
    first = [
        (720, 20, "Leave policy"),
        (690, 11, "Every part-time worker at the café has an enti-"),
        (676, 11, "tlement to leave, as agreed with the board in"),
        (662, 11, "March. It is the same for those who are part-"),
        (648, 11, "time."),
        (620, 11, "Ask your manager first."),
    ]
    third = [(700, 11, "Bring:"), (686, 11, "• keys"), (672, 11, "• badge")]
    paragraph = (
        "Every part-time worker at the café has an entitlement to leave, as agreed with the board in March. "
        "It is the same for those who are part-time."
    )
    assert only_page(write(tmp_path / "a.PDF", pdf_bytes([first, [], third]))) == Page(
        "Leave policy",
        [
            *(Block(text, "page 1") for text in ("Leave policy", paragraph, "Ask your manager first.")),
            *(Block(text, "page 3") for text in ("Bring:", "• keys", "• badge")),
        ],
    )


def test_a_pdf_without_extension_or_title(tmp_path):
    path = write(tmp_path / "download", pdf_bytes([[(700, 11, "Just this.")]]))
    assert only_page(path) == Page("download", [Block("Just this.", "page 1")])


@pytest.mark.parametrize("name", ["a.pdf", "a.docx", "a.pptx"])
def test_a_gzipped_file_reads_the_same_up_to_the_limit(tmp_path, monkeypatch, name):
    writers = {"a.docx": write_docx, "a.pptx": write_pptx}
    plain = writers.get(name, lambda path: write(path, pdf_bytes([[(700, 11, "Just this.")]])))(
        tmp_path / name
    )
    packed = write(tmp_path / f"{name}.gz", gzip.compress(plain.read_bytes()))
    assert only_page(packed) == only_page(plain)
    monkeypatch.setattr(limits, "PACKAGE_BYTES", plain.stat().st_size - 1)
    with pytest.raises(UnreadableError, match="expands past"):
        only_page(packed)


def test_docx(tmp_path):
    assert only_page(write_docx(tmp_path / "a.docx")) == Page(
        "Handbook",
        [
            Block("Welcome, Zoë."),
            Block("Team: Kestrel; Name: Ada; Desk: 14", "table 1, row 2", "Desks"),
            Block("Team: Kestrel; Name: Bo; Desk: 9", "table 1, row 3", "Desks"),
            Block("- Keys\n- Badge", heading="Desks"),
            Block("Revision C", "footer"),
        ],
    )


def test_docx_tracked_changes_content_controls_and_forms(tmp_path):
    document = docx.Document()
    control = f"""<w:sdt {nsdecls("w")}><w:sdtContent><w:p><w:r><w:t xml:space="preserve">It is </w:t></w:r>
        <w:del><w:r><w:delText>20</w:delText></w:r></w:del><w:ins><w:r><w:t>25</w:t></w:r></w:ins>
        </w:p></w:sdtContent></w:sdt>"""
    document.element.body.insert(0, parse_xml(control))
    form = fill(document.add_table(2, 2), [["Owner", "Ada"], ["Team", "Wren"]])
    form.cell(0, 0).paragraphs[0].runs[0].bold = True
    document.save(tmp_path / "a.docx")
    assert texts(tmp_path / "a.docx") == ["It is 25", "Owner: Ada", "Team: Wren"]


def test_pptx(tmp_path):
    second = [
        "Beta in May\nRelease in June",
        "Owner is Ada",
        "Region: North; Stores: 12",
        "Mention the delay.",
    ]
    page = only_page(write_pptx(tmp_path / "a.pptx"))
    assert page.title == "Roadmap"
    assert page.blocks == [
        Block("Roadmap", "slide 1"),
        *(Block(text, "slide 2", "Launch") for text in second),
    ]


def test_pptx_chart(tmp_path):
    deck, data = pptx.Presentation(), CategoryChartData()
    data.categories = ["North"]
    data.add_series("Sales", [12.5])
    deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, 9, 9, data)
    deck.save(tmp_path / "a.pptx")
    assert texts(tmp_path / "a.pptx") == ["North; Sales: 12.5"]
