"""The small models that search, read and check. Each is fetched and loaded at its first use."""

import os
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from itertools import accumulate
from threading import Thread
from typing import TYPE_CHECKING, NamedTuple

from weebill.kernel.errors import WeebillError
from weebill.models.encoders.loading import is_stored, loaded, loaded_scorer, loaded_wide, loaded_writer
from weebill.models.encoders.threads import side_by_side, thread_count

if TYPE_CHECKING:
    from weebill.models.encoders.network import Matrix, Network, Writer

DEFAULT_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
DEFAULT_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
MULTILINGUAL_RERANKER = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
DEFAULT_SPAN_READER = "deepset/tinyroberta-squad2"
DEFAULT_ENTAILMENT = "cross-encoder/nli-MiniLM2-L6-H768"
DEFAULT_VERIFIER = "google/flan-t5-base"

_LONGEST_SPAN_TOKENS = 50


def load_ahead() -> None:
    """A second core loads what a question needs, while the first opens the sources. Nothing is fetched."""
    due = [
        (os.environ.get("WEEBILL_SPAN_READER") or DEFAULT_SPAN_READER, loaded_wide),
        (os.environ.get("WEEBILL_RERANKER") or DEFAULT_RERANKER, loaded),
        (os.environ.get("WEEBILL_VERIFIER") or DEFAULT_VERIFIER, loaded_scorer),
        (os.environ.get("WEEBILL_ENTAILMENT") or DEFAULT_ENTAILMENT, loaded_wide),
    ]

    def load_all() -> None:
        for name, load in due:
            with suppress(WeebillError, OSError):  # The question that needs it will say what is wrong.
                if is_stored(name):
                    load(name)

    if thread_count() > 1:
        import_module("weebill.models.encoders.network")  # Two threads must not import NumPy at once.
        Thread(target=load_all, name="weebill-loading").start()


class Embedder:
    """`$WEEBILL_EMBEDDER` takes the place of any `name`."""

    def __init__(self, name: str | None = None) -> None:
        self.name = os.environ.get("WEEBILL_EMBEDDER") or name or DEFAULT_EMBEDDER

    def __call__(self, texts: Sequence[str]) -> "Matrix":
        """A vector of length 1 for each text."""
        import numpy as np  # It is slow to import.

        network = loaded(self.name)
        means = np.stack(side_by_side(lambda text: network.read(network.encode(text))[0].mean(axis=0), texts))
        unit: Matrix = means / np.linalg.norm(means, axis=1, keepdims=True)
        return unit

    def knows(self, word: str) -> bool:
        """Whether its vocabulary has the word whole, which shows that it is no slip of the finger."""
        return len(loaded(self.name).encode(word).ids) == len(loaded(self.name).encode("a").ids)


def word_meanings(words: Sequence[str]) -> "Matrix":
    """What the English embedder makes of each word among the others. No option replaces that model."""
    import numpy as np

    network = loaded(DEFAULT_EMBEDDER)
    encoding = network.encode(" ".join(words))
    ends = np.cumsum([len(word) + 1 for word in words])
    owners = [np.searchsorted(ends, end) if end else -1 for _, end in encoding.offsets]
    shares = (np.arange(len(words))[:, None] == owners).astype(np.float32)
    means: Matrix = shares / shares.sum(axis=1, keepdims=True).clip(1) @ network.read(encoding)[0]
    return means


def rate(question: str, texts: Sequence[str], multilingual: bool = False) -> list[float]:
    """For each text, the log odds that it answers the question."""
    network = loaded(
        os.environ.get("WEEBILL_RERANKER") or (MULTILINGUAL_RERANKER if multilingual else DEFAULT_RERANKER)
    )
    return side_by_side(lambda text: network.read(network.encode(question, text))[0].item(), texts)


