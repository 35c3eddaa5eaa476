"""Code compares two facts and does their arithmetic. Where they can't be compared, there is no result."""

import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import partial
from typing import NamedTuple

from weebill.answer.hops.quantities import Amount, amounts_in, date_in
from weebill.search.words import content_terms


class Side(NamedTuple):
    """One of the two things, and what was found about it."""

    name: str
    text: str
    odds: float = 0.0
    """Of a yes, if that is what was asked."""


def computed(operation: str, one: Side, other: Side) -> str | None:
    return OPERATIONS[operation](one, other)


def _date_order(one: Side, other: Side) -> int | None:
    """Below 0 if the first is earlier. None for a tie, as far as both dates go."""
    dates = zip(date_in(one.text), date_in(other.text), strict=False)
    return next((first - second for first, second in dates if first != second), None)


def _like_amounts(one: Side, other: Side) -> tuple[Amount, Amount] | None:
    pairs = [(first, second) for first in amounts_in(one.text) for second in amounts_in(other.text)]
    alike = [pair for pair in pairs if pair[0].unit & pair[1].unit]
    return next(iter(alike or [pair for pair in pairs[:1] if not (pair[0].unit and pair[1].unit)]), None)


def _amount_order(one: Side, other: Side) -> Decimal | None:
    pair = _like_amounts(one, other)
    return pair[0].number - pair[1].number if pair else None


_Order = Callable[[Side, Side], int | Decimal | None]


def _pick(order: _Order, sign: int, one: Side, other: Side) -> str | None:
    ahead = order(one, other)
    return (one if ahead * sign > 0 else other).name if ahead else None


def _affirm(order: _Order, sign: int, one: Side, other: Side) -> str | None:
    ahead = order(one, other)
    return None if ahead is None else _word(ahead * sign > 0)


def _arithmetic(combine: Callable[[Decimal, Decimal], Decimal], one: Side, other: Side) -> str | None:
    pair = _like_amounts(one, other)
    return pair[0].written(combine(pair[0].number, pair[1].number)) if pair else None


def _gap(one: Side, other: Side) -> str | None:
    """In whole years, as an age is counted."""
    first, second = sorted((date_in(one.text), date_in(other.text)))
    if not first:
        return None
    known = min(len(first), len(second))
    years = second[0] - first[0] - (second[1:known] < first[1:known])
    return f"{years} year{'s' * (years != 1)}"


def _in_common(one: Side, other: Side) -> Sequence[str]:
    theirs = set(content_terms(other.text))
    return [word for word in re.findall(r"\w+", one.text) if theirs.intersection(content_terms(word))]


def _same(one: Side, other: Side) -> str:
    """`Paris` is `Paris, France`, but `Ann Lee` is not `Ann Day`."""
    shorter, longer = sorted((set(content_terms(each.text)) for each in (one, other)), key=len)
    return _word(shorter <= longer)


def _word(is_so: bool) -> str:
    return "yes" if is_so else "no"


VERDICT_OPERATIONS = ("before", "after", "below", "above", "same", "both")
"""Their result is a yes or a no."""
CHOICES = ("earlier", "later", "less", "more", "which")
"""Their result is the name of one side."""
OPERATIONS: dict[str, Callable[[Side, Side], str | None]] = {
    "earlier": partial(_pick, _date_order, -1),
    "later": partial(_pick, _date_order, 1),
    "less": partial(_pick, _amount_order, -1),
    "more": partial(_pick, _amount_order, 1),
    "before": partial(_affirm, _date_order, -1),
    "after": partial(_affirm, _date_order, 1),
    "below": partial(_affirm, _amount_order, -1),
    "above": partial(_affirm, _amount_order, 1),
    "sum": partial(_arithmetic, lambda first, second: first + second),
    "difference": partial(_arithmetic, lambda first, second: abs(first - second)),
    "gap": _gap,
    "same": _same,
    "shared": lambda one, other: " ".join(_in_common(one, other)) or None,
    "both": lambda one, other: _word(one.odds > 0 and other.odds > 0),
    "which": lambda one, other: (
        None if one.odds == other.odds else max(one, other, key=lambda each: each.odds).name
    ),
}
"""By the names that the policy learnt."""
