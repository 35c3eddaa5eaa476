"""Gradient steps for as long as the time lasts."""

import logging
import random
import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field
from datetime import timedelta
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from accelerate import Accelerator

from weebill.io import atomic_file
from weebill.kernel.errors import InputError, WeebillError
from weebill.training.dataset import TrainingExample
from weebill.training.packing import losses, packs
from weebill.training.precision import MasterWeights
from weebill.training.sequences import Sequence
from weebill.training.student import Student

CHECKPOINT_FILE = "checkpoint.pt"

_WARM_UP, _LAST_RATE = 0.05, 0.02
_SECONDS_BETWEEN_CHECKPOINTS, _SECONDS_BETWEEN_REPORTS = 300, 20
_FEWEST_CHECKPOINTS = 4
_RECENT_STEPS = 10

log = logging.getLogger("weebill")


@dataclass(frozen=True)
class Schedule:
    seconds: float
    epochs: int
    learning_rate: float
    batch_tokens: int
    longest: int
    seed: int


@dataclass
class TrainingState:
    """All that a resumed run needs besides the weights."""

    seconds: float = 0.0
    lessons: int = 0
    """The examples that have been seen. Checkpoints hold it under this name."""
    steps: int = 0
    tokens: int = 0
    too_long: int = 0
    """Steps that were left out of the first epoch."""
    losses: list[float] = field(default_factory=list)


