"""Simulated annealing of a path with time windows, compiled by Numba.

A move reverses a piece of the path, or swaps two pieces that adjoin and perhaps reverses one. Its cost is
known in constant time, and only a move that may still pay is then timed.
"""

from typing import NamedTuple

import numpy as np

from drivelike.arrays import Floats, Ints, Matrix
from drivelike.kernel import in_place, inlined

NEIGHBOURS = 16
PATIENCE = 40
"""Temperatures in a row that may end late, once a punctual path is known."""
ON_TIME = 1e-4
"""Seconds of lateness that are only rounding."""


class Problem(NamedTuple):
    costs: Matrix
    legs: Matrix
    """Seconds from the start of one stop's service to the arrival at the next."""
    opens: Floats
    closes: Floats
    neighbours: Ints
    """For each node, the `NEIGHBOURS` that best go beside it."""
    low: int
    high: int
    """Only path[low:high] may change."""
    late_stop: float
    """If 0, the delay is "time warp": a late van is set back to the window's end, so one delay counts once.
    Otherwise the van stays late, and each late stop adds this many seconds to the delay."""


class State(NamedTuple):
    """A path, and by place in it the running figures that price a move."""

    path: Ints
    best: Ints
    place: Ints
    clock: Floats
    """When service starts."""
    delay: Floats
    """Up to and at this place."""
    skew: Floats
    """What the legs up to here would cost more if driven backwards."""
    leg_skew: Floats
    """The same in seconds."""
    busy: Floats
    """Seconds of driving and service up to here."""
    latest: Floats
    """The last arrival that adds no warp to `warp_ahead`."""
    warp_ahead: Floats
    """The least from this place on, however early the van comes."""
    trouble: Ints
    """The nodes that are late, or that lie beside a leg that the given order lacks."""
    random: Ints

    @classmethod
    def timed(cls, problem: Problem, path: Ints, seed: int = 0) -> State:
        path = path.astype(np.uint32)  # Unsigned, to spare index checks.
        clock, delay, skew, leg_skew, busy, latest, ahead = np.zeros((7, len(path)))
        place, random = np.zeros(len(path), np.int64), np.array([seed], np.uint64)
        state = cls(
            path, path.copy(), place, clock, delay, skew, leg_skew, busy, latest, ahead, place.copy(), random
        )
        _measure(problem, state)
        return state


class _Move(NamedTuple):
    """Swap path[start:cut] with path[cut:end], each perhaps reversed. The first may be empty."""

    start: int
    cut: int
    end: int
    flip_first: bool
    flip_second: bool


@in_place
def anneal(
    problem: Problem, state: State, heats: Floats, rate: float, growth: float, hasty: bool
) -> tuple[float, float]:
    """Try one move for each node at each of these temperatures, and keep the best path in `state.best`.

    The best is the least delayed, and then the cheapest. A second's delay costs `rate`, which is multiplied
    by `growth` after each temperature that ends delayed, and otherwise divided. If `hasty`, any punctual path
    ends the search.

    Returns:
        The best path's delay, and the rate to go on with.
    """
    path, size = state.path, problem.high - problem.low
    _exchange(path, state.best)
    least_cost, least_delay = _measure(problem, state), state.delay[-1]
    _exchange(path, state.best)
    cost, astray = _measure(problem, state), 0
    for heat in heats:
        if hasty and not least_delay:
            break
        troubles = _list_trouble(problem, state)
        for attempt in range(size):
            bits = _draw(state)
            if attempt & 1 and troubles:
                pivot = state.place[state.trouble[_below(bits, troubles)]]
            else:
                pivot = problem.low + _below(bits, size)
            move = _propose(problem, state, pivot)
            if not problem.low <= move.start <= move.cut < move.end <= problem.high:
                continue
            change = _change(problem.costs, state.skew, path, move)
            allowed = state.delay[-1] + (heat * _LUCK[bits >> 32 & 1023] - change) / rate
            if not _is_within(problem, state, move, allowed):
                continue
            _make(path, move)
            _retime(problem, state, move.start, move.end)
            cost, delay = cost + change, state.delay[-1]
            if delay < least_delay - ON_TIME or (delay <= least_delay and cost < least_cost - ON_TIME):
                least_cost, least_delay = cost, delay
                _copy(path, state.best)
        rate = rate * growth if state.delay[-1] else rate / growth
        astray = astray + 1 if state.delay[-1] and not least_delay else 0
        if astray > PATIENCE:  # On a full day, a path that stays late seldom finds its way back.
            _copy(state.best, path)
            cost, astray = _measure(problem, state), 0
    return least_delay, rate


