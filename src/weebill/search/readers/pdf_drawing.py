"""What a PDF page draws besides text: straight lines, small boxes and marks, and pictures."""

from collections.abc import Iterator
from ctypes import c_float, c_int
from dataclasses import dataclass, field
from itertools import islice, pairwise
from typing import Any, NamedTuple

from pypdfium2 import PdfMatrix, raw

from weebill.search.readers.printed.words import Rule

_MOST_OBJECTS = 100_000
_MOST_SEGMENTS = 30_000
_DEEPEST = 8
_THICKEST_RULE = 2.5
_TICK_BOX_SIDES = (5, 20)


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @property
    def area(self) -> float:
        return max(self.right - self.left, 0) * max(self.top - self.bottom, 0)

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.bottom <= y <= self.top

    def within(self, other: "Box") -> "Box":
        return Box._make([*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:])])


@dataclass
class Drawing:
    rules: list[Rule] = field(default_factory=list)
    squares: list[Box] = field(default_factory=list)
    """Outlines the size of a tick box."""
    marks: list[Box] = field(default_factory=list)
    """Other shapes of that size, such as a tick."""
    pictures: list[Box] = field(default_factory=list)
    """In the page's own coordinates, not turned upright."""
    segments: int = 0


def drawing_of(page: Any, upright: Any) -> Drawing:
    """`upright` is the matrix that turns the page so that its text reads from left to right."""
    drawing = Drawing()
    objects = (raw.FPDFPage_GetObject(page, n) for n in range(raw.FPDFPage_CountObjects(page)))
    for kind, shape, matrix in islice(_shapes(objects, PdfMatrix(), 0), _MOST_OBJECTS):
        if kind == raw.FPDF_PAGEOBJ_IMAGE:
            drawing.pictures.append(Box(*matrix.on_rect(0, 0, 1, 1)))
        elif (count := raw.FPDFPath_CountSegments(shape)) + drawing.segments < _MOST_SEGMENTS:
            _add_path(drawing, shape, matrix.multiply(upright), count)
            drawing.segments += count
    return drawing


def _shapes(objects: Iterator[Any], outer: Any, depth: int) -> Iterator[tuple[int, Any, Any]]:
    for each in objects:
        kind = raw.FPDFPageObj_GetType(each)
        if kind in (raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_FORM):
            raw.FPDFPageObj_GetMatrix(each, own := raw.FS_MATRIX())
            matrix = PdfMatrix.from_raw(own).multiply(outer)
            if kind != raw.FPDF_PAGEOBJ_FORM:
                yield kind, each, matrix
            elif depth < _DEEPEST:
                count = raw.FPDFFormObj_CountObjects(each)
                yield from _shapes(
                    (raw.FPDFFormObj_GetObject(each, n) for n in range(count)), matrix, depth + 1
                )


def _add_path(drawing: Drawing, path: Any, matrix: Any, count: int) -> None:
    raw.FPDFPath_GetDrawMode(path, c_int(), stroked := c_int())
    for points, is_straight in _pieces(path, matrix, count):
        xs, ys = zip(*points, strict=True)
        box = Box(min(xs), min(ys), max(xs), max(ys))
        width, height = box.right - box.left, box.top - box.bottom
        sides = [rule for a, b in pairwise(points) if (rule := _rule(a, b))]
        is_boxy = is_straight and len(sides) >= len(set(points)) - 1
        if min(width, height) <= _THICKEST_RULE < max(width, height):
            middle = (box.bottom + box.top) / 2, (box.left + box.right) / 2
            level, upright = (
                Rule(True, middle[0], box.left, box.right),
                Rule(False, middle[1], box.bottom, box.top),
            )
            drawing.rules.append(level if width > height else upright)
        elif _THICKEST_RULE < max(width, height) <= _TICK_BOX_SIDES[1]:
            is_square = stroked.value and is_boxy and len(sides) > 2 and abs(width - height) < 2
            (drawing.squares if is_square and width >= _TICK_BOX_SIDES[0] else drawing.marks).append(box)
        elif stroked.value:
            drawing.rules += sides


def _pieces(path: Any, matrix: Any, count: int) -> Iterator[tuple[list[tuple[float, float]], bool]]:
    """The points of each unbroken stroke, and whether it has no curve."""
    points: list[tuple[float, float]] = []
    is_straight = True
    x, y = c_float(), c_float()
    for number in range(count):
        segment = raw.FPDFPath_GetPathSegment(path, number)
        kind = raw.FPDFPathSegment_GetType(segment)
        if kind == raw.FPDF_SEGMENT_MOVETO and points:
            yield points, is_straight
            points, is_straight = [], True
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        points.append(matrix.on_point(x.value, y.value))
        points += points[:1] if raw.FPDFPathSegment_GetClose(segment) else []
        is_straight &= kind != raw.FPDF_SEGMENT_BEZIERTO
    if points:
        yield points, is_straight


def _rule(start: tuple[float, float], end: tuple[float, float]) -> Rule | None:
    (left, right), (bottom, top) = sorted((start[0], end[0])), sorted((start[1], end[1]))
    if top - bottom < 0.5 < right - left:
        return Rule(True, top, left, right)
    return Rule(False, left, bottom, top) if right - left < 0.5 < top - bottom else None
