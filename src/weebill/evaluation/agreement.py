"""How far a judge agrees with the user's labels and with exact match."""

import logging
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import combinations
from pathlib import Path
from statistics import fmean
from typing import Any

from weebill.evaluation.judge import Judge
from weebill.evaluation.labels import marked_labels, read_labels
from weebill.evaluation.run_folder import load_run, run_names
from weebill.evaluation.statistics import Interval, interval, kappa, pearson, spearman
from weebill.evaluation.tasks import Item
from weebill.kernel.episode import Episode
from weebill.kernel.errors import InputError, OutageError

FORMAT = 1
RATERS = ("judge", "labels", "em")

# Two points always lie on a line.
_FEWEST_RUNS_TO_CORRELATE = 3
_PROGRESS_EVERY = 20

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RatedAnswer:
    run: str
    id: str
    question: str
    expected: Sequence[str]
    answer: str | None
    ratings: Mapping[str, float]
    """By rater, from 0 to 1. The judge's is the share of its verdicts that said yes."""

    def is_right(self, rater: str) -> bool:
        return self.ratings[rater] > 0.5


@dataclass(frozen=True)
class Correlation:
    pearson: float | None
    spearman: float | None


@dataclass(frozen=True)
class RaterPair:
    """Two raters, on the answers that both rated."""

    first: str
    second: str
    n: int
    agreement: Interval
    kappa: float | None
    pearson: float | None
    spearman: float | None
    across_runs: Correlation | None
    """Of the runs' mean scores, given three runs or more."""


@dataclass(frozen=True)
class Agreement:
    n: int
    outages: int
    """Answers on which the judge failed to give a verdict."""
    pairs: Sequence[RaterPair]
    disagreements: Sequence[RatedAnswer]
    notes: Sequence[str]

    def as_json(self) -> dict[str, Any]:
        pairs = [{**asdict(pair), "agreement": pair.agreement._asdict()} for pair in self.pairs]
        return {"format": FORMAT, **asdict(self), "pairs": pairs}


def measure_agreement(
    folders: Sequence[str | os.PathLike[str]],
    labels_file: Path | None = None,
    load_judge: Callable[[], Judge] | None = None,
) -> Agreement:
    """Rate the episodes that the file labels. Without one, rate all, and take the runs' marks as labels.

    Without `load_judge` the stored verdicts are used. The judge is loaded only once the runs and the labels
    have been found usable.
    """
    runs = [load_run(folder) for folder in folders]
    if len({run.folder.resolve() for run in runs}) < len(runs):
        raise InputError("A run is named twice, so its items would count double.")
    paths = [run.folder for run in runs]
    names = run_names(paths)
    labels = read_labels(labels_file, paths) if labels_file else marked_labels(paths)

    def chosen() -> Iterator[tuple[str, Episode, bool | None]]:
        for name, run in zip(names, runs, strict=True):
            for episode in run.episodes:
                label = labels.get((name, episode.id))
                if episode.end != "error" and episode.expected and (not labels_file or label is not None):
                    yield name, episode, label

    labelled = [label is not None for _, _, label in chosen()]
    if not (total := len(labelled)):
        which = f"id in {labels_file} names a" if labels_file else "run has a"
        raise InputError(f"No {which} scored episode with a reference answer.")
    judge = load_judge() if load_judge else None
    rated, failures = [], []
    for number, (name, episode, label) in enumerate(chosen(), 1):
        try:
            if verdicts := _ask(judge, episode) if judge else episode.verdicts:
                rated.append(_rate(name, episode, verdicts, label))
        except OutageError as error:
            failures.append(str(error))
        if judge and number % _PROGRESS_EVERY == 0:
            log.info("Judged %d of %d.", number, total)
    if failures and not any(each.answer for each in rated):
        raise OutageError(failures[0])
    if not rated:
        raise InputError(
            "The runs hold no verdicts on these items. Add --judge weebill:judge, or --judge MODEL."
        )
    if not (pairs := list(_pairs(rated))):
        raise InputError(
            "The runs have no exact match to set the judge against. Give --labels FILE, or mark episodes."
        )
    counts = {
        "Labels taken from the runs' review marks": 0 if labels_file else sum(labelled),
        "Labels left out, as they name no scored episode with a reference answer": len(labels)
        - sum(labelled),
        "Items left out, as the judge gave no verdict": total - len(rated),
        "Items with no answer, which are wrong without asking the judge": sum(not r.answer for r in rated),
    }
    notes = [f"{what}: {count:,}." for what, count in counts.items() if count > 0]
    disputed = [each for each in rated if len(set(map(each.is_right, each.ratings))) > 1]
    return Agreement(len(rated), len(failures), pairs, disputed, [*notes, *failures[:1]])


def _ask(judge: Judge, episode: Episode) -> list[bool]:
    return judge.verdicts(
        Item(id=episode.id, question=episode.task, answers=tuple(episode.expected)), episode
    )


def _rate(run: str, episode: Episode, verdicts: Sequence[bool], label: bool | None) -> RatedAnswer:
    values = (fmean(verdicts), label, episode.scores.get("em"))
    ratings = {rater: float(value) for rater, value in zip(RATERS, values, strict=True) if value is not None}
    return RatedAnswer(run, episode.id, episode.task, episode.expected, episode.answer, ratings)


def _pairs(rated: Sequence[RatedAnswer]) -> Iterator[RaterPair]:
    for first, second in combinations(RATERS, 2):
        if not (both := [each for each in rated if first in each.ratings and second in each.ratings]):
            continue
        ratings = [[each.ratings[rater] for each in both] for rater in (first, second)]
        verdicts = [[each.is_right(rater) for each in both] for rater in (first, second)]
        yield RaterPair(
            first,
            second,
            n=len(both),
            agreement=interval(each.is_right(first) == each.is_right(second) for each in both),
            kappa=kappa(*verdicts),
            pearson=pearson(*ratings),
            spearman=spearman(*ratings),
            across_runs=_across_runs(both, first, second),
        )


def _across_runs(rated: Sequence[RatedAnswer], *raters: str) -> Correlation | None:
    runs = dict.fromkeys(each.run for each in rated)
    if len(runs) < _FEWEST_RUNS_TO_CORRELATE:
        return None
    means = [
        [fmean(each.ratings[rater] for each in rated if each.run == run) for run in runs] for rater in raters
    ]
    return Correlation(pearson(*means), spearman(*means))
