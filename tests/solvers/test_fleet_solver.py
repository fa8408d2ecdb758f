from dataclasses import replace
from math import inf

import numpy as np
import pytest
from pyvrp.constants import MAX_VALUE

from drivelike.geography import distances
from drivelike.problem.routing import FleetProblem, routes_in, routing_arcs, routing_cost
from drivelike.problem.vehicles import Vehicle
from drivelike.solvers.fleet import FleetSolver
from drivelike.solvers.fleet_integers import DEAREST_ARC, IntegerProblem
from tests.sample_routes import scattered


def day(demands, **fields):
    demands = np.array(demands, float)[:, None]
    return scattered(len(demands) - 1, demands=demands, measures=("",), waits=True, **fields)


def small_day(seed, timed=False, use_all=True, stops=7):
    rng = np.random.default_rng(seed)
    points, demands = rng.random((stops + 1, 2)), np.array([0, *rng.integers(5, 30, stops) / 10])
    km, timing, shifts = distances(points, points), {}, [(0, inf)] * 3
    if timed:
        windows = np.tile([0, inf], (stops + 1, 1))
        windows[1:5] = rng.integers(1000, 4000, (4, 1)) + np.array([0, 1500])
        timing = {
            "seconds": np.ceil(1000 * km),
            "windows": windows,
            "service": np.array([0, *[200.0] * stops]),
        }
        shifts = [(0, 6000), (0, 8000), (2000, 9000)]
    capacities = np.array([0.3, 0.45, 0.6]) * demands.sum()
    vehicles = tuple(Vehicle(str(k), capacities[k], *shifts[k]) for k in range(3))
    return FleetProblem(day(demands, **timing), vehicles, use_all), km + rng.normal(0, 0.2, km.shape)


def alike(demands, capacity, count, use_all=True):
    return FleetProblem(day([0, *demands]), tuple(Vehicle(str(k), capacity) for k in range(count)), use_all)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("timed", [False, True])
@pytest.mark.parametrize("use_all", [False, True])
def test_the_search_finds_the_optimum_of_a_small_day(seed, timed, use_all):
    pytest.importorskip("ortools")
    from tests.solvers.exact_fleets import optimal_routing

    problem, costs = small_day(seed, timed, use_all)
    best, found = optimal_routing(problem, costs), FleetSolver(problem, 1000).solve(costs)
    assert problem.allows(best)
    assert problem.allows(found)
    assert routing_cost(costs, found) == pytest.approx(routing_cost(costs, best), abs=1e-5)


@pytest.mark.parametrize("scale", [1e-9, 1e15])
def test_the_scale_of_the_costs_plays_no_part(scale):
    problem, costs = small_day(0)
    usual, scaled = (FleetSolver(problem, 300).solve(costs * factor) for factor in (1, scale))
    assert routing_cost(costs, scaled) == pytest.approx(routing_cost(costs, usual))


@pytest.mark.parametrize(
    ("demands", "capacity"), [([0.1, 0.2] * 2, 0.3), ([4e11, 6e11] * 2, 1e12), ([1e-7, 2e-7] * 2, 3e-7)]
)
def test_an_exact_fit_is_found_in_any_unit(demands, capacity):
    problem = alike(demands, capacity, 2)
    assert problem.allows(FleetSolver(problem, 50).solve(np.ones((5, 5))))


def test_a_fixed_number_of_vehicles_all_go_out_and_a_maximum_need_not():
    costs = np.zeros((6, 6))
    costs[0] = costs[:, 0] = 1e3
    assert routes_in(FleetSolver(alike([1] * 5, inf, 4), 50).solve(costs)) == 4
    assert routes_in(FleetSolver(alike([1] * 5, inf, 4, use_all=False), 50).solve(costs)) == 1
    assert routes_in(FleetSolver(alike([1] * 5, inf, 9), 50).solve(costs)) == 5


