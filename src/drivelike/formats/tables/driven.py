"""The order in which a table says that each route was driven, and how long its legs took."""

import logging
from dataclasses import dataclass

import numpy as np

from drivelike.domain.arrays import Floats, Ints
from drivelike.domain.errors import InputError, RouteError
from drivelike.domain.geography import metres_apart
from drivelike.domain.listed_route import ListedRoute
from drivelike.domain.pace import TimedLegs
from drivelike.domain.route import NO_DEPOT, Rating
from drivelike.formats.tables.route_rows import RATINGS
from drivelike.formats.tables.routes import RouteTable
from drivelike.formats.tables.spelling import DAY
from drivelike.formats.tables.visits import SAME_PLACE_METRES, Visits, over_midnight

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Drive:
    """Stop ids are in order, the depot first, and leave out the stops that have no place in it."""

    sequence: tuple[str, ...] | RouteError
    planned: tuple[str, ...] | None
    arrivals: dict[str, float]
    """Seconds after departure, for the stops that have a time."""
    timing: TimedLegs
    rating: Rating | None
    confidence: float | None


def read_drives(listing: RouteTable) -> list[Drive]:
    """One for each of the table's routes."""
    table = listing.table
    if "sequence" not in table and "arrival" not in table:
        raise InputError(
            f"{table.name} does not say in which order the stops were driven. Add a column 'sequence' or "
            "'arrival', or say which it is with --column sequence=HEADER (tables.columns)"
        )
    listing.log_faults()
    drives = list(map(_drive, listing.routes, listing.visits))
    left_out = sum(
        len(route.stops) - len(drive.sequence)
        for route, drive in zip(listing.routes, drives, strict=True)
        if isinstance(drive.sequence, tuple) and route.stops[0] != NO_DEPOT
    )
    if left_out:
        log.warning("%s: stops left out for want of coordinates or an order: %d.", table.name, left_out)
    return drives


def _drive(route: ListedRoute, visits: Visits) -> Drive:
    def ids(order: Ints) -> tuple[str, ...]:
        return (*route.stops[: route.stops[0] != NO_DEPOT], *visits.stop[order].tolist())

    arrivals = over_midnight(visits.arrival)
    sequence: tuple[str, ...] | RouteError
    try:
        order = _driven_order(route, visits, arrivals)
        sequence = ids(order)
    except RouteError as fault:
        order, sequence = np.empty(0, dtype=np.int64), RouteError(f"route {route.key}: {fault}")
    # Ties go by id, and never by the driven order, which would flatter the plan.
    planned = order[np.lexsort((order, visits.planned_sequence[order]))]
    is_planned = len(order) > 0 and not np.isnan(visits.planned_sequence[order]).any()
    confidence = np.fmax.reduce(visits.confidence, initial=np.nan)
    return Drive(
        sequence,
        ids(planned) if is_planned else None,
        _by_stop(visits, arrivals - route.departure),
        _timing(route, np.append(0, order + 1), np.append(route.departure, arrivals[order])),
        RATINGS[int(visits.rating.max(initial=0))],
        None if np.isnan(confidence) else float(confidence),
    )


def _by_stop(visits: Visits, seconds: Floats) -> dict[str, float]:
    known = ~np.isnan(seconds)
    return dict(zip(visits.stop[known].tolist(), seconds[known].tolist(), strict=True))


def _driven_order(route: ListedRoute, visits: Visits, arrivals: Floats) -> Ints:
    numbered = np.count_nonzero(~np.isnan(visits.sequence)) >= np.count_nonzero(~np.isnan(arrivals)) / 2
    rank = visits.sequence if numbered else arrivals
    order = np.argsort(rank, kind="stable")
    order = order[~np.isnan(rank + visits.place[:, 0])[order]]
    if not len(order) and len(rank):
        raise RouteError("none of its stops has both coordinates and a sequence or arrival")
    tied = np.flatnonzero(np.diff(rank[order]) == 0)
    if not len(tied):
        return order
    clashes = tied[metres_apart(visits.place[order[tied]], visits.place[order[tied + 1]]) > SAME_PLACE_METRES]
    if numbered and len(clashes):
        stops = " and ".join(visits.stop[order[clashes[0] : clashes[0] + 2]])
        advice = "" if route.key.date else ", or add a date column if these are different days"
        raise RouteError(f"stops {stops} share the sequence {rank[order[clashes[0]]]:g}; correct it{advice}")
    if len(clashes) > len(order) / 2:
        raise RouteError("most of its arrival times are equal, so they give no order; add a sequence")
    # Stamps are often whole minutes. Within one, take the nearest stop next.
    for step in tied.tolist():
        rivals = step + np.flatnonzero(rank[order[step:]] == rank[order[step]])
        previous = visits.place[order[step - 1]] if step else route.coordinates[0]
        nearest = rivals[metres_apart(visits.place[order[rivals]], previous).argmin()]
        order[[step, nearest]] = order[[nearest, step]]
    return order


def _timing(route: ListedRoute, tour: Ints, arrivals: Floats) -> TimedLegs:
    places, opens = route.coordinates[tour], route.windows[tour, 0] + route.departure
    metres = metres_apart(places[:-1], places[1:])
    seconds = arrivals[1:] - np.fmax(arrivals, np.where(np.isnan(arrivals), np.nan, opens))[:-1]
    timed = (seconds >= 0) & (seconds < DAY / 4) & ~np.isnan(metres)
    return TimedLegs(route.key, metres[timed], seconds[timed], route.service[tour[:-1]][timed])
