"""What an episode knows: the user's words and the tools' results, and what follows by plain working."""

import re
import unicodedata
from calendar import monthrange
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from itertools import pairwise, product
from typing import Any

from weebill.kernel.episode import Step
from weebill.kernel.run import Run
from weebill.kernel.toolset import FINISH
from weebill.tools.dates import days_in, may_name_day, may_name_time, times_in, today_for
from weebill.tools.ledger import brief_call
from weebill.tools.numerals import SECONDS, durations_in, numbers_in, spoken_numbers_in, with_numerals
from weebill.tools.tallies import entries, parsed, tally

# Pairs grow with the square of this. Among very many numbers, any value could be worked out by chance.
_MOST_OPERANDS = 24
_FACTORS = (60, 100, 1000)
"""The steps between common units."""
# Numbers of phones and accounts are grouped in many ways. In a shorter one, "1.7" and "1, 7" are not 17.
_FEWEST_GROUPED_DIGITS = 7
# Scripts that put no space between a word and a number.
_UNSPACED = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")


@dataclass(frozen=True)
class Origin:
    name: str
    """As the user is told it, such as "your request"."""
    written: str
    is_result: bool = False

    @cached_property
    def text(self) -> str:
        """In JSON, an escape such as `\\n` or a comma would seem part of the value beside it."""
        if not self.is_result:
            return _normal(self.written)
        return _normal("\n".join([*_leaves(parsed(self.written)), tally(self.written)]))

    @cached_property
    def numbers(self) -> list[float]:
        return numbers_in(self.text) if self.is_result else spoken_numbers_in(self.text)


@dataclass(frozen=True)
class Facts:
    """Each method names where a value came from, or gives None if it came from nowhere."""

    origins: Sequence[Origin]
    today: date

    def apart_from(self, ids: Iterable[str]) -> "Facts":
        """In "refund order 17", the number that names the order is not the amount too."""
        origins = self.origins
        for pattern in filter(None, map(_pattern_of, ids)):
            origins = [
                each if each.is_result else replace(each, written=pattern.sub(" ", each.text, count=1))
                for each in origins
            ]
        return replace(self, origins=origins)

    def text(self, value: str) -> str | None:
        """Whole, whatever its case. But for an address, also whatever parts its letters from its digits."""
        return self._first(_pattern_of(value))

    def numeric_id(self, value: int) -> str | None:
        """A tool that takes a number can only be given the 17 of "T-17"."""
        found = self._first(re.compile(rf"(?<![\w.-])(?:[^\W\d]+[-_]?)?0*{value}(?![^\W_]|[-.:/]\d)"))
        return found or self.stated(value)

    def stated(self, value: float) -> str | None:
        return next((each.name for each in self.origins if abs(value) in each.numbers), None)

    def number(self, value: float) -> str | None:
        workings = (f"worked out as {how}" for how, result in self._workings() if _is(abs(value), result))
        return self.stated(value) or next(workings, None)

    def part_of_a_moment(self, value: float, part: str) -> str | None:
        """`part` is the year, month, day, hour or minute of a date or a time."""
        for origin in self.origins:
            if part in ("hour", "minute"):
                parts = [divmod(minutes, 60)[part == "minute"] for _, minutes in times_in(origin.text)]
            else:
                parts = [getattr(each.day, part) for each in days_in(origin.text, self.today)]
            if value in parts:
                return origin.name
        return None

    def day(self, value: date, *, may_move_results: bool = True) -> str | None:
        """A call may move a result's day by a day or a week, as "push it back" asks. An answer may not."""
        known = [(origin, each.day) for origin in self.origins for each in days_in(origin.text, self.today)]
        if found := next((origin.name for origin, day in known if day == value), None):
            return found
        for origin in self._requests:
            if may_name_day(origin.text, value, self.today):
                return origin.name
        asked = [count * days for count in self._asked for days in (1, 7)]
        asked += [seconds / SECONDS["day"] for _, seconds in self._durations]
        starts = [
            (day, [*asked, 1, 7] if may_move_results or not origin.is_result else asked)
            for origin, day in known[:_MOST_OPERANDS]
        ]
        for start, steps in (*starts, (self.today, asked)):
            if abs(days := (value - start).days) in steps:
                return f"worked out as {days:+} days from {start}"
        in_months = [1, *self._asked] if any("month" in each.text.lower() for each in self._requests) else []
        is_last_of_month = value.day == monthrange(value.year, value.month)[1]
        for start in (*(day for day, _ in starts), self.today):
            months = (value.year - start.year) * 12 + value.month - start.month
            if abs(months) in in_months and (value.day == start.day or is_last_of_month):
                return f"worked out as {months:+} months from {start}"
        return None

    def time(self, minutes: int) -> str | None:
        known = [(origin, each) for origin in self.origins for _, each in times_in(origin.text)]
        if found := next((origin.name for origin, each in known if each == minutes), None):
            return found
        for origin in self._requests:
            if may_name_time(with_numerals(origin.text), minutes):
                return origin.name
        steps = [30, 60, *(count * unit for count in self._asked for unit in (1, 60))]
        steps += [seconds / 60 for _, seconds in self._durations]
        start = next((each for _, each in known if abs(minutes - each) in steps), None)
        if start is None:
            return None
        return f"worked out as {minutes - start:+} minutes from {start // 60}:{start % 60:02}"

    def _first(self, pattern: re.Pattern[str] | None) -> str | None:
        return next((each.name for each in self.origins if pattern and pattern.search(each.text)), None)

    @cached_property
    def _requests(self) -> list[Origin]:
        return [each for each in self.origins if not each.is_result]

    @cached_property
    def _asked(self) -> list[float]:
        return [number for each in self._requests for number in each.numbers]

    @cached_property
    def _durations(self) -> list[tuple[str, float]]:
        return [duration for each in self._requests for duration in durations_in(each.text)]

    def _workings(self) -> Iterator[tuple[str, float]]:
        results = [number for each in self.origins if each.is_result for number in each.numbers]
        asked, found = (list(dict.fromkeys(each))[:_MOST_OPERANDS] for each in (self._asked, results))
        mentions = Counter([*self._asked, *results])
        for words, seconds in self._durations:
            yield from ((f"{words} in {unit}s", seconds / length) for unit, length in SECONDS.items())
        for a in asked:
            yield from ((f"{a:g} × {factor}", a * factor) for factor in _FACTORS)
            yield from ((f"{a:g} ÷ {factor}", a / factor) for factor in _FACTORS)
        for a, b in product((*found, *asked), asked):
            if a != b or mentions[a] > 1:
                yield from ((f"{a:g} + {b:g}", a + b), (f"{a:g} − {b:g}", a - b), (f"{a:g} × {b:g}", a * b))
                yield from ((f"{a:g} ÷ {b:g}", a / b if b else a), (f"{b:g}% of {a:g}", a * b / 100))
                yield from ((f"{a:g} + {b:g}%", a * (1 + b / 100)), (f"{a:g} − {b:g}%", a * (1 - b / 100)))
        for a, b in product(found, found):
            if a != b:
                yield from ((f"{a:g} + {b:g}", a + b), (f"{a:g} − {b:g}", a - b), (f"{a:g} × {b:g}", a * b))


