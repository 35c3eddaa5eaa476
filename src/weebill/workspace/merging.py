"""Put a model's version of a region into its file, so that nothing goes that was not meant to go."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal, TypeAlias

from weebill.search.words import content_terms, terms
from weebill.workspace.files import split_lines
from weebill.workspace.outline import CODE, Region

Licence: TypeAlias = Literal["add", "change", "remove"]
"""What the model took the task to ask for."""

_TOKEN = re.compile(r"\w+|[^\w\s]")
_REMARK = re.compile(r"\s*(#|//|/\*|\*|$)")
_STUB = re.compile(r"""\s*(pass\b|\.\.\.|…|['"]{3}|raise NotImplemented|return\s*(None|null)?;?\s*$)""")
_CLASS_NAME = re.compile(r"\b(?:[A-Z][a-z]+){2,}\b")
_ASSIGNED = re.compile(r"\s*([\w.]+) =[^=]")
_KEY = re.compile(r"""\s*(?:export )?["']?([\w.-]+)["']?\s*[=:]""")
_MOST_SWAPPED_LINES = 3


class DraftError(Exception):
    """Why a draft is turned down, in words for the model."""


@dataclass(frozen=True)
class Shown:
    """A region as the model sees it: without its indentation, or the `hidden` lines of a docstring."""

    region: Region
    hidden: range = range(0)

    @property
    def margin(self) -> str:
        first = self.region.text.lstrip("\n")
        return first[: len(first) - len(first.lstrip(" \t"))]

    @property
    def lines(self) -> dict[int, str]:
        numbered = enumerate(split_lines(self.region.text), self.region.start)
        return {
            row: line.removeprefix(self.margin).rstrip() for row, line in numbered if row not in self.hidden
        }

    @property
    def text(self) -> str:
        return "\n".join(self.lines.values()).strip("\n")


@dataclass(frozen=True)
class _Hunk:
    """The file's `rows` hold `old`. With none, `new` goes in before the row `at`."""

    at: int
    rows: list[int]
    old: list[str]
    new: list[str]


def merged(text: str, shown: Shown, draft: str, task: str, licence: Licence, is_exact: bool = True) -> str:
    """The file with those of the draft's changes that lose nothing. Raises DraftError if that can't be.

    If the task `is_exact`, and no mere report of a fault, the draft's names are held to it.
    """
    is_code, asked = shown.region.file.endswith(CODE), set(content_terms(task))
    if is_code and is_exact:
        draft = _respelt(shown.text, draft, task)
    hunks = list(_hunks(shown, draft, is_code))
    related = [each for each in hunks if asked & (_terms(each.new) ^ _terms(each.old))]
    written = {_tokens(line) for each in hunks for line in each.new}
    for hunk in hunks[:]:
        lost = _lost(hunk, written, task, licence, is_code)
        # Leaving out one half of a change, or of a move, would make code that nobody wrote.
        is_needed = asked & (_terms(hunk.new) - _terms(hunk.old)) or written & set(map(_tokens, hunk.old))
        if lost and (is_needed or len(hunks) == 1):
            raise DraftError(f"It leaves out `{lost[0].strip()}`.")
        if lost or (related and hunk not in related and _is_rewording(hunk)):
            hunks.remove(hunk)
    lines = split_lines(text if text.endswith("\n") or not text else f"{text}\n")
    for hunk in reversed(hunks):
        new = [f"{shown.margin}{line}\n" if line else "\n" for line in hunk.new]
        between = range(hunk.at, hunk.rows[-1] + 1 if hunk.rows else hunk.at)
        spared = [lines[row] for row in between if row not in hunk.rows]
        if any(row in shown.hidden for row in between):
            # The docstring stays right below the signature.
            cut = next((n + 1 for n, line in enumerate(hunk.new) if line.endswith(":")), 0)
            new[cut:cut] = spared
        else:
            new[:0] = [line for line in spared if line.strip()]
        lines[between.start : between.stop] = new
        # A removal leaves no wider gap than there was on either side of it.
        above, below = "".join(lines[: hunk.at]), "".join(lines[hunk.at :])
        if not new and above.endswith("\n\n") and below[:1] in ("", "\n"):
            lines[: hunk.at] = split_lines(above.rstrip("\n") + "\n")
    return "".join(lines) if hunks else text


def _respelt(old: str, draft: str, task: str) -> str:
    """A small model puts a common name, such as ValueError, in the place of a rarer one that holds it."""
    was, now = (Counter(_CLASS_NAME.findall(each)) for each in (old, draft))
    asked = _CLASS_NAME.findall(task)
    meant = [*(name for name in asked if now[name] <= was[name]), *(was - now)]
    for name in (name for name in now - was if name not in asked and not was[name]):
        if longer := next((each for each in meant if name in each), None):
            draft = re.sub(rf"\b{name}\b", longer, draft)
    return draft


def _hunks(shown: Shown, draft: str, is_code: bool) -> Iterator[_Hunk]:
    """Blank lines, and in code the comments, are the file's own: a draft can add them but not drop them."""
    drafted = [line.rstrip() for line in draft.split("\n")]
    had = {_tokens(line) for line in shown.lines.values()}

    def counts(line: str) -> bool:
        return not _REMARK.match(line) if is_code else bool(line)

    def likeness(line: str) -> object:
        return (len(line) - len(line.lstrip()), _tokens(line)) if is_code else line

    old = [(row, line) for row, line in shown.lines.items() if counts(line)]
    places = [place for place, line in enumerate(drafted) if counts(line) or _tokens(line) not in had | {()}]
    matcher = SequenceMatcher(
        None, [likeness(line) for _, line in old], [likeness(drafted[n]) for n in places], autojunk=False
    )
    for tag, start, end, first, last in matcher.get_opcodes():
        if tag == "equal":
            continue
        at = old[start][0] if end > start else old[start - 1][0] + 1 if start else shown.region.start
        at = shown.hidden.stop if at == shown.hidden.start and shown.hidden else at
        # New lines at the end keep the blank ones that set them off.
        begin = places[first - 1] + 1 if tag == "insert" and first and start == len(old) else None
        span = range(begin or places[first], places[last - 1] + 1) if last > first else range(0)
        new = [drafted[n] for n in span if n in places or not drafted[n]]
        yield _Hunk(at, [row for row, _ in old[start:end]], [line for _, line in old[start:end]], new)


def _lost(
    hunk: _Hunk, written: set[tuple[str, ...]], task: str, licence: Licence, is_code: bool
) -> list[str]:
    """The old lines of which no new one is a version."""
    new = [line for line in hunk.new if line and not (is_code and (_REMARK.match(line) or _STUB.match(line)))]
    kept, asked = _words(hunk.new if is_code and new else new), _words([task])
    has_heirs = len(new) >= len(hunk.old)

    def survives(line: str) -> bool:
        words = _words([line])
        if _tokens(line) in written or (is_code and _STUB.match(line) and hunk.new):
            return True
        if is_code and line.lstrip().startswith("def ") and not _parameters(line) <= kept | asked:
            return False
        if is_code and (name := _ASSIGNED.match(line)) and not _words([name[1]]) <= kept:
            return False
        if not is_code and (key := _KEY.match(line)) and not _words([key[1]]) <= kept | asked:
            return False
        if not is_code and licence == "add":
            return any(words <= _words([each]) or _has_key_of(line, each) for each in new)
        is_alike = 2 * len(words & kept) >= len(words) and bool(new) and (is_code or has_heirs)
        return is_alike or (has_heirs and len(hunk.old) <= (_MOST_SWAPPED_LINES if is_code else 1))

    lost = [line for line in hunk.old if not survives(line)]
    if licence == "remove":
        # A line that the task names may take the block below it along.
        depth = None
        for line in hunk.old:
            indent = len(line) - len(line.lstrip())
            is_within = depth is not None and (indent > depth or not _words([line]))
            if not is_within:
                depth = indent if set(content_terms(task)) & _terms([line]) else None
            if depth is not None and line in lost:
                lost.remove(line)
    return lost


def _parameters(line: str) -> set[str]:
    return set(re.findall(r"[(,] *\**([a-z_]\w*) *(?=[,:=)])", re.sub(r"\[.*?\]", "", line.lower())))


def _has_key_of(line: str, other: str) -> bool:
    keys = [key[1] if (key := _KEY.match(each)) else None for each in (line, other)]
    return keys[0] is not None and keys[0] == keys[1]


def _is_rewording(hunk: _Hunk) -> bool:
    """Whether it alters lines one for one, and leaves their nesting alone."""
    depths = [[len(line) - len(line.lstrip()) for line in side] for side in (hunk.old, hunk.new)]
    return depths[0] == depths[1]


def _tokens(line: str) -> tuple[str, ...]:
    """Quotes of either kind are alike, and so is any spacing outside them."""
    pieces = re.split(r"""("[^"]*"|'[^']*')""", line)
    return tuple(
        token
        for n, each in enumerate(pieces)
        for token in ([f"'{each[1:-1]}"] if n % 2 else _TOKEN.findall(each))
    )


def _words(lines: list[str]) -> set[str]:
    return set(re.findall(r"\w+", " ".join(lines).lower()))


def _terms(lines: list[str]) -> set[str]:
    return set(terms(" ".join(lines)))
