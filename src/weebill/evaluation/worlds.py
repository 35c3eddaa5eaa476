"""An environment as a set of tasks: a built-in one, the user's file, or an object."""

import hashlib
import inspect
import os
import re
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from weebill.evaluation.tasks import Item, TaskSet, hash_items
from weebill.kernel.environment import Environment, EnvironmentSource
from weebill.kernel.errors import InputError
from weebill.kernel.user_file import run_file
from weebill.worlds.pool import WorldPool
from weebill.worlds.world import described, guarded

_ADDRESS = re.compile(r" at 0x[\da-f]+")
_BUILT_IN = {"alfworld": "AlfWorld", "webshop": "WebShop"}


@dataclass(frozen=True)
class WorldRecipe:
    """All that it takes to make the environment, here or on another machine."""

    maker: str | Path | EnvironmentSource
    """A built-in name, a Python file, or the thing itself."""
    data: Path | None = None
    split: str | None = None
    compact: bool = False

    def source(self) -> EnvironmentSource:
        maker = self.maker
        if isinstance(maker, str):
            built_in = getattr(import_module(f"weebill.worlds.{maker}"), _BUILT_IN[maker])
            return partial(built_in, self.data, self.split, self.compact)
        found = _defined_in(maker) if isinstance(maker, Path) else maker
        given = {name: value for name in ("data", "split", "compact") if (value := getattr(self, name))}
        if not given:
            return found
        for name, value in given.items():
            if not callable(found) or not _takes(found, name, value):
                raise InputError(f"--{name} is passed on to the environment's class, which takes no {name}.")
        assert callable(found)
        return partial(found, **given)

    def can_be_compact(self) -> bool:
        found = _defined_in(self.maker) if isinstance(self.maker, Path) else self.maker
        return isinstance(found, str) or (callable(found) and _takes(found, "compact", True))


def find_world(tasks: object, data: Path | None, split: str | None, compact: bool) -> WorldRecipe | None:
    """None if `tasks` are questions."""
    if not isinstance(tasks, str | os.PathLike):
        is_world = callable(tasks) or hasattr(tasks, "reset")
        return WorldRecipe(tasks, data, split, compact) if is_world else None  # type: ignore[arg-type]
    name = os.fspath(tasks)
    if name.lower() == "alfworld" and data is None and os.environ.get("ALFWORLD_DATA"):
        data = Path(os.environ["ALFWORLD_DATA"]).expanduser().resolve()
    if name.lower() in _BUILT_IN:
        return WorldRecipe(name.lower(), data, split, compact)
    return (
        WorldRecipe(Path(name).expanduser(), data, split, compact) if name.lower().endswith(".py") else None
    )


def world_tasks(recipe: WorldRecipe) -> tuple[TaskSet, dict[str, Any]]:
    """An item for each of its ids, and all that tells it from another environment."""
    with closing(WorldPool(recipe.source())) as pool:
        environment = pool.first
        group = getattr(environment, "group", None)
        items = [
            Item(task, task, fields={"group": str(guarded(group, task))} if group else {})
            for task in pool.tasks
        ]
        facts: dict[str, Any] = described(environment) | {"compact": recipe.compact}
    maker, kind = recipe.maker, type(environment).__name__
    if isinstance(maker, str):
        facts["ids_of"] = maker
    else:
        # The user's ids may be the same in every split, and its own description may say nothing.
        bound = [*maker.args, *maker.keywords.items()] if isinstance(maker, partial) else []
        split = recipe.split if recipe.split != _default_split(type(environment)) else None
        given = [split, recipe.data and _content_hash(recipe.data), *bound]
        facts["ids_of"] = _ADDRESS.sub("", " ".join([kind, *(str(each) for each in given if each)]))
    name = Path(maker).name if isinstance(maker, str | Path) else kind
    return TaskSet(name, "environment", items, hash_items(items), facts["ids_of"]), facts


def _default_split(kind: type) -> object:
    with suppress(ValueError, KeyError):
        return inspect.signature(kind).parameters["split"].default
    return None


def _content_hash(data: Path) -> str:
    digest = hashlib.sha256()
    for file in sorted(filter(Path.is_file, data.rglob("*"))) if data.is_dir() else [data]:
        with suppress(OSError), file.open("rb") as opened:
            digest.update(hashlib.file_digest(opened, "sha256").digest())
    return digest.hexdigest()[:16]


def _defined_in(file: Path) -> EnvironmentSource:
    """The file's `environment`, or else the only environment class that it defines."""
    module = run_file(file, "environment")
    named: EnvironmentSource | None = getattr(module, "environment", None)
    if named is not None:
        return named
    classes = [
        each
        for each in dict.fromkeys(value for value in vars(module).values() if isinstance(value, type))
        if each.__module__ == module.__name__ and hasattr(each, "reset") and hasattr(each, "step")
    ]
    if len(classes) != 1:
        found = f"It defines {', '.join(each.__name__ for each in classes)}" if classes else "It defines none"
        raise InputError(
            f"{file} needs one class with the methods tasks, reset, valid_actions and step. {found}. "
            "`environment = NAME` picks one."
        )
    return classes[0]


def _takes(maker: Callable[..., Environment], name: str, value: object) -> bool:
    try:
        inspect.signature(maker).bind_partial(**{name: value})
    except TypeError:
        return False
    return True
