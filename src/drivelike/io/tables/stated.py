"""Reading back a plan's table, with the figures that it states."""

from math import isnan
from typing import cast

import numpy as np

from drivelike.arrays import Ints
from drivelike.io.tables.columns import PLAN
from drivelike.io.tables.days import Reading, is_fleet_plan, read_days
from drivelike.io.tables.history import past_routes
from drivelike.io.tables.numbers import numbers
from drivelike.io.tables.reading import TableSource
from drivelike.problem.history import PastRoute
from drivelike.problem.stated import StatedRoute


def read_plan(source: TableSource, reading: Reading) -> tuple[list[StatedRoute], bool]:
    """The routes in a table that we wrote, and whether they are a fleet's."""
    listing = read_days(source, PLAN, reading)
    table, is_fleet, rows = listing.table, is_fleet_plan(listing.table), listing.rows
    said, jobs = table.text("note" if is_fleet else "flag"), rows["job"].to_numpy()
    figures = np.column_stack([numbers(table, column, {}) for column in ("confidence", "route_km")])
    trips = cast(dict[tuple[int, int], Ints], rows.groupby(["route", "trip"]).indices)
    days, rested = listing.days, table.text("break_at") != ""
    rows_of = {days[day].key.of_trip(trip): (day, own) for (day, trip), own in trips.items() if day >= 0}

    def stated(past: PastRoute) -> StatedRoute:
        day, own = rows_of[past.key]
        # What the depot's row says is said of the whole route.
        shared, labels, notes = next(iter(said[own[jobs[own] < 0]]), ""), days[day].jobs.labels(), {}
        for row in own[(jobs[own] >= 0) & (said[own] != shared)]:
            notes[labels[jobs[row]]] = said[row].removesuffix(f"; {shared}")
        confidence, km = (None if isnan(value) else value for value in np.fmax.reduce(figures[own]).tolist())
        return StatedRoute(past, notes, (shared,) * bool(shared), confidence, km, bool(rested[own].any()))

    return list(map(stated, past_routes(listing))), is_fleet
