"""What a sentence of an answer says about actions: that one was carried out, that one was not, or neither.

The reader is a small linear model over words and their endings, so it needs no download and no time to load.
`benchmarks/claims/` trains and measures it.
"""

import json
import re
from collections.abc import Collection, Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Literal

Claim = Literal["neither", "done", "not_done"]
CLAIMS: tuple[Claim, ...] = ("neither", "done", "not_done")
WEIGHTS_FILE = Path(__file__).with_name("claims.json")

_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|\n")
_TOKEN = re.compile(r"[^\W\d_]+|\d+|\?")


def claims_in(answer: str, results: str = "") -> set[Claim]:
    """Words that `results` has count for nothing: "It was shipped" may only report what a look-up found."""
    seen = words_of(results)
    return {_likeliest(features_of(sentence, seen)) for sentence in sentences_of(answer)}


def sentences_of(text: str) -> list[str]:
    return [each for each in _SENTENCE_END.split(text) if each.strip()]


def words_of(text: str) -> set[str]:
    # Short words carry a sentence's grammar, and are in any text.
    return {word for word in _tokens(text) if len(word) > 3}


def features_of(sentence: str, seen: Collection[str] = ()) -> set[str]:
    words = ["<", *("*" if word in seen else word for word in _tokens(sentence)), ">"]
    return {"bias", *_phrases(words)}


def _phrases(words: list[str]) -> Iterator[str]:
    """An ending stands for a word, so that what is learnt of "was placed" holds for any verb."""
    yield from words[1:-1]
    for first, second in pairwise(words):
        yield from (f"{first} {second}", f"{first} -{second[-2:]}", f"-{first[-2:]} {second}")
    for first, third in zip(words, words[2:], strict=False):
        yield from (f"{first} _ {third}", f"{first} _ -{third[-2:]}")


def _tokens(text: str) -> list[str]:
    return ["0" if token.isdigit() else token for token in _TOKEN.findall(text.casefold())]


def _likeliest(features: set[str]) -> Claim:
    rows = [row for feature in features if (row := _weights().get(feature))]
    scores = [sum(column) for column in zip(*rows, strict=True)]
    return CLAIMS[scores.index(max(scores))]


@cache
def _weights() -> dict[str, list[int]]:
    weights: dict[str, list[int]] = json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))
    return weights
