"""The rows that a made-up question is on: one by its name, or those that meet conditions."""

import re

from benchmarks.queries.conditions import Conditions, Said, Test, period_of
from benchmarks.queries.offices import DATES, NAMES, NUMBERS, Column


class Rows(Conditions):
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
        needs_one = used & {
            "is",
            "is_one",
            "is_only",
            "is_person",
            "who",
            "who_only",
            "kind",
            "scope_needed",
        } or kind in (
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
            1
            if used & {"is_only", "who_only"}
            else random.choices(range(4), weights)[0]
            if needs_one or has_scope
            else 0
        )
        free = [
            each
            for each in self.kept
            if each is not shown
            and each.type not in ("code", "contact")
            and (each is not self.key or each.type in DATES)
        ]
        free = [
            each
            for each in free
            if each.type not in NUMBERS
            or (each.limit and not measure)
            or random.random() < (0.15 if measure else 0.6)
        ]
        said = [self.condition(each) for each in random.sample(free, min(count, len(free)))]
        rest = said[:-1] if needs_one else said
        if used & {"who", "who_only", "kind"}:
            last = said[-1]
            fields["who"] = fields["who_only"] = [last.value][not last.value]
            fields["rest"] = "".join(f" {each.after}" for each in rest)
            if "kind" in used:
                fields |= self.one_of("kind", [last.value.lower()] * (last.column.type in ("pick", "state")))
            else:
                verbs = last.column.extra(1) or ["have/had"] if last.column.type in NAMES else []
                fields["do"], fields["done"] = random.choice(verbs).split("/")
            if not used & {"rest", "bare", "bare_row"} and rest:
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
        fields["scope_needed"] = fields["scope"]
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
