import math

import numpy as np
import pytest
from pytest import approx

from weebill.evaluation.statistics import interval, kappa, paired_difference, pearson, spearman


def right(count, of):
    return [1.0] * count + [0.0] * (of - count)


def paired(won, lost, tied=0):
    return [0] * won + [1] * lost + [1] * tied, [1] * won + [0] * lost + [1] * tied


@pytest.mark.parametrize(
    ("count", "of", "low", "high"),
    [
        (3, 10, 0.1078, 0.6032),
        (6, 10, 0.3127, 0.8318),
        (81, 263, 0.2553, 0.3662),
        (0, 20, 0.0, 0.1611),
        (1, 29, 0.0061, 0.1718),
        (1, 1, 0.2065, 1.0),
    ],
)
def test_wilson_intervals(count, of, low, high):
    assert interval(right(count, of)) == approx((count / of, low, high), abs=1e-4)


@pytest.mark.parametrize(("n", "t"), [(2, 12.706), (5, 2.776), (6, 2.571), (11, 2.228), (121, 1.980)])
def test_unbounded_values_get_students_interval(n, t):
    values = np.arange(n) + 100.0
    found = interval(values)
    assert (found.high - found.mean) / (values.std(ddof=1) / math.sqrt(n)) == approx(t, abs=1e-3)


@pytest.mark.parametrize("values", [[0.5], [0.4, 0.4], [0.0] * 3, [1.0] * 7, [0.999] * 500, [0.0, 0.01]])
def test_scores_never_get_an_empty_or_impossible_interval(values):
    mean, low, high = interval(values)
    assert 0 <= low <= mean <= high <= 1 and low < high


def test_only_negative_values_give_a_negative_bound():
    assert interval([0, 1, 30]).low == 0
    assert interval([-1, 1, 30]).low < 0


@pytest.mark.parametrize("values", [[], [math.nan], [1, math.inf]])
def test_unusable_values_are_refused(values):
    with pytest.raises(ValueError, match="at least one value"):
        interval(values)


def test_three_against_six_of_ten_is_no_evidence():
    found = paired_difference(right(3, 10), right(6, 10))
    assert found[:3] == approx((0.3, -0.0867, 0.5867), abs=1e-4)
    assert (found.p, found.test) == (0.25, "mcnemar")


@pytest.mark.parametrize(
    ("won", "lost", "p"), [(0, 0, 1), (4, 4, 1), (6, 0, 2 / 64), (1, 9, 22 / 1024), (15, 5, 0.041389)]
)
def test_mcnemar_is_the_exact_binomial_test_whatever_the_ties(won, lost, p):
    assert paired_difference(*paired(won, lost, tied=30)).p == approx(p, abs=1e-6)


@pytest.mark.parametrize(("won", "lost", "within"), [(9, 2, 1e-12), (38, 22, 0.005), (2560, 2440, 0.005)])
def test_flipping_equal_gains_is_the_binomial_test(won, lost, within):
    before, after = paired(won, lost)
    scaled = paired_difference([0.1 * each for each in before], [0.1 * each for each in after])
    assert scaled.test == "sign-flip"
    assert scaled.p == approx(paired_difference(before, after).p, abs=within)


def test_sign_flip_on_darwins_maize():
    gains = [49, -67, 8, 16, 6, 23, 28, 41, 14, 29, 56, 24, 75, 60, -48]
    found = paired_difference([0] * 15, gains)
    assert found.p == approx(1726 / 32768, abs=0.005)
    assert found[:3] == approx((20.933, 0.031, 41.835), abs=1e-3)


def test_identical_scores_do_not_differ():
    found = paired_difference([0.2, 0.7], [0.2, 0.7])
    assert (found.mean, found.p) == (0, 1) and found.low < 0 < found.high


@pytest.mark.parametrize("n", [40, 100_000])
def test_order_makes_no_difference(n):
    before, after = np.random.default_rng(1).random((2, n))
    assert interval(before) == interval(before[::-1])
    assert paired_difference(before, after) == paired_difference(before[::-1], after[::-1])


SCORES = {
    "right or wrong": ([0, 1], [0.7, 0.3]),
    "like F1": ([0, 0.4, 0.67, 1], [0.6, 0.1, 0.1, 0.2]),
    "rarely high": ([0, 0.1, 1], [0.6, 0.35, 0.05]),
}


@pytest.mark.parametrize("n", [10, 50])
@pytest.mark.parametrize("shape", SCORES)
def test_intervals_cover_the_truth(shape, n):
    levels, chances = SCORES[shape]
    truth = np.dot(levels, chances)
    found = map(interval, np.random.default_rng(2).choice(levels, (1000, n), p=chances))
    assert np.mean([low <= truth <= high for _, low, high in found]) >= 0.915


@pytest.mark.parametrize("shape", SCORES)
def test_differences_cover_the_truth_and_raise_few_false_alarms(shape):
    levels, chances = SCORES[shape]
    random = np.random.default_rng(3)
    before, after = random.choice(levels, (2, 500, 14), p=chances)
    assert np.mean([each.p < 0.05 for each in map(paired_difference, before, after)]) <= 0.065
    improved = np.where(random.random(before.shape) < 0.3, 1.0, before)
    truth = 0.3 * (1 - np.dot(levels, chances))
    assert np.mean([d.low <= truth <= d.high for d in map(paired_difference, before, improved)]) >= 0.9


def test_correlations_on_anscombes_first_set():
    x = [10, 8, 13, 9, 11, 14, 6, 4, 12, 7, 5]
    y = [8.04, 6.95, 7.58, 8.81, 8.33, 9.96, 7.24, 4.26, 10.84, 4.82, 5.68]
    assert (pearson(x, y), spearman(x, y)) == approx((0.8164, 0.8182), abs=1e-4)


def test_tied_ranks_are_averaged():
    assert spearman([1, 2, 3, 4, 5], [5, 6, 7, 8, 7]) == approx(8 / math.sqrt(95))


def test_kappa():
    first = [True] * 25 + [False] * 25
    second = [True] * 20 + [False] * 5 + [True] * 10 + [False] * 15
    assert kappa(first, second) == approx(0.4)


def test_what_is_undefined_is_none():
    assert pearson([1, 1], [0, 1]) is spearman([0, 1], [2, 2]) is kappa([True], [True]) is None


def test_unequal_lengths_are_refused():
    with pytest.raises(ValueError, match="paired"):
        paired_difference([1], [1, 0])
