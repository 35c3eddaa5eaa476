"""The rows' records as Markdown tables."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean

import numpy as np

from peers.folders import Record
from peers.setups import PEERS
from weebill.evaluation.statistics import Interval, _student, interval, paired_difference

Rows = Mapping[str, Sequence[Record]]

_SCORES = {"em": "exact match", "f1": "F1", "contains": "containment"}
_RESAMPLES = 10_000


def column(records: Iterable[Record], name: str) -> list[float]:
    return [record[name] for record in records]


def amount(values: Sequence[float]) -> Interval:
    """For seconds and tokens, which `interval` would take for scores if none were above 1."""
    found = _student(np.asarray(values, np.float64))
    return found._replace(low=max(found.low, 0.0))


def ratio(above: Sequence[float], below: Sequence[float]) -> Interval | None:
    """Of the totals, with a paired bootstrap's interval. None if there is nothing to divide by."""
    if not sum(below):
        return None
    drawn = np.random.default_rng(0).integers(len(above), size=(_RESAMPLES, len(above)))
    tops, bottoms = (np.asarray(values)[drawn].sum(axis=1) for values in (above, below))
    ratios = np.divide(tops, bottoms, out=np.full(_RESAMPLES, math.inf), where=bottoms > 0)
    low, high = np.quantile(ratios, [0.025, 0.975], method="nearest")
    return Interval(sum(above) / sum(below), float(low), float(high))


def per_minute(records: Sequence[Record], score: str) -> Interval:
    """The share's and the time's margins add in quadrature. A bootstrap has none when all are wrong."""
    share, seconds = interval(column(records, score)), amount(column(records, "seconds"))
    from_time = share.mean * (seconds.high / seconds.mean - 1)
    low = max(share.mean - math.hypot(share.mean - share.low, from_time), 0)
    high = share.mean + math.hypot(share.high - share.mean, from_time)
    return Interval(*(60 * each / seconds.mean for each in (share.mean, low, high)))


def in_common(rows: Rows) -> Rows:
    """The questions that all these rows have, in one order."""
    by_id = {name: {record["id"]: record for record in records} for name, records in rows.items()}
    shared = sorted(set.intersection(*map(set, by_id.values())))
    return {name: [records[each] for each in shared] for name, records in by_id.items()}


def best_peer(peers: Rows, measure: str) -> str:
    """Chosen on the questions that every peer has. A tie goes to the faster."""
    common = in_common(peers)

    def rank(name: str) -> tuple[float, float]:
        return _merit(common[name], measure), _merit(common[name], "speed")

    return max(common, key=rank)


def _merit(records: Sequence[Record], measure: str) -> float:
    if measure == "speed":
        return 1 / fmean(column(records, "seconds"))
    score, _, over_time = measure.partition("/")
    return per_minute(records, score).mean if over_time else fmean(column(records, score))


def markdown(rows: Rows) -> str:
    tables = [
        _table(
            ["row", "questions", *_SCORES.values(), "failures", "of which"],
            (_accuracy(name, records) for name, records in rows.items()),
        ),
        _table(
            ["row", "calls", "tokens read", "cached", "generated", "engine seconds", "seconds"],
            (_cost(name, records) for name, records in rows.items()),
        ),
        _table(
            ["row", "exact a minute", "contained a minute", "seconds over the bare engine's"],
            (_yield(name, records) for name, records in rows.items()),
        ),
    ]
    peers = {name: records for name, records in rows.items() if name in PEERS}
    if peers and len(peers) < len(rows):
        heading = ["row", "measure", "best peer", "questions", "times the peer's", "points above it"]
        tables.append(_table(heading, _comparisons(rows, peers)))
    return "Means for a question, with 95% intervals.\n\n" + "\n\n".join(tables) + "\n"


def _accuracy(name: str, records: Sequence[Record]) -> list[object]:
    failures = Counter(record["failure"] for record in records if record["failure"])
    return [
        name,
        len(records),
        *(_shown(interval(column(records, score)), 1, 100) for score in _SCORES),
        _shown(interval(float(bool(record["failure"])) for record in records), 1, 100),
        ", ".join(f"{count} {kind.replace('_', ' ')}" for kind, count in failures.most_common()),
    ]


def _cost(name: str, records: Sequence[Record]) -> list[object]:
    read = [record["prompt"] - record["cached"] for record in records]
    tokens = (read, column(records, "cached"), column(records, "generated"))
    return [
        name,
        f"{fmean(column(records, 'calls')):.1f}",
        *(_shown(amount(counts), 0) for counts in tokens),
        *(_shown(amount(column(records, clock)), 1) for clock in ("engine_seconds", "seconds")),
    ]


def _yield(name: str, records: Sequence[Record]) -> list[object]:
    bare = None if name in PEERS else ratio(column(records, "seconds"), column(records, "bare_seconds"))
    return [name, *(_shown(per_minute(records, score), 2) for score in ("em", "contains")), _shown(bare, 2)]


def _comparisons(rows: Rows, peers: Rows) -> Iterable[list[object]]:
    measures = {
        "speed": "speed",
        **_SCORES,
        "em/minute": "exact a minute",
        "contains/minute": "contained a minute",
    }
    for name in (name for name in rows if name not in peers):
        for measure, label in measures.items():
            peer = best_peer(peers, measure)
            ours, theirs = in_common({name: rows[name], peer: peers[peer]}).values()
            times = gain = ""
            if measure == "speed":
                times = _shown(ratio(column(theirs, "seconds"), column(ours, "seconds")), 2)
            elif merit := _merit(theirs, measure):
                times = f"{_merit(ours, measure) / merit:.2f}"
            if measure in _SCORES:
                difference = paired_difference(column(theirs, measure), column(ours, measure))
                gain = _shown(Interval(*difference[:3]), 1, 100)
            yield [name, label, peer, len(ours), times, gain]


def _shown(found: Interval | None, digits: int, scale: int = 1) -> str:
    return "{} ({} to {})".format(*(f"{each * scale:.{digits}f}" for each in found)) if found else ""


def _table(heading: Sequence[str], lines: Iterable[Sequence[object]]) -> str:
    return "\n".join(
        f"| {' | '.join(map(str, line))} |" for line in [heading, ["---"] * len(heading), *lines]
    )
