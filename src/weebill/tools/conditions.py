"""A small model often gets "if it is over 500" wrong. An encoder reads the comparison, and code makes it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from weebill.kernel.episode import Step
from weebill.models.encoders import infer
from weebill.tools.kinds import names_a_key
from weebill.tools.numerals import numerals_in
from weebill.tools.relevance import nearness, spoken
from weebill.tools.tallies import is_number, parsed

_SIDES = ("more", "less")
# Log odds of about 9 in 10.
_SURE = 2.2
# As near as "long" is to "length".
_NEAR_ENOUGH = 0.5
_MOST_NUMBERS = 4


@dataclass(frozen=True)
class Comparison:
    field: str
    value: float
    side: str
    limit: float

    @property
    def holds(self) -> bool:
        return (self.value > self.limit) == (self.side == "more")

    def __str__(self) -> str:
        verdict = f"{'' if self.holds else 'not '}{self.side} than {self.limit:.12g}"
        return f"The {spoken(self.field)} is {self.value:.12g}, which is {verdict}"


def comparison_in(request: str, result: Step, said: str) -> Comparison | None:
    """None unless the request has one limit, and the result one number for it. The model `said` which."""
    record = parsed(result.observation or "")
    record = record[0] if isinstance(record, list) and len(record) == 1 else record
    if result.error or not isinstance(record, dict):
        return None
    measures = {name: value for name, value in record.items() if is_number(value) and not names_a_key(name)}
    told = [number for _, readings in numerals_in(said) for number in readings]
    meant = [name for name, value in measures.items() if value in told[:1]]
    meant = meant or [name for name in measures if nearness(request, spoken(name)) > _NEAR_ENOUGH]
    if len(meant) != 1 or len(limits := limits_in(request)) != 1:
        return None
    ((side, limit),) = limits
    return None if measures[meant[0]] == limit else Comparison(meant[0], measures[meant[0]], side, limit)


@lru_cache(maxsize=64)
def limits_in(request: str) -> Sequence[tuple[str, float]]:
    """Each number that the words before it make a bound."""
    return [
        (side, readings[0])
        for number, readings in list(numerals_in(request))[:_MOST_NUMBERS]
        if readings and (phrase := re.search(rf"(?<!\S)\S+ \S+ \W?{re.escape(number)}\b", request))
        for side in _SIDES
        if infer(f"The number: {phrase[0]}.", f"The number is {side} than {number}.").entailment > _SURE
    ]
