"""The cited pages of a PDF as pictures, with the boxes that the quotes fill."""

import base64
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

import pypdfium2
from pypdfium2 import raw

from weebill.kernel.episode import Citation
from weebill.search.readers import UnreadableError
from weebill.search.readers.formats import format_of
from weebill.search.readers.pdf import PDFIUM
from weebill.ui.web.formatting import folded

_PAGES = re.compile(r"pages? (\d{1,6})(?:-(\d{1,6}))?")
_HEADER = re.compile(r"(?:^|; )[^;]*?: ")
_MOST_PAGES, _PIXELS = 4, 1900
_SHORTEST_PIECE = 16
"""Of a quote that is not on the page in one piece, so many letters in a row are no coincidence."""


def pictures_of(path: Path, citations: Sequence[Citation]) -> list[dict[str, Any]]:
    """Empty for another kind of file. A scanned page has no boxes."""
    spans = filter(None, (_PAGES.match(each.location or "") for each in citations))
    numbers = {n for each in spans for n in range(int(each[1]), int(each[2] or each[1]) + 1)[:_MOST_PAGES]}
    with suppress(UnreadableError, OSError, pypdfium2.PdfiumError):
        if numbers and format_of(path) == "pdf":
            with PDFIUM, closing(pypdfium2.PdfDocument(path)) as document:
                document.init_forms()
                wanted = sorted(each for each in numbers if 0 < each <= len(document))[:_MOST_PAGES]
                pages = [_picture(document[n - 1], citations) | {"number": n} for n in wanted]
            return [each for each in pages if each["boxes"]] or pages
    return []


def _picture(page: Any, citations: Sequence[Citation]) -> dict[str, Any]:
    with closing(page.render(scale=_PIXELS / max(page.get_size()))) as bitmap:
        width, height, position = bitmap.width, bitmap.height, bitmap.get_posconv(page)
        bitmap.to_pil().save(encoded := io.BytesIO(), "PNG", compress_level=3)
        boxes = []
        for box in _boxes(page.get_textpage(), citations):
            xs, ys = map(sorted, zip(position.to_bitmap(*box[:2]), position.to_bitmap(*box[2:]), strict=True))
            boxes.append([xs[0] / width, ys[0] / height, (xs[1] - xs[0]) / width, (ys[1] - ys[0]) / height])
    picture = f"data:image/png;base64,{base64.b64encode(encoded.getvalue()).decode()}"
    return {"picture": picture, "width": width, "height": height, "boxes": boxes}


def _boxes(text: Any, citations: Sequence[Citation]) -> Iterator[tuple[float, ...]]:
    """Only letters and digits are compared, since the reader has joined lines and mended hyphens."""
    codes = (min(raw.FPDFText_GetUnicode(text, at), 0x10FFFF) for at in range(text.count_chars()))
    letters = [(at, letter) for at, code in enumerate(codes) for letter in _letters(chr(code))]
    written = "".join(letter for _, letter in letters)
    for start, size in {span for each in citations for span in _spans(written, each.quote)}:
        first, last = letters[start][0], letters[start + size - 1][0]
        yield from map(text.get_rect, range(text.count_rects(first, last - first + 1)))


def _spans(written: str, quote: str) -> list[tuple[int, int]]:
    # A table's row is quoted with its headers, which the page has only at the top.
    for wanted in map(_letters, (quote, _HEADER.sub("", quote))):
        if wanted and wanted in written:
            return [(written.index(wanted), len(wanted))]
    # Its lines may be in another order in the file, or go on on the next page.
    matcher = SequenceMatcher(None, written, wanted := _letters(quote), autojunk=False)
    spans, unplaced = [], [(0, len(wanted))]
    while unplaced:
        start, end = unplaced.pop()
        if (found := matcher.find_longest_match(0, len(written), start, end)).size >= _SHORTEST_PIECE:
            spans.append((found.a, found.size))
            unplaced += [(start, found.b), (found.b + found.size, end)]
    return spans


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, folded(text)))
