"""The date or the amounts in a few words of a source."""

import calendar
import re
from dataclasses import dataclass
from decimal import Decimal

from weebill.search.words import terms

_MONTHS = [name.lower() for name in calendar.month_abbr[1:]]
_ISO_DATE = re.compile(r"\b(\d{4})-(\d\d)-(\d\d)\b")
_YEAR_BC = re.compile(r"\b(\d{1,4}) ?B\.?C")
_YEAR = re.compile(r"(?<![\d,])\d{3,4}(?!\d|,\d)")
_MONTH = "|".join([*calendar.month_name[1:], "Sept", *_MONTHS])
_MONTH_AND_DAY = re.compile(
    rf"(?:\b(\d\d?)(?:st|nd|rd|th)? (?:of )?)?\b({_MONTH})\b\.?(?: (\d\d?)(?!\d))?", re.I | re.A
)
_MAGNITUDES = {"thousand": 3, "million": 6, "billion": 9, "trillion": 12}
_AMOUNT = re.compile(
    r"(?P<sign>(?<!\w)[-−])?(?P<currency>[$€£¥])?(?<![\w.,:/])(?P<digits>\d{1,3}(?:,\d{3})+|\d+)(?P<fraction>\.\d+)?"
    rf"(?![.,:/]?\d)(?: (?P<magnitude>{'|'.join(_MAGNITUDES)})\b)?(?P<unit>[ -]?(?:%|[^\W\d]+\d?(?:/\w+)?))?"
)


@dataclass(frozen=True)
class Amount:
    number: Decimal
    currency: str
    suffix: str

    @property
    def unit(self) -> frozenset[str]:
        """Amounts whose units differ are never compared. `$5M` and `$5` have different ones."""
        name = self.currency + (" ".join(terms(self.suffix)) or self.suffix.strip())
        return frozenset(filter(None, [name]))

    def written(self, number: Decimal) -> str:
        return f"{self.currency}{number:,f}{self.suffix}"


def date_in(text: str) -> tuple[int, ...]:
    """The year, month and day, as far as they are certain. Of `03/04/2024`, that is the year."""
    if found := _ISO_DATE.search(text):
        return tuple(map(int, found.groups()))
    if found := _YEAR_BC.search(text):
        return (-int(found[1]),)
    if not (year := _YEAR.search(text)):
        return ()
    if not (found := _MONTH_AND_DAY.search(text, 0, year.start())):
        return (int(year[0]),)
    month = _MONTHS.index(found[2][:3].lower()) + 1
    return int(year[0]), month, *map(int, filter(None, [found[1] or found[3]]))


def amounts_in(text: str) -> list[Amount]:
    """`8,848 m (29,029 ft)` has two."""
    from number_parser import parse  # It is slow to import.

    amounts = []
    for found in _AMOUNT.finditer(text if any(map(str.isdigit, text)) else parse(text, "en")):
        number = Decimal(
            "-" * bool(found["sign"]) + found["digits"].replace(",", "") + (found["fraction"] or "")
        )
        number *= 10 ** _MAGNITUDES.get(found["magnitude"], 0)
        amounts.append(Amount(number, found["currency"] or "", found["unit"] or ""))
    return amounts
