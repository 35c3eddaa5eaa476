"""A row or a JSON object, with the place that messages give for it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from weebill.kernel.errors import InputError


@dataclass(frozen=True)
class RawRecord:
    place: str
    """`line 4`, `sheet Quiz, row 4` or `record 4`."""
    values: Mapping[str, Any]


class RecordError(InputError):
    """A fault at one place. The message is written to follow the file's name."""

    def __init__(self, place: str, cause: object) -> None:
        super().__init__(f"{place}: {cause}")
