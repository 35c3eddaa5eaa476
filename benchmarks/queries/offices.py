"""Made-up tables of the kinds in `domains.toml`."""

import csv
import tomllib
from dataclasses import dataclass, field
from datetime import date, timedelta
from pathlib import Path
from random import Random

HERE = Path(__file__).parent
DOMAINS = tomllib.loads((HERE / "domains.toml").read_text())
WORDINGS = tomllib.loads((HERE / "wordings.toml").read_text())
NAMES = ("label", "person", "company", "place", "pick")
NUMBERS = ("money", "count", "measure", "percent")
DATES = ("date", "month")
_TWINNED = 0.15

_VALUES = {name: text.split("|") for name, text in WORDINGS["values"].items()}


@dataclass(eq=False)
class Column:
    type: str
    header: str
    synonyms: list[str]
    extras: list[list[str]]
    """What follows the names in its line, each part as its alternatives."""
    values: list = field(default_factory=list)
    cells: list[str] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)
    """Values like its own that it does not have."""
    position: int | None = None
    """None if the table was saved without it."""
    limit: "Column | None" = None
    """Another that its cells are set against."""
    spoken: str = ""
    """The only way to name it, where another has the same name and another unit."""

    def extra(self, number: int) -> list[str]:
        return self.extras[number] if number < len(self.extras) else []

    @property
    def is_unique(self) -> bool:
        return len(set(self.cells)) == len(self.cells)


@dataclass
class Office:
    path: Path
    nouns: list[list[str]]
    columns: list[Column]
    factors: list[Column]
    """A quantity and a price, if the rows have no other value."""


def make_table(domain: str, folder: Path, random: Random, is_mixed: bool = False) -> Office:
    """A mixed one has names and columns that are not of its kind, so that no layout is learnt by heart."""
    lines, variant, rows = DOMAINS[domain]["columns"], random.randrange(12), DOMAINS[domain]["rows"]
    if is_mixed:
        lines, rows = _mixed(lines, rows, random)
        domain = rows.split("|")[0].split("/")[1]
    size = (
        random.choice([6, 9, 12])
        if lines[0].startswith(("label", "place", "month", "company"))
        else random.choice([8, 15, 25, 40])
    )
    columns = []
    for line in lines:
        kind, headers, synonyms, *extras = [
            [each for each in part.strip().split("|") if each] for part in line.split(";") + [""] * 2
        ]
        # Columns that go together, such as one for each year, take headers that go together.
        header = (
            headers[variant % len(headers)] if any(map(str.isdigit, headers[0])) else random.choice(headers)
        )
        columns.append(column := Column(kind[0], header, synonyms, extras))
        _fill(column, size, len(columns) == 1, random)
    factors = [] if is_mixed else [columns[at] for at in DOMAINS[domain].get("factors", ())]
    columns = [
        each for at, each in enumerate(columns) if all(each.header != other.header for other in columns[:at])
    ]
    kept = [each for each in columns[1:] if random.random() < 0.75] or columns[1:3]
    kept = [columns[0], *(random.sample(kept, len(kept)) if random.random() < 0.5 else kept)]
    if kept[1].type == "code" and random.random() < 0.6:
        kept[:2] = kept[1], kept[0]
    for column in [each for each in kept if each.type in NUMBERS]:
        if twin := _twin(column, size, random):
            kept.insert(kept.index(column) + 1 if random.random() < 0.7 else len(kept), twin)
            columns.append(twin)
            break
    for position, column in enumerate(kept):
        column.position = position
    nouns = [each.split("/") for each in rows.split("|")]
    path = folder / f"{random.choice([domain, nouns[0][1], random.choice(nouns)[1], 'export', 'data'])}.csv"
    folder.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(
            [[each.header for each in kept], *zip(*(each.cells for each in kept), strict=True)]
        )
    return Office(path, nouns, columns, factors * all(each in kept for each in factors))


def _twin(column: Column, size: int, random: Random) -> Column | None:
    """Now and then, a limit for a column, or the same measure in another unit."""
    if random.random() > _TWINNED or any(map(str.isdigit, column.header)):
        return None
    twin = Column(column.type, "", [], [[], [], column.extra(2)])
    _fill(twin, size, False, random)
    if column.type == "measure":
        name, *units = random.choice(WORDINGS["units"]).split("|")
        for each, unit in zip((column, twin), random.sample(units, 2), strict=True):
            short, long = unit.split("/")
            each.header, each.spoken = f"{name} ({short})", f"{name.lower()} in {long}"
            each.synonyms, each.extras = [], []
    else:
        twin.header, column.limit = random.choice(WORDINGS["limits"]), twin
        twin.values = random.sample(column.values, size)
        twin.cells = [column.cells[column.values.index(each)] for each in twin.values]
    return twin


