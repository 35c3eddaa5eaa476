"""From a stream of episodes to summary.json."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from typing import Any

from pydantic import BaseModel, Field, FiniteFloat

from weebill.kernel.episode import Usage

FORMAT = 1
"""Of run.json and summary.json."""


class Outcome(BaseModel):
    """What a summary needs from a line of episodes.jsonl. Skipping the steps makes reading fast."""

    format: int = 1
    id: str
    task: str
    end: str
    usage: Usage = Field(default_factory=Usage)
    scores: dict[str, FiniteFloat] = Field(default_factory=dict)
    expected: list[str] = Field(default_factory=list)
    diagnosis: str | None = None
    verdicts: list[bool] = Field(default_factory=list)
    label: str | None = None
    """The label that a claim's answer was read as."""
    run_seconds: float | None = None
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

    def add(self, outcome: Outcome) -> None:
        if outcome.run_seconds is None:
            self.seconds += outcome.usage.seconds
        else:
            self.seconds = max(self.seconds, outcome.run_seconds)
        if outcome.end == "error":
            self.failed.add(outcome.id)
            return
        self.failed.discard(outcome.id)
        self.scored += 1
        self.ends[outcome.end] += 1
        for name, value in outcome.scores.items():
            self.values[name].append(value)
        for name in self.tokens:
            self.tokens[name] += getattr(outcome.usage, name)
        if outcome.diagnosis:
            self.diagnoses[outcome.diagnosis] += 1
        if outcome.verdicts:
            self.verdicts[tuple(outcome.verdicts)] += 1
        elif outcome.expected:
            self.without_verdict.add(outcome.id)
        if outcome.expected and "accuracy" in outcome.scores:
            self.labels[outcome.expected[0], outcome.label or "none"] += 1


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
