"""`weebill.evaluate`: check everything, then play what the run folder still lacks."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from weebill.evaluation import run_settings
from weebill.evaluation.cluster import Cluster
from weebill.evaluation.judge import DEFAULT_JUDGE, Judge
from weebill.evaluation.judging import add_verdicts
from weebill.evaluation.metrics import predicted_label
from weebill.evaluation.resuming import claim, merged, score_again, stored_defaults, warn_of_another_version
from weebill.evaluation.run_folder import StoredRun
from weebill.evaluation.run_writer import RunWriter
from weebill.evaluation.runner import OnProgress, Pool, Threads, record
from weebill.evaluation.summary import FORMAT
from weebill.evaluation.task_runner import Code, TaskRunner
from weebill.evaluation.task_sets import (
    chosen_items,
    has_learnt_compact,
    read_task_set,
    resolved_for,
    trained_on,
)
from weebill.evaluation.tasks import Item
from weebill.evaluation.worlds import WorldRecipe, find_world
from weebill.kernel.environment import EnvironmentSource
from weebill.kernel.episode import Episode
from weebill.kernel.errors import InputError
from weebill.kernel.model import Model
from weebill.kernel.spec import AgentSpec, StrPath
from weebill.models import check_keys, check_model_name, load_model
from weebill.models.defaults import default_model
from weebill.models.embedded import DEFAULT_CONTEXT_SIZE
from weebill.models.locate import is_on_a_server
from weebill.models.tuned import best_model

UNFAIR_TEST = "The model was trained on %d of these %d items, so they are no fair test of it."
# The tasks give the first two, and items must not share a workspace.
_NOT_OPTIONS = {"task_type", "environment", "workspace", "check_command"}

log = logging.getLogger("weebill")


def evaluate(
    tasks: StrPath | Iterable[Any] | EnvironmentSource,
    *,
    out: StrPath,
    data: StrPath | None = None,
    split: str | None = None,
    paper_subset: bool = False,
    compact: bool | None = None,
    ids: Iterable[str] | None = None,
    limit: int | None = None,
    jobs: int = 1,
    ray: str | None = None,
    scorer: StrPath | Callable[..., Any] | None = None,
    rescore: bool = False,
    judge: StrPath | Model | None = None,
    judge_repeats: int = 1,
    on_progress: OnProgress | None = None,
    **agent_options: Any,
) -> StoredRun:
    """Score an agent on some tasks, as `weebill eval` does. The same call carries on an unfinished run.

    Args:
        tasks: A benchmark's name, a file of questions, a list of dicts or (question, answer) pairs, or an
            `Environment`: the object, its class, or a Python file that defines it.
        compact: An environment's shorter observations.
        out: The run folder.
        ids: Only these items, in this order.
        limit: Only the first so many items.
        jobs: Episodes at once on one loaded model.
        ray: The address of a Ray cluster, or `local`.
        scorer: A function or a Python file that scores an episode.
        rescore: Score the stored episodes again, so that the scorer may change.
        judge: `weebill:judge`, what `--model` takes, or a `Model`, which is left for its owner to close.
        on_progress: Called with a line of text for each episode. Without it, the `weebill` logger gets some.
        agent_options: Those of `Agent`, such as `model`, `docs` and `tools`.

    Outages raise nothing: they are counted in `summary["errors"]`, and redone by the next call.
    """
    for name, count in (("limit", limit), ("jobs", jobs), ("judge_repeats", judge_repeats)):
        if count is not None and count < 1:
            raise InputError(f"{name} must be at least 1, not {count}.")
    if judge is None and judge_repeats != 1:
        raise InputError("Repeats need a judge. Name one with --judge MODEL.")
    folder = Path(out).expanduser()
    spec = AgentSpec().changed(jobs=jobs, **stored_defaults(folder)).changed(**agent_options)
    if unknown := _NOT_OPTIONS.intersection(spec.chosen):
        raise InputError(f"There is no option {', '.join(sorted(unknown))}.")
    if compact is None and (world := find_world(tasks, None, None, False)):
        compact = has_learnt_compact(spec.changed(model=spec.model or default_model()), world)
    task_set, world, world_facts = read_task_set(tasks, data, split, paper_subset, bool(compact))
    runner = _runner(resolved_for(task_set, world, spec), scorer, world)
    runner.brings_tools = task_set.kind == "calls"
    chosen = runner.spec.model
    items = chosen_items(task_set, ids)[:limit]
    if overlap := len(trained_on(chosen, task_set, items)):
        log.warning(UNFAIR_TEST, overlap, len(items))
    if judge is not None and not any(item.answers for item in items):
        raise InputError("A judge needs reference answers, and these tasks have none.")
    judge = None if judge is None else _as_model(judge)
    check_keys(chosen, judge)
    has_nothing = not (world or runner.brings_tools or spec.has_source or spec.has_tools)
    if has_nothing and runner.spec.strategy_name not in ("standard", "cot", "cot-sc"):
        log.warning("There is nothing to search, so the model answers from memory. --docs names a corpus.")
    cluster = None if ray is None else Cluster(ray, runner)
    _keep_answers_out_of_docs(
        runner.docs, folder, [tasks, data] if any(item.answers for item in items) else []
    )
    wanted = {
        "format": FORMAT,
        "tasks": task_set.name,
        "kind": task_set.kind,
        "data_hash": task_set.data_hash,
        "split": split,
        "paper_subset": paper_subset,
        "limit": limit,
        "items": len(items),
        "trained_on": overlap,
        "environment": world_facts,
        **run_settings.describe_agent(runner, any(item.answers for item in items)),
        "judge": None if judge is None else _name(judge),
        "judge_repeats": judge_repeats,
        "jobs": jobs,
        "ray": ray is not None,
    }

    with RunWriter(folder) as writer, _freed_unless_interrupted() as resources:
        # A new folder is made only once the models have loaded, so that a slip leaves nothing behind.
        to_play = claim(writer, wanted, items, rescore) if folder.exists() else items
        playing = runner.load(resources) if to_play and not cluster else None
        judging = None
        if judge is not None and (to_play or writer.tally.without_verdict):
            shared = judge == chosen and not spec.revision
            judge_model = None
            if judge != DEFAULT_JUDGE:
                judge_model = playing if playing and shared else loaded(judge, jobs, resources)
            judging = Judge(judge_model, judge_repeats, runner.spec.seed)
        with cluster.started() if cluster and to_play else nullcontext():
            to_play = claim(writer, wanted, items, rescore)
            if rescore and writer.settings and writer.tally.scored:
                score_again(writer, runner, items)
            begun = writer.settings if writer.tally.scored else None
            if begun and to_play:
                warn_of_another_version(begun, folder)
            writer.begin(merged(begun, wanted))
            if to_play:
                pool: Pool[Item] = cluster or Threads(runner.play, jobs)
                record(to_play, pool, writer, on_progress, partial(_annotations, task_set.kind))
        if judging:
            add_verdicts(items, judging, writer, jobs, on_progress)
        return writer.finish(item.id for item in items)


def _runner(
    spec: AgentSpec, scorer: StrPath | Callable[..., Any] | None, world: WorldRecipe | None
) -> TaskRunner:
    model, own = _as_model(spec.model), spec.user_strategy
    is_embedded = isinstance(model, str) and not is_on_a_server(model)
    spec = spec.changed(
        model=model,
        context_size=DEFAULT_CONTEXT_SIZE if is_embedded and spec.context_size is None else None,
        tools=map(_as_code, spec.tools),
        strategy=own and _as_code(own),
    )
    runner = TaskRunner(spec, _name(model), None if scorer is None else _as_code(scorer), world)
    _ = runner.scoring_function  # A fault in its file shows before anything slow is done.
    return runner


@contextmanager
def _freed_unless_interrupted() -> Iterator[ExitStack]:
    """Closing a model waits for its batch to end, and Ctrl-C should not."""
    with ExitStack() as resources:
        try:
            yield resources
        except KeyboardInterrupt:
            resources.pop_all()
            raise


def _keep_answers_out_of_docs(docs: Sequence[Path], folder: Path, task_sources: Iterable[object]) -> None:
    for root in docs:
        if folder.resolve().is_relative_to(root.resolve()):
            raise InputError(
                f"The run folder {folder} is inside the documents in {root}, where the agent would find "
                "the answers. Choose a folder outside them."
            )
    named = (Path(each).expanduser() for each in task_sources if isinstance(each, str | os.PathLike))
    for path in (each.resolve() for each in named if each.is_file()):
        around = [root for root in docs if root.resolve() in path.parents]
        if around and any(each.path.resolve() == path for each in run_settings.document_files(around)):
            raise InputError(
                f"{path} is among the documents, where the agent would find the answers. Move it out of them."
            )


def _annotations(kind: str, episode: Episode) -> dict[str, Any]:
    return {"label": predicted_label(episode)} if kind == "claim" else {}


def loaded(model: str | Model, jobs: int, resources: ExitStack) -> Model:
    if not isinstance(model, str):
        return model
    resources.callback((opened := load_model(model, jobs=jobs)).close)
    return opened


def _as_model(model: StrPath | Model | None) -> str | Model:
    if isinstance(model, str | os.PathLike):
        check_model_name(os.fspath(model))
        return best_model(os.fspath(model))
    if not isinstance(model, Model):
        raise InputError(f"A model must be a name, a path or a weebill.Model, not {type(model).__name__}.")
    return model


def _name(model: str | Model) -> str:
    return model if isinstance(model, str) else model.name


def _as_code(source: StrPath | Callable[..., Any]) -> Code:
    if isinstance(source, str | os.PathLike):
        return Path(source)
    if not callable(source):
        raise InputError(f"A tool or scorer must be a function or a Python file, not {source!r}.")
    return source
