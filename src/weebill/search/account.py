"""The account of an index: what it holds, and what was left out and why."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

Kind = Literal["unreadable", "part", "secret", "link", "ignored", "hidden"]

_BRIEF_LINES, _BRIEF_NAMES, _NAMES = 8, 5, 20


@dataclass(frozen=True)
class Skipped:
    source: str
    """A folder's name ends in a slash if the folder was passed over on purpose."""
    reason: str
    kind: Kind = "unreadable"
    """With `part`, the rest of the file is in the index."""


@dataclass(frozen=True)
class IndexReport:
    """What a refresh found. A file that was skipped whole is in none of the counts."""

    added: int
    changed: int
    removed: int
    unchanged: int
    passages: int
    skipped: list[Skipped]

    @property
    def files(self) -> int:
        return self.added + self.changed + self.unchanged


def account(skipped: Iterable[Skipped], most_names: int = _NAMES) -> list[str]:
    """A sentence for each reason, with the gravest first."""
    groups: defaultdict[tuple[Kind, str], list[str]] = defaultdict(list)
    for each in sorted(skipped, key=lambda each: get_args(Kind).index(each.kind)):
        groups[each.kind, each.reason].append(each.source)
    return [
        f"Skipped {'part of ' * (kind == 'part')}{_named(sources, kind, most_names)}: {reason}"
        for (kind, reason), sources in groups.items()
    ]


def brief_account(skipped: Iterable[Skipped]) -> list[str]:
    """Short enough to stand beside an answer."""
    lines = account(skipped, _BRIEF_NAMES)
    if len(lines) <= _BRIEF_LINES + 1:
        return lines
    rest = f"More was skipped, for {len(lines) - _BRIEF_LINES:,} other reasons. `weebill index` lists them."
    return [*lines[:_BRIEF_LINES], rest]


def _named(sources: Sequence[str], kind: Kind, most: int) -> str:
    if len(sources) == 1 and kind != "ignored":
        return sources[0]
    folders = sum(source.endswith("/") for source in sources)
    counts = {"file": len(sources) - folders, "folder": folders}
    counted = " and ".join(f"{count:,} {noun}{'s' * (count > 1)}" for noun, count in counts.items() if count)
    rest = f" and {len(sources) - most:,} more" if len(sources) > most else ""
    return f"{counted} ({', '.join(sources[:most])}{rest})"
