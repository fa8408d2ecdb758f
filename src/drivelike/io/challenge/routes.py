"""Routes from the challenge's input files, each read only when it is loaded."""

import datetime
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import chain
from math import nan
from pathlib import Path
from typing import Any, cast

import numpy as np

from drivelike.arrays import UNKNOWN, Floats, Matrix
from drivelike.errors import InputError, RouteError
from drivelike.geography import on_earth
from drivelike.io.challenge.layout import DataFolder
from drivelike.io.challenge.records import (
    MAX_MATRIX_BYTES,
    Record,
    as_mapping,
    as_number,
    as_sequence,
    as_text,
    index_records,
    parsed,
)
from drivelike.io.challenge.times import read_times
from drivelike.problem.day import MAX_ROUTE_STOPS, Day, RouteKey, check_size
from drivelike.problem.history import PastRoute
from drivelike.problem.jobs import Jobs
from drivelike.problem.legs import usable_legs
from drivelike.problem.route import Rating
from drivelike.problem.vehicles import NO_DEPOT, Depot, Vehicle
from drivelike.settings import literal_values
from drivelike.travel.matrix import TravelMatrix

_SERVICE = "planned_service_time_seconds"
_START = "start_time_utc"
_END = "end_time_utc"


@dataclass(frozen=True)
class ChallengeRoute:
    """A `Source` of a route to be ordered, from its records in the input files."""

    id: str
    route: Record | None
    times: Record | None
    packages: Record | None
    missing_from: tuple[str, ...]
    """The names of the files that lack this route."""

    @cached_property
    def key(self) -> RouteKey:
        return self._key(parsed(self.route))

    def load(self) -> Day:
        return self.build(parsed(self.route))

    def build(self, fields: dict[str, Any]) -> Day:
        key = self._key(fields)
        faults = [f"it is not in {name}" for name in self.missing_from]
        packages = parsed(self.packages)
        origins = (stop for stop, _ in self.times.members()) if self.times else ()
        listed = as_mapping(fields.get("stops")) or dict.fromkeys(origins) or dict.fromkeys(packages)
        if not listed:
            raise RouteError(f"route {key}: it has no stops")
        check_size(key, len(listed))
        details = {stop: as_mapping(about) for stop, about in listed.items()}
        if not (stations := _stations(details)):
            faults.append("no stop has the type Station")
        if key.date is None and (date := as_text(fields.get("date_YYYY_MM_DD"))):
            faults.append(f"its date_YYYY_MM_DD, '{date}', is not a date like 2018-07-27")
        stops = [stations[0] if stations else NO_DEPOT]
        stops += [stop for stop in details if stop != stops[0]]
        rows = [details.get(stop, {}) for stop in stops]
        coordinates = np.array([(as_number(row.get("lat")), as_number(row.get("lng"))) for row in rows])
        midnight, departure = _clock(key.date, as_text(fields.get("departure_time_utc")))
        windows, service, unread = _read_packages(packages, stops, midnight)
        reasons = np.where(on_earth(coordinates), "", "has no usable coordinates").astype(object)
        reasons[[stops.index(stop) for stop in stations[1:]]] = "is a second station"
        jobs = Jobs.from_columns(
            stops,
            coordinates=coordinates,
            windows=windows,
            service=service,
            zones=np.array([as_text(row.get("zone_id")) for row in rows], object),
            vehicles=np.broadcast_to(np.array(self.id, object), len(stops)),
            **({"faults": reasons} if reasons.any() else {}),
        )
        depot = Depot.at(coordinates[0], key.depot, stops[0])
        vehicle = Vehicle(self.id, start=departure)
        travel = TravelMatrix(stops, read_times(self.times, stops)) if self.times else None
        return Day(depot, jobs[1:], [vehicle], key.date, travel, waits=False, faults=(*faults, *unread))

    def _key(self, fields: dict[str, Any]) -> RouteKey:
        try:
            date = _timestamp(as_text(fields.get("date_YYYY_MM_DD"))).date()
        except ValueError:
            date = None
        return RouteKey(as_text(fields.get("station_code")), date, self.id)


@dataclass(frozen=True)
class ChallengePastRoute:
    """A `Source` of a route as it was driven."""

    source: ChallengeRoute
    actual: Record | None
    strict: bool = True
    """Whether any fault rules it out, as it does for learning."""

    @property
    def key(self) -> RouteKey:
        return self.source.key

    def load(self) -> PastRoute:
        fields = parsed(self.source.route)
        day = self.source.build(fields)
        sequence = as_sequence(parsed(self.actual).get("actual"))
        if self.strict and (fault := _first_fault(day)):
            raise RouteError(f"route {day.key}: {fault}")
        if sequence is None:
            raise RouteError(f"route {day.key}: its actual sequence is missing, or is not 0, 1, 2 and so on")
        index = {stop: job for job, stop in enumerate(day.jobs.ids)}
        drop_offs = sequence if day.depot.id == NO_DEPOT else sequence[1:]
        driven = [index.get(stop, UNKNOWN) for stop in drop_offs]
        if day.depot.id not in (NO_DEPOT, sequence[0]) or sorted(driven) != list(range(len(index))):
            raise RouteError(f"route {day.key}: its sequence must hold every stop once, the depot first")
        score = as_text(fields.get("route_score")).capitalize()
        rating = cast(Rating, score) if score in literal_values(Rating) else None
        in_order = replace(day, jobs=day.jobs[np.array(driven, np.int64)], faults=())
        return PastRoute(
            in_order, np.arange(len(driven), dtype=np.int16), np.broadcast_to(nan, len(driven)), rating
        )


