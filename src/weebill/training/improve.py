"""`weebill.improve`: grow trajectories, keep the best, tune on them, verify, and repeat."""

import hashlib
import logging
import os
import random
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from weebill.core.errors import InputError
from weebill.core.model import Model
from weebill.equipment import StrPath, document_paths
from weebill.evaluation.evaluate import read_task_set
from weebill.evaluation.improvement import Improvement, read_improvement
from weebill.evaluation.run_folder import load_run
from weebill.evaluation.tasks import TaskSet
from weebill.models import check_model_name
from weebill.models.fetch import safetensors_folder
from weebill.models.tuned import FORMAT, IMPROVEMENT_FILE, Manner, best_model, manner_for, task_hash
from weebill.training.export import write_whole
from weebill.training.plot import PLOT_FILE, plot
from weebill.training.rounds import ANSWERED, Stages, metric_of
from weebill.training.sources import Reading, read_courses
from weebill.training.student import DEFAULT_STUDENT, require_extra
from weebill.training.tuning import Plan
from weebill.training.work_folder import claimed

_HAVE_A_TRAIN_SPLIT = ("hotpotqa", "fever", "alfworld", "webshop")
_DEFAULT_SHARE, _MOST_BY_DEFAULT = 0.2, 100
_GROWING_TEMPERATURE = 0.7

log = logging.getLogger("weebill")