@pytest.mark.parametrize("stops", [0, 1, 2])
def test_days_with_hardly_any_stops(stops):
    routing = FleetSolver(alike([1] * stops, 5, 2), 10).solve(np.zeros((stops + 1, stops + 1)))
    assert sorted(np.concatenate(routing)) == list(range(1, stops + 1))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("demands", [[6, 6, 6], [5, 5, 5, 5.000001]])
def test_an_infeasible_result_is_never_returned(demands):
    problem = alike(demands, 10, 2)
    routing = FleetSolver(problem, 50).solve(np.ones((len(demands) + 1,) * 2))
    assert len(problem.missing(routing)) == 1
    assert all(problem.suits(stops, vehicle) for vehicle, stops in enumerate(routing))


def test_a_deadline_ends_an_endless_search_with_a_feasible_routing():
    problem, costs = small_day(0)
    assert problem.allows(FleetSolver(problem, 10**12, deadline=0).solve(costs))


def test_a_seed_repeats_its_shortlist_which_is_cheapest_first():
    problem, costs = small_day(1, stops=20)
    first, second = (FleetSolver(problem, 100, seed=2**31 - 1).shortlist(costs, 5) for _ in range(2))
    assert [routing_arcs(r).tolist() for r in first] == [routing_arcs(r).tolist() for r in second]
    assert len(first) == 5
    assert (np.diff([routing_cost(costs, routing) for routing in first]) > -1e-5).all()


def test_the_forward_problem_is_never_dearer_than_what_was_observed():
    problem, costs = small_day(2)
    observed = routing_arcs(FleetSolver(problem, 500).solve(costs))
    rival = FleetSolver(problem, 1, seed=5).cheapest_arcs(costs, observed)
    assert costs[*rival.T].sum() <= costs[*observed.T].sum() + 1e-5


def test_whole_numbers_stay_inside_pyvrps_range():
    route = day([0, 1e12, 1 / 3], seconds=np.full((3, 3), 1e18), service=np.full(3, 1e18))
    whole = IntegerProblem.of(FleetProblem(route, (Vehicle("a", end=9e6),)))
    assert max(whole.travel.max(), np.max(whole.windows), 5 * DEAREST_ARC + 1) <= MAX_VALUE
    worst_violation = int(whole.demands.sum()) + 10_000 * int(whole.travel.max() + whole.service.max())
    assert 10 * DEAREST_ARC * worst_violation < 2**63


def test_locks_and_pins_are_kept():
    problem, costs = small_day(0)
    pins = np.array(["", "last", "", "", "first", "", "", ""], object)
    bound = replace(problem, route=replace(problem.route, pins=pins), locks={1: 2, 4: 2, 5: 0})
    routing = FleetSolver(bound, 300).solve(costs)
    assert (routing[2][0], routing[2][-1]) == (4, 1)
    assert 5 in routing[0]


def test_vehicles_that_differ_take_the_stops_that_suit_them():
    problem = FleetProblem(day([0, 1, 1, 1, 1]), (Vehicle("small", 2), Vehicle("large", 3)))
    for small in ([1, 4], [2, 3]):
        on_small = np.isin(range(5), small)
        solver = FleetSolver(problem, 100, misfits=0.3 * np.array([~on_small, on_small]) * (np.arange(5) > 0))
        assert sorted(solver.solve(np.ones((5, 5)))[0]) == small


def test_patience_ends_a_search_that_finds_nothing_better_but_not_one_that_still_lacks_a_routing():
    problem, costs = small_day(0)
    best = FleetSolver(problem, 300).solve(costs)
    endless = FleetSolver(problem, 10**9, patience=5)
    assert routing_cost(costs, endless.solve(costs, best)) == pytest.approx(routing_cost(costs, best))
    overloaded = np.arange(1, 8), np.arange(0), np.arange(0)
    assert problem.allows(replace(endless, patience=0).solve(costs, overloaded))
