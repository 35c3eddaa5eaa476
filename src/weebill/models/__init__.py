"""The embedded llama.cpp model, and fetching and converting its weights."""

from weebill.models.embedded import DEFAULT_CONTEXT_SIZE, EmbeddedModel
from weebill.models.locate import DEFAULT_MODEL, locate


def load_model(
    name: str | None = None, revision: str | None = None, context_size: int | None = None
) -> EmbeddedModel:
    """Load the model that `--model` names, fetching and converting it first if need be."""
    name = name or DEFAULT_MODEL
    return EmbeddedModel(locate(name, revision), name, context_size or DEFAULT_CONTEXT_SIZE)
