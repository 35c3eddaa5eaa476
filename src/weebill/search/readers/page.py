"""What every reader produces."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True)
class Block:
    """One paragraph, list, table row or chunk of code."""

    text: str
    location: str | None = None
    """Where a reader finds it: `page 3`, `sheet Costs, row 4`, `slide 2`, `record 5`."""
    heading: str | None = None
    """The headings that it stands under, without the title: `Leave > Parents`."""
    line: int | None = None
    """In a line-based file, the number of its first line. Its newlines are then those of the file."""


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


def one_line(text: str) -> str:
    return " ".join(text.split())
