"""60 more everyday questions, on six made-up business tables. A model wrote them apart from development.

They are for measuring only. Python works out each answer from the rows. Four have no answer.
"""

# isort: skip_file
import csv
import json
from collections import Counter, namedtuple
from datetime import date, timedelta
from pathlib import Path
from random import Random
from statistics import fmean

import openpyxl

from benchmarks.queries.everyday import is_right, sums_by_name

__all__ = ["is_right", "questions", "write_files"]

# fmt: off
_draw = Random(214)
_pick, _between = _draw.choice, _draw.randint


def _days(first: date, days: int, count: int) -> list[date]:
    return sorted(first + timedelta(_draw.randrange(days)) for _ in range(count))


Stay = namedtuple("Stay", "id day boat pontoon nights charge")
STAYS = [Stay(f"MB{2400 + n}", day, _pick(["Yacht", "Yacht", "Motorboat", "Catamaran", "Trawler"]),
              _pick(["Curlew", "Heron", "Osprey"]), nights := _between(1, 14),
              nights * _between(2150, 6400) / 100)
         for n, day in enumerate(_days(date(2025, 4, 1), 183, 75))]
Panel = namedtuple("Panel", "id advertiser format rate weeks end")
PANELS = [Panel(f"BB-{810 + 3 * n}", name, _pick(["Roadside", "Bus shelter", "Digital"]),
                _between(18000, 260000) / 100, _pick([2, 4, 8, 12]),
                date(2026, 1, 1) + timedelta(_draw.randrange(365)))
          for n, name in enumerate(["Alpenglow Ski", "Brisk Cola", "Corvo Opticians", "Dunmore Sofas",
                                    "Elara Mobile", "Fjordline Ferries", "Gusto Pizza", "Halcyon Spa",
                                    "Inkwell Books", "Jasper Tyres", "Kestrel Air", "Lumen Solar",
                                    "Mistral Bikes", "Nimbus Bank", "Orchid Cinemas", "Pebble Toys",
                                    "Quill Stationers", "Rowan Kitchens", "Sable Coffee", "Tundra Boots"])]
Consignor = namedtuple("Consignor", "id name town commission")
CONSIGNORS = [Consignor(f"CN{n + 11}", *each) for n, each in enumerate([
    ("Agnes Whitlock", "Ludlow", 15), ("Bertrand Oyelaran", "Hexham", 12), ("Cora Mazzini", "Ludlow", 10),
    ("Dmitri Fairbank", "Stamford", 18), ("Esme Thackeray", "Hexham", 14), ("Farouk Linden", "Stamford", 20),
    ("Greta Solberg", "Ludlow", 16)])]
Lot = namedtuple("Lot", "id consignor category bids price day")
LOTS = [Lot(301 + n, _pick(CONSIGNORS), _pick(["Ceramics", "Furniture", "Jewellery", "Clocks"]),
            _between(1, 28), _between(8, 960) * 5, day)
        for n, day in enumerate(_days(date(2024, 1, 8), 350, 52))]
Course = namedtuple("Course", "title tutor evening enrolled price online")
COURSES = [Course(title, _pick(["Anouk", "Desmond", "Leila", "Piotr"]),
                  _pick(["Monday", "Tuesday", "Thursday"]), 5 + 7 * n % 23, 60 + 35 * n % 185,
                  _pick(["Yes", "No", "No"]))
           for n, title in enumerate(["Beekeeping", "Calligraphy", "Creative writing", "Dressmaking",
                                      "Family history", "Guitar", "Italian", "Life drawing", "Mandarin",
                                      "Photography", "Pottery", "Sign language", "Upholstery",
                                      "Wine tasting", "Woodturning"])]
Load = namedtuple("Load", "id hotel linen kg rewashed")
LOADS = [Load(f"L-{6200 + n}", _pick(["Belvedere", "Grand Union", "Seacrest", "Windmill"]),
              _pick(["Towels", "Pillowcases", "Tablecloths"]), _between(180, 2400) / 10, _between(0, 45))
         for n in range(48)]


