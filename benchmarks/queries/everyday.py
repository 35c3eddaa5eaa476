"""60 everyday questions on seven made-up business tables. A model wrote them after the training recipe.

They are for measuring only. Python works out each answer from the rows. Four have no answer.
"""

import csv
import json
import re
from collections import Counter, defaultdict, namedtuple
from datetime import date, timedelta
from pathlib import Path
from random import Random
from statistics import fmean

import openpyxl

from weebill.kernel.episode import Episode

# fmt: off
_draw = Random(60)
_pick, _between = _draw.choice, _draw.randint
_PEOPLE = ["Aoife Brennan", "Bastian Kohl", "Chidi Nwosu", "Delphine Roux", "Emil Sandberg", "Fatima Zahran",
           "Goran Ilic", "Helen Prescott", "Imran Sethi", "Jolanta Wrobel", "Kenji Mori", "Lucia Ferraro",
           "Marek Dvorak", "Nadia Belkacem", "Owen Pritchard", "Priya Nair", "Rafael Costa", "Signe Holm"]


def _day(year: int, days: int = 365) -> date:
    return date(year, 1, 1) + timedelta(_draw.randrange(days))


Treatment = namedtuple("Treatment", "id day species vet procedure fee")
TREATMENTS = [Treatment(f"T{7000 + n}", _day(2025, 181), _pick(["Dog", "Dog", "Cat", "Rabbit", "Parrot"]),
                        _pick(["Dr Lindgren", "Dr Achebe", "Dr Marsh"]),
                        _pick(["Vaccination", "Dental cleaning", "X-ray", "Surgery"]),
                        _between(3000, 64000) / 100) for n in range(80)]
Policy = namedtuple("Policy", "id holder cover premium excess renewal")
POLICIES = [Policy(f"PL-{3300 + 7 * n}", name, _pick(["Home", "Motor", "Liability"]),
                   _between(20000, 240000) / 100, _pick([100, 250, 500]), _day(2026))
            for n, name in enumerate(_PEOPLE)]
Flat = namedtuple("Flat", "address borough bedrooms rent furnished")
FLATS = [Flat(f"{_between(2, 90)} {street}", _pick(["Hackney", "Camden", "Lambeth"]), _between(1, 4),
              _between(90, 340) * 10 + n, _pick(["Yes", "No"]))
         for n, street in enumerate(["Alma Road", "Brook Lane", "Chapel Walk", "Dock Street", "Elm Grove",
                                     "Forge Yard", "Glebe Place", "Heath Rise", "Ivy Mews", "Juno Way",
                                     "Keel Court", "Lime Terrace", "Mason Row", "Nelson Close"])]
Farm = namedtuple("Farm", "id name county hectares")
FARMS = [Farm(f"G{n + 1:02}", name, county, _between(12, 300)) for n, (name, county) in enumerate([
    ("Ashdown Acres", "Kent"), ("Broadmead", "Somerset"), ("Coldharbour", "Kent"),
    ("Deepdale", "Herefordshire"), ("Eastwick", "Somerset"), ("Fernhill", "Kent")])]
Harvest = namedtuple("Harvest", "id farm crop tonnes day")
HARVESTS = [Harvest(f"H-{500 + n}", _pick(FARMS), _pick(["Apples", "Pears", "Plums"]), _between(10, 400) / 10,
                    date(2024, 8, 1) + timedelta(_draw.randrange(92))) for n in range(45)]
Vacancy = namedtuple("Vacancy", "title recruiter applicants days outcome")
VACANCIES = [Vacancy(title, _pick(["Tobias", "Winnie", "Xavier"]), 11 + 13 * n % 97, 9 + 17 * n % 71,
                     _pick(["Filled", "Filled", "Withdrawn", "Interviewing"]))
             for n, title in enumerate(["Payroll clerk", "Forklift driver", "Data engineer", "Receptionist",
                                        "Welder", "Copywriter", "Buyer", "Electrician", "Paralegal", "Chef",
                                        "Translator", "Security guard"])]
Job = namedtuple("Job", "id press paper sheets waste")
JOBS = [Job(9100 + n, _pick(["Heidelberg", "Komori", "Ryobi"]), _pick(["Gloss", "Matt", "Recycled"]),
            _between(500, 20000), _between(5, 900)) for n in range(50)]


