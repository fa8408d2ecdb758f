"""Local search for a cheap path that keeps time windows.

Each move is priced in constant time by joining summaries of the path's pieces, with lateness as
"time warp": a late van is set back to the window's end, so one delay counts once.
"""

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from drivelike.arrays import Floats, Ints, Matrix
from drivelike.kernel import inlined, kernel

LONGEST_SHIFT = 8
"""Stops that move together."""
REACH = 250
"""How many places from the trouble a move may start or end."""
GRACES = (300.0, 900.0, 2700.0, 8100.0)
"""Seconds of lateness to try for the windows that must be missed."""
WARP_COST = 1e4
_NEVER = 1e8
_NOISE = 1e-2
_Span: TypeAlias = tuple[int, int, int]
"""The lowest place that may change, the pivot, and the end of those that may."""


@dataclass(frozen=True, eq=False)
class TimedPath:
    costs: Matrix
    times: Matrix
    service: Floats
    windows: Floats
    movable: range
    """The places in the path that may change. The path leaves its first node at time 0."""

    def most_punctual(self, start: Ints) -> Ints:
        """Where windows conflict, those missed by most give way, and are then missed by little."""
        path, grace = start.copy(), np.zeros(len(start))
        while late := np.count_nonzero(warps := self._search(path, grace)):
            # A share at a time, or a hopeless day would take one search for each stop.
            grace[path[np.argsort(-warps)[: 1 + late // 4]]] = np.inf
        for seconds in GRACES if grace.any() else ():
            if not self._search(sooner := path.copy(), grace.clip(max=seconds)).any():
                return sooner
        return path

    def _search(self, path: Ints, grace: Floats) -> Floats:
        closes = (self.windows[:, 1] + grace).clip(0.0, _NEVER)
        closes[path[0]] = 0.0
        windows = np.stack((self.windows[:, 0].clip(0.0, closes), closes), axis=1)
        problem = _Problem(self.costs, self.times, self.service, windows)
        return _descend(problem, path, self.movable.start, self.movable.stop).round(6)


class _Problem(NamedTuple):
    costs: Matrix
    times: Matrix
    service: Floats
    windows: Floats


class _Piece(NamedTuple):
    first: int
    last: int
    cost: float
    duration: float
    warp: float
    earliest: float
    latest: float
    """The span of starting times that give the least duration and warp."""


class _Move(NamedTuple):
    """Swap path[start:cut] with path[cut:end], each perhaps flipped."""

    price: float
    start: int
    cut: int
    end: int
    flip_first: bool
    flip_second: bool


@kernel
def _descend(problem: _Problem, path: Ints, low: int, high: int) -> Floats:
    """Improve the path in place, and return the warp left at each place."""
    size = len(path)
    settled = np.zeros(size, np.bool_)
    while True:
        heads, tails = [_single(problem, path[0])], [_single(problem, path[-1])]
        for place in range(1, size):
            heads.append(_join(problem, heads[-1], _single(problem, path[place])))
            tails.append(_join(problem, _single(problem, path[size - 1 - place]), tails[-1]))
        tails.reverse()
        warps = np.zeros(size)
        for place in range(1, size):
            warps[place] = heads[place].warp - heads[place - 1].warp

        # Late stops come first; then the seams that earlier moves left, to tidy them.
        pivot = 0
        for place in range(size - 2, 0, -1):
            seam = abs(path[place] - path[place - 1]) != 1 and warps[pivot] <= 0
            if not settled[path[place]] and (warps[place] > 0 or seam):
                pivot = place
        if not pivot:
            return warps
        span = max(low, pivot - REACH), min(pivot, high - 1), min(high, pivot + REACH)
        move = _best_move(problem, path, heads, tails, span, True)
        if _price(heads[-1]) - move.price < WARP_COST * warps[pivot] / 2:  # Too little, so look at all.
            move = _best_move(problem, path, heads, tails, span, False)
        if move.start:
            first, second = path[move.start : move.cut], path[move.cut : move.end]
            first, second = first[:: -1 if move.flip_first else 1], second[:: -1 if move.flip_second else 1]
            path[move.start : move.end] = np.concatenate((second, first))
            settled[path[move.start : move.end]] &= warps[pivot] <= 0
        else:
            settled[path[pivot]] = True


@kernel
def _best_move(
    problem: _Problem, path: Ints, heads: list[_Piece], tails: list[_Piece], span: _Span, at_pivot: bool
) -> _Move:
    """The best reversal, or swap of two neighbouring pieces of which one is short, that spans the pivot.

    It starts at 0 if none gains. With `at_pivot`, only the few moves that cut beside the pivot are tried.
    """
    low, pivot, high = span
    best = _Move(_price(heads[-1]) - _NOISE, 0, 0, 0, False, False)
    for start in range(low, pivot + 1):
        first = first_flipped = _single(problem, path[start])
        last_cut = pivot + 1 if at_pivot and start < pivot else high
        for cut in range(start + 1, last_cut + 1):
            if cut > start + 1:
                first, first_flipped = _grow(problem, first, first_flipped, path[cut - 1])
            if cut >= pivot:
                price = _price(_join(problem, _join(problem, heads[start - 1], first_flipped), tails[cut]))
                if price < best.price:
                    best = _Move(price, start, cut, cut, True, False)

            short_first = cut - start <= (LONGEST_SHIFT if cut >= pivot else 2)
            last_end = last_cut if cut < pivot else high
            longest = LONGEST_SHIFT if cut <= pivot + 1 else 1
            limit = last_end if short_first else min(last_end, cut + longest)
            if limit < max(pivot, cut + 1):
                continue
            second = second_flipped = _single(problem, path[cut])
            for end in range(cut + 1, limit + 1):
                if end > cut + 1:
                    second, second_flipped = _grow(problem, second, second_flipped, path[end - 1])
                for flip in range(2 if end >= pivot else 0):
                    flip_first, flip_second = flip and short_first, flip and not short_first
                    front = _join(problem, heads[start - 1], second_flipped if flip_second else second)
                    back = _join(problem, first_flipped if flip_first else first, tails[end])
                    price = _price(_join(problem, front, back))
                    if price < best.price:
                        best = _Move(price, start, cut, end, bool(flip_first), bool(flip_second))
    return best


@inlined
def _single(problem: _Problem, node: int) -> _Piece:
    windows = problem.windows
    return _Piece(node, node, 0.0, problem.service[node], 0.0, windows[node, 0], windows[node, 1])


@inlined
def _grow(problem: _Problem, piece: _Piece, flipped: _Piece, node: int) -> tuple[_Piece, _Piece]:
    added = _single(problem, node)
    return _join(problem, piece, added), _join(problem, added, flipped)


@inlined
def _join(problem: _Problem, front: _Piece, back: _Piece) -> _Piece:
    leg = problem.times[front.last, back.first]
    shift = front.duration - front.warp + leg
    wait = max(back.earliest - shift - front.latest, 0.0)
    warp = max(front.earliest + shift - back.latest, 0.0)
    cost = front.cost + problem.costs[front.last, back.first] + back.cost
    duration = front.duration + leg + wait + back.duration
    earliest = max(back.earliest - shift, front.earliest) - wait
    latest = min(back.latest - shift, front.latest) + warp
    return _Piece(front.first, back.last, cost, duration, front.warp + warp + back.warp, earliest, latest)


@inlined
def _price(piece: _Piece) -> float:
    return piece.cost + WARP_COST * piece.warp
