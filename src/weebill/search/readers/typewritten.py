"""Plain text with no markup, whose headings show only by their length, numbers and indentation."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from weebill.search.readers.outline import Outline
from weebill.search.sentences import is_worded

_NUMBER = re.compile(r"\d{1,2}(?:\.\d{1,2})*(?=\.? )")
_NO_HEADING = re.compile(r"^[-*+•>|$#]|: |\t|   |[,;:?!]$")
_MOST_WORDS, _WIDEST = 10, 80
_FULL_LINE = 0.75
"""A line with this share of its paragraph's width was only wrapped."""
_LONGEST_STEP = 150
"""A numbered sentence with less text under it is a step, and its procedure must stay whole."""
_DEPTHS = 10
"""A heading's level is its indentation times this, plus the depth of its number."""


class _Paragraph(NamedTuple):
    line: int
    lines: Sequence[str]

    @property
    def indent(self) -> int:
        return _indent(self.lines[0])

    @property
    def text(self) -> str:
        return " ".join(map(str.strip, self.lines))

    @property
    def is_prose(self) -> bool:
        return is_worded(self.text) or (len(self.lines) > 1 and ". " in self.text)

    @property
    def label(self) -> str:
        """Its text, if that is one short line which could be a heading."""
        text = self.text
        is_short = len(self.lines) == 1 and len(text) <= _WIDEST and len(text.split()) <= _MOST_WORDS
        is_a_sentence = text.endswith(".") and not _NUMBER.match(text)
        is_label = is_short and not is_a_sentence and not _NO_HEADING.search(text)
        return text if is_label and any(map(str.isalpha, text)) else ""


def write_typewritten(outline: Outline, paragraphs: Iterable[tuple[int, str]]) -> None:
    """Each paragraph comes with the number of its first line."""
    found = [part for line, text in paragraphs for part in _terms_apart(_Paragraph(line, text.split("\n")))]
    hanging: list[int] = []  # The levels of the open headings whose text is indented under them.
    margin, next_number, headings = 0, "", _headings(found)
    for at, each in enumerate(found):
        while hanging and hanging[-1] // _DEPTHS >= each.indent:
            outline.close(hanging.pop())
        number = _NUMBER.match(each.label)
        # A section that was missed would stand under the heading of the one before it.
        if at in headings or (number and number[0] == next_number and at + 1 < len(found)):
            below = found[at + 1].indent
            if number:
                outer, dot, last = number[0].rpartition(".")
                next_number = f"{outer}{dot}{int(last) + 1}"
            outline.heading(each.label, level := min(each.indent, below) * _DEPTHS + _depth(each), each.line)
            if below > each.indent:
                hanging.append(level)
            if below > each.indent or number:
                continue  # Any other short line may be a statement, so it stays in the text as well.
        own = min(map(_indent, each.lines))
        margin = own if is_worded(each.text) else margin
        # Left indented, all of the body would pass for one list.
        outline.add("\n".join(line[min(own, margin) :] for line in each.lines), line=each.line)


def _headings(found: Sequence[_Paragraph]) -> set[int]:
    """Their places. A line over another short line depends on that one, so the last is decided first."""
    places: set[int] = set()
    for at in reversed(range(len(found) - 1)):
        if _is_heading(found, at, is_over_a_heading=at + 1 in places):
            places.add(at)
    return places


def _is_heading(found: Sequence[_Paragraph], at: int, is_over_a_heading: bool) -> bool:
    each, below = found[at : at + 2]
    if not each.label:
        return False
    if below.label and (_outranks(each, below) or (each.label.isupper() and not below.label.isupper())):
        return is_over_a_heading
    if each.label.endswith(".") and len(below.text) < _LONGEST_STEP:
        return False
    if below.line == each.line + 1:  # A term and its definition.
        return True
    # The last item of a list also stands over prose.
    is_listed = at > 1 and bool(found[at - 1].label) and not _outranks(found[at - 1], each)
    is_listed = is_listed and below.indent <= each.indent and not found[at - 1].label.isupper()
    return below.is_prose and not below.label and not each.label[0].islower() and not is_listed


def _outranks(above: _Paragraph, below: _Paragraph) -> bool:
    return (above.indent, _depth(above)) < (below.indent, _depth(below))


def _depth(heading: _Paragraph) -> int:
    number = _NUMBER.match(heading.label)
    return min(number[0].count(".") + 1, _DEPTHS - 1) if number else 0 if heading.label.isupper() else 1


def _terms_apart(paragraph: _Paragraph) -> Iterator[_Paragraph]:
    """A short line over indented sentences is a term, and they are its definition."""
    line, lines = paragraph
    starts = [at for at, each in enumerate(lines) if _indent(each) <= paragraph.indent]
    entries = [
        (
            _Paragraph(line + start, lines[start : start + 1]),
            _Paragraph(line + start + 1, lines[start + 1 : end]),
        )
        for start, end in pairwise([*starts, len(lines)])
    ]
    unwrapped = max(map(len, lines)) * _FULL_LINE
    if all(
        term.label and len(term.lines[0]) < unwrapped and is_worded(text.text) and text.text[0].isalpha()
        for term, text in entries
    ):
        yield from (part for entry in entries for part in entry)
    else:
        yield paragraph


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