def write_files(folder: Path) -> Path:
    folder.mkdir(exist_ok=True)
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "Treatments"
    sheet.append(["Treatment", "Date", "Species", "Vet", "Procedure", "Fee"])
    for row in [*TREATMENTS, ["Total", None, None, None, None, round(sum(t.fee for t in TREATMENTS), 2)]]:
        sheet.append(list(row))
        sheet.cell(sheet.max_row, 6).number_format = '"£"#,##0.00'
    book.save(folder / "surgery 2025.xlsx")
    tables = {
        "policies.csv": [["Policy", "Policyholder", "Cover", "Premium", "Excess", "Renewal"], *(
            [*p[:3], f"{p.premium:,.2f} €".translate(str.maketrans(",.", ".,")), p.excess,
             f"{p.renewal:%d.%m.%Y}"] for p in POLICIES)],
        "growers.csv": [["grower_id", "grower_name", "county", "hectares"], *FARMS],
        "harvests.csv": [["harvest_id", "grower_id", "crop", "tonnes", "picked_on"],
                         *([h.id, h.farm.id, *h[2:]] for h in HARVESTS)],
    }
    for name, rows in tables.items():
        with (folder / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, delimiter=";" if name == "policies.csv" else ",").writerows(rows)
    rows = "".join(f"<tr><td>{f.address}<td>{f.borough}<td>{f.bedrooms}<td>£{f.rent:,}<td>{f.furnished}"
                   for f in FLATS)
    (folder / "lettings.html").write_text(
        "<h1>Flats to let</h1><p>Viewings are by appointment.</p><table><tr><th>Address<th>Borough"
        f"<th>Bedrooms<th>Monthly rent<th>Furnished{rows}</table>", encoding="utf-8")
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in [
        ["Vacancy", "Recruiter", "Applicants", "Days advertised", "Outcome"], ["---"] * 5, *VACANCIES]]
    (folder / "hiring.md").write_text("# Hiring report\n\nIt covers the last round.\n\n" + "\n".join(lines))
    names = ["job", "press", "paper", "sheets", "wastedSheets"]
    (folder / "print jobs.json").write_text(json.dumps([dict(zip(names, j, strict=True)) for j in JOBS]))
    return folder


def sums_by_name(pairs) -> dict:
    sums = defaultdict(float)
    for name, figure in pairs:
        sums[name] += figure
    return dict(sums)


def _top(figures: dict, end=max) -> list:
    return [name for name, figure in figures.items() if figure == end(figures.values())]


def _flat(figures: dict) -> list:
    return [each for pair in figures.items() for each in pair]


