"""What the benchmark scripts share: intervals, and compact result files."""

import json
import math
from collections.abc import Iterable, Sequence
from pathlib import Path


def proportion(outcomes: Sequence[float]) -> str:
    """The share of ones, with its 95% Wilson interval."""
    n, share, z = len(outcomes), sum(outcomes) / len(outcomes), 1.96
    middle = (share + z * z / (2 * n)) / (1 + z * z / n)
    half = z * math.sqrt(share * (1 - share) / n + z * z / (4 * n * n)) / (1 + z * z / n)
    return f"{share:.1%} ({middle - half:.1%} to {middle + half:.1%}, n={n})"


def write_lines(file: Path | None, rows: Iterable[dict]) -> None:
    if file:
        lines = (json.dumps(row, ensure_ascii=False, separators=(",", ":")) + "\n" for row in rows)
        file.write_text("".join(lines), encoding="utf-8")
