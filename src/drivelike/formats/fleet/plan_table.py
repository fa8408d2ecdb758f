"""Plans as one table, with a row for every row of the stops."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from drivelike.domain.fleet_day import FleetError, FleetPlan
from drivelike.formats.fleet.stops import ListedDay, StopList
from drivelike.formats.tables.plans import set_apart
from drivelike.formats.tables.table import as_clock

_COLUMNS = ("date", "vehicle", "sequence", "stop", "lat", "lon", "demand", "load", "km", "arrival", "note")
_REWRITTEN = ("date", "stop_id", "lat", "lng", "demand")


def plan_table(stops: StopList, plans: Sequence[FleetPlan | FleetError]) -> pd.DataFrame:
    """Each vehicle starts with a row for the depot. The user's other columns follow ours."""
    days = [_DayRows(stops, listed).of(plan) for listed, plan in zip(stops.days, plans, strict=True)]
    ours = pd.DataFrame([row for day in days for row in day], columns=[*_COLUMNS, "position"])
    table = stops.rows.table
    theirs = table.frame.drop(columns=[table.headers[column] for column in _REWRITTEN if column in table])
    carried = set_apart(theirs, _COLUMNS).astype(object).reindex(ours.pop("position")).reset_index(drop=True)
    return pd.concat([ours.astype({"sequence": "Int64"}), carried], axis="columns")


class _DayRows:
    def __init__(self, stops: StopList, listed: ListedDay) -> None:
        self._stops, self._day = stops, listed.day
        self._positions: dict[int | str, list[int]] = {}
        """The table's rows at each node, and at each id that was set aside."""
        for position, node in zip(listed.positions.tolist(), listed.nodes.tolist(), strict=True):
            if node:
                stop = node if node > 0 else stops.rows.ids[position]
                self._positions.setdefault(stop, []).append(position)

    def of(self, plan: FleetPlan | FleetError) -> list[dict[str, Any]]:
        if isinstance(plan, FleetError):
            return [row for stop in self._positions for row in self._visit(stop, f"not planned: {plan}")]
        rows = [row for vehicle in range(len(plan.routing)) for row in self._route(plan, vehicle)]
        stranded = [stop for stop, vehicle in plan.carriers.items() if vehicle is None]
        return rows + [row for stop in stranded for row in self._visit(stop, plan.notes[stop])]

    def _route(self, plan: FleetPlan, vehicle: int) -> list[dict[str, Any]]:
        unordered = [stop for stop, carrier in plan.carriers.items() if carrier == vehicle]
        if not (stops := [*plan.routing[vehicle].tolist(), *unordered]):
            return []
        name, ordered = self._day.vehicles[vehicle].name, len(plan.routing[vehicle])
        km = np.cumsum([0, *plan.legs_km[vehicle]]).round(3).tolist()
        times = plan.schedules[vehicle] if plan.schedules else ()
        rows, load = [], 0.0
        for turn, stop in enumerate([0, *stops]):
            note = plan.notes.get(stop, "")
            for row in self._visit(stop, note) if turn else [self._depot()]:
                load += np.nan_to_num(row["demand"])
                rows.append(row | {"vehicle": name, "sequence": turn, "load": round(float(load), 9)})
                if turn <= ordered:
                    rows[-1] |= {"km": km[turn], "arrival": as_clock(times[turn]) if len(times) else None}
        return rows

    def _depot(self) -> dict[str, Any]:
        name, (lat, lon) = self._day.places.ids[0], self._day.places.coordinates[0]
        return {"date": self._day.date, "stop": name, "lat": lat, "lon": lon, "demand": 0.0, "note": ""}

    def _visit(self, stop: int | str, note: str) -> list[dict[str, Any]]:
        rows = self._stops.rows
        return [
            {
                "date": self._day.date,
                "stop": rows.ids[position],
                "lat": rows.coordinates[position, 0],
                "lon": rows.coordinates[position, 1],
                "demand": rows.demands[position],
                "note": "; ".join(filter(None, (self._stops.notes.get(position), note))),
                "position": position,
            }
            for position in self._positions[stop]
        ]
