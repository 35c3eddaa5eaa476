"""Each kind of thing that `train` learns from, read as a dataset."""

import os
from collections.abc import Sequence
from pathlib import Path

from weebill.evaluation.run_folder import EPISODES_FILE, SETTINGS_FILE
from weebill.evaluation.tasks import BENCHMARKS
from weebill.kernel.errors import InputError
from weebill.models.tuned import IMPROVEMENT_FILE
from weebill.training.dataset import Dataset
from weebill.training.sources import chats, labelled, runs, worlds
from weebill.training.sources.chat_files import holds_chats
from weebill.training.sources.options import DataOptions
from weebill.worlds.alfworld.files import ARCHIVES

__all__ = ["DataOptions", "read_datasets"]


def read_datasets(sources: Sequence[str | os.PathLike[str]], options: DataOptions) -> list[Dataset]:
    """Raises InputError if one of them teaches nothing."""
    datasets = [_read(os.fspath(each), options) for each in sources]
    for dataset in datasets:
        if not dataset.examples:
            causes = ", ".join(f"{count:,} {cause}" for cause, count in dataset.left_out.items())
            raise InputError(
                f"{dataset.name} has nothing to learn from. Left out: {causes or 'it is empty'}."
            )
    return datasets


def _read(source: str, options: DataOptions) -> Dataset:
    path = Path(os.path.expanduser(source))  # noqa: PTH111 (Path.expanduser raises on "~$x")
    if (path / SETTINGS_FILE).is_file():
        return runs.read_run(path, options.keep_all, options.limit)
    if (path.parent / SETTINGS_FILE).is_file() and path.name == EPISODES_FILE:
        raise InputError(f"{source} is a part of a run. Name its folder.")
    if (
        (path / IMPROVEMENT_FILE).is_file()
        or path.suffix == ".py"
        or (source and any(path.glob(f"*/{SETTINGS_FILE}")))
    ):
        raise InputError(
            f"{source} holds no episodes itself. Name run folders, which `eval` and `improve` write."
        )
    if source.lower() == "alfworld":
        if options.data is None:
            raise InputError("Name the folder or archive of ALFWorld's expert episodes with --data.")
        return worlds.read_alfworld(options.data, options)
    if source.lower() == "webshop":
        return worlds.read_webshop(options)
    if source.lower() == "bfcl":
        raise InputError("bfcl is only for evaluation: it has no part to train on.")
    if source.lower() in BENCHMARKS:
        return labelled.read(source.lower(), options)
    if not source or not path.exists():
        raise InputError(f"{source!r} is no file or folder, and none of: hotpotqa, fever, alfworld, webshop.")
    if path.is_dir() or path.name.endswith(ARCHIVES):
        return worlds.read_alfworld(path, options)
    return chats.read(path, options) if holds_chats(path) else labelled.read(path, options)
