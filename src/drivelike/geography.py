"""Distances between coordinates, which are (latitude, longitude) rows in degrees."""

from collections.abc import Callable
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from drivelike.arrays import Bools, Floats, Ints, Matrix

EARTH_RADIUS_METRES = 6_371_000.0
SAME_PLACE_METRES = 200.0
"""An id that turns up farther from where it last was names another address."""
_TILE = 120  # Small enough for the cache, and for the allocator to use its memory again.
_FEW_PAIRS = 250_000  # Comparing them all is quicker than importing a k-d tree.


def on_earth(coordinates: Floats) -> Bools:
    """Which coordinates are usable: not blank, impossible, or the (0, 0) of a geocoder that failed."""
    latitude, longitude = coordinates.T
    located: Bools = (abs(latitude) <= 90) & (abs(longitude) <= 180) & ((latitude != 0) | (longitude != 0))
    return located


def to_metres(coordinates: Floats) -> Floats:
    """Points in space, so that distances hold at any latitude and across the date line."""
    latitude, longitude = np.radians(coordinates).T
    ring, points = np.cos(latitude), np.empty((*latitude.shape, 3))
    points[..., 0], points[..., 1] = ring * np.cos(longitude), ring * np.sin(longitude)
    points[..., 2] = np.sin(latitude)
    return EARTH_RADIUS_METRES * points


def distances(origins: Floats, targets: Floats) -> Floats:
    """The Euclidean distance from each origin to each target, in the points' own unit."""
    squares = np.zeros((len(origins), len(targets)))
    for ours, theirs in zip(origins.T, np.ascontiguousarray(targets.T), strict=True):
        apart = np.subtract.outer(ours, theirs)
        squares += np.square(apart, out=apart)
    return np.sqrt(squares, out=squares)


def metres_between(coordinates: Floats, converted: Callable[[Floats], Floats] = np.asarray) -> Matrix:
    """The metres between each two places, or what those are `converted` to.

    It goes by tiles, so a large day takes the memory of one matrix.
    """
    points = to_metres(coordinates)
    matrix = np.empty((len(points),) * 2)
    spans = (slice(k, k + _TILE) for k in range(0, len(points), _TILE))
    for rows, columns in combinations_with_replacement(spans, 2):
        tile = converted(distances(points[rows], points[columns]))
        matrix[rows, columns], matrix[columns, rows] = tile, tile.T
    return matrix


def metres_to_neighbour(coordinates: Floats) -> Floats:
    """The metres from each place to the nearest other one; infinite if there is none."""
    if len(coordinates) ** 2 <= 4 * _FEW_PAIRS:
        metres = metres_between(coordinates)
        return metres.min(axis=1, where=metres > 0, initial=np.inf)
    points, which = np.unique(to_metres(coordinates), axis=0, return_inverse=True)
    return np.asarray(tree_of(points).query(points, [2])[0][which, 0])


def metres_apart(origins: Floats, targets: Floats) -> Floats:
    """The metres from each origin to its own target."""
    return _lengths(to_metres(origins) - to_metres(targets))


def metres_along(path: Floats) -> Floats:
    """The metres from each place to the next."""
    points = to_metres(path)
    return _lengths(points[:-1] - points[1:])


def _lengths(vectors: Floats) -> Floats:
    x, y, z = np.square(vectors).T
    return np.sqrt(x + y + z).T


def tree_of(points: Floats) -> Any:
    """SciPy's k-d tree. Ours get few questions each, so they are built the quick way."""
    from scipy.spatial import KDTree  # Slow to import.

    return KDTree(points, balanced_tree=False, compact_nodes=False)


def nearest(places: Floats, among: Floats) -> tuple[Ints, Floats]:
    """For each place, the index of the nearest of `among` and the metres to it; infinite if blank."""
    ours, theirs = to_metres(places), to_metres(among)
    if len(ours) * len(theirs) <= _FEW_PAIRS:
        metres = np.fmin(distances(ours, theirs), np.inf)
        return metres.argmin(axis=1), metres.min(axis=1)
    far = 1e3 * EARTH_RADIUS_METRES
    metres, found = tree_of(np.nan_to_num(theirs, nan=far)).query(np.nan_to_num(ours, nan=-far))
    return found, np.where(metres < far / 2, metres, np.inf)
