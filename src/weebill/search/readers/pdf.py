"""PDF, through PDFium: the text of each page, by OCR where it is a picture."""

import threading
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import pypdfium2
from pypdfium2 import raw

from weebill.search.readers import limits, ocr
from weebill.search.readers.attachments import attached_pages
from weebill.search.readers.decoding import open_whole
from weebill.search.readers.office import stated_title
from weebill.search.readers.outline import Outline
from weebill.search.readers.page import Page, Unread, UnreadableError, numbered, stem
from weebill.search.readers.pdf_drawing import Box
from weebill.search.readers.pdf_page import read_page
from weebill.search.readers.printed.flow import write_pages
from weebill.search.readers.printed.words import Layout

PDFIUM = threading.Lock()  # It is not thread-safe, even for different documents.
_OCR_SCALE = 200 / 72
_OCR_PIXELS = 2000
"""Along a page's longer side, which is all that the engine takes."""


def read(path: Path) -> Iterator[Page]:
    outline = Outline()
    with open_whole(path) as file, PDFIUM:
        try:
            with closing(pypdfium2.PdfDocument(file)) as document:
                limits.check_count(len(document), limits.PDF_PAGES, "pages")
                outline.title, attachments = _title(document), list(_attachments(document, outline))
                pages = _Pages(document, outline).read()
        except pypdfium2.PdfiumError as error:
            locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
            raise UnreadableError(
                "encrypted with a password" if locked else "corrupt, or not a PDF"
            ) from error
    write_pages(outline, pages, stem(path))
    page = outline.page(stem(path))
    if not page.blocks and not attachments:
        raise UnreadableError("; ".join(map(str, page.unread)) or "no text on any page")
    yield page
    for name, data in attachments:
        yield from attached_pages(name, data, page.title)


def _title(document: Any) -> str:
    try:
        return stated_title(document.get_metadata_value("Title"))
    except UnicodeError:
        return ""


def _attachments(document: Any, outline: Outline) -> Iterator[tuple[str, bytes]]:
    for number in range(document.count_attachments()):
        try:
            attachment = document.get_attachment(number)
            yield attachment.get_name(), bytes(attachment.get_data())
        except (pypdfium2.PdfiumError, UnicodeError):
            outline.leave_out(Unread(f"attachment {number + 1}", "corrupt"))


class _Pages:
    def __init__(self, document: Any, outline: Outline) -> None:
        self._document, self._outline = document, outline
        self._missed: dict[str, list[int]] = {}
        self._ocr_budget = limits.OCR_PICTURES

    def read(self) -> list[tuple[str | None, Layout]]:
        if self._document.get_formtype() == raw.FORMTYPE_XFA_FULL:
            self._outline.leave_out(Unread("the form", "it is a dynamic (XFA) form; print it to a PDF"))
        elif self._document.get_formtype() == raw.FORMTYPE_ACRO_FORM:
            self._document.init_forms()
        pages: list[tuple[str | None, Layout]] = []
        for number in range(1, len(self._document) + 1):
            try:
                with closing(self._document[number - 1]) as page:
                    pages.append((f"page {number}", self._layout(page, number)))
            except pypdfium2.PdfiumError:
                self._missed.setdefault("corrupt", []).append(number)
        self._outline.leave_out(
            *(Unread(numbered("page", pages), why) for why, pages in self._missed.items())
        )
        return pages

    def _layout(self, page: Any, number: int) -> Layout:
        content = read_page(page, self._document.formenv)
        self._outline.leave_out(*content.unread)
        if not content.pictured:
            return content.layout
        if reason := ocr.obstacle(self._ocr_budget):
            self._missed.setdefault(reason, []).append(number)
            return content.layout
        self._ocr_budget -= 1
        layout = ocr.recognised(_rendered(page, None if content.is_scan else content.pictured))
        if content.is_scan and not layout.words:
            self._missed.setdefault("a scan or picture in which no text was found", []).append(number)
        if content.is_scan:
            return layout if layout.words else content.layout
        # The page's own text is exact, so what the pictures hold is only added below it.
        drop = max((word.baseline for word in layout.words), default=0) + content.layout.height / 4
        below = [replace(word, baseline=word.baseline - drop) for word in layout.words]
        return replace(content.layout, words=[*content.layout.words, *below])


def _rendered(page: Any, parts: list[Box] | None) -> Any:
    """The page, white outside the parts if any are given."""
    from PIL import Image

    bitmap = page.render(scale=min(_OCR_SCALE, _OCR_PIXELS / max(page.get_size())))
    picture = bitmap.to_pil().convert("RGB")
    if parts is None:
        return picture
    kept, position = Image.new("RGB", picture.size, "white"), bitmap.get_posconv(page)
    for part in parts:
        xs, ys = zip(position.to_bitmap(*part[:2]), position.to_bitmap(*part[2:]), strict=True)
        box = max(min(xs), 0), max(min(ys), 0), min(max(xs), picture.width), min(max(ys), picture.height)
        kept.paste(picture.crop(box), box[:2])
    return kept
