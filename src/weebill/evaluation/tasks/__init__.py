"""The questions or claims to evaluate on: a public benchmark, or the user's own file."""

from pathlib import Path

from weebill.evaluation.tasks import bfcl
from weebill.evaluation.tasks.benchmarks import CATALOGUE
from weebill.evaluation.tasks.files import read_items
from weebill.evaluation.tasks.items import Item, Kind, TaskSet, hash_items, own_tasks
from weebill.kernel.errors import InputError

__all__ = ["BENCHMARKS", "Item", "Kind", "TaskSet", "hash_items", "load_tasks"]

BENCHMARKS = (*CATALOGUE, bfcl.NAME)


def load_tasks(
    tasks: str | Path, data: Path | None = None, *, split: str | None = None, paper_subset: bool = False
) -> TaskSet:
    """`tasks` is a benchmark's name or a file. `data` is a benchmark's file or folder; None downloads it."""
    if str(tasks).lower() == bfcl.NAME and not paper_subset:
        items = bfcl.load(None if data is None else Path(data).expanduser(), split)
        return TaskSet(bfcl.NAME, "calls", items, hash_items(items))
    if benchmark := CATALOGUE.get(str(tasks).lower()):
        data = None if data is None else Path(data).expanduser()
        split = "dev" if split in (None, "validation") else str(split)
        items = benchmark.load(data, split, paper_subset)
        return TaskSet(benchmark.name, benchmark.kind, items, hash_items(items))

    path = Path(tasks).expanduser()
    if not path.exists() or path.is_dir():
        raise InputError(
            f"{tasks} is neither a file of questions nor one of: {', '.join(BENCHMARKS)}, alfworld, webshop."
        )
    if data is not None or split is not None or paper_subset:
        raise InputError(
            f"--data, a split and the paper's subset apply to benchmarks, and {tasks} is your own file. "
            "Documents to search go in --docs."
        )
    return own_tasks(path.name, *read_items(path))
