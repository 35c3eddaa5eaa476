"""The numbers and lengths of time that a text names, in the ways that people write them."""

import re
from collections.abc import Iterator
from functools import lru_cache

from number_parser import parse

# Digits within an ID, a date or a time, or after a leading zero, are no amount. A unit may follow.
_NUMERAL = re.compile(
    r"(?:(?<![\w/])(?<!\w-|\d[:.,])(?!0\d)\d+(?:[.,]\d+)*|(?<![\w.])\.\d+)(?![.,]?\d|[-:/]\d)"
)
_RANGE = re.compile(r"(?<![\w.-])([1-9][\d.]*)-(?=[1-9][\d.]*(?![\d.]|-\d))")
_TIMES = re.compile(r"\b(\d*)x(?=\d)")
_WITH_POINT = re.compile(r"(?:\d{1,3}(?:,\d{3})+|\d*)(?:\.\d+)?")
_WITH_COMMA = re.compile(r"\d{1,3}(?:\.\d{3})+(?:,\d+)?|\d+,\d\d?")
_SPACED = re.compile(r"(?<![\d.,])\d{1,3}(?:[ '’]\d{3})+(?!\d)")

# Numerals that `number_parser` does not know.
_WORDS = {"hal(?:f|ved?|ves)|twice|doubled?|couple|pair": 2, "tripled?": 3, "quarters?": 4, "dozens?": 12}
SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400, "week": 604_800}
_DURATION = re.compile(
    r"\b(?:(?P<count>\d+(?:\.\d+)?)[ -]?|(?P<half>half )(?:an? )?|(?:an?|next) )(?P<more>and a half )?"
    r"(?P<unit>(?a:sec(?:ond)?|min(?:ute)?|h(?:ou)?r|(?<=\d)h|day|week))s?(?![a-z])"
    r"(?:(?P<later> and a half)|(?<=[hrs])(?: and | )?(?P<minutes>\d\d?)(?: ?m|\b))?",
    re.I,
)


def numerals_in(text: str) -> Iterator[tuple[str, list[float]]]:
    """Each as it is written, with what it may mean: `12,50` is one number or two."""
    for found in _NUMERAL.finditer(_TIMES.sub(r"\1 ", _RANGE.sub(r"\1 to ", text))):
        words, readings = found[0], []
        if _WITH_POINT.fullmatch(words):
            readings.append(float(words.replace(",", "")))
        if _WITH_COMMA.fullmatch(words):
            readings.append(float(words.replace(".", "").replace(",", ".")))
        if not _WITH_POINT.fullmatch(words):
            readings += [float(part) for part in words.split(",") if part.count(".") < 2]
        yield words, readings


def numbers_in(text: str) -> list[float]:
    spaced = (float(re.sub(r"\D", "", found)) for found in _SPACED.findall(text))
    return [*(number for _, readings in numerals_in(text) for number in readings), *spaced]


def spoken_numbers_in(text: str) -> list[float]:
    """With those in words."""
    numbers = numbers_in(text)
    numbers += [number for number in numbers_in(with_numerals(text)) if number not in numbers]
    return numbers + [number for form, number in _WORDS.items() if re.search(rf"\b(?:{form})\b", text, re.I)]


def durations_in(text: str) -> Iterator[tuple[str, float]]:
    """Each as it is written, and in seconds."""
    for found in _DURATION.finditer(with_numerals(text)):
        unit = next(seconds for name, seconds in SECONDS.items() if name[0] == found["unit"][0].lower())
        count = 0.5 if found["half"] else float(found["count"] or 1)
        count += 0.5 * bool(found["more"] or found["later"])
        yield found[0], count * unit + 60 * int(found["minutes"] or 0) * (unit == SECONDS["hour"])


@lru_cache(maxsize=64)
def with_numerals(text: str) -> str:
    try:
        return str(parse(text, language="en"))
    except ValueError:  # It takes a sign such as ❶ for a digit.
        return text
