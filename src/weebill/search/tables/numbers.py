"""Numbers as people write them: `$1,200.50`, `1.200,50 €`, `(300)`, `12%`, `3.5 km`, `2:28:17`."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹₩₽₺₪]|(?:USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|SEK|NOK|DKK|PLN|CNY) ?)"
_NUMBER = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+−–] ?)?(?P<currency>{_CURRENCY})?\s{{0,20}}"
    r"(?:(?P<late_sign>[-−])|(?P<late_open>\())?"
    r"(?P<digits>\d{1,3}(?:[ '’\xa0\u202f]\d{3}(?!\d))+(?:[.,]\d+)?|\d+(?:[.,]\d+)*|\.\d+)"
    r"(?P<exponent>[eE][-+]?\d{1,2}\b)?(?P<rest>.{0,60})",
    re.DOTALL,
)
_REST = re.compile(
    r"(?:st|nd|rd|th)?\s?(?P<scale>(?:[kK]|M|bn|thousand|million|billion)\b)?\s?"
    r"(?P<unit>[%$€£¥₹₩₽₺₪]|°?[^\W\d_]{1,12}[²³23]?(?:/[^\W\d_]{1,4}[²³23]?)?\.?)?"
    r"(?P<close>\))?(?P<minus>-)?[*†.]?(?:\s*[(\[].*)?",
    re.DOTALL,
)
_SCALES = {"k": 1e3, "K": 1e3, "thousand": 1e3, "M": 1e6, "million": 1e6, "bn": 1e9, "billion": 1e9}
_CLOCK = re.compile(r"\+?(?:(\d{1,3}):)?(\d{1,3}):([0-5]\d(?:\.\d+)?)")
_WITH_POINT = re.compile(r"(?:\d*|[1-9]\d{0,2}(?:,\d{2,3})*,\d{3})(?:\.\d+)?")
_SWAP_MARKS = str.maketrans(".,", ",.")
_GAPS = str.maketrans("", "", " '’\xa0\u202f")
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(ord("！"), ord("９") + 1)}
_MOST_DIGITS = 24


class Number(NamedTuple):
    value: float
    unit: str = ""
    """A currency, `%` or a measure. It is `:` for a time such as 2:28, which counts in its last part."""


def read_number(text: str, decimal_comma: bool = False) -> Number | None:
    """None unless all the text is one number, perhaps with a remark in brackets."""
    if text.isascii() and text.isdigit():
        return Number(float(text)) if len(text) <= _MOST_DIGITS else None
    if clock := _CLOCK.fullmatch(text):
        return Number(int(clock[1] or 0) * 3600 + int(clock[2]) * 60 + float(clock[3]), ":")
    found = _NUMBER.fullmatch(text if text.isascii() else text.translate(_FULL_WIDTH))
    rest = found and _REST.fullmatch(found["rest"])
    if not found or not rest or (digits := _plain(found["digits"], decimal_comma)) is None:
        return None
    scale, unit = _SCALES.get(rest["scale"], 1), (found["currency"] or rest["unit"] or "").strip()
    if found["currency"] and rest["unit"] == "m":
        scale = _SCALES["M"]
    sign = (found["sign"] or "+")[0]
    is_bracketed = (found["open"] or found["late_open"]) and rest["close"]
    is_negative = sign != "+" or found["late_sign"] or rest["minus"] or is_bracketed
    value = float(digits + (found["exponent"] or "")) * scale
    return Number(-value if is_negative else value, unit)


def comma_votes(texts: Iterable[str]) -> int:
    """How many more of the texts need a decimal comma than need a decimal point."""
    digits = [found["digits"] for text in texts if (found := _NUMBER.fullmatch(text))]
    votes = sum((_plain(each, False) is None) - (_plain(each, True) is None) for each in digits)
    # No format writes both 850 and 1.200 for decimals: it would be 850.000, or else 1.2.
    is_padded = any(each[-4:-3] == "." and each.endswith("0") for each in digits)
    return votes or int(is_padded and any(each.isdigit() and each != "0" for each in digits))


def _plain(digits: str, decimal_comma: bool) -> str | None:
    digits = digits.translate(_GAPS)
    digits = digits.translate(_SWAP_MARKS) if decimal_comma else digits
    return digits.replace(",", "") if len(digits) <= _MOST_DIGITS and _WITH_POINT.fullmatch(digits) else None
