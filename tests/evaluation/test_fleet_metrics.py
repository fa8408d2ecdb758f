import numpy as np
import pytest

from drivelike import Day, Depot, Job, Settings, Vehicle
from drivelike.evaluation.metrics import fleet_outcome
from drivelike.problem.routing import arc_difference, route_difference
from drivelike.travel.roads import Roads


def routing(*routes):
    return tuple(np.array(route, dtype=int) for route in routes)


DRIVEN = routing([1, 2, 3], [4, 5])


@pytest.mark.parametrize(
    ("planned", "arcs", "stops"),
    [
        (routing([4, 5], [], [1, 2, 3]), 0, 0),
        (routing([3, 2, 1], [4, 5]), 4 / 7, 0),
        (routing([1, 2], [3, 4, 5]), 3 / 7, 1 / 6),
        (routing([1, 2, 3, 4, 5]), 2 / 7, 2 / 6),
    ],
)
def test_differences_worked_by_hand(planned, arcs, stops):
    assert arc_difference(planned, DRIVEN) == pytest.approx(arcs)
    assert route_difference(planned, DRIVEN) == pytest.approx(stops)


def test_an_arc_or_stop_that_was_driven_twice_counts_once():
    driven, planned = routing([1, 3], [2, 3]), routing([1, 3], [2])
    assert arc_difference(planned, driven) == pytest.approx(1 / 5)
    assert route_difference(planned, driven) == pytest.approx(1 / 4)


def test_equally_alike_routes_pair_up_by_their_first_stops():
    driven = routing([3], [1, 2])
    assert route_difference(routing([2], [1], [3]), driven) == route_difference(
        routing([1], [3], [2]), driven
    )


def test_each_route_has_its_own_vehicles_kilometres():
    vehicles = [Vehicle("One way", returns=False), Vehicle("And back")]
    day = Day(Depot(52, 5), [Job("north", 52.1, 5), Job("south", 51.9, 5)], vehicles)
    route, both = Roads(Settings()).timed(day).route, routing([1], [2])
    assert fleet_outcome(route, vehicles, both, both).km == pytest.approx(3 * route.km()[0, 1])
