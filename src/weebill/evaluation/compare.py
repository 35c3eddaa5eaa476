"""Compare runs item by item. The first run is the baseline."""

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple

from weebill.evaluation.run_folder import StoredRun, load_run, run_names, weebill_version
from weebill.evaluation.statistics import Difference, Interval, interval, paired_difference
from weebill.kernel.errors import InputError

FORMAT = 1

_RIGHT_OR_WRONG = ("accuracy", "success", "em", "judged", "right")
_GROUNDS = {"docs_hash": "their documents", "environment": "the environment's data, version or options"}
# Timers never agree exactly, so a smaller overlap of episodes is not worth a note.
_CLEAR_OVERLAP = 1.1


@dataclass(frozen=True)
class ComparedScore:
    """One run on one metric."""

    n: int
    """The items that have this metric in every run."""
    interval: Interval
    difference: Difference | None
    """None for the baseline."""

    def as_json(self) -> dict[str, Any]:
        difference = self.difference._asdict() if self.difference else None
        return {"n": self.n, **self.interval._asdict(), "difference": difference}


@dataclass(frozen=True)
class ComparedRun:
    """One run's results on the items that all runs share."""

    name: str
    folder: str
    strategy: str | None
    model: str | None
    errors: int
    seconds_per_item: float
    tokens_per_item: float
    right_per_minute: float | None
    metrics: Mapping[str, ComparedScore]

    def as_json(self) -> dict[str, Any]:
        return {**vars(self), "metrics": {name: score.as_json() for name, score in self.metrics.items()}}


@dataclass(frozen=True)
class Comparison:
    n: int
    left_out: int
    """Items that some run lacks, or on which it had an outage."""
    right_metric: str | None
    """The metric that says which answers count as right."""
    runs: Sequence[ComparedRun]
    notes: Sequence[str]

    def as_json(self) -> dict[str, Any]:
        runs = [run.as_json() for run in self.runs]
        return {"format": FORMAT, "baseline": self.runs[0].name, **vars(self), "runs": runs}


class _Result(NamedTuple):
    question_hash: int
    expected_hash: int
    scores: Mapping[str, float]
    seconds: float
    tokens: int


class _Scoresheet:
    """All that is kept of a run while its episodes stream by."""

    def __init__(self, run: StoredRun, name: str) -> None:
        self.name, self.folder, self.settings = name, str(run.folder), run.settings
        self.had_valid_actions: bool | None = run.summary.get("valid_actions")
        self.results: dict[str, _Result] = {}
        self.failed: set[str] = set()
        for episode in run.episodes:
            if episode.end == "error":
                self.failed.add(episode.id)
                continue
            self.results[episode.id] = _Result(
                hash(tuple(episode.task.split())),
                hash(frozenset(episode.expected)),
                episode.scores,
                episode.usage.seconds,
                episode.usage.prompt_tokens + episode.usage.completion_tokens,
            )
        if not self.results:
            raise InputError(f"{run.folder} has no scored episodes.")
        # Episodes that run side by side each count the time that they share.
        busy, wall = math.fsum(each.seconds for each in self.results.values()), run.summary["seconds"]
        self.overlap: float = max(1.0, busy / wall) if wall else 1.0

    def values(self, metric: str, ids: Sequence[str]) -> list[float]:
        return [self.results[each].scores[metric] for each in ids]

    def seconds(self, ids: Sequence[str]) -> float:
        return math.fsum(self.results[each].seconds for each in ids) / self.overlap


def compare(folders: Sequence[str | os.PathLike[str]], metrics: Sequence[str] = ()) -> Comparison:
    """Compare on the items that every run scored, and on `metrics` or else all that the runs share."""
    if len(folders) < 2:
        raise InputError("Name at least two runs to compare. The first is the baseline.")
    runs = [load_run(folder) for folder in folders]
    sheets = list(map(_Scoresheet, runs, run_names([run.folder for run in runs])))
    ids = _shared_items(sheets)
    shared = _shared_metrics(sheets, ids)
    if unknown := [name for name in metrics if name not in shared]:
        have = ", ".join(shared) or "none"
        raise InputError(f"Not every run has the metric {unknown[0]!r}. Metrics that they share: {have}.")
    chosen = {name: shared[name] for name in metrics or shared}
    has_long_answers = any(sheet.settings.get("strategy") == "research" for sheet in sheets)
    fitting: tuple[str, ...] = ("contains", "judged", "right") if has_long_answers else _RIGHT_OR_WRONG
    rewards = {each for sheet in sheets for each in sheet.values("reward", shared.get("reward", ()))}
    fitting += ("reward",) if rewards <= {0, 1} else ()
    right = next((name for name in (*chosen, *shared) if name in fitting), None)
    compared = [
        ComparedRun(
            name=sheet.name,
            folder=sheet.folder,
            strategy=sheet.settings.get("strategy"),
            model=sheet.settings.get("model"),
            errors=len(sheet.failed),
            seconds_per_item=sheet.seconds(ids) / len(ids),
            tokens_per_item=fmean(sheet.results[each].tokens for each in ids),
            right_per_minute=_per_minute(sheet, right, shared[right]) if right else None,
            metrics={name: _score(sheet, sheets[0], name, scored) for name, scored in chosen.items()},
        )
        for sheet in sheets
    ]
    left_out = len({each for sheet in sheets for each in (*sheet.results, *sheet.failed)}) - len(ids)
    return Comparison(len(ids), left_out, right, compared, list(_notes(sheets, ids, left_out, shared)))


