"""The default for questions on sources: no language model writes. The encoders quote the answer."""

from weebill.kernel.errors import InputError
from weebill.kernel.model import Completion, Request

QUOTER = "weebill:quoter"
ONLY_QUOTES = (
    f"{QUOTER} only answers plain questions and checks claims, from documents, Wikipedia or the web, under "
    "the guided or the research strategy. For anything else, name a language model with --model, or leave "
    "that out."
)


class Quoter:
    """It stands where a model would."""

    name, context_size = QUOTER, 0

    def generate(self, request: Request) -> Completion:
        raise InputError(ONLY_QUOTES)

    def count_tokens(self, text: str) -> int:
        raise InputError(ONLY_QUOTES)

    def close(self) -> None:
        """The encoders are shared by the whole process."""
