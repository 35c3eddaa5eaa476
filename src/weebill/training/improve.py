"""`weebill.improve`: grow trajectories, keep the best, tune on them, verify, and repeat."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from weebill.evaluation.evaluate import loaded
from weebill.evaluation.improvement import Improvement, read_improvement
from weebill.evaluation.resuming import stored_defaults
from weebill.evaluation.run_folder import load_run
from weebill.io import atomic_write
from weebill.kernel.errors import InputError
from weebill.kernel.model import Model
from weebill.kernel.spec import AgentSpec, StrPath, listed
from weebill.models import check_keys, check_model_name
from weebill.models.defaults import prompts_for_tools
from weebill.models.locate import is_on_a_server, locate
from weebill.models.quoter import is_quoter
from weebill.models.tuned import FORMAT, IMPROVEMENT_FILE, best_model, read_tuning, task_hash
from weebill.training.division import Division, divide
from weebill.training.planning import planner_of
from weebill.training.plot import PLOT_FILE, plot
from weebill.training.rounds import ANSWERED, Stages, metric_of
from weebill.training.student import DEFAULT_STUDENT, load_encoder, require_extra
from weebill.training.teaching import teach
from weebill.training.tuning import Plan, digest_of
from weebill.training.work_folder import PLAN_FILE, claimed

_OF_TASKS = ("data", "split", "compact", "ray", "scorer", "judge")

log = logging.getLogger("weebill")


def improve(
    tasks: Any = None,
    *,
    out: StrPath,
    rounds: int | None = None,
    model: StrPath | None = None,
    revision: str | None = None,
    teacher: StrPath | Model | None = None,
    ranker: StrPath | Model | None = None,
    students: StrPath | Iterable[StrPath] = (),
    holdout: float | StrPath | None = None,
    limit: int | None = None,
    trajectories: int = 2,
    keep: int = 1,
    labels: bool = True,
    also: StrPath | Iterable[StrPath] = (),
    minutes: float = 10,
    lora: int | None = None,
    learning_rate: float | None = None,
    epochs: int = 3,
    checkpoints: int = 1,
    temperatures: Iterable[float] = (0,),
    seed: int = 0,
    **options: Any,
) -> Improvement:
    """Run the ReST loop, as `weebill improve` does. The same call carries on, also with more `rounds`.

    Args:
        tasks: What `evaluate` takes. A benchmark's split is `train` unless another is named. Without any,
            it makes its own from `docs` or the tools, and `minutes` covers the whole call.
        model: The model to improve. With `weebill:quoter`, it is the planner that is tuned.
        teacher: It grows the first round.
        ranker: It picks the best of each step's candidates.
        students: Models to distil the final data into.
        holdout: A share or a number of the tasks, or a file of others. They are never trained on.
        limit: How many of the other tasks to learn from.
        trajectories: How many to grow for each task in each round, and `keep`, how many to learn from.
        labels: If false, no score decides what is learnt.
        also: Sources as `train` takes them, which join the data of every round.
        minutes: For each round's tuning. `lora`, `learning_rate` and `epochs` are as in `train`.
        checkpoints: How many models to verify from each tuning, and `temperatures`, at which.
        options: Any other argument of `evaluate`. `temperature` and `samples` apply to growing.
    """
    for name, count in (("rounds", rounds), ("trajectories", trajectories), ("keep", keep), ("limit", limit)):
        if count is not None and count < 1:
            raise InputError(f"{name} must be at least 1, not {count}.")
    folder = Path(out).expanduser().resolve()
    students, also = [*map(os.fspath, listed(students))], [*map(os.fspath, listed(also))]
    if tasks is None:
        _refuse(
            "can be set only when there are TASKS",
            rounds=rounds, ranker=ranker, students=students, holdout=holdout, lora=lora,
            learning_rate=learning_rate, trajectories=trajectories != 2, keep=keep != 1, epochs=epochs != 3,
            checkpoints=checkpoints != 1, temperatures=any(temperatures),
            **{name: options.pop(name, None) for name in _OF_TASKS},
        )  # fmt: skip
        options |= {"model": model, "revision": revision}
        return teach(folder, minutes, _found(teacher), also, limit, seed, options)
    require_extra()
    rounds = rounds or 1
    tried = sorted({AgentSpec().changed(temperature=each).temperature for each in temperatures}) or [0]
    start = best_model(os.fspath(DEFAULT_STUDENT if model is None else model))
    plan = Plan(minutes, start, revision, lora, learning_rate, epochs, seed, checkpoints)
    if is_quoter(start):
        why = "can't be set for a quoter, whose planner learns only from its own plans"
        _refuse(
            why,
            teacher=teacher,
            ranker=ranker,
            students=students,
            also=also,
            lora=lora is not None,
            checkpoints=checkpoints != 1,
        )
    begun_with = stored_defaults(folder / "round-0" / "verify") | {"model": None}
    for_the_teacher = {} if read_tuning(start) else prompts_for_tools(teacher, **options)
    given = (*for_the_teacher.items(), *begun_with.items(), *options.items())
    options = {name: value for name, value in given if value is not None}
    tasks = list(tasks) if isinstance(tasks, Iterator) else tasks
    division = divide(tasks, start, holdout, limit, labels, seed, options)
    if ranker is not None and (division.manner.strategy != "research" or options.get("samples", 1) < 2):
        raise InputError(
            "A ranker needs candidates to rank: use --strategy research with --samples 2 or more."
        )
    # A slip in a name must not show only after hours, in a folder that then refuses the right one.
    check_keys(teacher, ranker, options.get("judge"))
    teaching, ranking = _found(teacher), _found(ranker)
    for each, commit in ((start, revision), *((student, None) for student in students)):
        load_encoder(planner_of(each) if each == start and is_quoter(each) else each, commit)

    if not (folder / PLAN_FILE).exists():
        _try_out(teaching, ranking, division)
    stages = Stages(
        folder,
        division.growing,
        division.verifying,
        plan,
        trajectories,
        keep,
        labels,
        ranking,
        tried,
        division.demonstrations(also, seed),
    )
    settings = plan.as_stored() | {
        "data": division.digest,
        "teacher": getattr(teaching, "name", teaching),
        "ranker": getattr(ranking, "name", ranking),
        "also": digest_of(stages.also),
        **{name: division.growing.get(name) for name in ("temperature", "samples")},
        **{name: getattr(stages, name) for name in ("trajectories", "keep", "labels", "temperatures")},
    }
    with claimed(folder, settings):
        return _run(stages, rounds, teaching, students)


def _refuse(why: str, **given: object) -> None:
    if names := [name for name, value in given.items() if value]:
        raise InputError(f"{', '.join(names)} {why}.")


def _run(stages: Stages, rounds: int, teacher: str | Model | None, students: Sequence[str]) -> Improvement:
    folder, start = stages.folder, stages.plan.model
    # Even on a resume, since this is what refuses other tools, documents or settings.
    first = stages.verify(0, folder / "round-0" / "verify", start)
    if (folder / IMPROVEMENT_FILE).exists():
        record = read_improvement(folder)
    else:
        first.promoted, first.model = True, str(Path(start).resolve()) if Path(start).exists() else start
        record = Improvement(format=FORMAT, metric=metric_of(load_run(folder / first.run)), rounds=[first])
        _write(record, folder)
    if record.metric == ANSWERED:
        log.warning(
            "The held-out tasks have no answers, so a model counts as better if it answers more of them."
        )

    for number in range(len(record.rounds), rounds + 1):
        best = record.rounds[record.best]
        model = best_model(str(folder))
        stages.grow(number, teacher if teacher is not None and number == 1 else model)
        if not (datasets := stages.datasets(number)):
            log.warning(
                "Round %d has no trajectory to learn from. A --teacher, or more of them, may help.", number
            )
            record.rounds.append(best.model_copy(update={"round": number, "promoted": False, "episodes": 0}))
        else:
            result = stages.tune_and_verify(number, folder / f"round-{number}", model, datasets)
            stages.describe(result, record.metric)
            result.promoted = result.score.mean > best.score.mean
            record.rounds[0].parameters = result.parameters
            record.rounds.append(result)
            record.best = number if result.promoted else record.best
        _write(record, folder)

    last = len(record.rounds) - 1
    datasets = stages.datasets(last) if students else []
    if students and not datasets:
        log.warning("There is nothing to distil into a student.")
    for student in students if datasets else ():
        name = f"student-{Path(student).name}-{task_hash(student)[:6]}-after-{last}"
        if not any(each.model.startswith(f"{name}/") for each in record.students):
            record.students.append(stages.tune_and_verify(last, folder / name, student, datasets))
            stages.describe(record.students[-1], record.metric)
            _write(record, folder)
    return record


def _write(record: Improvement, folder: Path) -> None:
    atomic_write(folder / PLOT_FILE, plot(record))
    atomic_write(folder / IMPROVEMENT_FILE, record.model_dump_json(indent=1))


def _found(model: StrPath | Model | None) -> str | Model | None:
    if model is None or isinstance(model, Model):
        return model
    check_model_name(name := os.fspath(model))
    if not is_on_a_server(name):
        locate(name)
    return name


def _try_out(teacher: str | Model | None, ranker: str | Model | None, division: Division) -> None:
    """A server tells only when it is asked whether it has the model, and what it can do."""
    with ExitStack() as resources:
        teacher, _ = (
            loaded(each, 1, resources) if isinstance(each, str) and is_on_a_server(each) else each
            for each in (teacher, ranker)
        )
        if division.uses_console and not getattr(teacher, "follows_prefill", True):
            raise InputError(
                "This teacher can't continue a reply, so it would teach prompts that the student never sees. "
                "Add --thoughts dense, with which both see the same ones."
            )
