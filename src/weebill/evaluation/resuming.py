"""Carry on in a run folder: what may have changed, and what is left to play."""

import json
import logging
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from weebill.evaluation import run_settings
from weebill.evaluation.run_folder import SETTINGS_FILE, read_settings, weebill_version
from weebill.evaluation.run_writer import RunWriter
from weebill.evaluation.task_runner import TaskRunner
from weebill.evaluation.tasks import Item
from weebill.kernel.errors import InputError
from weebill.models.defaults import GENERAL_MODEL
from weebill.models.tuned import READER

# A hash stands for a path, so that the same files can be named another way or moved.
_CONTENT = {
    "data_hash": "the data (the tasks' content)",
    "docs_hash": "the content of the documents (--docs)",
    "tools_hash": "the content of the tools (--tools)",
    "scorer_hash": "the content of the scorer (--scorer; --rescore applies the new one to the run)",
    "own_strategy_hash": "the content of your own strategy (--strategy)",
    "model_hash": "the content of the model's files (--model)",
    "output_schema": "output_type",
    "environment": "the environment's data, version or options",
    "environment_hash": "the environment's code",
    "mcp_hash": "the list of MCP servers (--mcp)",
}
# The first release did not record these.
_IMPORTS = {
    "imports_hash": "a module that the tools, the strategy or the environment imports",
    "scorer_imports_hash": "a module that the scorer imports (--rescore applies it to the run)",
}
_SCORING = ("scorer", "scorer_hash", "scorer_imports_hash")
_VALUES = (
    "kind",
    "revision",
    "context_size",
    "strategy",
    "instructions",
    "approve",
    "online",
    "allow",
    "server",
)
_JUDGING = ("judge", "judge_repeats")

log = logging.getLogger("weebill")


def stored_defaults(folder: Path) -> dict[str, Any]:
    """A run goes on with the defaults that it began with, whatever they are by now."""
    if not (folder / SETTINGS_FILE).is_file():
        return {}
    run = read_settings(folder)
    if "prompt_format" in (settings := run.get("settings", {})):
        return {"prompt_format": settings["prompt_format"]}
    # The first release had other defaults. No other model is taken, since a file must not name a server.
    was_default = run.get("model") in (READER, GENERAL_MODEL) and not os.environ.get("WEEBILL_MODEL")
    model = {"model": run["model"]} if was_default else {}
    return {"prompt_format": 1, "max_steps": settings.get("max_steps"), **model}


def claim(writer: RunWriter, wanted: dict[str, Any], items: Sequence[Item], rescore: bool) -> list[Item]:
    """The items still to be played. Those that met an outage come last, so that they can't block others."""
    writer.claim()
    if writer.settings is not None and writer.tally.scored:
        stored = writer.settings | {name: wanted[name] for name in _SCORING if rescore}
        refuse_changes(stored, wanted, writer.folder, bool(writer.tally.verdicts))
    if writer.episodes.rows.keys() - {item.id for item in items}:
        raise InputError(
            f"{writer.folder} holds episodes beyond these {len(items):,} items. "
            "The limit of a run can be raised, but not lowered."
        )
    waiting = (item for item in items if not writer.is_done(item.id))
    return sorted(waiting, key=lambda item: item.id in writer.tally.failed)


def warn_of_another_version(stored: Mapping[str, Any], folder: Path) -> None:
    """The search and the checks may have changed, which no setting shows."""
    then, now = weebill_version(stored), run_settings.versions().get("weebill")
    if then and now and then != now:
        log.warning(
            f"{folder} began with weebill {then} and goes on with {now}, so its scores will mix the two. "
            "For a figure to report, choose another folder."
        )


def score_again(writer: RunWriter, runner: TaskRunner, items: Sequence[Item]) -> None:
    """Until it is complete, no scorer fits the run, so that two can't be mixed in it."""
    assert writer.settings is not None
    writer.begin(writer.settings | {"scorer_hash": "changing"})
    done = [item for item in items if writer.is_done(item.id)]
    for item, episode in zip(done, writer.episodes.with_ids([item.id for item in done]), strict=True):
        writer.amend(runner.scored(item, episode))


def merged(stored: dict[str, Any] | None, wanted: dict[str, Any]) -> dict[str, Any]:
    if stored is None:
        return wanted | run_settings.provenance()
    return stored | {name: wanted[name] for name in ("limit", "items", "trained_on", *_SCORING, *_JUDGING)}


def refuse_changes(
    stored: Mapping[str, Any], wanted: Mapping[str, Any], folder: Path, is_judged: bool
) -> None:
    """Raise InputError, naming each setting that would make one run out of two kinds of episode."""
    names = [*_VALUES]
    if not (stored.get("model_hash") and wanted["model_hash"]):
        names.append("model")
    if is_judged:  # Until there is a verdict, a run can be given a judge, or another.
        names += _JUDGING
    before = {name: stored[name] for name in names if name in stored}
    before |= {"prompt_format": 1} | stored.get("settings", {})
    after = {**wanted, **wanted["settings"]}
    content = _CONTENT | {key: label for key, label in _IMPORTS.items() if key in stored}
    changes = [f"{label} differs" for key, label in content.items() if stored.get(key) != wanted.get(key)]
    changes += [
        f"{name} was {json.dumps(old)} and is now {json.dumps(after[name])}"
        for name, old in before.items()
        if name in after and old != after[name]
    ]
    if changes:
        raise InputError(
            f"{folder} holds a run with other settings: {'; '.join(changes)}. "
            "Use the same settings to carry on, or choose another folder."
        )
