"""Cutting a page into passages of a size that a small model can read."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from operator import attrgetter
from typing import NamedTuple

from weebill.search.readers import Block, Page
from weebill.search.sentences import is_worded, sentence_spans
from weebill.search.source import Passage

PASSAGE_LENGTH = 1200
WHOLE_RECORD_LENGTH = 2000

_FENCE = re.compile(r"\s*(?:```|~~~)")
_BULLET = r"\s*(?:[-*+•]|\d{1,3}[.)])\s++"
# A table row, a heading or a rule is never part of a wrapped sentence.
_STANDS_ALONE = re.compile(
    r"\s*(?:\||#{1,6} |[-=_*]{3,}\s*$)"
    rf"|(?:{_BULLET}|(?!{_BULLET})).*(?:\S\t| \| |\S {{3,}}\S)"  # The gap after a bullet is no column.
)
_STARTS_ITEM = re.compile(
    r"\s*(?:[-*+•◦▪‣–>]\s|\(?(?:\d{1,3}|[a-z])[.)]\s"  # a list item or a quotation
    r"|\[?\d{4}-\d\d-\d\d[ T]\d"  # a log line
    r"|\**[A-Z][\w-]*(?: [\w-]+){0,2}\**:\**\s)"  # a labelled value
)
_NARROWEST_WRAP = 40


class _Piece(NamedTuple):
    """Text that is not split any further."""

    gap: str
    """What stands between it and the piece before it."""
    text: str
    first_line: int | None
    last_line: int | None


def split_page(page: Page, source: str, page_id: str, modified: str | None = None) -> Iterator[Passage]:
    """The page's passages in order. Their ids are `page_id`, a dot and a count from 0."""
    count = 0
    for (location, heading), blocks in groupby(page.blocks, attrgetter("location", "heading")):
        if heading == page.title:
            heading = None
        for text, lines in _cut([block for block in blocks if block.text.strip()], page.prose):
            yield Passage(
                f"{page_id}.{count}", page.title, text, source, location or lines, heading, page.url, modified
            )
            count += 1


def _cut(blocks: list[Block], prose: bool) -> Iterator[tuple[str, str | None]]:
    """Neighbouring blocks as texts of a passage's length, each with the lines that it covers."""
    if not blocks:
        return
    # A file with lines is cut finer than a record, so that its citations name few of them.
    if blocks[0].line is None and sum([len(block.text) for block in blocks]) <= WHOLE_RECORD_LENGTH:
        yield "\n\n".join([_unwrap(block.text, prose)[0].strip("\n") for block in blocks]), None
        return
    for packed in _pack(piece for block in blocks for piece in _pieces(block, prose)):
        text = packed[0].text + "".join(piece.gap + piece.text for piece in packed[1:])
        yield text, _name_lines(packed[0].first_line, packed[-1].last_line)


def _pack(pieces: Iterable[_Piece]) -> Iterator[list[_Piece]]:
    packed: list[_Piece] = []
    size = 0
    for piece in pieces:
        size += len(piece.gap) + len(piece.text)
        if packed and size > PASSAGE_LENGTH:
            yield packed
            packed, size = [], len(piece.text)
        packed.append(piece)
    if packed:
        yield packed


def _pieces(block: Block, prose: bool) -> Iterator[_Piece]:
    text, line_starts = _unwrap(block.text, prose)

    def line_at(offset: int) -> int | None:
        return None if block.line is None else block.line + bisect_right(line_starts, offset) - 1

    gap, previous_end = "\n\n", None
    for start, end in _spans(text, prose):
        if previous_end is not None:
            gap = text[previous_end:start]
        yield _Piece(gap, text[start:end], line_at(start), line_at(end - 1))
        previous_end = end


def _spans(text: str, prose: bool) -> Iterator[tuple[int, int]]:
    """The whole text if it fits; else its sentences, or for code its lines with their indentation."""
    if len(text) <= PASSAGE_LENGTH:
        yield len(text) - len(text.lstrip("\n")), len(text.rstrip())
    elif prose:
        yield from sentence_spans(text)
    else:
        for line in re.finditer(r".+", text):
            if len(line.group()) > PASSAGE_LENGTH:
                for start, end in sentence_spans(line.group()):
                    yield line.start() + start, line.start() + end
            elif line.group().strip():
                yield line.span()


def _unwrap(text: str, prose: bool) -> tuple[str, list[int]]:
    """The text with hard-wrapped lines joined, and the offset in it of each original line."""
    if "\n" not in text:
        return text, [0]
    lines = [line.rstrip() for line in text.split("\n")]
    width = max(map(len, lines))
    indented_code = all(line.startswith(("    ", "\t")) for line in lines if line) and not is_worded(text)
    parts, line_starts = [lines[0]], [0]
    size, fenced = len(lines[0]), False
    for above, line in pairwise(lines):
        fenced ^= bool(_FENCE.match(above))
        joins = prose and not fenced and not indented_code and _is_wrapped(above, line, width)
        parts.append(" " + line.lstrip() if joins else "\n" + line)
        line_starts.append(size + 1)
        size += len(parts[-1])
    return "".join(parts), line_starts


def _is_wrapped(above: str, line: str, width: int) -> bool:
    if not above or not line or _STARTS_ITEM.match(line):
        return False
    if any(_STANDS_ALONE.match(either) or _FENCE.match(either) for either in (above, line)):
        return False
    first_word = line.split(maxsplit=1)[0]
    filled = len(above) + 1 + len(first_word)
    if first_word[0].islower():
        return filled >= _NARROWEST_WRAP / 2
    # Had the next word fitted on the line above, the break was meant: an address, a verse.
    return filled >= max(_NARROWEST_WRAP, 0.75 * min(width, 100))


def _name_lines(first: int | None, last: int | None) -> str | None:
    if first is None:
        return None
    return f"line {first}" if last in (first, None) else f"lines {first}-{last}"
