"""Exact replacement, and the two ways to show a change: as a diff, and as the smallest replacement."""

import re
from difflib import SequenceMatcher, unified_diff
from itertools import takewhile

from weebill.workspace.files import FileError, TextFile, split_lines

_MOST_LISTED = 5
_MOST_NEAREST_LINES = 12
_LONGEST_LINE = 200


def replace_once(file: TextFile, old: str, new: str) -> str:
    """The file's text after the replacement. All three have `\\n` line ends."""
    text = file.text
    if not old and text:
        raise FileError("Give the text to replace as old. To replace the whole file, use write.")
    start = text.find(old)
    if start < 0:
        raise FileError(f"{file.name} does not hold that text.{_nearest(text, old)}")
    if not _is_unique(old, text):
        places = [match.start() for match in re.finditer(f"(?={re.escape(old)})", text)]
        lines = dict.fromkeys(str(text.count("\n", 0, place) + 1) for place in places[:_MOST_LISTED])
        raise FileError(
            f"{file.name} holds that text {len(places)} times, starting on line {', '.join(lines)}. "
            "Include more of the text around the one that you mean."
        )
    return text[:start] + new + text[start + len(old) :]


def smallest_edit(before: str, after: str) -> tuple[str, str]:
    """The fewest whole lines that `replace_once` can swap to turn one text into the other."""
    old, new = split_lines(before), split_lines(after)
    head = _lines_alike(old, new)
    tail = _lines_alike(old[head:][::-1], new[head:][::-1])
    while (head or tail) and not _is_unique("".join(old[head : len(old) - tail]), before):
        head, tail = max(head - 1, 0), max(tail - 1, 0)
    return "".join(old[head : len(old) - tail]), "".join(new[head : len(new) - tail])


def diff(before: TextFile, after: TextFile, context: int = 3) -> str:
    source = "/dev/null" if before.data is None else f"a/{before.name}"
    lines = unified_diff(
        split_lines(before.text), split_lines(after.text), source, f"b/{after.name}", n=context
    )
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines
    )


def _lines_alike(old: list[str], new: list[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, old, new)))


def _is_unique(part: str, text: str) -> bool:
    return text.find(part) == text.rfind(part)


def _nearest(text: str, old: str) -> str:
    """Without line numbers, which a model would copy into its next try."""
    lines = [line.rstrip("\n")[:_LONGEST_LINE] for line in split_lines(text)]
    wanted = old.strip("\n").split("\n")[:_MOST_NEAREST_LINES]
    anchor = max(wanted, key=lambda line: len(line.strip()))
    matcher = SequenceMatcher(b=anchor.strip()[:_LONGEST_LINE])
    best, place = 0.0, None
    for number, line in enumerate(lines):
        matcher.set_seq1(line.strip())
        if matcher.quick_ratio() > best and (ratio := matcher.ratio()) > best:
            best, place = ratio, number
    if place is None:
        return ""
    start = max(place - wanted.index(anchor), 0)
    return f" The nearest is at line {start + 1}:\n" + "\n".join(lines[start : start + len(wanted)])
