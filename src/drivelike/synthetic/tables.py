"""The city's routes as a dispatcher would export them: one row for each stop."""

import datetime
from collections.abc import Iterable
from math import isfinite

import pandas as pd

from drivelike.domain.route import DrivenRoute, Route
from drivelike.metrics.schedule import schedule
from drivelike.synthetic.city import DEPARTURE, FIRST_DAY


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
        "departure": _clock(0),
        "stop_id": route.stops[stop],
        "type": "stop" if stop else "depot",
        "lat": lat,
        "lng": lng,
        "zone": route.zones[stop] or "",
        "window_start": _clock(opens),
        "window_end": _clock(closes),
        "service_seconds": round(route.service[stop]),
    }


def _clock(after_departure: float, precision: str = "minutes") -> str:
    if not isfinite(after_departure):
        return ""
    moment = datetime.datetime.combine(FIRST_DAY, DEPARTURE) + datetime.timedelta(seconds=after_departure)
    return moment.time().isoformat(precision)
