"""A small BERT in NumPy, for finding and ranking passages.

llama.cpp gives every token the first segment's embedding, which a reranker was not trained with, and the
usual runtimes need PyTorch or weights that were exported for them.
"""

import json
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from threadpoolctl import ThreadpoolController
from tokenizers import Encoding, Tokenizer

from weebill.kernel import stopping
from weebill.kernel.text import well_formed
from weebill.models.cores import usable_cores

Matrix = NDArray[np.float32]

_LONGEST_TOKENS = 256
# Enough to keep the matrix products efficient, and few enough to stay in the processor's cache.
_BATCH_TOKENS = 384


class Bert:
    """The weights in a folder. It may be used from several threads at once."""

    def __init__(self, folder: Path) -> None:
        config = json.loads((folder / "config.json").read_bytes())
        self._layers, self._heads = config["num_hidden_layers"], config["num_attention_heads"]
        self._epsilon = config["layer_norm_eps"]
        with safe_open(folder / "model.safetensors", "np") as file:
            names = file.keys()
            self._weights: dict[str, Matrix] = {
                name.removeprefix("bert."): file.get_tensor(name) for name in names
            }
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.encode_special_tokens = True  # "[SEP]" in a document is text.
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_LONGEST_TOKENS)
        self._threads = ThreadpoolController()

    def embed(self, texts: Sequence[str]) -> Matrix:
        """A vector of length 1 for each text."""
        means = np.stack([states.mean(axis=0) for states in self._read([(text, None) for text in texts])])
        unit: Matrix = means / np.linalg.norm(means, axis=1, keepdims=True)
        return unit

    def rate(self, question: str, texts: Sequence[str]) -> list[float]:
        """For each text, the log odds that it answers the question."""
        return [
            self._linear("classifier", np.tanh(self._linear("pooler.dense", states[:1]))).item()
            for states in self._read([(question, text) for text in texts], first_only=True)
        ]

    def _read(self, inputs: Sequence[tuple[str, str | None]], first_only: bool = False) -> list[Matrix]:
        """The last layer's states for each text or pair. Batches are joined end to end, with no padding."""
        encodings = (
            self._tokenizer.encode(well_formed(text), second and well_formed(second))
            for text, second in inputs
        )
        read: list[Matrix] = []
        with self._threads.limit(limits=usable_cores(), user_api="blas"):
            for batch in _batches(encodings):
                stopping.check()
                spans = list(pairwise(accumulate((len(each) for each in batch), initial=0)))
                states = self._normed("embeddings", np.concatenate([self._embedded(each) for each in batch]))
                for number in range(self._layers):
                    states = self._layer(number, states, spans, first_only and number == self._layers - 1)
                read += np.split(states, len(batch) if first_only else [end for _, end in spans[:-1]])
        return read

    def _embedded(self, encoding: Encoding) -> Matrix:
        words, places, segments = (
            self._weights[f"embeddings.{kind}_embeddings.weight"]
            for kind in ("word", "position", "token_type")
        )
        summed: Matrix = words[encoding.ids] + places[: len(encoding)] + segments[encoding.type_ids]
        return summed

    def _layer(self, number: int, states: Matrix, spans: list[tuple[int, int]], first_only: bool) -> Matrix:
        name = f"encoder.layer.{number}"
        keys, values = (self._by_head(f"{name}.attention.self.{part}", states) for part in ("key", "value"))
        if first_only:
            states = states[[start for start, _ in spans]]
        queries = self._by_head(f"{name}.attention.self.query", states) * keys.shape[-1] ** -0.5
        mixed = []
        for place, (start, end) in enumerate(spans):
            own = queries[:, place : place + 1] if first_only else queries[:, start:end]
            scores = own @ keys[:, start:end].swapaxes(1, 2)
            shares = np.exp(scores - scores.max(axis=-1, keepdims=True))
            mixed.append(shares @ values[:, start:end] / shares.sum(axis=-1, keepdims=True))
        attended = np.concatenate(mixed, axis=1).swapaxes(0, 1).reshape(states.shape)
        states = states + self._linear(f"{name}.attention.output.dense", attended)
        states = self._normed(f"{name}.attention.output", states)
        widened = _gelu(self._linear(f"{name}.intermediate.dense", states))
        return self._normed(f"{name}.output", states + self._linear(f"{name}.output.dense", widened))

    def _by_head(self, name: str, states: Matrix) -> Matrix:
        return self._linear(name, states).reshape(len(states), self._heads, -1).swapaxes(0, 1)

    def _linear(self, name: str, states: Matrix) -> Matrix:
        product = states @ self._weights[f"{name}.weight"].T
        product += self._weights[f"{name}.bias"]
        return product

    def _normed(self, name: str, states: Matrix) -> Matrix:
        centred = states - states.mean(axis=-1, keepdims=True)
        centred /= np.sqrt(np.square(centred).mean(axis=-1, keepdims=True) + self._epsilon)
        normed: Matrix = centred * self._weights[f"{name}.LayerNorm.weight"]
        return normed + self._weights[f"{name}.LayerNorm.bias"]


def _gelu(values: Matrix) -> Matrix:
    """The usual approximation, since NumPy has no error function."""
    gated: Matrix = 0.5 * values * (1 + np.tanh(values * (0.7978846 + 0.0356774 * values * values)))
    return gated


def _batches(encodings: Iterator[Encoding]) -> Iterator[list[Encoding]]:
    batch: list[Encoding] = []
    for encoding in encodings:
        batch.append(encoding)
        if sum(map(len, batch)) >= _BATCH_TOKENS:
            yield batch
            batch = []
    if batch:
        yield batch
