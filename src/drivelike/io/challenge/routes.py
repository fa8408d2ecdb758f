"""Routes from the challenge's input files, each read only when it is loaded."""

import datetime
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from math import nan
from pathlib import Path
from typing import Any, cast, get_args

import numpy as np

from drivelike.arrays import UNKNOWN, Matrix
from drivelike.errors import InputError, RouteError
from drivelike.geography import on_earth
from drivelike.io.challenge.layout import DataFolder
from drivelike.io.challenge.records import MAX_MATRIX_BYTES, Record, index_records
from drivelike.io.challenge.values import (
    as_mapping,
    as_number,
    as_sequence,
    as_text,
    read_packages,
    read_times,
    read_timestamp,
)
from drivelike.problem.day import MAX_ROUTE_STOPS, NO_DEPOT, Day, Depot, Jobs, RouteKey, Vehicle, check_size
from drivelike.problem.history import PastRoute
from drivelike.problem.route import Rating, usable_legs
from drivelike.travel.matrix import TravelMatrix


@dataclass(frozen=True)
class ChallengeRoute:
    id: str
    route: Record | None
    times: Record | None
    packages: Record | None
    missing_from: tuple[str, ...]
    """The names of the files that lack this route."""

    @cached_property
    def key(self) -> RouteKey:
        return self._key(_parsed(self.route))

    def load(self) -> Day:
        return self.build(_parsed(self.route))

    def build(self, fields: dict[str, Any]) -> Day:
        key, faults = self._key(fields), [f"it is not in {name}" for name in self.missing_from]
        packages = as_mapping(self.packages.parse()) if self.packages else {}
        listed = as_mapping(fields.get("stops")) or dict.fromkeys(self._origins() or packages)
        if not listed:
            raise RouteError(f"route {key}: it has no stops")
        check_size(key, len(listed))
        details = {stop: as_mapping(about) for stop, about in listed.items()}
        stations = _stations(details)
        if not stations:
            faults.append("no stop has the type Station")
        if key.date is None and (date := as_text(fields.get("date_YYYY_MM_DD"))):
            faults.append(f"its date_YYYY_MM_DD, '{date}', is not a date like 2018-07-27")
        stops = [stations[0] if stations else NO_DEPOT]
        stops += [stop for stop in details if stop != stops[0]]
        rows = [details.get(stop, {}) for stop in stops]
        coordinates = np.array([(as_number(row.get("lat")), as_number(row.get("lng"))) for row in rows])
        midnight, departure = _clock(key.date, as_text(fields.get("departure_time_utc")))
        windows, service, unread = read_packages(packages, stops, midnight)
        reasons = np.where(on_earth(coordinates), "", "has no usable coordinates").astype(object)
        reasons[[stops.index(stop) for stop in stations[1:]]] = "is a second station"
        jobs = Jobs.from_columns(
            stops,
            coordinates=coordinates,
            windows=windows,
            service=service,
            zones=np.array([as_text(row.get("zone_id")) for row in rows], object),
            vehicles=np.full(len(stops), self.id, object),
            faults=reasons,
        )
        return Day(
            Depot.at(coordinates[0], key.depot, stops[0]),
            jobs[1:],
            [Vehicle(self.id, start=departure)],
            key.date,
            travel=TravelMatrix(stops, read_times(self.times, stops)) if self.times else None,
            waits=False,
            faults=(*faults, *unread),
        )

    def _origins(self) -> list[str]:
        return [stop for stop, _ in self.times.members()] if self.times else []

    def _key(self, fields: dict[str, Any]) -> RouteKey:
        try:
            date = read_timestamp(as_text(fields.get("date_YYYY_MM_DD"))).date()
        except ValueError:
            date = None
        return RouteKey(as_text(fields.get("station_code")), date, self.id)