def facts_of(run: Run) -> Facts:
    """The nearest origin comes first."""
    origins = [Origin("your request", run.task), *_results_of(run.episode.steps)]
    for turn in reversed(run.history):
        origins += [Origin("an earlier request", turn.question), *_results_of(turn.steps)]
        # An answer of the model's is no better than the results behind it, where those are known.
        origins += [Origin("an earlier answer", turn.answer or "", is_result=True)] * (not turn.steps)
    origins.append(Origin("the instructions", run.spec.instructions or ""))
    return Facts(origins, today_for(run.spec.instructions))


def request_of(run: Run) -> str:
    """An answer to the agent's question belongs with the request that it was about."""
    for turn in run.history[-1:]:
        if (turn.answer or "").rstrip().endswith("?") and not any(step.effect for step in turn.steps):
            return f"{turn.question} {run.task}"
    return run.task


def _results_of(steps: Sequence[Step]) -> list[Origin]:
    """An error may only repeat what the model made up, so it is no origin."""
    return [
        Origin(f"the result of {brief_call(step.action)}", step.observation, is_result=True)
        for step in reversed(steps)
        if step.action and step.action.tool != FINISH and not step.error and step.observation
    ]


def _leaves(result: Any) -> Iterator[str]:
    for key, value in entries(result):
        yield from [key] if key else []
        yield from [] if isinstance(value, dict | list) else [str(value)]


def _normal(text: str) -> str:
    return _UNSPACED.sub(r" \g<0> ", unicodedata.normalize("NFKC", text))


def _pattern_of(value: str) -> re.Pattern[str] | None:
    """No edge may lie inside a longer ID or address."""
    if "@" in value or "://" in value:
        address = re.escape(re.sub(r"^https?://", "", _normal(value)).rstrip("/"))
        return re.compile(rf"(?<![\w+-])(?<!\w[.@]){address}(?![\w@]|[.-]\w)", re.I)
    is_grouped = sum(map(str.isdigit, value)) >= _FEWEST_GROUPED_DIGITS
    if not (parts := re.findall(r"[^\W\d_]+|\d" if is_grouped else r"[^\W\d_]+|\d+", _normal(value))):
        return None
    rest = (
        rf"[\W_]{{{int(before.isdigit() and part.isdigit() and not is_grouped)},3}}{part}"
        for before, part in pairwise(parts)
    )
    return re.compile(rf"(?<![^\W_])(?<!\w[.@-]){parts[0]}{''.join(rest)}(?![^\W_]|[.@]\w|-\d)", re.I)


def _is(value: float, result: float) -> bool:
    """Exactly, or rounded to a cent. A number less itself is no working."""
    return bool(value and result) and abs(value - abs(result)) <= 0.005 + 1e-9
