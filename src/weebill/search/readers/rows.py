"""CSV files and workbooks as numbered rows of cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from itertools import islice
from pathlib import Path

from weebill.search.readers import limits
from weebill.search.readers.decoding import read_text
from weebill.search.readers.formats import format_of
from weebill.search.readers.page import Unread, extension

WORKBOOK_EXTENSIONS = (".xlsx", ".xlsm", ".xltx", ".xls", ".ods")

_WORKBOOK_READERS = {"xlsx": "workbook", "xls": "legacy_workbook", "ods": "opendocument"}
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t ]*\n', re.I)


@dataclass(frozen=True, slots=True)
class Row:
    number: int
    """As a spreadsheet shows it: from 1, counting empty rows, and a quoted newline starts no new row."""
    cells: Sequence[str]
    bold: bool = False
    """All of it is in bold, or is marked as a header."""
    merged: frozenset[int] = frozenset()
    """The positions that are covered by the cell to their left."""

    @property
    def width(self) -> int:
        """How many of its cells hold anything."""
        return len(self.cells) - self.cells.count("")

    def cell(self, position: int) -> str:
        return self.cells[position] if 0 <= position < len(self.cells) else ""


@dataclass(frozen=True)
class Sheet:
    name: str | None
    """None for a CSV or TSV file."""
    rows: Sequence[Row]
    """Those that aren't empty, with their cells stripped."""
    uncalculated: Sequence[tuple[int, int]] = ()
    """The row's number and the column's position of each formula whose result is not known."""
    unread: Sequence[Unread] = ()
    is_hidden: bool = False

    @property
    def place(self) -> str:
        return f"sheet {self.name}{' (hidden)' * self.is_hidden}"


def cell_name(row_number: int, position: int) -> str:
    return f"{_column_letters(position)}{row_number}"


@cache
def _column_letters(position: int) -> str:
    return (_column_letters(position // 26 - 1) if position >= 26 else "") + chr(ord("A") + position % 26)


def read_sheets(path: Path) -> Iterator[Sheet]:
    if module := _WORKBOOK_READERS.get(format_of(path)):
        yield from import_module(f"{__package__}.{module}").read_workbook(path)
    else:
        separator = "\t" if extension(path) in (".tsv", ".tab") else ","
        yield Sheet(None, delimited_rows(read_text(path, limits.CSV_BYTES), separator))


def delimited_rows(text: str, usual_separator: str = ",") -> list[Row]:
    # The limit is global to the csv module, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), limits.TEXT_BYTES))
    if text.startswith("```"):  # As copied from a chat. Blank lines keep the rows' numbers.
        text = re.sub(r"(?m)^```\w*[ \t]*$", "", text)
    if declared := _SEPARATOR_LINE.match(text):
        separator, text = declared[1], text[declared.end() :]
    else:
        candidates = dict.fromkeys([usual_separator, "\t", ";", ",", "|"])
        separator = max(candidates, key=lambda candidate: _regularity(text[:65536], candidate))
    rows, count = [], 0
    for number, cells in enumerate(_records(text, separator), 1):
        limits.check_count(count := count + len(cells), limits.CELLS, "cells")
        if any(stripped := [cell.strip() for cell in cells]):
            rows.append(Row(number, stripped))
    return rows


def _records(text: str, separator: str) -> Iterator[list[str]]:
    lines = io.StringIO(text).readlines()
    start = reread = 0
    # Going back after each stray quote could take quadratic time, so there is a limit to it.
    while start < len(lines) and reread < 10 * len(lines):
        rest = (lines[number] for number in range(start, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=separator != " ", strict=True)
        taken = 0
        try:
            for cells in reader:
                taken = reader.line_num
                yield cells
            return
        except csv.Error:
            # A stray quote would swallow the rows after it, so its line is read by itself.
            yield _lone_record(lines[start + taken], separator)
            start += taken + 1
            reread += reader.line_num - taken
    yield from (_lone_record(line, separator) for line in lines[start:])


def _lone_record(line: str, separator: str) -> list[str]:
    if line.count('"') % 2:
        return line.split(separator)
    return next(csv.reader([line], delimiter=separator, skipinitialspace=separator != " "))


def _regularity(sample: str, separator: str) -> int:
    """How many rows split into the same number of cells. csv.Sniffer gives up on title and ragged rows."""
    widths = Counter(len(cells) for cells in islice(_records(sample, separator), 100) if len(cells) > 1)
    return max(widths.values(), default=0) + widths.total()
