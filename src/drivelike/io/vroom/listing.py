"""A problem as the table of orders that it might have been, so that its plan has every format of one."""

from dataclasses import replace
from math import inf
from typing import Any

import numpy as np
import pandas as pd

from drivelike.io.tables.columns import amount_column
from drivelike.io.tables.days import Listing
from drivelike.io.tables.table import Table, as_clock
from drivelike.io.vroom.days import Posed
from drivelike.problem.jobs import ANY_TIME, Window, alternatives
from drivelike.settings import TableSettings

_TYPES = {"job": "stop", "pickup": "pickup", "delivery": "dropoff"}


def listing_of(posed: Posed, name: str) -> Listing:
    """The problem's tasks as rows, under their own descriptions or ids, not those of matched past stops."""
    visits, jobs = posed.request.visits, posed.day.jobs
    ids = np.array([own.task.description or str(own) for own in visits], object)
    rules: dict[str, Any] = {
        "window": list(map(_windows_text, map(alternatives, jobs.windows, jobs.closures, strict=True))),
        "service_time": jobs.service + jobs.setups,
        "shipment": jobs.shipments,
        "skills": [", ".join(sorted(own)) for own in jobs.skills],
        "priority": jobs.priorities,
    }
    loads = zip(jobs.measures, jobs.demands.T, strict=True)
    columns = {
        "stop_id": ids,
        "type": np.where(jobs.pickups, "pickup", [_TYPES[own.type] for own in visits]),
        **{name: cells for name, cells in rules.items() if any(cells) or name == "service_time"},
        **{amount_column("demand", measure): own for measure, own in loads},
    }
    headers = {column: column.rpartition(".")[2] for column in columns} | {"service_time": "service_seconds"}
    frame = pd.DataFrame(columns).rename(columns=headers).assign(task=list(map(str, visits)))
    numbers = np.arange(len(jobs))
    lat, lng = jobs.coordinates.T
    opens, closes = jobs.windows.T
    rows = pd.DataFrame(
        {"job": numbers, "stop": ids, "lat": lat, "lng": lng, "opens": opens, "closes": closes}
    )
    return Listing(
        Table(name, frame, numbers, headers, TableSettings()),
        [replace(posed.day, jobs=replace(jobs, ids=ids))],
        rows.assign(route=0, trip=1, is_depot=False, zone="", pickup=jobs.pickups),
        jobs.demands,
        {},
    )


def _windows_text(windows: list[Window]) -> str:
    spans = ((as_clock(max(opens, 0)), closes) for opens, closes in windows if (opens, closes) != ANY_TIME)
    return ", ".join(
        f"{opens}-{as_clock(max(closes, 0))}" if closes < inf else f"from {opens}" for opens, closes in spans
    )
