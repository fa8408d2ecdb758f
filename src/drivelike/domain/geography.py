"""Distances between coordinates, which are (latitude, longitude) rows in degrees."""

import datetime
from dataclasses import dataclass, field, replace

import numpy as np

from drivelike.domain.arrays import Bools, Floats, Matrix

EARTH_RADIUS_METRES = 6_371_000.0
SIDE_STREET_METRES = 1000.0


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


@dataclass(frozen=True, eq=False)
class Timing:
    """The legs of one driven route that have an arrival time at both ends."""

    route: tuple[str, datetime.date | None, str]
    """Its `RouteKey`."""
    metres: Floats
    seconds: Floats
    """From being free to start one stop's service to arriving at the next."""
    service: Floats
    """The part of `seconds` spent at the stop; NaN if not given."""


@dataclass(frozen=True)
class Pace:
    """How fast a van gets on, for routes that come without travel or service times.

    Speeds are as the crow flies. The defaults fit the legs driven in the Amazon routes.
    """

    metres_per_second: float = 3.0
    """Over a leg's first `SIDE_STREET_METRES`."""
    far_metres_per_second: float = 10.0
    """Over the rest."""
    service_seconds: float = 0.0
    """At a stop that has no service time."""
    parking_seconds: float = 0.0
    """At any stop, on top of its service time."""
    depots: dict[str, "Pace"] = field(default_factory=dict)
    """For those with enough timings of their own."""
    timings: tuple[Timing, ...] = field(default=(), compare=False, repr=False)
    """What this was learned from, so that an update can learn it again."""

    def at(self, depot: str) -> "Pace":
        return self.depots.get(depot) or replace(self, depots={}, timings=())

    def travel_times(self, coordinates: Floats) -> Matrix:
        return self.seconds_for(metres_between(coordinates))

    def seconds_for(self, metres: Floats) -> Floats:
        near = np.minimum(metres, SIDE_STREET_METRES)
        return near / self.metres_per_second + (metres - near) / self.far_metres_per_second
