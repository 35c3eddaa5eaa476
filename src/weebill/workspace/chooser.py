"""What kind of work a request asks for, by a small trained model. A small language model guesses badly.

It is a linear model on the request's embedding and its words. benchmarks/workspace/fit_moves.py trains it.
"""

import json
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from importlib.resources import files
from itertools import pairwise
from typing import Any

from weebill.kernel.errors import InputError, OutageError
from weebill.models.encoders import DEFAULT_EMBEDDER
from weebill.models.encoders.loading import loaded
from weebill.search.words import terms

STAND_INS = {
    "known": "foo",
    "new": "newname",
    "code": "module.py",
    "settings": "config.yaml",
    "text": "notes.txt",
    "test": "test_module.py",
    "absent": "newfile",
}
"""What takes the place of a project's own names and files, so that only what is asked of them counts."""

_LONGEST_REQUEST = 1000


def masked(request: str, sorts: Mapping[str, str]) -> str:
    """`sorts` gives a key of `STAND_INS` for each name and file."""
    for piece in sorted(sorts, key=len, reverse=True):
        request = re.sub(rf"(?<![\w/-]){re.escape(piece)}(?!\w)", STAND_INS[sorts[piece]], request)
    request = re.sub(r"\bfoo(\.foo)+", "foo", request.replace("`", ""))
    return re.sub(r"(?<![\w-])--[a-z][\w-]*", "--flag", request)[:_LONGEST_REQUEST]


def words_of(request: str) -> set[str]:
    """Its stems and their pairs, with marks for its start, a call, a value, a version and a question."""
    marked = re.sub(r"\bv?\d+\.\d+\.\d+\w*", " xversion ", request)
    for pattern, mark in (
        (r"(?<=\w)\(", "xcall"),
        ("=", "xvalue"),
        (r"\?", "xasks"),
        ("--", "xflag"),
        (r"\d+", "0"),
    ):
        marked = re.sub(pattern, f" {mark} ", marked)
    stems = ["^", *terms(marked)]
    return {*stems, *map(" ".join, pairwise(stems))}


def meaning_of(request: str) -> list[float]:
    """By the English embedder, which no option replaces."""
    network = loaded(DEFAULT_EMBEDDER)
    mean = network.read(network.encode(request))[0].mean(axis=0)
    return list((mean / (mean @ mean) ** 0.5).tolist())


def chances_of_kinds(request: str) -> dict[str, float]:
    """For a masked request, the likeliest first. Where the embedder can't be had, the words decide."""
    model, meaning = _weights()["words alone"], []
    with suppress(InputError, OutageError):
        model, meaning = _weights()["with meaning"], meaning_of(request)
    rows = [model["words"][word] for word in sorted(words_of(request)) if word in model["words"]]
    rows += [
        [value * weight for weight in row] for value, row in zip(meaning, model["meaning"], strict=False)
    ]
    scores = dict(zip(_weights()["kinds"], map(sum, zip(*rows, strict=True)), strict=True))
    total = sum(map(math.exp, scores.values()))
    return {kind: math.exp(scores[kind]) / total for kind in sorted(scores, key=lambda kind: -scores[kind])}


@cache
def _weights() -> Any:
    return json.loads(files(__package__).joinpath("chooser.json").read_bytes())
