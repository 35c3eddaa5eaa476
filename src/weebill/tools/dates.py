"""The days and times of day that a text names."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta

from weebill.kernel.toolset import ToolSpec

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_OFFSETS = {"yesterday": -1, "today": 0, "tonight": 0, "tomorrow": 1}

_MONTH = rf"(?P<month>(?a:{'|'.join(_MONTHS)}))(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b\.?"
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b", r"(?:,? (?P<year>\d{4})\b)?"
_WRITTEN = (
    re.compile(rf"\b{_DAY}(?: of)? {_MONTH}{_YEAR}", re.I),
    re.compile(rf"\b{_MONTH} (?:the )?{_DAY}{_YEAR}", re.I),
    re.compile(r"\b(?P<year>\d{4})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)(?!\d)"),
    re.compile(r"\b(?P<day>\d\d?)[-/.](?P<month>\d\d?)[-/.](?P<year>\d{4})\b"),
    re.compile(r"\b(?P<month>\d\d?)[-/.](?P<day>\d\d?)[-/.](?P<year>\d{4})\b"),
)
_RELATIVE = re.compile(rf"\b(last )?({'|'.join((*_OFFSETS, *_WEEKDAYS))})\b", re.I | re.A)
_CLOCK = re.compile(
    r"(?<![\d:.])(?P<hour>\d\d?)(?:(?::|\.(?=\d\d ?[ap]))(?P<minute>\d\d)(?::\d\d)?|(?= ?[ap]\.?m\b))"
    r"(?: ?(?P<half>[ap])\.?m\b)?|\b(?:(?P<noon>noon|midday)|midnight)\b",
    re.I,
)
# Forms that are a date or a time only if the user meant one: "the 2nd" may be an item, and "1/2" a half.
_DAYS_BEFORE = re.compile(
    rf"\b(\d\d?)(?:st|nd|rd|th)? ?(?:[-–]|to|until|and) ?(?:the )?{_WRITTEN[0].pattern}", re.I
)
_DAYS_AFTER = re.compile(rf"{_WRITTEN[1].pattern} ?(?:[-–]|to|until|and) ?(\d\d?)(?!\d)", re.I)
_ORDINAL = re.compile(r"\b(\d\d?)(?:st|nd|rd|th)\b(?!(?: of)? " + _MONTH + ")", re.I)
_SHORT_DATE = re.compile(r"(?<![\d/.])(\d\d?)[/.](\d\d?)(?:[/.](\d\d))?(?![/.]?\d)")
_SHORT_WEEKDAY = re.compile(r"\b(mon|tue|wed|thu|fri|sat|sun)(?:s|rs?)?\b", re.I)
_LOOSE_CLOCK = re.compile(r"(?<![\d:.])(\d\d?)(?:[.h]?(\d\d))?(?![:.]?\d)")
_PART_HOUR = re.compile(r"\b(half|quarter|\d\d?) (?:(past )|(to ))?(\d\d?)\b", re.I)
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
        years = [int(found["year"])] if found["year"] else range(today.year - 1, today.year + 2)
        with suppress(ValueError):
            days = [date(year, _month_of(found), int(found["day"])) for year in years]
            yield NamedDay(found[0], min(days, key=lambda day: abs(day - today)), not found["year"])
    for found in _RELATIVE.finditer(text):
        word = found[2].lower()
        if (offset := _OFFSETS.get(word)) is None:
            ahead = (_WEEKDAYS.index(word) - today.weekday()) % 7
            offset = ahead - 7 if found[1] else ahead or 7
        yield NamedDay(found[0], today + timedelta(offset), True)


def with_days(request: str, tools: Sequence[ToolSpec], today: date) -> str:
    """The model has no calendar, so code says which day "tomorrow" is."""
    dated = [tool for tool in tools if takes_a_date(tool)]
    notes = day_notes(request, today, any(tool.side_effects for tool in dated)) if dated else []
    return f"{request} ({'; '.join(notes)})" if notes else request


def day_notes(text: str, today: date, may_book: bool) -> list[str]:
    """Which days the words mean. Where a tool `may_book`, the next such date comes before a past one."""
    notes = {}
    for named in (each for each in days_in(text, today) if each.depends_on_today):
        words = named.words.removesuffix(".")
        notes[words] = f"{words} is {named.day}"
        if may_book and named.day < today and not _RELATIVE.fullmatch(words):
            notes[words] = f"{words} is {named.day.replace(year=named.day.year + 1)}, or was {named.day}"
    return list(notes.values())


def may_name_day(text: str, day: date, today: date) -> bool:
    """Whether a request can be read as this day. With no year, the last such day and the next both fit."""
    in_digits = {
        (int(month), int(number), 2000 + int(year) if year else None)
        for first, second, year in _SHORT_DATE.findall(text)
        for month, number in ((first, second), (second, first))
    }
    if (day.month, day.day, day.year) in in_digits:
        return True
    yearless = {(month, number) for month, number, year in in_digits if year is None}
    for found in (each for pattern in _WRITTEN[:2] for each in pattern.finditer(text) if not each["year"]):
        yearless.add((_month_of(found), int(found["day"])))
    for pattern, other in ((_DAYS_BEFORE, 1), (_DAYS_AFTER, _DAYS_AFTER.groups)):
        for found in pattern.finditer(text):
            if not found["year"]:
                yearless.add((_month_of(found), int(found[other])))
            elif (_month_of(found), int(found[other]), int(found["year"])) == (day.month, day.day, day.year):
                return True
    ahead = (day - today).days
    alone = [int(found[1]) for found in _ORDINAL.finditer(_WRITTEN[1].sub(" ", text))]
    weekdays = [each.lower() for each in _SHORT_WEEKDAY.findall(text)]
    return (
        ((day.month, day.day) in yearless and abs(ahead) <= 366)
        or (day.day in alone and abs(ahead) <= 31)
        or (_WEEKDAYS[day.weekday()][:3] in weekdays and 0 <= ahead <= 14)
    )


def may_name_time(text: str, minutes: int) -> bool:
    """Whether a request can be read as this time. "At 3" leaves open which half of the day is meant."""
    open_ended = [each for words, each in times_in(text) if re.fullmatch(r"[1-9]:\d\d|1[012]:\d\d", words)]
    rest = _CLOCK.sub(" ", text)
    for pattern in _WRITTEN:
        rest = pattern.sub(" ", rest)
    for part, is_past, is_to, hour in _PART_HOUR.findall(text):
        if is_past or is_to or part.lower() == "half":
            step = {"half": 30, "quarter": 15}.get(part.lower()) or int(part)
            open_ended.append(int(hour) * 60 + (-step if is_to else step))
    open_ended += [int(hour) * 60 + int(minute or 0) for hour, minute in _LOOSE_CLOCK.findall(rest)]
    return any(
        each == minutes or (each < HALF_A_DAY + 60 and (each - minutes) % HALF_A_DAY == 0)
        for each in open_ended
    )


def times_in(text: str) -> Iterator[tuple[str, int]]:
    """Each time of day as it is written, and in minutes since midnight."""
    for found in _CLOCK.finditer(text):
        minutes = HALF_A_DAY if found["noon"] else int(found["hour"] or 0) * 60 + int(found["minute"] or 0)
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


def _month_of(found: re.Match[str]) -> int:
    return int(found["month"]) if found["month"].isdigit() else _MONTHS.index(found["month"].lower()) + 1
