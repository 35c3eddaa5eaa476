"""Printed lines back into paragraphs, by their spacing, size and length."""

import re
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from itertools import pairwise, takewhile
from statistics import median_low

_LIST_MARKER = re.compile(r"[•◦▪‣●■*–-]\s|\(?(?:\d{1,2}|[a-z])[.)]\s")
_SENTENCE_END = re.compile(r"[.!?:。！？][\"'”’)\]]*$")
_COMPOUND = re.compile(r"\b(?=(\w+-\w+))")
_BROKEN_WORD = re.compile(r"(\w+)[-\xad]$")
_UNSPACED_SCRIPT = re.compile(r"[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]{2}")
_KEEP_THEIR_HYPHEN = frozenset({"self", "non", "well", "half", "full", "long", "short", "third", "e", "x"})
_LARGER = 1.15


@dataclass(frozen=True, slots=True)
class Line:
    text: str
    left: float
    right: float
    baseline: float
    """Measured up from the foot of the page."""
    size: float


def compounds(lines: Iterable[Line]) -> set[str]:
    """The words that have a hyphen in mid-line, and so keep it when it falls at the end of one."""
    return {word.lower() for line in lines if "-" in line.text for word in _COMPOUND.findall(line.text)}


def printed_title(pages: Sequence[Sequence[Line]]) -> str:
    """The largest text near the top of the first page, if it is larger than the body's."""
    if not pages[0]:
        return ""
    body = median_low(line.size for lines in pages for line in lines for _ in line.text[::10])
    top = pages[0][:6]
    largest = max(line.size for line in top)
    start = next(number for number, line in enumerate(top) if line.size > largest / 1.05 or not largest)
    title = " ".join(line.text for line in takewhile(lambda line: line.size > largest / 1.05, top[start:]))
    return title if largest > _LARGER * body and 2 < len(title) < 200 else ""


def paragraphs(lines: Sequence[Line], hyphenated: Set[str]) -> Iterator[str]:
    if not lines:
        return
    spacing = _usual_spacing(lines)
    text = lines[0].text
    for number, (above, line) in enumerate(pairwise(lines)):
        if _starts_paragraph(above, line, spacing, lines[max(0, number - 8) : number + 9]):
            yield text
            text = line.text
        else:
            text = _joined(text, line.text, hyphenated)
    yield text


def _usual_spacing(lines: Sequence[Line]) -> float:
    """From one line to the next within a paragraph, in font sizes."""
    steps = [
        ((above.baseline - line.baseline) / line.size, line.text[:1].islower())
        for above, line in pairwise(lines)
        if line.size and above.baseline - line.baseline > line.size / 2
    ]
    mid_sentence = [step for step, is_lower in steps if is_lower]
    return median_low(mid_sentence) if mid_sentence else min([1.5, *(step for step, _ in steps)])


def _starts_paragraph(above: Line, line: Line, spacing: float, nearby: Sequence[Line]) -> bool:
    finished = bool(_SENTENCE_END.search(above.text))
    if not finished and line.text[:1].islower() and not _LIST_MARKER.match(line.text):
        return False
    small, large = sorted((above.size, line.size))
    step = above.baseline - line.baseline
    if large > _LARGER * small or step > 1.25 * spacing * line.size or step < -line.size:
        return True
    if _LIST_MARKER.match(line.text) and (
        finished or not line.text[0].isalnum() or _LIST_MARKER.match(above.text)
    ):
        return True
    # A line that stops although the next word would have fitted was ended on purpose.
    margin = max(
        other.right for other in nearby if other is above or abs(other.left - above.left) < 3 * large
    )
    next_word = (line.right - line.left) * (len(line.text.partition(" ")[0]) + 2) / max(len(line.text), 1)
    if " " not in line.text and len(line.text) > 15:  # Chinese and Japanese break anywhere.
        next_word = 2 * line.size
    slack = 0.0 if finished else (margin - above.left) / 5
    return above.right + next_word + slack < margin


def _joined(text: str, line: str, hyphenated: Set[str]) -> str:
    broken = _BROKEN_WORD.search(text[-60:])
    if not broken:
        return text + ("" if _UNSPACED_SCRIPT.match(text[-1:] + line[:1]) else " ") + line
    start, rest = broken[1].lower(), re.split(r"\W", line, maxsplit=1)[0]
    is_compound = f"{start}-{rest.lower()}" in hyphenated or start in _KEEP_THEIR_HYPHEN
    if text[-1] == "\xad" or (start.isalpha() and rest[:1].islower() and not is_compound):
        return text[:-1] + line
    return text + line
