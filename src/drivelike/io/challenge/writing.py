"""Writing driven routes as the inputs of an rc-cli data tree, one route in memory at a time."""

import datetime
import json
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from math import isfinite, nan
from pathlib import Path
from typing import Any

import msgspec

from drivelike.arrays import positions
from drivelike.io.challenge.layout import DataFolder
from drivelike.problem.route import DrivenRoute, Route

_INVALID_SCORE = 1.0
_UNDATED = datetime.date(1970, 1, 1)
_QUESTIONS = ("route_data", "travel_times", "package_data")
_ANSWERS = ("actual_sequences", "invalid_sequence_scores")


def write_data_tree(root: Path, history: Iterable[DrivenRoute], new_routes: Iterable[DrivenRoute]) -> None:
    """Write a data folder's inputs. The new routes' sequences go where only `score` reads them.

    Route ids must not recur.
    """
    data = DataFolder(root)
    _write([data.build_input(name) for name in (*_QUESTIONS, *_ANSWERS)], history, rated=True)
    paths = [*map(data.apply_input, _QUESTIONS), *map(data.score_input, _ANSWERS)]
    _write(paths, new_routes, rated=False)


def _write(paths: Sequence[Path], routes: Iterable[DrivenRoute], rated: bool) -> None:
    with ExitStack() as stack:
        for path in paths:
            path.parent.mkdir(parents=True, exist_ok=True)
        files = [stack.enter_context(path.open("wb")) for path in paths]
        for file in files:
            file.write(b"{")
        for number, driven in enumerate(routes):
            opening = (b"," if number else b"") + msgspec.json.encode(driven.route.key.id) + b":"
            for file, record in zip(files, _records(driven, rated), strict=True):
                file.write(opening + record)
        for file in files:
            file.write(b"}")


def _records(driven: DrivenRoute, rated: bool) -> tuple[bytes, ...]:
    route = driven.route
    midnight = datetime.datetime.combine(route.key.date or _UNDATED, datetime.time())
    departure = midnight + datetime.timedelta(seconds=route.vehicle.start)
    stops = (
        {"lat": lat, "lng": lng, "type": "Dropoff" if number else "Station", "zone_id": zone or nan}
        for number, ((lat, lng), zone) in enumerate(zip(route.coordinates.tolist(), route.zones, strict=True))
    )
    fields = {
        "station_code": route.key.depot,
        "date_YYYY_MM_DD": str(departure.date()),
        "departure_time_utc": str(departure.time()),
        "stops": _by_stop(route, stops),
        **({"route_score": driven.rating} if rated and driven.rating else {}),
    }
    times = _by_stop(route, (_by_stop(route, row) for row in route.times.tolist()))
    actual = {"actual": _by_stop(route, positions(driven.tour).tolist())}
    # msgspec is quicker, but only `json` writes the challenge's bare NaN.
    route_data, packages = (json.dumps(record).encode() for record in (fields, _packages(route, midnight)))
    encode = msgspec.json.encode
    return route_data, encode(times), packages, encode(actual), encode(_INVALID_SCORE)


def _packages(route: Route, midnight: datetime.datetime) -> dict[str, Any]:
    def moment(seconds: float) -> str | float:
        return str(midnight + datetime.timedelta(seconds=round(seconds))) if isfinite(seconds) else nan

    packages: dict[str, Any] = {route.stops[0]: {}}
    for node, stop in enumerate(route.stops[1:], start=1):
        opens, closes = map(moment, route.windows[node].tolist())
        window = {"start_time_utc": opens, "end_time_utc": closes}
        package = {"time_window": window, "planned_service_time_seconds": route.service[node].item()}
        packages[stop] = {f"PackageID_{stop}": package}
    return packages


def _by_stop(route: Route, values: Iterable[Any]) -> dict[str, Any]:
    return dict(zip(route.stops, values, strict=True))
