"""Time and memory to reopen a large run: python benchmarks/reopen.py [EPISODES] [--out FILE]"""

import argparse
import json
import resource
import sys
import tempfile
import time
from pathlib import Path

from report import write_lines

from weebill import Action, Citation, Episode, Step, load_run
from weebill.kernel.episode import Prompt

PASSAGE = "The weebill is a small bird of woodland and mallee, and feeds on insects in the canopy. " * 5


def write_run(folder: Path, count: int) -> None:
    step = Step(
        thought="I need to look this up.",
        action=Action(tool="search", arguments={"query": "weebill"}),
        observation=PASSAGE,
        reply="Thought: I need to look this up.\nAction: search[weebill]",
        evidence=[Citation(source="birds.md", quote=PASSAGE)],
    )
    episode = Episode(task="What does it eat?", strategy="react", model="none", end="finished")
    step.prompt = Prompt(messages=[("user", PASSAGE * 4)])  # Three of them are as long as `react`'s.
    episode.steps, episode.answer, episode.expected = [step] * 3, "insects", ["insects"]
    (folder / "run.json").write_text(json.dumps({"format": 1}))
    with (folder / "episodes.jsonl").open("w") as lines:
        for number in range(count):
            episode.id, episode.scores = f"item-{number}", {"em": number % 2.0, "f1": number % 5 / 4}
            lines.write(episode.model_dump_json() + "\n")


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("episodes", nargs="?", type=int, default=100_000)
    parser.add_argument("--out", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_run(folder, options.episodes)
        size = (folder / "episodes.jsonl").stat().st_size / 1e6
        before, started = peak_megabytes(), time.perf_counter()
        run = load_run(folder)
        count, opened = run.summary["n"], time.perf_counter()
        steps = sum(len(episode.steps) for episode in run.episodes)
        open_seconds, read_seconds, after = opened - started, time.perf_counter() - opened, peak_megabytes()
    print(f"{count:,} episodes, {size:,.0f} MB")
    print(f"Open and summarise: {open_seconds:.1f} s")
    print(f"Read all {steps:,} steps: {read_seconds:.1f} s")
    print(f"Peak memory: {before:.0f} MB before, {after:.0f} MB after")
    figures = {
        "episodes": count,
        "steps": steps,
        "file_mb": size,
        "open_s": open_seconds,
        "read_s": read_seconds,
        "peak_mb_before": before,
        "peak_mb_after": after,
    }
    write_lines(options.out, [{name: round(value, 3) for name, value in figures.items()}])


if __name__ == "__main__":
    main()