def _first_fault(day: Day) -> str:
    of_stops = [f"stop {stop} {why}" for stop, why in zip(day.jobs.ids, day.jobs.faults, strict=True) if why]
    if (faults := [*day.faults, *of_stops]) or not day.travel:
        return faults[0]
    places = day.places
    broken = ~usable_legs(cast(Matrix, day.travel.legs(places, day.key).seconds))
    np.fill_diagonal(broken, False)
    worst = places.ids[(broken | broken.T).sum(axis=1).argmax()]
    return f"stop {worst} has missing or impossible travel times" if broken.any() else ""


def read_past_routes(data: DataFolder) -> list[ChallengePastRoute]:
    paths = map(data.build_input, ("route_data", "travel_times", "package_data"))
    routes = _read_routes(*paths)
    sequences = index_records(data.build_input("actual_sequences"))
    unlisted = sorted(sequences.keys() - {route.id for route in routes})
    routes += [ChallengeRoute(route_id, None, None, None, ()) for route_id in unlisted]
    return [ChallengePastRoute(route, sequences.get(route.id)) for route in routes]


def read_answered_routes(data: DataFolder) -> list[ChallengePastRoute]:
    """The new routes, in the order in which they were then driven."""
    actuals = index_records(data.score_input("actual_sequences"))
    answered = (route for route in read_new_routes(data) if route.id in actuals)
    return [ChallengePastRoute(route, actuals[route.id], strict=False) for route in answered]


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

    def joined(route_id: str) -> ChallengeRoute:
        route, matrix, parcels = (files.get(path, {}).get(route_id) for path in (routes, times, packages))
        missing_from = tuple(path.name for path, held in files.items() if route_id not in held)
        return ChallengeRoute(route_id, route, matrix, parcels, missing_from)

    return list(map(joined, dict.fromkeys(chain.from_iterable(files.values()))))


def _refuse_long_routes(records: Iterable[Record]) -> None:
    """Check the limit on stops before any work, not hours into it. Only a large record can be over it."""
    for record in records:
        if record.end - record.start > MAX_ROUTE_STOPS * len('"a":{},'):
            check_size(RouteKey("", None, record.route_id), len(as_mapping(parsed(record).get("stops"))))


def _stations(stops: dict[str, dict[str, Any]]) -> list[str]:
    """The stops of the type Station, the likeliest first: one that has a zone is a mistyped drop-off."""
    typed = (stop for stop, about in stops.items() if as_text(about.get("type")).lower() == "station")
    return sorted(typed, key=lambda stop: (bool(as_text(stops[stop].get("zone_id"))), stop))


@lru_cache(maxsize=1024)
def _timestamp(text: str) -> datetime.datetime:
    """ISO 8601, with or without leading zeros; in UTC unless it says otherwise."""
    padded = re.sub(r"(?<=[-T :])(?=\d(?!\d))", "0", text.replace("/", "-"))
    try:
        moment = datetime.datetime.fromisoformat(padded)
    except ValueError:
        raise ValueError(f"'{text}' is not a date and time like 2018-07-27 16:00:00") from None
    return moment.replace(tzinfo=moment.tzinfo or datetime.UTC)


def _read_packages(packages: Any, stops: Sequence[str], midnight: str) -> tuple[Floats, Floats, list[str]]:
    """Each stop's window, in seconds after `midnight`, and service time; and what could not be read.

    A stop's window is what all of its packages' windows share.
    """
    windows, service = [[-np.inf, np.inf] for _ in stops], [0.0] * len(stops)
    unlisted = sorted(stop for stop in packages.keys() - set(stops) if packages[stop])
    faults = [f"it has packages for stop {stop}, which is not one of its stops" for stop in unlisted]

    def fields(value: Any, name: str, stop: str) -> dict[str, Any]:
        if not isinstance(value, dict) and value and as_text(value):
            faults.append(f"the {name} of stop {stop} was not used: it is not a JSON object")
        return as_mapping(value)

    for number, stop in enumerate(stops):
        if stop not in packages:
            continue
        for entry in fields(packages[stop], "package data", stop).values():
            package = fields(entry, "package data", stop)
            if 0 <= (seconds := as_number(given := package.get(_SERVICE))) < np.inf:
                service[number] += seconds
            elif text := as_text(given):
                faults.append(f"the {_SERVICE} of stop {stop} was not used: '{text}' is no number of seconds")
            window = fields(package.get("time_window"), "time_window", stop)
            if window and _START not in window and _END not in window:
                faults.append(f"the time_window of stop {stop} was not used: it has no {_START} or {_END}")
            for side, field, narrower in ((0, _START, max), (1, _END, min)):
                if moment := as_text(window.get(field)):
                    try:
                        after = (_timestamp(moment) - _timestamp(midnight)).total_seconds()
                        windows[number][side] = narrower(windows[number][side], after)
                    except ValueError as error:
                        faults.append(f"the {field} of stop {stop} was not used: {error}")
    return np.array(windows), np.array(service), faults


def _clock(date: datetime.date | None, departure: str) -> tuple[str, float]:
    """The start of the day, and the seconds from then to the departure.

    Without a departure no window can be used, so what was given stands in for the first, for the message.
    """
    given = f"{date or '(no date)'} {departure or '(no departure time)'}"
    try:
        return str(date), (_timestamp(given) - _timestamp(str(date))).total_seconds()
    except ValueError:
        return given, nan
