"""The two small models that help a search. Each is fetched and loaded at its first use."""

import logging
import os
import threading
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from weebill.kernel.errors import InputError
from weebill.models.store import Entry

if TYPE_CHECKING:
    from weebill.models.bert import Bert, Matrix

DEFAULT_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
DEFAULT_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"

_LOADING = threading.Lock()


class Embedder:
    def __init__(self) -> None:
        self.name = os.environ.get("WEEBILL_EMBEDDER") or DEFAULT_EMBEDDER

    def __call__(self, texts: Sequence[str]) -> "Matrix":
        return _loaded(self.name).embed(texts)


def rate(question: str, texts: Sequence[str]) -> list[float]:
    """For each text, the log odds that it answers the question."""
    return _loaded(os.environ.get("WEEBILL_RERANKER") or DEFAULT_RERANKER).rate(question, texts)


def _loaded(name: str) -> "Bert":
    with _LOADING:
        return _load(name)


@cache
def _load(name: str) -> "Bert":
    from weebill.models.bert import Bert  # NumPy is slow to import.

    folder = Path(os.path.expanduser(name))  # noqa: PTH111 (Path.expanduser raises on "~$x")
    if not folder.is_dir():
        folder = (entry := Entry.of(name)).folder
        if entry.record is None:
            from weebill.models.fetch import fetch_encoder

            logging.getLogger("weebill").info("Fetching %s for the search, once", name)
            fetch_encoder(entry, name)
    try:
        return Bert(folder)
    except Exception as error:  # The tokenizer and the weights' reader raise plain exceptions.
        raise InputError(f"{name} is damaged, or is no BERT model in safetensors: {error}") from error
