"""The rows of each sheet of an XLSX file."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import IO, Any

import openpyxl
from openpyxl.utils import column_index_from_string, range_boundaries

from weebill.search.readers import formulas, limits
from weebill.search.readers.cells import shown
from weebill.search.readers.office import open_package, repacked
from weebill.search.readers.page import COMMENTS, STRUCK_OUT, Unread, listed
from weebill.search.readers.rows import Sheet, cell_name
from weebill.search.readers.sheet_cells import LAST_ROW, Cell, Merge, build_sheet, very_hidden

_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3}\d+:[A-Z]{1,3}\d+)"')
# A formula whose result is the empty text has t="str". What XlsxWriter can't calculate, it gives as 0.
_FORMULA = rb'<c r="([A-Z]{1,3})(\d+)"(?: s="\d+"| t="n"| cm="\d+")*><f[^<]*(?:</f>)?%b</c>'
_UNCALCULATED = re.compile(_FORMULA % rb"(?:<v ?/>|<v></v>)?")
_ZERO = re.compile(_FORMULA % rb"<v>0</v>")
_RUN = re.compile(rb"<r><rPr>(?:<(?!r>|/rPr>)[^<]*)*</rPr><t[^<]*</t></r>")
_STRIKE = re.compile(rb'<strike(?: val="(?:1|true)")? ?/>')
_UNKNOWN_RESULTS = ("#NAME?", "#REF!", "#CALC!", "#N/IMPL!")
_OTHER_PARTS = {
    "xl/comments": COMMENTS,
    "xl/media/": Unread("pictures", "those in a workbook are not read"),
    "xl/embeddings/": Unread("embedded files", "save them as files of their own"),
}

_Cells = Sequence[tuple[int, int]]


def read_workbook(path: Path) -> list[Sheet]:
    with open_package(path, limits.SHEET_XML_BYTES) as file, warnings.catch_warnings():
        # It warns of features that it would lose on saving, and nothing is saved.
        warnings.filterwarnings("ignore", module="openpyxl")
        with zipfile.ZipFile(file) as package:
            others = _other_parts(package)
            current = _without_struck_runs(package)
            source = io.BytesIO(repacked(package, current)) if current else file
            workbook = _load(source)
            trusts_zeros = not (workbook.calculation and workbook.calculation.fullCalcOnLoad)
            marked = [_marked(package.read(s._worksheet_path), trusts_zeros) for s in workbook.worksheets]
        calculated = None
        if any(missing for _, missing in marked):
            source.seek(0)
            if calculated := formulas.calculated(source.read()):
                workbook = _load(io.BytesIO(calculated))
        sheets = [
            _sheet(sheet, merges, missing, bool(calculated))
            for sheet, (merges, missing) in zip(workbook.worksheets, marked, strict=True)
        ]
    others += [STRUCK_OUT] if current else []
    return [*sheets, Sheet("", [], unread=others)] if others else sheets


def _load(file: IO[bytes]) -> Any:
    return openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)


def _without_struck_runs(package: zipfile.ZipFile) -> dict[str, bytes]:
    """The parts in which some of a cell's text is struck out, without that text."""
    changed: dict[str, bytes] = {}
    for name in package.namelist():
        if ("sharedStrings" in name or "/worksheets/" in name) and b"<strike" in (xml := package.read(name)):
            current = _RUN.sub(lambda run: b"" if _STRIKE.search(run[0]) else run[0], xml)
            changed |= {name: current} if current != xml else {}
    return changed


def _marked(xml: bytes, trusts_zeros: bool) -> tuple[list[Merge], _Cells]:
    """The merged cells, and the formulas with no result. Streaming mode tells neither."""
    corners = (range_boundaries(found.decode()) for found in _MERGED.findall(xml))
    merges = [Merge(top, left - 1, bottom, right - 1) for left, top, right, bottom in corners]
    found = (
        [*_UNCALCULATED.findall(xml), *([] if trusts_zeros else _ZERO.findall(xml))] if b"<f" in xml else []
    )
    return merges, [(int(row), column_index_from_string(column.decode()) - 1) for column, row in found]


def _other_parts(package: zipfile.ZipFile) -> list[Unread]:
    names = package.namelist()
    parts = [part for start, part in _OTHER_PARTS.items() if any(name.startswith(start) for name in names)]
    if any(b"<a:t>" in package.read(name) for name in names if name.startswith("xl/drawings/drawing")):
        parts.append(Unread("text boxes", "those in a workbook are not read"))
    return parts


def _sheet(sheet: Any, merges: Sequence[Merge], missing: _Cells, is_calculated: bool) -> Sheet:
    if sheet.sheet_state == "veryHidden":
        return very_hidden(sheet.title)
    unknown = set() if is_calculated else set(missing)
    rows = _cells(sheet, set(missing), unknown)
    built = build_sheet(sheet.title, rows, merges, is_hidden=sheet.sheet_state == "hidden")
    unread = list(built.unread)
    for cells, outcome in (
        (sorted(set(missing) - unknown), "so the results were calculated on reading"),
        (
            sorted(unknown),
            "and can't be calculated here; open the workbook in a spreadsheet program and save it",
        ),
    ):
        if cells:
            place = f"{built.place}, {listed('cell', [cell_name(*cell) for cell in cells])}"
            unread.append(Unread(place, f"formulas were saved without results, {outcome}"))
    return Sheet(built.name, built.rows, sorted(unknown), unread, built.is_hidden)


def _cells(
    sheet: Any, missing: set[tuple[int, int]], unknown: set[tuple[int, int]]
) -> Iterator[tuple[int, list[Cell | None]]]:
    """Adds to `unknown` the formulas among `missing` that gave no result."""
    sheet.reset_dimensions()  # Some programs state a sheet's size wrongly.
    styles: dict[int, tuple[str, bool, bool]] = {}
    for number, cells in enumerate(islice(sheet.iter_rows(), LAST_ROW), 1):
        row: list[Cell | None] = []
        for position, cell in enumerate(cells):
            value = cell.value
            if missing and (number, position) in missing and value in _UNKNOWN_RESULTS:
                unknown.add((number, position))
            if value is None or (unknown and (number, position) in unknown):
                row.append(None)
                continue
            if cell._style_id not in styles:
                styles[cell._style_id] = (cell.number_format, bool(cell.font.b), bool(cell.font.strike))
            number_format, bold, struck = styles[cell._style_id]
            row.append(Cell("" if struck else shown(value, number_format), bold, struck))
        yield number, row
