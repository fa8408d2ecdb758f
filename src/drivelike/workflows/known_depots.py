"""Matching a table's depots with a model's, so that a missing column or a capital loses nothing learned."""

import logging
from dataclasses import replace

import numpy as np

from drivelike.domain.arrays import Floats
from drivelike.domain.errors import InputError
from drivelike.domain.geography import metres_apart
from drivelike.domain.history import by_depot
from drivelike.domain.listed_route import ListedRoute
from drivelike.domain.snapshot import Snapshot
from drivelike.formats.tables.depots import look_swapped
from drivelike.formats.tables.routes import RouteTable

log = logging.getLogger(__name__)

_LANDMARKS = 300
"""Of each depot's latest routes, one stop stands for where the depot delivers."""


def at_known_depots(listing: RouteTable, model: Snapshot) -> RouteTable:
    landmarks = {
        depot: np.array(
            [past.zoning.coordinates[len(past.zoning.zone_of) // 2] for past in routes[-_LANDMARKS:]]
        )
        for depot, routes in by_depot(model.history).items()
    }
    _refuse_swapped(listing, landmarks)
    spellings = {depot.casefold(): depot for depot in landmarks}

    def known_name(route: ListedRoute) -> str:
        name = route.key.depot
        if name in landmarks:
            return name
        if not name:
            centre = _centre(route)
            return min(landmarks, key=lambda depot: metres_apart(landmarks[depot], centre).min())
        return "" if list(landmarks) == [""] else spellings.get(name.casefold(), name)

    keys = [route.key._replace(depot=known_name(route)) for route in listing.routes]
    if len(set(keys)) < len(keys):  # Only their depots' names tell some routes apart.
        keys = [route.key for route in listing.routes]
    if new := sorted({key.depot for key in keys} - landmarks.keys()):
        log.warning("The model has no history of the depots %s.", ", ".join(map(repr, new)))
    routes = [replace(route, key=key) for route, key in zip(listing.routes, keys, strict=True)]
    return replace(listing, routes=routes)


def _refuse_swapped(listing: RouteTable, landmarks: dict[str, Floats]) -> None:
    centre, known = _centre(listing.routes[0]), np.vstack(list(landmarks.values()))
    swapped_nearest = known[metres_apart(known, centre[::-1]).argmin()]
    nearest = known[metres_apart(known, centre).argmin()]
    if look_swapped(centre, swapped_nearest) and metres_apart(nearest, centre) > metres_apart(
        swapped_nearest, centre[::-1]
    ):
        raise InputError(
            f"{listing.table.name}: latitude and longitude look swapped. Its stops are near "
            f"{centre[0]:.2f}, {centre[1]:.2f}, and the model's near {swapped_nearest[0]:.2f}, "
            f"{swapped_nearest[1]:.2f}; exchange the two headers"
        )


def _centre(route: ListedRoute) -> Floats:
    located = route.coordinates[~np.isnan(route.coordinates[:, 0])]
    return np.median(located, axis=0) if len(located) else np.zeros(2)
