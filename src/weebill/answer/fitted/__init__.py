"""The small models on top of the encoders. `benchmarks/answers` fits them, and writes the files here."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from math import exp, log
from operator import mul

_LEAST_CHANCE = 1e-4


@dataclass(frozen=True)
class Head:
    """A logistic regression: for each class a bias, then a weight for each input."""

    classes: Mapping[str, Sequence[float]]
    inputs: Sequence[str] = ()
    """Their names, if they have any."""

    def chances(self, values: Sequence[float]) -> dict[str, float]:
        odds = {
            name: bias + sum(map(mul, weights, values)) for name, (bias, *weights) in self.classes.items()
        }
        shares = {name: exp(each - max(odds.values())) for name, each in odds.items()}
        return {name: share / sum(shares.values()) for name, share in shares.items()}

    def chance(self, features: Mapping[str, float]) -> float:
        """That an answer with these features is right."""
        return self.chances([features[name] for name in self.inputs])["right"]


@cache
def head(name: str) -> Head:
    return Head(**json.loads((files(__name__) / f"{name}.json").read_bytes()))


def log_odds(chance: float) -> float:
    return log(max(chance, _LEAST_CHANCE) / max(1 - chance, _LEAST_CHANCE))
