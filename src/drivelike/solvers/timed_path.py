"""The search for a cheap path that keeps time windows.

It nudges the given order, which is enough on most days. If not, it looks for any punctual path with only the
drive time in mind, and sacrifices windows if it finds none. Last it polishes the cost. Each step is simulated
annealing, and its effort is counted in moves, so the search is repeatable.
"""

from dataclasses import dataclass
from math import ceil, inf
from time import monotonic
from typing import NamedTuple

import numpy as np

from drivelike.arrays import Floats, Ints, Matrix
from drivelike.solvers.annealing import NEIGHBOURS, Problem, State, anneal


class _Cooling(NamedTuple):
    sweeps: int
    """How many moves to try for each node."""
    first_heat: float
    last_heat: float
    """In costs of a leg to a near neighbour."""
    first_rate: float
    last_rate: float
    """What a second's delay costs. Only a search that is never punctual reaches the last."""


_NUDGES = _Cooling(200, 0.5, 0.1, 1.0, 1e3), _Cooling(1000, 3.0, 0.2, 3.0, 1e3)
_RUSH = _Cooling(4000, 5.0, 0.4, 2.5, 30.0)
_SACRIFICE = _Cooling(1000, 1.5, 0.15, 0.007, 0.04)
_SACRIFICES = 7
_TRIM = _Cooling(1000, 3.0, 0.1, 0.3, 3.0)
"""For the minutes of lateness, which a sacrifice hardly feels."""
_POLISH = _Cooling(100, 1.5, 0.1, 30.0, 1e50)
"""Its sweeps are for each leg that differs from the given order's."""
_LATE_STOP = 1e5
"""One more late stop is as bad as this many seconds of lateness."""
_SHORTEST_STRETCH = 25
_SWEEPS_PER_NODE = 8
"""For a stretch, by its length."""
_SWEEPS_PER_WINDOW = 800
"""The squeeze's whole effort."""
_NEARLY = 0.02
"""A delay of this share of the drive time gets the squeeze's whole effort, and twice that gets half."""
_MOST_MOVES, _MOST_SQUEEZE = 2_500_000, 15_000_000
"""In one run, and in a whole squeeze. They keep long routes to seconds."""
_MOVES_PER_LOOK = 100_000
"""Between two looks at the clock."""
_FAR, _NEVER = 3600.0, 1e8


@dataclass(frozen=True, eq=False)
class TimedPath:
    """A path from the first node, which it leaves at time 0, to the last."""

    costs: Matrix
    """In seconds, or their like. They are least along the given order, which is that of the nodes."""
    times: Matrix
    service: Floats
    windows: Floats
    movable: range
    """The places in the path that may change."""

    def most_punctual(self, fallback: Ints | None = None, deadline: float = inf) -> Ints:
        """The path with the fewest late stops, then with little lateness, and then with the least cost.

        Args:
            fallback: A path that is thought to be punctual, to go on from if a nudge is not enough.
            deadline: On the clock of `time.monotonic`. Past it, each step that is left takes a moment.
        """
        path: Ints = np.arange(len(self.times))
        if len(self.movable) < 2:
            return path
        search, cheap = _Search(np.random.default_rng(0), deadline), self._problem(self.costs)
        for cooling in _NUDGES:
            path, delay = search.anneal(cheap, path, cooling)
            if not delay:
                break
        else:
            quick = self._problem(self.times)
            path, _ = search.anneal(quick, path if fallback is None else fallback, _RUSH, hasty=True)
            path, delay = search.squeeze(quick, path)
            if delay:
                path, closes = search.sacrifice(quick, path)
                cheap = cheap._replace(closes=closes)
        new_legs = int(np.count_nonzero(np.diff(path) != 1))
        return search.anneal(cheap, path, _POLISH._replace(sweeps=_POLISH.sweeps * new_legs))[0]

    def _problem(self, costs: Matrix) -> Problem:
        closes = self.windows[:, 1].clip(0.0, _NEVER)
        opens, legs = self.windows[:, 0].clip(0.0, closes), self.times + self.service[:, None]
        waits, warps = (opens - closes[:, None] - legs).clip(0.0), (opens[:, None] + legs - closes).clip(0.0)
        apart = costs + 0.2 * waits + warps  # Two stops whose windows are far apart are no neighbours.
        apart[:, 0] = apart[-1] = inf
        apart = np.minimum(apart, apart.T)
        np.fill_diagonal(apart, inf)
        nearest = apart.argsort(axis=1, kind="stable")[:, np.arange(NEIGHBOURS) % (len(costs) - 1)]
        neighbours = nearest.astype(np.uint32, order="C")
        return Problem(costs, legs, opens, closes, neighbours, self.movable.start, self.movable.stop, 0.0)


