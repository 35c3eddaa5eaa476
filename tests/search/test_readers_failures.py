import gzip
import os
import random
import subprocess
import sys
import zipfile
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from search.document_files import pdf_bytes, texts, write, write_docx, write_pptx, write_xlsx

from weebill.search.readers import UnreadableError, limits, read_pages

NOISE = random.Random(0).randbytes(4000)
COMPOUND_FILE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600)
PDF = [[(700, 11, "Secret")]]
ENCRYPTION = (
    f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'11' * 32}> /U <{'22' * 32}> >> /ID [<33> <33>]"
)
TEXT_NAMES = ["a.txt", "a.md", "a.py", "a.html", "a.csv", "a.json", "a.jsonl", "a.eml", "a.mbox"]
UNREADABLE = {
    "blank.pdf": (pdf_bytes([[]]), "no text on any page"),
    "locked.pdf": (pdf_bytes(PDF, ENCRYPTION), "encrypted"),
    "noise.pdf": (NOISE, "corrupt"),
    "locked.docx": (COMPOUND_FILE, "encrypted"),
    "locked.xlsx": (COMPOUND_FILE, "encrypted"),
    "noise.pptx": (NOISE, "corrupt"),
    "old.DOC": (COMPOUND_FILE, "corrupt"),
    "old.xls": (COMPOUND_FILE, "corrupt"),
    "a.numbers": (NOISE, "save it as .xlsx"),
    "a.zip": (NOISE, "unpack it"),
    "zeros.bin": (bytes(1000), "binary"),
    "picture.png": (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1\0\0\0\1", "corrupt|needs OCR"),
    "cut.jsonl.gz": (gzip.compress(b'{"a": 1}\n' * 100)[:-9], "incomplete gzip"),
    "deep.json": ("[" * 200 + "]" * 200, "nested deeper"),
    "deeper.json": ("[" * 100_000, "nested deeper"),
    "deep.html": ("<div>" * 5000 + "Lost", "nested too deep"),
    **dict.fromkeys(TEXT_NAMES, (NOISE, "binary")),
}
quick = settings(derandomize=True, database=None, deadline=None, max_examples=40)


@pytest.mark.parametrize("name", UNREADABLE)
def test_the_reason_is_given(tmp_path, name):
    content, reason = UNREADABLE[name]
    with pytest.raises(UnreadableError, match=reason):
        texts(write(tmp_path / name, content))


def test_missing_files_and_pipes(tmp_path):
    os.mkfifo(tmp_path / "pipe.txt")
    with pytest.raises(UnreadableError, match="not a regular file"):
        texts(tmp_path / "pipe.txt")
    with pytest.raises(UnreadableError, match="no such file"):
        texts(tmp_path / "gone.txt")


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("a.txt", "larger than"),
        ("a.jsonl", "has a line longer than"),
        ("a.txt.gz", "expands past"),
        ("a.jsonl.gz", "expands past"),
        ("a.mbox.gz", "expands past"),
    ],
)
def test_size_limits(tmp_path, monkeypatch, name, reason):
    monkeypatch.setattr(limits, "TEXT_BYTES", limits.MB)
    content = b"a" * 2 * limits.MB
    with pytest.raises(UnreadableError, match=f"{reason} the limit of 1 MB"):
        texts(write(tmp_path / name, gzip.compress(content) if name.endswith(".gz") else content))


def test_a_gzip_bomb_is_refused_before_any_record_is_parsed(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "TEXT_BYTES", limits.MB)
    path = write(tmp_path / "a.jsonl.gz", gzip.compress(b'{"title": "a", "text": "b"}\n' * 100_000))
    with pytest.raises(UnreadableError, match="expands past"):
        next(read_pages(path))


def test_an_office_file_that_expands_too_far(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_XML_BYTES", limits.MB)
    with zipfile.ZipFile(tmp_path / "a.docx", "w", zipfile.ZIP_DEFLATED) as package:
        package.writestr("word/document.xml", bytes(2 * limits.MB))
    with pytest.raises(UnreadableError, match="expands past the limit of 1 MB"):
        texts(tmp_path / "a.docx")


def test_heavy_libraries_wait_until_a_file_needs_them(tmp_path):
    script = (
        "import sys, pathlib; from weebill.search.readers import read_pages;"
        "list(read_pages(pathlib.Path(sys.argv[1])));"
        "heavy = {'docx', 'pptx', 'openpyxl', 'pypdfium2', 'lxml'};"
        "assert not heavy & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, write(tmp_path / "a.csv", "é,b")], check=True)


def assert_well_formed(path):
    for page in read_pages(path):
        assert page.title and (page.blocks or page.unread)
        for block in page.blocks:
            assert block.text.strip()
            assert b"\0" not in f"{page.title}{block.text}{block.heading}{block.location}".encode()


FRAGMENTS = [*'\n\r\t ,;"#|-=[]{}:\0é1a', "---\n", "```", '"title"', '"text"', r'"\ud800"', "sep=", "From \n"]
FRAGMENTS += [
    "<table>",
    "<tr>",
    "<td colspan=0>",
    "<th>",
    "<li>",
    "<ol>",
    "<h1>",
    "Subject: =?x?b?a?=",
    "\n\n",
]
markup = st.lists(st.sampled_from(FRAGMENTS), max_size=40).map(lambda parts: "".join(parts).encode())


@pytest.mark.parametrize("name", TEXT_NAMES)
@quick
@given(content=markup | st.binary())
def test_any_content_is_read_or_called_binary(tmp_path_factory, name, content):
    try:
        assert_well_formed(write(tmp_path_factory.getbasetemp() / name, content))
    except UnreadableError as error:
        assert str(error) in ("binary file", "corrupt or incomplete gzip file")


@pytest.mark.parametrize("name", ["a.txt", "a.md"])
@quick
@given(text=st.text("aé語 \t\n\n*_>[]<&\\`\x85\u2028"))
def test_prose_is_verbatim_at_its_line_and_no_letter_is_lost(tmp_path_factory, name, text):
    path = write(tmp_path_factory.getbasetemp() / name, text)
    blocks = [block for page in read_pages(path) for block in page.blocks]
    for block in blocks:
        assert "\n".join(text.split("\n")[block.line - 1 :]).startswith(block.text)
    assert sum(block.text.count("é") for block in blocks) == text.count("é")


@pytest.mark.parametrize("name", ["a.docx", "a.xlsx", "a.pptx", "a.pdf"])
def test_damaged_files_raise_nothing_else(tmp_path, name):
    builders = {"a.docx": write_docx, "a.xlsx": write_xlsx, "a.pptx": write_pptx}
    path = builders.get(name, lambda path: write(path, pdf_bytes(PDF)))(tmp_path / name)
    intact, chance = path.read_bytes(), random.Random(0)
    for _ in range(15):
        start = chance.randrange(len(intact))
        with suppress(UnreadableError):
            assert_well_formed(write(path, intact[:start] + chance.randbytes(8) + intact[start + 8 :]))
