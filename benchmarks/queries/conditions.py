"""The conditions of a made-up question, in words and as data."""

from dataclasses import dataclass
from typing import NamedTuple

from benchmarks.queries.offices import DATES, NUMBERS, WORDINGS, Column
from benchmarks.queries.words import Words

_ORDINALS = ("first", "second", "third", "fourth")


class Test(NamedTuple):
    """A condition, by its column's position. A value of None is in no cell."""

    position: int | None
    comparison: str
    value: object


@dataclass
class Said:
    column: Column
    tests: list[Test]
    after: str
    predicate: str
    value: str = ""
    """The bare value, if the condition is that a cell has it."""


class Conditions(Words):
    def condition(self, column: Column) -> Said:
        fields = {"c": self.name_of(column)}
        make = (
            self.on_numbers
            if column.type in NUMBERS
            else self.on_dates
            if column.type in (*DATES, "year")
            else self.on_cells
        )
        kind, tests = make(column, fields)
        for after, predicate in self.random.sample(each := WORDINGS["conditions"][kind], len(each)):
            try:
                texts = [self.chosen(text).format_map(fields) for text in (after, predicate)]
            except KeyError:
                continue
            return Said(
                column,
                tests,
                *texts,
                fields["v"] if kind in ("cells =", "state =") and len(tests) == 1 else "",
            )
        raise KeyError(kind)

    def on_cells(self, column: Column, fields: dict[str, str]) -> tuple[str, list[Test]]:
        random, position, cell = self.random, column.position, self.random.choice(column.cells)
        if not cell:
            return "nothing =", [Test(position, "nothing", None)]
        if column.type == "flag":
            return f"flag {'yes' if cell[0] in 'yYT' else 'no'}", [Test(position, "=", cell)]
        comparison, is_state = "!=" if random.random() < 0.07 else "=", column.type == "state"
        tests, text = [Test(position, comparison, cell)], cell
        if self.strays == "value":
            tests, text = [Test(position, comparison, None)], random.choice(column.absent)
        elif (
            comparison == "="
            and random.random() < 0.08
            and (other := random.choice(column.cells)) not in ("", cell)
        ):
            tests, text = (
                [*tests, Test(position, "=", other)],
                f"{cell} {random.choice(['and', 'or'])} {other}",
            )
        elif (
            column.type in ("person", "company")
            and random.random() < 0.3
            and len({each for each in column.cells if cell.split()[0] in each}) == 1
        ):
            text = cell.split()[0]
        elif comparison == "=" and cell in WORDINGS["adjectives"] and random.random() < 0.5:
            fields["v"] = WORDINGS["adjectives"][cell]
            return "state =", tests
        elif column.type == "pick" and random.random() < 0.15 and not cell.endswith("s"):
            text = cell.lower() + "s" * (" " in cell or "for" in column.extra(0))
        fields |= {"v": text.lower() if is_state else text} | self.one_of(
            "link", [] if is_state else column.extra(0)
        )
        return f"{'state' if is_state else 'cells'} {comparison}", tests

    def on_numbers(self, column: Column, fields: dict[str, str]) -> tuple[str, list[Test]]:
        random, position = self.random, column.position
        if column.limit and random.random() < 0.6:
            comparison = random.choice("<>")
            fields |= {
                "limit": self.name_of(column.limit),
                "past": self.chosen(WORDINGS["words"]["past"][comparison]),
            }
            return "column", [Test(position, comparison, ("column", column.limit.position))]
        if 0 in column.values and random.random() < 0.4:
            return "nothing =", [Test(position, "nothing", None)]
        comparison = random.choices([">", "<", ">=", "<=", "=", "between"], [8, 6, 3, 2.5, 3, 2])[0]
        low, high = sorted(round(float(f"{each:.2g}")) for each in random.sample(column.values, 2))
        forms = {
            "money": ["{}", "{:,}", "${:,}", "£{}", "{} euros", "{:,} dollars"],
            "percent": ["{}%", "{} percent"],
        }
        form = random.choice(forms.get(column.type, ["{}", "{:,}"]))
        words = self.measure_words(column, comparison == ">")
        value = low if comparison == "between" else random.choice([low, high])
        fields |= {"v": form.format(value), "w": form.format(high)} | {
            each: words[each] for each in ("verb", "verbed") if each in words
        }
        fields |= self.one_of("c_count", [words["m_count"]] if "m_count" in words else [])
        fields |= self.one_of("more", [words["more"]] if "more" in words and comparison in "<>" else [])
        fields |= self.one_of("v_money", [fields["v"]] * self.is_main_money(column))
        for name in ("than", "or", "exceed", "exceeding"):
            fields |= self.one_of(
                name, list(filter(None, WORDINGS["words"][name].get(comparison, "").split("|")))
            )
        if comparison == "between":
            return "number between", [Test(position, ">=", low), Test(position, "<=", high)]
        return "number =" if comparison == "=" else "number", [Test(position, comparison, value)]

    def on_dates(self, column: Column, fields: dict[str, str]) -> tuple[str, list[Test]]:
        random, position = self.random, column.position
        comparison = random.choices(["=", ">", "<", ">=", "<=", "between"], [10, 2.5, 2.5, 1.5, 0.7, 3])[0]
        days = sorted(random.sample(column.values, 2))
        if column.type == "year":
            texts, values = list(map(str, days)), days
        else:
            unit = random.choices(
                ["year", "quarter", "month", "day"], [3, 1, 6, 3 * (column.type == "date")]
            )[0]
            has_year = any(each.isdigit() for each in column.cells[0]) and (
                unit == "year" or random.random() < 0.65
            )
            if unit == "year" and not has_year:
                raise KeyError("The column has no years.")
            form = {
                "year": "",
                "quarter": random.choice(["Q{1}", "Q{1}", "the {2} quarter" + " of" * has_year]),
                "month": "{0:%B}",
                "day": random.choice(["{0.day} {0:%B}", "{0:%B} {0.day}"]),
            }[unit]
            form = (
                "{0}"
                if unit == "day" and has_year and random.random() < 0.3
                else f"{form} {'{0.year}' * has_year}".strip()
            )
            texts, values = (
                [form.format(day, (day.month + 2) // 3, _ORDINALS[(day.month - 1) // 3]) for day in days],
                [period_of(day, unit, has_year) for day in days],
            )
            if unit == "day" and comparison == "=":
                fields["when"] = "on"
        fields |= {"v": texts[0], "w": texts[1]} | self.date_words(column)
        if comparison == "between":
            return "period between", [Test(position, ">=", values[0]), Test(position, "<=", values[1])]
        fields.setdefault("when", random.choice(WORDINGS["words"]["when"][comparison].split("|")))
        return "period", [Test(position, comparison, values[0])]


def period_of(day, unit: str, has_year: bool) -> tuple[int, int]:
    year, quarter = day.year * 10_000 * has_year, (day.month + 2) // 3 * 300
    month = year + day.month * 100
    return {
        "year": (year, year + 9999),
        "quarter": (year + quarter - 200, year + quarter + 99),
        "month": (month, month + 99),
        "day": (month + day.day, month + day.day),
    }[unit]
