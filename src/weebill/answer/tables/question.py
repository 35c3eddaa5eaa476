"""A question's words, and the numbers, dates and cells that they name."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate

from number_parser import parse_ordinal

from weebill.search.tables.database import Cell, Database
from weebill.search.tables.dates import period_at
from weebill.search.tables.numbers import Number, read_number
from weebill.search.tables.store import cell_key
from weebill.search.words import STOP_WORDS, terms

MOST_WORDS = 40
_LONGEST_MENTION, _SHORTEST_BEGINNING, _LONGEST_WORD = 12, 5, 100
# What has a digit or an @ stays whole, so that a part of INV-2025-0317 never matches its neighbour.
_WORD = re.compile(
    r"[12]\d{3}(?=[-–][12]\d{3}(?![\w-]))|[\w.+-]{1,64}@\w+(?:[.-]\w+)*"
    r"|(?=[\w./:-]{0,40}\d)\w+(?:(?:[-./:]|(?<=\d)[,'’](?=\d))\w+)*|\w+(?:['’]\w+)?"
)
_BEFORE_NUMBER = re.compile(r"(?:(?<!\S)[-−])?[$€£¥₹]?(?:(?<!\w)\.)?$")


class Mention:
    """Words that are the whole of some cells of one column, or a part of them."""

    def __init__(self, words: range, is_whole: bool) -> None:
        self.words, self.is_whole = words, is_whole
        self.cells: list[Cell] = []
        self.likeness = 0.0
        self.is_guess = False


class Question:
    def __init__(self, text: str) -> None:
        self.text = text
        self._found = [each for each in _WORD.finditer(text) if len(each[0]) <= _LONGEST_WORD]
        self.words = [each[0] for each in self._found]
        self.starts = [each.start() for each in self._found]
        self.spoken = [
            "not" if word.lower().endswith(("n't", "n’t")) else word.lower() for word in self.words
        ]
        """As the network reads them."""
        self.terms = [terms(word.replace("_", " ")) for word in self.words]
        self.content = [at for at, word in enumerate(self.words) if word.lower() not in STOP_WORDS]

    @cached_property
    def numbers(self) -> dict[range, Number]:
        """Without those that are part of a date."""
        dated = {at for words in self.periods(True) for at in words}
        return {words: number for words, number in self._numbers() if words.start not in dated}

    def periods(self, day_first: bool) -> dict[range, tuple[int, int]]:
        found: dict[range, tuple[int, int]] = {}
        for at, word in enumerate(self._found):
            if not any(at in words for words in found) and (
                period := period_at(self.text, word.start(), day_first)
            ):
                stop = sum(each.start() < period[2] for each in self._found)
                if self._found[stop - 1].end() <= period[2]:
                    found[range(at, stop)] = period[:2]
        return found

    def mentions(self, database: Database) -> list[Mention]:
        keys, spans = [cell_key(word) for word in self.words], dict[str, list[range]]()
        for start in range(len(keys)):
            for length, key in enumerate(accumulate(keys[start : start + _LONGEST_MENTION]), 1):
                spans.setdefault(key, []).append(range(start, start + length))
        for at in self.content:  # The stemmer leaves the plural of an abbreviation.
            if len(keys[at]) > 2 and keys[at].endswith("s") and self.terms[at] == [keys[at]]:
                spans.setdefault(keys[at][:-1], []).append(range(at, at + 1))
        beginnings = {_beginning(self.terms[at]) for at in self.content if self.terms[at]}
        mentions: dict[tuple[object, int, range, bool], Mention] = {}
        for cell in database.cells(list(spans), sorted(beginnings)):
            whole = [(words, 1.0, True) for words in spans.get(cell.key, ())]
            for words, likeness, is_whole in [*whole, *self._parts_of(cell)]:
                mention = mentions.setdefault(
                    (cell.table, cell.position, words, is_whole), Mention(words, is_whole)
                )
                mention.cells += [cell] * (mention.cells[-1:] != [cell])
                mention.likeness = max(mention.likeness, likeness)
        for (table, position, words, is_whole), mention in mentions.items():
            if is_whole and (wider := mentions.get((table, position, words, False))):
                wider.cells += [cell for cell in mention.cells if cell not in wider.cells]
        return _longest(list(mentions.values()))

    def _numbers(self) -> Iterator[tuple[range, Number]]:
        for at, word in enumerate(self._found):
            before = _BEFORE_NUMBER.search(self.text[max(word.start() - 4, 0) : word.start()])
            text = (before[0] if before else "") + word[0]
            number = read_number(text) or read_number(text, decimal_comma=True)
            if not number and word[0].isalpha():
                number = _spelt_number(word[0].lower())
            if number:
                scale = read_number(f"1 {''.join(self.words[at + 1 : at + 2])}")
                is_scaled = (
                    scale is not None and scale.value > 1 and not scale.unit and self.words[at + 1].isalpha()
                )
                value = number.value * scale.value if scale and is_scaled else number.value
                yield range(at, at + 1 + is_scaled), number._replace(value=value)

    def _parts_of(self, cell: Cell) -> Iterator[tuple[range, float, bool]]:
        """The longest runs of words that stand together in the cell."""
        stop = 0
        for start in self.content:
            if start < stop or not self.terms[start]:
                continue
            runs = [
                self._run(start, cell.terms, at)
                for at, term in enumerate(cell.terms)
                if _is_like(self.terms[start][0], term)
            ]
            stop, length = max(runs, default=(0, 0))
            if [term for word in self.terms[start:stop] for term in word] == list(cell.terms):
                yield range(start, stop), 1.0, True  # "Cats" is all of "Cat".
            elif length and not self._names_another(range(start, stop), cell):
                yield range(start, stop), length / (len(cell.terms) + 1), False

    def _names_another(self, words: range, cell: Cell) -> bool:
        """Quinn Haddad is not Zoe Haddad."""
        first, last = self.terms[words.start][0], self.terms[words.stop - 1][-1:]
        sides = {
            words.start - 1: not _is_like(first, cell.terms[0]),
            words.stop: not _is_like("".join(last), cell.terms[-1]),
        }
        return any(
            goes_on
            and at > 0
            and at in self.content
            and self.words[at][:2].istitle()
            and self._are_adjacent(min(at, words.stop - 1))
            for at, goes_on in sides.items()
        )

    def _are_adjacent(self, at: int) -> bool:
        """Whether only a space follows this word."""
        return self.text[self._found[at].end() : self._found[at + 1].start()] == " "

    def _run(self, start: int, cell: Sequence[str], first: int) -> tuple[int, int]:
        """Where the run ends in the question, and how many of the cell's terms it has."""
        best, at = (0, 0), first
        for word in range(start, len(self.words)):
            own = self.terms[word]
            if len(own) > len(cell) - at or not all(map(_is_like, own, cell[at:])):
                break
            at += len(own)
            best = (word + 1, at - first) if word in self.content else best
        return best


