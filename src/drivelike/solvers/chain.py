"""Tours that take groups of nodes one at a time, in a given order.

Each group's crossings, from gate to gate, are worked out once. Any order of the groups then costs
one short dynamic programme, so hundreds of orders can be compared stop by stop.
"""

from dataclasses import dataclass

import numpy as np

from drivelike.domain.arrays import Floats, Ints, Matrix
from drivelike.domain.kernel import in_place, kernel

GATES = 8
"""How many of a group's nodes may be its way in or out."""
LONGEST_SHIFT = 3


@dataclass(frozen=True, eq=False)
class Chain:
    costs: Matrix
    starts: Ints
    """Group g takes up places starts[g] to starts[g + 1] of each row of `paths`."""
    paths: Ints
    """[a, b]: every group's nodes, each group from its gate a to its gate b."""
    crossings: Floats
    """[g, a, b]: the cost of that path through group g."""

    @classmethod
    def of(cls, costs: Matrix, group_of: Ints) -> "Chain":
        """Group 0 must be node 0 alone."""
        members = np.argsort(group_of, kind="stable")
        starts = np.concatenate(([0], np.cumsum(np.bincount(group_of))))
        return cls(costs, starts, *_cross_groups(costs, members, starts))

    def tours(self, orders: Ints) -> tuple[Ints, Floats]:
        """The cheapest tour, and its cost, for each row: an order of the groups from group 0."""
        return _link(self.costs, self.starts, self.paths, self.crossings, orders)


@kernel
def _link(costs: Matrix, starts: Ints, paths: Ints, crossings: Floats, orders: Ints) -> tuple[Ints, Floats]:
    count, groups = orders.shape
    tours, totals = np.zeros((count, len(costs)), np.int64), np.empty(count)
    gates = np.zeros((groups, GATES), np.int64)
    widths = np.minimum(starts[1:] - starts[:-1], GATES)
    for group in range(groups):
        for gate in range(widths[group]):
            gates[group, gate] = paths[gate, (gate + 1) % widths[group], starts[group]]
    arriving, leaving = np.empty(GATES), np.empty(GATES)
    came_from, entered_by = np.zeros((groups + 1, GATES), np.int64), np.zeros((groups + 1, GATES), np.int64)
    for row in range(count):
        order, leaving[0] = orders[row], 0.0
        for turn in range(1, groups + 1):
            previous, group = order[turn - 1], order[turn % groups]
            for gate in range(widths[group]):
                best, choice = np.inf, 0
                for other in range(widths[previous]):
                    cost = leaving[other] + costs[gates[previous, other], gates[group, gate]]
                    if cost < best:
                        best, choice = cost, other
                arriving[gate], came_from[turn, gate] = best, choice
            for gate in range(widths[group]):
                best, choice = np.inf, 0
                for other in range(widths[group]):
                    cost = arriving[other] + crossings[group, other, gate]
                    if cost < best:
                        best, choice = cost, other
                leaving[gate], entered_by[turn, gate] = best, choice
        totals[row], way_out, end = leaving[0], came_from[groups, 0], len(costs)
        for turn in range(groups - 1, 0, -1):
            group, way_in = order[turn], entered_by[turn, way_out]
            for place in range(starts[group + 1] - 1, starts[group] - 1, -1):
                end -= 1
                tours[row, end] = paths[way_in, way_out, place]
            way_out = came_from[turn, way_in]
    return tours, totals


@kernel
def _cross_groups(costs: Matrix, members: Ints, starts: Ints) -> tuple[Ints, Floats]:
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
