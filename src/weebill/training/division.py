"""Divide `improve`'s tasks into those to learn from and those that are held out."""

import hashlib
import os
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from weebill.evaluation.task_sets import has_learnt_compact, read_task_set, resolved_for, trained_on
from weebill.evaluation.tasks import Item, TaskSet
from weebill.kernel.errors import InputError
from weebill.kernel.spec import OPTIONS, AgentSpec, StrPath
from weebill.models.tuned import Manner, task_hash
from weebill.strategies import find_strategy
from weebill.training.dataset import Dataset
from weebill.training.sources import read_datasets
from weebill.training.sources.options import manner_of, options_in

_HAVE_A_TRAIN_SPLIT = ("hotpotqa", "fever", "alfworld", "webshop")
_DEFAULT_SHARE, _MOST_BY_DEFAULT = 0.2, 100
_GROWING_TEMPERATURE = 0.7


@dataclass(frozen=True)
class Division:
    manner: Manner
    """The model's own. A teacher plays in it too, so that all trajectories teach one form."""
    growing: dict[str, Any]
    verifying: dict[str, Any]
    """Each holds arguments for `evaluate`."""
    held: frozenset[tuple[str, str]]
    digest: str

    @property
    def uses_console(self) -> bool:
        """Whether tools are called in a console session, which is one long turn of the model."""
        has_tools = any(map(self.growing.get, ("tools", "mcp", "openapi")))
        strategies = ("guided", "rag") if self.growing["prompt_format"] == 1 else ("rag",)
        return has_tools and self.manner.strategy in strategies and self.growing["thoughts"] == "none"

    def demonstrations(self, sources: Sequence[str], seed: int) -> list[Dataset]:
        """Those sources, without the tasks that are held out."""
        data = self.growing.get("data")
        options = options_in(
            self.manner,
            data=None if data is None else Path(data).expanduser(),
            docs=AgentSpec().changed(docs=self.growing.get("docs")).docs,
            seed=seed,
        )
        datasets = read_datasets(sources, options)
        for dataset in datasets:
            count = len(dataset.examples)
            dataset.examples = [
                each
                for each in dataset.examples
                if _key(each.task_set, each.task_id, each.question) not in self.held
            ]
            dataset.left_out += Counter({"episodes of held-out tasks": count - len(dataset.examples)})
        return [each for each in datasets if each.examples]


def divide(
    tasks: Any,
    model: str,
    holdout: float | StrPath | None,
    limit: int | None,
    labels: bool,
    seed: int,
    options: dict[str, Any],
) -> Division:
    name = tasks.lower() if isinstance(tasks, str) else None
    if name in _HAVE_A_TRAIN_SPLIT:
        options = {"split": "train", **options}
    task_set, world, _ = read_task_set(tasks, options.get("data"), options.get("split"))
    spec = AgentSpec().changed(
        model=model, **{name: options[name] for name in options.keys() & OPTIONS.keys()}
    )
    compact = options.get("compact", has_learnt_compact(spec, world))
    manner = manner_of(resolved_for(task_set, world, spec), world is not None, compact)
    if not labels and (world or find_strategy(manner.strategy).uses_check):
        raise InputError("Without labels, neither an environment nor reflexion can tell what went well.")
    shaping = {key: value for key, value in manner.settings.items() if key != "examples"}
    shaping |= {"strategy": manner.strategy, "instructions": manner.instructions, "compact": manner.compact}
    if spec.user_strategy:
        del shaping["strategy"]
    growing = {"tasks": tasks, **options, **shaping}
    is_ranked = manner.strategy == "research" and options.get("samples", 1) > 1
    for_growing = ("temperature", "samples") if is_ranked else ("temperature",)
    verifying = {key: value for key, value in growing.items() if key not in for_growing}
    if not is_ranked:
        growing.setdefault("temperature", _GROWING_TEMPERATURE)
    if not labels or not any(item.answers for item in task_set.items):
        growing = {key: value for key, value in growing.items() if not key.startswith("judge")}

    held_set = task_set
    if isinstance(holdout, str | os.PathLike):
        verifying |= {"tasks": holdout, "data": None, "split": None}
        held_set = read_task_set(holdout, None, None)[0]
        held = held_set.items
    else:
        if name == "webshop" and options["split"] == "train":  # Goals for one product are nearly alike.
            verifying["split"] = "dev"
            held_set = read_task_set(tasks, options.get("data"), "dev")[0]
        learnt = {each.id for each in trained_on(model, held_set, held_set.items)}
        shuffled = random.Random(seed).sample(held_set.items, len(held_set.items))
        held = sorted(shuffled, key=lambda each: each.id in learnt)[: _count(holdout, len(shuffled))]
    keys = frozenset(_item_key(held_set, each) for each in held)
    growing["ids"] = [each.id for each in task_set.items if _item_key(task_set, each) not in keys][:limit]
    verifying["ids"] = [each.id for each in held]
    if not growing["ids"]:
        raise InputError("All of the tasks are held out, so there is none to learn from.")
    digest = hashlib.sha256(ascii((task_set.data_hash, growing["ids"], verifying["ids"])).encode())
    return Division(manner, growing, verifying, keys, digest.hexdigest())


def _item_key(task_set: TaskSet, item: Item) -> tuple[str, str]:
    return _key(task_set.ids_of, item.id, None if task_set.kind == "environment" else item.question)


def _key(task_set: str, task_id: str, question: str | None) -> tuple[str, str]:
    """The same question may stand in two files, or twice in one."""
    return (task_set, task_id) if question is None else ("", task_hash(question))


def _count(holdout: float | None, tasks: int) -> int:
    if holdout is None:
        return min(max(round(tasks * _DEFAULT_SHARE), 1), _MOST_BY_DEFAULT)
    if not 0 < holdout < tasks:
        raise InputError(
            f"holdout must be a share, or a number below that of the tasks ({tasks:,}), not {holdout}."
        )
    return max(round(holdout * tasks if holdout < 1 else holdout), 1)