@lru_cache(maxsize=10_000)
def _spelt_number(word: str) -> Number | None:
    """`three` or `third`."""
    value = parse_ordinal(word, "en")
    return Number(value) if value and value < 100 else None


def _beginning(word: Sequence[str]) -> str:
    is_long = len(word) == 1 and word[0].isalpha() and len(word[0]) >= _SHORTEST_BEGINNING
    return word[0][:_SHORTEST_BEGINNING] if is_long else f"{' '.join(word)} "


def _is_like(one: str, other: str) -> bool:
    """`german` is like `germani`."""
    if one == other or one[:_SHORTEST_BEGINNING] != other[:_SHORTEST_BEGINNING]:
        return one == other
    return (one + other).isalpha() and abs(len(one) - len(other)) <= 2 and (one in other or other in one)


def _longest(mentions: Sequence[Mention]) -> list[Mention]:
    """In one column, words that are a part of a longer mention are no mention of their own."""

    def is_redundant(one: Mention, other: Mention) -> bool:
        if one.cells[0][:2] != other.cells[0][:2] or not set(one.words) <= set(other.words):
            return False
        is_same = other.is_whole and not one.is_whole and len(one.cells) == len(other.cells)
        return one.words != other.words or is_same

    return [each for each in mentions if not any(is_redundant(each, other) for other in mentions)]
