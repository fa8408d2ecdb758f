"""The tour that takes groups of nodes one at a time, in a given order.

Each small group is crossed from each of its gates to each other, and a dynamic programme picks the
gates. That finds the far-reaching changes that a local search over the whole tour is slow to find.
"""

import numpy as np

from drivelike.domain.arrays import Floats, Ints, Matrix, Tour
from drivelike.domain.kernel import in_place, kernel

GATES = 8
"""How many of a group's nodes may be its way in or out."""
LARGEST_GROUP = 60
"""Beyond this, a search over the whole tour is quicker."""
LONGEST_SHIFT = 3


def chained_tour(costs: Matrix, turns: Ints) -> Tour:
    """`turns` numbers each node's group in visiting order. Group 0 is node 0 alone."""
    starts = np.concatenate(([0], np.cumsum(np.bincount(turns))))
    return _link(costs, starts, *_cross_groups(costs, np.argsort(turns, kind="stable"), starts))


@kernel
def _link(costs: Matrix, starts: Ints, paths: Ints, crossings: Floats) -> Tour:
    groups = len(crossings)
    widths = np.minimum(starts[1:] - starts[:-1], GATES)
    arriving, leaving = np.full((groups + 1, GATES), np.inf), np.full((groups + 1, GATES), np.inf)
    came_from, entered_by = np.zeros((groups + 1, GATES), np.int64), np.zeros((groups + 1, GATES), np.int64)
    leaving[0, 0] = 0.0
    for turn in range(1, groups + 1):
        previous, group = turn - 1, turn % groups
        for way_in in range(widths[group]):
            head = paths[way_in, (way_in + 1) % widths[group], starts[group]]
            for way_out in range(widths[previous]):
                tail = paths[way_out, (way_out + 1) % widths[previous], starts[previous]]
                cost = leaving[previous, way_out] + costs[tail, head]
                if cost < arriving[turn, way_in]:
                    arriving[turn, way_in], came_from[turn, way_in] = cost, way_out
            for way_out in range(widths[group]):
                cost = arriving[turn, way_in] + crossings[group, way_in, way_out]
                if cost < leaving[turn, way_out]:
                    leaving[turn, way_out], entered_by[turn, way_out] = cost, way_in
    tour, way_out = np.zeros(len(costs), np.int64), came_from[groups, 0]
    for group in range(groups - 1, 0, -1):
        way_in = entered_by[group, way_out]
        for place in range(starts[group], starts[group + 1]):
            tour[place] = paths[way_in, way_out, place]
        way_out = came_from[group, way_in]
    return tour


@kernel
def _cross_groups(costs: Matrix, members: Ints, starts: Ints) -> tuple[Ints, Floats]:
    """paths[a, b] holds every group's nodes from its gate a to its gate b, at a cost of crossings[:, a, b]."""
    paths = np.zeros((GATES, GATES, len(costs)), np.int64)
    crossings = np.full((len(starts) - 1, GATES, GATES), np.inf)
    for group in range(len(starts) - 1):
        own = slice(starts[group], starts[group + 1])
        nodes = _spread_out(costs, members[own])
        size = len(nodes)
        local, path = np.empty((size, size)), np.zeros(size, np.int64)
        for tail in range(size):
            for head in range(size):
                local[tail, head] = costs[nodes[tail], nodes[head]]
        for way_in in range(min(size, GATES)):
            for way_out in range(min(size, GATES)):
                if way_in != way_out or size == 1:
                    _insert(local, path, way_in, way_out)
                    while _shift(local, path) or _reverse(local, path):
                        pass
                    crossings[group, way_in, way_out] = 0.0
                    for place in range(size):
                        paths[way_in, way_out, starts[group] + place] = nodes[path[place]]
                        if place:
                            crossings[group, way_in, way_out] += local[path[place - 1], path[place]]
    return paths, crossings


@kernel
def _spread_out(costs: Matrix, members: Ints) -> Ints:
    """Each node is the farthest from those before it: good gates, and a good order for insertion."""
    nodes, nearest = members.copy(), np.full(len(members), np.inf)
    for place in range(len(nodes) - 1):
        latest, farthest = nodes[max(place - 1, 0)], place
        for other in range(place, len(nodes)):
            apart = costs[latest, nodes[other]] + costs[nodes[other], latest]
            nearest[other] = apart if place <= 1 else min(nearest[other], apart)
            if nearest[other] > nearest[farthest]:
                farthest = other
        nodes[place], nodes[farthest] = nodes[farthest], nodes[place]
        nearest[farthest] = nearest[place]
    return nodes


@in_place
def _insert(costs: Matrix, path: Ints, first: int, last: int) -> None:
    path[0], path[min(1, len(path) - 1)], length = first, last, 2
    for node in range(len(path)):
        if node not in (first, last):
            best, choice = np.inf, 1
            for place in range(1, length):
                tail, head = path[place - 1], path[place]
                extra = costs[tail, node] + costs[node, head] - costs[tail, head]
                if extra < best:
                    best, choice = extra, place
            for place in range(length, choice, -1):
                path[place] = path[place - 1]
            path[choice] = node
            length += 1


@in_place
def _shift(costs: Matrix, path: Ints) -> bool:
    """Move short runs of nodes to wherever they cost less."""
    moved = False
    for start in range(1, len(path) - 1):
        for end in range(start + 1, min(start + LONGEST_SHIFT, len(path) - 1) + 1):
            before, first, last, after = path[start - 1], path[start], path[end - 1], path[end]
            saved = (costs[before, first] + costs[last, after] - costs[before, after]) * (1 - 1e-9) - 1e-6
            for place in range(1, len(path)):
                tail, head = path[place - 1], path[place]
                if (
                    costs[tail, first] + costs[last, head] - costs[tail, head] < saved
                    and not start <= place <= end
                ):
                    low, cut, high = (place, start, end) if place < start else (start, end, place)
                    _flip(path, low, cut)
                    _flip(path, cut, high)
                    _flip(path, low, high)
                    moved = True
                    break
    return moved


@in_place
def _reverse(costs: Matrix, path: Ints) -> bool:
    for start in range(1, len(path) - 2):
        before, first, skew = path[start - 1], path[start], 0.0
        for end in range(start + 2, len(path)):
            last, after = path[end - 1], path[end]
            skew += costs[last, path[end - 2]] - costs[path[end - 2], last]
            if (
                costs[before, last] + costs[first, after] + skew
                < costs[before, first] + costs[last, after] - 1e-6
            ):
                _flip(path, start, end)
                return True
    return False


@in_place
def _flip(path: Ints, start: int, end: int) -> None:
    for step in range((end - start) // 2):
        path[start + step], path[end - 1 - step] = path[end - 1 - step], path[start + step]
