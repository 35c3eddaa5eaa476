"""`weebill.train`."""

import logging
import os
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from weebill.evaluation.run_folder import SETTINGS_FILE
from weebill.kernel.errors import InputError
from weebill.kernel.spec import AgentSpec, StrPath
from weebill.models.tuned import best_model
from weebill.training.dataset import Dataset
from weebill.training.mixture import check_export
from weebill.training.sources import DataOptions, read_datasets
from weebill.training.student import DEFAULT_STUDENT, require_extra
from weebill.training.tuning import Plan, tune
from weebill.training.work_folder import check_folder

log = logging.getLogger("weebill")


def train(
    sources: StrPath | Iterable[StrPath],
    *,
    out: StrPath,
    minutes: float,
    model: StrPath | None = None,
    revision: str | None = None,
    data: StrPath | None = None,
    docs: StrPath | Iterable[StrPath] | None = None,
    strategy: str | None = None,
    compact: bool = True,
    limit: int | None = None,
    keep_all: bool = False,
    lora: int | None = None,
    learning_rate: float | None = None,
    epochs: int = 10,
    seed: int = 0,
    export: StrPath | None = None,
    **agent_options: Any,
) -> Path:
    """Tune a model, as `weebill train` does, and return its folder. The same call carries on after a kill.

    Args:
        sources: Run folders, files of chat trajectories or labelled questions, or benchmarks' names.
        minutes: The time for the whole call. It ends sooner if the `epochs` are done.
        model: The student: a Hugging Face id or a folder of safetensors.
        data: Where a benchmark's files are.
        docs: The documents in which labelled questions have their answers.
        strategy: What demonstrations show. A run has its own.
        compact: Demonstrations use an environment's shorter observations.
        limit: Only so many episodes or tasks of each source.
        keep_all: Learn from episodes that failed, too.
        lora: The rank of a LoRA adapter, or 0 to tune all weights. By default, 0 for up to 500M weights.
        export: A JSON Lines file to write the mixture to.
        agent_options: The instructions, limits and switches of `Agent`, for demonstrations.
    """
    started = time.monotonic()
    require_extra()
    student = best_model(os.fspath(DEFAULT_STUDENT if model is None else model))
    plan = Plan(minutes, student, revision, lora, learning_rate, epochs, seed)
    listed = [sources] if isinstance(sources, str | os.PathLike) else list(sources)
    if not listed:
        raise InputError("Name something to learn from.")
    if limit is not None and limit < 1:
        raise InputError(f"limit must be at least 1, not {limit}.")
    spec = AgentSpec().changed(strategy=strategy, docs=docs)
    if spec.user_strategy:
        raise InputError("To learn from a strategy of your own, run `eval` with it and train on that run.")
    given = {name: value for name, value in agent_options.items() if value is not None}
    if unknown := given.keys() - {"instructions", *spec.settings}:
        raise InputError(f"There is no option {', '.join(sorted(unknown))}.")
    if (given or strategy or docs) and all(
        Path(each, SETTINGS_FILE).expanduser().is_file() for each in listed
    ):
        raise InputError("A run is learnt as it was played. Options for the agent shape only demonstrations.")
    folder = Path(out).expanduser()
    check_folder(folder)
    mixture = None if export is None else Path(export).expanduser()
    if mixture:
        check_export(mixture)
    place = None if data is None else Path(data).expanduser()
    options = DataOptions(place, spec.docs, strategy, compact, limit, keep_all, seed, given)
    datasets = read_datasets(listed, options)
    for dataset in datasets:
        announce(dataset)
    tune(datasets, plan, folder, time.monotonic() - started, mixture)
    return folder


def announce(dataset: Dataset) -> None:
    steps = sum(len(each.targets) for each in dataset.examples)
    left_out = ", ".join(f"{count:,} {cause}" for cause, count in dataset.left_out.items()) or "nothing"
    log.info(f"{dataset.name}: {len(dataset.examples):,} episodes, {steps:,} steps. Left out: {left_out}.")
