"""Pictures of text: files of their own, and those inside documents."""

import io
from collections.abc import Iterator, Sequence
from pathlib import Path

from PIL import Image, ImageOps, ImageSequence

from weebill.search.readers import limits, ocr
from weebill.search.readers.decoding import open_whole
from weebill.search.readers.outline import Outline
from weebill.search.readers.page import Page, Unread, UnreadableError, numbered, stem
from weebill.search.readers.printed.flow import write_pages

_FEWEST_PIXELS = 100_000
"""Inside a document, anything smaller is a logo or an icon."""


def read(path: Path) -> Iterator[Page]:
    if not ocr.is_installed():
        raise UnreadableError(ocr.NEEDS_OCR)
    with open_whole(path) as file, Image.open(file) as picture:
        # The frames of a TIFF file are pages. Those of any other are a film.
        frames = ImageSequence.Iterator(picture) if picture.format == "TIFF" else [picture]
        pages = []
        for number, frame in enumerate(frames, 1):
            limits.check_count(number, limits.OCR_PICTURES, "scanned pages")
            pages.append((f"page {number}", ocr.recognised(_upright(frame))))
    outline = Outline()
    write_pages(outline, pages if len(pages) > 1 else [(None, pages[0][1])], stem(path))
    if not (page := outline.page(stem(path))).blocks:
        raise UnreadableError("a picture in which no text was found")
    yield page


def read_pictures(outline: Outline, pictures: Sequence[tuple[str, bytes]]) -> None:
    """Adds the text of each, at its location: `picture 2` or `slide 5`. A repeated picture is read once."""
    missed: dict[str, list[str]] = {}
    budget = limits.OCR_PICTURES
    first_places: dict[bytes, str] = {}
    for location, data in pictures:
        first_places.setdefault(data, location)
    for data, location in first_places.items():
        try:
            with Image.open(io.BytesIO(data)) as picture:
                if picture.width * picture.height < _FEWEST_PIXELS:
                    continue
                if reason := ocr.obstacle(budget):
                    missed.setdefault(reason, []).append(location)
                    continue
                budget -= 1
                write_pages(outline, [(location, ocr.recognised(_upright(picture)))])
        except (OSError, UnreadableError, Image.DecompressionBombError):
            missed.setdefault("a picture is too large, or of a kind that is not read", []).append(location)
    for reason, locations in missed.items():
        noun = locations[0].split()[0]
        outline.leave_out(Unread(numbered(noun, [int(each.split()[1]) for each in locations]), reason))


def _upright(picture: Image.Image) -> Image.Image:
    limits.check_count(picture.width * picture.height, limits.PIXELS, "pixels")
    turned = ImageOps.exif_transpose(picture).convert("RGBA")
    return Image.alpha_composite(Image.new("RGBA", turned.size, "white"), turned).convert("RGB")
