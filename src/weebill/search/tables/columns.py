"""What each column of a table holds."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from weebill.search.readers.table import Column
from weebill.search.tables.dates import is_day_first, read_date
from weebill.search.tables.numbers import comma_votes, read_number

Kind = Literal["text", "number", "date"]

SAMPLE = 2000
"""How many different cells decide what a column holds."""
_TYPED_SHARE = 0.7
_MOST_DECIMALS = 6
_EXACT_BELOW = 10**15


class Field(NamedTuple):
    """A column with its type."""

    name: str
    unit: str | None
    """As the header gives it."""
    kind: Kind
    distinct: int
    blanks: int
    length: float
    """Of its cells, on average."""
    cell_unit: str = ""
    """As the cells give it."""
    decimals: int = 0
    low: float = 0
    high: float = 0
    day_first: bool | None = True
    """None if its dates could be read either way."""
    decimal_comma: bool = False


def has_decimal_commas(columns: Sequence[Sequence[str]]) -> bool:
    """For a column that leaves it open, as one of 1.200 and 3.500 does."""
    return sum(comma_votes(cells[:SAMPLE]) for cells in columns) > 0


def typed(column: Column, cells: Sequence[str], decimal_comma: bool) -> tuple[Field, Mapping[str, float]]:
    """The column's type, and the value of each cell that has one."""
    counts = Counter(cells)
    blanks, texts = counts.pop("", 0), list(counts)
    sample = [text for text in texts[:: len(texts) // SAMPLE + 1] if any(map(str.isalnum, text))]
    length = sum(map(len, sample)) / max(len(sample), 1)
    field = Field(column.name, column.unit, "text", len(texts), blanks, length)
    if _are_most(sum(read_date(text, True) is not None for text in sample), sample):
        day_first = is_day_first(texts)
        values: dict[str, float] = {t: date for t in texts if (date := read_date(t, bool(day_first)))}
        return _ranged(field._replace(kind="date", day_first=day_first), values)
    decimal_comma = votes > 0 if (votes := comma_votes(sample)) else decimal_comma
    if not _are_most(sum(read_number(text, decimal_comma) is not None for text in sample), sample):
        return field, {}
    values, units = {}, {}
    for text in texts:
        if number := read_number(text, decimal_comma):
            values[text] = number.value
            if number.unit:
                units[number.unit.removesuffix("s") if len(number.unit) > 3 else number.unit] = number.unit
    # 5 kg and 300 g can't be added or compared, and a float would change a card's number.
    if len(units) > 1 or any(abs(value) >= _EXACT_BELOW for value in values.values()):
        return field, {}
    decimals = max(_decimals(values[text], text, decimal_comma) for text in sample if text in values)
    field = field._replace(cell_unit="".join(units.values()), decimals=decimals, decimal_comma=decimal_comma)
    return _ranged(field._replace(kind="number"), values)


def _are_most(count: int, sample: Sequence[str]) -> bool:
    """One odd cell, such as `n/a`, never makes a column text."""
    return count > 0 and (count >= _TYPED_SHARE * len(sample) or count == len(sample) - 1 > 1)


def _ranged(field: Field, values: Mapping[str, float]) -> tuple[Field, Mapping[str, float]]:
    return field._replace(low=min(values.values()), high=max(values.values())), values


def _decimals(value: float, text: str, decimal_comma: bool) -> int:
    """As many as it has, or as are written."""
    written = re.search(r",(\d+)" if decimal_comma else r"\.(\d+)", text)
    own = f"{value:.{_MOST_DECIMALS}f}".rstrip("0").partition(".")[2]
    return min(max(len(own), len(written[1]) if written else 0), _MOST_DECIMALS)
