"""Runs on questions of which some have no answer: how often each is right, wrong, or says "not found".

python benchmarks/declining.py RUN [RUN...]
"""

import sys

from report import proportion

from weebill import load_run


def main() -> None:
    print("| | holds the reference | not found, answerable | not found, unanswerable | wrong, of all |")
    for folder in sys.argv[1:]:
        episodes = list(load_run(folder).episodes)
        answerable = [each for each in episodes if each.expected]
        shares = (
            [bool(each.scores["contains"]) for each in answerable],
            [each.answer is None for each in answerable],
            [each.answer is None for each in episodes if not each.expected],
            [each.answer is not None and not each.scores.get("contains") for each in episodes],
        )
        print(f"| {folder} | {' | '.join(map(proportion, shares))} |")


if __name__ == "__main__":
    main()
