from dataclasses import replace
from itertools import pairwise
from math import inf

import numpy as np
import pytest

from drivelike.problem.schedule import schedule
from drivelike.problem.vehicles import Vehicle
from tests.sample_routes import scattered

EIGHT = 8 * 3600.0


def walked(route, tour):
    """The slow twin: the departure, each stop's arrival, wait and lateness, and the return."""
    clock = route.vehicle.start
    if route.waits and route.vehicle.may_leave_later:
        clock = max(clock, route.windows[tour[1], 0] - route.times[0, tour[1]])
    departure, calls = clock, [(clock, 0.0, 0.0)]
    for tail, head in pairwise(tour):
        clock += route.service[tail] + route.times[tail, head]
        opens, closes = route.windows[head]
        wait = max(opens - clock, 0.0) if route.waits else 0.0
        calls.append((clock, wait, max(clock - closes, 0.0)))
        clock += wait
    return departure, np.array(calls).T, clock + route.service[tour[-1]] + route.times[tour[-1], 0]


@pytest.mark.parametrize(("waits", "may_leave_later"), [(False, True), (True, False), (True, True)])
@pytest.mark.parametrize("seed", range(10))
def test_the_schedule_agrees_with_walking_the_route(seed, waits, may_leave_later):
    rng = np.random.default_rng(seed)
    van = Vehicle("van", start=EIGHT, end=EIGHT + 4000, may_leave_later=may_leave_later)
    route, tour = scattered(15, seed, vehicle=van, waits=waits), np.append(0, rng.permutation(15)[:12] + 1)
    route.windows[rng.permutation(15)[:9] + 1] = EIGHT + rng.uniform(0, 4000, (9, 1)) + (0, 600)

    timing, (departure, calls, back) = schedule(route, tour), walked(route, tour)
    assert np.array([timing.arrivals, timing.waits, timing.lateness]) == pytest.approx(calls, abs=1e-3)
    assert (timing.departure, timing.back) == pytest.approx((departure, back))
    assert timing.overtime == pytest.approx(max(back - van.end, 0), abs=1e-3)
    assert timing.drive_seconds == pytest.approx(route.times[tour, np.roll(tour, -1)].sum())
    assert timing.late_stops == np.count_nonzero(calls[2])
    assert timing.feasible == (not calls[2].any() and back <= van.end)


@pytest.mark.parametrize(
    ("closes", "end", "feasible"), [(100, 260, True), (99, 260, False), (100, 259, False)]
)
def test_the_last_second_of_a_window_or_a_shift_is_on_time(closes, end, feasible):
    route = scattered(1, seconds=100 - 100 * np.eye(2))
    route.windows[1, 1] = closes
    assert schedule(route, np.arange(2), Vehicle("van", end=end)).feasible == feasible


@pytest.mark.parametrize(
    ("capacity", "overloaded"),
    [
        (inf, False),
        (2, False),
        (1, True),
        ({"weight": 0.3}, False),
        ({"weight": 0.29}, True),
        ({"pallets": 1}, True),
    ],
)
def test_the_tours_load_must_fit_in_every_measure(capacity, overloaded):
    demands = np.array([[0, 0], [0.1, 1], [0.2, 1], [50, 50]])
    route = scattered(3, demands=demands, measures=("weight", "pallets"))
    timing = schedule(route, np.arange(3), Vehicle("van", capacity))
    assert (timing.overloaded, timing.feasible) == (overloaded, not overloaded)


def test_a_vehicle_without_stops_stays_at_the_depot():
    route = replace(scattered(3), waits=True)
    timing = schedule(route, np.arange(1), Vehicle("van", start=EIGHT, end=0))
    assert (timing.departure, timing.back, timing.drive_seconds, timing.feasible) == (EIGHT, EIGHT, 0, True)
