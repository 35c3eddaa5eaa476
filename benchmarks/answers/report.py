"""From the runs of `measure.py` to per-item results, a table and two plots: `python report.py RUNS`."""

import json
import sys
from pathlib import Path
from statistics import fmean, median

from measure import SETS

from weebill import load_run
from weebill.evaluation.statistics import interval
from weebill.kernel.spec import AgentSpec

ROOT = Path(__file__).parents[2]
THRESHOLD = AgentSpec().min_confidence
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")


def rows_of(runs, name):
    """The runs always guess, so that every threshold can be read from them."""
    for episode in load_run(runs / name).episodes:
        yield {
            "set": name,
            "id": episode.id,
            "answerable": bool(episode.expected),
            "confidence": episode.confidence if "trust" in episode.scores else None,
            "replied": "trust" in episode.scores,
            "matches": bool(episode.scores.get("right")),
            "cpu_seconds": round(episode.scores["cpu_seconds"], 2),
        }


def is_given(row, threshold):
    return row["replied"] and (row["confidence"] is None or row["confidence"] >= threshold)


def share(values):
    if not values:
        return ""
    mean, low, high = interval([float(each) for each in values])
    return f"{100 * mean:.0f} ({100 * low:.0f} to {100 * high:.0f})"


def table(rows):
    print("| set | questions | right | trust | invented | CPU seconds |\n" + "| --- " * 6 + "|")
    for name in SETS:
        own = [row for row in rows if row["set"] == name]
        cells = (
            share([row["matches"] and is_given(row, THRESHOLD) for row in own if row["answerable"]]),
            share([row["matches"] for row in own if is_given(row, THRESHOLD)]),
            share([is_given(row, THRESHOLD) for row in own if not row["answerable"]]),
            f"{median(row['cpu_seconds'] for row in own):.2f}",
        )
        print(f"| {name} | {len(own)} | {' | '.join(cells)} |")


def reliability(rows):
    rated = [row for row in rows if row["confidence"] is not None]
    bins = [[row for row in rated if min(int(row["confidence"] * 5), 4) == each] for each in range(5)]
    return [
        (fmean(r["confidence"] for r in own), fmean(r["matches"] for r in own))
        for own in bins
        if len(own) >= 8
    ]


def trust_by_coverage(rows):
    for threshold in range(0, 100, 5):
        if len(given := [row["matches"] for row in rows if is_given(row, threshold / 100)]) >= 10:
            yield len(given) / len(rows), fmean(given)


def plot(file, lines, across, up, diagonal=False):
    def place(x, y):
        return f"{60 + 340 * x:.0f}", f"{320 - 300 * y:.0f}"

    def line(points, colour, width):
        path = " ".join(",".join(place(*each)) for each in points)
        return f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="{width}"/>'

    def text(x, y, words, more='text-anchor="middle"'):
        return f'<text x="{x}" y="{y}" {more}>{words}</text>'

    parts = ['<rect width="520" height="370" fill="white"/>', text(230, 360, across)]
    parts.append(text(-170, 16, up, 'text-anchor="middle" transform="rotate(-90)"'))
    for tick in (0, 0.2, 0.4, 0.6, 0.8, 1):
        x, y = place(tick, tick)
        parts += [line([(tick, 0), (tick, 1)], "#e4e4e4", 1), line([(0, tick), (1, tick)], "#e4e4e4", 1)]
        parts += [text(x, 338, f"{tick:.0%}"), text(54, int(y) + 4, f"{tick:.0%}", 'text-anchor="end"')]
    parts += [line([(0, 0), (1, 1)], "#999", 1)] * diagonal
    for number, ((name, points), colour) in enumerate(zip(lines.items(), ("#000", *COLOURS), strict=True)):
        parts += [
            line(points, colour, 1.5 if number else 3),
            text(415, 30 + 20 * number, name, f'fill="{colour}"'),
        ]
    opening = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 520 370" width="520" '
    opening += 'font-family="sans-serif" font-size="13">'
    file.write_text("\n".join([opening, *parts, "</svg>\n"]))


def main():
    rows = [row for name in SETS for row in rows_of(Path(sys.argv[1]), name)]
    lines = (json.dumps(row, separators=(",", ":")) + "\n" for row in rows)
    (ROOT / "benchmarks/results/answers.jsonl").write_text("".join(lines))
    table(rows)
    groups = {"all": rows} | {name: [row for row in rows if row["set"] == name] for name in SETS}
    curves = {name: reliability(own) for name, own in groups.items()}
    plot(ROOT / "docs/reliability.svg", curves, "confidence", "replies that match", diagonal=True)
    curves = {name: list(trust_by_coverage(own)) for name, own in groups.items()}
    plot(ROOT / "docs/coverage.svg", curves, "coverage: questions that get a reply", "trust")


if __name__ == "__main__":
    main()
