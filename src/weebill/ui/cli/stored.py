"""All that weebill wrote in the cache, as one list. The cache's folder may hold the user's own files too."""

import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from weebill.evaluation.tasks.benchmarks import downloaded_files
from weebill.io import cache_folders, cache_root
from weebill.kernel.errors import InputError
from weebill.models.prefix_cache import openings_root, stored_openings
from weebill.models.store import stored_models
from weebill.search.index import list_indexes, remove_index
from weebill.search.online.replies import stored_replies
from weebill.workspace.undo.store import kept_runs, remove_runs, size_of

_KINDS = {
    "models": "model",
    "indexes": "index",
    "prompts": "prompt",
    "data": "data",
    "replies": "replies",
    "undo": "undo",
}
_DIGEST = re.compile("[0-9a-f]{20}")


@dataclass(frozen=True)
class CacheItem:
    kind: str
    name: str
    sources: Sequence[str]
    folder: Path
    size: int
    remove: Callable[[], object]

    def as_json(self) -> dict[str, Any]:
        return {"kind": self.kind, "sources": self.sources, "folder": str(self.folder), "bytes": self.size}


def stored_items() -> list[CacheItem]:
    items = [
        *_models(),
        *_loose_files("prompt", "openings that the models have read", openings_root(), stored_openings()),
        *_loose_files("data", "downloaded benchmarks", cache_root() / "data", downloaded_files()),
        *_replies(),
        *_indexes(),
        *_kept_for_undo(),
    ]
    listed = {each.folder.absolute() for each in items}
    return items + [
        _whole_folder(_KINDS.get(kind, kind), source, folder)
        for kind, source, folder in cache_folders()
        if folder not in listed
    ]


def items_named(names: Sequence[str]) -> list[CacheItem]:
    """Every name must match something, so that a slip of the hand is not taken for success."""
    items, chosen = stored_items(), []
    for name in names:
        # An empty name, as from an unset variable, is not the current folder.
        spellings = {name, str(Path(name).resolve()), str(Path(name).absolute())} if name else set()
        found = [each for each in items if each.kind == _KINDS.get(name, name) or spellings & {*each.sources}]
        # A folder may be both indexed and a workspace, and its old files can't be made again.
        found = [each for each in found if each.kind != "undo" or name == "undo"]
        if not found and name not in _KINDS:
            raise InputError(f"Nothing in the cache is called {name!r}. See `weebill cache list`.")
        chosen += [each for each in found if each not in chosen]
    return chosen


def _models() -> Iterator[CacheItem]:
    for entry in stored_models():
        source = record.source if (record := entry.record) else entry.folder.name
        others = {file.suffix[1:] for file in entry.folder.iterdir()} & {"safetensors", "onnx", "npy"}
        forms = ", ".join([*(file.stem for file in entry.files), *sorted(others)]) if record else ""
        name, size = f"{source} ({forms or 'unfinished'})", _size_of(entry.folder.rglob("*"))
        yield CacheItem("model", name, [source], entry.folder, size, entry.remove)


def _replies() -> Iterator[CacheItem]:
    for service, folder, _ in stored_replies():
        if _DIGEST.fullmatch(folder.name) and (folder / "service.txt").exists():
            yield _whole_folder("replies", service, folder)


def _indexes() -> Iterator[CacheItem]:
    for info in list_indexes():
        # One too damaged to name its paths still holds the user's text, and has its lock beside it.
        if _DIGEST.fullmatch(info.folder.name) and (info.paths or info.folder.with_suffix(".lock").exists()):
            paths = [str(path) for path in info.paths] or [info.folder.name]
            remove = partial(remove_index, info.folder)
            yield CacheItem("index", ", ".join(paths), paths, info.folder, info.size, remove)


def _kept_for_undo() -> Iterator[CacheItem]:
    for workspace, runs in kept_runs().items():
        size, remove = sum(map(size_of, runs)), partial(remove_runs, runs)
        yield CacheItem("undo", f"copies from {workspace}", [workspace], runs[0].parent, size, remove)


def _whole_folder(kind: str, source: str, folder: Path) -> CacheItem:
    size = _size_of(folder.rglob("*"))
    return CacheItem(kind, source, [source], folder, size, partial(shutil.rmtree, folder))


def _loose_files(kind: str, name: str, folder: Path, files: Sequence[Path]) -> list[CacheItem]:
    def remove() -> None:
        for file in files:
            file.unlink(missing_ok=True)

    return [CacheItem(kind, name, [], folder, _size_of(files), remove)] if files else []


def _size_of(paths: Iterable[Path]) -> int:
    size = 0
    for path in paths:
        with suppress(FileNotFoundError):  # Another process may be at work.
            size += path.stat().st_size if path.is_file() else 0
    return size
