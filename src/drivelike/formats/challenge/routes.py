"""Routes from the challenge's input files, each read only when it is loaded."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, cast, get_args

import numpy as np

from drivelike.domain.errors import InputError, RouteError
from drivelike.domain.pace import Pace
from drivelike.domain.route import MAX_STOPS, NO_DEPOT, DrivenRoute, Rating, Route, RouteKey, check_size
from drivelike.formats.challenge.layout import DataFolder
from drivelike.formats.challenge.packages import read_packages
from drivelike.formats.challenge.records import MAX_MATRIX_BYTES, Record, index_records
from drivelike.formats.challenge.values import (
    as_mapping,
    as_number,
    as_sequence,
    as_text,
    read_moment,
    read_times,
)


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

    def load(self) -> Route:
        return self.build(_parsed(self.route))

    def build(self, fields: dict[str, Any]) -> Route:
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
        stops = (stations[0] if stations else NO_DEPOT, *(stop for stop in details if stop not in stations))
        rows = [details.get(stop, {}) for stop in stops]
        coordinates = np.array([(as_number(row.get("lat")), as_number(row.get("lng"))) for row in rows])
        clock = as_text(fields.get("departure_time_utc"))
        departure = f"{key.date or '(no date)'} {clock or '(no departure time)'}"
        windows, service, unread = read_packages(packages, stops, departure)
        return Route(
            key,
            stops,
            coordinates,
            zones=tuple(as_text(row.get("zone_id")) or None for row in rows),
            times=read_times(self.times, stops) if self.times else Pace().travel_times(coordinates),
            windows=windows,
            service=service,
            set_aside=dict.fromkeys(stations[1:], "is a second station"),
            faults=(*faults, *unread),
        ).sound()

    def _origins(self) -> list[str]:
        return [stop for stop, _ in self.times.members()] if self.times else []

    def _key(self, fields: dict[str, Any]) -> RouteKey:
        try:
            date = read_moment(as_text(fields.get("date_YYYY_MM_DD"))).date()
        except ValueError:
            date = None
        return RouteKey(as_text(fields.get("station_code")), date, self.id)


@dataclass(frozen=True)
class ChallengeHistoryRoute:
    source: ChallengeRoute
    actual: Record | None

    @property
    def key(self) -> RouteKey:
        return self.source.key

    def load(self) -> DrivenRoute:
        fields = _parsed(self.source.route)
        route = self.source.build(fields)
        sequence = as_sequence(_parsed(self.actual).get("actual"))
        if faults := [*route.faults, *(f"stop {stop} {why}" for stop, why in route.set_aside.items())]:
            raise RouteError(f"route {route.key}: {faults[0]}")
        if sequence is None:
            raise RouteError(
                f"route {route.key}: its actual sequence is missing, or is not 0, 1, 2 and so on"
            )
        rating = as_text(fields.get("route_score")).capitalize()
        rated = cast(Rating, rating) if rating in get_args(Rating) else None
        return DrivenRoute(route, route.tour_of(sequence), rated)


def read_history(data: DataFolder) -> list[ChallengeHistoryRoute]:
    paths = map(data.build_input, ("route_data", "travel_times", "package_data"))
    routes, sequences = _read_routes(*paths), index_records(data.build_input("actual_sequences"))
    strays = sorted(sequences.keys() - {route.id for route in routes})
    routes += [ChallengeRoute(stray, None, None, None, ()) for stray in strays]
    return [ChallengeHistoryRoute(route, sequences.get(route.id)) for route in routes]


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
        if record.end - record.start > MAX_STOPS * len('"a":{},'):
            check_size(RouteKey("", None, record.route_id), len(as_mapping(_parsed(record).get("stops"))))


def _stations(stops: dict[str, dict[str, Any]]) -> list[str]:
    """The likeliest first: one that has a zone is a mistyped drop-off."""
    typed = (stop for stop, about in stops.items() if as_text(about.get("type")).lower() == "station")
    return sorted(typed, key=lambda stop: (bool(as_text(stops[stop].get("zone_id"))), stop))


def _parsed(record: Record | None) -> dict[str, Any]:
    return as_mapping(record.parse()) if record else {}
