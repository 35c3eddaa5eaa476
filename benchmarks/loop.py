"""The share of seen tokens that come from the cache, and weebill's own share of an episode's time.

    DATA=path/to/data python benchmarks/loop.py --model HuggingFaceTB/SmolLM2-360M-Instruct --out FILE.jsonl

Seen tokens are the previous call's prompt and reply. Own time is all but the engine's computing.
"""

import argparse
import json
import os
from itertools import pairwise
from pathlib import Path

from library_tools import TOOLS
from report import write_lines

from weebill import Agent, Episode, load_model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    parser.add_argument("--limit", type=int, default=5)
    parser.add_argument("--strategy", help="Only this one.")
    parser.add_argument("--out", type=Path)
    options = parser.parse_args()
    data = Path(os.environ["DATA"]) / "hotpotqa"
    documents = ({"docs": data / "corpus.jsonl.gz"}, data / "train.jsonl")
    tools = ({"tools": TOOLS}, Path(__file__).with_name("library_tasks.jsonl"))
    model = load_model(options.model)

    rows = []
    for strategy, (means, file) in [
        ("react", documents),
        ("focused", documents),
        ("guided", documents),
        ("guided", tools),
    ]:
        if options.strategy not in (None, strategy):
            continue
        case = f"{strategy} with {next(iter(means))}"
        tasks = [json.loads(line)["question"] for line in file.read_bytes().splitlines()[: options.limit]]
        with Agent(model, strategy=strategy, **means) as agent:
            measured = [{"case": case} | measure(agent.run(task)) for task in tasks]
        seen, cached, own, seconds = (
            sum(row[key] for row in measured) for key in ("seen", "cached", "own", "seconds")
        )
        share = f"{cached / seen:.1%} of {seen} seen tokens cached" if seen else "one call an episode"
        print(f"{case}: {share}; own time {own / seconds:.2%} of {seconds:.0f} s", flush=True)
        rows += measured
        write_lines(options.out, rows)


def measure(episode: Episode) -> dict:
    calls = [step.usage for step in episode.steps if step.reply is not None]
    seen = [(before.prompt_tokens + before.completion_tokens, now) for before, now in pairwise(calls)]
    return {
        "calls": len(calls),
        "seen": sum(tokens for tokens, _ in seen),
        "cached": sum(min(tokens, now.cached_tokens) for tokens, now in seen),
        "own": round(episode.usage.seconds - episode.usage.model_seconds, 3),
        "seconds": round(episode.usage.seconds, 3),
    }


if __name__ == "__main__":
    main()
