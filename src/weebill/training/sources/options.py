"""How sources are read, and the manner that their episodes teach."""

from collections.abc import Mapping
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


def options_in(manner: Manner, **more: Any) -> DataOptions:
    """For demonstrations that must match a model's own episodes."""
    agent = manner.settings | {"instructions": manner.instructions}
    return DataOptions(strategy=manner.strategy, compact=manner.compact, agent=agent, **more)
