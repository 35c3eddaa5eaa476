"""Tune the policy's adapter. See README.md."""

import argparse
import logging
import random
from pathlib import Path

from hops import second_stage, trajectories
from weebill.answer.hops.transcript import request
from weebill.models.tuned import Manner
from weebill.training.dataset import Dataset, Target, TrainingExample
from weebill.training.tuning import Plan, tune

BASE = "HuggingFaceTB/SmolLM2-135M-Instruct"
# Enough for `--reiterate` to be understood. More would cost a third more tokens for each.
SHARE_RESTATED = 0.08
# Each one's data and learning rate.
STAGES = {
    "first": (trajectories.trajectories, 1.2e-3),
    "second": (second_stage.trajectories, 7e-4),
    "refresher": (second_stage.refresher, 4e-4),
}


def dataset(taught):
    chance, examples = random.Random(0), []
    for name, key, question, lines in taught:
        restates = chance.random() < SHARE_RESTATED
        targets = [
            Target(request(question, lines[:at], restates), each.written) for at, each in enumerate(lines)
        ]
        examples.append(TrainingExample(name, key, question, tuple(targets)))
    return Dataset("hops", "hops", Manner(strategy="guided"), examples)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with the question sets")
    parser.add_argument("out", type=Path)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--stage", choices=STAGES, default="first")
    parser.add_argument("--after", metavar="ADAPTER", default=BASE, help="what the stage before it left")
    options = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("weebill").setLevel(logging.INFO)
    taught, rate = STAGES[options.stage]
    plan = Plan(options.minutes, options.after, lora=12, learning_rate=rate, epochs=1)
    tune([dataset(taught(options.data))], plan, options.out)


if __name__ == "__main__":
    main()
