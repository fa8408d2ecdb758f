"""Names for the arrays that cross layers."""

from typing import Any

import numpy as np

type Floats = np.ndarray[Any, np.dtype[np.floating[Any]]]
type Ints = np.ndarray[Any, np.dtype[np.integer[Any]]]
type Bools = np.ndarray[Any, np.dtype[np.bool_]]
type Texts = np.ndarray[Any, np.dtype[np.object_]]

type Matrix = Floats
"""Square; entry [i, j] is the cost of going from node i to node j."""

type Tour = Ints
"""Every node once, in visiting order. A closed tour starts at node 0 and returns to it."""

UNKNOWN = -1
"""The index of something that is not there."""

type Arcs = Ints
"""One (tail, head) row for each leg driven."""


def path_arcs(path: Ints) -> Arcs:
    return np.array((path[:-1], path[1:])).T


def positions(tour: Tour) -> Ints:
    """Where each node comes in the tour."""
    return np.argsort(tour)


def find_sorted(ascending: Ints, wanted: Ints) -> tuple[Ints, Bools]:
    """A place in `ascending`, which is not empty, for each wanted key; and whether the key is there."""
    places = np.searchsorted(ascending, wanted).clip(max=len(ascending) - 1)
    return places, ascending[places] == wanted
