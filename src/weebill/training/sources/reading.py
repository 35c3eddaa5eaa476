"""How sources are read, and the manner that their episodes teach."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from weebill.kernel.settings import Settings
from weebill.models.tuned import Manner

# What shapes a prompt or a reply, as against a limit on time or a way of sampling.
_SHAPING = (
    *("thoughts", "reiterate", "early_stop", "list_actions", "constrain", "force_answer", "terse"),
    *("relevance_check", "grounding_check", "max_steps", "embed", "rerank", "decline_above"),
)


@dataclass(frozen=True)
class Reading:
    """The options of `train` that say how to read its sources."""

    data: Path | None = None
    docs: tuple[str, ...] = ()
    strategy: str | None = None
    compact: bool = True
    limit: int | None = None
    keep_all: bool = False
    seed: int = 0
    options: Mapping[str, Any] = field(default_factory=dict)
    """More arguments for `Agent`."""


def manner_of(strategy: str, settings: Settings, **more: Any) -> Manner:
    shaping = {name: getattr(settings, name) for name in _SHAPING}
    return Manner(strategy=strategy, settings=shaping | {"examples": False}, **more)


def by_turns(tasks: Iterable[str], group: Callable[[str], str]) -> list[str]:
    """One task of each group, then a second of each, so that a limit leaves none out."""
    counts: Counter[str] = Counter()
    turn = {}
    for task in tasks:
        turn[task] = counts[group(task)]
        counts[group(task)] += 1
    return sorted(turn, key=turn.__getitem__)


def reading_in(manner: Manner, **more: Any) -> Reading:
    """For demonstrations that must match a model's own episodes."""
    options = manner.settings | {"instructions": manner.instructions}
    return Reading(strategy=manner.strategy, compact=manner.compact, options=options, **more)
