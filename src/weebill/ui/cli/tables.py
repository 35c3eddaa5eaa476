"""Tables for a terminal, for Markdown and for a spreadsheet. No cell can act on whatever shows it."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import rich.box
import rich.table
from rich.cells import cell_len

from weebill.ui.cli.terminal import plain, results

_GAP, _NARROWEST_TEXT = 3, 8
# Brackets make a link only with a target after them, and an underscore inside a word is no emphasis.
_MARKUP = re.compile(r"[\\`*>|&~$]|<(?![\d.]+$)|\](?=[(\[:])|(?<![^\W_])_|_(?![^\W_])|^#")
# Where the list separator is a semicolon, a spreadsheet starts a new cell after one.
_BEFORE_FORMULA = re.compile(r"(?:^|(?<=;))(?=[\s\"]*[-=+@])")


@dataclass(frozen=True)
class FigureTable:
    """Text in the first column, which may wrap, and figures in the others, which are never cut."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]


def print_report(parts: Iterable[str | FigureTable]) -> None:
    """Paragraphs and tables, fitted to the terminal."""
    for number, part in enumerate(parts):
        if number:
            results.print()
        if isinstance(part, FigureTable):
            print_table(part)
        else:
            results.print(plain(part), soft_wrap=not results.is_terminal)


def print_markdown(parts: Iterable[str | FigureTable]) -> None:
    print("\n\n".join(markdown_text(p) if isinstance(p, str) else markdown_table(p) for p in parts))


def print_table(table: FigureTable) -> None:
    header, *rows = ([_one_line(cell) for cell in row] for row in (table.header, *table.rows))
    text_width, *widths = (max(map(cell_len, column)) for column in zip(header, *rows, strict=True))
    figures_width = sum(widths) + _GAP * len(widths)
    text_width = min(text_width, max(results.width - figures_width, _NARROWEST_TEXT))
    shown = rich.table.Table(
        box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False, width=text_width + figures_width
    )
    shown.add_column(plain(header[0]), width=text_width, overflow="fold")
    for name, width in zip(header[1:], widths, strict=True):
        shown.add_column(plain(name), width=width, justify="right")
    for row in rows:
        shown.add_row(*map(plain, row))
    results.print(shown, soft_wrap=False, crop=False)


def markdown_table(table: FigureTable) -> str:
    header, *rows = ([markdown_text(cell) for cell in row] for row in (table.header, *table.rows))
    alignment = ["---", *["---:"] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, alignment, *rows))


def markdown_text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", _one_line(text))


def csv_table(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> str:
    """Numbers stay numbers. Text that a spreadsheet would run as a formula gets an apostrophe."""
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, lineterminator="\n")
    writer.writeheader()
    for row in rows:
        writer.writerow({name: _spreadsheet_cell(value) for name, value in row.items()})
    return text.getvalue()


def _spreadsheet_cell(value: object) -> object:
    return _BEFORE_FORMULA.sub("'", _one_line(value)) if isinstance(value, str) else value


def _one_line(text: str) -> str:
    return " ".join(plain(text).plain.split())
