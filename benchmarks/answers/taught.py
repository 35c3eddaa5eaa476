"""Compares a taught quoter with the default on people's questions: `python taught.py OUT SET=FOLDER ...`.

Each FOLDER comes from `weebill improve --docs` on the set's documents. OUT holds the runs of `measure.py`.
"""

import json
import sys
from pathlib import Path

from measure import measure
from report import ROOT, THRESHOLD, is_given, rows_of, share

from weebill.evaluation.statistics import paired_difference
from weebill.training.teaching.verdict import TAUGHT_MODEL


def compared(name, folder, out):
    """The new model is measured whether or not it was promoted."""
    (out / "taught").mkdir(exist_ok=True)
    options = {"decline_above": 1, "embed": name != "aws_docs"}
    measure(name, out / "taught", model=folder / TAUGHT_MODEL, **options)
    before, after = ([*rows_of(each, name)] for each in (out, out / "taught"))
    right = [[float(row["matches"] and is_given(row, THRESHOLD)) for row in rows] for rows in (before, after)]
    trust = [share([row["matches"] for row in rows if is_given(row, THRESHOLD)]) for rows in (before, after)]
    print(name, len(after), "right", *map(share, right), paired_difference(*right), "trust", *trust)
    return after


if __name__ == "__main__":
    jobs = (each.split("=", 1) for each in sys.argv[2:])
    rows = [row for name, folder in jobs for row in compared(name, Path(folder), Path(sys.argv[1]))]
    lines = (json.dumps(row, separators=(",", ":")) + "\n" for row in rows)
    (ROOT / "benchmarks/results/answers-taught.jsonl").write_text("".join(lines))
