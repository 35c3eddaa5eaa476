"""Questions on a made-up table, each with the query that answers it, or with none."""

import re
from dataclasses import dataclass
from random import Random

from benchmarks.queries.conditions import Conditions, Said, Test, period_of
from benchmarks.queries.offices import DATES, NAMES, NUMBERS, WORDINGS, Column, Office

# How often each kind is asked, its operation (for the high end), and whether it shows and measures a column.
KINDS = {
    "look_up": (20, "show", "any", None),
    "stocked": (0, "show", "stock", None),
    "stocked_sum": (0, "sum", None, "stock"),
    "foreign": (5, None, "any", None),
    "list": (7, "show", "key", None),
    "show": (1, "show", "any", None),
    "count": (16, "count", None, None),
    "share": (1, "share", None, None),
    "distinct": (4, "distinct", "group", None),
    "sum": (16, "sum", None, "number"),
    "mean": (7, "mean", None, "number"),
    "best_value": (4, "highest", "same", "number"),
    "best_row": (8, "highest", "key", "number"),
    "best_other": (4, "highest", "any", "number"),
    "top_rows": (2, "highest", "key", "number"),
    "latest_row": (2, "highest", "key", "date"),
    "latest_date": (2, "highest", "same", "date"),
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
    while True:
        for _ in range(30):
            try:
                return _Asker(office, random).ask(kind)
            except (KeyError, IndexError):  # The table has no column for it, or the column no word.
                continue
        kind = random.choice(["count", "look_up", "sum", "best_row"])


class _Asker(Conditions):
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
        if used & {"name", "name_place", "name_money"}:
            tests = self.named_rows(fields, shown, "other" in used)
        else:
            tests = self.conditions(fields, used, kind, shown, measure)
        if "n" in used:
            limit = random.choice([2, 3, 3, 5, 5, 10])
            fields["n"] = random.choice([str(limit), {2: "two", 3: "three", 5: "five", 10: "ten"}[limit]])
            tests.append(Test(-1, "=", limit))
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
        if random.random() < 0.08 and text.startswith(("Wh", "How")):
            text = random.choice(WORDINGS["openings"]) + text[0].lower() + text[1:]
        return text.lower() if random.random() < 0.3 else text[0].upper() + text[1:]

    def named_rows(self, fields: dict[str, str], shown: Column | None, is_pair: bool) -> list[Test]:
        random = self.random
        key = random.choice(
            [
                each
                for each in self.kept
                if (each is self.key or each.type == "code")
                and (each is not shown or is_pair)
                and each.type != "date"
            ]
        )
        tests = []
        for field, row in zip(
            ["name", "other"][: 1 + is_pair], random.sample(range(len(key.cells)), 2), strict=False
        ):
            is_absent = self.strays == "value"
            text = value = random.choice(key.absent) if is_absent else key.cells[row]
            if key.type == "month":
                text, value = f"{key.values[row]:%B}", period_of(key.values[row], "month", has_year=False)
            elif key.type == "code":
                value = int(text) if text.isdigit() else text
                text = (
                    random.choice(
                        [
                            f"{self.noun[0]} ",
                            f"{self.noun[0]} ",
                            f"{self.noun[0]} number ",
                            f"{self.noun[0]} #",
                            "",
                        ]
                    )
                    + text
                )
            elif key.type in ("label", "place"):
                text = random.choice([text, f"the {text}", f"the {text} {self.noun[0]}"])
            elif (
                not is_absent
                and random.random() < 0.2
                and sum(text.split()[0] in each for each in key.cells) == 1
            ):
                text = text.split()[0]
            fields[field] = text
            tests.append(Test(key.position, "=", None if is_absent and not isinstance(value, int) else value))
        fields |= {"name_place": fields["name"]} if shown and shown.type == "place" else {}
        fields |= (
            {"name_money": fields["name"]} if self.is_main_money(shown) and self.key.type != "person" else {}
        )
        return tests

    def conditions(
        self, fields: dict[str, str], used: set[str], kind: str, shown: Column | None, measure: Column | None
    ) -> list[Test]:
        random, (one, many) = self.random, self.noun
        has_scope = any(each.startswith(("scope", "row")) for each in used)
        needs_one = used & {"is", "is_one", "is_only", "is_person", "who"} or kind in (
            "list",
            "show",
            "stocked_sum",
        )
        weights = (
            [0, 7, 3, 0.3]
            if needs_one
            else [3, 6, 2, 0.2]
            if kind in ("count", "sum", "mean")
            else [7, 3, 0.4, 0]
        )
        count = (
            1 if "is_only" in used else random.choices(range(4), weights)[0] if needs_one or has_scope else 0
        )
        free = [
            each
            for each in self.kept
            if each is not shown
            and each.type not in ("code", "contact")
            and (each is not self.key or each.type in DATES)
        ]
        free = [
            each for each in free if each.type not in NUMBERS or random.random() < (0.15 if measure else 0.6)
        ]
        said = [self.condition(each) for each in random.sample(free, min(count, len(free)))]
        rest = said[:-1] if needs_one else said
        if "who" in used:
            last = said[-1]
            fields["who"], fields["rest"] = (
                [last.value][not last.value],
                "".join(f" {each.after}" for each in rest),
            )
            fields["do"], fields["done"] = random.choice(
                last.column.extra(1) if last.column.type in NAMES else []
            ).split("/")
            if not used & {"rest", "bare"} and rest:
                raise KeyError("The wording has no place for a second condition.")
        elif needs_one:
            fields["is"] = fields["is_only"] = said[-1].predicate
            fields["is_one"] = re.sub(
                r"^(are|have|were)\b",
                lambda f: {"are": "is", "have": "has", "were": "was"}[f[1]],
                fields["is"],
            )
            if self.key.type == "person" and not rest:
                fields["is_person"] = fields["is_one"]
        fields |= {
            "plain": many,
            "plain_row": one,
            "rows": self.phrase(many, said),
            "row": self.phrase(one, said),
        }
        fields |= {
            "bare": self.phrase(many, rest),
            "bare_row": self.phrase(one, rest),
            "scope": " ".join(each.after for each in said),
        }
        if any(each.startswith("scope") for each in used) and fields["scope"].startswith(
            ("that", "whose", "who")
        ):
            fields["scope"] = f"for {fields['rows']}"
        if "rows_by_person" in fields:
            fields |= {"rows_by_person": fields["rows"], "scope_by_person": fields["scope"]}
        if self.key.type == "person":
            fields |= {"scope_person": fields["scope"], "row_person": fields["row"]}
        elif self.is_main_money(measure):
            fields |= {"rows_money": fields["rows"], "row_money": fields["row"]}
        return [test for each in said for test in each.tests]

    def phrase(self, noun: str, said: list[Said]) -> str:
        before = [
            each
            for each in said
            if each.value and each.column.type in ("state", "pick", "place") and self.random.random() < 0.4
        ]
        return " ".join(
            [*(each.value for each in before), noun, *(each.after for each in said if each not in before)]
        )
