"""The default solver: iterated local search for the asymmetric TSP, compiled by Numba.

A move cuts the tour in up to three places, then swaps or reverses the two segments between the
cuts. Only moves that start with a cheap arc are tried, and only around nodes whose arcs changed.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from drivelike.arrays import Bools, Floats, Ints, Matrix, Tour
from drivelike.kernel import in_place, inlined, kernel
from drivelike.solvers.tours import Solution

BASE_KICKS = 50
"""Plus one for each node."""
NEIGHBOURS = 12
KICK_SPAN = 30
PATIENCE = 12
"""Failed kicks in a row, for every 20 nodes, after which the search moves on to a worse tour."""

_SWAP, _FLIP_FIRST, _FLIP_SECOND = 1, 2, 4
_NO_START = np.empty(0, dtype=np.int64)


@dataclass(frozen=True)
class CompiledSolver:
    seed: int = 0
    effort: float = 1.0

    def solve(self, costs: Matrix, start: Tour | None = None) -> Solution:
        first = _NO_START if start is None else np.array(start, dtype=np.int64)
        kicks = int(self.effort * (BASE_KICKS + len(costs)))
        tour = _search(np.array(costs, dtype=np.float64, order="C"), first, kicks, self.seed)
        return Solution(tour, optimal=len(costs) <= 2)


class _State(NamedTuple):
    costs: Matrix
    nearest_heads: Ints
    nearest_tails: Ints
    tour: Tour
    place: Ints
    beside: Ints
    """Each node's successor and predecessor. Unsigned, like all node tables, to spare index checks."""
    skew: Floats
    """Running sum along the tour of what each leg would cost more if driven backwards."""
    pending: Ints
    """A stack of nodes to look at again. Its last entry is its height."""
    is_pending: Bools
    scratch: Ints
    tolerance: float


@kernel
def _search(costs: Matrix, start: Tour, kicks: int, seed: int) -> Tour:
    size = len(costs)
    if size <= 2:
        return np.arange(size)
    np.random.seed(seed)  # noqa: NPY002  (Numba's own generator, not NumPy's global one)
    tolerance = _reduce(costs)
    best = (start if len(start) else _nearest_neighbour_tour(costs)).astype(np.uint32)
    heads, tails = _nearest(costs), _nearest(costs.T.copy())
    place, beside, skew = np.empty(size, np.int64), np.empty((size, 2), np.uint32), np.zeros(size + 1)
    pending, is_pending = np.zeros(size + 1, np.uint32), np.zeros(size, np.bool_)
    tour, scratch = best.copy(), np.empty(size, np.uint32)
    state = _State(costs, heads, tails, tour, place, beside, skew, pending, is_pending, scratch, tolerance)
    _iterate(state, best, best.copy(), kicks if size > 3 else 0)
    return np.roll(best.astype(np.int64), -best.argmin())


@in_place
def _iterate(state: _State, best: Tour, current: Tour, kicks: int) -> None:
    size = len(best)
    best_cost = _refresh(state)
    current_cost, failures = np.inf, 0
    for node in best:
        _revisit(state, node)
    for kick in range(kicks + 1):
        cost = _descend(state, _kick(state) if kick else best_cost, current_cost)
        if cost < best_cost - state.tolerance:
            best_cost = cost
            _copy(state.tour, best)
        failures = 0 if cost < current_cost - state.tolerance else failures + 1
        if cost <= current_cost + state.tolerance:
            current_cost = cost
            _copy(state.tour, current)
        elif failures * 20 > PATIENCE * size:
            current_cost, failures = cost, 0
            _copy(state.tour, current)
        else:
            _copy(current, state.tour)


@in_place
def _descend(state: _State, cost: float, known_optimum: float) -> float:
    """Most kicks are simply undone, so the search ends as soon as it is back at the known cost."""
    while state.pending[-1]:
        state.pending[-1] -= 1
        node = state.pending[state.pending[-1]]
        state.is_pending[node] = False
        if abs(cost - known_optimum) <= state.tolerance:
            continue
        before, first, second, how = _improving_move(state, node)
        if how:
            _rearrange(state, before, first, second, how)
            cost = _refresh(state)
    return cost


