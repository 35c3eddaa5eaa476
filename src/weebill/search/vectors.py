"""Embeddings kept beside an index. They are found by their text, so an edit costs only what it changed."""

import hashlib
import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Protocol
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from weebill.io import atomic_file
from weebill.search.storage import VECTORS_FILE

_AT_ONCE = 32
_SECONDS_BETWEEN_SAVES = 20
_SECONDS_BETWEEN_MESSAGES = 5

log = logging.getLogger("weebill")

Vectors = NDArray[np.float32]


class Embed(Protocol):
    name: str

    def __call__(self, texts: Sequence[str]) -> Vectors:
        """A vector of length 1 for each text."""


def vectors_of(texts: Sequence[str], embed: Embed, folder: Path) -> Vectors:
    """Those of all other texts are dropped from the folder."""
    keys = [hashlib.sha256(ascii((embed.name, text)).encode()).hexdigest()[:24] for text in texts]
    stored = _read(folder / VECTORS_FILE)
    known = {key: stored[key] for key in keys if key in stored}
    missing = [(key, text) for key, text in dict(zip(keys, texts, strict=True)).items() if key not in known]
    saved = said = time.monotonic()
    try:
        for start in range(0, len(missing), _AT_ONCE):
            new_keys, new_texts = zip(*missing[start : start + _AT_ONCE], strict=True)
            known.update(zip(new_keys, embed(new_texts).astype(np.float16), strict=True))
            if time.monotonic() - said >= _SECONDS_BETWEEN_MESSAGES:
                said = time.monotonic()
                log.info(
                    "Embedding the documents, once: %d%% (--no-embed skips it)", 100 * start // len(missing)
                )
            if time.monotonic() - saved >= _SECONDS_BETWEEN_SAVES:
                saved = time.monotonic()
                _write(folder / VECTORS_FILE, known)
    finally:
        if known.keys() != stored.keys():
            _write(folder / VECTORS_FILE, known)
    return np.array([known[key] for key in keys], dtype=np.float32)


def _read(file: Path) -> dict[str, NDArray[np.float16]]:
    try:
        with file.open("rb") as opened, np.load(opened) as stored:
            return dict(zip(stored["keys"].tolist(), stored["vectors"], strict=True))
    except (OSError, ValueError, KeyError, EOFError, BadZipFile, NotImplementedError):
        return {}


def _write(file: Path, vectors: dict[str, NDArray[np.float16]]) -> None:
    with suppress(OSError), atomic_file(file) as draft:  # They can be made again.
        np.savez(draft, keys=np.array(list(vectors), dtype=str), vectors=np.array(list(vectors.values())))
