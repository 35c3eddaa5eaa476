"""The stages of ReST. Each keeps its work in a folder of its own, and skips what is there already."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from weebill.evaluation.evaluate import UNFAIR_TEST, evaluate, loaded
from weebill.evaluation.improvement import Round, Score
from weebill.evaluation.marks import Marks, read_marks
from weebill.evaluation.run_folder import StoredRun, load_run
from weebill.evaluation.statistics import interval
from weebill.evaluation.task_sets import read_task_set
from weebill.kernel.episode import Episode
from weebill.kernel.errors import OutageError
from weebill.kernel.model import Model
from weebill.models.quoter import is_quoter
from weebill.models.tuned import read_tuning
from weebill.training.dataset import Dataset
from weebill.training.export import write_description
from weebill.training.planning import tune_planner
from weebill.training.ranking import Ranker
from weebill.training.selection import Trajectory, select
from weebill.training.shortening import Shortener
from weebill.training.sources import worlds
from weebill.training.sources.options import options_in
from weebill.training.sources.runs import INEXACT, add_marked, dataset_for, is_answered, reward_name
from weebill.training.train import announce
from weebill.training.tuning import Plan, checkpoint_folders, tune

ANSWERED = "answered"
"""The metric where nothing can be scored: the share of answers that were given, and backed by any sources."""

log = logging.getLogger("weebill")


@dataclass(frozen=True)
class Stages:
    folder: Path
    growing: Mapping[str, Any]
    """The arguments of `evaluate` for the tasks to learn from."""
    verifying: Mapping[str, Any]
    """And for those that are held out."""
    plan: Plan
    trajectories: int
    keep: int
    labels: bool
    ranker: str | Model | None
    temperatures: Sequence[float]
    also: Sequence[Dataset]

    def grow(self, number: int, model: str | Model) -> None:
        for count, place in enumerate(self._grown(number)):
            log.info("Round %d: growing trajectory %d of %d", number, count + 1, self.trajectories)
            # Each pass over the tasks must draw afresh.
            seed = self.plan.seed * 1000 + number * self.trajectories + count
            log.addFilter(_is_not_about_overlap)
            try:
                _complete(evaluate(**self.growing, out=place, seed=seed, **self._named(model)))
            finally:
                log.removeFilter(_is_not_about_overlap)

    def datasets(self, number: int) -> list[Dataset]:
        """The best of all that was grown up to this round. Empty if nothing is good enough."""
        runs = [load_run(place) for each in range(1, number + 1) for place in self._grown(each)]
        grown = [
            Trajectory.of(index, episode, self.labels)
            for index, run in enumerate(runs)
            for episode in run.episodes
        ]
        marks = [read_marks(run.folder) for run in runs]
        judged = {each: marks[each.run].get(each.task, Marks()) for each in grown}
        approved = [each for each, mark in judged.items() if mark.answer or mark.verdict == "good"]
        open_to_scores = [each for each, mark in judged.items() if not (mark.answer or mark.verdict)]
        chosen = select(open_to_scores, number, self.keep) + approved
        dataset = replace(dataset_for(runs[-1]), name=f"rounds 1 to {number}")
        if worlds.can_rework(dataset):
            lost = [each for each in open_to_scores if not each.reward]
            options = options_in(dataset.manner, seed=self.plan.seed)
            dataset = worlds.reworked(dataset.name, _episodes(runs, chosen), _episodes(runs, lost), options)
            chosen += lost
        else:
            self._add_ranked(dataset, runs, {each: judged[each] for each in chosen})
        passed_over = set(grown).difference(chosen)
        inexact = sum(each.is_inexact for each in passed_over)
        dataset.left_out += Counter(
            {INEXACT: inexact, "episodes that were not selected": len(passed_over) - inexact}
        )
        announce(dataset)
        return [dataset, *self.also] if dataset.examples or self.also else []

    def tune_and_verify(self, number: int, place: Path, model: str, datasets: Sequence[Dataset]) -> Round:
        """The best checkpoint at its best temperature. Later and cooler win ties."""
        plan, out = replace(self.plan, **self._named(model)), place / "model"
        parameters = (tune_planner if is_quoter(model) else tune)(datasets, plan, out).training["parameters"]
        results = []
        for checkpoint in reversed(checkpoint_folders(out, plan)):
            for temperature in self.temperatures:
                name = (
                    "verify"
                    + f"-{checkpoint.name}" * (checkpoint != out)
                    + f"-at-{temperature:g}" * bool(temperature)
                )
                result = self.verify(number, place / name, str(checkpoint), temperature)
                results.append(result.model_copy(update={"model": self._name(checkpoint)}))
        best = max(results, key=lambda each: each.score.mean)
        best.parameters, best.episodes = parameters, sum(len(each.examples) for each in datasets)
        return best

    def describe(self, result: Round, metric: str) -> None:
        """Put the score on the model's card, and make the chosen temperature its default."""
        folder = self.folder / result.model
        if tuning := read_tuning(folder):
            tuning.scores[metric] = result.score.model_dump() | {"n": result.n}
            tuning.manner.settings["temperature"] = result.temperature
            write_description(tuning, folder)

    def verify(self, number: int, place: Path, model: str, temperature: float = 0.0) -> Round:
        log.info("Verifying %s", model)
        run = _complete(evaluate(**self.verifying, out=place, temperature=temperature, **self._named(model)))
        metric = metric_of(run)
        score = (
            interval([float(is_answered(each)) for each in run.episodes])._asdict()
            if metric == ANSWERED
            else run.summary["metrics"][metric]
        )
        return Round(
            round=number,
            model=model,
            score=Score(**score),
            n=run.summary["n"],
            run=self._name(place),
            temperature=temperature,
        )

    def _add_ranked(
        self, dataset: Dataset, runs: Sequence[StoredRun], chosen: Mapping[Trajectory, Marks]
    ) -> None:
        with ExitStack() as resources:
            ranker = self.ranker and Ranker(
                partial(loaded, self.ranker, 1, resources), self.folder / "rankings.jsonl", self.plan.seed
            )
            shortener = self._shortener(dataset, resources)
            for each, played in zip(chosen, _episodes(runs, chosen), strict=True):
                run, episode = self._name(runs[each.run].folder), played
                if shortener and each.reward and not chosen[each].steps:  # A mark names its step by number.
                    episode = shortener.shortened(played, runs[each.run].folder)
                add_marked(dataset, episode, chosen[each], ranker.winners(run, episode) if ranker else {})

    def _shortener(self, dataset: Dataset, resources: ExitStack) -> Shortener | None:
        """A replay can't judge what the user's scorer wants, nor write the prompts of the user's strategy."""
        is_own = self.growing.get("scorer") or self.growing.get("strategy") != dataset.manner.strategy
        if is_own or not dataset.manner.in_environment:
            return None
        tasks, data, split = map(self.growing.get, ("tasks", "data", "split"))
        world = read_task_set(tasks, data, split, compact=dataset.manner.compact)[1]
        return Shortener(world, dataset.manner, resources) if world else None

    def _named(self, model: str | Model) -> dict[str, Any]:
        return {"model": model, "revision": self.plan.revision if model == self.plan.model else None}

    def _grown(self, number: int) -> list[Path]:
        return [self.folder / f"round-{number}" / f"grow-{count + 1}" for count in range(self.trajectories)]

    def _name(self, place: Path) -> str:
        return place.relative_to(self.folder).as_posix()


def metric_of(run: StoredRun) -> str:
    return reward_name(run.summary["metrics"]) or ANSWERED


def _is_not_about_overlap(record: logging.LogRecord) -> bool:
    """Playing again the tasks that were learnt is the point of growing."""
    return record.msg != UNFAIR_TEST


def _episodes(runs: Sequence[StoredRun], trajectories: Iterable[Trajectory]) -> Iterator[Episode]:
    return (episode for each in trajectories for episode in runs[each.run].episodes.with_ids([each.task]))


def _complete(run: StoredRun) -> StoredRun:
    """A round that went on with a part of its tasks would not be the one that a resumed run repeats."""
    if run.summary["n"] < run.settings["items"] or run.summary.get("judge", {}).get("unjudged"):
        raise OutageError(f"Errors left items of {run.folder} undone. The same command carries on.")
    return run