_LUCK = -np.log((np.arange(1024) + 0.5) / 1024)
"""Exponential quantiles: how many times the temperature a move may cost."""


@inlined
def _propose(problem: Problem, state: State, pivot: int) -> _Move:
    """A random move that puts the pivot beside another node, most often a neighbour. It may be void."""
    path, size, bits, more = state.path, len(state.path), _draw(state), _draw(state)
    if bits & 7:
        other = state.place[problem.neighbours[path[pivot], (bits >> 3 & 15) >> (bits >> 7 & 1)]]
    else:
        reach = 1 + (_below(more, size) >> (bits >> 3 & 3))
        other = min(max(pivot + reach if bits >> 5 & 1 else pivot - reach, 0), size - 1)
    # Each of the two is cut from what follows it, or else from what precedes it.
    after, other_after, kind = bits >> 8 & 1, bits >> 9 & 1, bits >> 10 & 7
    own, gap, flip = pivot + after, other + other_after, after == other_after
    if flip and kind < 2:
        return _Move(min(own, gap), min(own, gap), max(own, gap), False, True)
    if kind < 5:
        length = 1 + ((bits >> 13 & 7) >> (bits >> 16 & 3))
        far = own - length if after else own + length
    else:  # The piece's other end also comes beside a neighbour.
        left = path[min(max(gap - 1 + other_after, 0), size - 1)]
        far = state.place[problem.neighbours[left, (bits >> 13 & 15) >> (bits >> 17 & 1)]] + 1 - after
    start, cut, end = min(own, far, gap), max(min(own, far), min(max(own, far), gap)), max(own, far, gap)
    return _Move(start, cut, end if start < cut else cut, flip and gap == end, flip and gap != end)


@inlined
def _change(costs: Matrix, skew: Floats, path: Ints, move: _Move) -> float:
    start, cut, end, flip_first, flip_second = move
    before, after, head, tail = path[start - 1], path[end], path[cut], path[end - 1]
    change = -costs[path[cut - 1], head] - costs[tail, after]
    if flip_second:
        head, tail, change = tail, head, change + skew[end - 1] - skew[cut]
    change += costs[before, head]
    if start == cut:
        return change + costs[tail, after]
    first, last = path[start], path[cut - 1]
    change -= costs[before, first]
    if flip_first:
        first, last, change = last, first, change + skew[cut - 1] - skew[start]
    return change + costs[tail, first] + costs[last, after]


@inlined
def _is_within(problem: Problem, state: State, move: _Move, allowed: float) -> bool:
    """Whether the path's delay would be at most `allowed` after the move."""
    path, (start, cut, end, flip_first, flip_second) = state.path, move
    allowed -= state.delay[start - 1] + (0.0 if problem.late_stop else state.warp_ahead[end])
    if allowed < 0:
        return False
    node, clock = path[start - 1], state.clock[start - 1]
    soonest = (
        clock + state.busy[end] - state.busy[start - 1] + _change(problem.legs, state.leg_skew, path, move)
    )
    if not problem.late_stop and soonest - state.latest[end] > allowed:
        return False
    for low, high, flip in ((cut, end, flip_second), (start, cut, flip_first)):
        for place in range(low, high):
            following = path[low + high - 1 - place if flip else place]
            clock, delay = _visit(problem, node, following, clock)
            node, allowed = following, allowed - delay
            if allowed < 0:
                return False
    if not problem.late_stop:
        return clock + problem.legs[node, path[end]] - state.latest[end] <= allowed
    for place in range(end, len(path)):
        clock, delay = _visit(problem, node, path[place], clock)
        node, allowed = path[place], allowed - delay
        as_before = state.delay[-1] - state.delay[place]
        if allowed < (as_before if clock >= state.clock[place] else 0.0):
            return False
        if clock <= state.clock[place] and as_before <= allowed:
            break
    return True


