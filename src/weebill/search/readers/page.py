"""What every reader produces."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from weebill.search.readers.table import Table

_MOST_LISTED = 8


@dataclass(frozen=True, slots=True)
class Block:
    """One paragraph, list, table row or chunk of code."""

    text: str
    location: str | None = None
    """Where a reader finds it: `page 3`, `clause 4.2`, `slide 2`, `record 5`."""
    heading: str | None = None
    """The headings that it stands under, without the title: `Leave > Parents`."""
    line: int | None = None
    """In a line-based file, the number of its first line. Its newlines are then those of the file."""


@dataclass(frozen=True, slots=True)
class Unread:
    """A part of a file that is not in the index as it was saved."""

    place: str
    """`pages 2-3`, `sheet Pay`, `attachment plan.dwg`, `comments`."""
    reason: str

    def __str__(self) -> str:
        return f"{self.place}: {self.reason}"


STRUCK_OUT = Unread("struck-out or deleted text", "it is not current")
HIDDEN = Unread("hidden text", "readers don't see it")
COMMENTS = Unread("comments", "they are not part of the text")


@dataclass(frozen=True, slots=True)
class Page:
    """A file, or one record or message of a file."""

    title: str
    blocks: Sequence[Block]
    url: str | None = None
    prose: bool = True
    """False where a newline ends a unit, as in code. In prose, hard-wrapped lines are one paragraph."""
    redirect: str | None = None
    """The title of the page that this one stands for. It then has no blocks."""
    unread: Sequence[Unread] = field(default_factory=list)
    """A page may have nothing but these."""
    tables: Sequence[Table] = field(default=(), compare=False)
    """Their rows are among the blocks too, as text."""


class UnreadableError(Exception):
    """A file can't be read. The message is the reason, written to follow the file's name."""


def is_gzip_name(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def stem(path: Path) -> str:
    """The title of a file that has none of its own: `notes` for `notes.md.gz`."""
    return Path(path.stem).stem if is_gzip_name(path) else path.stem


def extension(path: Path) -> str:
    """`.md` for `notes.MD.gz`."""
    return (Path(path.stem) if is_gzip_name(path) else path).suffix.lower()


def listed(noun: str, names: Sequence[str]) -> str:
    """`cells B2, B3 and 40 more`."""
    more = f" and {len(names) - _MOST_LISTED:,} more" if len(names) > _MOST_LISTED else ""
    return f"{noun}{'s' * (len(names) > 1 or '-' in names[0])} {', '.join(names[:_MOST_LISTED])}{more}"


def numbered(noun: str, numbers: Sequence[int]) -> str:
    """`pages 2-4, 7`."""
    pairs = groupby(enumerate(sorted(set(numbers))), lambda pair: pair[1] - pair[0])
    runs = [[number for _, number in run] for _, run in pairs]
    return listed(noun, [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs])


def one_line(text: str) -> str:
    return " ".join(text.split())
