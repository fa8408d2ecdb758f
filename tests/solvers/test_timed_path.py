from itertools import pairwise, permutations

import numpy as np
import pytest

from drivelike.solvers.annealing import State, anneal
from drivelike.solvers.timed_path import TimedPath


def random_path(seed, size, width):
    rng = np.random.default_rng(seed)
    windows = rng.uniform(0, 100 * size, (size, 1)) + np.array([0, width])
    windows[-1] = -np.inf, np.inf
    costs, times = rng.uniform(1, 200, (2, size, size))
    return TimedPath(costs, times, rng.uniform(0, 60, size), windows, range(1, size - 1))


def walked(timed, path, warps=False):
    """The slow twin of the kernel's running figures: the lateness at each place, and the path's cost."""
    clock, lateness, cost = 0.0, [0.0], 0.0
    for tail, head in pairwise(path):
        opens, closes = timed.windows[head]
        clock = max(clock + timed.service[tail] + timed.times[tail, head], opens)
        lateness.append(max(clock - closes, 0.0))
        clock, cost = min(clock, closes) if warps else clock, cost + timed.costs[tail, head]
    return np.array(lateness), cost


@pytest.mark.parametrize("late_stop", [0.0, 500.0])
@pytest.mark.parametrize("seed", range(10))
def test_without_heat_no_move_raises_the_price_that_a_walk_finds(seed, late_stop):
    timed, rate = random_path(seed, 25, 300), 0.5
    problem = timed._problem(timed.costs)._replace(late_stop=late_stop, low=3, high=22)
    state, prices = State.timed(problem, np.arange(25), seed), []
    for _ in range(100):
        lateness, cost = walked(timed, state.path, warps=not late_stop)
        delays = np.cumsum(lateness + late_stop * (lateness > 0))
        assert state.delay == pytest.approx(delays)
        prices.append(cost + rate * delays[-1])
        anneal(problem, state, np.zeros(1), rate, 1.0, False)
    assert (np.diff(prices) < 1e-6).all()
    assert prices[-1] < prices[0]
    assert [*state.path[:3], *sorted(state.path[3:22]), *state.path[22:]] == list(range(25))


@pytest.mark.parametrize("width", [100, 300, 600])
@pytest.mark.parametrize("seed", range(10))
def test_on_few_stops_no_order_has_fewer_late_or_is_punctual_for_less(seed, width):
    timed = random_path(seed, 8, width)

    def rank(path):
        lateness, cost = walked(timed, path)
        return np.count_nonzero(lateness), 0.0 if lateness.any() else cost

    best = min(rank([0, *inner, 7]) for inner in permutations(range(1, 7)))
    assert rank(timed.most_punctual()) == pytest.approx(best)


def test_the_search_is_repeatable():
    timed = random_path(0, 40, 300)
    assert timed.most_punctual().tolist() == timed.most_punctual().tolist()


def test_past_the_deadline_few_moves_are_tried_and_the_path_is_whole(monkeypatch):
    timed, moves = random_path(0, 200, 300), []

    def counted(problem, state, heats, *rest):
        moves.append(len(heats) * (problem.high - problem.low))
        return anneal(problem, state, heats, *rest)

    monkeypatch.setattr("drivelike.solvers.timed_path.anneal", counted)
    path = timed.most_punctual(deadline=0.0)
    assert [path[0], *sorted(path[1:-1]), path[-1]] == list(range(200))
    assert sum(moves) < 10**6
    assert np.count_nonzero(walked(timed, path)[0]) < np.count_nonzero(walked(timed, range(200))[0])
