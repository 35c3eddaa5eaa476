"""What a reply may look like, in terms that each back end compiles to its own dialect."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

# Where a schema sets no bound, so that a model can't go on for ever.
LONGEST_STRING, LONGEST_ARRAY = 2000, 50


@dataclass(frozen=True)
class Text:
    """From 1 to `limit` characters, none of them in `without`, and not starting with white space."""

    limit: int
    without: str = "\n"
    barred_openings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Json:
    """A value that fits a JSON schema."""

    schema: Mapping[str, Any]


@dataclass(frozen=True)
class Series:
    """Each part in turn."""

    parts: tuple["Rule", ...]


@dataclass(frozen=True)
class Choice:
    """Any one of the options."""

    options: tuple["Rule", ...]


@dataclass(frozen=True)
class Repeat:
    """The rule once or more, with a separator between."""

    rule: "Rule"
    separator: str


Rule: TypeAlias = str | Text | Json | Series | Choice | Repeat
"""A plain string stands for itself."""
