"""Format 2: a model as a tree of plain values and arrays. docs/snapshots.md describes it."""

import datetime
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from math import nan
from typing import Any

import msgspec
import numpy as np

from drivelike.arrays import Ints
from drivelike.errors import ModelError
from drivelike.model.snapshot import (
    AreaHabits,
    ContextModel,
    DepotWeights,
    Snapshot,
    StopNetwork,
    StopWeights,
)
from drivelike.model.zones import ZonedRoute, Zoning
from drivelike.problem.day import Day
from drivelike.problem.history import PastRoute
from drivelike.problem.jobs import Jobs
from drivelike.problem.vehicles import Depot, Vehicle
from drivelike.settings import Settings
from drivelike.travel.pace import Pace
from drivelike.travel.ranges import ArrivalRanges

type Tree = dict[str, Any]

PARTS: dict[str, tuple[int, Any]] = {
    "weights": (1, dict[str, DepotWeights]),
    "context": (1, ContextModel),
    "stop_network": (1, StopNetwork),
    "neighbour_network": (1, StopNetwork),
    "stop_weights": (1, dict[str, StopWeights]),
    "areas": (1, dict[str, AreaHabits]),
    "pace": (1, Pace),
    "ranges": (1, ArrivalRanges),
}
"""The version and the type of each fitted part but the zones. A change of fields is a new version."""
ZONES_VERSION = 1
_JOB_COLUMNS = ("coordinates", "windows", "service", "zones", "pins")


def to_tree(model: Snapshot) -> Tree:
    parts = {
        name: {"version": version, "value": getattr(model, name)}
        for name, (version, _) in PARTS.items()
        if getattr(model, name)
    }
    zones = {"version": ZONES_VERSION, "value": _zones_tree(model)}
    history = _history_tree(model.history)
    return {"settings": model.settings, "travel": model.travel, **history, "parts": {"zones": zones, **parts}}


def from_tree(tree: Tree) -> Snapshot:
    """The model that a tree describes. Raises `ModelError` for a part that a later release wrote."""
    known = {"zones": ZONES_VERSION} | {name: version for name, (version, _) in PARTS.items()}
    for name, part in tree["parts"].items():
        if part["version"] > known.get(name, 0):
            raise ModelError(f"its part '{name}' of version {part['version']} is from a later release")
    history = _history(tree["routes"], tree["jobs"], tree["visits"])
    stored = tree["parts"]
    parts = {
        name: msgspec.convert(stored[name]["value"], kind, dec_hook=lambda _, array: array)
        for name, (_, kind) in PARTS.items()
        if name in stored
    }
    zoned = _zoned(history, stored["zones"]["value"])
    return Snapshot(
        msgspec.convert(tree["settings"], Settings), history, zoned, travel=tree["travel"], **parts
    )


def _history_tree(history: Sequence[PastRoute]) -> Tree:
    depots = [past.day.depot for past in history]
    vehicles = [past.vehicle for past in history]
    jobs = Jobs.joined([past.day.jobs for past in history])
    routes = {
        "depot": [depot.name for depot in depots],
        "date": [past.key.date for past in history],
        "id": [past.key.id for past in history],
        "rating": [past.rating for past in history],
        "depot_id": [depot.id for depot in depots],
        "depot_coordinates": np.array([depot.place for depot in depots]),
        "vehicle": [vehicle.name for vehicle in vehicles],
        "driver": [vehicle.driver for vehicle in vehicles],
        "shift": np.array([(vehicle.start, vehicle.end) for vehicle in vehicles]),
        "capacities": np.array([past.vehicle.limits(jobs.measures) for past in history]),
        "jobs": np.array([len(past.day.jobs) for past in history]),
        "visits": np.array([len(past.visits) for past in history]),
    }
    columns = {name: getattr(jobs, name) for name in _JOB_COLUMNS}
    columns = {name: own for name, own in columns.items() if not _is_blank(own, Jobs.BLANKS[name])}
    if not _is_blank(arrivals := np.concatenate([past.arrivals for past in history]), nan):
        columns["arrivals"] = arrivals
    if any(past.given_seconds is not None for past in history):
        given = (
            past.arrivals * nan if past.given_seconds is None else past.given_seconds for past in history
        )
        columns["given_seconds"] = np.concatenate(list(given))
    return {
        "routes": routes,
        "jobs": {"ids": jobs.ids, "measures": jobs.measures, "demands": jobs.demands, **columns},
        "visits": np.concatenate([past.visits for past in history]).astype(np.int16),
    }


def _is_blank(column: Any, blank: Any) -> bool:
    return bool(((column == blank) | (column != column)).all())


def _history(routes: Tree, columns: Tree, visits: Ints) -> tuple[PastRoute, ...]:
    columns = dict(columns)
    arrivals = columns.pop("arrivals", np.broadcast_to(nan, len(columns["ids"])))
    given = columns.pop("given_seconds", None)
    jobs, history = Jobs.from_columns(**columns), []
    rows = (dict(zip(routes, values, strict=True)) for values in zip(*routes.values(), strict=True))
    for row, own, visited in zip(rows, _spans(routes["jobs"]), _spans(routes["visits"]), strict=True):
        limits = dict(zip(jobs.measures, row["capacities"].tolist(), strict=True))
        start, end = row["shift"].tolist()
        vehicle = Vehicle(row["vehicle"], limits, start, end, row["driver"], route_id=row["id"])
        depot = Depot.at(row["depot_coordinates"], row["depot"], row["depot_id"])
        day = Day(depot, jobs[own], (vehicle,), row["date"] and datetime.date.fromisoformat(row["date"]))
        legs = None if given is None else given[own]
        history.append(PastRoute(day, visits[visited], arrivals[own], row["rating"], given_seconds=legs))
    return tuple(history)


def _zones_tree(model: Snapshot) -> Tree:
    rows = {past.key: row for row, past in enumerate(model.history)}
    zonings = [p.zoning for p in model.zoned]
    return {
        "routes": np.array([rows[past.key] for past in model.zoned], np.int64),
        "zones": np.array([len(zoning.names) for zoning in zonings], np.int64),
        "names": np.array([name for zoning in zonings for name in zoning.names], object),
        "zone_of": np.concatenate([np.empty(0, np.int16), *(zoning.zone_of for zoning in zonings)]),
    }


def _zoned(history: Sequence[PastRoute], zones: Tree) -> tuple[ZonedRoute, ...]:
    routes, names = [history[row] for row in zones["routes"]], zones["names"].tolist()
    spans = _spans(zones["zones"]), _spans([len(past.day.jobs) for past in routes])
    zonings = (
        Zoning(tuple(names[own]), zones["zone_of"][stops], past.day.jobs.coordinates)
        for past, own, stops in zip(routes, *spans, strict=True)
    )
    return tuple(ZonedRoute(past.key, past.rating, own) for past, own in zip(routes, zonings, strict=True))


def _spans(lengths: Iterable[int]) -> list[slice]:
    return [slice(start, end) for start, end in pairwise(accumulate(map(int, lengths), initial=0))]
