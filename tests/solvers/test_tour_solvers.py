"""The promises of `TourSolver`, held against every solver and every reduction."""

import pickle
from itertools import permutations

import numpy as np
import pytest

from drivelike.settings import SolverName, literal_values
from drivelike.solvers import tour_solver
from drivelike.solvers.tours import Symmetrised, free_tour, open_tour, tour_cost

EXACT = ("gurobi", "cp-sat")
LARGEST_SEED = 2**31 - 1


@pytest.fixture(params=literal_values(SolverName))
def name(request):
    if request.param != "numba":
        pytest.importorskip("ortools")
    return request.param


@pytest.fixture(params=["direct", "symmetrised"])
def solver(request, name):
    solver = tour_solver(name, LARGEST_SEED)
    return Symmetrised(solver) if request.param == "symmetrised" else solver


def random_costs(nodes, seed=0):
    return np.random.default_rng(seed).random((nodes, nodes))


def every_tour(nodes):
    return (np.array([0, *rest]) for rest in permutations(range(1, nodes)))


def optimum(costs):
    return min(every_tour(len(costs)), key=lambda tour: tour_cost(costs, tour))


def planted(nodes):
    """Costs with one plainly best tour, and that tour."""
    tour = np.append(0, 1 + np.random.default_rng(nodes).permutation(nodes - 1))
    costs = 1 + random_costs(nodes)
    costs[tour, np.roll(tour, -1)] = 0.1
    return costs, tour


def is_tour(tour, nodes):
    return tour[0] == 0 and sorted(tour) == list(range(nodes))


@pytest.mark.parametrize("nodes", [1, 2, 3])
@pytest.mark.parametrize("started", [False, True])
def test_the_smallest_problems_are_solved_exactly(solver, nodes, started):
    for costs in (random_costs(nodes), random_costs(nodes).T):
        found = solver.solve(costs, np.arange(nodes) if started else None)
        assert found.tour.tolist() == optimum(costs).tolist()


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-6, 0), (1e9, 0), (1, -5), (1e9, -1e9), (1, 1e9)])
def test_costs_may_have_any_scale_and_sign(solver, scale, shift):
    costs, best = planted(7)
    assert solver.solve(costs * scale + shift).tour.tolist() == best.tolist()


@pytest.mark.parametrize("cost", [0.0, 7.0, -1e9])
def test_equal_costs_give_some_tour(solver, cost):
    assert is_tour(solver.solve(np.full((6, 6), cost)).tour, 6)


@pytest.mark.parametrize("diagonal", [-1e12, 1e12])
def test_the_diagonal_is_ignored(solver, diagonal):
    costs, best = planted(7)
    np.fill_diagonal(costs, diagonal)
    assert solver.solve(costs).tour.tolist() == best.tolist()


@pytest.mark.parametrize("seed", range(3))
def test_only_an_optimum_is_called_optimal(name, solver, seed):
    costs = random_costs(7, seed) - 0.5
    found = solver.solve(costs)
    assert is_tour(found.tour, 7)
    assert found.optimal or name not in EXACT
    assert not found.optimal or found.tour.tolist() == optimum(costs).tolist()


@pytest.mark.parametrize("name", EXACT, indirect=True)
def test_exact_solvers_see_small_differences_beside_large_penalties(solver):
    clusters = np.arange(8) // 2
    costs = random_costs(8) + 1e5 * (clusters != clusters[:, None])
    assert solver.solve(costs).tour.tolist() == optimum(costs).tolist()


@pytest.mark.parametrize("seed", range(3))
def test_a_start_is_never_made_worse(solver, seed):
    costs = random_costs(7, seed)
    for start in (optimum(costs), np.arange(7)):
        found = solver.solve(costs, start).tour
        assert is_tour(found, 7)
        assert tour_cost(costs, found) <= tour_cost(costs, start)


def test_a_pickled_copy_breaks_ties_the_same_way(solver):
    costs = (3 * random_costs(10)).round()
    first = solver.solve(costs).tour.tolist()
    solver.solve(random_costs(5))
    assert solver.solve(costs).tour.tolist() == first
    assert pickle.loads(pickle.dumps(solver)).solve(costs).tour.tolist() == first


def test_solving_prints_nothing_and_leaves_its_arguments_alone(solver, capfd):
    costs, start = random_costs(8), np.arange(8)
    solver.solve(costs, start)
    assert np.array_equal(costs, random_costs(8))
    assert start.tolist() == list(range(8))
    assert capfd.readouterr() == ("", "")


def path_cost(costs, path):
    return costs[path[:-1], path[1:]].sum()


@pytest.mark.parametrize("nodes", [1, 2, 3, 6])
def test_an_open_tour_leaves_node_0_and_pays_no_return(solver, nodes):
    costs, best = planted(nodes)
    costs[best[-1], 0] = 100.0
    assert open_tour(solver, costs).tolist() == best.tolist()


@pytest.mark.parametrize("nodes", [1, 2, 3, 6])
def test_a_free_tour_chooses_both_its_ends(solver, nodes):
    costs, ring = planted(nodes)
    best = np.roll(ring, 1)
    costs[best[-1], best[0]] = 100.0
    assert free_tour(solver, costs - 50).tolist() == best.tolist()


@pytest.mark.parametrize("reduction", [open_tour, free_tour])
def test_an_open_start_is_never_made_worse(solver, reduction):
    costs = random_costs(7) - 0.5
    start = min(every_tour(7), key=lambda path: path_cost(costs, path))
    assert path_cost(costs, reduction(solver, costs, start)) <= path_cost(costs, start)
