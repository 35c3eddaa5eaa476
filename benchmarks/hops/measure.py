"""Measures the default agent on dev items: `python -m hops.measure OUT RUN ...`, then `-m hops.report OUT`.

It runs `weebill.evaluate`, and carries on after a kill. The agent always guesses, so that the report can
apply the threshold. `--remember FILE` keeps the models' outputs, so that a second run of a set is quick.
"""

import argparse
import json
import time
from pathlib import Path

import weebill
from hops.sets import DOCUMENTS, questions, remember

# The set, how many items are skipped, how many are then taken, and the agent's options.
RUNS = {
    "hotpotqa": ("hotpotqa", 300, 60, {}),
    "musique": ("musique", 0, 60, {}),
    "2wiki": ("2wiki", 180, 60, {}),
    "bamboogle": ("bamboogle", 0, 125, {}),
    "fever": ("fever", 100, 200, {}),
    "research": ("bamboogle", 0, 125, {"strategy": "research"}),
    "unchecked": (
        "bamboogle",
        0,
        125,
        {"strategy": "research", "relevance_check": False, "grounding_check": False},
    ),
    "restating": ("musique", 0, 60, {"reiterate": True}),
    "looping": ("musique", 0, 60, {"early_stop": False}),
}


def measure(name, out):
    source, skipped, count, options = RUNS[name]
    tasks = out / f"{source}.jsonl"
    tasks.write_text("".join(json.dumps(each) + "\n" for each in questions(source, "dev")[skipped:][:count]))
    clock = [time.process_time()]

    def cpu_seconds(episode):
        clock.append(time.process_time())
        return {"cpu_seconds": clock[-1] - clock[-2]}

    if source == "fever":
        tasks, options = "fever", {"data": tasks}
    else:
        options = options | {"decline_above": 1}
    return weebill.evaluate(
        tasks, docs=DOCUMENTS[source], embed=False, out=out / name, scorer=cpu_seconds, **options
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("runs", nargs="+", choices=RUNS)
    parser.add_argument("--remember", type=Path)
    given = parser.parse_args()
    given.out.mkdir(parents=True, exist_ok=True)
    if given.remember:
        remember(given.remember)
    for each in given.runs:
        print(each, measure(each, given.out).summary["metrics"], flush=True)
