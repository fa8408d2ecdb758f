"""A planned route beside the driven one, and the routes of a data folder."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isclose, isnan

import numpy as np
from msgspec import structs

from drivelike.arrays import Ints, Tour
from drivelike.errors import RouteError
from drivelike.evaluation.metrics import outcome
from drivelike.io.challenge.layout import DataFolder
from drivelike.io.challenge.results import read_proposals, read_sequences
from drivelike.io.challenge.routes import read_new_routes
from drivelike.parallel.pool import Pool
from drivelike.problem.day import Day, RouteKey, Source
from drivelike.problem.itinerary import Call, Itinerary, place_at
from drivelike.problem.route import CleanedDay
from drivelike.problem.schedule import Schedule, schedule
from drivelike.problem.vehicles import NO_DEPOT
from drivelike.problem.wording import time_of_day, windows_in_words
from drivelike.report.content import Row
from drivelike.report.rows import row_of
from drivelike.sequencing.zones import zoning_of
from drivelike.settings import Settings
from drivelike.travel.roads import Roads

FOLDER_TIMES = "Times are in UTC, by the data folder's own travel times. Kilometres are straight lines."


def folder_rows(data: DataFolder, settings: Settings) -> list[Row]:
    """A row for each new route. Figures are worked out afresh: `scores.json` may be of other proposals."""
    routes = read_new_routes(data)
    proposals, summary = read_proposals(data)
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
        timing, depot, has_clock = schedule(day.route, tour), day.day.depot, _has_clock(day)
        leaves, back = (time if has_clock else np.nan for time in (timing.departure, timing.back))
        start, home = (None if depot.id == NO_DEPOT else Call.at(depot, time) for time in (leaves, back))
        calls, labels = _proposed_calls(day, tour, timing), day.day.jobs.labels()
        for job, why in day.set_aside.items():
            calls.append(Call(None, labels[job], None, flag=why, is_ordered=False))
        faults = ["its actual sequence is not 0, 1, 2 and so on"] if self.actual is None else []
        itinerary = Itinerary(
            day.route.key,
            [start, *calls] if start else calls,
            home=home,
            km=round(float(day.route.leg_km(tour).sum()), 3),
            confidence=self.confidence,
            faults=(*day.faults, *faults),
        )
        return compared_row(itinerary, day, tour, (self.actual or ())[1:])


def compared_row(itinerary: Itinerary, day: CleanedDay, tour: Tour, visits: Sequence[str]) -> Row:
    """A route's row, scored against the driver's `visits`. Only the stops that are in both count."""
    route = day.route
    index = {stop: node for node, stop in enumerate(route.stops) if node}
    driven = np.array([0, *(index[stop] for stop in dict.fromkeys(visits) if stop in index)])
    likeness = outcome(route, tour, driven if len(driven) > 1 else tour)
    theirs = schedule(route, driven)
    row = row_of(itinerary, _timed_calls(day, driven, theirs))
    row = structs.replace(row, seconds=round(likeness.drive_seconds))
    skipped = len(tour) - len(driven)
    extra = len(set(visits).difference(day.day.jobs.labels()))
    if visits and (skipped or extra):
        fault = f"stops planned but not driven: {skipped}; driven but not planned, so not shown: {extra}"
        row = structs.replace(row, faults=(*row.faults, fault))
    if len(driven) < 2:
        return row
    return structs.replace(
        row,
        score=likeness.score,
        shared_legs=likeness.shared_legs,
        driven_seconds=round(theirs.drive_seconds),
        driven_km=round(float(route.leg_km(driven).sum()), 3) if same_km(itinerary.km, likeness.km) else None,
        driven_late=theirs.late_stops,
    )


def same_km(stated: float, measured: float) -> bool:
    """Whether a plan's kilometres are ours. If not, it was made on other roads, and they do not compare."""
    return isclose(stated, measured, rel_tol=1e-3, abs_tol=0.01)


def _faulty(key: RouteKey, fault: str) -> Row:
    """For a route that cannot be drawn, so that it is not missed."""
    return Row(name=key.id, depot=key.depot, date=key.date, faults=(fault,))


def _has_clock(day: CleanedDay) -> bool:
    return not isnan(day.day.vehicles[0].start)


def _timed_calls(day: CleanedDay, tour: Ints, timing: Schedule) -> list[Call]:
    """A tour's stops, with no more than their ids and times."""
    arrivals = day.day.clock.local(timing.arrivals) if _has_clock(day) else np.full(len(tour), np.nan)
    steps = zip(
        tour.tolist(), map(time_of_day, arrivals.tolist()), (timing.lateness / 60).tolist(), strict=True
    )
    return [
        Call(step, day.route.stops[node], None, arrival=arrival, lateness_minutes=late)
        for step, (node, arrival, late) in enumerate(steps)
        if step
    ]


def _proposed_calls(day: CleanedDay, tour: Tour, timing: Schedule) -> list[Call]:
    """A tour's stops in full. One without a zone shows in the one that the model takes it for."""
    route, zones = day.route, [""] * (len(tour) - 1)
    if any(route.zones[1:]):
        zoning = zoning_of(route)
        zones = [zoning.names[zone] for zone in zoning.zone_of.tolist()]
    places = route.coordinates.tolist()
    has_window = np.isfinite(route.windows).sum(axis=1).tolist()
    return [
        call._replace(
            place=place_at(*places[node]),
            zone=zones[node - 1],
            window=windows_in_words(day.day, day.jobs[node]) if has_window[node] else "",
        )
        for node, call in zip(tour[1:].tolist(), _timed_calls(day, tour, timing), strict=True)
    ]
