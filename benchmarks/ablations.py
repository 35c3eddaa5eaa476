"""One round of self-training in the large houses of examples/rooms.py: how many trajectories, and which.

python benchmarks/ablations.py OUT

The 135M model plays 20 houses four times. It is tuned on the wins of one, two or all four passes, or on all
their episodes, and scored in 50 other houses. Each row is a run folder in OUT.
"""

import argparse
from pathlib import Path

from weebill import evaluate, train
from weebill.training.student import DEFAULT_STUDENT as STUDENT

ROOMS = Path(__file__).parents[1] / "examples" / "rooms.py"
GROWN, SCORED = ([f"large-{number}" for number in numbers] for numbers in (range(20), range(50, 100)))
# A row's passes, and whether it learns from the losses too.
ROWS = {"wins-of-1": (1, False), "wins-of-2": (2, False), "wins-of-4": (4, False), "all-of-4": (4, True)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=Path)
    out = parser.parse_args().out
    passes = [out / f"grow-{number}" for number in range(4)]
    for seed, folder in enumerate(passes):
        evaluate(ROOMS, split="large", ids=GROWN, model=STUDENT, temperature=0.7, seed=seed, out=folder)
    evaluate(ROOMS, split="large", ids=SCORED, model=STUDENT, out=out / "untrained")
    for row, (count, keep_all) in ROWS.items():
        model = train(passes[:count], keep_all=keep_all, epochs=2, minutes=20, out=out / "models" / row)
        evaluate(ROOMS, split="large", ids=SCORED, model=model, temperature=0, out=out / row)


if __name__ == "__main__":
    main()
