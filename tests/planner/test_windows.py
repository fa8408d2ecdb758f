from dataclasses import replace
from itertools import count

import numpy as np
import pytest

from drivelike.planner.ordering import order, repair_windows, unmeetable_windows
from drivelike.problem.schedule import schedule
from drivelike.problem.vehicles import Vehicle
from drivelike.sequencing.base import Proposal
from drivelike.solvers.compiled import CompiledSolver
from drivelike.solvers.tours import open_tour
from tests.sample_routes import city_model, plan, scattered


def along_a_street(stops=20, **fields):
    """Stop k is k × 10 seconds from the depot, and takes a minute."""
    places = np.arange(stops + 1.0)
    return scattered(stops, seconds=10 * abs(places - places[:, None]), **fields)


def test_a_late_stop_moves_no_further_than_it_must():
    route = along_a_street()
    route.windows[12, 1] = 12 * 10 + 10 * 60  # Time for ten stops before it, not eleven.
    assert repair_windows(route, np.arange(21)).tolist() == [*range(11), 12, 11, *range(13, 21)]


def test_a_route_on_time_is_left_alone():
    route = along_a_street()
    route.windows[:, 1], route.windows[4, 0] = 5000, 4000  # In challenge data nobody waits.
    assert repair_windows(route, np.arange(21)).tolist() == list(range(21))


def test_a_window_that_no_order_can_meet_is_reported_and_moves_nothing():
    route = along_a_street()
    route.windows[15, 1] = 149
    assert np.flatnonzero(unmeetable_windows(route)).tolist() == [15]
    assert repair_windows(route, np.arange(21)).tolist() == list(range(21))
    (planned,) = plan(city_model("shortest"), [route])
    assert planned.unmeetable == planned.late_stops == ("stop 14",)


def test_of_two_windows_that_conflict_one_is_kept_and_so_are_the_rest():
    route = along_a_street()
    route.windows[[10, 11, 18], 1] = 110, 110, 500
    assert schedule(route, repair_windows(route, np.arange(21))).late_stops == 1


def test_windows_that_must_be_missed_are_missed_by_little():
    route = along_a_street(60)
    route.windows[50:55, 1] = 545
    timing = schedule(route, repair_windows(route, np.arange(61)))
    assert timing.late_stops == 4
    assert timing.lateness.max() <= 300


@pytest.mark.parametrize("waits", [False, True])
@pytest.mark.parametrize("seed", range(15))
def test_tight_windows_on_every_stop_are_met_when_they_can_be(seed, waits):
    route = replace(scattered(30, seed), waits=waits)
    hidden = np.append(0, np.random.default_rng(seed).permutation(30) + 1)
    route.windows[hidden[1:]] = schedule(route, hidden).arrivals[1:, None] + (-600, 600)
    repaired = repair_windows(route, np.arange(31))
    assert sorted(repaired) == list(range(31))
    assert schedule(route, repaired).late_stops == 0


@pytest.mark.parametrize("seed", range(5))
def test_a_full_day_of_slots_is_punctual(seed):
    route = replace(scattered(120, seed), waits=True)
    hidden = [0]
    for sweep in np.split(np.arange(1, 121), 4):  # The van crosses the area four times, each by a quick way.
        nodes = np.append(hidden[-1], sweep)
        hidden += nodes[open_tour(CompiledSolver(), route.times[np.ix_(nodes, nodes)])[1:]].tolist()
    arrivals = schedule(route, np.array(hidden)).arrivals[1:, None]
    slot = (arrivals[-1] + 1) / 5
    route.windows[hidden[1:]] = (arrivals // slot + (0, 1)) * slot
    assert schedule(route, order(route, None, repair=False).tour).late_stops
    assert schedule(route, order(route, None, repair=True).tour).late_stops == 0


def test_a_repair_avoids_the_legs_for_which_no_way_was_given():
    route = along_a_street(gaps=np.zeros((21, 21), np.bool_))
    route.windows[12, 1], route.gaps[12, 11] = 12 * 10 + 10 * 60, True
    tour = repair_windows(route, np.arange(21))
    assert (schedule(route, tour).late_stops, len(route.gaps_in(tour))) == (0, 0)


def test_a_time_budget_that_runs_out_inside_a_route_ends_its_repair(monkeypatch):
    route, clock = along_a_street(), count(step=1000)
    route.windows[[10, 11], 1] = 110
    for module in ("planner.planner", "solvers.timed_path"):  # Each look at the clock takes 1,000 seconds.
        monkeypatch.setattr(f"drivelike.{module}.monotonic", clock.__next__)
    (planned,) = plan(city_model("shortest"), [route], time_budget=2500)
    assert planned.hurried
    assert sorted(planned.stops) == sorted(route.stops)
    assert next(clock) < 30_000


def test_pinned_stops_stay_put_through_a_repair():
    route = along_a_street()
    route.pins[[5, 3]] = "first", "last"
    route.windows[[3, 17], 1] = 100, 400
    (planned,) = plan(city_model("shortest"), [route])
    assert (planned.stops[1], planned.stops[-1], planned.late_stops) == ("stop 4", "stop 2", ("stop 2",))


def test_a_setting_turns_the_repair_off():
    route = along_a_street()
    route.windows[[1, 20], 1] = 20, 300
    late = [plan(city_model("shortest"), [route], repair_windows=on)[0].late_stops for on in (True, False)]
    assert late[0] == ()
    assert late[1] != ()


def test_a_shift_that_the_learned_order_overruns_is_kept_if_any_order_can():
    class Zigzag:
        def propose(self, route):
            return Proposal(np.array([0, *np.column_stack((range(1, 11), range(20, 10, -1))).ravel()]))

    for end, is_kept in ((1000 + 1700, True), (1000 + 1500, False)):
        route = along_a_street(vehicle=Vehicle("van", start=1000, end=end))
        tour = order(route, Zigzag(), repair=True).tour
        assert schedule(route, tour).feasible == is_kept
        assert np.array_equal(tour, Zigzag().propose(route).tour) != is_kept
