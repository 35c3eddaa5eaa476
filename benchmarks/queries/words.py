"""The words in which a made-up question speaks of a table's columns."""

import re
from random import Random

from benchmarks.queries.offices import DATES, NAMES, NUMBERS, WORDINGS, Column, Office
from weebill.search.tables.store import spaced_name

_STRAY = 0.1
"""How often a question is on a column or a value that the table lacks."""
_PLAIN_ADJECTIVES = {
    "oldest": "old",
    "heaviest": "heavy",
    "longest": "long",
    "largest": "big",
    "biggest": "big",
}


class Words:
    """For one question. A KeyError or an IndexError means that the table has no words for it."""

    def __init__(self, office: Office, random: Random) -> None:
        self.office, self.random, self.key = office, random, office.columns[0]
        self.kept = [each for each in office.columns if each.position is not None]
        self.noun = office.nouns[0] if random.random() < 0.6 else random.choice(office.nouns)
        self.strays = random.choice(["column", "value"]) if random.random() < _STRAY else None

    def chosen(self, wording: str) -> str:
        wording = re.sub(r"<(\w+)>", lambda found: f"({WORDINGS['loose'][found[1]]})", wording)
        return re.sub(r"\(([^()]*)\)", lambda found: self.random.choice(found[1].split("|")), wording)

    def name_of(self, column: Column) -> str:
        """Its header, or another word for it that no other header has."""
        if column.spoken:
            return column.spoken
        others = " ".join(each.header.lower() for each in self.kept if each is not column)
        own = re.sub(r" ?\(.*\)|[#%] ?", "", spaced_name(column.header)).lower() or "number"
        names = (
            [each for each in column.synonyms if each not in others] if self.random.random() < 0.35 else []
        )
        name = self.random.choice(names or [own])
        if column.position is None and any(word in others for word in name.split()):
            raise KeyError("Another column could be meant.")
        return name

    def shown_words(self, column: Column) -> dict[str, str]:
        name, kind = self.name_of(column), column.type
        words = {"c": name, "cs": re.sub(r"(?<![aeo])y$", "ie", name).removesuffix("s") + "s"}
        if kind in NAMES:
            words |= self.one_of("c_link", column.extra(0)) | self.one_of(
                "c_did", [each.split("/")[1] for each in column.extra(1)]
            )
        if kind in ("person", "company"):
            words |= {"c_person": name, "rows_by_person": "", "scope_by_person": ""} | self.one_of(
                "c_person_link", column.extra(0)
            )
        # These say nothing. A wording that has one is for such a column alone.
        alike = [
            each for each in self.kept if each.type == kind or {each.type, kind} == {"person", "company"}
        ]
        unsaid = {
            "c_only_person": kind in ("person", "company") and alike == [column],
            "c_only_date": kind == "date" and alike == [column],
            "c_year": kind == "year",
            "c_state": "status" in column.synonyms,
            "c_duration": any(each.startswith(("take/", "last/")) for each in column.extra(0)),
        }
        words |= {field: "" for field, fits in unsaid.items() if fits}
        if kind in DATES:
            dated = self.date_words(column)
            words |= {"c_date": name} | {
                f"c_{each}": dated[each] for each in ("happened", "happen") if each in dated
            }
        if kind in NUMBERS:
            measured = self.measure_words(column, True)
            words |= {"c_number": name} | self.one_of(
                "c_stock", ["in stock", "left", "on hand", "available"] * ("stock" in column.synonyms)
            )
            pairs = (
                ("c_verb", measured.get("verb")),
                ("c_verbed", measured.get("verbed")),
                ("c_count", measured.get("m_count")),
                ("c_adjective", _PLAIN_ADJECTIVES.get(measured.get("most"))),
            )
            words |= {field: word for field, word in pairs if word}
        return words

    def measure_words(self, column: Column, is_high: bool) -> dict[str, str]:
        words = {"m": (name := self.name_of(column))}
        if column.type in DATES:
            return words | self.date_words(column)
        words[
            "m_count" if column.type != "money" and name.endswith(("s", "people", "staff")) else "m_mass"
        ] = name
        if column.extra(0):
            words["verb"], words["verbed"] = self.random.choice(column.extra(0)).split("/")
        if column.type == "money" and not self.office.factors:
            words |= {"m_money": name} | self.one_of("m_main", [""] * self.is_main_money(column))
        if column.extra(1):
            words["most"], words["more"] = self.random.choice(column.extra(1)).split("/")[not is_high :: 2]
        return words

    def date_words(self, column: Column) -> dict[str, str]:
        """A star marks what a row does, where the others are done to it."""
        word = self.random.choice(column.extra(0) or ["recorded"])
        if not word.endswith("*"):
            return {"happened": word}
        return {
            "happens": word[:-1],
            "happen": word[:-1] if self.random.random() < 0.1 else re.sub(r"ed\b", "", word[:-1]),
        }

    def one_of(self, field: str, words: list[str]) -> dict[str, str]:
        return {field: self.random.choice(words)} if words else {}

    def is_main_money(self, column: Column | None) -> bool:
        return not self.office.factors and column is next(
            (each for each in self.office.columns if each.type == "money"), False
        )
