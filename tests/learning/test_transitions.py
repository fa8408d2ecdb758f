import datetime

import numpy as np
import pytest

from drivelike.learning.transitions import Walk, markov_costs, transition_counts, usual_leg
from drivelike.settings import MarkovSettings

MONDAY = datetime.date(2025, 3, 3)
WALKS = [
    Walk(np.array([0, 1, 2, 0, 3, 0]), 0, MONDAY),
    Walk(np.array([0, 1, 3, -1, 0]), 1, MONDAY + datetime.timedelta(1)),
    Walk(np.array([0, 2, 3, 0, 2, 3, 0]), 0, MONDAY + datetime.timedelta(4)),
]
KM = np.array([[0, 1, 2, 4], [1, 0, 1, 3], [2, 1, 0, 2], [4, 3, 2, 0.0]])
OTHERS = ~np.eye(4, dtype=bool)


@pytest.mark.parametrize(
    ("options", "weights"),
    [
        ({"weighting": "uniform"}, [1, 1, 1]),
        ({"weighting": "time"}, [1 / 3, 2 / 3, 1]),
        ({"weighting": "time-squared"}, [1 / 9, 4 / 9, 1]),
        ({"weighting": "exponential"}, [0.063, 0.21, 0.7]),
        ({"weighting": "exponential-per-stop"}, [0.21, 0.7, 0.7]),
        ({"weighting": "similarity"}, [1, 3 / 5, 3 / 4]),
        ({"weighting": "similarity-squared"}, [1, 9 / 25, 9 / 16]),
        ({"weighting": "exponential", "by_weekday": True}, [0.7, 0, 0]),
    ],
)
def test_each_day_counts_by_its_weight(options, weights):
    counts = transition_counts(WALKS, 4, MONDAY + datetime.timedelta(7), MarkovSettings(**options))
    assert [counts[1, 2], counts[1, 3], counts[2, 3]] == pytest.approx(weights)


def test_costs_are_the_negative_logarithm_of_the_mix():
    counts = transition_counts(WALKS, 4, None, MarkovSettings(weighting="uniform"))
    chances = np.exp(-markov_costs(counts, KM, MarkovSettings(alpha=1, beta=0.75, distance_unit_km=1)))
    by_distance = np.exp(-1) / np.exp([-1, -1, -3]).sum()
    assert chances[1, 2] == pytest.approx(0.75 * (1 + 1) / (2 + 3) + 0.25 * by_distance)
    assert chances.sum(axis=1, where=OTHERS) == pytest.approx(1)


@pytest.mark.parametrize(("counts", "beta"), [(np.ones((4, 4)), 0), (np.zeros((4, 4)), 1)])
def test_without_weight_or_history_only_distance_counts_however_far(counts, beta):
    costs = markov_costs(counts, 1e4 * KM, MarkovSettings(beta=beta, distance_unit_km=1))
    assert np.ptp((costs - 1e4 * KM)[OTHERS].reshape(4, 3), axis=1).max() < 1e-9


def test_the_usual_leg_ignores_twins_and_a_stray_stop():
    line = np.array([0, *range(1, 30), 29, 1e6])
    assert 1 <= usual_leg(abs(line - line[:, None])) < 1.5
    assert usual_leg(np.zeros((3, 3))) == 1
