"""Fetches an encoder and converts it, once, and keeps it loaded."""

import json
import logging
import os
import threading
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, cast

from weebill.kernel.errors import InputError, OutageError
from weebill.models.store import Entry, ModelRecord

if TYPE_CHECKING:
    from weebill.models.encoders.network import Network, Scorer, Writer

Loaded = TypeVar("Loaded")

_GRAPH, _READING, _TOKENIZER = "int8.onnx", "reading.onnx", "tokenizer.json"
# A lock for each, since one may be fetched in the background while a question needs another.
_LOADING: dict[str, threading.Lock] = {}


def loaded(name: str) -> "Network":
    """`name` is a hub id or a folder."""
    from weebill.models.encoders.network import Network  # The runtime is slow to import.

    return _kept(name, Network)


def loaded_wide(name: str) -> "Network":
    from weebill.models.encoders.network import WideNetwork

    return _kept(name, WideNetwork)


def loaded_scorer(name: str) -> "Scorer":
    from weebill.models.encoders.network import Scorer

    return _kept(name, Scorer)


def is_stored(name: str) -> bool:
    """Whether a hub model can be loaded without a download."""
    return _is_converted(Entry.of(name), None)


def loaded_writer(name: str) -> "Writer":
    """Nothing keeps it, since only teaching needs it."""
    from weebill.models.encoders.network import Writer

    return _opened(name, Writer, _READING, _GRAPH)


def convert_to(folder: Path, target: Path) -> None:
    """For a model that was tuned on private text, of which the cache must keep no copy."""
    _convert(str(folder), folder, target, [_GRAPH])


def loaded_from(target: Path) -> "Network":
    """What `convert_to` made."""
    from weebill.models.encoders.network import Network

    try:
        return Network(target / _GRAPH, target / _TOKENIZER)
    except Exception as error:  # The tokenizer and the runtime raise plain exceptions.
        raise InputError(f"{target} is damaged: {error}") from None


def _kept(name: str, kind: Callable[..., Loaded]) -> Loaded:
    with _LOADING.setdefault(name, threading.Lock()):
        return cast(Loaded, _load(name, kind))


@cache
def _load(name: str, kind: Callable[..., object]) -> object:
    return _opened(name, kind, _GRAPH)


def _opened(name: str, kind: Callable[..., Loaded], *graphs: str) -> Loaded:
    own = Path(os.path.expanduser(name))  # noqa: PTH111 (Path.expanduser raises on "~$x")
    version = _fingerprint(own) if own.is_dir() else None
    label = (str(own.resolve()) if version else name) + " (writing)" * (_READING in graphs)
    entry = Entry.of(label)
    if not _is_converted(entry, version):
        with entry.building() as scratch:
            if not _is_converted(entry, version):  # Another process may just have done it.
                folder = own if version else _fetched(name)
                made = _convert(name, folder, scratch, graphs)
                entry.publish_all(made, ModelRecord(source=label, version=version or folder.name))
    try:
        return kind(*(entry.folder / each for each in (*graphs, _TOKENIZER)))
    except Exception as error:  # The tokenizer and the runtime raise plain exceptions.
        entry.remove()
        raise OutageError(f"The cached copy of {name} was damaged, and is removed. Try again.") from error


def _is_converted(entry: Entry, version: str | None) -> bool:
    record = entry.record
    return record is not None and version in (None, record.version) and (entry.folder / _GRAPH).is_file()


def _fingerprint(folder: Path) -> str:
    return str([(each.stat().st_size, each.stat().st_mtime_ns) for each in folder.glob("*.safetensors")])


def _fetched(name: str) -> Path:
    from weebill.models.fetch import fetch_encoder

    logging.getLogger("weebill").info("Fetching %s, once", name)
    return fetch_encoder(name)


def _convert(name: str, folder: Path, scratch: Path, graphs: Sequence[str]) -> list[Path]:
    from weebill.models.encoders.architectures import write_graph, write_halves

    try:
        if _READING in graphs:
            write_halves(folder, scratch / _READING, scratch / _GRAPH)
        else:
            write_graph(folder, scratch / _GRAPH)
        # Without these settings, which are set at loading, models of one family have the same file.
        tokenizer = json.loads((folder / _TOKENIZER).read_bytes()) | {"truncation": None, "padding": None}
        (scratch / _TOKENIZER).write_bytes(json.dumps(tokenizer, ensure_ascii=False).encode())
    except Exception as error:  # The weights' reader raises plain exceptions.
        if isinstance(error, OSError) and not isinstance(error, FileNotFoundError):
            raise OutageError(f"Converting {name} failed: {error}") from error
        raise InputError(f"{name} is damaged, or is no BERT model in safetensors: {error}") from error
    # The graph comes last, because its presence says that the rest is there.
    return sorted(scratch.iterdir(), key=lambda each: each.name == _GRAPH)
