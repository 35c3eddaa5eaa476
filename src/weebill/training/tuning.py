"""Tune a student on datasets, in a folder that can be resumed."""

import hashlib
import logging
import math
import random
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from weebill.kernel.errors import InputError
from weebill.kernel.spec import PROMPT_FORMAT
from weebill.models.embedded import DEFAULT_CONTEXT_SIZE
from weebill.models.tuned import TUNING_FILE, Tuning, read_tuning, task_hash
from weebill.training.dataset import Dataset, TrainingExample
from weebill.training.export import write_model
from weebill.training.framing import framed
from weebill.training.mixture import write_mixture
from weebill.training.student import DEFAULT_STUDENT, Student, load_student
from weebill.training.work_folder import check_folder, claimed

_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.05, 16
_CPU_BATCH_TOKENS, _GPU_BATCH_TOKENS = 512, 2048
_SHARE_TO_WRITE, _MOST_SECONDS_TO_WRITE = 0.1, 60

log = logging.getLogger("weebill")


@dataclass(frozen=True)
class Plan:
    """The `train` arguments of the same names."""

    minutes: float
    model: str = DEFAULT_STUDENT
    revision: str | None = None
    lora: int | None = None
    learning_rate: float | None = None
    epochs: int = 10
    seed: int = 0
    checkpoints: int = 1

    def __post_init__(self) -> None:
        for name in ("minutes", "learning_rate", "epochs", "checkpoints"):
            if (value := getattr(self, name)) is not None and not 0 < value < math.inf:
                raise InputError(f"{name} must be above 0, not {value}.")
        if self.lora is not None and self.lora < 0:
            raise InputError(f"lora must be a rank above 0, or 0 to tune all weights, not {self.lora}.")

    def as_stored(self) -> dict[str, Any]:
        """A model in a folder is known by its weights, so that the folder may move."""
        weights = sorted(Path(self.model).expanduser().glob("*.safetensors"))
        digest = hashlib.sha256()
        for file in weights:
            with file.open("rb") as opened:
                digest.update(hashlib.file_digest(opened, "sha256").digest())
        return asdict(self) | ({"model": f"weights {digest.hexdigest()[:16]}"} if weights else {})


def tune(
    datasets: Sequence[Dataset], plan: Plan, folder: Path, spent: float = 0, export: Path | None = None
) -> Tuning:
    """`spent` seconds of the plan's time have gone already. The first dataset sets the model's defaults."""
    started = time.monotonic() - spent
    stored_plan = plan.as_stored() | {"data": digest_of(datasets)}
    check_folder(folder, stored_plan)
    finished = read_tuning(folder)
    if finished and not export:
        return finished
    for other in (each for each in datasets if each.manner != datasets[0].manner):
        log.warning(
            "%s was played with other settings. The model gets those of the first source.", other.name
        )
    student = load_student(plan.model, plan.revision, plan.lora, plan.seed)
    frame = student.encoder.frame()
    examples = [example for dataset in datasets for example in framed(dataset, frame)]
    import torch
    from accelerate import Accelerator

    # Several processes share their gradients on a CPU only when told that it is one.
    accelerator = Accelerator(cpu=not torch.accelerator.is_available())
    with claimed(folder, stored_plan) if accelerator.is_main_process else nullcontext():
        if export and accelerator.is_main_process:
            write_mixture(examples, student.encoder, export)
        if finished:
            return finished
        accelerator.wait_for_everyone()
        tuning = _train(student, _described(datasets, plan), examples, plan, folder, accelerator, started)
    accelerator.wait_for_everyone()
    return tuning


def checkpoint_folders(folder: Path, plan: Plan) -> list[Path]:
    """The models that a run leaves, the finished one last."""
    return [*(folder / f"checkpoint-{number}" for number in range(1, plan.checkpoints)), folder]