def write_files(folder: Path) -> Path:
    folder.mkdir(exist_ok=True)
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "Visitor moorings"
    sheet.append(["Booking ref", "Arrived", "Boat type", "Pontoon", "Nights", "Mooring charge"])
    total = ["Total", None, None, None, sum(s.nights for s in STAYS), round(sum(s.charge for s in STAYS), 2)]
    for row in [*STAYS, total]:
        sheet.append(list(row))
        sheet.cell(sheet.max_row, 2).number_format = "dd/mm/yyyy"
        sheet.cell(sheet.max_row, 6).number_format = '"£"#,##0.00'
    book.save(folder / "marina summer 2025.xlsx")
    tables = {
        "billboards.csv": [["Panel", "Advertiser", "Format", "Weekly rate", "Weeks booked", "Campaign ends"],
                           *([*p[:3], f"{p.rate:,.2f} €".translate(str.maketrans(",.", ".,")), p.weeks,
                              f"{p.end:%d/%m/%Y}"] for p in PANELS)],
        "consignors.csv": [["consignor_no", "consignor_name", "town", "commission"],
                           *([*c[:3], f"{c.commission}%"] for c in CONSIGNORS)],
        "auction lots.csv": [["lot_no", "consignor_no", "category", "bids", "hammer_price", "sold_on"],
                             *([a.id, a.consignor.id, a.category, a.bids, f"£{a.price:,}",
                                f"{a.day:%d %b %Y}"] for a in LOTS)],
    }
    for name, rows in tables.items():
        with (folder / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, delimiter=";" if name == "billboards.csv" else ",").writerows(rows)
    rows = "".join(f"<tr><td>{c.title}</td><td>{c.tutor}</td><td>{c.evening}</td><td>{c.enrolled}</td>"
                   f"<td>${c.price:.2f}</td><td>{c.online}</td></tr>" for c in COURSES)
    (folder / "evening classes.html").write_text(
        "<h1>Evening classes</h1><p>To enrol, write to classes@example.com.</p><table><tr><th>Course</th>"
        "<th>Tutor</th><th>Evening</th><th>Students enrolled</th><th>Price per term</th><th>Online</th></tr>"
        f"{rows}</table>", encoding="utf-8")
    names = ["load", "hotel", "linenType", "weightKg", "itemsRewashed"]
    (folder / "laundry loads.json").write_text(json.dumps([dict(zip(names, w, strict=True)) for w in LOADS]))
    return folder


def _top(figures: dict, end=max) -> list:
    (name,) = (name for name, figure in figures.items() if figure == end(figures.values()))
    return [name]


def _flat(figures: dict) -> list:
    return [each for pair in figures.items() for each in pair]


def _row(rows: list, key):
    (row,) = (row for row in rows if key in row[:2])
    return row


