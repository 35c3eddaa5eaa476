"""A run folder as compact per-item results.

python benchmarks/export.py RUN FILE.jsonl
"""

import sys
from pathlib import Path

from report import write_lines

from weebill import load_run

if __name__ == "__main__":
    run = load_run(sys.argv[1])
    rows = (
        episode.model_dump(include={"id", "answer", "expected", "end", "diagnosis"})
        | {name: round(score, 3) for name, score in episode.scores.items()}
        | {"steps": len(episode.steps), "generated": episode.usage.completion_tokens}
        | {"read": episode.usage.prompt_tokens - episode.usage.cached_tokens}
        | {"model_seconds": round(episode.usage.model_seconds, 1)}
        for episode in run.episodes
    )
    write_lines(Path(sys.argv[2]), rows)
