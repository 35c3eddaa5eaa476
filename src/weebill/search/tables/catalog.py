"""Which files have tables, and which of those a question may be about."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from weebill.search.manifest import FileEntry
from weebill.search.tables.database import MOST_FILES


class Catalog:
    def __init__(self, folder: Path, files: Mapping[str, FileEntry]) -> None:
        self._files = {
            entry.source: (folder / key, entry.headers) for key, entry in files.items() if entry.headers
        }

    def __bool__(self) -> bool:
        return bool(self._files)

    def likeliest(self, rarity: Mapping[str, float], found: Sequence[str]) -> dict[str, Path]:
        """Files that a search `found`, and those whose headers have the rarest of the question's terms."""
        weights = {
            source: sum(weight for term, weight in rarity.items() if f" {term} " in f" {headers} ")
            for source, (_, headers) in self._files.items()
        }
        by_headers = sorted(
            filter(weights.__getitem__, weights), key=lambda source: (-weights[source], source)
        )
        by_search = [source for source in dict.fromkeys(found) if source in self._files][: MOST_FILES // 2]
        # A table that shares a key with the first may have none of the question's words.
        first = set(self._files[by_search[0]][1].split()) if by_search else set()
        shared = {
            source: len(first.intersection(headers.split())) for source, (_, headers) in self._files.items()
        }
        related = sorted(filter(shared.__getitem__, shared), key=lambda source: (-shared[source], source))
        chosen = list(dict.fromkeys([*by_search, *by_headers, *related]))[:MOST_FILES]
        return {source: self._files[source][0] for source in chosen}
