"""How much longer an answer takes beside one busy process.

python benchmarks/contention.py --model HuggingFaceTB/SmolLM2-135M-Instruct --out FILE.jsonl
"""

import argparse
import subprocess
import sys
from pathlib import Path

from report import median, write_lines

from weebill import Agent

HANDBOOK = Path(__file__).parents[1] / "examples" / "handbook"
# Answers of a sentence or so: generation is what suffers. They alternate, so that none is wholly cached.
QUESTIONS = [
    "How do I close a dome by hand?",
    "Why is the Wagtail detector kept cold?",
    "How do I request leave?",
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    parser.add_argument("--out", type=Path)
    options = parser.parse_args()
    with Agent(options.model, docs=HANDBOOK) as agent:
        agent.run("Who donated the Pardalote camera?")
        alone = [agent.run(question).usage.seconds for question in QUESTIONS]
        with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
            try:
                beside = [agent.run(question).usage.seconds for question in QUESTIONS]
            finally:
                busy.kill()
    rows = [{"alone": round(a, 2), "beside": round(b, 2)} for a, b in zip(alone, beside, strict=True)]
    write_lines(options.out, rows)
    print("times as long:", median([row["beside"] / row["alone"] for row in rows]))


if __name__ == "__main__":
    main()
