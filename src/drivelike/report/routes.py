"""One vehicle's route as a row of the report, from a data folder or from a plan's table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import isclose, nan

import numpy as np
from msgspec import structs

from drivelike.arrays import Tour, positions
from drivelike.errors import InputError, RouteError
from drivelike.evaluation.metrics import outcome
from drivelike.io.challenge.layout import DataFolder
from drivelike.io.challenge.results import read_sequences, read_summary
from drivelike.io.challenge.routes import read_new_routes
from drivelike.parallel.pool import Pool
from drivelike.problem.day import Day, RouteKey, Source
from drivelike.problem.route import CleanedDay, Route
from drivelike.problem.schedule import Schedule, schedule
from drivelike.problem.stated import StatedRoute
from drivelike.problem.vehicles import NO_DEPOT
from drivelike.report.content import Drawing, Row, Trip, to_places
from drivelike.sequencing.zones import zoning_of
from drivelike.settings import Settings
from drivelike.travel.roads import Roads

OTHER_TIMES = "it was planned with other times than its drive times and score rest on"


def folder_rows(data: DataFolder, settings: Settings) -> list[Row]:
    """Every figure but the confidence is worked out afresh, since `scores.json` may be of other proposals."""
    routes = read_new_routes(data)
    if not data.proposals.exists():
        raise InputError(f"{data.proposals} is missing; run apply first")
    summary, proposals = read_summary(data), read_sequences(data.proposals, "proposed")
    confidence = {route_id: own.confidence for route_id, own in summary.routes.items()} if summary else {}
    answers = data.score_input("actual_sequences")
    actuals = read_sequences(answers, "actual") if answers.exists() else {}
    entries = [
        FolderRoute(route, proposals.get(route.id), actuals.get(route.id, ()), confidence.get(route.id))
        for route in routes
    ]
    with Pool(settings) as pool:
        return list(pool.map(FolderRoute.row, entries, "Drawing routes", batch=64))


@dataclass(frozen=True, eq=False)
class FolderRoute:
    source: Source[Day]
    proposed: Sequence[str] | None
    actual: Sequence[str] | None
    """Empty if it is not given, and None if it is not valid."""
    confidence: float | None

    def row(self) -> Row:
        try:
            day = Roads(Settings()).timed(self.source.load())
        except RouteError as fault:
            return _faulty(self.source.key, str(fault))
        try:
            tour = day.route.tour_of(self.proposed or ())
        except RouteError:
            return _faulty(day.route.key, "it has no proposal that holds every stop once, the depot first")
        row, drawing = _drawn(day, tour, schedule(day.route, tour), (self.actual or ())[1:])
        faults = row.faults + ("its actual sequence is not 0, 1, 2 and so on",) * (self.actual is None)
        return structs.replace(row, confidence=self.confidence, faults=faults, drawing=drawing.packed())


def stated_row(roads: Roads, entry: tuple[StatedRoute, list[str], list[str]]) -> Row:
    """The entry is a route, the stops driven in its place, and its day's vehicles if it is a fleet's."""
    stated, visits, fleet = entry
    past = stated.route
    try:
        day = roads.timed(past.day)
    except RouteError as fault:
        return _faulty(past.key, str(fault))
    route, tour = day.route, np.argsort(day.jobs)
    timing, is_reproduced = schedule(route, tour), True
    if not np.isnan(arrivals := np.append(timing.departure, past.arrivals[day.jobs[tour[1:]]])).any():
        is_reproduced = stated.has_breaks or np.abs(arrivals - timing.arrivals).max() <= 60 + 0.1 * np.ptp(
            arrivals
        )
        lateness = np.maximum(arrivals - route.windows[tour, 1], 0.0)
        timing = replace(timing, arrivals=arrivals, lateness=lateness)
    row, drawing = _drawn(day, tour, timing, visits, by_clock=bool(fleet))
    drawing = structs.replace(drawing, flags={**drawing.flags, **stated.notes})
    if fleet:
        groups = [fleet.index(past.key.id)] * len(drawing.ids)
        drawing = structs.replace(drawing, groups=groups, group_names=fleet)
    if stated.km is not None and not isclose(stated.km, row.km or nan, rel_tol=1e-3, abs_tol=0.01):
        row = structs.replace(row, km=stated.km, driven_km=None)  # By other roads, they do not compare.
    demands = past.day.jobs.demands
    return structs.replace(
        row,
        load=float(demands[:, 0].sum()) if demands.any() else None,
        confidence=stated.confidence,
        flagged=len(drawing.flags),
        faults=(
            *(stated.faults or day.faults),
            *row.faults[len(day.faults) :],
            *[OTHER_TIMES] * (not is_reproduced),
        ),
        drawing=drawing.packed(),
    )


def _faulty(key: RouteKey, fault: str) -> Row:
    """For a route that cannot be drawn, so that it is not missed."""
    return Row(name=key.id, depot=key.depot, date=key.date, faults=(fault,))


def _drawn(
    day: CleanedDay, tour: Tour, timing: Schedule, visits: Sequence[str], by_clock: bool = False
) -> tuple[Row, Drawing]:
    """Drivers skip stops and get extra ones, so the driven order is taken over the planned stops in it."""
    route, labels = day.route, day.day.jobs.labels()
    groups, group_names = _zones(route, tour)
    depot, *places = to_places(route.coordinates)
    drawing = Drawing(
        ids=route.stops[1:],
        places=places,
        depot=None if route.stops[0] == NO_DEPOT else depot,
        groups=groups,
        group_names=group_names,
        proposed=[_trip(tour, timing, by_clock)],
        driven=[],
        flags={labels[job]: reason for job, reason in day.set_aside.items()},
        by_clock=by_clock,
    )
    row = Row(
        name=route.key.id,
        depot=route.key.depot,
        date=route.key.date,
        stops=len(labels),
        seconds=round(timing.drive_seconds),
        km=round(float(route.leg_km(tour).sum()), 3),
        late=timing.late_stops,
        flagged=len(day.set_aside),
        faults=day.faults,
    )
    index = {stop: node for node, stop in enumerate(route.stops) if node}
    driven = np.array([0, *(index[stop] for stop in dict.fromkeys(visits) if stop in index)])
    skipped, extra = len(tour) - len(driven), len(set(visits).difference(labels))
    if visits and (skipped or extra):
        fault = f"stops planned but not driven: {skipped}; driven but not planned, so not shown: {extra}"
        row = structs.replace(row, faults=(*row.faults, fault))
    if len(driven) > 1:
        likeness, theirs = outcome(route, tour, driven), schedule(route, driven)
        drawing = structs.replace(drawing, driven=[_trip(driven, theirs, by_clock)])
        row = structs.replace(
            row,
            score=likeness.score,
            shared_legs=likeness.shared_legs,
            driven_seconds=round(theirs.drive_seconds),
            driven_km=round(float(route.leg_km(driven).sum()), 3),
            driven_late=theirs.late_stops,
        )
    return row, drawing


def _zones(route: Route, proposed: Tour) -> tuple[list[int], list[str]]:
    """Numbered in the proposed order, so that zones which follow each other differ in colour."""
    if not any(route.zones[1:]):
        return [0] * (len(route.stops) - 1), []
    zoning = zoning_of(route)
    order = zoning.order_in(proposed)
    names = [zoning.names[zone] for zone in order]
    return positions(order)[zoning.zone_of].tolist(), names if any(names) else []


def _trip(tour: Tour, timing: Schedule, by_clock: bool) -> Trip:
    arrivals = timing.arrivals[1:] - (0 if by_clock else timing.departure)
    minutes, late = arrivals // 60 if by_clock else (arrivals / 60).round(), np.ceil(timing.lateness[1:] / 60)
    return Trip(stops=(tour[1:] - 1).tolist(), arrivals=minutes.tolist(), late=late.tolist())
