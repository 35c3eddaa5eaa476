"""From a stream of episodes to summary.json."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from pydantic import FiniteFloat

from weebill.kernel.episode import Episode

FORMAT = 1
"""Of run.json and summary.json."""


Result: TypeAlias = Literal["right", "partial", "wrong", "error", "unscored"]


@dataclass(slots=True, frozen=True)
class _Cost:
    prompt_tokens: int = 0
    cached_tokens: int = 0
    completion_tokens: int = 0
    seconds: FiniteFloat = 0.0


@dataclass(slots=True, kw_only=True)
class EpisodeRow:
    """What a summary or a list needs from a line of episodes.jsonl. A Pydantic model would be slower."""

    format: int = 1
    id: str
    task: str
    answer: str | None = None
    end: str
    usage: _Cost = _Cost()
    scores: dict[str, FiniteFloat] = field(default_factory=dict)
    expected: tuple[str, ...] = ()
    diagnosis: str | None = None
    verdicts: tuple[bool, ...] = ()
    label: str | None = None
    """The label that a claim's answer was read as."""
    run_seconds: FiniteFloat | None = None
    """The run's clock when the line was written. Each line has it, so that it survives a kill."""


class Tally:
    """Running totals. An outage counts only until its id is added again."""

    def __init__(self) -> None:
        self.scored = 0
        self.failed: set[str] = set()
        self.seconds = 0.0
        self.values: defaultdict[str, array[float]] = defaultdict(lambda: array("d"))
        self.tokens = {"prompt_tokens": 0, "cached_tokens": 0, "completion_tokens": 0}
        self.ends: Counter[str] = Counter()
        self.diagnoses: Counter[str] = Counter()
        self.labels: Counter[tuple[str, str]] = Counter()
        self.verdicts: Counter[tuple[bool, ...]] = Counter()
        self.without_verdict: set[str] = set()

    def add(self, row: EpisodeRow) -> None:
        if row.run_seconds is None:
            self.seconds += row.usage.seconds
        else:
            self.seconds = max(self.seconds, row.run_seconds)
        if row.end == "error":
            self.failed.add(row.id)
            return
        self.failed.discard(row.id)
        self.scored += 1
        self.ends[row.end] += 1
        for name, value in row.scores.items():
            self.values[name].append(value)
        for name in self.tokens:
            self.tokens[name] += getattr(row.usage, name)
        if row.diagnosis:
            self.diagnoses[row.diagnosis] += 1
        if row.verdicts:
            self.verdicts[row.verdicts] += 1
        elif row.expected:
            self.without_verdict.add(row.id)
        if row.expected and "accuracy" in row.scores:
            self.labels[row.expected[0], row.label or "none"] += 1


def summarise(tally: Tally, settings: Mapping[str, Any]) -> dict[str, Any]:
    """Everything but `errors` and `seconds` covers the scored episodes only."""
    from weebill.evaluation.statistics import interval

    summary: dict[str, Any] = {
        "format": FORMAT,
        "n": tally.scored,
        "errors": len(tally.failed),
        "seconds": tally.seconds,
        "metrics": {name: interval(values)._asdict() for name, values in tally.values.items()},
        "counts": {name: len(values) for name, values in tally.values.items()},
        "usage": dict(tally.tokens),
        "ends": dict(tally.ends.most_common()),
        "diagnoses": dict(tally.diagnoses.most_common()),
    }
    if settings.get("kind") == "claim":
        summary["confusion"] = {}
        for (expected, predicted), count in sorted(tally.labels.items()):
            summary["confusion"].setdefault(expected, {})[predicted] = count
    if settings.get("kind") == "environment" and isinstance(switches := settings.get("settings"), dict):
        summary["valid_actions"] = bool(switches.get("list_actions") or switches.get("constrain"))
    if settings.get("trained_on"):
        summary["trained_on"] = settings["trained_on"]
    if settings.get("signal"):
        summary["signal"] = settings["signal"]
    if settings.get("judge"):
        summary["judge"] = _judging(tally, settings)
    return summary


def _judging(tally: Tally, settings: Mapping[str, Any]) -> dict[str, Any]:
    from weebill.evaluation.judge import spread

    mean, deviation = spread(list(tally.verdicts.elements())) if tally.verdicts else (None, None)
    return {
        "model": settings["judge"],
        "repeats": settings.get("judge_repeats", 1),
        "mean": mean,
        "deviation": deviation,
        "unjudged": len(tally.without_verdict),
    }


def right_or_wrong(metrics: Collection[str]) -> str | None:
    """The metric that says whether an episode went well. A long answer never matches exactly."""
    names = ("accuracy", "success", "contains" if "draft_contains" in metrics else "em")
    return next((name for name in names if name in metrics), None)


def main_metric(metrics: Mapping[str, Any], *wanted: str | None) -> str | None:
    """The one that says which episodes are right: a scorer's reward, or what the diagnoses went by."""
    by_scorer = None if "success" in metrics else "reward"  # An environment's reward is graded.
    names = (*wanted, by_scorer, right_or_wrong(metrics), "judged", *metrics)
    return next((name for name in names if name in metrics), None)


def listed_metric(metrics: Mapping[str, Any]) -> str | None:
    """Where the reader can't pick another, a right sentence must not pass for wrong."""
    return main_metric(metrics, None if "reward" in metrics else "right")


def result_by(metric: str | None, episode: EpisodeRow | Episode) -> Result:
    if episode.end == "error":
        return "error"
    if metric is None or (score := episode.scores.get(metric)) is None:
        return "unscored"
    return "right" if score >= 1 else "partial" if score > 0 else "wrong"
