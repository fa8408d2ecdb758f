"""Matching a table's depots with a model's, so that a missing column or a capital loses nothing learned."""

import logging
from dataclasses import replace

import numpy as np

from drivelike.domain.arrays import Floats
from drivelike.domain.errors import InputError
from drivelike.domain.geography import distances, to_metres
from drivelike.domain.history import by_depot
from drivelike.domain.listed_route import ListedRoute
from drivelike.domain.snapshot import Snapshot
from drivelike.formats.tables.headers import name_key
from drivelike.formats.tables.routes import RouteTable
from drivelike.formats.tables.strays import look_swapped

log = logging.getLogger(__name__)

_LANDMARKS = 100
"""A stop from each of a depot's latest routes shows where it delivers."""
_SWAPPED = "its stops are far from all that the model knows: latitude and longitude look swapped"


def at_known_depots(listing: RouteTable, model: Snapshot) -> RouteTable:
    """Also catches swapped coordinates that are in range, which only the model's places give away."""
    history = by_depot(model.history)
    latest = [past for routes in history.values() for past in routes[-_LANDMARKS:]]
    landmarks = np.array([past.zoning.coordinates[len(past.zoning.zone_of) // 2] for past in latest])
    places = np.array(list(map(_a_place_on, listing.routes)))
    as_given, exchanged = (
        distances(to_metres(way), to_metres(landmarks)) for way in (places, places[:, ::-1])
    )

    swapped = look_swapped(places, landmarks[exchanged.argmin(axis=1)])
    swapped &= exchanged.min(axis=1) < as_given.min(axis=1)
    if swapped.mean() > 0.5:
        raise InputError(f"{listing.table.name}: {_SWAPPED}; exchange the two headers")

    spellings = {name_key(depot): depot for depot in history}

    def known_name(name: str, nearest: int) -> str:
        if name in history:
            return name
        if not name or list(history) == [""]:
            return latest[nearest].key.depot
        return spellings.get(name_key(name), name)

    given = [route.key for route in listing.routes]
    keys = [
        key._replace(depot=known_name(key.depot, k))
        for key, k in zip(given, as_given.argmin(axis=1), strict=True)
    ]
    if len(set(keys)) < len(keys):  # Only their depots' names tell some routes apart.
        keys = given
    if new := sorted({key.depot for key in keys} - history.keys()):
        log.warning("The model has no history of the depots %s.", ", ".join(map(repr, new)))
    routes = [
        replace(route.with_fault(_SWAPPED) if is_swapped else route, key=key)
        for route, key, is_swapped in zip(listing.routes, keys, swapped, strict=True)
    ]
    return replace(listing, routes=routes)


def _a_place_on(route: ListedRoute) -> Floats:
    located = route.coordinates[~np.isnan(route.coordinates[:, 0])]
    return located[len(located) // 2] if len(located) else np.zeros(2)
