"""Time and peak memory of whole commands: `weebill --help`, and a warm `weebill ask` for each question.

    python benchmarks/commands.py QUESTIONS.jsonl --docs PATH --limit 15 --out FILE.jsonl

Warm means that the model is converted, the index is built and one question has been asked before.
"""

import argparse
import json
import os
import subprocess
import time
from pathlib import Path

from report import median, proportion, write_lines

from weebill.evaluation.metrics import exact_match
from weebill.kernel.answers import contains


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", type=Path)
    parser.add_argument("--docs", required=True)
    parser.add_argument("--limit", type=int)
    parser.add_argument("--out", type=Path)
    options = parser.parse_args()
    items = [json.loads(line) for line in options.questions.read_bytes().splitlines()][: options.limit]

    helps = [timed(["--help"])[1] for _ in range(20)]
    print(f"--help: {median(helps)} s")
    ask = ["ask", "--json", "--quiet", "--docs", options.docs]
    timed([*ask, items[-1]["question"]])
    rows = []
    for number, item in enumerate(items, 1):
        output, seconds, megabytes = timed([*ask, item["question"]])
        episode = json.loads(output)
        usage, answer, expected = episode["usage"], episode["answer"], item["answer"]
        right = answer is None if expected is None else bool(contains(answer or "", expected))
        rows.append(
            {
                "id": item.get("id", number),
                "answer": answer,
                "expected": expected,
                "right": right,
                "em": exact_match(answer or "", expected or ""),
                "supported": episode["supported"],
                "seconds": seconds,
                "model_seconds": round(usage["model_seconds"], 2),
                "megabytes": megabytes,
                "read": usage["prompt_tokens"] - usage["cached_tokens"],
                "generated": usage["completion_tokens"],
            }
        )
        write_lines(options.out, [{"help_seconds": helps}, *rows])
    for name in ("seconds", "model_seconds", "megabytes", "read", "generated"):
        print(f"{name}: {median([row[name] for row in rows])}")
    print("holds the answer:", proportion([row["right"] for row in rows if row["expected"]]))
    print("exact match:", proportion([row["em"] for row in rows if row["expected"]]))
    if unanswerable := [row["right"] for row in rows if row["expected"] is None]:
        print("not found where there is no answer:", proportion(unanswerable))


def timed(arguments: list[str]) -> tuple[bytes, float, int]:
    """The command's output, seconds and peak resident megabytes."""
    started = time.perf_counter()
    with subprocess.Popen(["weebill", *arguments], stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"weebill {arguments} failed")
    return output, round(time.perf_counter() - started, 3), usage.ru_maxrss * 1024 // 10**6


if __name__ == "__main__":
    main()
