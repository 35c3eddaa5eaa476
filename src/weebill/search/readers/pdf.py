"""PDF: the lines of each page and where they stand, through PDFium."""

import math
import re
import threading
from collections.abc import Iterator
from contextlib import closing
from ctypes import c_double
from pathlib import Path
from typing import Any

import pypdfium2
from pypdfium2 import raw

from weebill.search.readers.decoding import open_whole
from weebill.search.readers.office import stated_title
from weebill.search.readers.page import Block, Page, UnreadableError, one_line, stem
from weebill.search.readers.reflow import Line, compounds, paragraphs, printed_title

_PDFIUM = threading.Lock()  # It is not thread-safe, even for different documents.
# PDFium puts one of these marks for a hyphen that ends a line, and leaves out the line break.
_HYPHEN_MARKS = "\ufffe\x02"
_LINE = re.compile(rf"[^\s{_HYPHEN_MARKS}][^\r\n{_HYPHEN_MARKS}]*[{_HYPHEN_MARKS}]?")
_PLAIN = str.maketrans(
    {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "\uf0b7": "•"}
    | dict.fromkeys(_HYPHEN_MARKS, "-")
)


def read(path: Path) -> Iterator[Page]:
    with open_whole(path) as file, _PDFIUM:
        try:
            with closing(pypdfium2.PdfDocument(file)) as document:
                title = _title(document)
                pages = [_page_lines(document, number) for number in range(len(document))]
        except pypdfium2.PdfiumError as error:
            locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
            raise UnreadableError(
                "encrypted with a password" if locked else "corrupt, or not a PDF"
            ) from error
    if not any(pages):
        raise UnreadableError("no text: it seems to be scanned, so run OCR on it first")
    hyphenated = compounds(line for lines in pages for line in lines)
    blocks = [
        Block(text, f"page {number}")
        for number, lines in enumerate(pages, 1)
        for text in paragraphs(lines, hyphenated)
    ]
    yield Page(title or printed_title(pages) or stem(path), blocks)


def _title(document: Any) -> str:
    try:
        return stated_title(document.get_metadata_value("Title"))
    except UnicodeError:
        return ""


def _page_lines(document: Any, number: int) -> list[Line]:
    with closing(document[number]) as page, closing(page.get_textpage()) as characters:
        text = characters.get_text_range(errors="replace")
        lines = []
        end = offset = 0
        for match in _LINE.finditer(text):
            content = match[0].rstrip()
            first = offset + _utf16_length(text[end : match.start()])
            end, offset = match.start() + len(content), first + _utf16_length(content)
            # Measured in the middle, since bullets and footnote marks at the ends have other sizes.
            middle = first + _utf16_length(content[: _middle(content)])
            lines.append(_line(characters, one_line(content.translate(_PLAIN)), first, middle, offset - 1))
        return lines


def _middle(content: str) -> int:
    """The position of a character, not a space, about half way along."""
    return len(content) - len(content[len(content) // 2 :].lstrip())


def _utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _line(characters: Any, text: str, *text_indices: int) -> Line:
    first, middle, last = (raw.FPDFText_GetCharIndexFromTextIndex(characters, i) for i in text_indices)
    # Each call leaves zeros where PDFium can't place a character.
    start, end, matrix = raw.FS_RECTF(), raw.FS_RECTF(), raw.FS_MATRIX()
    across, baseline = c_double(), c_double()
    raw.FPDFText_GetLooseCharBox(characters, first, start)
    raw.FPDFText_GetLooseCharBox(characters, last, end)
    raw.FPDFText_GetCharOrigin(characters, middle, across, baseline)
    raw.FPDFText_GetMatrix(characters, middle, matrix)
    size = abs(raw.FPDFText_GetFontSize(characters, middle)) * math.hypot(matrix.c, matrix.d)
    return Line(text, min(start.left, end.left), max(start.right, end.right), baseline.value, size)
