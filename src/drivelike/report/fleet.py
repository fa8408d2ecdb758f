"""A fleet's whole day as a row of the report, above those of its vehicles."""

from collections.abc import Sequence
from typing import Any

from drivelike.arrays import UNKNOWN
from drivelike.evaluation.metrics import differences
from drivelike.problem.day import RouteKey
from drivelike.problem.history import PastRoute
from drivelike.problem.plan import WITHOUT_A_ROUTE, StatedRoute
from drivelike.report.content import Drawing, Row, Trip, to_places


def day_row(
    key: RouteKey, planned: Sequence[StatedRoute], driven: Sequence[PastRoute], vehicles: Sequence[Row]
) -> Row:
    """`planned` may hold the stops without a route, and `vehicles` holds the rows of the others."""
    routes = [own.route for own in planned if own.route.key.id != WITHOUT_A_ROUTE]
    places: dict[str, list[float]] = {}
    for past in (*(own.route for own in planned), *driven):
        places = dict(zip(past.day.jobs.labels(), to_places(past.day.jobs.coordinates), strict=True)) | places
    index = {stop: number for number, stop in enumerate(places)}
    vehicle_of = {stop: number for number, past in enumerate(routes) for stop in past.stops}

    def trip(past: PastRoute, is_timed: bool) -> Trip:
        arrivals = (past.arrivals[past.visits] // 60).tolist() if is_timed else []
        return Trip(stops=[index[stop] for stop in past.stops], arrivals=arrivals, late=[])

    def total(figure: str) -> Any:
        figures = [getattr(row, figure) for row in vehicles]
        return None if None in figures or not figures else round(sum(figures), 3)

    drawing = Drawing(
        ids=list(places),
        places=list(places.values()),
        depot=to_places(planned[0].route.day.depot.place[None])[0],
        groups=[vehicle_of.get(stop, UNKNOWN) for stop in places],
        group_names=[past.key.id for past in routes],
        proposed=[trip(past, True) for past in routes],
        driven=[trip(past, False) for past in driven],
        flags={stop: note for own in planned for stop, note in own.notes.items()},
        by_clock=True,
    )
    arcs, stops = (
        differences([p.stops for p in routes], [p.stops for p in driven]) if driven else (None, None)
    )
    return Row(
        name="All vehicles",
        depot=key.depot,
        date=key.date,
        stops=sum(len(own.route.day.jobs) for own in planned),
        arc_difference=arcs,
        route_difference=stops,
        **{figure: total(figure) for figure in ("seconds", "km", "load", "late")},
        flagged=len(drawing.flags),
        is_total=True,
        drawing=drawing.packed(),
    )
