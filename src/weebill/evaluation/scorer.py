"""A user's own rule for scoring an episode."""

import inspect
import math
from collections.abc import Callable, Mapping
from decimal import Decimal
from numbers import Real
from pathlib import Path
from typing import Any

from weebill.evaluation.tasks.items import Item
from weebill.kernel.episode import Episode
from weebill.kernel.errors import InputError, OutageError
from weebill.kernel.user_file import explain, function_in, source_of

Scorer = Callable[..., Any]


def load_scorer(path: str | Path) -> Scorer:
    scorer = function_in(Path(path), "scorer", "score", "`score(episode)` or `score(episode, item)`")
    _argument_count(scorer)  # A wrong signature should fail before the first episode is run.
    return scorer


def apply_scorer(scorer: Scorer, episode: Episode, item: Item) -> dict[str, float]:
    """A bool or a number becomes `reward`, and a dict gives one metric for each key."""
    # A copy, so that a scorer can't alter the record.
    arguments = (episode.model_copy(deep=True), item)[: _argument_count(scorer)]
    try:
        result = scorer(*arguments)
    except OutageError:
        raise
    except (Exception, SystemExit) as error:
        file, _ = source_of(scorer)
        raise InputError(f"The scorer failed on item {item.id}: {explain(error, file, file)}") from error
    scores = {}
    for name, value in (result if isinstance(result, Mapping) else {"reward": result}).items():
        number = _finite(value)
        if number is None or not isinstance(name, str) or not name:
            raise InputError(
                f"{_place(scorer)}: the scorer returned {result!r:.80} for item {item.id}. "
                "It must return a bool, a finite number, or a dict from names to those."
            )
        scores[name] = number
    return scores


def _finite(value: Any) -> float | None:
    if getattr(value, "shape", None) == ():  # NumPy's bool is not a number to Python.
        value = value.item()
    try:
        return float(value) if isinstance(value, Real | Decimal) and math.isfinite(value) else None
    except OverflowError:
        return None


def _argument_count(scorer: Scorer) -> int:
    if inspect.iscoroutinefunction(scorer):
        raise InputError(f"{_place(scorer)}: the scorer must be a plain function, not `async`.")
    signature = inspect.signature(scorer)
    parameters = list(signature.parameters.values())
    # In `score(episode, strict=True)` the second parameter is an option, not a place for the item.
    takes_item = len(parameters) > 1 and (
        parameters[1].name == "item"
        or (
            parameters[1].default is inspect.Parameter.empty
            and parameters[1].kind != parameters[1].VAR_KEYWORD
        )
    )
    try:
        signature.bind(*[None] * (1 + takes_item))
    except TypeError:
        raise InputError(
            f"{_place(scorer)}: the scorer must take (episode) or (episode, item), not {signature}."
        ) from None
    return 1 + takes_item


def _place(scorer: Scorer) -> str:
    file, line = source_of(scorer)
    return f"{file}, line {line}" if line else str(file)
