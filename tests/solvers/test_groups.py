from itertools import chain, permutations, product

import numpy as np
import pytest

from drivelike.solvers import groups
from drivelike.solvers.compiled import CompiledSolver


def cost(costs, start, path):
    nodes = [start, *path, 0]
    return costs[nodes[:-1], nodes[1:]].sum()


@pytest.mark.parametrize("seed", range(10))
def test_small_groups_get_the_cheapest_of_all_paths(seed):
    rng = np.random.default_rng(seed)
    costs, start = rng.normal(size=(12, 12)), seed % 2
    parts = np.split(2 + rng.permutation(10), np.sort(rng.choice(range(2, 9), 3, replace=False)))
    best = min(cost(costs, start, list(chain(*way))) for way in product(*map(permutations, parts)))
    assert cost(costs, start, groups.path_through(CompiledSolver(), costs, start, parts)) == pytest.approx(
        best
    )


@pytest.mark.parametrize("sizes", [(), (1,), (12,), (13,), (40, 2, 30), (3, 25, 25, 1)])
def test_groups_along_a_road_are_driven_along_it(sizes):
    nodes, rng = np.arange(1, 1 + sum(sizes)), np.random.default_rng(0)
    costs = abs(np.subtract.outer(*[np.append(0.0, nodes)] * 2))
    costs[1:, 0] = len(nodes) - nodes
    parts = [rng.permutation(own) for own in np.split(nodes, np.cumsum(sizes, dtype=int))[:-1]]
    assert groups.path_through(CompiledSolver(), costs, 0, parts).tolist() == nodes.tolist()
