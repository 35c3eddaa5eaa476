"""The embedded llama.cpp model, and fetching and converting its weights."""

import logging
import os

from weebill.core.errors import InputError
from weebill.models.embedded import DEFAULT_CONTEXT_SIZE, EmbeddedModel
from weebill.models.locate import default_model, locate

__all__ = ["EmbeddedModel", "load_model"]

_SMALLEST_CONTEXT = 256


def load_model(
    name: str | os.PathLike[str] | None = None,
    *,
    revision: str | None = None,
    context_size: int | None = None,
    jobs: int = 1,
) -> EmbeddedModel:
    """Load what `--model` takes, fetching and converting it first if need be. Agents can share the result.

    The default is `$WEEBILL_MODEL`, or else SmolLM2-1.7B-Instruct. `jobs` sets aside a whole window for each
    of that many threads.
    """
    if jobs < 1:
        raise InputError("jobs must be at least 1.")
    if context_size is not None and context_size < _SMALLEST_CONTEXT:
        raise InputError(f"The context size must be at least {_SMALLEST_CONTEXT} tokens.")
    name = default_model() if name is None else os.fspath(name)
    file = locate(name, revision)
    logging.getLogger("weebill").info("Loading %s", name)
    return EmbeddedModel(file, name, context_size or DEFAULT_CONTEXT_SIZE, jobs)
