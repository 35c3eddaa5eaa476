"""CSV, TSV and XLSX files as numbered rows of cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from weebill.search.readers import limits
from weebill.search.readers.decoding import read_text
from weebill.search.readers.page import extension

WORKBOOK_EXTENSIONS = (".xlsx", ".xlsm", ".xltx")

_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t ]*\n', re.I)


@dataclass(frozen=True, slots=True)
class Row:
    number: int
    """As a spreadsheet shows it: from 1, counting empty rows, and a quoted newline starts no new row."""
    cells: Sequence[str]


@dataclass(frozen=True)
class Sheet:
    name: str | None
    """None for a CSV or TSV file."""
    rows: Sequence[Row]
    """Those that aren't empty, with their cells stripped."""
    uncalculated: Sequence[tuple[int, int]] = ()
    """The row's number and the column's position of each formula that was saved without its result."""


def read_sheets(path: Path) -> Iterator[Sheet]:
    if extension(path) in WORKBOOK_EXTENSIONS:
        from weebill.search.readers.workbook import read_workbook

        yield from read_workbook(path)
    else:
        yield Sheet(
            None, delimited_rows(read_text(path), "\t" if extension(path) in (".tsv", ".tab") else ",")
        )


def delimited_rows(text: str, usual_separator: str = ",") -> list[Row]:
    # The limit is global to the csv module, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), limits.TEXT_BYTES))
    if declared := _SEPARATOR_LINE.match(text):
        separator, text = declared[1], text[declared.end() :]
    else:
        candidates = dict.fromkeys([usual_separator, "\t", ";", ",", "|"])
        separator = max(candidates, key=lambda candidate: _regularity(text[:65536], candidate))
    rows = (Row(n, [cell.strip() for cell in cells]) for n, cells in enumerate(_records(text, separator), 1))
    return [row for row in rows if any(row.cells)]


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
