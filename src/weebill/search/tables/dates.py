"""Dates as people write them. A date is the number YYYYMMDD, with zeros for what is not given."""

import calendar
import re
from collections.abc import Iterable

_MONTHS = {
    name.lower(): number
    for number in range(1, 13)
    for name in (calendar.month_name[number], calendar.month_name[number][:4], calendar.month_abbr[number])
}
_MONTH = rf"(?P<month>{'|'.join(sorted(_MONTHS, key=len, reverse=True))})\b\.?"
_DAY, _YEAR = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?\b", r"(?P<year>[12]\d{3})\b"
_IN_DIGITS = re.compile(
    r"(?P<first>[0-3]?\d)(?P<mark>[/.-])(?P<second>[0-3]?\d)(?P=mark)(?P<year>[12]\d{3}|\d\d)\b"
)
_FORMS = [
    _IN_DIGITS,
    *(
        re.compile(form, re.IGNORECASE)
        for form in (
            rf"{_YEAR}[-/.](?P<month>[01]?\d)[-/.](?P<day>[0-3]?\d)(?!\d)",
            rf"{_DAY}-{_MONTH}-(?P<year>[12]\d{{3}}|\d\d)\b",
            rf"{_MONTH}-(?P<year>\d\d)\b(?!-)",  # as Excel saves a month
            rf"(?P<month>[01]?\d)/{_YEAR}",
            rf"{_DAY}\.?(?: of)? {_MONTH}(?:,? {_YEAR})?",
            rf"{_MONTH} {_DAY}(?:,? {_YEAR})?",
            rf"{_MONTH}(?:(?:,| of)?[ -]{_YEAR})?",
            rf"{_YEAR}-(?P<month>[01]\d)\b",
        )
    ),
]
_WEEKDAY = re.compile(rf"(?:{'|'.join([*calendar.day_name, *calendar.day_abbr])})\b\.?,? ", re.IGNORECASE)
_TIME_OR_REMARK = re.compile(r"(?:[T ,]{1,2}\d{1,2}:\d\d[\d:.+ APMZapmUTC-]*|\s*[(\[].*|[*†])?", re.DOTALL)
_PART_OF_YEAR = re.compile(
    rf"(?:(?P<letter>[QH])(?P<digit>[1-4])|(?P<ordinal>\w{{3,6}}) (?P<name>quarter|half))\b"
    rf"(?:(?: of)? {_YEAR})?",
    re.IGNORECASE,
)
_LAST_YEAR_OF_2000S = 68  # as POSIX reads two digits

YEAR, MONTH = 10_000, 100


def read_date(text: str, day_first: bool) -> int | None:
    """None unless all the text is one date, perhaps with a weekday and a time."""
    weekday = _WEEKDAY.match(text)
    found = _date_at(text, weekday.end() if weekday else 0, day_first)
    return found[0] if found and _TIME_OR_REMARK.fullmatch(text, found[1]) else None


def period_at(text: str, start: int, day_first: bool) -> tuple[int, int, int] | None:
    """The first and last date of a period that is named here, and where its name ends."""
    if part := _PART_OF_YEAR.match(text, start):
        from number_parser import parse_ordinal  # Indexing can do without it.

        months, place = (
            3 if (part["letter"] or part["name"])[0] in "Qq" else 6,
            part["digit"] or part["ordinal"],
        )
        number = int(place[0]) if place[0] in "1234" else parse_ordinal(place, "en") or 0
        if 0 < number * months <= 12:
            last = int(part["year"] or 0) * YEAR + number * months * MONTH
            return last - (months - 1) * MONTH, last + MONTH - 1, part.end()
    if found := _date_at(text, start, day_first):
        date, end = found
        return date, date if date % MONTH else date + MONTH - 1, end
    return None


def is_day_first(texts: Iterable[str]) -> bool | None:
    """How to read 03/04/2024 among these texts. None if they leave it open."""
    dates = [found for text in texts if (found := _IN_DIGITS.match(text))]
    votes = sum((int(each["first"]) > 12) - (int(each["second"]) > 12) for each in dates)
    if votes:
        return votes > 0
    return all(each["mark"] == "." or int(each["first"]) == int(each["second"]) for each in dates) or None


def written_date(date: int) -> str:
    """`5 March 2024`, `March 2024`, `2024`."""
    parts = date % MONTH, calendar.month_name[date % YEAR // MONTH], date // YEAR
    return " ".join(str(part) for part in parts if part)


def _date_at(text: str, start: int, day_first: bool) -> tuple[int, int] | None:
    for form in _FORMS:
        if not (found := form.match(text, start)):
            continue
        parts = found.groupdict()
        if form is _IN_DIGITS:
            day, month = int(parts["first"]), int(parts["second"])
            day, month = (day, month) if day > 12 or (day_first and month <= 12) else (month, day)
        else:
            name = parts["month"].casefold()
            day, month = int(parts.get("day") or 0), int(name) if name.isdigit() else _MONTHS.get(name, 0)
        year = int(parts["year"] or 0)
        if len(parts["year"] or "") == 2:
            year += 2000 if year <= _LAST_YEAR_OF_2000S else 1900
        if 1 <= month <= 12 and day <= 31:
            return year * YEAR + month * MONTH + day, found.end()
    return None