def improve(
    tasks: Any,
    *,
    out: StrPath,
    rounds: int,
    model: StrPath | None = None,
    teacher: StrPath | Model | None = None,
    ranker: StrPath | Model | None = None,
    students: Iterable[StrPath] = (),
    holdout: float | StrPath | None = None,
    limit: int | None = None,
    trajectories: int = 2,
    keep: int = 1,
    labels: bool = True,
    also: Iterable[StrPath] = (),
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
        tasks: What `evaluate` takes. A benchmark's split is `train` unless another is named.
        model: The model to improve.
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
    require_extra()
    for name, count in (("rounds", rounds), ("trajectories", trajectories), ("keep", keep), ("limit", limit)):
        if count is not None and count < 1:
            raise InputError(f"{name} must be at least 1, not {count}.")
    start = best_model(os.fspath(DEFAULT_STUDENT if model is None else model))
    students = [os.fspath(each) for each in students]
    plan = Plan(minutes, start, None, lora, learning_rate, epochs, seed, checkpoints)
    for each in (start, *students):
        safetensors_folder(each, None)
    options = {name: value for name, value in options.items() if value is not None}
    if isinstance(tasks, str) and tasks.lower() in _HAVE_A_TRAIN_SPLIT:
        options.setdefault("split", "train")
    task_set, _, _ = read_task_set(tasks, options.get("data"), options.get("split"))
    manner = manner_for(start, options.get("strategy"), task_set.kind == "environment")
    if ranker is not None and (manner.strategy != "research" or options.get("samples", 1) < 2):
        raise InputError(
            "A ranker needs candidates to rank: use --strategy research with --samples 2 or more."
        )
    growing, verifying = _arguments(tasks, task_set, holdout, limit, seed, _in_manner(manner, options))
    if not labels:
        growing = {name: value for name, value in growing.items() if not name.startswith("judge")}

    folder = Path(out).expanduser().resolve()
    also = [os.fspath(each) for each in also]
    stages = Stages(
        folder,
        growing,
        verifying,
        plan,
        trajectories,
        keep,
        labels,
        ranker if ranker is None or isinstance(ranker, Model) else os.fspath(ranker),
        sorted(set(temperatures)) or [0],
        read_courses(also, _reading(manner, options, seed)),
    )
    settings = asdict(plan) | {
        "data": hashlib.sha256(
            ascii((task_set.data_hash, growing["ids"], verifying["ids"])).encode()
        ).hexdigest(),
        "teacher": _name(teacher),
        "ranker": _name(ranker),
        "also": also,
        **{name: getattr(stages, name) for name in ("trajectories", "keep", "labels", "temperatures")},
    }
    with claimed(folder, settings):
        return _run(
            stages,
            rounds,
            teacher if teacher is None or isinstance(teacher, Model) else os.fspath(teacher),
            students,
        )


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
        if not (courses := stages.courses(number)):
            log.warning(
                "Round %d has no trajectory to learn from. A --teacher, or more of them, may help.", number
            )
            record.rounds.append(best.model_copy(update={"round": number, "promoted": False, "episodes": 0}))
        else:
            result = stages.tune_and_verify(number, folder / f"round-{number}", model, courses)
            stages.describe(result, record.metric)
            result.promoted = result.score.mean > best.score.mean
            record.rounds[0].parameters = result.parameters
            record.rounds.append(result)
            record.best = number if result.promoted else record.best
        _write(record, folder)

    last = len(record.rounds) - 1
    courses = stages.courses(last) if students else []
    for student in students if courses else ():
        name = f"student-{Path(student).name}-{task_hash(student)[:6]}-after-{last}"
        if not any(each.model.startswith(f"{name}/") for each in record.students):
            record.students.append(stages.tune_and_verify(last, folder / name, student, courses))
            stages.describe(record.students[-1], record.metric)
            _write(record, folder)
    return record


def _write(record: Improvement, folder: Path) -> None:
    write_whole(folder / PLOT_FILE, plot(record))
    write_whole(folder / IMPROVEMENT_FILE, record.model_dump_json(indent=1))


def _in_manner(manner: Manner, options: dict[str, Any]) -> dict[str, Any]:
    """A teacher plays as the model does, so that all trajectories teach one form. It keeps its examples."""
    shaping = {
        name: value for name, value in manner.settings.items() if name not in ("examples", "temperature")
    }
    compact = {"compact": manner.compact} if manner.in_environment else {}
    return {"strategy": manner.strategy, "instructions": manner.instructions, **shaping, **compact, **options}


def _arguments(
    tasks: Any,
    task_set: TaskSet,
    holdout: float | StrPath | None,
    limit: int | None,
    seed: int,
    options: dict[str, Any],
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those of `evaluate`, for growing and for verifying."""
    items = list(task_set.items)
    growing = {"tasks": tasks, **options}
    verifying = {name: value for name, value in growing.items() if name != "temperature"}
    if options["strategy"] == "research":
        verifying.pop("samples", None)
    if options["strategy"] != "research" or options.get("samples", 1) == 1:
        growing.setdefault("temperature", _GROWING_TEMPERATURE)
    if isinstance(holdout, str | os.PathLike):
        held = read_task_set(holdout, None, None)[0].items
        verifying |= {"tasks": holdout, "data": None, "split": None}
    else:
        held = random.Random(seed).sample(items, _count(holdout, len(items)))
    # The same question may stand twice in a file.
    taken = {task_hash(each.question) for each in held} if task_set.kind != "environment" else set()
    held_ids = set() if isinstance(holdout, str | os.PathLike) and taken else {each.id for each in held}
    rest = [each.id for each in items if each.id not in held_ids and task_hash(each.question) not in taken]
    if not rest:
        raise InputError("All of the tasks are held out, so there is none to learn from.")
    return growing | {"ids": rest[:limit]}, verifying | {"ids": [each.id for each in held]}


def _count(holdout: float | None, tasks: int) -> int:
    if holdout is None:
        return min(max(round(tasks * _DEFAULT_SHARE), 1), _MOST_BY_DEFAULT)
    if not 0 < holdout < tasks:
        raise InputError(
            f"holdout must be a share, or a number below that of the tasks ({tasks:,}), not {holdout}."
        )
    return max(round(holdout * tasks if holdout < 1 else holdout), 1)


def _reading(manner: Manner, options: dict[str, Any], seed: int) -> Reading:
    data = options.get("data")
    return Reading(
        data=None if data is None else Path(data).expanduser(),
        docs=tuple(document_paths(options.get("docs"))),
        strategy=manner.strategy,
        compact=options.get("compact", manner.compact),
        seed=seed,
        options=manner.settings,
    )


def _name(model: StrPath | Model | None) -> str | None:
    if model is None or isinstance(model, Model):
        return None if model is None else model.name
    check_model_name(os.fspath(model))
    return os.fspath(model)
