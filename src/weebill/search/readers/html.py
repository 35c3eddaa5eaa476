"""HTML: all the text that a reader would see, apart from navigation."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lxml import etree

from weebill.search.readers import limits
from weebill.search.readers.decoding import clean, read_text
from weebill.search.readers.html_unseen import drop_unseen
from weebill.search.readers.outline import Outline
from weebill.search.readers.page import Page, UnreadableError, one_line, stem
from weebill.search.readers.rows import Row

# Browsers show what follows these tags, and libxml2 may drop it.
_CLOSING = re.compile(r"</(?:body|html)\s*>", re.I)
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_UNSEEN = frozenset({"title", "script", "style", "nav", "template", "noscript", "svg", "iframe", "select"})
_LISTS = frozenset({"ul", "ol", "dl", "menu"})
_BLOCKS = frozenset(
    {*_HEADINGS, *_LISTS, "p", "div", "pre", "blockquote", "hr", "address", "center", "li", "dt", "dd"}
    | {"main", "article", "section", "aside", "header", "footer", "figure", "figcaption"}
    | {"table", "caption", "tr", "td", "th", "form", "fieldset", "legend", "details", "summary"}
)


def read(path: Path) -> Iterator[Page]:
    root = _parsed(read_text(path))
    outline = Outline(root.findtext("head/title") or "")
    _Flow(outline).read(root)
    yield outline.page(stem(path))


def write_html(outline: Outline, markup: str) -> None:
    _Flow(outline).read(_parsed(markup))


def _parsed(markup: str) -> Any:
    parser: Any = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = etree.fromstring(clean(_CLOSING.sub("", markup)).encode() or b" ", parser)
    if any("depth" in error.message for error in parser.error_log.filter_from_fatals()):
        raise UnreadableError("HTML nested too deep")
    return etree.Element("html") if root is None else root


class _Flow:
    """Gathers inline text until a block ends. A whole list is one block, with a line for each item."""

    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        self._pieces: list[str] = []
        self._item_numbers: list[int | None] = []
        """For each open list, the number of its next item if it is numbered."""
        self._marker = ""

    def read(self, root: Any) -> None:
        self._outline.leave_out(*drop_unseen(root))
        walk: Any = etree.iterwalk(root, events=("start", "end"))
        for event, element in walk:
            if event == "end":
                if not _is_unseen(element):
                    self._close(element)
                self._write(element.tail)
            elif _is_unseen(element) or self._take_whole(element):
                walk.skip_subtree()
            else:
                self._open(element)
                self._write(element.text)
        self._flush()

    def _take_whole(self, element: Any) -> bool:
        if element.tag in _HEADINGS:
            self._flush()
            self._outline.heading(_text(element).rstrip("¶ "), int(element.tag[1]))
        elif element.tag == "pre":
            self._flush()
            self._outline.add(_raw_text(element).strip("\n"))
        elif element.tag == "table" and _is_data_table(element):
            self._flush()
            _write_table(self._outline, element)
        else:
            return False
        return True

    def _open(self, element: Any) -> None:
        if element.tag == "br":
            self._pieces.append("\n")
        elif element.tag in _BLOCKS:
            self._end_block()
        if element.tag in _LISTS:
            self._item_numbers.append(_count(element, "start") if element.tag == "ol" else None)
        elif element.tag == "li" and self._item_numbers:
            number = self._item_numbers[-1]
            self._marker = "- " if number is None else f"{number}. "
            self._item_numbers[-1] = None if number is None else number + 1

    def _close(self, element: Any) -> None:
        if element.tag in _LISTS:
            self._item_numbers.pop()
        if element.tag in _BLOCKS:
            self._end_block()
        if element.tag == "li":
            self._marker = ""

    def _write(self, text: str | None) -> None:
        if text and text.strip():
            text, self._marker = self._marker + text, ""
        self._pieces.append((text or "").replace("\n", " "))

    def _end_block(self) -> None:
        if self._item_numbers:
            self._pieces.append("\n")
        else:
            self._flush()

    def _flush(self) -> None:
        lines = map(one_line, "".join(self._pieces).split("\n"))
        self._outline.add("\n".join(filter(None, lines)))
        self._pieces = []


def _is_unseen(element: Any) -> bool:
    return element.tag in _UNSEEN or element.get("role") == "navigation"


def _raw_text(root: Any) -> str:
    pieces: list[str | None] = []
    walk: Any = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        if element.tag in _BLOCKS or (element.tag == "br" and event == "start"):
            pieces.append("\n")
        if event == "end":
            pieces.append(element.tail if element is not root else None)
        elif _is_unseen(element):
            walk.skip_subtree()
        else:
            pieces.append(element.text)
    return "".join(filter(None, pieces))


def _text(element: Any) -> str:
    return one_line(_raw_text(element))


def _count(element: Any, attribute: str) -> int:
    value = element.get(attribute, "").strip()
    return int(value) if value.isdecimal() and len(value) < 10 else 1


def _is_data_table(table: Any) -> bool:
    """As against one that lays out a page, or whose text is not all in cells."""
    if (
        table.get("role") == "presentation"
        or next(table.iterdescendants("table", "h1", "h2"), None) is not None
    ):
        return False
    stray = table.xpath(
        "descendant::text()[normalize-space()][not(ancestor::*[self::td or self::th or self::caption])]"
    )
    cells = list(table.iter("td", "th"))
    rows = {cell.getparent() for cell in cells}
    if any(len(cell.findall(".//p")) > 2 for cell in cells) and table.find(".//th") is None:
        return False
    return not stray and len(cells) > len(rows) and all(row.tag in ("tr", "thead") for row in rows)


def table_rows(table: Any) -> list[str]:
    _write_table(outline := Outline(), table)
    return [block.text for block in outline.page("").blocks]


def _write_table(outline: Outline, table: Any) -> None:
    rows = [cells for row in table.iter("tr", "thead") if (cells := list(row.iterchildren("td", "th")))]
    grid: list[Row] = []
    spanning: dict[int, tuple[int, str]] = {}  # By column: the last row that a cell covers, and its text.
    count = 0
    for number, cells in enumerate(rows):
        spanning = {column: span for column, span in spanning.items() if span[0] >= number}
        texts = {column: text for column, (_, text) in spanning.items()}
        column, merged = 0, set()
        for cell in cells:
            while column in texts:
                column += 1
            for offset in range(min(max(_count(cell, "colspan"), 1), limits.WIDEST_SPAN)):
                texts[column] = "" if offset else _text(cell)
                merged |= {column} if offset else set()
                spanning[column] = (number + _count(cell, "rowspan") - 1, texts[column])
                column += 1
        limits.check_count(count := count + max(texts), limits.CELLS, "cells in a table")
        is_marked = all(cell.tag == "th" or cell.getparent().getparent().tag == "thead" for cell in cells)
        grid.append(
            Row(number + 1, [texts.get(n, "") for n in range(max(texts) + 1)], is_marked, frozenset(merged))
        )

    first = next((cells for cells in rows if len(cells) > 1), rows[0])
    has_header = None
    if all(cell.tag == "th" for cell in first):
        has_header = True
    elif first[0].tag == "th" and len(first) == 2:
        has_header = False
    outline.grid(grid, has_header, " ".join(map(_text, table.iter("caption"))))
