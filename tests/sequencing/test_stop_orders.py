from itertools import chain, permutations, product

import numpy as np
import pytest

from drivelike.geography import metres_between
from drivelike.model.zones import Zoning
from drivelike.sequencing.context.stop_costs import perceived_costs
from drivelike.sequencing.zones import (
    ZoneTimes,
    order_stops,
    order_stops_strictly,
    penalised_times,
    with_borders,
    zone_by_zone,
    zoning_of,
)
from drivelike.solvers.compiled import CompiledSolver
from drivelike.solvers.tours import tour_cost
from tests.sample_routes import scattered


def test_the_penalties_are_those_of_equation_4_11():
    zoning = Zoning(("A", "B", "C"), np.array([0, 0, 1, 2]), np.zeros((4, 2)))
    costs = penalised_times(np.ones((5, 5)), zoning, np.array([1, 0, 2]), 1000)
    assert costs[1, 2:].tolist() == [1, 1001, 501]
    assert costs[0, 1:].tolist() == [1000, 1000, 500, 1000]


@pytest.mark.parametrize("seed", range(20))
def test_the_strict_order_is_the_best_of_all_tours_that_keep_the_order(seed):
    route = scattered(10, seed, zones=4)
    zoning = zoning_of(route)
    order = np.random.default_rng(seed).permutation(len(zoning.names))
    ways = product(*(permutations(np.flatnonzero(zoning.zone_of == zone) + 1) for zone in order))
    best = min(tour_cost(route.times, np.array([0, *chain(*way)])) for way in ways)
    tour = order_stops_strictly(CompiledSolver(), route.times, zoning, order)
    assert tour_cost(route.times, tour) == pytest.approx(best)


@pytest.mark.parametrize(("stops", "zones"), [(60, 8), (80, 3), (200, 2)])
def test_every_zone_is_finished_before_the_next(stops, zones):
    route, solver = scattered(stops, zones=zones), CompiledSolver()
    zoning, order = zoning_of(route), np.arange(zones)[::-1]
    for tour in (
        order_stops_strictly(solver, route.times, zoning, order),
        order_stops(solver, route.times, zoning, order, penalty=1e5),
    ):
        assert sorted(tour) == list(range(stops + 1))
        assert zoning.zone_of[tour[1:] - 1].tolist() == sorted(zoning.zone_of, reverse=True)


def test_a_soft_order_keeps_to_dear_borders_and_crosses_cheap_ones():
    route, solver = scattered(30, zones=3), CompiledSolver()
    zoning, order = zoning_of(route), np.arange(3)
    in_turn = 2.0 - np.roll(np.eye(4), 1, axis=1)
    dear, free = (
        solver.solve(with_borders(route.times, zoning, own * in_turn), zone_by_zone(zoning, order)).tour
        for own in (1e5, 0)
    )
    assert zoning.zone_of[dear[1:] - 1].tolist() == sorted(zoning.zone_of)
    assert tour_cost(route.times, free) < 0.8 * tour_cost(route.times, dear)


def test_the_times_between_zones_agree_with_a_slow_count():
    times = ZoneTimes.of(route := scattered(30, zones=4))
    members = [times.zoning.nodes == zone for zone in range(len(times.least))]
    for (tail, ours), (head, theirs) in product(enumerate(members), repeat=2):
        legs = route.times[ours][:, theirs]
        found = [own[tail, head] for own in (times.least, times.mean, times.reach)]
        assert found == pytest.approx([legs.min(), legs.mean(), legs.min(axis=1).mean()])


def test_perceived_costs_follow_their_formula():
    times = (route := scattered(30)).times
    expected = 0.55 * times + 0.09 * times.T + 0.36 * np.minimum(times, times.T)
    expected += 1.3 * np.sqrt(metres_between(route.coordinates) + 60)
    for rows in (times[1:, 1:], times[1:, 1:].T):
        expected[1:, 1:] += 0.27 * (rows[:, None] - rows).std(axis=2)
    assert perceived_costs(route) == pytest.approx(expected, abs=0.05)
