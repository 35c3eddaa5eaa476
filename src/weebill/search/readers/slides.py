"""PPTX, slide by slide, with tables, charts, grouped shapes and the speaker's notes."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pptx
from pptx.shapes.group import GroupShape

from weebill.search.readers.cells import shown
from weebill.search.readers.office import open_package, stated_title
from weebill.search.readers.page import Block, Page, UnreadableError, one_line, stem
from weebill.search.readers.tables import row_text, table_texts


def read(path: Path) -> Iterator[Page]:
    with open_package(path) as file:
        deck = pptx.Presentation(file)
    title = ""
    blocks: list[Block] = []
    for number, slide in enumerate(deck.slides, 1):
        title_shape = slide.shapes.title
        heading = one_line(" ".join(_texts([title_shape]))) if title_shape is not None else ""
        title = title or heading
        texts = list(_texts(shape for shape in slide.shapes if shape != title_shape))
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame) is not None:
            texts.append(_lines(notes.text))
        place = f"slide {number}"
        body = [Block(text, place, heading if heading not in ("", title) else None) for text in texts if text]
        blocks += body or ([Block(heading, place)] if heading else [])
    if not blocks and len(deck.slides):
        raise UnreadableError("no text on any slide")
    # Bullets end without a full stop, so a newline has to end a unit.
    yield Page(title or stated_title(deck.core_properties.title) or stem(path), blocks, prose=False)


def _texts(shapes: Iterable[Any]) -> Iterator[str]:
    for shape in shapes:
        if isinstance(shape, GroupShape):
            yield from _texts(shape.shapes)
        elif shape.has_text_frame:
            yield _lines(shape.text_frame.text)
        elif getattr(shape, "has_table", False):
            yield from _table_texts(shape.table)
        elif getattr(shape, "has_chart", False):
            yield from _chart_texts(shape.chart)


def _lines(text: str) -> str:
    return "\n".join(filter(None, map(one_line, text.split("\n"))))


def _table_texts(table: Any) -> list[str]:
    grid = [[cell.text for cell in row.cells] for row in table.rows]
    for number, row in enumerate(table.rows):
        for column, cell in enumerate(row.cells):
            if cell.is_merge_origin:
                for below in grid[number + 1 : number + cell.span_height]:
                    below[column] = cell.text
    return table_texts(grid)


def _chart_texts(chart: Any) -> list[str]:
    texts = [one_line(chart.chart_title.text_frame.text)] if chart.has_title else []
    try:
        for plot in chart.plots:
            header = ["", *(series.name for series in plot.series)]
            for values in zip(plot.categories, *(series.values for series in plot.series), strict=False):
                texts.append(row_text(header, [shown(value) for value in values]))
    except (ValueError, NotImplementedError):
        pass  # python-pptx knows only some kinds of chart, and the rest of the deck is still good.
    return texts