@dataclass(frozen=True)
class _Search:
    random: np.random.Generator
    deadline: float

    def squeeze(self, problem: Problem, path: Ints) -> tuple[Ints, float]:
        """Order random stretches around late stops afresh, until the path is punctual or looks hopeless.

        One long annealing would nearly always settle on the same way round, right or wrong.
        """
        random, size = self.random, problem.high - problem.low
        windows = max(int(np.count_nonzero(problem.closes < _NEVER)), min(_SHORTEST_STRETCH, size))
        budget, moves = min(_SWEEPS_PER_WINDOW * windows * size, _MOST_SQUEEZE), 0
        while delay := (delays := State.timed(problem, path).delay)[-1]:
            nearly = _NEARLY * problem.costs[path[:-1], path[1:]].sum()
            if moves > budget * min(nearly / delay, 1.0) or monotonic() >= self.deadline:
                break
            length = min(int(_spread(random, _SHORTEST_STRETCH, 1.2 * size)), size)
            late = np.searchsorted(delays, random.uniform(0, delay))
            low = int(np.clip(late - length * random.uniform(0.4, 0.9), problem.low, problem.high - length))
            stretch, start = random.permutation(path[low : low + length]), path.copy()
            start[low : low + length] = stretch[problem.closes[stretch].argsort(kind="stable")]
            heat, rate = _spread(random, 1.0, 3.0), _spread(random, 0.5, 10.0)
            cooling = _Cooling(_SWEEPS_PER_NODE * length, heat, heat / 10, rate, 30 * rate)
            found, left = self.anneal(
                problem._replace(low=low, high=low + length), start, cooling, hasty=True
            )
            path, moves = found if left <= delay else path, moves + cooling.sweeps * length
        return path, delay

    def sacrifice(self, problem: Problem, path: Ints) -> tuple[Ints, Floats]:
        """A path with few late stops, and the ends of the windows, put off as far as it needs."""
        problem, closes = problem._replace(late_stop=_LATE_STOP), problem.closes.copy()
        for _ in range(min(_SACRIFICES, 1 + _MOST_MOVES // (_SACRIFICE.sweeps * len(path)))):
            path, _ = self.anneal(problem, path, _SACRIFICE)
            if monotonic() >= self.deadline:
                break
        path, _ = self.anneal(problem, path, _TRIM)
        closes[path] = np.maximum(closes[path], State.timed(problem, path).clock)
        return path, closes

    def anneal(
        self, problem: Problem, path: Ints, cooling: _Cooling, hasty: bool = False
    ) -> tuple[Ints, float]:
        """The best path that one run meets, the start included, and its delay."""
        size = problem.high - problem.low
        moves = _MOST_MOVES if monotonic() < self.deadline else _MOVES_PER_LOOK
        sweeps = max(min(cooling.sweeps, moves // size), 1)
        heats = _near_leg(problem) * np.geomspace(cooling.first_heat, cooling.last_heat, sweeps)
        rate, growth = cooling.first_rate, (cooling.last_rate / cooling.first_rate) ** (1 / sweeps)
        state = State.timed(problem, path, int(self.random.integers(2**63)))
        for part in np.array_split(heats, ceil(sweeps * size / _MOVES_PER_LOOK)):
            delay, rate = anneal(problem, state, part, rate, growth, hasty)
            if (hasty and not delay) or monotonic() >= self.deadline:
                break
        return state.best.astype(np.int64), delay


def _near_leg(problem: Problem) -> float:
    """The mean cost of a leg to a near neighbour. A leg that is priced to be avoided does not sway it."""
    nodes, near = np.arange(1, len(problem.costs) - 1)[:, None], problem.neighbours[1:-1, :4]
    costs = np.minimum(problem.costs[nodes, near], problem.costs[near, nodes])
    return float(costs.clip(max=_FAR).mean()) + 1.0


def _spread(random: np.random.Generator, low: float, high: float) -> float:
    """A draw that is even on a log scale."""
    return low * (high / low) ** random.random()
