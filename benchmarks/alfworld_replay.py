"""Replays expert episodes on ALFWorld's train games: wins, time, and the engine's memory from game to game.

DATA=path/to/data python benchmarks/alfworld_replay.py --out benchmarks/results/alfworld-replay.jsonl
"""

import argparse
import os
import subprocess
import time
from contextlib import closing
from pathlib import Path

from report import median, proportion, write_lines

from weebill.worlds.alfworld import AlfWorld, read_experts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--limit", type=int, default=30)
    parser.add_argument("--out", type=Path)
    options = parser.parse_args()
    data = Path(os.environ["DATA"]) / "alfworld"
    experts = read_experts(data / "train_expert_trajectories.tar.xz")

    with closing(AlfWorld(data / "train.tar.xz")) as world:
        rows = [replay(world, task, experts[task]) for task in world.tasks()[: options.limit]]

    write_lines(options.out, rows)
    print("won:", proportion([row["won"] for row in rows]))
    for count in ("steps", "invalid", "repeated"):
        print(f"{count}: {sum(row[count] for row in rows)}")
    print("seconds to start a game:", median([row["reset_seconds"] for row in rows]))
    print("seconds a step:", median([row["step_seconds"] for row in rows]))
    print("the engine's MB after each game:", *(row["engine_mb"] for row in rows))


def replay(world: AlfWorld, task: str, commands: list[str]) -> dict:
    began = time.perf_counter()
    world.reset(task)
    ready = time.perf_counter()
    tried, results = set(), []
    for command in commands:
        tried.add((world.state(), command))
        results.append(world.step(command))
    ended = time.perf_counter()
    return {
        "id": task,
        "type": world.group(task),
        "won": int(results[-1].reward == 1),
        "steps": len(commands),
        "invalid": sum(result.invalid for result in results),
        # The commands that `guided` would have left out.
        "repeated": len(commands) - len(tried),
        "reset_seconds": round(ready - began, 3),
        "step_seconds": round((ended - ready) / len(commands), 4),
        "engine_mb": resident_mb(world._engine.process.pid),
    }


def resident_mb(pid: int) -> int:
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) // 1024


if __name__ == "__main__":
    main()
