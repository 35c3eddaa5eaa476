"""How the readers' time and memory grow with a file's size: python benchmarks/reader_scaling.py

Each file is made up, and is read in a process of its own. It needs the development dependencies.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import docx
import openpyxl
from reportlab.pdfgen.canvas import Canvas

READ = """
import pathlib, re, sys, time
from weebill.search.readers import read_pages
blocks = sum(len(page.blocks) for page in read_pages(pathlib.Path(sys.argv[1])))
peak = int(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])
print(f"{blocks:>9,} blocks {time.process_time():6.1f} CPU s {peak / 1000:6.0f} MB")
"""
SENTENCE = "The parties shall meet within {} days of a notice, and shall keep a record of what they agree."


def rows(count):
    yield ["Order", "Customer", "Day", "Items", "Total"]
    for n in range(count):
        yield [f"K-{n}", f"Customer {n % 997}", f"2024-03-{n % 28 + 1:02}", n % 9, n % 7919 / 4]


def write_csv(path, count):
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows(count)))


def write_xlsx(path, count):
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet()
    for row in rows(count):
        sheet.append(row)
    workbook.save(path)


def write_pdf(path, count):
    canvas = Canvas(str(path))
    for page in range(count):
        for line in range(25):
            canvas.drawString(40, 780 - 15 * line, SENTENCE.format(page * 25 + line))
        for line, row in enumerate(rows(15)):
            for column, cell in enumerate(row):
                canvas.drawString(40 + 100 * column, 360 - 18 * line, str(cell))
        canvas.showPage()
    canvas.save()


def write_docx(path, count):
    document = docx.Document()
    last = document.add_paragraph()
    for n in range(count):
        last.insert_paragraph_before(SENTENCE.format(n))
    document.save(path)


SIZES = [
    ("csv", "rows", 100_000, write_csv),
    ("xlsx", "rows", 10_000, write_xlsx),
    ("pdf", "pages", 100, write_pdf),
    ("docx", "paragraphs", 3000, write_docx),
]

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for suffix, unit, usual, write in SIZES:
            for count in (usual, 10 * usual):
                write(path := Path(folder, f"a.{suffix}"), count)
                measured = subprocess.check_output([sys.executable, "-c", READ, path], text=True)
                print(f"{suffix:5}{count:>10,} {unit:11}{measured}", end="", flush=True)
