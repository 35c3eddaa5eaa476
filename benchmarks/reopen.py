"""Time and memory to reopen a large run: python benchmarks/reopen.py [EPISODES]"""

import json
import resource
import sys
import tempfile
import time
from pathlib import Path

from weebill import Action, Citation, Episode, Step, load_run
from weebill.core.episode import Prompt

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


def main(count: int = 100_000) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_run(folder, count)
        size = (folder / "episodes.jsonl").stat().st_size / 1e6
        before, started = peak_megabytes(), time.perf_counter()
        run = load_run(folder)
        print(f"{run.summary['n']:,} episodes, {size:,.0f} MB")
        print(f"Open and summarise: {time.perf_counter() - started:.1f} s")
        started = time.perf_counter()
        steps = sum(len(episode.steps) for episode in run.episodes)
        print(f"Read all {steps:,} steps: {time.perf_counter() - started:.1f} s")
        print(f"Peak memory: {before:.0f} MB before, {peak_megabytes():.0f} MB after")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
