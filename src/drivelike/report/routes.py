"""A single vehicle's route as a row of the report."""

from collections.abc import Mapping

import numpy as np
from msgspec.structs import replace

from drivelike.domain.arrays import Ints, Tour, positions
from drivelike.domain.route import NO_DEPOT, Route, RouteKey
from drivelike.domain.zones import Zoning
from drivelike.metrics.outcome import outcome
from drivelike.metrics.schedule import Schedule, schedule
from drivelike.report.content import Drawing, Row, Trip, to_places


def route_row(
    route: Route,
    proposed: Tour,
    driven: Ints | None,
    confidence: float | None,
    arrivals: Mapping[str, float] | None = None,
) -> Row:
    """`driven` may skip stops. `arrivals` are the plan's own, which may rest on times that we lack."""
    timing = schedule(route, proposed)
    if arrivals:
        stated = np.array([arrivals.get(route.stops[stop], 0.0) for stop in proposed.tolist()])
        timing = Schedule(stated, np.maximum(stated - route.windows[proposed, 1], 0.0), timing.drive_seconds)
    groups, group_names = _zones(route, proposed)
    depot, *places = to_places(route.coordinates)
    drawing = Drawing(
        ids=route.stops[1:],
        places=places,
        depot=None if route.stops[0] == NO_DEPOT else depot,
        groups=groups,
        group_names=group_names,
        proposed=[_trip(proposed, timing)],
        driven=[],
        flags=route.set_aside,
    )
    row = Row(
        name=route.key.id,
        depot=route.key.depot,
        date=route.key.date,
        stops=len(places) + len(route.set_aside),
        seconds=round(timing.drive_seconds),
        late=timing.late_stops,
        confidence=confidence,
        flagged=len(route.set_aside),
        faults=route.faults,
    )
    if driven is not None:
        likeness, theirs = outcome(route, proposed, driven), schedule(route, driven)
        drawing = replace(drawing, driven=[_trip(driven, theirs)])
        row = replace(row, score=likeness.score, shared_legs=likeness.shared_legs)
        row = replace(row, driven_seconds=round(theirs.drive_seconds), driven_late=theirs.late_stops)
    return replace(row, drawing=drawing.packed())


def faulty_row(key: RouteKey, fault: str) -> Row:
    """For a route that cannot be drawn, so that it is not missed."""
    return Row(name=key.id, depot=key.depot, date=key.date, faults=(fault,))


def _zones(route: Route, proposed: Tour) -> tuple[list[int], list[str]]:
    """Numbered in the proposed order, so that zones which follow each other differ in colour."""
    if not any(route.zones[1:]):
        return [0] * (len(route.stops) - 1), []
    zoning = Zoning.of(route)
    order = zoning.order_in(proposed)
    names = [zoning.names[zone] for zone in order]
    return positions(order)[zoning.zone_of].tolist(), names if any(names) else []


def _trip(tour: Tour, timing: Schedule) -> Trip:
    arrivals, late = (timing.arrivals[1:] / 60).round(), np.ceil(timing.lateness[1:] / 60)
    return Trip(stops=(tour[1:] - 1).tolist(), arrivals=arrivals.tolist(), late=late.tolist())
