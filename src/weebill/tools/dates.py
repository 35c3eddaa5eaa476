"""The days and times of day that a text names."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta

from weebill.kernel.toolset import ToolSpec

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_OFFSETS = {"yesterday": -1, "today": 0, "tonight": 0, "tomorrow": 1}

_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b\.?"
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b", r"(?:,? (?P<year>\d{4})\b)?"
_WRITTEN = (
    re.compile(rf"\b{_DAY}(?: of)? {_MONTH}{_YEAR}", re.I),
    re.compile(rf"\b{_MONTH} (?:the )?{_DAY}{_YEAR}", re.I),
    re.compile(r"\b(?P<year>\d{4})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)(?!\d)"),
    re.compile(r"\b(?P<day>\d\d?)[-/.](?P<month>\d\d?)[-/.](?P<year>\d{4})\b"),
    re.compile(r"\b(?P<month>\d\d?)[-/.](?P<day>\d\d?)[-/.](?P<year>\d{4})\b"),
)
_RELATIVE = re.compile(rf"\b(last )?({'|'.join((*_OFFSETS, *_WEEKDAYS))})\b", re.I)
_CLOCK = re.compile(
    r"(?<![\d:.])(?P<hour>\d\d?)(?:(?::|\.(?=\d\d ?[ap]))(?P<minute>\d\d)(?::\d\d)?|(?= ?[ap]\.?m\b))"
    r"(?: ?(?P<half>[ap])\.?m\b)?|\b(?P<noon>noon|midday)\b",
    re.I,
)
_DATE_PARAMETER = re.compile(r"(?<![a-z])date(?:time)?(?![a-z])|[a-z]Date|YYYY")
HALF_A_DAY = 12 * 60


@dataclass(frozen=True)
class NamedDay:
    words: str
    day: date
    depends_on_today: bool


def days_in(text: str, today: date) -> Iterator[NamedDay]:
    """A weekday is its next one, and a date without a year the nearest. `3/4/2027` gives both readings."""
    for found in (each for pattern in _WRITTEN for each in pattern.finditer(text)):
        month = int(found["month"]) if found["month"].isdigit() else _MONTHS.index(found["month"].lower()) + 1
        years = [int(found["year"])] if found["year"] else range(today.year - 1, today.year + 2)
        with suppress(ValueError):
            days = [date(year, month, int(found["day"])) for year in years]
            yield NamedDay(found[0], min(days, key=lambda day: abs(day - today)), not found["year"])
    for found in _RELATIVE.finditer(text):
        word = found[2].lower()
        if (offset := _OFFSETS.get(word)) is None:
            ahead = (_WEEKDAYS.index(word) - today.weekday()) % 7
            offset = ahead - 7 if found[1] else ahead or 7
        yield NamedDay(found[0], today + timedelta(offset), True)


def times_in(text: str) -> Iterator[tuple[str, int]]:
    """Each time of day as it is written, and in minutes since midnight."""
    for found in _CLOCK.finditer(text):
        minutes = HALF_A_DAY if found["noon"] else int(found["hour"]) * 60 + int(found["minute"] or 0)
        if found["half"]:
            minutes = minutes % HALF_A_DAY + HALF_A_DAY * (found["half"].lower() == "p")
        yield found[0], minutes


def today_for(instructions: str | None) -> date:
    """The clock's, unless the instructions say which day it is."""
    now = date.today()
    stated = re.search(r"\btoday\b.{0,50}|\bcurrent date\b.{0,50}", instructions or "", re.I)
    days = days_in(stated[0] if stated else "", now)
    return next((each.day for each in days if not each.depends_on_today), now)


def takes_a_date(tool: ToolSpec) -> bool:
    return any(_DATE_PARAMETER.search(f"{each.name} {each.schema}") for each in tool.parameters)
