"""A problem as the table of orders that it might have been, so that its plan has every format of one."""

from dataclasses import replace

import numpy as np
import pandas as pd

from drivelike.io.tables.days import Listing
from drivelike.io.tables.table import Table
from drivelike.io.vroom.days import Posed
from drivelike.settings import TableSettings

_TYPES = {"job": "stop", "pickup": "pickup", "delivery": "dropoff"}


def listing_of(posed: Posed, name: str) -> Listing:
    """Its stops go by their own descriptions or ids, and not by those of the past stops that they match."""
    visits, jobs = posed.request.visits, posed.day.jobs
    ids = np.array([own.task.description or str(own) for own in visits], object)
    columns = {
        "stop_id": ids,
        "type": np.where(jobs.pickups, "pickup", [_TYPES[own.type] for own in visits]),
        **({"shipment": jobs.shipments} if jobs.shipments.any() else {}),
        **{
            f"demand.{measure}".rstrip("."): own
            for measure, own in zip(jobs.measures, jobs.demands.T, strict=True)
        },
    }
    headers, numbers = {column: column.rpartition(".")[2] for column in columns}, np.arange(len(jobs))
    frame = pd.DataFrame(columns).rename(columns=headers).assign(task_id=[str(own.task.id) for own in visits])
    lat, lng = jobs.coordinates.T
    rows = pd.DataFrame({"job": numbers, "lat": lat, "lng": lng, "pickup": jobs.pickups})
    return Listing(
        Table(name, frame, numbers, headers, TableSettings()),
        [replace(posed.day, jobs=replace(jobs, ids=ids))],
        rows.assign(route=0, trip=1, is_depot=False),
        jobs.demands,
        {},
    )
