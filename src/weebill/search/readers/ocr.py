"""The words in a picture and where they stand, by RapidOCR, whose models come in its package."""

import math
import threading
from functools import cache
from importlib.util import find_spec
from statistics import median
from typing import TYPE_CHECKING, Any

from weebill.search.readers import limits
from weebill.search.readers.printed.words import Layout, Word

if TYPE_CHECKING:
    from PIL.Image import Image

NEEDS_OCR = "text in scans and pictures needs OCR: pip install 'weebill[ocr]'"

_ENGINE = threading.Lock()
_LEGIBLE, _SURE = 0.5, 0.9
_SIZE_PER_HEIGHT = 0.75
_SIZE = 11
"""The usual line is scaled to this size, as if it were on a printed page."""


def is_installed() -> bool:
    return find_spec("rapidocr") is not None


def obstacle(budget: int) -> str | None:
    """Why no picture can be read, in a file that may have `budget` more read."""
    if not is_installed():
        return NEEDS_OCR
    return None if budget > 0 else f"past the limit of {limits.OCR_PICTURES:,} scans and pictures in a file"


def recognised(picture: "Image") -> Layout:
    picture, lines = _upright_lines(picture)
    if not lines:
        return Layout([], picture.height)
    longest = sorted((corners for _, corners in lines), key=lambda c: math.dist(c[0], c[1]))[
        len(lines) // 2 :
    ]
    skew = median(math.atan2(c[1][1] - c[0][1], c[1][0] - c[0][0]) for c in longest)
    scale = _SIZE / (_SIZE_PER_HEIGHT * median(math.dist(c[0], c[3]) for _, c in lines))

    def straightened(x: float, y: float) -> tuple[float, float]:
        across, down = x * math.cos(skew) + y * math.sin(skew), y * math.cos(skew) - x * math.sin(skew)
        return across * scale, (picture.height - down) * scale

    words = []
    for order, (text, corners) in enumerate(lines):
        xs, ys = zip(*(straightened(x, y) for x, y in corners), strict=True)
        # A box's height depends on its letters, so it says too little of the size of the type.
        words.append(Word(text, min(xs), max(xs), sum(ys) / 4 - _SIZE / 3, _SIZE, order))
    return Layout(words, picture.height * scale)


def _upright_lines(picture: "Image") -> tuple["Image", list[tuple[str, Any]]]:
    """A page that lies on its side has tall lines, and one that is upside down reads badly."""
    lines = _lines(picture)
    if 2 * sum(math.dist(c[0], c[3]) > 1.5 * math.dist(c[0], c[1]) for _, c, _ in lines) > len(lines):
        picture = picture.rotate(90, expand=True)
        lines = _lines(picture)
    if 2 * sum(score < _SURE for *_, score in lines) > len(lines):
        turned = _lines(picture.rotate(180))
        if sum(score for *_, score in turned) > sum(score for *_, score in lines):
            lines = turned
    return picture, [(text, corners) for text, corners, score in lines if text and score >= _LEGIBLE]


def _lines(picture: "Image") -> list[tuple[str, Any, float]]:
    """Each with its corners, clockwise from the top left, and the chance that it was read rightly."""
    with _ENGINE:
        found = _engine()(picture)
    texts = getattr(found, "txts", None) or ()
    return [(text.strip(), found.boxes[n].tolist(), found.scores[n]) for n, text in enumerate(texts)]


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    from weebill.models.cores import usable_cores

    settings = {"Global.log_level": "critical", "Global.use_cls": False, "Global.text_score": 0.0}
    return RapidOCR(
        params={**settings, "EngineConfig.onnxruntime.intra_op_num_threads": usable_cores() or -1}
    )
