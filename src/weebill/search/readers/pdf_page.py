"""One PDF page as words at their places, turned upright, without those that are struck out."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from ctypes import c_double, create_string_buffer
from dataclasses import dataclass, replace
from functools import partial
from statistics import median
from typing import Any

from pypdfium2 import PdfMatrix, raw

from weebill.search.readers.page import COMMENTS, STRUCK_OUT, Unread
from weebill.search.readers.pdf_drawing import Box, Drawing, drawing_of
from weebill.search.readers.pdf_fields import annotations_of
from weebill.search.readers.printed.forms import NAME_MARK
from weebill.search.readers.printed.ruled import merged_rules
from weebill.search.readers.printed.struck import not_struck
from weebill.search.readers.printed.words import Layout, Word
from weebill.search.readers.ticks import TICKED, UNTICKED

# PDFium puts one of these marks for a hyphen that ends a line, and leaves out the line break.
_HYPHEN_MARKS = "\ufffe\x02"
_WORD = re.compile(rf"[^\s{_HYPHEN_MARKS}]+[{_HYPHEN_MARKS}]?")
_PLAIN = str.maketrans(
    {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "\uf0b7": "•", "\uf0a7": "•"}
    | {"\uf0fe": TICKED, "\uf0fd": TICKED, "\uf0a8": UNTICKED}
    | dict.fromkeys(_HYPHEN_MARKS, "-")
)
_TICKS = frozenset("✓✔✗✘✕✖×Xx●■")
_LARGE_PICTURE = 0.1
"""The share of a page. Smaller pictures are logos and the like."""
_STAMP_WORDS = 25
"""A scan may carry this many words of real text, such as a page number or a stamp."""
_OUTLINED_TEXT_SEGMENTS = 500


@dataclass(frozen=True)
class PageContent:
    layout: Layout
    unread: Sequence[Unread]
    pictured: list[Box]
    """The parts that may hold text which only OCR can read."""
    is_scan: bool


def read_page(page: Any, form: Any) -> PageContent:
    with closing(page.get_textpage()) as characters:
        return _content(page, form, characters)


def _content(page: Any, form: Any, characters: Any) -> PageContent:
    whole = Box(*page.get_bbox())
    found = [each for each in _words(characters) if whole.holds(*each[2])]
    angles = Counter(angle for word, angle, _ in found for _ in word.text[::4])
    angle = max(angles, key=angles.__getitem__, default=0)
    turned = PdfMatrix().rotate(angle)
    frame = Box(*turned.on_rect(*whole))
    upright = turned.translate(0, -frame.bottom)
    words = [
        replace(w, baseline=w.baseline - frame.bottom) for w, own, _ in found if _is_parallel(own, angle)
    ]
    aside = " ".join(word.text for word, own, _ in found if not _is_parallel(own, angle))

    drawing, added = drawing_of(page, upright), annotations_of(page, form)
    pictured, is_scan = _pictured(whole, drawing, [(word.text, origin) for word, _, origin in found])
    if _is_garbled("".join(word.text for word in words)):
        words, pictured, is_scan = [], [whole], True
    rules = merged_rules(drawing.rules)
    strokes = [Box(*upright.on_rect(*box)) for box in added.struck]
    kept = not_struck(words, rules, strokes, partial(_letter_edges, characters, upright))
    unread = [STRUCK_OUT] * (kept != words) + [COMMENTS] * added.has_comments
    fields = [_field(Box(*upright.on_rect(*box)), value, name, kept) for box, value, name in added.fields]
    words = [*kept, *fields] if fields else [*_with_drawn_boxes(kept, drawing)]
    layout = Layout(words, frame.top - frame.bottom, rules, [aside] if aside else [])
    return PageContent(layout, unread, pictured, is_scan)


def _is_parallel(angle: int, other: int) -> bool:
    return abs((angle - other + 180) % 360 - 180) < 10


def _words(characters: Any) -> Iterator[tuple[Word, int, tuple[float, float]]]:
    """Each as it lies once it is turned upright, with the angle that does so, and where it starts."""
    text = characters.get_text_range(errors="replace")
    matrix, x, y, font = raw.FS_MATRIX(), c_double(), c_double(), create_string_buffer(128)
    end = offset = 0
    for match in _WORD.finditer(text):
        start = offset + _utf16_length(text[end : match.start()])
        end, offset = match.end(), start + _utf16_length(match[0])
        first, last = (raw.FPDFText_GetCharIndexFromTextIndex(characters, i) for i in (start, offset - 1))
        raw.FPDFText_GetCharOrigin(characters, first, x, y)
        raw.FPDFText_GetMatrix(characters, first, matrix)
        raw.FPDFText_GetFontInfo(characters, first, font, len(font), None)
        font_size = raw.FPDFText_GetFontSize(characters, first)
        angle = (round(math.degrees(math.atan2(matrix.b, matrix.a)) / 5) * 5 + 180 * (font_size < 0)) % 360
        cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
        along: list[float] = []
        for index in (first, last):
            if raw.FPDFText_GetLooseCharBox(characters, index, box := raw.FS_RECTF()):
                along += (box.left * cos + box.bottom * sin, box.right * cos + box.top * sin)
        along = along or [x.value * cos + y.value * sin]
        size = max(abs(font_size) * math.hypot(matrix.c, matrix.d), 1)
        baseline, bold = y.value * cos - x.value * sin, b"bold" in font.value.lower()
        word = Word(match[0].translate(_PLAIN), min(along), max(along), baseline, size, first, bold)
        yield word, angle, (x.value, y.value)


def _utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _is_garbled(text: str) -> bool:
    """As when a font does not say which letters its shapes are."""
    return 3 * sum(c == "\ufffd" or unicodedata.category(c) in ("Cc", "Co", "Cn") for c in text[:500]) > len(
        text[:500]
    )


def _pictured(
    whole: Box, drawing: Drawing, words: Sequence[tuple[str, tuple[float, float]]]
) -> tuple[list[Box], bool]:
    """The pictures that no text lies over, and whether the page is nothing else."""
    pictures = [box for picture in drawing.pictures if (box := picture.within(whole)).area]
    if not words:
        return [whole] * bool(pictures or drawing.segments > _OUTLINED_TEXT_SEGMENTS), True
    # Some scanners cut a page into strips.
    if len(words) < _STAMP_WORDS and sum(box.area for box in pictures) > 0.6 * whole.area:
        return [whole], True
    large = [box for box in pictures if box.area > _LARGE_PICTURE * whole.area]
    return [box for box in large if sum(box.holds(*origin) for _, origin in words) < 5], False


def _letter_edges(characters: Any, upright: Any, word: Word) -> Iterator[tuple[float, float]]:
    for index in range(word.order, word.order + len(word.text)):
        raw.FPDFText_GetLooseCharBox(characters, index, box := raw.FS_RECTF())
        left, _, right, _ = upright.on_rect(box.left, box.bottom, box.right, box.top)
        yield left, right


def _field(box: Box, value: str, name: str, words: Sequence[Word]) -> Word:
    """It takes the baseline of the label beside it, if there is one."""
    beside = [word for word in words if box.bottom - word.size / 3 < word.baseline < box.top - word.size / 4]
    if beside:
        label = min(
            beside, key=lambda w: (min(abs(w.right - box.left), abs(w.left - box.right)) // 20, -w.baseline)
        )
        baseline, size = label.baseline, label.size
    else:
        size = median([word.size for word in words] or [10])
        baseline = box.top - size
    return Word(f"{value}{NAME_MARK}{name}", box.left, box.right, baseline, size, len(words), is_field=True)


def _with_drawn_boxes(words: Sequence[Word], drawing: Drawing) -> Sequence[Word]:
    """On a form that was flattened, a tick box is a square, with a mark or a letter in it if it is ticked."""
    if not 0 < len(drawing.squares) < 500:
        return words
    ticks = [word for word in words if word.text in _TICKS]
    points = [(word.centre, word.baseline + word.size / 3) for word in ticks]
    points += [((mark.left + mark.right) / 2, (mark.bottom + mark.top) / 2) for mark in drawing.marks]
    ticked = {square: any(square.holds(*point) for point in points) for square in drawing.squares}
    if not any(ticked.values()):
        return words
    others = [
        w
        for w in words
        if not (w in ticks and any(s.holds(w.centre, w.baseline + w.size / 3) for s in ticked))
    ]
    return [
        *others,
        *(_field(box, TICKED if is_on else UNTICKED, "", others) for box, is_on in ticked.items()),
    ]
