import numpy as np
import pytest

from drivelike.evaluation.intervals import paired_difference, paired_ratio


def test_a_ratios_bounds_agree_with_the_normal_approximation():
    random = np.random.default_rng(1)
    theirs = random.gamma(2, 1, 600)
    ours = 0.9 * theirs + random.gamma(1, 0.1, 600)
    interval, ratio = paired_ratio(ours, theirs), ours.mean() / theirs.mean()
    error = 1.96 * (ours - ratio * theirs).std() / theirs.mean() / 600**0.5
    assert (interval.value, interval.low, interval.high) == pytest.approx(
        (ratio, ratio - error, ratio + error), abs=0.001
    )


def test_pairing_sees_a_small_gain_under_a_large_spread():
    theirs = np.random.default_rng(0).uniform(0, 1000, 30)
    interval = paired_difference(theirs - 1, theirs)
    assert (interval.low, interval.high) == pytest.approx((-1, -1))


def test_covers_the_truth_about_as_often_as_it_claims():
    samples = np.random.default_rng(0).normal(size=(200, 2, 40))
    covered = [(interval := paired_difference(*sample)).low <= 0 <= interval.high for sample in samples]
    assert 0.9 <= np.mean(covered) <= 0.98


def test_few_pairs_get_no_bounds():
    assert f"{paired_difference([1, 2, 3], [0, 0, 0]):.1f}" == "2.0"
    assert f"{paired_difference([], []):.1f}" == "–"


def test_two_perfect_methods_are_level():
    assert f"{paired_ratio([0] * 10, [0] * 10):.1f}" == "1.0 (1.0 to 1.0)"
