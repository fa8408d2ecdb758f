import numpy as np
import pytest

from drivelike.errors import RouteError
from drivelike.problem.route import cleaned
from tests.sample_routes import day_of, scattered


def clean(route):
    return cleaned(day_of(route), route.times, None, route.service[1:])


def test_the_order_of_the_rows_leaves_no_trace():
    route = scattered(12)
    shuffled = route.select(np.array([0, *np.random.default_rng(1).permutation(12) + 1]))
    assert clean(shuffled).route.stops == clean(route).route.stops
    assert np.array_equal(clean(shuffled).route.times, clean(route).route.times)


@pytest.mark.parametrize("bad", [np.nan, -1.0, np.inf, 1e12])
@pytest.mark.parametrize("legs", [np.s_[3, :], np.s_[:, 3]])
def test_only_the_stop_with_bad_times_is_set_aside(bad, legs):
    route = scattered(6)
    route.times[legs] = bad
    day = clean(route)
    assert list(day.set_aside) == [2]
    assert len(day.route.stops) == 6
    assert not day.faults


def test_a_depot_without_times_costs_no_stop():
    route = scattered(6)
    route.times[0] = np.nan
    day = clean(route)
    assert not day.set_aside
    assert day.faults == ("the depot has missing or impossible travel times",)


@pytest.mark.parametrize("place", [(0, 0), (np.nan, 5), (91, 5)])
def test_a_stop_without_a_place_or_travel_times_is_set_aside(place):
    route = scattered(3)
    route.coordinates[1] = place
    assert not clean(route).set_aside
    route.times[1] = route.times[:, 1] = np.nan
    assert clean(route).set_aside == {0: "has no usable coordinates"}


@pytest.mark.parametrize(
    "sequence", [["depot", "stop 0"], ["stop 0", "depot", "stop 1"], ["depot", "x", "stop 1"]]
)
def test_a_sequence_must_be_whole_and_start_at_the_depot(sequence):
    with pytest.raises(RouteError, match="every stop once"):
        scattered(2).tour_of(sequence)
