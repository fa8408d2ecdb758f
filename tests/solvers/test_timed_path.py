from itertools import pairwise

import numpy as np
import pytest

from drivelike.solvers.timed_path import WARP_COST, TimedPath


def walked(problem, path):
    """The slow twin of the joined pieces: the warp at each place, and the path's price."""
    clock, warps, cost = 0.0, [0.0], 0.0
    for tail, head in pairwise(path):
        opens, closes = problem.windows[head]
        clock = max(clock + problem.service[tail] + problem.times[tail, head], opens)
        warps.append(max(clock - closes, 0.0))
        clock, cost = min(clock, closes), cost + problem.costs[tail, head]
    return warps, cost + WARP_COST * sum(warps)


@pytest.mark.parametrize("seed", range(20))
def test_the_search_counts_lateness_as_a_walk_does_and_never_makes_a_path_dearer(seed):
    rng, size = np.random.default_rng(seed), 25
    windows = rng.uniform(0, 1500, (size, 1)) + np.array([0, 200])
    problem = TimedPath(
        *rng.uniform(1, 200, (2, size, size)), rng.uniform(0, 60, size), windows, range(1, 24)
    )
    path = np.arange(size)
    before = walked(problem, path)[1]
    warps = problem._search(path, grace=np.zeros(size))
    assert (path[0], path[-1], sorted(path)) == (0, size - 1, list(range(size)))
    assert warps == pytest.approx(walked(problem, path)[0], abs=1e-5)
    assert walked(problem, path)[1] < before
