"""All that the cache holds, as one list."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from weebill.io import cache_root
from weebill.kernel.errors import InputError
from weebill.models.openings import openings_root
from weebill.models.store import stored_models
from weebill.search.index import list_indexes, remove_index
from weebill.search.online.replies import stored_replies

_KINDS = {"models": "model", "indexes": "index", "prompts": "prompt", "data": "data", "replies": "replies"}


@dataclass(frozen=True)
class Item:
    kind: str
    name: str
    sources: Sequence[str]
    folder: Path
    size: int
    remove: Callable[[], object]

    def as_json(self) -> dict[str, Any]:
        return {"kind": self.kind, "sources": self.sources, "folder": str(self.folder), "bytes": self.size}


def stored_items() -> list[Item]:
    items = []
    for entry in stored_models():
        source = record.source if (record := entry.record) else entry.folder.name
        is_encoder = record and (entry.folder / "model.safetensors").exists()
        forms = ", ".join(file.stem for file in entry.files) or (
            "safetensors" if is_encoder else "unfinished"
        )
        name = f"{source} ({forms})"
        size = _size_of(entry.folder)
        items.append(Item("model", name, [source], entry.folder, size, entry.remove))
    for kind, name, folder in (
        ("prompt", "openings that the models have read", openings_root()),
        ("data", "downloaded benchmarks", cache_root() / "data"),
    ):
        if size := _size_of(folder):
            items.append(Item(kind, name, [], folder, size, partial(shutil.rmtree, folder)))
    for service, folder, size in stored_replies():
        items.append(Item("replies", service, [service], folder, size, partial(shutil.rmtree, folder)))
    for info in list_indexes():
        paths = [str(path) for path in info.paths] or [info.folder.name]
        items.append(
            Item("index", ", ".join(paths), paths, info.folder, info.size, partial(remove_index, info.folder))
        )
    return items


def _size_of(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def items_named(names: Sequence[str]) -> list[Item]:
    """Every name must match something, so that a slip of the hand is not taken for success."""
    items, chosen = stored_items(), []
    for name in names:
        spellings = {name, str(Path(name).resolve()), str(Path(name).absolute())}
        found = [each for each in items if each.kind == _KINDS.get(name) or spellings & set(each.sources)]
        if not found and name not in _KINDS:
            raise InputError(f"Nothing in the cache is called {name}. See `weebill cache list`.")
        chosen += [each for each in found if each not in chosen]
    return chosen
