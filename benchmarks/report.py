"""What the benchmark scripts share: intervals, and compact result files."""

import json
import statistics
from collections.abc import Iterable, Sequence
from pathlib import Path

from weebill.evaluation.statistics import interval


def proportion(outcomes: Sequence[float]) -> str:
    """The share of ones, with its 95% Wilson interval."""
    share, low, high = interval([float(outcome) for outcome in outcomes])
    return f"{share:.1%} ({low:.1%} to {high:.1%}, n={len(outcomes)})"


def write_lines(file: Path | None, rows: Iterable[dict]) -> None:
    if file:
        lines = (json.dumps(row, ensure_ascii=False, separators=(",", ":")) + "\n" for row in rows)
        file.write_text("".join(lines), encoding="utf-8")


def median(values: Sequence[float]) -> str:
    """The median, with the range."""
    return f"{statistics.median(values):.4g} ({min(values):.4g} to {max(values):.4g}, n={len(values)})"
