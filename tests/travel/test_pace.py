import datetime

import numpy as np
import pytest

from drivelike.problem.day import RouteKey
from drivelike.travel.pace import LEGS_KEPT, Pace, TimedLegs, learn_pace, relearn_pace

TRUTH = Pace(metres_per_second=5.0, far_metres_per_second=14.0, service_seconds=150.0)


def timings(days, pace=TRUTH, depot="A", legs=100):
    """With skewed service times, a lunch break and a stamp that is hours out."""
    for day in days:
        random = np.random.default_rng(day)
        metres = np.append(random.exponential(400, legs - 5), random.uniform(2000, 15000, 5))
        seconds = pace.seconds_for(metres) + random.gamma(4, pace.service_seconds / 4, legs)
        seconds[random.choice(legs, 2, replace=False)] += 2400, 15000
        key = RouteKey(depot, datetime.date(2025, 1, 1) + datetime.timedelta(day), "1")
        yield TimedLegs(key, metres, seconds, np.full(legs, np.nan))


def figures(pace):
    return pace.metres_per_second, pace.far_metres_per_second, pace.service_seconds


def test_breaks_and_bad_stamps_do_not_move_the_pace():
    assert figures(learn_pace(timings(range(20)))) == pytest.approx(figures(TRUTH), rel=0.05)


def test_each_depot_has_its_own_pace_and_a_new_one_gets_the_shared():
    town = Pace(2.0, 7.0, 60.0)
    pace = learn_pace([*timings(range(20)), *timings(range(20), town, "B")])
    assert figures(pace.at("B")) == pytest.approx(figures(town), rel=0.05)
    assert 2 < pace.at("new").metres_per_second < 5


def test_too_few_legs_leave_the_defaults():
    assert learn_pace([]) is None
    assert learn_pace(timings([0], legs=10)).at("A") == Pace()


def test_stamps_that_ignore_distance_leave_the_default_speeds():
    (timing,) = timings([0])
    pace = learn_pace([TimedLegs(timing.route, timing.metres, np.full(100, 300.0), timing.service)])
    assert figures(pace)[:2] == pytest.approx(figures(Pace())[:2])
    assert 100 < pace.service_seconds < 300


def test_only_recent_days_count_and_offering_old_ones_again_changes_nothing():
    old, recent = (
        list(timings(range(9), Pace(1.0, 1.0, 600.0))),
        list(timings(range(9, 9 + LEGS_KEPT // 100))),
    )
    pace = relearn_pace(learn_pace(old), recent)
    assert pace == learn_pace(recent)
    assert relearn_pace(pace, old + recent[::-1]) is pace