@inlined
def _visit(problem: Problem, tail: int, head: int, clock: float) -> tuple[float, float]:
    """When service starts at `head` if it started at `tail` at `clock`, and the delay that this adds."""
    clock = max(clock + problem.legs[tail, head], problem.opens[head])
    late = clock - problem.closes[head]
    if late <= ON_TIME:
        return clock, 0.0
    return (clock, late + problem.late_stop) if problem.late_stop else (problem.closes[head], late)


@in_place
def _measure(problem: Problem, state: State) -> float:
    """Time the whole path, and return its cost."""
    path, cost = state.path, 0.0
    state.latest[-1] = problem.closes[path[-1]]
    _retime(problem, state, 1, len(path) - 1)
    for place in range(1, len(path)):
        cost += problem.costs[path[place - 1], path[place]]
    return cost


@inlined
def _retime(problem: Problem, state: State, start: int, end: int) -> None:
    """Renew the running figures after path[start:end] has changed."""
    path, costs = state.path, problem.costs
    clock, delay, skew = state.clock[start - 1], state.delay[start - 1], state.skew[start - 1]
    busy, leg_skew = state.busy[start - 1], state.leg_skew[start - 1]
    for place in range(start, len(path)):
        tail, head = path[place - 1], path[place]
        busy, leg_skew = (
            busy + problem.legs[tail, head],
            leg_skew + (problem.legs[head, tail] - problem.legs[tail, head]),
        )
        state.busy[place], state.leg_skew[place] = busy, leg_skew
        clock, added = _visit(problem, tail, head, clock)
        delay, skew = delay + added, skew + (costs[head, tail] - costs[tail, head])
        state.place[head], state.clock[place], state.delay[place], state.skew[place] = (
            place,
            clock,
            delay,
            skew,
        )
    latest, warp = state.latest[end], state.warp_ahead[end]
    for place in range(end - 1, 0, -1):
        node = path[place]
        latest -= problem.legs[node, path[place + 1]]
        warp += max(problem.opens[node] - latest, 0.0)
        latest = min(max(latest, problem.opens[node]), problem.closes[node])
        if place < start and latest == state.latest[place] and warp == state.warp_ahead[place]:
            break
        state.latest[place], state.warp_ahead[place] = latest, warp


@inlined
def _list_trouble(problem: Problem, state: State) -> int:
    path, count = state.path, 0
    for place in range(problem.low, problem.high):
        node = np.int64(path[place])
        is_seam = abs(node - path[place - 1]) != 1 or abs(node - path[place + 1]) != 1
        if is_seam or state.delay[place] > state.delay[place - 1]:
            state.trouble[count], count = node, count + 1
    return count


@inlined
def _make(path: Ints, move: _Move) -> None:
    if not move.flip_first:
        _reverse(path, move.start, move.cut)
    if not move.flip_second:
        _reverse(path, move.cut, move.end)
    _reverse(path, move.start, move.end)


@inlined
def _reverse(path: Ints, start: int, end: int) -> None:
    for step in range((end - start) // 2):
        path[start + step], path[end - 1 - step] = path[end - 1 - step], path[start + step]


@inlined
def _copy(source: Ints, target: Ints) -> None:
    for place in range(len(source)):
        target[place] = source[place]


@inlined
def _exchange(one: Ints, other: Ints) -> None:
    for place in range(len(one)):
        one[place], other[place] = other[place], one[place]


@inlined
def _draw(state: State) -> int:
    """63 random bits, by SplitMix64. Numba's own generator takes longer than most moves do."""
    state.random[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = state.random[0]
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return np.int64((bits ^ bits >> np.uint64(31)) >> np.uint64(1))  # type: ignore[return-value]


@inlined
def _below(bits: int, limit: int) -> int:
    return (bits & 0xFFFFFFFF) * limit >> 32
