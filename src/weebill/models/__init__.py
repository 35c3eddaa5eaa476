"""The embedded llama.cpp model, fetching and converting its weights, and models on servers."""

import logging
import os
from typing import Protocol

from weebill.kernel.errors import InputError
from weebill.kernel.model import Model
from weebill.models.defaults import default_model
from weebill.models.embedded import DEFAULT_CONTEXT_SIZE, EmbeddedModel
from weebill.models.locate import is_on_a_server, locate
from weebill.models.quoter import Quoter, is_quoter
from weebill.models.servers.address import read_address, refuse_shared_key

__all__ = ["EmbeddedModel", "LoadedModel", "check_keys", "check_model_name", "load_model"]

_SMALLEST_CONTEXT = 256


class LoadedModel(Model, Protocol):
    """A model that holds memory or connections until it is closed."""

    def close(self) -> None:
        """Free them."""


def check_model_name(name: str) -> None:
    """Raise InputError for a name that must not be stored or shown, such as a URL with a password in it."""
    if is_on_a_server(name):
        read_address(name)


def check_keys(*models: object) -> None:
    """Raise InputError if the models of one command would send one key to several hosts."""
    refuse_shared_key(read_address(each) for each in models if isinstance(each, str) and is_on_a_server(each))


def load_model(
    name: str | os.PathLike[str] | None = None,
    *,
    revision: str | None = None,
    context_size: int | None = None,
    jobs: int = 1,
    drafts: bool = False,
) -> LoadedModel:
    """Load what `--model` takes, fetching and converting it first if need be. Agents can share the result.

    The default is `$WEEBILL_MODEL`, or else SmolLM2-1.7B-Instruct, which can do any job. `jobs` sets aside
    a whole window for each of that many threads; a server decides that for itself.

    With `drafts` and one job, text that the model copies from its prompt comes faster, as in calls and edits.
    Only a reply's first token then has a log probability, which is too little for `research`.
    """
    if jobs < 1:
        raise InputError("jobs must be at least 1.")
    if context_size is not None and context_size < _SMALLEST_CONTEXT:
        raise InputError(f"The context size must be at least {_SMALLEST_CONTEXT} tokens.")
    name = default_model() if name is None else os.fspath(name)
    if is_quoter(name):
        return Quoter(name)
    if is_on_a_server(name):
        if revision:
            raise InputError("A revision picks a commit on the hub, but this model is on a server.")
        from weebill.models.servers.model import ServerModel  # httpx is slow to import.

        return ServerModel(name, context_size)
    file = locate(name, revision)
    logging.getLogger("weebill").info("Loading %s", name)
    return EmbeddedModel(file, name, context_size or DEFAULT_CONTEXT_SIZE, jobs, drafts)
