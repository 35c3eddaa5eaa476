"""Questions on a made-up table, each with the query that answers it, or with none."""

import re
from dataclasses import dataclass
from random import Random

from benchmarks.queries.conditions import Test
from benchmarks.queries.offices import DATES, NAMES, NUMBERS, WORDINGS, Office
from benchmarks.queries.rows import Rows

# How often each kind is asked, its operation (for the high end), and whether it shows and measures a column.
KINDS = {
    "look_up": (20, "show", "any", None),
    "stocked": (0, "show", "stock", None),
    "stocked_sum": (0, "sum", None, "stock"),
    "foreign": (5, None, "any", None),
    "list": (7, "show", "key", None),
    "show": (1, "show", "any", None),
    "count": (16, "count", None, None),
    "share_of_sum": (1, "share_of_sum", None, "number"),
    "product": (0, "product", None, None),
    "nth_row": (1.2, "highest", "key", "number"),
    "nth_group": (0.5, "highest_sum", "group", "number"),
    "group_spread": (0.8, "spread_of_sums", "group", "number"),
    "count_spread": (0.6, "spread_of_counts", "group", None),
    "share": (1.5, "share", None, None),
    "distinct": (4, "distinct", "group", None),
    "sum": (20, "sum", None, "number"),
    "mean": (7, "mean", None, "number"),
    "best_value": (6, "highest", "same", "number"),
    "best_row": (8, "highest", "key", "number"),
    "best_other": (4, "highest", "any", "number"),
    "top_rows": (2, "highest", "key", "number"),
    "latest_row": (2, "highest", "key", "date"),
    "latest_date": (2.5, "highest", "same", "date"),
    "commonest": (4, "commonest", "group", None),
    "best_sum": (8, "highest_sum", "group", "number"),
    "top_groups": (1, "highest_sum", "group", "number"),
    "best_mean": (2, "highest_mean", "group", "number"),
    "each_count": (2, "each_count", "group", None),
    "each_sum": (2, "each_sum", "group", "number"),
    "each_mean": (1, "each_mean", "group", "number"),
    "spread": (0.5, "spread", None, "number"),
    "two_spread": (1, "spread", None, "number"),
    "two_best": (1, "highest", "key", "number"),
    "gap": (0.5, "gap", "any", "number"),
    "none": (8, None, "any", "number"),
}


_ON_STOCK = 0.25


@dataclass
class Made:
    text: str
    tests: list[Test]
    operation: str | None
    """None if no query answers it."""
    shown: int | str | None
    measure: int | None


def make_question(office: Office, random: Random) -> Made:
    kind = random.choices(list(KINDS), [each[0] for each in KINDS.values()])[0]
    if any("stock" in each.synonyms for each in office.columns) and random.random() < _ON_STOCK:
        kind = random.choice(["stocked", "stocked", "stocked_sum"])
    elif office.factors and random.random() < _ON_STOCK / 2:
        kind = "product"
    while True:
        for _ in range(30):
            try:
                return _Asker(office, random).ask(kind)
            except (KeyError, IndexError):  # The table has no column for it, or the column no word.
                continue
        kind = random.choice(["count", "look_up", "sum", "best_row"])


