"""Paths that finish each group of nodes before the next, in a given order of the groups."""

from collections.abc import Sequence
from math import ceil

import numpy as np

from drivelike.arrays import Floats, Ints, Matrix
from drivelike.kernel import in_place, kernel
from drivelike.solvers.tours import TourSolver

EXACT_NODES = 12
"""Each further node in a group would more than double the time of an exact search."""


def path_through(solver: TourSolver, costs: Matrix, start: int, groups: Sequence[Ints]) -> Ints:
    """The groups' nodes as a cheap way from `start` to node 0 takes them: the cheapest, if all are small.

    The solver orders a large group, which is then cut into small ones.
    """
    chain, small = [np.array([start]), *groups, np.array([0])], list[Ints]()
    for turn, own in enumerate(chain):
        if len(own) <= EXACT_NODES:
            small.append(own)
        else:
            small += np.array_split(_ordered(solver, costs, chain, turn), ceil(len(own) / EXACT_NODES))
    nodes, sizes = np.concatenate(small, dtype=np.int64), np.array(list(map(len, small)))
    return _held_karp(np.ascontiguousarray(costs, np.float64), nodes, sizes)[1:-1]


def _ordered(solver: TourSolver, costs: Matrix, chain: Sequence[Ints], turn: int) -> Ints:
    """One group, as a cheap path through it and the groups on either side takes it."""
    first, last = max(turn - 1, 1), min(turn + 1, len(chain) - 2)
    near = chain[first : last + 1]
    # Node 0 stands for the nearest node before these groups, and for the nearest after them.
    nodes, turns = np.concatenate([[0], *near]), np.repeat(range(first - 1, last + 1), [1, *map(len, near)])
    rows = costs[nodes]
    legs = rows[:, nodes]
    legs[0], legs[:, 0] = costs[chain[first - 1]][:, nodes].min(axis=0), rows[:, chain[last + 1]].min(axis=1)
    legs += len(legs) * (np.ptp(legs) + 1) * ((turns - turns[:, None]) % (len(near) + 1) > 1)
    tour = solver.solve(legs, np.arange(len(legs))).tour
    return nodes[tour[turns[tour] == turn]]


@kernel
def _held_karp(costs: Matrix, nodes: Ints, sizes: Ints) -> Ints:
    """Dynamic programming over the subsets of each group in turn. `nodes` are the groups, end to end."""
    groups = np.split(nodes, np.cumsum(sizes)[:-1])
    # By group: the least cost of having visited a subset of it, and standing at each of those nodes.
    least = [np.zeros((2, 1))]
    for turn in range(1, len(groups)):
        own = groups[turn]
        table = np.full((1 << len(own), len(own)), np.inf)
        for last, node in enumerate(own):
            table[1 << last, last] = (least[-1][-1] + costs[groups[turn - 1], node]).min()
        _fill(table, costs[own][:, own], np.empty(len(own), np.uint64))
        least.append(table)

    path, place = nodes.copy(), len(nodes) - 1
    for turn in range(len(groups) - 2, 0, -1):
        visited = len(least[turn]) - 1
        while visited:
            last = (least[turn][visited] + costs[groups[turn], path[place]]).argmin()
            place, visited = place - 1, visited ^ 1 << last
            path[place] = groups[turn][last]
    return path


@in_place
def _fill(table: Floats, legs: Matrix, members: Ints) -> None:
    """From the subsets of one node to all others. `members` is room for one subset's nodes."""
    for visited in range(1, len(table)):
        count = 0
        for node in range(len(legs)):
            members[count] = node
            count += visited >> node & 1
        for head in members[: count if count > 1 else 0]:
            before, least = np.uint64(visited) ^ np.uint64(1) << head, np.inf
            for place in range(count):
                least = min(least, table[before, members[place]] + legs[members[place], head])
            table[visited, head] = least
