"""The rows of a report on a plan's table. A fleet's whole day gets one too, above those of its vehicles."""

import logging
from collections import defaultdict
from functools import partial
from typing import Any

import numpy as np

from drivelike.arrays import UNKNOWN
from drivelike.evaluation.compare import counterparts
from drivelike.evaluation.metrics import differences
from drivelike.parallel.pool import Pool
from drivelike.problem.day import RouteKey
from drivelike.problem.history import PastRoute, in_counting_order
from drivelike.problem.stated import StatedRoute
from drivelike.report.content import Drawing, Row, Trip, to_places
from drivelike.report.routes import OTHER_TIMES, stated_row
from drivelike.travel.roads import Roads

log = logging.getLogger(__name__)


def table_rows(
    stated: list[StatedRoute], history: list[PastRoute], roads: Roads, is_fleet: bool
) -> list[Row]:
    """A vehicle is shown beside the driven route with which it shares most stops, whoever drove that."""
    planned, driven = defaultdict(list), defaultdict(list)
    for own in stated:
        planned[own.route.key._replace(id="") if is_fleet else own.route.key].append(own)
    for past in history:
        driven[past.key._replace(id="") if is_fleet else past.key].append(past)
    twins = {key: driven[other] for key, other in counterparts(planned, driven).items()}
    if driven and not twins:
        log.warning("No planned route is among the driven ones. Do their ids, dates and depots agree?")

    entries = []
    for key, routes in planned.items():
        routes.sort(key=lambda own: in_counting_order(own.route.key.id))
        fleet = [own.route.key.id for own in routes if is_fleet and own.has_vehicle]
        visits = [past.stops for past in twins.get(key, ())]
        for own in (own for own in routes if own.has_vehicle):
            shared = [len(set(own.route.stops).intersection(stops)) for stops in visits]
            entries.append((own, visits[np.argmax(shared)] if visits else [], fleet))
    with Pool(roads.settings) as pool:
        drawn = iter(list(pool.map(partial(stated_row, roads), entries, "Drawing routes", batch=64)))
    rows = []
    for key, routes in planned.items():
        vehicles = [next(drawn) for own in routes if own.has_vehicle]
        rows += [_day_row(key, routes, twins.get(key, []), vehicles), *vehicles] if is_fleet else vehicles
    if unlike := sum(OTHER_TIMES in row.faults for row in rows):
        remedy = "give the --model, --depot, --config, --matrix or server that the plan was made with"
        log.warning("The times at hand do not give the arrivals of %d of the routes; %s.", unlike, remedy)
    return rows


def _day_row(key: RouteKey, planned: list[StatedRoute], driven: list[PastRoute], vehicles: list[Row]) -> Row:
    """`planned` may hold the stops without a route, and `vehicles` holds the rows of the others."""
    routes = [own.route for own in planned if own.has_vehicle]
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
    arcs, stops = differences(*([past.stops for past in side] for side in (routes, driven)))
    return Row(
        name="All vehicles",
        depot=key.depot,
        date=key.date,
        stops=sum(len(own.route.day.jobs) for own in planned),
        arc_difference=arcs if driven else None,
        route_difference=stops if driven else None,
        **{figure: total(figure) for figure in ("seconds", "km", "load", "late")},
        flagged=len(drawing.flags),
        is_total=True,
        drawing=drawing.packed(),
    )