def _train(
    student: Student,
    tuning: Tuning,
    examples: list[TrainingExample],
    plan: Plan,
    folder: Path,
    accelerator: Any,
    started: float,
) -> Tuning:
    from weebill.training.trainer import CHECKPOINT_FILE, Schedule, Trainer

    taught, held_out = _divided(examples, plan.seed)
    whole = plan.minutes * 60
    left = whole - (time.monotonic() - started) - min(whole * _SHARE_TO_WRITE, _MOST_SECONDS_TO_WRITE)
    schedule = Schedule(
        seconds=max(left, whole / 2),
        epochs=plan.epochs,
        learning_rate=plan.learning_rate or student.learning_rate,
        batch_tokens=_CPU_BATCH_TOKENS if accelerator.device.type == "cpu" else _GPU_BATCH_TOKENS,
        longest=DEFAULT_CONTEXT_SIZE,
        seed=plan.seed,
    )
    trainer = Trainer(student, taught, schedule, accelerator, folder)

    def write(place: Path) -> Tuning:
        progress = trainer.progress
        facts = asdict(replace(schedule, seconds=round(progress.seconds))) | {
            "epochs": round(progress.lessons / len(taught), 2),
            "steps": progress.steps,
            "tokens": progress.tokens,
            "steps_too_long": progress.too_long,
            "episodes_not_reached": max(len(taught) - progress.lessons, 0),
            "episodes_held_out": len(held_out),
            "parameters": student.parameters,
            "lora_rank": student.lora_rank,
            "device": accelerator.device.type,
            "precision": str(student.network.dtype).removeprefix("torch."),
            "processes": accelerator.num_processes,
        }
        scores = {"held_out": trainer.measure(held_out)} if held_out and place == folder else {}
        described = tuning.model_copy(update={"training": facts, "scores": scores})
        if accelerator.is_main_process:
            log.info("Writing %s", place)
            write_model(student, described, place)
        return described

    def write_checkpoints() -> None:
        for place in checkpoint_folders(folder, plan)[:-1][: int(trainer.share * plan.checkpoints)]:
            if not (place / TUNING_FILE).exists():
                write(place)

    if trainer.share < 1:
        trainer.run(write_checkpoints)
    write_checkpoints()
    tuning = write(folder)
    if accelerator.is_main_process:
        (folder / CHECKPOINT_FILE).unlink(missing_ok=True)
    return tuning


def _divided(
    examples: list[TrainingExample], seed: int
) -> tuple[list[TrainingExample], list[TrainingExample]]:
    """By task, since several episodes of one task are much alike."""
    tasks = sorted({(each.task_set, each.task_id) for each in examples})
    count = min(int(len(tasks) * _HELD_OUT_SHARE), _MOST_HELD_OUT)
    held = set(random.Random(seed).sample(tasks, count))
    return (
        [each for each in examples if (each.task_set, each.task_id) not in held],
        [each for each in examples if (each.task_set, each.task_id) in held],
    )


def _described(datasets: Sequence[Dataset], plan: Plan) -> Tuning:
    earlier = read_tuning(plan.model)
    ids: defaultdict[str, set[str]] = defaultdict(set)
    hashes = set(earlier.task_hashes if earlier else ())
    for name, known in (earlier.task_ids if earlier else {}).items():
        ids[name].update(known)
    for example in (each for dataset in datasets for each in dataset.examples):
        ids[example.task_set].add(example.task_id)
        hashes.update([task_hash(example.question)] if example.question else [])
    data = {
        "sources": [
            {
                "name": dataset.name,
                "episodes": len(dataset.examples),
                "steps": sum(len(each.targets) for each in dataset.examples),
            }
            for dataset in datasets
        ],
        "left_out": dict(sum((dataset.left_out for dataset in datasets), Counter())),
    }
    # A local path would mean nothing to others, and say too much.
    base = earlier.base if earlier else Path(plan.model).name if Path(plan.model).exists() else plan.model
    return Tuning(
        prompt_format=datasets[0].manner.settings.get("prompt_format", PROMPT_FORMAT),
        base=base,
        manner=datasets[0].manner,
        task_ids={name: sorted(known) for name, known in ids.items()},
        task_hashes=sorted(hashes),
        data=data,
    )


def digest_of(datasets: Sequence[Dataset]) -> str:
    digest = hashlib.sha256()
    for example in (each for dataset in datasets for each in dataset.examples):
        digest.update(
            ascii((example.task_id, example.targets[-1], [each.text for each in example.targets])).encode()
        )
    return digest.hexdigest()
