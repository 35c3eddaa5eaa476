"""The default for questions on sources: no language model writes. The encoders quote the answer."""

from pathlib import Path

from weebill.kernel.errors import InputError
from weebill.kernel.model import Completion, Request
from weebill.models.tuned import best_model, path_of, read_tuning

QUOTER = "weebill:quoter"
ONLY_QUOTES = (
    f"{QUOTER} only answers plain questions and checks claims, from documents, Wikipedia or the web, under "
    "the guided or the research strategy. For anything else, name a language model with --model, or leave "
    "that out."
)


def is_quoter(model: object) -> bool:
    """For what `--model` takes, or a loaded model. One that `improve` has taught counts too."""
    name = str(model) if isinstance(model, Path) else getattr(model, "name", model)
    if not isinstance(name, str):
        return False
    if name == QUOTER or best_model(name) == QUOTER:
        return True
    return bool((tuning := read_tuning(name)) and tuning.base == QUOTER)


def taught_part(model: str, name: str) -> Path | None:
    """A file or folder that a taught quoter has of its own."""
    if model == QUOTER or not is_quoter(model):
        return None
    part = path_of(best_model(model)) / name
    return part if part.exists() else None


class Quoter:
    """It stands where a model would."""

    context_size = 0

    def __init__(self, name: str = QUOTER) -> None:
        self.name = name

    def generate(self, request: Request) -> Completion:
        raise InputError(ONLY_QUOTES)

    def count_tokens(self, text: str) -> int:
        raise InputError(ONLY_QUOTES)

    def close(self) -> None:
        """The encoders are shared by the whole process."""
