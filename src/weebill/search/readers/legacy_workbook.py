"""The rows of each sheet of an XLS file."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import olefile
import xlrd

from weebill.search.readers.cells import shown
from weebill.search.readers.decoding import open_whole
from weebill.search.readers.page import COMMENTS, UnreadableError
from weebill.search.readers.rows import Sheet
from weebill.search.readers.sheet_cells import Cell, Merge, build_sheet, very_hidden

_HIDDEN, _VERY_HIDDEN = 1, 2


def read_workbook(path: Path) -> Iterator[Sheet]:
    # xlrd's own reader of the container never ends on one whose sectors form a loop.
    with open_whole(path) as file, olefile.OleFileIO(file) as container:
        if container.exists("EncryptedPackage"):
            raise UnreadableError("encrypted with a password")
        records = container.openstream("Workbook" if container.exists("Workbook") else "Book").read()
    try:
        book = xlrd.open_workbook(
            file_contents=records, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
    except xlrd.XLRDError as error:
        locked = "encrypted" in str(error)
        raise UnreadableError("encrypted with a password" if locked else "corrupt .xls file") from error
    for sheet in book.sheets():
        if sheet.visibility == _VERY_HIDDEN:
            yield very_hidden(sheet.name)
            continue
        merges = [Merge(top + 1, left, bottom, right - 1) for top, bottom, left, right in sheet.merged_cells]
        rows = ((n + 1, [_cell(book, cell) for cell in sheet.row(n)]) for n in range(sheet.nrows))
        yield build_sheet(sheet.name, rows, merges, sheet.visibility == _HIDDEN)
        if sheet.cell_note_map:
            yield Sheet("", [], unread=[COMMENTS])


def _cell(book: Any, cell: Any) -> Cell | None:
    if cell.ctype in (xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_BLANK):
        return None
    style = book.xf_list[cell.xf_index]
    font, number_format = book.font_list[style.font_index], book.format_map.get(style.format_key)
    value = cell.value
    if cell.ctype == xlrd.XL_CELL_DATE and 0 <= value < 2958466:  # The year 10000.
        moment = xlrd.xldate_as_datetime(value, book.datemode)
        value = moment.time() if value < 1 else moment
    elif cell.ctype == xlrd.XL_CELL_BOOLEAN:
        value = bool(value)
    elif cell.ctype == xlrd.XL_CELL_ERROR:
        value = xlrd.error_text_from_code.get(value, "")
    text = "" if font.struck_out else shown(value, number_format and number_format.format_str)
    return Cell(text, font.weight >= 600, bool(font.struck_out))
