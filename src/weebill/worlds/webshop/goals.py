"""What shoppers ask for, numbered as on the original site, and divided by product."""

import hashlib
import itertools
import random
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from weebill.worlds.webshop.products import Product

SPLITS = ("train", "dev", "test", "all")
# Without this limit, three products with many colours and sizes would be 63% of the test goals.
_MOST_HELD_OUT_GOALS = 100
_ORIGINAL_SEED = 233
_NO_CAP = 1_000_000


class Annotation(BaseModel):
    """A product's entry in the attributes file, or one of the crowd's instructions."""

    attributes: list[str] = []
    instruction: str | None = None
    instruction_attributes: list[str] = []
    instruction_options: list[str] = []


@dataclass(frozen=True, slots=True)
class Goal:
    text: str
    product: Product
    attributes: Sequence[str]
    options: Sequence[tuple[str | None, str]]
    """Each a name and a value. The crowd's goals give no names."""
    price_cap: float


def synthetic_goals(products: Iterable[Product], annotations: Mapping[str, Annotation]) -> Iterator[Goal]:
    """One for each combination of a product's options."""
    for product in products:
        note = annotations.get(product.asin)
        if note is None or note.instruction is None:
            continue
        cap, price_phrase = _price_cap(product, 0)
        names = sorted(product.options)
        for values in itertools.product(*(product.options[name] for name in names)):
            options = tuple(zip(names, values, strict=True))
            wanted = ", and ".join(f"{name}: {value}" for name, value in options)
            text = note.instruction + (f" with {wanted}" if wanted else "") + price_phrase
            yield Goal(text, product, note.instruction_attributes, options, cap)


def human_goals(products: Iterable[Product], requests: Mapping[str, Sequence[Annotation]]) -> Iterator[Goal]:
    for product in products:
        for number, request in enumerate(requests.get(product.asin, ())):
            if request.instruction is not None and request.instruction_attributes:
                cap, price_phrase = _price_cap(product, number)
                options = [(None, value) for value in request.instruction_options]
                text = request.instruction.strip(".") + price_phrase
                yield Goal(text, product, request.instruction_attributes, options, cap)


def numbered(goals: Iterable[Goal]) -> dict[str, Goal]:
    """By task id, in the original's shuffled order: `goal-N` is its session N."""
    shuffled = list(goals)
    random.Random(_ORIGINAL_SEED).shuffle(shuffled)
    return {f"goal-{number}": goal for number, goal in enumerate(shuffled)}


def divided(goals: Mapping[str, Goal]) -> dict[str, list[str]]:
    """The task ids of each split, in order. All goals for one product are in the same split."""
    counts = Counter(goal.product.asin for goal in goals.values())
    split_of = {asin: _split(asin, count) for asin, count in counts.items()}
    return {
        split: [task for task, goal in goals.items() if split in ("all", split_of[goal.product.asin])]
        for split in SPLITS
    }


def _split(asin: str, goals: int) -> str:
    tenth = int.from_bytes(hashlib.sha256(asin.encode()).digest()) % 10
    if tenth < 7 or goals > _MOST_HELD_OUT_GOALS:
        return "train"
    return "dev" if tenth == 7 else "test"


def _price_cap(product: Product, number: int) -> tuple[float, str]:
    price = product.price
    above = [cap for cap in range(10, 1000, 10) if cap > price][:4]
    if len(above) < 2:
        return _NO_CAP, ""
    cap = max(random.Random(f"cap {number} of {product.asin}").sample(above, 2))
    return cap, f", and price lower than {cap:.2f} dollars"
