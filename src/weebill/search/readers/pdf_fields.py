"""What was added to a PDF page later: a form's values, typed text, and strokes through words."""

import ctypes
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from pypdfium2 import raw

from weebill.search.readers.page import one_line
from weebill.search.readers.pdf_drawing import Box
from weebill.search.readers.ticks import TICKED, UNTICKED

_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_PASSWORD = 1 << 13
_BLANK = "(left blank)"


@dataclass
class Annotations:
    fields: list[tuple[Box, str, str]] = field(default_factory=list)
    """Where each is, its value and its name."""
    struck: list[Box] = field(default_factory=list)
    has_comments: bool = False


def annotations_of(page: Any, form: Any) -> Annotations:
    found = Annotations()
    for number in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, number)
        try:
            if annotation and not raw.FPDFAnnot_GetFlags(annotation) & _UNSEEN:
                _add(found, annotation, form)
        finally:
            raw.FPDFPage_CloseAnnot(annotation)
    return found


def _add(found: Annotations, annotation: Any, form: Any) -> None:
    kind = raw.FPDFAnnot_GetSubtype(annotation)
    raw.FPDFAnnot_GetRect(annotation, rect := raw.FS_RECTF())
    box = Box(rect.left, min(rect.bottom, rect.top), rect.right, max(rect.bottom, rect.top))
    if kind == raw.FPDF_ANNOT_WIDGET:
        if value := _value(annotation, form) if form else _stored_value(annotation):
            name = _entry(annotation, b"TU") or _entry(annotation, b"T")
            found.fields.append((box, value, name))
    elif kind == raw.FPDF_ANNOT_FREETEXT and (text := _entry(annotation, b"Contents")):
        found.fields.append((box, text, ""))
    elif kind == raw.FPDF_ANNOT_STRIKEOUT:
        found.struck += list(_marked_boxes(annotation)) or [box]
    elif kind != raw.FPDF_ANNOT_LINK and _entry(annotation, b"Contents"):
        found.has_comments = True


def _value(widget: Any, form: Any) -> str:
    kind = raw.FPDFAnnot_GetFormFieldType(form, widget)
    if kind in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON):
        return TICKED if raw.FPDFAnnot_IsChecked(form, widget) else UNTICKED
    if kind in (raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX):
        options = range(raw.FPDFAnnot_GetOptionCount(form, widget))
        chosen = [n for n in options if raw.FPDFAnnot_IsOptionSelected(form, widget, n)]
        if chosen:  # What is stored may be a code for what is shown.
            return ", ".join(_text(raw.FPDFAnnot_GetOptionLabel, form, widget, n) for n in chosen)
    elif kind != raw.FPDF_FORMFIELD_TEXTFIELD:
        return _stored_value(widget) if kind < 0 else ""
    if raw.FPDFAnnot_GetFormFieldFlags(form, widget) & _PASSWORD:
        return ""
    return _text(raw.FPDFAnnot_GetFormFieldValue, form, widget) or _BLANK


def _stored_value(widget: Any) -> str:
    """For a form that PDFium does not take as one, as when its pages were copied into another file."""
    if state := _entry(widget, b"AS"):
        return UNTICKED if state == "Off" else TICKED
    raw.FPDFAnnot_GetNumberValue(widget, b"Ff", flags := ctypes.c_float())
    return "" if int(flags.value) & _PASSWORD else _entry(widget, b"V")


def _marked_boxes(annotation: Any) -> Iterator[Box]:
    for number in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
        raw.FPDFAnnot_GetAttachmentPoints(annotation, number, quad := raw.FS_QUADPOINTSF())
        xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
        yield Box(min(xs), min(ys), max(xs), max(ys))


def _entry(annotation: Any, key: bytes) -> str:
    return _text(raw.FPDFAnnot_GetStringValue, annotation, key)


def _text(getter: Callable[..., int], *arguments: Any) -> str:
    buffer = ctypes.create_string_buffer(size := getter(*arguments, None, 0))
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return one_line(buffer.raw[:-2].decode("utf-16-le", "replace"))
