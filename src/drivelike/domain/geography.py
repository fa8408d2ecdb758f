"""Distances between coordinates, which are (latitude, longitude) rows in degrees."""

import numpy as np

from drivelike.domain.arrays import Bools, Floats, Matrix

EARTH_RADIUS_METRES = 6_371_000.0


def on_earth(coordinates: Floats) -> Bools:
    """False for blank or impossible coordinates, and for (0, 0), which geocoders give when they fail."""
    latitude, longitude = coordinates.T
    located: Bools = (abs(latitude) <= 90) & (abs(longitude) <= 180) & ((latitude != 0) | (longitude != 0))
    return located


def to_metres(coordinates: Floats) -> Floats:
    """Points in space, so that distances hold at any latitude and across the date line."""
    latitude, longitude = np.radians(coordinates).T
    ring = np.cos(latitude)
    unit: Floats = np.stack((ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)), axis=-1)
    return EARTH_RADIUS_METRES * unit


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
    return np.linalg.norm(to_metres(origins) - to_metres(targets), axis=-1)
