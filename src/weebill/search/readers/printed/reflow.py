"""Printed lines back into paragraphs, by their spacing, size and length."""

import re
from collections.abc import Iterable, Iterator, Sequence, Set
from itertools import pairwise, takewhile
from statistics import median_low

from weebill.search.readers.printed.words import Word

_LIST_MARKER = re.compile(r"[•◦▪‣●■*–-]\s|\(?(?:\d{1,2}|[a-z])[.)]\s|\d{1,2}(?:\.\d{1,2})+\.? [A-Z]")
_SENTENCE_END = re.compile(r"[.!?:。！？][\"'”’)\]]*$")
_COMPOUND = re.compile(r"\b(?=(\w+-\w+))")
_BROKEN_WORD = re.compile(r"(\w+)[-\xad]$")
_UNSPACED_SCRIPT = re.compile(r"[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]{2}")
_KEEP_THEIR_HYPHEN = frozenset({"self", "non", "well", "half", "full", "long", "short", "third", "e", "x"})
_LARGER = 1.15


def compounds(lines: Iterable[Word]) -> set[str]:
    """The words that have a hyphen in mid-line, and so keep it when it falls at the end of one."""
    return {word.lower() for line in lines if "-" in line.text for word in _COMPOUND.findall(line.text)}


def printed_title(lines: Sequence[Word], body: float) -> str:
    """The largest text near the top of a page, if it is larger than the body's."""
    if not (top := lines[:6]):
        return ""
    largest = max(line.size for line in top)
    start = next(number for number, line in enumerate(top) if line.size > largest / 1.05 or not largest)
    title = " ".join(line.text for line in takewhile(lambda line: line.size > largest / 1.05, top[start:]))
    return title if largest > _LARGER * body and 2 < len(title) < 200 else ""


def paragraphs(lines: Sequence[Word]) -> Iterator[Sequence[Word]]:
    spacing = _usual_spacing(lines)
    start = 0
    for number, (above, line) in enumerate(pairwise(lines)):
        if _starts_paragraph(above, line, spacing, lines[max(0, number - 8) : number + 9]):
            yield lines[start : number + 1]
            start = number + 1
    yield lines[start:]


def run_together(lines: Iterable[str], hyphenated: Set[str] = frozenset()) -> str:
    text = ""
    for line in filter(None, lines):
        text = _joined(text, line, hyphenated) if text else line
    return text


def ends_sentence(text: str) -> bool:
    return bool(_SENTENCE_END.search(text))


def is_heading(lines: Sequence[Word], body: float) -> bool:
    stands_out = lines[0].size > (0.98 if lines[0].bold else _LARGER) * body and not lines[0].is_field
    return (
        stands_out and not lines[-1].text.endswith((".", ":", ",")) and any(map(str.isalpha, lines[0].text))
    )


def crosses_break(above: Sequence[Word], below: Sequence[Word]) -> bool:
    """Whether the sentence that ends one column or page goes on in the next."""
    last, first = above[-1], below[0]
    small, large = sorted((last.size, first.size))
    if ends_sentence(last.text) or large > 1.1 * small or last.is_field or first.is_field:
        return False
    if _LIST_MARKER.match(first.text) or first.bold != last.bold:
        return False
    # A capital or a digit may start something new, so the text must have been flowing.
    is_flowing = last.text.count(" ") > 3 and (len(below) > 1 or "." in first.text)
    ends_in_a_word = last.text.rpartition(" ")[2].rstrip(",").islower()
    is_full = last.right - last.left > 0.8 * max(line.right - line.left for line in above)
    return first.text[:1].islower() or (is_flowing and (ends_in_a_word or is_full))


def _usual_spacing(lines: Sequence[Word]) -> float:
    """From one line to the next within a paragraph, in font sizes."""
    steps = [
        ((above.baseline - line.baseline) / line.size, line.text[:1].islower())
        for above, line in pairwise(lines)
        if line.size and above.baseline - line.baseline > line.size / 2
    ]
    mid_sentence = [step for step, is_lower in steps if is_lower]
    return median_low(mid_sentence) if mid_sentence else min([1.5, *(step for step, _ in steps)])


def _starts_paragraph(above: Word, line: Word, spacing: float, nearby: Sequence[Word]) -> bool:
    if above.is_field or line.is_field:
        return True
    if line.baseline > above.baseline + line.size:  # At the top of the next column.
        return not crosses_break(
            [other for other in nearby if other.left < line.left] + [above], [line, line]
        )
    finished = ends_sentence(above.text)
    small, large = sorted((above.size, line.size))
    if above.bold and not line.bold and (above.size > 1.05 * line.size or line.text[:1].isupper()):
        return True
    if not finished and line.text[:1].islower() and not _LIST_MARKER.match(line.text):
        return above.size > _LARGER * line.size and above.baseline - line.baseline > 1.4 * above.size
    step = above.baseline - line.baseline
    if large > _LARGER * small or step > 1.25 * spacing * line.size:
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