@dataclass(frozen=True)
class ChallengePastRoute:
    source: ChallengeRoute
    actual: Record | None
    strict: bool = True
    """Whether any fault rules it out, as it does for learning."""

    @property
    def key(self) -> RouteKey:
        return self.source.key

    def load(self) -> PastRoute:
        fields = _parsed(self.source.route)
        day, sequence = self.source.build(fields), as_sequence(_parsed(self.actual).get("actual"))
        if self.strict and (fault := _first_fault(day)):
            raise RouteError(f"route {day.key}: {fault}")
        if sequence is None:
            raise RouteError(f"route {day.key}: its actual sequence is missing, or is not 0, 1, 2 and so on")
        index = {stop: job for job, stop in enumerate(day.jobs.ids)}
        driven = [index.get(stop, UNKNOWN) for stop in sequence[day.depot.id != NO_DEPOT :]]
        if sorted(driven) != list(range(len(index))):
            raise RouteError(f"route {day.key}: its sequence must hold every stop once, the depot first")
        rating = as_text(fields.get("route_score")).capitalize()
        return PastRoute(
            replace(day, jobs=day.jobs[np.array(driven, np.int64)], faults=()),
            visits=np.arange(len(driven)),
            arrivals=np.full(len(driven), nan),
            rating=cast(Rating, rating) if rating in get_args(Rating) else None,
        )


def _first_fault(day: Day) -> str:
    faults = [
        *day.faults,
        *(f"stop {stop} {why}" for stop, why in zip(day.jobs.ids, day.jobs.faults, strict=True) if why),
    ]
    if faults or not day.travel:
        return faults[0]
    places = day.places
    broken = ~usable_legs(cast(Matrix, day.travel.legs(places, day.key).seconds))
    np.fill_diagonal(broken, False)
    worst = places.ids[(broken | broken.T).sum(axis=1).argmax()]
    return f"stop {worst} has missing or impossible travel times" if broken.any() else ""


def read_past_routes(data: DataFolder) -> list[ChallengePastRoute]:
    paths = map(data.build_input, ("route_data", "travel_times", "package_data"))
    routes, sequences = _read_routes(*paths), index_records(data.build_input("actual_sequences"))
    unlisted = sorted(sequences.keys() - {route.id for route in routes})
    routes += [ChallengeRoute(route_id, None, None, None, ()) for route_id in unlisted]
    return [ChallengePastRoute(route, sequences.get(route.id)) for route in routes]


def read_answered_routes(data: DataFolder) -> list[ChallengePastRoute]:
    """The new routes, in the order in which they were then driven."""
    actuals = index_records(data.score_input("actual_sequences"))
    return [
        ChallengePastRoute(own, actuals[own.id], False) for own in read_new_routes(data) if own.id in actuals
    ]


def read_new_routes(data: DataFolder) -> list[ChallengeRoute]:
    return _read_routes(*map(data.apply_input, ("route_data", "travel_times", "package_data")))


def _read_routes(routes: Path, times: Path, packages: Path) -> list[ChallengeRoute]:
    files = {routes: index_records(routes), times: index_records(times, MAX_MATRIX_BYTES)}
    if not files[routes]:
        raise InputError(f"{routes} holds no routes")
    if not files[routes].keys() & files[times].keys():
        raise InputError(f"{times} holds none of the routes in {routes.name}; are they of different batches?")
    if packages.exists() and (records := index_records(packages)):
        files[packages] = records
    _refuse_long_routes(files[routes].values())
    return [
        ChallengeRoute(
            route_id,
            files[routes].get(route_id),
            files[times].get(route_id),
            files.get(packages, {}).get(route_id),
            missing_from=tuple(path.name for path, held in files.items() if route_id not in held),
        )
        for route_id in dict.fromkeys(route_id for held in files.values() for route_id in held)
    ]


def _refuse_long_routes(records: Iterable[Record]) -> None:
    """Before any work, not hours into it. Only a large record can hold too many stops."""
    for record in records:
        if record.end - record.start > MAX_ROUTE_STOPS * len('"a":{},'):
            check_size(RouteKey("", None, record.route_id), len(as_mapping(_parsed(record).get("stops"))))


def _stations(stops: dict[str, dict[str, Any]]) -> list[str]:
    """The likeliest first: one that has a zone is a mistyped drop-off."""
    typed = (stop for stop, about in stops.items() if as_text(about.get("type")).lower() == "station")
    return sorted(typed, key=lambda stop: (bool(as_text(stops[stop].get("zone_id"))), stop))


def _parsed(record: Record | None) -> dict[str, Any]:
    return as_mapping(record.parse()) if record else {}


def _clock(date: datetime.date | None, departure: str) -> tuple[str, float]:
    """The start of the day, and the seconds from then to the departure.

    Without a departure no window can be used, so what was given stands in for the first, for the message.
    """
    given = f"{date or '(no date)'} {departure or '(no departure time)'}"
    try:
        return str(date), (read_timestamp(given) - read_timestamp(str(date))).total_seconds()
    except ValueError:
        return given, nan
