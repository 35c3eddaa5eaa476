"""What an episode knows: the user's words and the tools' results, and what follows by plain working."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import product

from number_parser import parse as with_numerals

from weebill.kernel.episode import Step
from weebill.kernel.run import Run
from weebill.kernel.toolset import FINISH
from weebill.tools.dates import HALF_A_DAY, NamedDay, days_in, times_in, today_for
from weebill.tools.ledger import brief_call
from weebill.tools.tallies import tally

# Digits within an ID, a date or a time, or after a leading zero, are no amount. A unit may follow.
_NUMBER = re.compile(
    r"(?<![\w./])(?<!\w-|\d:)(?!0\d)(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?(?!\d|[-:/]\d)"
)
# Pairs grow with the square of this. Among very many numbers, any value could be worked out by chance.
_MOST_OPERANDS = 24
_FACTORS = (2, 60, 100, 1000)
"""Halving and doubling, and the steps between common units."""


@dataclass(frozen=True)
class Origin:
    name: str
    """As the user is told it, such as "your request"."""
    text: str
    is_result: bool = False

    @cached_property
    def numbers(self) -> list[float]:
        if self.text.startswith(("[", "{")):  # In JSON a comma between digits may part two values.
            texts = [self.text, self.text.replace(",", " ")]
        else:
            texts = [self.text, self.text if self.is_result else with_numerals(self.text, language="en")]
        return list(dict.fromkeys(number for text in texts for _, number in numbers_in(text)))


def numbers_in(text: str) -> Iterator[tuple[str, float]]:
    return ((found[0], float(found[0].replace(",", ""))) for found in _NUMBER.finditer(text))


def _results_of(steps: Sequence[Step]) -> list[Origin]:
    """An error may only repeat what the model made up, so it is no origin."""
    return [
        Origin(f"the result of {brief_call(step.action)}", f"{text}\n{tally(text)}", is_result=True)
        for step in reversed(steps)
        if step.action and step.action.tool != FINISH and not step.error and (text := step.observation)
    ]


@dataclass(frozen=True)
class Facts:
    """Each method names where a value came from, or gives None if it came from nowhere."""

    origins: Sequence[Origin]
    today: date

    def text(self, value: str) -> str | None:
        """Whole, whatever its case and whatever parts its letters from its digits."""
        parts = re.findall(r"[^\W\d_]+|\d", value)
        if not parts:
            return None
        # No edge may lie inside a longer ID or address.
        form = r"(?<![^\W_])(?<!\w[.@-])" + r"[\W_]{0,3}".join(parts) + r"(?![^\W_]|[.@]\w|-\d)"
        pattern = re.compile(form, re.I)
        return next((each.name for each in self.origins if pattern.search(each.text)), None)

    def number(self, value: float) -> str | None:
        value = abs(value)
        if found := next((each.name for each in self.origins if value in each.numbers), None):
            return found
        return next((f"worked out as {how}" for how, result in self._workings() if _is(value, result)), None)

    def rounds_to(self, numeral: str) -> bool:
        places, value = len(numeral.partition(".")[2]), float(numeral.replace(",", ""))
        return any(round(number, places) == value for each in self.origins for number in each.numbers)

    def names_day(self, named: NamedDay) -> bool:
        """A date without its year may be of any year that is known."""
        known = (each.day for origin in self.origins for each in days_in(origin.text, self.today))
        in_any_year = any((each.month, each.day) == (named.day.month, named.day.day) for each in known)
        return bool(self.day(named.day)) or (named.depends_on_today and in_any_year)

    def day(self, value: date) -> str | None:
        known = [(origin, each.day) for origin in self.origins for each in days_in(origin.text, self.today)]
        if found := next((origin.name for origin, day in known if day == value), None):
            return found
        steps = [count * days for count in (*self._asked, 1) for days in (1, 7)]
        starts = [day for _, day in known[:_MOST_OPERANDS]]
        shifted = [day for day in starts if abs((value - day).days) in steps]
        shifted += [self.today] * (abs((value - self.today).days) in steps[:-2])
        return f"worked out as {(value - shifted[0]).days:+} days from {shifted[0]}" if shifted else None

    def time(self, minutes: int) -> str | None:
        known = [(origin, each) for origin in self.origins for _, each in times_in(origin.text)]
        # "At 3" leaves open which half of the day is meant.
        asked = [(each, hour * 60) for each in self.origins if not each.is_result for hour in each.numbers]
        for origin, each in (*known, *asked):
            if (each - minutes) % HALF_A_DAY == 0 and each < 2 * HALF_A_DAY:
                return origin.name
        steps = [30, 60, *(count * unit for count in self._asked for unit in (1, 60))]
        start = next((each for _, each in known if abs(minutes - each) in steps), None)
        if start is None:
            return None
        return f"worked out as {minutes - start:+} minutes from {start // 60}:{start % 60:02}"

    @cached_property
    def _asked(self) -> list[float]:
        return [number for each in self.origins if not each.is_result for number in each.numbers]

    def _workings(self) -> Iterator[tuple[str, float]]:
        found = [number for each in self.origins if each.is_result for number in each.numbers]
        asked, found = self._asked[:_MOST_OPERANDS], found[:_MOST_OPERANDS]
        for a in asked:
            yield from ((f"{a:g} × {factor}", a * factor) for factor in _FACTORS)
            yield from ((f"{a:g} ÷ {factor}", a / factor) for factor in _FACTORS)
        for a in found:
            yield from ((f"{a:g} ÷ 2", a / 2), (f"{a:g} × 2", a * 2))
        for a, b in product((*found, *asked), asked):
            yield from ((f"{a:g} + {b:g}", a + b), (f"{a:g} − {b:g}", a - b), (f"{a:g} × {b:g}", a * b))
            yield from ((f"{b:g}% of {a:g}", a * b / 100), (f"{a:g} ÷ {b:g}", a / b if b else a))
            yield from ((f"{a:g} + {b:g}%", a * (1 + b / 100)), (f"{a:g} − {b:g}%", a * (1 - b / 100)))
        for a, b in product(found, found):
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


def _is(value: float, result: float) -> bool:
    """Exactly, or rounded to a cent. A number less itself is no working."""
    return bool(result) and abs(value - abs(result)) <= 0.005 + 1e-9
