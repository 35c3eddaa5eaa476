"""What the readers of workbooks share: cells, some of them merged, into a sheet's rows."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from weebill.search.readers import limits
from weebill.search.readers.page import STRUCK_OUT, Unread
from weebill.search.readers.rows import Row, Sheet

LAST_ROW = 1_048_576

_UNMERGED: frozenset[int] = frozenset()


class Cell(NamedTuple):
    text: str
    bold: bool = False
    struck: bool = False
    """Text was struck out, and is left out."""


class Merge(NamedTuple):
    """Rows' numbers and columns' positions, the last included."""

    top: int
    left: int
    bottom: int
    right: int


def very_hidden(name: str) -> Sheet:
    return Sheet(name, [], unread=[Unread(f"sheet {name}", "hidden so that Excel's Unhide does not list it")])


def build_sheet(
    name: str | None,
    cells: Iterable[tuple[int, Sequence[Cell | None]]],
    merges: Iterable[Merge] = (),
    is_hidden: bool = False,
) -> Sheet:
    """A cell that is merged downwards is repeated in each of its rows that has anything else."""
    starting = defaultdict(list)
    for merge in merges:
        starting[merge.top].append(merge)
    rows: list[Row] = []
    spanning: list[tuple[Merge, str]] = []
    count, has_struck = 0, False
    for number, row in cells:
        limits.check_count(count := count + len(row), limits.CELLS, "cells on a sheet")
        texts = [cell.text if cell else "" for cell in row]
        has_struck = has_struck or any(cell and cell.struck for cell in row)
        spanning = [(merge, text) for merge, text in spanning if merge.bottom >= number]
        spanning += [
            (m, texts[m.left]) for m in starting.get(number, ()) if m.left < len(texts) and texts[m.left]
        ]
        if not any(texts):
            continue
        for merge, text in spanning:
            texts += [""] * (merge.left + 1 - len(texts))
            texts[merge.left] = texts[merge.left] or text
        while not texts[-1]:
            texts.pop()
        merged = [
            p for m, _ in spanning for p in range(m.left + 1, min(m.right, m.left + limits.WIDEST_SPAN) + 1)
        ]
        bold = all(cell.bold for cell in row if cell and cell.text)
        rows.append(Row(number, texts, bold, frozenset(merged) if merged else _UNMERGED))
    return Sheet(name, rows, unread=[STRUCK_OUT] if has_struck else [], is_hidden=is_hidden)
