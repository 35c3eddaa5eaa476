"""How well a tool suits a request, by the small embedding model. It is a second opinion."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from weebill.kernel.toolset import ToolSpec
from weebill.models.encoders import Embedder, word_meanings
from weebill.models.language import STOP_WORDS

Array: TypeAlias = NDArray[np.float32]

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+")
_MOST_WORDS = 80


def suitability(request: str, tools: Sequence[ToolSpec]) -> list[float]:
    """Each tool's likeness to the whole request, plus that to the word which most singles it out."""
    said = _in_context(request)
    matches = np.stack([(said @ _in_context(described(each)).T).max(axis=1) for each in tools])
    telling = (matches - matches.mean(axis=0)).max(axis=1)
    prose = vector(" ".join(_plain_words(request)))
    outlines = (" ".join([described(each), *(spoken(one.name) for one in each.parameters)]) for each in tools)
    return [float(vector(outline) @ prose + own) for outline, own in zip(outlines, telling, strict=True)]


def nearness(request: str, text: str) -> float:
    """How alike the nearest two of their words are."""
    return float(_matches(request, text).max())


def novelty(request: str, offered: str, known: str) -> float:
    """How much nearer some word of the request is to a word that is `offered` than to any that is `known`."""
    return float((_matches(request, offered) - _matches(request, known)).max())


def described(tool: ToolSpec) -> str:
    return f"{spoken(tool.name)}: {tool.description}"


def spoken(name: str) -> str:
    return " ".join(words_in(name))


def content_words(text: str) -> list[str]:
    return [each for each in dict.fromkeys(_plain_words(text)) if each not in STOP_WORDS]


def words_in(name: str) -> list[str]:
    """Those of an identifier or a sentence, in small letters."""
    return [word.lower() for word in _WORD.findall(name)]


@lru_cache(maxsize=16384)
def vector(text: str) -> Array:
    meaning: Array = _embedder()([text])[0]
    return meaning


def _plain_words(text: str) -> list[str]:
    """Codes and addresses mean nothing to an embedder."""
    prose = (each for each in text.split() if "@" not in each and not any(map(str.isdigit, each)))
    return list(words_in(" ".join(prose)))


def _matches(request: str, text: str) -> Array:
    """For each word of the request, its likeness to the nearest in the text."""
    own = (content_words(each)[:_MOST_WORDS] or [""] for each in (request, text))
    said, offered = (np.stack([vector(word) for word in words]) for words in own)
    nearest: Array = (said @ offered.T).max(axis=1)
    return nearest


@lru_cache(maxsize=256)
def _in_context(text: str) -> Array:
    words = word_meanings(text.split()[:_MOST_WORDS] or ["?"])
    unit: Array = words / np.linalg.norm(words, axis=1, keepdims=True).clip(1e-6)
    return unit


@cache
def _embedder() -> Embedder:
    return Embedder()
