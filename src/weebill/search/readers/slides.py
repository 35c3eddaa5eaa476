"""PPTX, slide by slide, with tables, charts, grouped shapes and the speaker's notes."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pptx
from pptx.shapes.group import GroupShape

from weebill.search.readers.cells import shown
from weebill.search.readers.office import open_package, parse_xml, remove, stated_title
from weebill.search.readers.outline import Outline
from weebill.search.readers.page import COMMENTS, STRUCK_OUT, Page, Unread, one_line, stem
from weebill.search.readers.pictures import read_pictures
from weebill.search.readers.rows import Row


def read(path: Path) -> Iterator[Page]:
    with open_package(path) as file:
        deck = pptx.Presentation(file)
    outline = Outline()
    pictures: list[tuple[str, bytes]] = []
    for number, slide in enumerate(deck.slides, 1):
        outline.location = f"slide {number}"
        for run in slide.element.xpath(".//a:r[a:rPr/@strike != 'noStrike']"):
            outline.leave_out(STRUCK_OUT)
            remove(run)
        title = slide.shapes.title
        outline.close(1)
        outline.heading(title.text_frame.text if title is not None and title.has_text_frame else "", 1)
        _write_shapes(outline, (shape for shape in slide.shapes if shape != title))
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame) is not None:
            outline.add(_lines(notes.text))
        for kind, part in _related(slide):
            if kind == "image":
                pictures.append((outline.location, part.blob))
            elif kind == "diagramData":
                outline.add(_lines("\n".join(text.text or "" for text in parse_xml(part.blob).iter("{*}t"))))
            elif kind == "comments":
                outline.leave_out(COMMENTS)
            elif kind in ("oleObject", "package"):
                outline.leave_out(Unread(f"slide {number}, embedded file", "save it as a file of its own"))
    outline.close(1)
    read_pictures(outline, pictures)
    # Bullets end without a full stop, so a newline has to end a unit.
    yield replace(outline.page(stated_title(deck.core_properties.title) or stem(path)), prose=False)


def _related(slide: Any) -> Iterator[tuple[str, Any]]:
    for relation in slide.part.rels.values():
        if not relation.is_external:
            yield relation.reltype.rpartition("/")[2], relation.target_part


def _write_shapes(outline: Outline, shapes: Iterable[Any]) -> None:
    for shape in shapes:
        if isinstance(shape, GroupShape):
            _write_shapes(outline, shape.shapes)
        elif shape.has_text_frame:
            outline.add(_lines(shape.text_frame.text))
        elif getattr(shape, "has_table", False):
            outline.grid(_table_rows(shape.table))
        elif getattr(shape, "has_chart", False):
            _write_chart(outline, shape.chart)


def _lines(text: str) -> str:
    return "\n".join(filter(None, map(one_line, text.split("\n"))))


def _table_rows(table: Any) -> list[Row]:
    grid = [[cell.text for cell in row.cells] for row in table.rows]
    merged: list[set[int]] = [set() for _ in grid]
    for number, row in enumerate(table.rows):
        for column, cell in enumerate(row.cells):
            for below in (
                range(number, min(number + cell.span_height, len(grid))) if cell.is_merge_origin else ()
            ):
                grid[below][column] = cell.text
                merged[below] |= set(range(column + 1, min(column + cell.span_width, len(grid[below]))))
    return [Row(number + 1, cells, merged=frozenset(merged[number])) for number, cells in enumerate(grid)]


def _write_chart(outline: Outline, chart: Any) -> None:
    caption = one_line(chart.chart_title.text_frame.text) if chart.has_title else ""
    try:
        for plot in chart.plots:
            header = Row(1, ["", *(series.name for series in plot.series)], bold=True)
            points = zip(plot.categories, *(series.values for series in plot.series), strict=False)
            rows = [
                Row(number, [shown(value) for value in values]) for number, values in enumerate(points, 2)
            ]
            if not rows:
                raise NotImplementedError
            outline.grid([header, *rows], True, caption)
    except (ValueError, NotImplementedError):  # python-pptx knows only some kinds of chart.
        outline.leave_out(Unread(f"{outline.location}, chart", "its kind is not read"))
