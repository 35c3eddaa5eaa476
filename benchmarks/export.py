"""Run folders as one file of compact per-item results, and as a table in which the first is the baseline.

python benchmarks/export.py FILE.jsonl RUN [RUN...] [--limit N]
"""

import argparse
from itertools import islice
from pathlib import Path
from statistics import fmean

from report import write_lines

from weebill import Episode, load_run
from weebill.evaluation.statistics import interval, paired_difference


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("runs", nargs="+", type=Path)
    parser.add_argument("--limit", type=int)
    options = parser.parse_args()
    runs = {
        folder.name: [compact(episode) for episode in islice(load_run(folder).episodes, options.limit)]
        for folder in options.runs
    }
    write_lines(options.file, ({"row": name} | item for name, items in runs.items() for item in items))
    baseline = {item["id"]: item for item in next(iter(runs.values()))}
    for name, items in runs.items():
        print(f"| {name} ({len(items)}) | {' | '.join(cells(items, baseline))} |")


def compact(episode: Episode) -> dict:
    usage = episode.usage
    return (
        episode.model_dump(include={"id", "answer", "expected", "end", "diagnosis"})
        | {"scores": {name: round(score, 3) for name, score in episode.scores.items()}}
        | {"steps": len(episode.steps), "generated": usage.completion_tokens}
        | {"read": usage.prompt_tokens - usage.cached_tokens, "model_seconds": round(usage.model_seconds, 1)}
    )


def cells(items: list[dict], baseline: dict[str, dict]) -> list[str]:
    found = []
    for metric in items[0]["scores"]:
        scored = [item for item in items if metric in item["scores"]]
        mean, low, high = (100 * each for each in interval([item["scores"][metric] for item in scored]))
        found.append(f"{metric} {mean:.1f} ({low:.1f} to {high:.1f})")
        pairs = [(baseline.get(item["id"], item), item) for item in scored]
        if all(before is not after and metric in before["scores"] for before, after in pairs):
            gain = paired_difference(*([pair[side]["scores"][metric] for pair in pairs] for side in (0, 1)))
            found[-1] += (
                f", {100 * gain.mean:+.1f} ({100 * gain.low:.1f} to {100 * gain.high:.1f}), p {gain.p:.2g}"
            )
    costs = ("steps", "read", "generated", "model_seconds")
    return found + [f"{name} {fmean(item[name] for item in items):.1f}" for name in costs]


if __name__ == "__main__":
    main()
