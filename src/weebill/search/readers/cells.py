"""A spreadsheet cell's value as people see it: `12.5%`, `$1,200.00`, `00042`, `2024-03-05`."""

import math
import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache

_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|[#0?]+(?:[,.][#0?]*)*|.')
_DATE_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|\\.|d+|m+|y+|.', re.I)
_DATE_FIELDS = {"dd": "%d", "ddd": "%a", "dddd": "%A", "mm": "%m", "mmm": "%b", "mmmm": "%B"}
_WIDE = Context(prec=400, rounding=ROUND_HALF_UP)


def shown(value: object, number_format: str | None = None) -> str:
    number_format = number_format or "General"
    match value:
        case None:
            return ""
        case bool():
            return "TRUE" if value else "FALSE"
        case int() | float():
            return _number(value, number_format)
        case datetime() if value.time() != time() and "h" in number_format.lower():
            return f"{_date(value, 'General')} {_time(value.time())}"
        case date():
            return _date(value, number_format)
        case time():
            return _time(value)
        case timedelta():
            minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
            return f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(value).strip()


def _time(value: time) -> str:
    return f"{value:%H:%M:%S}" if value.second else f"{value:%H:%M}"


def _date(value: date, number_format: str) -> str:
    """A date in digits alone looks different in each country, so it is given year first."""
    if "mmm" not in number_format.lower() or "h" in number_format.lower():
        return value.isoformat()[:10]
    parts = []
    for token in _DATE_TOKEN.findall(number_format.partition(";")[0]):
        if (code := token.lower()[:4]) in _DATE_FIELDS:
            parts.append(value.strftime(_DATE_FIELDS[code]))
        else:
            numbers = {"d": value.day, "m": value.month, "y": value.year}
            parts.append(str(numbers.get(code[0], _literal(token))))
    return "".join(parts).strip()


def _number(value: float, number_format: str) -> str:
    # 15 digits are what a spreadsheet keeps, and they hide binary noise such as 0.30000000000000004.
    general = str(value) if isinstance(value, int) else f"{value:.15g}"
    layout = _layout(number_format)
    if layout is None or not math.isfinite(value):
        return general
    before, digits, after, is_percentage = layout
    whole, _, fraction = digits.rstrip(",").partition(".")
    # Each comma after the digits shows the number in thousands.
    exponent = 2 * is_percentage - 3 * (len(digits) - len(digits.rstrip(",")))
    amount = abs(Decimal(general)).scaleb(exponent).quantize(Decimal(1).scaleb(-len(fraction)), context=_WIDE)
    integer, _, decimals = format(amount, ",f" if "," in whole else "f").partition(".")
    decimals = decimals.rstrip("0").ljust(fraction.count("0"), "0")
    text = integer.zfill(whole.count("0")) + (f".{decimals}" if decimals else "")
    return f"{'-' * (value < 0 and amount != 0)}{before}{text}{after}".strip()


@lru_cache(maxsize=256)
def _layout(number_format: str) -> tuple[str, str, str, bool] | None:
    """The text before the digits, their pattern, the text after, and whether they are hundredths.

    None for fractions and exponents. A quoted percent sign is only text.
    """
    tokens = _TOKEN.findall(number_format.partition(";")[0])
    places = [place for place, token in enumerate(tokens) if token[0] in "#0?"]
    if len(places) != 1 or any(token.startswith(("[<", "[>", "[=")) for token in tokens):
        return None
    before, after = ("".join(map(_literal, each)) for each in (tokens[: places[0]], tokens[places[0] + 1 :]))
    return before.lstrip(), tokens[places[0]], after, "%" in tokens


def _literal(token: str) -> str:
    if token.startswith("[$"):  # A currency sign with its locale: [$€-407].
        return token[2:-1].partition("-")[0]
    return "" if token[0] in "[_*" else token.removeprefix("\\").strip('"')
