"""Distances between coordinates, which are (latitude, longitude) rows in degrees."""

import numpy as np

from drivelike.arrays import Bools, Floats, Ints, Matrix

EARTH_RADIUS_METRES = 6_371_000.0
SAME_PLACE_METRES = 200.0
"""An id that turns up farther from where it last was names another address."""
_FEW_PAIRS = 250_000  # Comparing them all is quicker than importing a k-d tree.


def on_earth(coordinates: Floats) -> Bools:
    """False for blank or impossible coordinates, and for (0, 0), which geocoders give when they fail."""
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
    for ours, theirs in zip(origins.T, targets.T, strict=True):
        squares += np.subtract.outer(ours, theirs) ** 2
    return np.sqrt(squares, out=squares)


def metres_between(coordinates: Floats) -> Matrix:
    points = to_metres(coordinates)
    return distances(points, points)


def metres_apart(origins: Floats, targets: Floats) -> Floats:
    """From each origin to its own target."""
    x, y, z = np.square(to_metres(origins) - to_metres(targets)).T
    return np.sqrt(x + y + z).T


def nearest(places: Floats, among: Floats) -> tuple[Ints, Floats]:
    """For each place, the index of the nearest of `among` and the metres to it; infinite if blank."""
    ours, theirs = to_metres(places), to_metres(among)
    if len(ours) * len(theirs) <= _FEW_PAIRS:
        metres = np.fmin(distances(ours, theirs), np.inf)
        return metres.argmin(axis=1), metres.min(axis=1)
    from scipy.spatial import KDTree

    far = 1e3 * EARTH_RADIUS_METRES
    metres, found = KDTree(np.nan_to_num(theirs, nan=far)).query(np.nan_to_num(ours, nan=-far))
    return found, np.where(metres < far / 2, metres, np.inf)