def _mixed(lines: list[str], rows: str, random: Random) -> tuple[list[str], str]:
    key, *others = lines
    if key.startswith(("code", "label")):
        noun = random.choice(_VALUES["things"])
        rows, parts = f"{noun}/{noun}s", key.split(";")
        endings = ("", " ID", " no") if key.startswith("code") else ("", " name")
        headers = "|".join(
            [*(noun.capitalize() + each for each in endings), "Ref" if key.startswith("code") else "Title"]
        )
        key = ";".join([parts[0], headers, "", *parts[3:]])
    for at, line in enumerate(others):
        kind, _, _, *rest = line.split(";") + [""] * 3
        if kind in ("pick", "state", "place") and random.random() < 0.5:
            others[at] = ";".join([kind, random.choice(_VALUES["classes"]), "", *rest])
        elif kind in ("count", "measure", "percent") and random.random() < 0.7:
            others[at] = ";".join([kind, random.choice(_VALUES["quantities"]), "", "", "", rest[2]])
    others.append(random.choice(WORDINGS["spare_columns"]))
    return [key, *others], rows


def _fill(column: Column, size: int, is_key: bool, random: Random) -> None:
    kind, form = column.type, "{}"
    if kind in NAMES or kind in ("state", "flag"):
        pool = _pool(column, random)
        taken = size if is_key else min(random.randint(3, 6), max(len(pool) - 1, 2))
        column.absent = pool[taken:]
        column.values = pool[:size] if is_key else random.choices(pool[:taken], k=size)
        if kind == "person" and not is_key and random.random() < 0.3:
            column.values[1::4] = [""] * len(column.values[1::4])
    elif kind == "code":
        form = random.choice(["{}", "{}", "A{}", "PO-{}", "TK-2024-{}", "XR{}B", "C-{}"])
        first = random.choice([101, 1001, 4400, 58210])
        column.values = list(range(first, first + size))
        column.absent = [form.format(first + size + each) for each in range(1, 90)]
    elif kind == "contact":
        form = "user{}@example.org" if "mail" in column.header else "555-0{}"
        column.values = random.sample(range(100, 200), size)
    elif kind == "year":
        column.values = [random.randint(2012, 2024) for _ in range(size)]
    elif kind == "month":
        form, year = random.choice(["{:%B}", "{:%b %Y}", "{:%Y-%m}"]), random.randint(2021, 2025)
        column.values = [date(year, month + 1, 1) for month in range(size)]
    elif kind == "date":
        form = random.choice(["{:%Y-%m-%d}", "{:%d.%m.%Y}", "{:%d %b %Y}", "{:%B %d, %Y}"])
        first, days = date(random.randint(2019, 2025), 1, 1), random.choice([120, 360, 360, 1000])
        column.values = [first + timedelta(random.randrange(days)) for _ in range(size)]
    else:
        low, high = map(int, column.extra(2)[0].split())
        forms = {
            "money": ["{}", "{:.2f}", "${:,.2f}", "£{:,}", "{:,} €"],
            "measure": ["{}", "{:.1f}"],
            "percent": ["{}%"],
        }
        form = random.choice(forms.get(kind, ["{}"]))
        steps = 10 if "f" in form else 1
        column.values = [random.randint(low * steps, high * steps) for _ in range(size)]
        column.values = [each / steps if steps > 1 else each for each in column.values]
    column.cells = [form.format(each) for each in column.values]


def _pool(column: Column, random: Random) -> list[str]:
    if column.type == "person":
        firsts, lasts = (
            random.sample(_VALUES["first_names"] * 2, 50),
            random.choices(_VALUES["last_names"], k=50),
        )
        return list(dict.fromkeys(f"{first} {last}" for first, last in zip(firsts, lasts, strict=True)))
    pool = {
        "company": [each + random.choice(_VALUES["company_endings"]) for each in _VALUES["companies"]],
        "place": _VALUES["places"],
        "flag": random.choice([["yes", "no"], ["Yes", "No"], ["TRUE", "FALSE"], ["Y", "N"]]),
        "state": [each.capitalize() for each in column.extra(0)],
    }.get(column.type) or column.extra(2)
    return random.sample(pool, len(pool))