@inlined
def _improving_move(state: _State, a: int) -> tuple[int, int, int, int]:
    """A move that drops the arc out of `a`, as `_rearrange` takes it; of no kind if none gains.

    The tour reads a, a2 … b0, b, b2 … c, c2, and the move's first new arc is a → b.
    """
    costs, tolerance, size = state.costs, state.tolerance, len(state.tour)
    a2 = _after(state, a)
    for b in state.nearest_heads[a]:
        gain = costs[a, a2] - costs[a, b]
        if gain <= tolerance:
            break
        b0, b2, to_b = _before(state, b), _after(state, b), _steps(state, a, b)
        for c2 in state.nearest_heads[b0]:
            so_far, to_c = gain + costs[b0, b] - costs[b0, c2], _steps(state, a2, c2)
            if so_far <= tolerance:
                break
            c = _before(state, c2)
            if to_c >= to_b and so_far + costs[c, c2] - costs[c, a2] > tolerance:
                return a, to_b - 1, to_c - to_b + 1, _SWAP

        flipped = gain + costs[b, b2] - _flip_cost(state, a2, b)
        if flipped - costs[a2, b2] > tolerance:
            return a, to_b, 0, _FLIP_FIRST
        flipped_before = gain + costs[b0, b] - _flip_cost(state, a2, b0)
        for near in state.nearest_heads[a2]:
            if max(flipped, flipped_before) <= costs[a2, near]:
                break
            to_near, c = _steps(state, a2, near) + 1, _before(state, near)
            if to_near <= to_b:
                continue
            if flipped_before - costs[a2, near] + costs[c, near] - costs[c, b0] > tolerance:
                return a, to_b - 1, to_near - to_b, _SWAP | _FLIP_FIRST
            after = _after(state, near)
            closing = costs[near, after] - costs[b2, after] - _flip_cost(state, b2, near)
            if to_near < size and flipped - costs[a2, near] + closing > tolerance:
                return a, to_b, to_near - to_b, _FLIP_FIRST | _FLIP_SECOND

        for near in state.nearest_tails[a2]:
            so_far, to_near = gain + costs[b, b2] - costs[near, a2], _steps(state, a, near)
            if so_far <= tolerance:
                break
            if 1 < to_near <= to_b:
                c = _before(state, near)
                if so_far + costs[c, near] - costs[c, b2] - _flip_cost(state, near, b) > tolerance:
                    return a, to_near - 1, to_b - to_near + 1, _SWAP | _FLIP_SECOND

    for near in state.nearest_tails[a2]:
        gain, before = costs[a, a2] - costs[near, a2], _before(state, near)
        if gain <= tolerance:
            break
        if gain + costs[before, near] - costs[before, a] - _flip_cost(state, near, a) > tolerance:
            return before, _steps(state, before, a), 0, _FLIP_FIRST
    return a, 0, 0, 0


