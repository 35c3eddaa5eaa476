"""The network that scores every pair of a filter and a head. `benchmarks/queries` trains it.

It is written once for NumPy and for PyTorch. Every input has a first axis for the questions of a batch.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from importlib.resources import files
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy

from weebill.answer.tables.meanings import Array

Tensors = Mapping[str, Any]

NEIGHBOURS = (-2, -1, 0, 1, 2)
PADDING, UNKNOWN = 0, 1
PAIRING = 8


class Scores(NamedTuple):
    """All are log odds, against each other."""

    queries: Any
    """For each filter, for each head."""
    no_query: Any
    conditions: Any
    """What each adds to a filter, with the words that it explains."""
    needs: Any
    unused: Any
    """A filter's row of the one times a head's of the other is the cost of the words that neither uses."""


class Fitted(NamedTuple):
    weights: Mapping[str, Array]
    """Each has a first axis for the networks, which were trained alike from different beginnings."""
    vocabulary: Mapping[str, int]
    calibration: Sequence[float]
    """A logistic regression's bias and weights, from what `choosing` knows of a query to its being right."""

    def numbered(self, words: Sequence[str]) -> Array:
        return np.array([self.vocabulary.get(word, UNKNOWN) for word in words])

    def score(self, inputs: Mapping[str, Array]) -> Scores:
        """For one question. Each score has a first axis for the networks."""
        batch = {name: each[None] for name, each in inputs.items()}
        found = [
            score(np, dict(zip(self.weights, own, strict=True)), batch)
            for own in zip(*self.weights.values(), strict=True)
        ]
        return Scores(*map(np.concatenate, zip(*found, strict=True)))


@cache
def fitted() -> Fitted:
    folder = files(__package__)
    weights = safetensors.numpy.load((folder / "chooser.safetensors").read_bytes())
    rest = json.loads((folder / "chooser.json").read_bytes())
    vocabulary = {word: at for at, word in enumerate(rest["words"].split(), UNKNOWN + 1)}
    return Fitted(
        {name: each.astype(np.float32) for name, each in weights.items()}, vocabulary, rest["calibration"]
    )


def score(
    xp: ModuleType,
    weights: Tensors,
    x: Tensors,
    thinned: Callable[[Any, str], Any] = lambda inputs, _: inputs,
) -> Scores:
    """`xp` is `numpy` or `torch`. In training, `thinned` drops some of the inputs of each layer."""

    def join(*parts: Any) -> Any:
        return xp.concatenate(parts, axis=-1)

    def layer(name: str, *parts: Any) -> Any:
        return thinned(join(*parts), name) @ weights[name] + weights[f"{name}.bias"]

    def for_each(name: str, *parts: Any) -> Any:
        """A score for each operation or comparison, with a part that they have in common."""
        scores = layer(name, *parts)
        return scores[..., :1] + scores[..., 1:]

    def mean_of(shares: Any) -> Any:
        return shares / (shares.sum(-1)[..., None] + 1e-3) @ words

    # Each word, with the four on either side.
    real = (x["words"] != PADDING)[..., None]
    words = (layer("word", x["states"], x["word_facts"]) + weights["vocabulary"][x["words"]]).clip(0) * real
    shifts = [xp.asarray(np.eye(words.shape[1], k=k, dtype=np.float32)) for k in NEIGHBOURS]
    for name in ("near", "far"):
        words = (words + layer(name, *(shift @ words for shift in shifts)).clip(0)) * real
    whole = layer("whole", xp.amax(words, 1), words[:, 0], words[:, :2].sum(1)).clip(0)[:, None]

    spelt, alike, headers = x["spelt"], x["alike"] ** 3, layer("header", x["headers"])
    kinds = join(headers, layer("cells", x["cells"]))
    columns = layer(
        "column", x["column_facts"], mean_of(spelt + alike), kinds, kinds * layer("wanted", whole)
    )
    columns = (columns + layer("whole_to_column", whole)).clip(0)

    spans, owners, others = x["spans"], x["condition_columns"], x["other_columns"]
    links = layer(
        "link", x["condition_facts"], mean_of(spans), owners @ columns, x["unnamed_cells"] @ weights["header"]
    )
    links = (links + layer("whole_to_link", whole)).clip(0)
    conditions = for_each("comparison", links, x["condition_facts"]) * x["comparisons"]
    conditions = conditions.sum(-1)

    members, facts = x["members"], x["filter_facts"]
    operations, shown, measures = x["operations"], x["shown"], x["measures"]
    filters = members @ conditions[..., None] + facts @ layer("filter", whole).mT
    roles = (
        shown @ for_each("shown", columns, x["column_facts"])
        + measures @ for_each("measure", columns, x["column_facts"])
        + layer("operation", whole)
    )
    heads = (roles * operations).sum(-1)[..., None] + (shown * measures).sum(-1)[..., None] * layer(
        "same", whole
    )

    # A word matters as much as the network finds, and costs that if neither filter nor head uses it.
    needs = layer("need", words, x["word_facts"]) * real
    tested, used = (members @ (owners + others)).clip(0, 1), (shown + measures).clip(0, 1)
    by_filter, by_head = (members @ spans + tested @ spelt).clip(0, 1), (used @ spelt).clip(0, 1)
    near_filter, near_head = (by_filter + tested @ alike).clip(0, 1), (by_head + used @ alike).clip(0, 1)
    left = join((1 - by_filter) * needs[:, None, :, 0], (1 - near_filter) * needs[:, None, :, 1])
    right = join(by_head - 1, near_head - 1)

    # What a filter and a head make of each other: the rows for the operation, and shared words and columns.
    equated = members @ (owners * x["comparisons"][..., :1])
    in_roles = equated.clip(0, 1), tested, (equated - 1).clip(0, 1), (members @ others).clip(0, 1)
    shared = operations @ weights["shared"]
    pairing = layer("column_pairing", columns)
    of_filter = join(
        left,
        filters,
        filters * 0 + 1,
        facts,
        by_filter * needs[:, None, :, 2],
        members @ layer("link_pairing", links),
        *in_roles,
    )
    of_head = join(
        right,
        heads * 0 + 1,
        heads,
        operations @ weights["fit"],
        by_head,
        operations @ weights["pairing"] + shown @ pairing[..., :PAIRING] + measures @ pairing[..., PAIRING:],
        *(shown * shared[..., at : at + 1] + measures * shared[..., at + 1 : at + 2] for at in (0, 2, 4, 6)),
    )
    explained = (spans @ needs[..., :2]).sum(-1)
    return Scores(of_filter @ of_head.mT, layer("none", whole)[:, 0, 0], conditions + explained, left, right)
