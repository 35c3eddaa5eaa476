"""95% intervals, paired tests and correlations. The same values always give the same result."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_Values = NDArray[np.float64]

_Z = 1.959963984540054
_MOST_ENUMERATED = 14
_MOST_SIMULATED = 1000
_FLIPS, _FLIPS_AT_ONCE = 20_000, 500


class Interval(NamedTuple):
    """A mean with its 95% confidence interval."""

    mean: float
    low: float
    high: float


class Difference(NamedTuple):
    """The mean gain over a baseline, its 95% interval, and the two-sided p-value for no gain."""

    mean: float
    low: float
    high: float
    p: float
    test: str


def interval(values: Iterable[float]) -> Interval:
    """Wilson's interval for 0/1 values, Agresti and Coull's for other scores from 0 to 1, else Student's."""
    sample = _sample(values)
    if _is_binary(sample):
        return _wilson(sample)
    if _is_fractional(sample):
        return _padded(sample, lowest=0.0, padding=_Z**2 / 2)
    found = _student(sample)
    return found._replace(low=max(found.low, 0.0)) if sample.min() >= 0 else found


def paired_difference(baseline: Iterable[float], other: Iterable[float]) -> Difference:
    """`other` minus `baseline`, which hold the scores of the same items in the same order."""
    before, after = _pair(baseline, other)
    gains, both = after - before, np.concatenate([before, after])
    # On 0/1 scores this padding gives Bonett and Price's interval for paired proportions.
    found = _padded(gains, lowest=-1.0, padding=1.0) if _is_fractional(both) else _student(gains)
    if _is_binary(both):
        return Difference(*found, _mcnemar(int((gains > 0).sum()), int((gains < 0).sum())), "mcnemar")
    return Difference(*found, _sign_flip(gains), "sign-flip")


def pearson(first: Iterable[float], second: Iterable[float]) -> float | None:
    """None where either side is constant, since the correlation is then undefined."""
    x, y = _pair(first, second)
    return float(np.corrcoef(x, y)[0, 1]) if np.ptp(x) and np.ptp(y) else None


def spearman(first: Iterable[float], second: Iterable[float]) -> float | None:
    """Pearson's correlation of the ranks. Ties share the mean of their ranks."""
    x, y = _pair(first, second)
    return pearson(_ranks(x), _ranks(y))


def kappa(first: Iterable[bool], second: Iterable[bool]) -> float | None:
    """Cohen's agreement beyond chance. None where both sides always give one and the same verdict."""
    x, y = _pair(first, second)
    by_chance = x.mean() * y.mean() + (1 - x.mean()) * (1 - y.mean())
    return float(((x == y).mean() - by_chance) / (1 - by_chance)) if by_chance < 1 else None


def _sample(values: Iterable[float]) -> _Values:
    sample = np.fromiter(values, np.float64)
    if not sample.size or not np.isfinite(sample).all():
        raise ValueError("Statistics need at least one value, and every value must be finite.")
    return sample


def _pair(first: Iterable[float], second: Iterable[float]) -> tuple[_Values, _Values]:
    x, y = _sample(first), _sample(second)
    if x.size != y.size:
        raise ValueError(f"{x.size} values can't be paired with {y.size}.")
    return x, y


def _is_binary(sample: _Values) -> bool:
    return bool(((sample == 0) | (sample == 1)).all())


def _is_fractional(sample: _Values) -> bool:
    return bool(sample.min() >= 0 and sample.max() <= 1)


def _mean(sample: _Values) -> float:
    # An exact sum does not depend on the order in which episodes ended.
    return math.fsum(sample) / sample.size


def _around(mean: float, centre: float, margin: float, lowest: float) -> Interval:
    return Interval(mean, min(mean, max(centre - margin, lowest)), max(mean, min(centre + margin, 1.0)))


def _wilson(sample: _Values) -> Interval:
    mean, n = _mean(sample), sample.size
    centre = (mean * n + _Z**2 / 2) / (n + _Z**2)
    return _around(mean, centre, _Z * math.sqrt(n * mean * (1 - mean) + _Z**2 / 4) / (n + _Z**2), 0.0)


def _padded(sample: _Values, lowest: float, padding: float) -> Interval:
    """The normal interval after adding `padding` imagined values at each end of the range up to 1.

    They stand for the rare extremes that a small sample misses, and which a bootstrap would never draw.
    """
    weight = sample.size + 2 * padding
    centre = (math.fsum(sample) + padding * (lowest + 1)) / weight
    squares = math.fsum((sample - centre) ** 2) + padding * ((lowest - centre) ** 2 + (1 - centre) ** 2)
    return _around(_mean(sample), centre, _Z * math.sqrt(squares) / weight, lowest)


def _student(sample: _Values) -> Interval:
    mean, freedom = _mean(sample), sample.size - 1
    if not freedom:
        return Interval(mean, mean, mean)
    margin = _t_quantile(freedom) * math.sqrt(math.fsum((sample - mean) ** 2) / freedom / sample.size)
    return Interval(mean, mean - margin, mean + margin)


def _t_quantile(freedom: int) -> float:
    """The 97.5th percentile to three decimals: from a table, then from Fisher's series in 1/freedom."""
    if freedom <= 4:
        return (12.7062, 4.3027, 3.1824, 2.7764)[freedom - 1]
    return _Z + sum(term / freedom**power for power, term in enumerate((2.37227, 2.8225, 2.55585, 1.5895), 1))


def _mcnemar(won: int, lost: int) -> float:
    """The chance that fair coins split at least this unevenly."""
    n, fewer = won + lost, min(won, lost)
    term: float = math.comb(n, fewer) / (1 << n)
    tail = 0.0
    for heads in range(fewer, -1, -1):
        tail += term
        term = term * heads / (n - heads + 1)
    return min(1.0, 2 * tail)


def _sign_flip(gains: _Values) -> float:
    """The chance of a total this far from zero, if each gain were as likely to be a loss."""
    sizes = np.sort(np.abs(gains[gains != 0]))
    # Totals that tie with the observed one must count in spite of rounding.
    observed = max(abs(math.fsum(gains)) - 1e-9 * float(sizes.sum()), 0.0)
    if sizes.size <= _MOST_ENUMERATED:
        totals = np.zeros(1)
        for size in sizes:
            totals = np.concatenate([totals - size, totals + size])
        return float((np.abs(totals) >= observed).mean())
    if sizes.size > _MOST_SIMULATED:
        return math.erfc(observed / math.sqrt(2 * math.fsum(sizes**2)))
    random, as_far = np.random.default_rng(0), 0
    for _ in range(_FLIPS // _FLIPS_AT_ONCE):
        signs = 2 * random.integers(2, size=(_FLIPS_AT_ONCE, sizes.size), dtype=np.int8) - 1
        as_far += int((np.abs((signs * sizes).sum(axis=1)) >= observed).sum())
    return (as_far + 1) / (_FLIPS + 1)


def _ranks(sample: _Values) -> _Values:
    _, places, counts = np.unique(sample, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(counts) - (counts - 1) / 2)[places], np.float64)