class Trainer:
    """The learning rate rises, then falls to almost nothing as the time or the epochs run out."""

    def __init__(
        self,
        student: Student,
        examples: list[TrainingExample],
        schedule: Schedule,
        accelerator: Accelerator,
        folder: Path,
    ) -> None:
        self._student, self._examples, self._schedule = student, examples, schedule
        self._accelerator, self._file = accelerator, folder / CHECKPOINT_FILE
        student.network.to(accelerator.device)
        self._weights = MasterWeights(student.network)
        optimizer = torch.optim.AdamW(
            self._weights.by_name.values(), betas=(0.9, 0.98), weight_decay=0, fused=True
        )
        self.progress = self._restore(optimizer)
        self._network, self._optimizer = accelerator.prepare(student.network, optimizer)

    @property
    def share(self) -> float:
        """How much of the run is done, from 0 to 1."""
        by_examples = self.progress.lessons / (self._schedule.epochs * len(self._examples))
        return min(max(self.progress.seconds / self._schedule.seconds, by_examples), 1)

    def run(self, after_step: Callable[[], None]) -> None:
        progress, schedule = self.progress, self._schedule
        interval = min(_SECONDS_BETWEEN_CHECKPOINTS, max(schedule.seconds / _FEWEST_CHECKPOINTS, 10))
        saved = reported = progress.seconds
        started = time.monotonic() - progress.seconds
        self._network.train()
        for batch in self._batches():
            self._step(batch)
            after_step()
            # All processes must agree on when to stop.
            elapsed = torch.tensor(time.monotonic() - started, device=self._accelerator.device)
            progress.seconds = float(self._accelerator.reduce(elapsed, "mean"))
            if self.share >= 1:
                break
            if progress.seconds - saved >= interval:
                saved = progress.seconds
                self._save()
            if progress.steps == 1 or progress.seconds - reported >= _SECONDS_BETWEEN_REPORTS:
                reported = progress.seconds
                self._report()
        if not progress.steps:
            raise InputError(f"Every step is longer than the limit of {schedule.longest:,} tokens.")
        self._save()

    def measure(self, examples: list[TrainingExample]) -> dict[str, float]:
        """The loss a token, and the share of steps that the model would write exactly."""
        network, token_losses, right = self._student.network, [], []
        network.eval()
        with torch.no_grad():
            for pack in packs(each for example in examples for each in self._sequences(example)):
                loss, exact = losses(network, pack, self._accelerator.device)
                token_losses += loss.tolist()
                right += exact
        return (
            {"loss": fmean(token_losses), "exact_steps": fmean(right), "steps": len(right)} if right else {}
        )

    def _sequences(self, example: TrainingExample) -> list[Sequence]:
        return list(self._student.encoder.sequences(example, self._schedule.longest))

    def _batches(self) -> Iterator[list[Sequence]]:
        """Every process makes the same batches, and takes its own part of each."""
        progress, schedule, count = self.progress, self._schedule, len(self._examples)
        processes = self._accelerator.num_processes
        batch: list[Sequence] = []
        for epoch in range(progress.lessons // count, schedule.epochs):
            order = random.Random(f"{schedule.seed} {epoch}").sample(self._examples, count)
            for example in order[progress.lessons - epoch * count :]:
                batch += (sequences := self._sequences(example))
                progress.lessons += 1
                if epoch == 0:
                    progress.too_long += len(example.targets) - sum(len(each.lengths) for each in sequences)
                is_full = sum(len(each.tokens) for each in batch) >= schedule.batch_tokens
                if len(batch) >= processes and (is_full or progress.lessons == schedule.epochs * count):
                    yield batch
                    batch = []

    def _step(self, batch: list[Sequence]) -> None:
        accelerator, progress = self._accelerator, self.progress
        rising, falling = max(self.share, _WARM_UP / 5) / _WARM_UP, (1 - self.share) / (1 - _WARM_UP)
        for group in self._optimizer.param_groups:
            group["lr"] = self._schedule.learning_rate * max(min(rising, falling, 1), _LAST_RATE)
        labels = sum(len(each.labels) for each in batch) / accelerator.num_processes
        own, total = list(packs(batch[accelerator.process_index :: accelerator.num_processes])), 0.0
        for pack in own:
            with nullcontext() if pack is own[-1] else accelerator.no_sync(self._network):
                loss = losses(self._network, pack, accelerator.device)[0].sum() / labels
                accelerator.backward(loss)
            total += loss.item()
        self._weights.take_gradients()
        norm = accelerator.clip_grad_norm_(self._weights.by_name.values(), 1.0)
        if norm is not None and not torch.isfinite(norm):
            raise WeebillError(
                "Training has diverged. Start again in a new folder with a lower learning rate."
            )
        self._optimizer.step()
        self._optimizer.zero_grad(set_to_none=False)
        self._weights.update_network()
        progress.steps += 1
        progress.tokens += sum(len(each.tokens) for each in batch)
        progress.losses.append(round(total, 4))

    def _report(self) -> None:
        progress = self.progress
        if self._accelerator.is_main_process:
            left = timedelta(seconds=round(progress.seconds / self.share - progress.seconds))
            log.info(
                f"step {progress.steps:,}  epoch {progress.lessons / len(self._examples):.2f}  "
                f"loss {fmean(progress.losses[-_RECENT_STEPS:]):.3f}  "
                f"{progress.tokens / progress.seconds:,.0f} tokens/s  {left} left"
            )

    def _save(self) -> None:
        if self._accelerator.is_main_process:
            # A finished run needs only the weights, and the optimiser's state is twice their size.
            optimizer = self._optimizer.state_dict() if self.share < 1 else None
            weights = self._weights.by_name
            state = {"weights": weights, "optimizer": optimizer, "progress": asdict(self.progress)}
            try:
                with atomic_file(self._file) as draft:
                    torch.save(state, draft)
            except (OSError, RuntimeError) as error:
                log.warning("No checkpoint could be written, so a kill would lose more: %s", error)

    def _restore(self, optimizer: Any) -> TrainingState:
        if not self._file.exists():
            return TrainingState()
        try:
            state = torch.load(self._file, map_location="cpu", weights_only=True)
        except Exception as error:  # A damaged file can fail in any part of the unpickler.
            raise InputError(f"{self._file} is damaged. Delete it to train from the start.") from error
        self._weights.load(state["weights"])
        if state["optimizer"]:
            optimizer.load_state_dict(state["optimizer"])
        log.info("Carrying on from step %d", state["progress"]["steps"])
        return TrainingState(**state["progress"])
