"""What an index knows about the files that it holds."""

import json
from dataclasses import dataclass, field
from typing import NamedTuple, Self


class FileEntry(NamedTuple):
    """A file as it was when it was read."""

    source: str
    size: int
    mtime_ns: int
    passages: int
    problem: str | None = None
    """Why it could not be read."""
    retry: bool = False
    """The problem may pass without the file changing."""


@dataclass
class Manifest:
    """It is stored as one more document of the index, so one commit changes it and the passages together."""

    files: dict[str, FileEntry] = field(default_factory=dict)
    """By `schema.file_key`."""
    lingering: int = 0
    """At most this many deleted passages are still on disk."""
    lingering_since: float | None = None

    @property
    def passages(self) -> int:
        return sum(entry.passages for entry in self.files.values())

    def encode(self) -> bytes:
        return json.dumps([self.files, self.lingering, self.lingering_since]).encode()

    @classmethod
    def decode(cls, encoded: bytes) -> Self:
        files, lingering, since = json.loads(encoded)
        return cls({key: FileEntry(*entry) for key, entry in files.items()}, lingering, since)
