"""From whatever `evaluate` was given as tasks to the items to play."""

import os
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from weebill.evaluation.calls import tools_of
from weebill.evaluation.tasks import Item, TaskSet, load_tasks
from weebill.evaluation.tasks.files import listed_tasks
from weebill.evaluation.worlds import WorldRecipe, find_world, world_tasks
from weebill.kernel.errors import InputError
from weebill.kernel.spec import AgentSpec, StrPath
from weebill.models.tuned import manner_for, read_tuning, task_hash
from weebill.strategies import resolve
from weebill.worlds.pool import WorldPool


def read_task_set(
    tasks: Any, data: StrPath | None, split: str | None, paper_subset: bool = False, compact: bool = False
) -> tuple[TaskSet, WorldRecipe | None, dict[str, Any] | None]:
    """With an environment's recipe, and what it says of itself."""
    source = None if data is None else Path(data).expanduser()
    world = find_world(tasks, source and source.resolve(), split, compact)
    if (world and paper_subset) or (compact and not world):
        raise InputError("The paper's subset is for hotpotqa and fever, and --compact for environments.")
    if world:
        task_set, facts = world_tasks(world)
        return task_set, world, facts
    if isinstance(tasks, str | os.PathLike):
        return load_tasks(os.fspath(tasks), source, split=split, paper_subset=paper_subset), None, None
    if data is not None or split is not None or paper_subset:
        raise InputError("data, split and paper_subset apply to benchmarks, not to a list of tasks.")
    return listed_tasks(tasks), None, None


def resolved_for(task_set: TaskSet, world: WorldRecipe | None, spec: AgentSpec) -> AgentSpec:
    """The agent that plays these tasks."""
    if task_set.kind == "calls":
        if spec.has_tools or spec.has_source:
            raise InputError(f"Each item of {task_set.name} brings its own tools, so it takes no others.")
        return resolve(spec.changed(tools=tools_of(task_set.items[0]))).changed(tools=())
    if world is None:
        return resolve(spec.changed(task_type=task_set.kind))
    with closing(WorldPool(world.source())) as pool:
        return resolve(spec, pool.first)


def has_learnt_compact(spec: AgentSpec, world: WorldRecipe | None) -> bool:
    """Whether the model was tuned on an environment's shorter observations, and this one has them."""
    return world is not None and manner_for(spec, in_environment=True).compact and world.can_be_compact()


def chosen_items(task_set: TaskSet, ids: Iterable[str] | None) -> Sequence[Item]:
    if ids is None:
        return task_set.items
    by_id = {item.id: item for item in task_set.items}
    try:
        return [by_id[each] for each in dict.fromkeys(ids)]
    except KeyError as error:
        raise InputError(f"{task_set.name} has no item with the id {error}.") from None


def trained_on(model: object, task_set: TaskSet, items: Sequence[Item]) -> list[Item]:
    if not (tuning := read_tuning(model)):
        return []
    if task_set.kind == "environment":
        ids = set(tuning.task_ids.get(task_set.ids_of, ()))
        return [item for item in items if item.id in ids]
    hashes = set(tuning.task_hashes)
    return [item for item in items if task_hash(item.question) in hashes]