def _shared_items(sheets: Sequence[_Scoresheet]) -> list[str]:
    baseline, *others = sheets
    ids = [each for each in baseline.results if all(each in other.results for other in others)]
    if not ids:
        raise InputError("The runs have no scored item in common, so there is nothing to pair.")
    for other in others:
        for each in ids:
            if other.results[each].question_hash != baseline.results[each].question_hash:
                raise InputError(
                    f"The id {each!r} names different questions in {baseline.name} and {other.name}. "
                    "Only runs on the same data can be compared."
                )
    return ids


def _shared_metrics(sheets: Sequence[_Scoresheet], ids: Sequence[str]) -> dict[str, list[str]]:
    """Each metric with the items that have it in every run."""
    scored: dict[str, list[str]] = {}
    for each in ids:
        for name in sheets[0].results[each].scores:
            if all(math.isfinite(sheet.results[each].scores.get(name, math.nan)) for sheet in sheets):
                scored.setdefault(name, []).append(each)
    return scored


def _score(sheet: _Scoresheet, baseline: _Scoresheet, metric: str, ids: Sequence[str]) -> ComparedScore:
    values = sheet.values(metric, ids)
    difference = None if sheet is baseline else paired_difference(baseline.values(metric, ids), values)
    return ComparedScore(len(ids), interval(values), difference)


def _per_minute(sheet: _Scoresheet, metric: str, ids: Sequence[str]) -> float | None:
    seconds = sheet.seconds(ids)
    return 60 * math.fsum(sheet.values(metric, ids)) / seconds if seconds else None


def _notes(
    sheets: Sequence[_Scoresheet], ids: Sequence[str], left_out: int, shared: Mapping[str, Sequence[str]]
) -> Iterator[str]:
    if left_out:
        outages = len(set().union(*(sheet.failed for sheet in sheets)))
        yield (
            f"Items left out: {left_out:,} ({outages:,} with an outage, "
            f"{left_out - outages:,} missing from a run)."
        )
    if not shared:
        yield "The runs share no metric, so only their costs are compared."
    if changed := sum(len({sheet.results[each].expected_hash for sheet in sheets}) > 1 for each in ids):
        yield f"Items whose accepted answers differ between the runs: {changed:,}."
    answered = [sum("trust" in sheet.results[each].scores for each in ids) for sheet in sheets]
    if 0 < (by_all := len(shared.get("trust", ()))) < max(answered):
        yield (
            f"trust is compared on the {by_all:,} items that every run answered. "
            "A run's summary has it over all of its answers."
        )
    if len(versions := {each for sheet in sheets if (each := weebill_version(sheet.settings))}) > 1:
        yield f"The runs were begun by different versions of weebill: {', '.join(sorted(versions))}."
    if "judged" in shared and len({str(sheet.settings.get("judge")) for sheet in sheets}) > 1:
        yield "The runs had different judges, so a difference in judged may be the judges' doing."
    for setting, what in _GROUNDS.items():
        given = [value for sheet in sheets if (value := sheet.settings.get(setting))]
        if any(value != given[0] for value in given):
            yield f"The runs differ in {what}."
    helped = [sheet.name for sheet in sheets if sheet.had_valid_actions]
    if 0 < len(helped) < len(sheets):
        yield f"Only {', '.join(helped)} had the environment's valid actions, which is an easier setting."
    for sheet in sheets:
        if first_attempt := _first_attempt(sheet, ids):
            signal = (
                "the environment's reward as its signal to try again"
                if sheet.settings.get("signal") == "reward"
                else "the gold answer as its signal to try again, which a real user lacks"
            )
            yield f"{sheet.name} used {signal}. Its first attempts scored {first_attempt}."
        if sheet.overlap > _CLEAR_OVERLAP:
            yield f"{sheet.name} ran {sheet.overlap:.1f} episodes at once; its seconds are wall time."


def _first_attempt(sheet: _Scoresheet, ids: Sequence[str]) -> str:
    return ", ".join(
        f"{name.removeprefix('first_')} {fmean(sheet.values(name, scored)):.3f}"
        for name, scored in _shared_metrics([sheet], ids).items()
        if name.startswith("first_")
    )