class Span(NamedTuple):
    """The characters of a text that best answer a question."""

    start: int
    end: int
    odds: float
    """The log odds of this answer against none."""
    likelihood: float
    """Its log probability among the text's spans."""
    weakest_match: float
    """How alike a longer word of the question is to its nearest in the text, at the least."""


def find_span(question: str, text: str, within: Sequence[range] | None = None) -> Span:
    """The answer lies in one of the ranges of characters `within`. The rest of the text is its context."""
    import numpy as np

    network = _span_reader()
    encoding = network.encode(question, text)
    (scores, states), offsets, ranges = network.read(encoding), encoding.offsets, within or [range(len(text))]
    places = [at for at, part in enumerate(encoding.sequence_ids) if part == 1]
    owners = np.array([_owner(offsets[at][1] - 1, ranges) for at in places])
    pairs = scores[places, :1] + scores[places, 1]
    lengths = -np.subtract.outer(places, places)
    pairs[(lengths < 0) | (lengths >= _LONGEST_SPAN_TOKENS)] = -np.inf
    is_word = np.array([any(map(str.isalnum, text[slice(*offsets[at])])) for at in places])
    has_word = is_word.cumsum() > (is_word.cumsum() - is_word)[:, None]  # A full stop alone is no answer.
    allowed = np.where((owners[:, None] == owners) & (owners >= 0) & has_word, pairs, -np.inf)
    if (best := float(allowed.max(initial=-np.inf))) == -np.inf:  # All of it was cut off.
        return Span(ranges[0].start, ranges[0].stop, best, best, 0)
    first, last = divmod(int(allowed.argmax()), len(places))
    start, end = max(offsets[places[first]][0], ranges[owners[first]].start), offsets[places[last]][1]
    asked = [
        at
        for at, part in enumerate(encoding.sequence_ids)
        if part == 0 and offsets[at][1] - offsets[at][0] > 3
    ]
    units = states - states.mean(axis=0)
    units /= np.linalg.norm(units, axis=1, keepdims=True)
    matches = (units[asked[1:] or [1]] @ units[places].T).max(axis=1)
    odds, likelihood = best - float(scores[0].sum()), best - float(np.logaddexp.reduce(pairs.ravel()))
    return Span(start, end, odds, likelihood, float(matches.min()))


def _owner(character: int, ranges: Sequence[range]) -> int:
    return next((number for number, each in enumerate(ranges) if character in each), -1)


def word_states(words: Sequence[str]) -> "Matrix":
    """What the span reader makes of each word of a question."""
    network = _span_reader()
    encoding = network.encode(" ".join(words))
    starts = accumulate((len(word) + 1 for word in words[:-1]), initial=0)
    return network.read(encoding)[1][[encoding.char_to_token(each) or 0 for each in starts]]


def _span_reader() -> "Network":
    return loaded_wide(os.environ.get("WEEBILL_SPAN_READER") or DEFAULT_SPAN_READER)


def score_replies(prompt: str, replies: Sequence[str]) -> list[list[float]]:
    """The verifier's log probability for each token of each reply, and for its ending there."""
    network = loaded_scorer(os.environ.get("WEEBILL_VERIFIER") or DEFAULT_VERIFIER)
    return [each.tolist() for each in network.score(prompt, replies)]


def question_writer() -> "Writer":
    """The verifier, in a form that can write."""
    return loaded_writer(os.environ.get("WEEBILL_VERIFIER") or DEFAULT_VERIFIER)


class Inference(NamedTuple):
    """The log odds that a statement follows from a premise, and that the premise rules it out."""

    entailment: float
    contradiction: float


def infer(premise: str, statement: str) -> Inference:
    import numpy as np

    network = loaded_wide(os.environ.get("WEEBILL_ENTAILMENT") or DEFAULT_ENTAILMENT)
    contradicts, entails, neither = network.read(network.encode(premise, statement))[0][0]
    return Inference(
        float(entails - np.logaddexp(contradicts, neither)),
        float(contradicts - np.logaddexp(entails, neither)),
    )
