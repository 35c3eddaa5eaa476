"""Build real documents for the readers' tests, and look at what is read from them."""

import struct
from itertools import pairwise

import docx
import openpyxl
import pptx
from pptx.util import Inches

from weebill.search.readers import read_pages


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def only_page(path):
    (page,) = read_pages(path)
    return page


def texts(path):
    return [block.text for page in read_pages(path) for block in page.blocks]


def located(path):
    return [(block.location, block.text) for page in read_pages(path) for block in page.blocks]


def unread(path):
    return [str(part) for page in read_pages(path) for part in page.unread]


def tables(path):
    return [table for page in read_pages(path) for table in page.tables]


def compound_file(streams):
    """The container of the old Office formats, for a few small streams, each named by its path."""
    entries, packed, chains = [["Root Entry", 5, [], 0, 0]], b"", []
    for path, data in streams.items():
        parent = entries[0]
        for name in path.split("/"):
            if not (known := [n for n in parent[2] if entries[n][0] == name]):
                parent[2].append(len(entries))
                entries.append([name, 1, [], 0, 0])
            parent = entries[known[0] if known else -1]
        parent[1], parent[3], parent[4] = 2, len(chains), len(data)
        count = -(-len(data) // 64)
        chains += [*range(len(chains) + 1, len(chains) + count), -2]
        packed += data.ljust(64 * count, b"\0")
    entries[0][3:] = 6, len(packed)
    following = {a: b for entry in entries for a, b in pairwise(entry[2])}
    directory = b""
    for number, (name, kind, children, start, size) in enumerate(entries):
        links = -1, following.get(number, -1), [*children, -1][0]
        label = name.encode("utf-16-le")
        directory += struct.pack("<64sHBB3i36xiQ", label, len(label) + 2, kind, 1, *links, start, size)
    sectors = -(-len(packed) // 512)
    allocation = [-3, -2, 3, 4, 5, -2, *range(7, 6 + sectors), -2]

    def table(numbers):
        return struct.pack(f"<{len(numbers)}i", *numbers).ljust(512, b"\xff")

    settings = 62, 3, 0xFFFE, 9, 6, 0, 1, 2, 0, 4096, 1, 1, -2, 0, 0
    header = struct.pack("<8s16x5H6x10i", bytes.fromhex("d0cf11e0a1b11ae1"), *settings).ljust(512, b"\xff")
    return (
        header
        + table(allocation)
        + table(chains)
        + directory.ljust(2048, b"\0")
        + packed.ljust(512 * sectors, b"\0")
    )


def pdf_bytes(pages, trailer=""):
    """Each page is a list of (height on the page, font size, text)."""
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
    ]
    for lines in pages:
        drawing = "\n".join(f"BT /F1 {size} Tf 72 {y} Td ({text}) Tj ET" for y, size, text in lines)
        objects += [
            "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] "
            f"/Resources << /Font << /F1 3 0 R >> >> /Contents {len(objects) + 2} 0 R >>",
            f"<< /Length {len(drawing)} >>\nstream\n{drawing}\nendstream",
        ]
    body, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    size = len(objects) + 1
    end = f"trailer\n<< /Size {size} /Root 1 0 R {trailer} >>\nstartxref\n{len(body)}\n%%EOF\n"
    return f"{body}xref\n0 {size}\n{table}{end}".encode("cp1252")


def fill(table, rows):
    for number, cells in enumerate(rows):
        for column, text in enumerate(cells):
            table.cell(number, column).text = text
    return table


def write_docx(path):
    document = docx.Document()
    document.add_heading("Handbook", 0)
    document.add_paragraph("Welcome, Zoë.")
    document.add_heading("Desks", 1)
    table = fill(
        document.add_table(3, 3), [["Team", "Name", "Desk"], ["Kestrel", "Ada", "14"], ["", "Bo", "9"]]
    )
    table.cell(1, 0).merge(table.cell(2, 0))
    document.add_paragraph("Keys", "List Bullet")
    document.add_paragraph("Badge", "List Bullet")
    document.sections[0].footer.paragraphs[0].text = "Revision C"
    document.save(path)
    return path


def write_xlsx(path):
    workbook = openpyxl.Workbook()
    workbook.active.title = "Staff"
    for row in (["Team", "Name", "Desk"], ["Kestrel", "Ada", 14], [None, "Bo", 9.0]):
        workbook.active.append(row)
    workbook.active.merge_cells("A2:A3")
    costs = workbook.create_sheet("Costs")
    for row in (["Budget for 2024"], [], ["Item", "Share"], ["Rent", 0.125]):
        costs.append(row)
    costs["B4"].number_format = "0.0%"
    workbook.save(path)
    return path


def write_pptx(path):
    deck = pptx.Presentation()
    box = [Inches(1)] * 4
    deck.slides.add_slide(deck.slide_layouts[5]).shapes.title.text = "Roadmap"
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text = "Launch"
    slide.placeholders[1].text = "Beta in May\nRelease in June"
    slide.shapes.add_group_shape().shapes.add_textbox(*box).text = "Owner is Ada"
    fill(slide.shapes.add_table(2, 2, *box).table, [["Region", "Stores"], ["North", "12"]])
    slide.notes_slide.notes_text_frame.text = "Mention the delay."
    deck.save(path)
    return path
