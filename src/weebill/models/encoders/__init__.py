"""The small models that search, read and check. Each is fetched and loaded at its first use."""

import math
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from weebill.models.encoders.loading import loaded

if TYPE_CHECKING:
    from weebill.models.encoders.network import Matrix

DEFAULT_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
DEFAULT_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
DEFAULT_SPAN_READER = "deepset/tinyroberta-squad2"
DEFAULT_VERIFIER = "google/flan-t5-base"

_LONGEST_SPAN_TOKENS = 50


class Embedder:
    """`$WEEBILL_EMBEDDER` takes the place of any `name`."""

    def __init__(self, name: str | None = None) -> None:
        self.name = os.environ.get("WEEBILL_EMBEDDER") or name or DEFAULT_EMBEDDER

    def __call__(self, texts: Sequence[str]) -> "Matrix":
        """A vector of length 1 for each text."""
        import numpy as np  # It is slow to import.

        network = loaded(self.name)
        means = np.stack([network.read(network.encode(text)).mean(axis=0) for text in texts])
        unit: Matrix = means / np.linalg.norm(means, axis=1, keepdims=True)
        return unit

    def knows(self, word: str) -> bool:
        """Whether its vocabulary has the word whole, which shows that it is no slip of the finger."""
        return len(loaded(self.name).encode(word).ids) == len(loaded(self.name).encode("a").ids)


def rate(question: str, texts: Sequence[str]) -> list[float]:
    """For each text, the log odds that it answers the question."""
    network = loaded(os.environ.get("WEEBILL_RERANKER") or DEFAULT_RERANKER)
    return [network.read(network.encode(question, text)).item() for text in texts]


class Span(NamedTuple):
    """The characters of a text that best answer a question."""

    start: int
    end: int
    odds: float
    """The log odds of this answer against none."""
    likelihood: float
    """Its log probability among the text's spans."""


def find_span(question: str, text: str, skip: int = 0) -> Span:
    """The answer starts after the first `skip` characters, which only say what the text is about."""
    import numpy as np

    network = loaded(os.environ.get("WEEBILL_SPAN_READER") or DEFAULT_SPAN_READER)
    encoding = network.encode(question, text)
    scores, offsets = network.read(encoding), encoding.offsets
    inside = [at for at, part in enumerate(encoding.sequence_ids) if part == 1 and offsets[at][1] > skip]
    if not inside:
        return Span(skip, len(text), -_LONGEST_SPAN_TOKENS, 0)
    pairs = scores[inside, :1] + scores[inside, 1]
    lengths = -np.subtract.outer(inside, inside)
    pairs[(lengths < 0) | (lengths >= _LONGEST_SPAN_TOKENS)] = -np.inf
    first, last = divmod(int(pairs.argmax()), len(inside))
    best = float(pairs.max())
    start, end = max(offsets[inside[first]][0], skip), offsets[inside[last]][1]
    return Span(start, end, best - float(scores[0].sum()), -math.log(np.exp(pairs - best).sum()))


def score_replies(prompt: str, replies: Sequence[str]) -> list[list[float]]:
    """The verifier's log probability for each token of each reply, and for its ending there."""
    network = loaded(os.environ.get("WEEBILL_VERIFIER") or DEFAULT_VERIFIER)
    return [each.tolist() for each in network.score(prompt, replies)]


def entailment(premise: str, statement: str) -> float:
    """From 0 to 1: how surely the statement follows from the premise."""
    prompt = (
        f"{premise}\n\nBased on that paragraph can we conclude that this sentence is true?\n{statement}\n\n"
        "OPTIONS:\n- Yes\n- It's impossible to say\n- No"
    )
    chances = [math.exp(first) for first, *_ in score_replies(prompt, ("Yes", "It", "No"))]
    return chances[0] / sum(chances)
