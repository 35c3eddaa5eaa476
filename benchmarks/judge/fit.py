"""Fit the default judge: `python -m judge.fit OUTPUTS.db`. With `--score`, score it on the stored labels.

All labels are model-labelled. `hotpotqa.csv` holds answers that small models gave to HotpotQA's dev questions
(Yang et al. 2018, CC BY-SA 4.0), none of them a question of `judge_labels.csv`. `written.csv` is
model-written, and adds sentences, hedges and other forms of numbers.
"""

import argparse
import csv
from pathlib import Path
from statistics import fmean

from answers.fitting import DATA, fit, records, remember_outputs, save
from report import proportion, write_lines

from weebill.answer.fitted import Head
from weebill.evaluation.fitted_judge import features, is_right
from weebill.evaluation.statistics import kappa

HERE = Path(__file__).parent
RESULTS, FOLDS = HERE.parent / "results", 10
ITEMS = {each["id"]: each for each in records(DATA / "hotpotqa/dev.jsonl")}


def rows(file):
    with file.open(encoding="utf-8") as opened:
        return list(csv.DictReader(opened))


def fit_judge():
    cases = rows(HERE / "written.csv") + [
        each | {"question": ITEMS[each["id"]]["question"], "reference": ITEMS[each["id"]]["answer"]}
        for each in rows(HERE / "hotpotqa.csv")
    ]
    seen = [features(each["question"], each["reference"], each["answer"]) for each in cases]
    labels = ["right" if each["label"] == "yes" else "wrong" for each in cases]

    def fitted(numbers):
        classes = fit([[*seen[at].values()] for at in numbers], [labels[at] for at in numbers])
        return {"classes": classes, "inputs": [*seen[0]]}

    agreed = []
    for fold in range(FOLDS):
        head = Head(**fitted([at for at in range(len(cases)) if at % FOLDS != fold]))
        for at in range(fold, len(cases), FOLDS):
            agreed.append((head.chance(seen[at]) > 0.5) == (labels[at] == "right"))
    print(f"{len(cases)} answers, of which none matches exactly. Cross-validated: {proportion(agreed)}")
    save("judge", **fitted(range(len(cases))))


def score():
    answers = {each["id"]: each["answer"] for each in records(RESULTS / "hotpotqa-guided-1.7b.jsonl")}
    rated = records(RESULTS / "judge.jsonl")
    labels = {each["id"]: int(each["label"] == "yes") for each in rows(HERE.parent / "judge_labels.csv")}
    for each in rated:
        item, answer = ITEMS[each["id"]], answers[each["id"]]
        each["labels"] = labels[each["id"]]
        each["default"] = int(bool(answer) and is_right(item["question"], [item["answer"]], answer))
    write_lines(RESULTS / "judge.jsonl", rated)
    for name in ("default", "1.7b", "em"):
        verdicts, wanted = ([bool(each[key]) for each in rated] for key in (name, "labels"))
        agreed = proportion([one == other for one, other in zip(verdicts, wanted, strict=True)])
        print(f"{name}: {agreed}, kappa {kappa(verdicts, wanted):.2f}, passes {fmean(verdicts):.0%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("outputs", type=Path, help="keeps the encoders' outputs")
    parser.add_argument("--score", action="store_true")
    options = parser.parse_args()
    remember_outputs(options.outputs)
    score() if options.score else fit_judge()
