"""DOCX, in reading order.

The text comes from the XML itself, because python-docx's own view leaves out tracked insertions,
content controls, text boxes and footnotes.
"""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import docx
from docx.oxml import parse_xml

from weebill.search.readers.office import open_package, stated_title
from weebill.search.readers.outline import Outline
from weebill.search.readers.page import Block, Page, UnreadableError, one_line, stem
from weebill.search.readers.tables import table_texts

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_MATH_TEXT = "{http://schemas.openxmlformats.org/officeDocument/2006/math}t"
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
_NOT_SHOWN = frozenset({f"{_W}del", f"{_W}moveFrom", f"{_W}pPr", _FALLBACK})
_CHARACTERS = {f"{_W}tab": " ", f"{_W}br": "\n", f"{_W}cr": "\n", f"{_W}noBreakHyphen": "-"}
_HEADING_STYLE = re.compile(r"heading (\d)")
_SIDE_PARTS = ("footnotes", "endnotes", "header", "footer")


def read(path: Path) -> Iterator[Page]:
    with open_package(path) as file:
        document = docx.Document(file)
    styles = {style.style_id: style for style in document.styles}
    outline = Outline()
    elements = _outermost(document.element.body, f"{_W}p", f"{_W}tbl")
    for is_list, run in groupby(elements, lambda element: _is_list_item(element, styles)):
        if is_list:
            outline.add("\n".join(f"- {text}" for item in run if (text := _text(item).strip())))
            continue
        for element in run:
            if element.tag == f"{_W}tbl":
                for text in _table_texts(element):
                    outline.add(text)
            elif (level := _heading_level(element, styles)) is not None:
                outline.heading(_text(element), level)
            else:
                outline.add(_text(element).strip())

    page = outline.page(stem(path))
    blocks = [*page.blocks, *dict.fromkeys(_side_blocks(document))]
    if not blocks and document.element.body.find(f".//{_W}drawing") is not None:
        raise UnreadableError("no text, only pictures; run OCR on it first")
    # Properties often come from a template, so a heading that the reader can see comes first.
    stated = stated_title(document.core_properties.title)
    yield Page(stated if stated and page.title == stem(path) else page.title, blocks)


def _outermost(parent: Any, *tags: str) -> Iterator[Any]:
    for child in parent:
        if child.tag in tags:
            yield child
        elif child.tag not in _NOT_SHOWN:
            yield from _outermost(child, *tags)


def _text(element: Any) -> str:
    if element.tag in (f"{_W}t", _MATH_TEXT):
        return str(element.text or "")
    if element.tag in _NOT_SHOWN:
        return ""
    inner = _CHARACTERS.get(element.tag) or "".join(map(_text, element))
    return f"\n{inner}\n" if element.tag == f"{_W}p" else inner


def _setting(element: Any, *path: str) -> str | None:
    """None if it is absent, and empty if it is there without a value."""
    found = element.find("/".join(_W + name for name in path))
    return None if found is None else str(found.get(f"{_W}val", ""))


def _style_name(paragraph: Any, styles: dict[str, Any]) -> str:
    style = styles.get(_setting(paragraph, "pPr", "pStyle") or "")
    return (style.name or "").lower() if style is not None else ""


def _heading_level(paragraph: Any, styles: dict[str, Any]) -> int | None:
    name = _style_name(paragraph, styles)
    if name == "title":
        return 0
    if numbered := _HEADING_STYLE.fullmatch(name):
        return int(numbered[1])
    style = styles.get(_setting(paragraph, "pPr", "pStyle") or "")
    level = _setting(paragraph, "pPr", "outlineLvl")
    if level is None and style is not None:
        level = _setting(style.element, "pPr", "outlineLvl")
    return int(level) + 1 if level and level.isdecimal() and level != "9" else None  # 9 is body text.


def _is_list_item(element: Any, styles: dict[str, Any]) -> bool:
    numbered = _setting(element, "pPr", "numPr", "numId") not in (None, "0")
    return (numbered or _style_name(element, styles).startswith("list")) and _heading_level(
        element, styles
    ) is None


def _table_texts(table: Any) -> list[str]:
    rows = [list(_outermost(row, f"{_W}tc")) for row in _outermost(table, f"{_W}tr")]
    grid: list[list[str]] = []
    for cells in rows:
        texts: list[str] = []
        for cell in cells:
            continues = _setting(cell, "tcPr", "vMerge") in ("", "continue")
            above = grid[-1][len(texts) : len(texts) + 1] if continues and grid else []
            texts += above or [_text(cell)]
            span = _setting(cell, "tcPr", "gridSpan") or "1"
            texts += [""] * (min(int(span), 64) - 1 if span.isdecimal() else 0)
        grid.append(texts)
    # Bold labels down the left side make a form, which has no header row.
    is_form = bool(rows) and [_is_bold(cell) for cell in rows[0]] == [True, False]
    return table_texts(grid, False if is_form else None)


def _is_bold(cell: Any) -> bool:
    return any(_setting(run, "rPr", "b") in ("", "1", "true") for run in cell.iter(f"{_W}r"))


def _side_blocks(document: Any) -> Iterator[Block]:
    for relation in document.part.rels.values():
        kind = relation.reltype.rpartition("/")[2]
        if kind in _SIDE_PARTS and not relation.is_external:
            for paragraph in _outermost(parse_xml(relation.target_part.blob), f"{_W}p"):
                if (text := one_line(_text(paragraph))) and not text.isdecimal():
                    yield Block(text, kind)
