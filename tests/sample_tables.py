"""The synthetic city's routes as a dispatcher's tables."""

import datetime

import numpy as np
import pandas as pd

from drivelike.problem.schedule import schedule
from drivelike.synthetic.city import DEPARTURE

ANSWERS = ["sequence", "arrival"]


def history_table(routes):
    """Route ids recur daily and between depots, as vans' numbers do."""
    return pd.concat(map(_rows, routes), ignore_index=True)


def stops_table(routes):
    return (
        history_table(routes)
        .drop(columns=ANSWERS)
        .sort_values(["date", "depot", "route_id", "stop_id"], ignore_index=True)
    )


def service_starts(plan):
    """In hours since midnight, for a plan whose arrivals have no dates."""
    return pd.to_timedelta(plan["arrival"]).dt.total_seconds() / 3600 + plan["wait_minutes"] / 60


def _rows(driven):
    route, size = driven.route.select(driven.tour), len(driven.tour)
    start = datetime.datetime.combine(route.key.date, datetime.time())

    def clock(seconds):
        return f"{start + datetime.timedelta(seconds=seconds):%H:%M:%S}" if np.isfinite(seconds) else ""

    return pd.DataFrame(
        {
            "route_id": f"0{route.key.id.rsplit('-')[-1]}",
            "depot": route.key.depot,
            "date": str(route.key.date),
            "stop_id": [route.key.depot, *route.stops[1:]],
            "type": ["depot"] + ["stop"] * (size - 1),
            "lat": route.coordinates[:, 0],
            "lng": route.coordinates[:, 1],
            "zone": [zone or "" for zone in route.zones],
            "window_start": [clock(seconds)[:5] for seconds in route.windows[:, 0]],
            "window_end": [clock(seconds)[:5] for seconds in route.windows[:, 1]],
            "service_seconds": route.service.astype(int),
            "departure": clock(DEPARTURE)[:5],
            "sequence": range(size),
            "arrival": list(map(clock, schedule(driven.route, driven.tour).arrivals)),
        }
    )
