"""OpenDocument: the sheets of an ODS file, and what its markup holds that people don't see as text."""

import zipfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from lxml import etree

from weebill.search.readers import limits
from weebill.search.readers.office import open_package, parse_xml, remove
from weebill.search.readers.page import (
    COMMENTS,
    HIDDEN,
    STRUCK_OUT,
    Unread,
    UnreadableError,
    listed,
    one_line,
)
from weebill.search.readers.rows import Sheet, cell_name
from weebill.search.readers.sheet_cells import LAST_ROW, Cell, Merge, build_sheet

_OFFICE, _STYLE, _TABLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("office", "style", "table", "text")
)
_WEIGHT = "{urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0}font-weight"
_LAST_COLUMN = 16_384


class Content:
    """A file's content.xml, without comments, tracked deletions, and hidden and struck-out text."""

    def __init__(self, package: zipfile.ZipFile) -> None:
        names = package.namelist()
        if "META-INF/manifest.xml" in names and b"encryption-data" in package.read("META-INF/manifest.xml"):
            raise UnreadableError("encrypted with a password")
        self.root = parse_xml(package.read("content.xml"))
        roots = [parse_xml(package.read("styles.xml")), self.root] if "styles.xml" in names else [self.root]
        self._styles = {s.get(f"{_STYLE}name"): s for root in roots for s in root.iter(f"{_STYLE}style")}
        self._settings: dict[tuple[str | None, str], str | None] = {}
        self.unread: list[Unread] = []
        for element in [each for root in roots for each in root.iter(f"{_OFFICE}annotation", f"{_TEXT}*")]:
            if part := self._unseen(element):
                self.unread += [part] if part not in self.unread else []
                remove(element)
        for number in list(self.root.iter(f"{_TEXT}page-number")):
            remove(number)
        for inner in list(self.root.iterfind(f".//{_TEXT}p//{_TEXT}p")):  # A text box's words are its own.
            inner.insert(0, inner.makeelement(f"{_TEXT}line-break"))
            inner[0].tail, inner.text = inner.text, None
            inner.append(inner.makeelement(f"{_TEXT}line-break"))
        self.margins = [
            (kind, text)
            for kind in ("header", "footer")
            for paragraph in roots[0].iterfind(f".//{_STYLE}{kind}//{_TEXT}p")
            if (text := one_line("".join(paragraph.itertext()))) and not text.isdecimal()
        ]

    def setting(self, style: str | None, attribute: str) -> str | None:
        """From the style or those that it builds on."""
        if (style, attribute) not in self._settings:
            self._settings[style, attribute] = None  # Styles that build on each other end here.
            if (found := self._styles.get(style)) is not None:
                own = next((each.get(attribute) for each in found if each.get(attribute)), None)
                parent = found.get(f"{_STYLE}parent-style-name")
                self._settings[style, attribute] = own or self.setting(parent, attribute)
        return self._settings[style, attribute]

    def is_struck(self, style: str | None) -> bool:
        return self.setting(style, f"{_STYLE}text-line-through-style") not in (None, "none")

    def _unseen(self, element: Any) -> Unread | None:
        style = element.get(f"{_TEXT}style-name")
        if element.tag == f"{_OFFICE}annotation":
            return COMMENTS
        if element.tag == f"{_TEXT}deletion" or (element.tag == f"{_TEXT}span" and self.is_struck(style)):
            return STRUCK_OUT
        if element.tag == f"{_TEXT}hidden-text" and element.get(f"{_TEXT}is-hidden") == "true":
            return HIDDEN
        is_hidden = "none" in (element.get(f"{_TEXT}display"), self.setting(style, f"{_TEXT}display"))
        return HIDDEN if is_hidden and element.tag != f"{_TEXT}variable-set" else None


def read_workbook(path: Path) -> Iterator[Sheet]:
    with open_package(path) as file, zipfile.ZipFile(file) as package:
        content = Content(package)
    for table in content.root.iterfind(f".//{_OFFICE}spreadsheet/{_TABLE}table"):
        yield _SheetReader(content).read(table)
    if content.unread:
        yield Sheet("", [], unread=content.unread)


class _SheetReader:
    def __init__(self, content: Content) -> None:
        self._content = content
        self._merges: list[Merge] = []
        self._uncalculated: list[tuple[int, int]] = []

    def read(self, table: Any) -> Sheet:
        rows = []
        number, count = 1, 0
        for row in table.iter(f"{_TABLE}table-row"):
            repeats = min(_count(row, "number-rows-repeated"), LAST_ROW + 1 - number)
            if cells := self._row(row, number):
                limits.check_count(count := count + repeats * len(cells), limits.CELLS, "cells on a sheet")
                rows += [(number + offset, cells) for offset in range(repeats)]
            number += repeats
        is_hidden = self._content.setting(table.get(f"{_TABLE}style-name"), f"{_TABLE}display") == "false"
        sheet = build_sheet(table.get(f"{_TABLE}name", ""), rows, self._merges, is_hidden)
        if not self._uncalculated:
            return sheet
        place = f"{sheet.place}, {listed('cell', [cell_name(*cell) for cell in self._uncalculated])}"
        reason = "formulas were saved without results; open the workbook in a spreadsheet program and save it"
        return replace(sheet, uncalculated=self._uncalculated, unread=[*sheet.unread, Unread(place, reason)])

    def _row(self, row: Any, number: int) -> list[Cell | None]:
        cells: list[Cell | None] = []
        position = 0
        for element in row:
            repeats = min(_count(element, "number-columns-repeated"), _LAST_COLUMN - position)
            if element.tag == f"{_TABLE}table-cell" and (text := _shown(element)):
                style = element.get(f"{_TABLE}style-name")
                struck = self._content.is_struck(style)
                cell = Cell("" if struck else text, self._content.setting(style, _WEIGHT) == "bold", struck)
                cells += [*[None] * (position - len(cells)), *[cell] * repeats]
                down, across = (
                    _count(element, "number-rows-spanned"),
                    _count(element, "number-columns-spanned"),
                )
                if down > 1 or across > 1:
                    self._merges.append(Merge(number, position, number + down - 1, position + across - 1))
            elif element.get(f"{_TABLE}formula") and not len(element):
                self._uncalculated.append((number, position))
            position += repeats
        return cells


def _count(element: Any, attribute: str) -> int:
    return int(element.get(_TABLE + attribute, "1"))


def _shown(cell: Any) -> str:
    """The file stores each cell's text as it was shown."""
    for gap in cell.iter(f"{_TEXT}s", f"{_TEXT}tab", f"{_TEXT}line-break"):
        gap.text = " "
    paragraphs = cell.iterchildren(f"{_TEXT}p")
    text = "\n".join(
        etree.tostring(p, method="text", encoding="unicode", with_tail=False) for p in paragraphs
    )
    # A date in digits alone looks different in each country, so it is given year first.
    if (date := cell.get(f"{_OFFICE}date-value")) and not any(map(str.isalpha, text)):
        return str(date[:16].replace("T", " ") if ":" in text else date[:10])
    return text.strip() or str(cell.get(f"{_OFFICE}value", ""))