@in_place
def _kick(state: _State) -> float:
    """Reorder three neighbouring segments, which no single move undoes, or now and then turn round."""
    size, draw = len(state.tour), np.random.randint
    before, longest = state.tour[draw(size)], min(KICK_SPAN, size - 1) // 3
    for place in range(size):
        state.place[state.tour[place]] = place
    if draw(8) == 0:
        _rearrange(state, before, size - 1 - draw(size // 2), 0, _FLIP_FIRST)
    else:
        first, second, third = 1 + draw(longest), 1 + draw(longest), 1 + draw(longest)
        _rearrange(state, before, first, second + third, _SWAP)
        _rearrange(state, before, second, third, _SWAP)
    return _refresh(state)


@in_place
def _rearrange(state: _State, before: int, first: int, second: int, how: int) -> None:
    """Swap or flip the two segments, of these lengths, that follow the node `before`."""
    tour, old, size = state.tour, state.scratch, len(state.tour)
    start, length = state.place[before] + 1, first + second
    for step in range(length):
        old[step] = tour[_wrap(start + step, size)]
    _revisit(state, before)
    for end in (0, first - 1, min(first, length - 1), length - 1):
        _revisit(state, old[end])
    _revisit(state, tour[_wrap(start + length, size)])
    for step in range(length):
        source = _wrap(step + first, length) if how & _SWAP else step
        if source < first and how & _FLIP_FIRST:
            source = first - 1 - source
        elif source >= first and how & _FLIP_SECOND:
            source = first + length - 1 - source
        tour[_wrap(start + step, size)] = old[source]


@in_place
def _refresh(state: _State) -> float:
    """Bring `place` and `skew` up to date with the tour, and return its cost."""
    tour, cost, skew = state.tour, 0.0, 0.0
    for place in range(len(tour)):
        tail, head = tour[place], tour[_wrap(place + 1, len(tour))]
        state.place[tail] = place
        state.beside[tail, 0], state.beside[head, 1] = head, tail
        cost += state.costs[tail, head]
        skew += state.costs[head, tail] - state.costs[tail, head]
        state.skew[place + 1] = skew
    return cost


@inlined
def _flip_cost(state: _State, first: int, last: int) -> float:
    start, end = state.place[first], state.place[last]
    return float(state.skew[end] - state.skew[start] + (state.skew[-1] if end < start else 0.0))


@inlined
def _after(state: _State, node: int) -> int:
    return state.beside[node, 0]


@inlined
def _before(state: _State, node: int) -> int:
    return state.beside[node, 1]


@inlined
def _steps(state: _State, origin: int, target: int) -> int:
    steps = int(state.place[target] - state.place[origin])
    return steps + len(state.tour) if steps < 0 else steps


@inlined
def _wrap(place: int, size: int) -> int:
    return place - size if place >= size else place


@inlined
def _revisit(state: _State, node: int) -> None:
    if not state.is_pending[node]:
        state.is_pending[node] = True
        state.pending[state.pending[-1]] = node
        state.pending[-1] += 1


@inlined
def _copy(source: Tour, target: Tour) -> None:
    for place in range(len(source)):
        target[place] = source[place]


@kernel
def _reduce(costs: Matrix) -> float:
    """Shift each row and column to straddle zero, and return a gain too small to be real.

    No tour's rank changes, and an arc comes to look cheap only if it beats the next best choice.
    """
    size = len(costs)
    for sweep in range(6):
        for node in range(size):
            line = costs[:, node] if sweep % 2 else costs[node]
            line[node] = least = second = np.inf
            for other in range(size):
                least, second = min(least, line[other]), min(second, max(least, line[other]))
            for other in range(size):
                line[other] -= (least + second) / 2
            line[node] = 0.0
    return np.abs(costs).max() * size * 1e-13


@kernel
def _nearest(costs: Matrix) -> Ints:
    """Each row's cheapest columns, cheapest first, by insertion."""
    size = len(costs)
    width = min(NEIGHBOURS, size - 1)
    nearest = np.empty((size, width), np.uint32)
    for node in range(size):
        row, found = costs[node], 0
        for other in range(size):
            if other == node or (found == width and row[other] >= row[nearest[node, -1]]):
                continue
            found = min(found + 1, width)
            rank = found - 1
            while rank and row[nearest[node, rank - 1]] > row[other]:
                nearest[node, rank] = nearest[node, rank - 1]
                rank -= 1
            nearest[node, rank] = other
    return nearest


@kernel
def _nearest_neighbour_tour(costs: Matrix) -> Tour:
    tour = np.arange(len(costs))
    for place in range(1, len(tour)):
        row, nearest = costs[tour[place - 1]], place
        for other in range(place, len(tour)):
            if row[tour[other]] < row[tour[nearest]]:
                nearest = other
        tour[place], tour[nearest] = tour[nearest], tour[place]
    return tour
