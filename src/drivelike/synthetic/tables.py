"""The city's routes as a dispatcher would export them: one row for each stop."""

import datetime
from collections.abc import Iterable
from math import isfinite

import pandas as pd

from drivelike.problem.route import DrivenRoute, Route
from drivelike.problem.schedule import schedule
from drivelike.synthetic.city import FIRST_DAY


def history_table(history: Iterable[DrivenRoute]) -> pd.DataFrame:
    rows = []
    for driven in history:
        arrivals = schedule(driven.route, driven.tour).arrivals.tolist()
        for sequence, (stop, arrival) in enumerate(zip(driven.tour.tolist(), arrivals, strict=True)):
            as_driven = {"sequence": sequence, "arrival": _clock(arrival, "seconds"), "rating": driven.rating}
            rows.append(_row(driven.route, stop) | as_driven)
    return pd.DataFrame(rows)


def stops_table(routes: Iterable[Route]) -> pd.DataFrame:
    return pd.DataFrame(_row(route, stop) for route in routes for stop in range(len(route.stops)))


def _row(route: Route, stop: int) -> dict[str, object]:
    (lat, lng), (opens, closes) = route.coordinates[stop].tolist(), route.windows[stop].tolist()
    return {
        "route_id": route.key.id,
        "date": str(route.key.date),
        "depot": route.key.depot,
        "departure": _clock(route.vehicle.start),
        "stop_id": route.stops[stop],
        "type": "stop" if stop else "depot",
        "lat": lat,
        "lng": lng,
        "zone": route.zones[stop] or "",
        "window_start": _clock(opens),
        "window_end": _clock(closes),
        "service_seconds": round(route.service[stop]),
    }


def _clock(seconds: float, precision: str = "minutes") -> str:
    if not isfinite(seconds):
        return ""
    moment = datetime.datetime.combine(FIRST_DAY, datetime.time()) + datetime.timedelta(seconds=seconds)
    return moment.time().isoformat(precision)