class _Asker(Rows):
    def ask(self, kind: str) -> Made:
        random, (_, operation, shows, measures) = self.random, KINDS[kind]
        if kind == "stocked" and all("stock" not in each.synonyms for each in self.kept):
            self.strays = "column"
        wording, is_high = self.chosen(random.choice(WORDINGS["heads"][kind])), random.random() < 0.62
        used = set(re.findall(r"{(\w+)}", wording))
        pool = (
            [each for each in self.office.columns if each.position is None]
            if self.strays == "column"
            else self.kept
        )
        types = {"number": NUMBERS, "date": DATES}.get(measures)
        measure = types and random.choice([each for each in pool if each.type in types])
        shown = {"key": self.key, "same": measure}.get(shows)
        if "stock" in (shows, measures):
            stock = random.choice([each for each in pool if "stock" in each.synonyms])
            shown, measure = (stock, None) if shows else (None, stock)
        if kind == "product":
            shown, measure = self.office.factors
        if shows in ("any", "group"):
            others = [each for each in (self.kept if measure else pool) if each not in (self.key, measure)]
            fitting = (
                NUMBERS if kind == "gap" else (*NAMES, "state", "year", "date") if shows == "group" else None
            )
            shown = random.choice([each for each in others if not fitting or each.type in fitting])
        if self.strays == "column" and not used & {
            "c",
            "m",
            "m_count",
            "m_mass",
            "m_money",
            "c_count",
            "c_number",
            "c_stock",
            "m_stock",
            "c_unsaid",
        }:
            raise KeyError("A column that is missing must be named.")
        fields = {
            name: random.choice(each.split("|"))
            for name, each in WORDINGS["words"]["high" if is_high else "low"].items()
        }
        fields |= (self.shown_words(shown) if shown else {}) | (
            self.measure_words(measure, is_high) if measure else {}
        )
        fields["c_unsaid"] = ""  # The wording can mean no other column.
        if kind == "foreign":
            fields["c"] = self.foreign_name()
        if kind == "stocked_sum":
            fields["m_stock"] = self.shown_words(measure)["c_stock"]
        if "m_added" in used or "m_single" in used:
            is_single = measure.type == "percent" or any(
                each in fields["m"] for each in WORDINGS["not_added"]
            )
            fields["m_single" if is_single else "m_added"] = fields["m"]
        place = shown and shown.position
        if shows == "group" and shown.type == "date":
            place = fields["c"] = random.choice(["month", "month", "year"])
            fields["cs"] = f"{place}s"
        if "one" in used:
            if shown.type == "date":
                raise KeyError("Only cells are set against each other.")
            fields["one"], fields["two"] = pair = random.sample(sorted(set(shown.cells) - {""}) * 2, 2)
            if pair[0] == pair[1]:
                raise KeyError("They must differ.")
            fields["plain"], tests = self.noun[1], [Test(place, "=", each) for each in pair]
        elif used & {"name", "name_place", "name_money"}:
            tests = self.named_rows(fields, shown, "other" in used)
        else:
            tests = self.conditions(fields, used, kind, shown, measure)
        if "n" in used:
            limit = random.choice([2, 3, 3, 5, 5, 10])
            fields["n"] = random.choice([str(limit), {2: "two", 3: "three", 5: "five", 10: "ten"}[limit]])
            tests.append(Test(-1, "limit", limit))
        if "nth" in used:
            rank = random.choice([2, 2, 2, 3, 4])
            fields["nth"] = random.choice({2: ["second", "2nd"], 3: ["third", "3rd"], 4: ["fourth"]}[rank])
            tests.append(Test(-1, "place", rank))
        if operation and not is_high:
            operation = operation.replace("highest", "lowest").replace("commonest", "rarest")
        if self.strays == "column" or any(
            each.value is None and each.comparison != "nothing" for each in tests
        ):
            operation = None
        return Made(
            self.as_typed(wording.format_map(fields)), tests, operation, place, measure and measure.position
        )

    def foreign_name(self) -> str:
        """What another table might have, and this one has nothing like."""
        kinds = {each.type for each in self.kept}
        options = [
            name
            for kind, names in WORDINGS["foreign"].items()
            if kind not in kinds
            for name in names.split("|")
        ]
        name = self.random.choice(options)
        if any(word in each.header.lower() for each in self.kept for word in name.split()):
            raise KeyError("A column could be meant.")
        return name

    def as_typed(self, text: str) -> str:
        random, text = self.random, re.sub(r" +([?.,])", r"\1", " ".join(text.split()))
        if random.random() < 0.06:
            text = text.rstrip("?.") + random.choice(WORDINGS["closings"])
        if random.random() < 0.08 and text.startswith(("Wh", "How")):
            text = random.choice(WORDINGS["openings"]) + text[0].lower() + text[1:]
        return text.lower() if random.random() < 0.3 else text[0].upper() + text[1:]
