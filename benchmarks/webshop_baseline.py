"""Searches WebShop for the goal's whole text and buys the first result, with no options and no model.

DATA=path/to/data python benchmarks/webshop_baseline.py --out benchmarks/results/webshop-baseline.jsonl
"""

import argparse
import os
import time
from pathlib import Path

from report import median, proportion, write_lines

from weebill.evaluation.statistics import interval
from weebill.worlds.webshop import WebShop


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", default="test")
    parser.add_argument("--limit", type=int, default=100)
    parser.add_argument("--out", type=Path)
    options = parser.parse_args()
    shop = WebShop(Path(os.environ["DATA"]) / "webshop", options.split)
    tasks = shop.tasks()[: options.limit]
    buy_first(shop, tasks[0])  # The first search builds the index.

    rows = [buy_first(shop, task) for task in tasks]
    write_lines(options.out, rows)
    score, low, high = interval([row["reward"] for row in rows])
    print(f"score: {100 * score:.1f} ({100 * low:.1f} to {100 * high:.1f})")
    print("success:", proportion([row["reward"] == 1 for row in rows]))
    for number, name in enumerate(("search", "open", "buy")):
        print(f"milliseconds to {name}:", median([row["milliseconds"][number] for row in rows]))


def buy_first(shop: WebShop, task: str) -> dict:
    milliseconds = []

    def step(command: str) -> float:
        began = time.perf_counter()
        feedback = shop.step(command)
        milliseconds.append(round(1000 * (time.perf_counter() - began), 3))
        return feedback.reward

    step(f"search[{shop.reset(task).goal}]")
    first = shop.valid_actions()[0]
    step(first)
    reward = step("click[Buy Now]")
    return {"id": task, "clicked": first, "reward": reward, "milliseconds": milliseconds}


if __name__ == "__main__":
    main()
