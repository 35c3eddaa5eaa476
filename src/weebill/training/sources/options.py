"""How sources are read, and the manner that their episodes teach."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from weebill.kernel.spec import OPTIONS, AgentSpec
from weebill.models.tuned import Manner


@dataclass(frozen=True)
class DataOptions:
    """The options of `train` that say how to read its sources."""

    data: Path | None = None
    docs: tuple[str, ...] = ()
    strategy: str | None = None
    compact: bool = True
    limit: int | None = None
    keep_all: bool = False
    seed: int = 0
    agent: Mapping[str, Any] = field(default_factory=dict)
    """More arguments for `Agent`."""


def manner_of(spec: AgentSpec, in_environment: bool = False, compact: bool = False) -> Manner:
    learnt = {name: value for name, value in spec.settings.items() if OPTIONS[name].learnt}
    return Manner(
        strategy=spec.strategy_name,
        in_environment=in_environment,
        settings=learnt | {"examples": False},
        instructions=spec.instructions,
        compact=compact,
    )


def by_turns(tasks: Iterable[str], group: Callable[[str], str]) -> list[str]:
    """One task of each group, then a second of each, so that a limit leaves none out."""
    counts: Counter[str] = Counter()
    turn = {}
    for task in tasks:
        turn[task] = counts[group(task)]
        counts[group(task)] += 1
    return sorted(turn, key=turn.__getitem__)


def options_in(manner: Manner, **more: Any) -> DataOptions:
    """For demonstrations that must match a model's own episodes."""
    agent = manner.settings | {"instructions": manner.instructions}
    return DataOptions(strategy=manner.strategy, compact=manner.compact, agent=agent, **more)