def questions() -> list[tuple[str, list]]:
    ts, ps, fs, hs, vs, js = TREATMENTS, POLICIES, FLATS, HARVESTS, VACANCIES, JOBS
    return [
        ("Which vet saw to treatment T7042?", [ts[42].vet]),
        ("What did we charge for T7015?", [ts[15].fee]),
        ("How many cats did we treat?", [sum(t.species == "Cat" for t in ts)]),
        ("How many vaccinations has Dr Marsh given?",
         [sum(t.vet == "Dr Marsh" and t.procedure == "Vaccination" for t in ts)]),
        ("What did the fees come to in April?", [sum(t.fee for t in ts if t.day.month == 4)]),
        ("What's the average fee for an X-ray?", [fmean(t.fee for t in ts if t.procedure == "X-ray")]),
        ("Which vet brought in the most in fees?", _top(sums_by_name((t.vet, t.fee) for t in ts))),
        ("Which species do we see most often?", _top(Counter(t.species for t in ts))),
        ("How many treatments took place from 1 March to 15 May 2025?",
         [sum(date(2025, 3, 1) <= t.day <= date(2025, 5, 15) for t in ts)]),
        ("What's the highest fee we have charged for a dog?", [max(t.fee for t in ts if t.species == "Dog")]),
        ("Total fees for each procedure, please.", _flat(sums_by_name((t.procedure, t.fee) for t in ts))),
        ("What was the fee for treatment T7093?", []),
        ("When is Kenji Mori's policy up for renewal?", [f"{ps[10].renewal:%d.%m.%Y}"]),
        ("Who holds policy PL-3328?", [ps[4].holder]),
        ("What excess does Priya Nair have?", [ps[15].excess]),
        ("How much premium do the motor policies bring in?",
         [sum(p.premium for p in ps if p.cover == "Motor")]),
        ("Which policyholder pays the smallest premium?", _top({p.holder: p.premium for p in ps}, min)),
        ("How many policies renew before July 2026?", [sum(p.renewal.month < 7 for p in ps)]),
        ("How many policies carry an excess of 500?", [sum(p.excess == 500 for p in ps)]),
        ("Average premium on home cover?", [fmean(p.premium for p in ps if p.cover == "Home")]),
        ("Which policyholders have a premium above €2,000?", [p.holder for p in ps if p.premium > 2000]),
        ("Who is the policyholder of PL-3329?", []),
        (f"What's the rent on {fs[4].address}?", [fs[4].rent]),
        ("How many bedrooms has the flat in Keel Court got?", [fs[10].bedrooms]),
        ("How many flats have we got in Camden?", [sum(f.borough == "Camden" for f in fs)]),
        ("Which is the cheapest flat in Hackney?",
         _top({f.address: f.rent for f in fs if f.borough == "Hackney"}, min)),
        ("Which flats rent for under £2,200 a month?", [f.address for f in fs if f.rent < 2200]),
        ("How many of the flats come furnished?", [sum(f.furnished == "Yes" for f in fs)]),
        ("What is the average rent for a flat with 2 bedrooms?",
         [fmean(f.rent for f in fs if f.bedrooms == 2)]),
        ("Which borough has the highest rent on average?",
         _top({b: fmean(f.rent for f in fs if f.borough == b) for b in {f.borough for f in fs}})),
        ("How many flats have 3 or more bedrooms?", [sum(f.bedrooms >= 3 for f in fs)]),
        ("How many flats do we have in Islington?", []),
        ("How many tonnes of pears were picked?", [sum(h.tonnes for h in hs if h.crop == "Pears")]),
        ("What crop was harvest H-517?", [hs[17].crop]),
        ("How many tonnes came in during September?", [sum(h.tonnes for h in hs if h.day.month == 9)]),
        ("When was the first harvest of plums?", [str(min(h.day for h in hs if h.crop == "Plums"))]),
        ("Which crop gave the most tonnes?", _top(sums_by_name((h.crop, h.tonnes) for h in hs))),
        ("Which county is Deepdale in?", ["Herefordshire"]),
        ("How many hectares do our Kent growers farm between them?",
         [sum(f.hectares for f in FARMS if f.county == "Kent")]),
        ("How many tonnes did Broadmead deliver?", [sum(h.tonnes for h in hs if h.farm.name == "Broadmead")]),
        ("How many harvests came from growers in Somerset?", [sum(h.farm.county == "Somerset" for h in hs)]),
        ("Which county produced the most tonnes?", _top(sums_by_name((h.farm.county, h.tonnes) for h in hs))),
        ("What is the name of the grower behind harvest H-530?", [hs[30].farm.name]),
        ("How many people applied for the welder vacancy?", [vs[4].applicants]),
        ("Who is recruiting for the paralegal?", [vs[8].recruiter]),
        ("Which vacancy attracted the most applicants?", _top({v.title: v.applicants for v in vs})),
        ("How many vacancies have been filled?", [sum(v.outcome == "Filled" for v in vs)]),
        ("Which vacancies is Winnie looking after?", [v.title for v in vs if v.recruiter == "Winnie"]),
        ("On average, how many days was a vacancy advertised?", [fmean(v.days for v in vs)]),
        ("How many applicants did we get across all vacancies?", [sum(v.applicants for v in vs)]),
        ("How many vacancies does each recruiter handle?", _flat(Counter(v.recruiter for v in vs))),
        ("What salary is offered for the chef vacancy?", []),
        ("Which press ran job 9123?", [js[23].press]),
        ("How many sheets went through the Komori?", [sum(j.sheets for j in js if j.press == "Komori")]),
        ("How many jobs used recycled paper?", [sum(j.paper == "Recycled" for j in js)]),
        ("Which job wasted the most sheets?", _top({j.id: j.waste for j in js})),
        ("How many jobs were bigger than 10,000 sheets?", [sum(j.sheets > 10_000 for j in js)]),
        ("What are the three largest jobs by sheets?",
         [j.id for j in sorted(js, key=lambda j: -j.sheets)[:3]]),
        ("How many gloss jobs ran on the Ryobi?",
         [sum(j.paper == "Gloss" and j.press == "Ryobi" for j in js)]),
        ("Which press has had the fewest jobs?", _top(Counter(j.press for j in js), min)),
    ]
# fmt: on


def is_right(episode: Episode, wanted: list) -> bool:
    """The value has each wanted text and number, and no more items. A quoted reply has only to hold them."""
    if episode.answer is None or episode.supported is False or not wanted:
        return not wanted and (episode.answer is None or episode.supported is False)
    value = episode.value or episode.answer
    is_german = re.search(r",\d\d €", value)
    digits = value.translate(str.maketrans(",.", ".,")) if is_german else value
    numbers = [float(each.replace(",", "")) for each in re.findall(r"\d+(?:,\d{3})*(?:\.\d+)?", digits)]
    return len(value.split(", ")) <= len(wanted) and all(
        each in value if isinstance(each, str) else any(abs(each - number) < 0.006 for number in numbers)
        for each in wanted
    )
