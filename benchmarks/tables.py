"""Several rows of a results table at once, sharing the model calls that they have in common.

python benchmarks/tables.py OUT hotpotqa react react-forced early-stop --limit 150 --model MODEL

Each row is an ordinary run folder in OUT, with the answers that its own `weebill eval` would give. `react`
and its variants send the same requests until one of them stops, so each request is computed only once. An
episode's `seconds` therefore mean nothing: its `model_seconds` are the processor time of all its requests.
"""

import argparse
import hashlib
import os
import time
from dataclasses import replace
from pathlib import Path

from pydantic import TypeAdapter

from weebill import evaluate
from weebill.kernel.model import Completion, Model, Request
from weebill.models import load_model

ROWS = {
    "react-forced": {"strategy": "react", "force_answer": True},
    "early-stop": {"strategy": "react", "early_stop": True},
    "reiterate": {"strategy": "react", "reiterate": True},
    "reflexion": {"strategy": "reflexion", "attempts": 2},
    **{name: {"strategy": name, "samples": 5} for name in ("cot-sc", "react-cot-sc", "cot-sc-react")},
}
CORPORA = {"hotpotqa": ["hotpotqa"], "fever": ["fever", "hotpotqa"], "bamboogle": ["bamboogle"]}
# No row may end because the machine was busy.
MAX_SECONDS = 36_000

_COMPLETION = TypeAdapter(Completion)


class Remembering:
    """A model that keeps each completion in a folder."""

    def __init__(self, model: Model, folder: Path) -> None:
        self.name, self.context_size, self.count_tokens = model.name, model.context_size, model.count_tokens
        self._model, self._folder = model, folder
        folder.mkdir(parents=True, exist_ok=True)

    def generate(self, request: Request) -> Completion:
        essence = replace(request, timeout=None, seed=request.seed if request.temperature else 0)
        file = self._folder / hashlib.sha256(repr((self.name, essence)).encode()).hexdigest()
        if not file.exists():
            started = time.process_time()
            completion = self._model.generate(request)
            completion.usage.model_seconds = time.process_time() - started
            partial = file.with_suffix(f".{os.getpid()}")
            partial.write_bytes(_COMPLETION.dump_json(completion))
            partial.replace(file)
        return _COMPLETION.validate_json(file.read_bytes())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("tasks", choices=CORPORA)
    parser.add_argument("rows", nargs="+", help=f"strategies, or: {', '.join(ROWS)}")
    parser.add_argument("--limit", type=int, required=True)
    parser.add_argument("--model")
    options = parser.parse_args()

    data = Path(os.environ["DATA"])
    model = Remembering(load_model(options.model), options.out / "completions")
    folders = {row: options.out / f"{options.tasks}-{row}" for row in options.rows}

    def run(row: str, limit: int) -> None:
        evaluate(
            options.tasks,
            out=folders[row],
            data=data / options.tasks,
            docs=[data / corpus / "corpus.jsonl.gz" for corpus in CORPORA[options.tasks]],
            embed=False,
            model=model,
            limit=limit,
            max_seconds=MAX_SECONDS,
            **ROWS.get(row, {"strategy": row}),
        )

    # One item at a time, so that a row that goes its own way finds the shared start in the engine's cache.
    for limit in range(1, options.limit + 1):
        for row, folder in folders.items():
            episodes = folder / "episodes.jsonl"
            if not episodes.exists() or episodes.read_bytes().count(b"\n") < limit:
                run(row, limit)


if __name__ == "__main__":
    main()
