"""The rows of each sheet of an XLSX file."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.utils import column_index_from_string

from weebill.search.readers.cells import shown
from weebill.search.readers.office import open_package
from weebill.search.readers.rows import Row, Sheet

_LAST_ROW = 1_048_576
_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d+):[A-Z]+(\d+)"')
# A formula whose result is the empty text has t="str".
_UNCALCULATED = re.compile(rb'<c r="([A-Z]{1,3})(\d+)"(?: s="\d+")?><f[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>')


def read_workbook(path: Path) -> list[Sheet]:
    with open_package(path) as file, zipfile.ZipFile(file) as package, warnings.catch_warnings():
        # It warns of features that it would lose on saving, and nothing is saved.
        warnings.filterwarnings("ignore", module="openpyxl")
        workbook = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        return [_sheet(sheet, package.read(sheet._worksheet_path)) for sheet in workbook.worksheets]


def _sheet(sheet: Any, xml: bytes) -> Sheet:
    """Streaming mode tells neither merged cells nor formulas, so they are looked up in the sheet's XML."""
    uncalculated = [(int(row), _position(column)) for column, row in _UNCALCULATED.findall(xml)]
    return Sheet(sheet.title, list(_rows(sheet, _merged_down(xml))), uncalculated)


def _position(column: bytes) -> int:
    return int(column_index_from_string(column.decode())) - 1


def _merged_down(xml: bytes) -> dict[tuple[int, int], int]:
    """The last row that each merged cell covers, by its first row and its column's position."""
    return {
        (int(first), _position(column)): int(last)
        for column, first, last in _MERGED.findall(xml)
        if first != last
    }


def _rows(sheet: Any, merged: dict[tuple[int, int], int]) -> Iterator[Row]:
    sheet.reset_dimensions()  # Some programs state a sheet's size wrongly.
    spanning: dict[int, tuple[int, str]] = {}
    for number, cells in enumerate(islice(sheet.iter_rows(), _LAST_ROW), 1):
        texts = ["" if cell.value is None else shown(cell.value, cell.number_format) for cell in cells]
        if not any(texts):
            continue
        for column, text in enumerate(texts):
            if text and (number, column) in merged:
                spanning[column] = (merged[number, column], text)
        for column, (last, text) in spanning.items():
            if number <= last:
                texts += [""] * (column + 1 - len(texts))
                texts[column] = texts[column] or text
        while not texts[-1]:
            texts.pop()
        yield Row(number, texts)
