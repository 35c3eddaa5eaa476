"""The records as Markdown tables: `python -m peers.summary benchmarks/results/peers.jsonl`."""

import json
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from weebill.evaluation.statistics import interval, paired_difference

_OURS = "weebill"
_RESAMPLES = 10_000
_SHARES = {
    "documents": ("right", "trust", "invented"),
    "bfcl": ("right",),
    "requests": ("right", "wrong_effect"),
}


def paired_rows(records: Iterable[dict]) -> dict[str, list[dict]]:
    """Each row's records of the items that all rows have, in one order."""
    rows = defaultdict(dict)
    for record in records:
        rows[record["row"]][record["id"]] = record
    shared = sorted(set.intersection(*map(set, rows.values())))
    return {row: [rows[row][key] for key in shared] for row in rows}


def column(records: Sequence[dict], name: str) -> list[float]:
    """An item that a score does not count has no such field."""
    return [each[name] for each in records if name in each]


def totals(records: Sequence[dict], value: Callable[[dict], float]) -> np.ndarray:
    """The sum, and then the sums of resamples, which draw the same items for every row."""
    values = np.array([value(each) for each in records], float)
    drawn = np.random.default_rng(0).integers(len(values), size=(_RESAMPLES, len(values)))
    return np.concatenate([[values.sum()], values[drawn].sum(axis=1)])


def _total(name: str, records: Sequence[dict]) -> np.ndarray:
    return totals(records, lambda each: each.get(name, 0))


def _failures(records: Sequence[dict]) -> np.ndarray:
    return len(records) - _total("right", records)


def _per_minute(records: Sequence[dict]) -> np.ndarray:
    return 60 * _total("right", records) / _total("seconds", records)


def _gain(ours: Sequence[dict], theirs: Sequence[dict], name: str) -> str:
    if name != "trust":
        return _shown(paired_difference(column(theirs, name), column(ours, name))[:3], 100)
    # Two rows answer different questions, so their trust can't be paired item by item.
    first, second = (_total(name, row) / totals(row, lambda each: name in each) for row in (ours, theirs))
    return _resampled(first - second, 100, 0)


@np.errstate(divide="ignore", invalid="ignore")
def markdown(records: Sequence[dict]) -> str:
    tables = ["Shares are percentages, and brackets hold 95% intervals."]
    for part, shares in _SHARES.items():
        chosen = [each for each in records if each["part"] == part]
        if not chosen or not all((rows := paired_rows(chosen)).values()):
            continue
        shares = [name for name in shares if all(column(row, name) for row in rows.values())]
        kinds = list(dict.fromkeys(each["kind"] for each in chosen))
        lines = [[part, "items", *shares, "seconds an item", "right a minute"]]
        by_kind = [["right, or rightly declined", *kinds]]
        for name, row in rows.items():
            means = (_shown(interval(column(row, share)), 100) for share in shares)
            speeds = _resampled(_total("seconds", row) / len(row)), _resampled(_per_minute(row))
            lines.append([name, len(row), *means, *speeds])
            by_kind.append([name, *(_met([each for each in row if each["kind"] == kind]) for kind in kinds)])
        tables += [_table(lines), _table(by_kind)]
        if ours := rows.pop(_OURS, None):
            ratios = {"time": partial(_total, "seconds")}
            ratios |= {"right a minute": _per_minute} if part == "documents" else {"failures": _failures}
            lines = [
                [
                    "weebill against",
                    *(f"{each}, points" for each in shares),
                    *(f"{each}, times" for each in ratios),
                ]
            ]
            for name, row in rows.items():
                gains = (_gain(ours, row, share) for share in shares)
                lines.append(
                    [name, *gains, *(_resampled(of(ours) / of(row), digits=2) for of in ratios.values())]
                )
            tables.append(_table(lines))
    return "\n\n".join(tables)


def _met(records: Sequence[dict]) -> str:
    return f"{sum(column(records, 'right')) + column(records, 'invented').count(0):.0f} of {len(records)}"


def _resampled(values: np.ndarray, scale: int = 1, digits: int = 1) -> str:
    return _shown([values[0], *np.nanquantile(values[1:], [0.025, 0.975], method="nearest")], scale, digits)


def _shown(found: Iterable[float], scale: int, digits: int = 0) -> str:
    return "{} ({} to {})".format(*(f"{each * scale:z.{digits}f}" for each in found))


def _table(lines: Sequence[Sequence[object]]) -> str:
    lines = [lines[0], ["---"] * len(lines[0]), *lines[1:]]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


if __name__ == "__main__":
    print(markdown(list(map(json.loads, Path(sys.argv[1]).read_bytes().splitlines()))))
