"""Grouping by size."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")


def batches_within(items: Iterable[Item], size: Callable[[Item], int], limit: int) -> Iterator[list[Item]]:
    """In order, as many at a time as fit. One that is over the limit goes alone."""
    batch: list[Item] = []
    for item in items:
        if batch and sum(map(size, (*batch, item))) > limit:
            yield batch
            batch = []
        batch.append(item)
    if batch:
        yield batch
