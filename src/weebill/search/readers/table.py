"""A table as data, whatever file it came from, and each row as text that makes sense alone."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

NUMBER = re.compile(r"[-+−(]?[$€£¥]? ?-?\d[\d.,' \xa0\u202f]*[%$€£)]?")


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    """As written, with the rows of a tall header joined: `2024 Costs`. It may be empty, or repeat another."""
    unit: str | None = None
    """From a row of units, or from brackets that end the name of a column of numbers."""


@dataclass(frozen=True, slots=True)
class TableRow:
    cells: Sequence[str]
    """One for each column, as people see it: `$1,200.00`. An empty cell is the empty text."""
    place: str
    """The location that cites it: `sheet Costs, row 4 (A4:D4)`, `page 3`."""


@dataclass(frozen=True, slots=True)
class Table:
    name: str
    """Its title or caption, or else its sheet or the heading above it. It may be empty."""
    place: str
    """`sheet Costs, A3:D9`, `table 2`. Tables of one file that share it are pieces of one, as with a long
    JSON file, and their columns match by name."""
    columns: Sequence[Column]
    rows: Sequence[TableRow]

    def texts(self) -> Iterator[str]:
        """`Borehole: Alder; Depth: 42 m` for each row."""
        names = [column.name for column in self.columns]
        units = {n: c.unit for n, c in enumerate(self.columns) if c.unit and c.unit not in _bracketed(c.name)}
        for row in self.rows:
            cells = list(row.cells)
            for position, unit in units.items():
                cells[position] += f" {unit}" if NUMBER.fullmatch(cells[position]) else ""
            yield row_text(names, cells)


def named_column(name: str, holds_numbers: bool) -> Column:
    unit = _bracketed(name) if holds_numbers else ""
    return Column(name, None if re.search(r"\d{4}", unit) else unit or None)  # `(2011 census)` is no unit.


def _bracketed(name: str) -> str:
    found = re.search(r"[(\[]([^()\[\]]{1,20})[)\]]$", name)
    return found[1].strip() if found else ""


def row_text(names: Sequence[str], cells: Sequence[str]) -> str:
    filled = [(name, cell) for name, cell in zip_longest(names, cells, fillvalue="") if cell]
    if len(filled) == 2 and not any(names) and not NUMBER.fullmatch(filled[0][1]):
        filled = [(filled[0][1], filled[1][1])]  # A label and its value.
    # Bare values read as a list. Semicolons would make them look like unrelated statements.
    is_list = not any(name or "," in cell for name, cell in filled)
    text = (", " if is_list else "; ").join(
        [f"{name.rstrip(': ')}: {cell}" if name else cell for name, cell in filled]
    )
    return " ".join(text.split())
