"""From the runs of `measure` to per-item results and a table: `python -m hops.report RUNS`."""

import json
import sys
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from statistics import fmean, median

from hops.measure import RUNS
from weebill import load_run
from weebill.answer.hops.quantities import date_in
from weebill.evaluation.statistics import interval
from weebill.kernel.spec import AgentSpec

RESULTS = Path(__file__).parents[1] / "results" / "hops.jsonl"
THRESHOLD = AgentSpec().min_confidence


def is_the_same_day(value, label):
    """Bamboogle writes some dates as `29-May-32`, which no reply matches."""
    if len(said := date_in(value)) < 3:
        return False
    with suppress(ValueError):
        label = datetime.strptime(label, "%d-%b-%y").strftime(f"%d %B {said[0] // 100}%y")
    return said == date_in(label)


def items(runs):
    for name in (each for each in RUNS if (runs / each).exists()):
        for episode in load_run(runs / name).episodes:
            scores, has_threshold = episode.scores, name != "unchecked"
            yield {
                "run": name,
                "id": episode.id,
                "right": bool(scores.get("right", scores.get("accuracy"))),
                "em": bool(scores.get("em")),
                "same_day": is_the_same_day(episode.value or "", episode.expected[0]),
                "confidence": episode.confidence,
                "given": episode.answer is not None
                and ((episode.confidence or 0) >= THRESHOLD or not has_threshold),
                "hops": sum(each.reply is not None for each in episode.steps),
                "cpu_seconds": round(scores["cpu_seconds"], 2),
            }


def share(values):
    mean, low, high = interval([float(each) for each in values])
    return f"{100 * mean:.0f} ({100 * low:.0f} to {100 * high:.0f})"


def main():
    rows = list(items(Path(sys.argv[1])))
    RESULTS.write_text("".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows))
    print("| run | items | right | exact match | answered | trust | median CPU seconds |")
    for name in dict.fromkeys(row["run"] for row in rows):
        own = [row for row in rows if row["run"] == name]
        cells = [share([row[key] for row in own]) for key in ("right", "em", "given")]
        cells.append(share([row["right"] for row in own if row["given"]]))
        cells.append(f"{median(row['cpu_seconds'] for row in own):.1f}")
        print(f"| {name} | {len(own)} | {' | '.join(cells)} |")
        lenient = [
            [row["right"] or row["same_day"] for row in own if row["given"] or every] for every in (1, 0)
        ]
        print("  with dates compared as dates, right is {} and trust {}".format(*map(share, lenient)))
    rated = [row for row in rows if row["run"] in list(RUNS)[:4] and row["confidence"] is not None]
    for fifth in range(5):
        if own := [row for row in rated if min(int(row["confidence"] * 5), 4) == fifth]:
            sure, right = (fmean(row[key] for row in own) for key in ("confidence", "right"))
            print(f"{len(own)} answers that were {sure:.0%} sure: {right:.0%} right")


if __name__ == "__main__":
    main()