def questions() -> list[tuple[str, list]]:
    ss, ps, ns, ls, cs, ws = STAYS, PANELS, CONSIGNORS, LOTS, COURSES, LOADS
    return [
        # Look-ups
        ("Which pontoon was booking MB2437 on?", [_row(ss, "MB2437").pontoon]),
        ("how much did we charge for MB2409", [_row(ss, "MB2409").charge]),
        ("How many nights did MB2461 stay?", [_row(ss, "MB2461").nights]),
        ("Who's advertising on panel BB-831?", [_row(ps, "BB-831").advertiser]),
        ("When does the Nimbus Bank campaign end?", [f"{_row(ps, 'Nimbus Bank').end:%d/%m/%Y}"]),
        ("What weekly rate is Gusto Pizza paying?", [_row(ps, "Gusto Pizza").rate]),
        ("What did lot 327 sell for?", [_row(ls, 327).price]),
        ("What commission do we take from Esme Thackeray?", [_row(ns, "Esme Thackeray").commission]),
        ("Who teaches upholstery?", [_row(cs, "Upholstery").tutor]),
        ("what evening is the pottery class on", [_row(cs, "Pottery").evening]),
        ("Which hotel was load L-6219 for?", [_row(ws, "L-6219").hotel]),
        ("Weight of load L-6233?", [_row(ws, "L-6233").kg]),
        # Filters
        ("Which advertisers pay less than €700 a week?", [p.advertiser for p in ps if p.rate < 700]),
        ("List the courses that Leila teaches.", [c.title for c in cs if c.tutor == "Leila"]),
        ("Which courses have fewer than 10 students enrolled?", [c.title for c in cs if c.enrolled < 10]),
        # Counts
        ("How many catamaran bookings did we have?", [sum(s.boat == "Catamaran" for s in ss)]),
        ("How many yachts moored on the Heron pontoon?",
         [sum(s.boat == "Yacht" and s.pontoon == "Heron" for s in ss)]),
        ("How many bookings were for at least 7 nights?", [sum(s.nights >= 7 for s in ss)]),
        ("How many of our panels are digital?", [sum(p.format == "Digital" for p in ps)]),
        ("Number of panels booked for 12 weeks?", [sum(p.weeks == 12 for p in ps)]),
        ("How many lots went for more than £3,000?", [sum(a.price > 3000 for a in ls)]),
        ("How many courses are run online?", [sum(c.online == "Yes" for c in cs)]),
        ("how many classes do we have on a Thursday", [sum(c.evening == "Thursday" for c in cs)]),
        ("How many loads of towels did we do for the Seacrest?",
         [sum(w.linen == "Towels" and w.hotel == "Seacrest" for w in ws)]),
        ("How many loads weighed under 100 kg?", [sum(w.kg < 100 for w in ws)]),
        # Sums
        ("What do the mooring charges for motorboats add up to?",
         [sum(s.charge for s in ss if s.boat == "Motorboat")]),
        ("Total weekly rate for the roadside panels?", [sum(p.rate for p in ps if p.format == "Roadside")]),
        ("How much did the furniture lots fetch in total?",
         [sum(a.price for a in ls if a.category == "Furniture")]),
        ("How many students are enrolled altogether?", [sum(c.enrolled for c in cs)]),
        ("How many kilos of laundry have we washed for the Belvedere?",
         [sum(w.kg for w in ws if w.hotel == "Belvedere")]),
        # Averages
        ("How many nights does a yacht stay on average?", [fmean(s.nights for s in ss if s.boat == "Yacht")]),
        ("What's the average weekly rate for a bus shelter?",
         [fmean(p.rate for p in ps if p.format == "Bus shelter")]),
        ("average hammer price for clocks", [fmean(a.price for a in ls if a.category == "Clocks")]),
        ("What is the average weight of a load of tablecloths?",
         [fmean(w.kg for w in ws if w.linen == "Tablecloths")]),
        # Largest and smallest
        ("What was the biggest mooring charge on Osprey?",
         [max(s.charge for s in ss if s.pontoon == "Osprey")]),
        ("Which advertiser is on the highest weekly rate?", _top({p.advertiser: p.rate for p in ps})),
        ("When did we last sell a jewellery lot?",
         [f"{max(a.day for a in ls if a.category == 'Jewellery'):%d %b %Y}"]),
        ("Which consignor is on the lowest commission?", _top({n.name: n.commission for n in ns}, min)),
        ("What's the cheapest course on a Tuesday?",
         _top({c.title: c.price for c in cs if c.evening == "Tuesday"}, min)),
        ("Give me the top 3 courses by students enrolled.",
         [c.title for c in sorted(cs, key=lambda c: -c.enrolled)[:3]]),
        ("Which load was the heaviest?", _top({w.id: w.kg for w in ws})),
        # Date ranges
        ("How much did we take in mooring charges for July arrivals?",
         [sum(s.charge for s in ss if s.day.month == 7)]),
        ("How many boats arrived from 10 May to 20 June 2025?",
         [sum(date(2025, 5, 10) <= s.day <= date(2025, 6, 20) for s in ss)]),
        ("How many campaigns end after 31 August 2026?", [sum(p.end > date(2026, 8, 31) for p in ps)]),
        ("What's the total hammer price of lots sold before April 2024?",
         [sum(a.price for a in ls if a.day < date(2024, 4, 1))]),
        # Groups
        ("Which pontoon earned the most in mooring charges?",
         _top(sums_by_name((s.pontoon, s.charge) for s in ss))),
        ("Can I get the total nights by boat type?", _flat(sums_by_name((s.boat, s.nights) for s in ss))),
        ("Which format has the lowest average weekly rate?",
         _top({f: fmean(p.rate for p in ps if p.format == f) for f in {p.format for p in ps}}, min)),
        ("Which category had the fewest lots?", _top(Counter(a.category for a in ls), min)),
        ("Which tutor teaches the most courses?", _top(Counter(c.tutor for c in cs))),
        ("Number of loads per hotel, please.", _flat(Counter(w.hotel for w in ws))),
        ("Which type of linen had the most items rewashed overall?",
         _top(sums_by_name((w.linen, w.rewashed) for w in ws))),
        # Joins
        ("What did Cora Mazzini's lots sell for in total?",
         [sum(a.price for a in ls if a.consignor.name == "Cora Mazzini")]),
        ("How many lots came from consignors based in Hexham?",
         [sum(a.consignor.town == "Hexham" for a in ls)]),
        ("What's the name of the person who consigned lot 341?", [_row(ls, 341).consignor.name]),
        ("Which town's consignors have the highest total hammer price?",
         _top(sums_by_name((a.consignor.town, a.price) for a in ls))),
        # No answer
        ("What was the mooring charge on booking MB2486?", []),
        ("Which advertiser has panel BB-835?", []),
        ("How many bids did lot 372 get?", []),
        ("What room is the guitar course in?", []),
    ]
# fmt: on
