"""The part of a file that a task concerns. A small model rewrites a few lines well, and many badly."""

import math
import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from weebill.workspace.files import split_lines
from weebill.workspace.matching import identifiers, search_terms, task_terms

WHOLE_FILE_CHARACTERS = 1200
_LONGEST_EXCERPT = 2400
_PARAGRAPH_LINES = 16
_MOST_EXCERPTS = 6
_NAMED_WEIGHT = 100
_DEFINITION = re.compile(
    r"\s*(?:(?:export|default|async|pub|static|public|private)\s+)*"
    r"(?:(?:def|class|function|fn|func|interface|struct)\s+(\w+)|"
    r"(?!(?:if|for|while|switch|catch)\b)(\w+)\(.*\)\s*\{$)"
    r"|(?:export\s+)?(?:(?:const|let|var)\s+)?([\w.]+)(?::[^=]+)?\s*=(?!=)"
)
# These reach beyond the function, to its callers or its neighbours.
_IS_WIDER = re.compile(r"\b(renam|remov\w* the|delet\w* the|move|call|export|constant|everywhere|also)", re.I)
CLOSES = re.compile(r"\s*(?:[)\]}]|end\b)")


@dataclass(frozen=True)
class FileExcerpt:
    """A file's text in three parts."""

    before: str
    inner: str
    after: str

    @property
    def is_whole(self) -> bool:
        return not (self.before or self.after)

    @property
    def whole(self) -> str:
        return self.before + self.inner + self.after

    @property
    def line(self) -> int:
        return self.before.count("\n") + 1

    @property
    def shown(self) -> str:
        """A model writes a method back without its indentation, so it is shown without."""
        return (self.inner if self.is_whole else textwrap.dedent(self.inner)).strip("\n")

    def filled(self, text: str) -> str:
        """The whole file with `text` in the place of `shown`."""
        if text == self.shown:
            return self.whole
        body = self.inner.strip("\n")
        if not self.is_whole:
            margin = len(body.partition("\n")[0]) - len(self.shown.partition("\n")[0])
            text = textwrap.indent(textwrap.dedent(text), body[:margin])
        opening, _, closing = self.inner.partition(body) if body else ("", "", "\n")
        return self.before + opening + text + closing + self.after


def defined_name(line: str) -> str | None:
    match = _DEFINITION.match(line[:200].rstrip())
    return next(filter(None, match.groups())) if match else None


def excerpts(text: str, task: str, everywhere: bool = False) -> list[FileExcerpt]:
    """The best one, or `everywhere` that an identifier of the task stands, the last first."""
    if len(text) <= WHOLE_FILE_CHARACTERS:
        return [FileExcerpt("", text, "")]
    lines = split_lines(text)
    spans = _spans(lines)
    texts = {span: "".join(lines[slice(*span)]) for span in spans}
    wanted, marked, words = task_terms(task), identifiers(task), re.findall(r"\w+", task)
    shared = {span: wanted & search_terms(inner) for span, inner in texts.items()}
    holders = Counter(term for found in shared.values() for term in found)

    def merit(span: tuple[int, int]) -> tuple[float, bool, int]:
        name, is_class = spans[span], _is_class(lines[span[0]])
        named = 0 if is_class else (name in marked) + (name in words) / 20
        rarity = sum(math.log(1 + len(texts) / holders[term]) for term in sorted(shared[span]))
        return _NAMED_WEIGHT * named + rarity / math.log(20 + span[1] - span[0]) * 3, bool(name), span[0]

    ranked = sorted(texts, key=merit, reverse=True)
    chosen: list[tuple[int, int]] = []
    for span in ranked if everywhere and marked else ():
        is_apart = all(span[1] <= start or span[0] >= end for start, end in chosen)
        if is_apart and re.search(rf"\b({'|'.join(marked)})\b", texts[span]):
            chosen.append(span)
    return [
        FileExcerpt("".join(lines[:start]), texts[start, end], "".join(lines[end:]))
        for start, end in sorted(chosen[:_MOST_EXCERPTS] or ranked[:1], reverse=True)
    ]


def focused(part: FileExcerpt, task: str) -> FileExcerpt:
    """Of a whole file, just the function that the task names, if it names one and no other definition."""
    lines, words = split_lines(part.inner), re.findall(r"\w+", task)
    named = [span for span, name in _definitions(lines) if name in words and not _is_class(lines[span[0]])]
    if not part.is_whole or len(named) != 1 or "(" not in lines[named[0][0]] or _IS_WIDER.search(task):
        return part
    start, end = named[0]
    return FileExcerpt("".join(lines[:start]), "".join(lines[start:end]), "".join(lines[end:]))


def _is_class(line: str) -> bool:
    return bool(re.search(r"\bclass ", line))


def _spans(lines: list[str]) -> dict[tuple[int, int], str]:
    """The runs of lines that are short enough to show, each with the name that it defines, if any."""

    def fits(span: tuple[int, int]) -> bool:
        return sum(map(len, lines[slice(*span)])) <= _LONGEST_EXCERPT

    named = {span: name for span, name in _definitions(lines) if fits(span)}
    # A part of a function is no use where the whole of it can be shown.
    inside = {number for start, end in named for number in range(start + 1, end)}
    loose = (span for span in _paragraphs(lines) if not (_depth(lines[span[0]]) and span[1] - 1 in inside))
    return dict.fromkeys(filter(fits, loose), "") | named


def _definitions(lines: list[str]) -> Iterator[tuple[tuple[int, int], str]]:
    """By indentation, which serves for most languages."""
    for start, line in enumerate(lines):
        if name := defined_name(line):
            depth, end = _depth(line), start + 1
            for number in range(start + 1, len(lines)):
                if other := lines[number].rstrip():
                    if _depth(other) < depth or (_depth(other) == depth and not CLOSES.match(other)):
                        break
                    end = number + 1
            yield (start, end), name


def _paragraphs(lines: list[str]) -> Iterator[tuple[int, int]]:
    start = size = 0
    for number, line in enumerate([*lines, ""]):
        if not line.strip() or number - start == _PARAGRAPH_LINES or size + len(line) > _LONGEST_EXCERPT:
            if number > start:
                yield start, number
            start, size = number + (not line.strip()), 0
        size += len(line)


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip())
