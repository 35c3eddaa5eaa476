"""What the commonest templates of the English Wikipedia say. Any other template says nothing here."""

import re
from collections.abc import Callable, Mapping
from itertools import takewhile

Arguments = Mapping[str, str]
"""As text, by name. The unnamed ones are `1`, `2` and so on."""
Meaning = Callable[[Arguments], str]

_MONTHS = "January February March April May June July August September October November December"
_RANGE_WORDS = {"-": "–", "–": "–", "x": " × ", "×": " × ", "+/-": " ± ", "to(-)": " to ", "and(-)": " and "}
_RANGE_WORDS |= {word: f" {word} " for word in ("to", "and", "or", "by")}
_UNITS = {"km2": "km²", "m2": "m²", "m3": "m³", "km3": "km³", "sqkm": "km²", "sqmi": "sq mi", "sqft": "sq ft"}
_UNITS |= {"C": "°C", "F": "°F", "cuft": "cu ft"}
_SCALES = {"3": "thousand", "6": "million", "9": "billion", "12": "trillion"}
_SCALED_UNIT = re.compile(r"e(3|6|9|12)(.+)")
_NUMBER = re.compile(r"[-−+]?[\d.,]{0,40}\d[\d+/]{0,40}")


def meaning_of(name: str) -> Meaning | None:
    """`name` is in lower case, with single spaces."""
    return _MEANINGS.get(name) or (_first if name.startswith("lang-") else None)


def _unnamed(arguments: Arguments) -> list[str]:
    return [value for name, value in arguments.items() if name.isdigit() and value]


def _first(arguments: Arguments) -> str:
    return arguments.get("1") or arguments.get("text") or arguments.get("quote", "")


def _last(arguments: Arguments) -> str:
    return "".join(_unnamed(arguments)[-1:])


def _fixed(pattern: str) -> Meaning:
    """`{}` stands for the first argument."""
    return lambda arguments: pattern.format(_first(arguments))


def _joined(gap: str) -> Meaning:
    return lambda arguments: gap.join(_unnamed(arguments))


def _date(arguments: Arguments) -> str:
    """Year, month and day. A date of death is followed by the date of birth."""
    parts = [arguments.get(position, "") for position in "123"]
    numbers = [part.lstrip("0") for part in takewhile(str.isdecimal, parts)]
    months = {str(number): month for number, month in enumerate(_MONTHS.split(), 1)}
    if not numbers or (len(numbers) > 1 and numbers[1] not in months):
        return parts[0]
    if len(numbers) == 1:
        return " ".join(filter(None, (parts[2], parts[1], parts[0])))  # The month may be a word.
    year, month, *day = numbers
    if day and not arguments.get("df", "").lower().startswith("y"):
        return f"{months[month]} {day[0]}, {year}"
    return " ".join([*day, months[month], year])


def _as_of(arguments: Arguments) -> str:
    opening = "since" if arguments.get("since") else "as of"
    words = f"{opening if arguments.get('lc') else opening.capitalize()} {_date({'df': 'y', **arguments})}"
    return arguments.get("alt") or words


def _measure(arguments: Arguments) -> str:
    """The quantity as the author gave it, without its conversion: `5 to 10 km`, `6 ft 2 in`."""
    parts, text = _unnamed(arguments), ""
    while len(parts) > 1 and (not text or _NUMBER.fullmatch(parts[0])):
        number, word, *parts = parts
        text += number + (_RANGE_WORDS.get(word) or f" {_unit(word)} ")
    return text.strip()


def _unit(code: str) -> str:
    scaled = _SCALED_UNIT.fullmatch(code)
    return f"{_SCALES[scaled[1]]} {_unit(scaled[2])}" if scaled else _UNITS.get(code, code)


def _value(arguments: Arguments) -> str:
    power = f"×10^{arguments['e']}" if arguments.get("e") else ""
    return f"{_first(arguments)}{power} {arguments.get('u') or arguments.get('ul', '')}".strip()


def _fraction(arguments: Arguments) -> str:
    parts = _unnamed(arguments)
    return " ".join([*parts[:-2], "/".join(["1", *parts][-2:])]) if parts else "/"


def _ship(prefix: str) -> Meaning:
    return lambda arguments: f"{prefix} {_first(arguments)}"


def _marriage(arguments: Arguments) -> str:
    years = "–".join(_unnamed(arguments)[1:3])
    return f"{_first(arguments)} (married {years})" if years else _first(arguments)


_NAMES_BY_MEANING: dict[str, Meaning] = {
    "nowrap|nobr|small|smaller|big|larger|nobold|noitalic|sc|smallcaps|em|strong|var|mvar|math|code|mono|abbr"
    "|tooltip|vanchor|ill|interlanguage link|flag|flagu|flagcountry|nts|formatnum|url|nihongo|sic|proper name"
    "|keypress|key press|center|oldstyledate|birth year and age|death year and age": _first,
    "lang|langx|transl|transliteration|native name|script|resize|longitem": _last,
    "quote|blockquote|cquote|quotation|plainlist|plain list|flatlist|flat list": _fixed("\n{}\n"),
    "columns-list|div col|colbegin": lambda arguments: _last(arguments) if "\n" in _last(arguments) else "",
    "hlist|ubl|ubil|unbulleted list|vunblist|bulleted list|collapsible list": _joined(", "),
    "chem|chem2|linktext": _joined(""),
    "sortname": lambda arguments: " ".join(_unnamed(arguments)[:2]),
    "birth date|birth date and age|bda|dob|death date|death date and age|dda|start date|start date and age"
    "|end date|end date and age|film date|dts|date|birth-date|death-date|start-date|end-date": _date,
    "as of": _as_of,
    "convert|cvt": _measure,
    "val": _value,
    "frac|sfrac|fraction": _fraction,
    "marriage": _marriage,
    "circa|c.": _fixed("c. {}"),
    "us$|usd": _fixed("US${}"),
    "angbr": _fixed("⟨{}⟩"),
    "e": _fixed("×10^{}"),
    "nbsp|spaces|thinsp|sp": _fixed(" "),
    "snd|spnd|spaced ndash|spaced en dash": _fixed(" – "),
    "ndash|en dash": _fixed("–"),
    "mdash|mdashb|em dash": _fixed("—"),
    "·|•|dot": _fixed(", "),
    "'s": _fixed("'s"),
    "'": _fixed("'"),
    "=": _fixed("="),
    **{prefix.lower(): _ship(prefix) for prefix in ("USS", "HMS", "HMAS", "RMS", "SS", "MV")},
}
_MEANINGS = {name: meaning for names, meaning in _NAMES_BY_MEANING.items() for name in names.split("|")}
