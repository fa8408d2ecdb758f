"""A fleet's day as rows of the report: the whole day, then each vehicle."""

from dataclasses import dataclass
from functools import cached_property
from math import isclose

import numpy as np
from msgspec.structs import replace

from drivelike.domain.arrays import Floats, Ints
from drivelike.domain.fleet import Routing
from drivelike.domain.fleet_day import DrivenDay
from drivelike.domain.fleet_places import Distances, Places, gather
from drivelike.domain.planned_day import PlannedDay
from drivelike.metrics.planned_day import differences
from drivelike.report.content import Drawing, Row, Trip, to_places


def fleet_rows(plan: PlannedDay, driven: DrivenDay | None, distances: Distances) -> list[Row]:
    """A vehicle is shown beside the driven route with which it shares most stops, whoever drove that."""
    places, numbers = gather([plan.places, *([driven.day.places] if driven else [])])
    day = _Day(plan, places, distances)
    theirs = tuple(numbers[1][route] for route in driven.routing) if driven else ()
    total = day.row("All vehicles", np.arange(1, len(plan.places)), plan.routing, theirs)
    if driven:
        arcs, routes = differences(plan, driven.day.places, driven.routing)
        total = replace(total, arc_difference=arcs, route_difference=routes)
    rows = [replace(total, is_total=True, load=float(plan.loads.sum()))]
    for name, route, load in zip(plan.vehicles, plan.routing, plan.loads.tolist(), strict=True):
        in_common = [np.isin(other, route).sum() for other in theirs]
        likest = (theirs[int(np.argmax(in_common))],) if any(in_common) else ()
        rows.append(replace(day.row(name, route, (route,), likest), load=load))
    return rows


@dataclass(frozen=True, eq=False)
class _Day:
    plan: PlannedDay
    places: Places
    """The plan's, then those that were only driven to."""
    distances: Distances

    def row(self, name: str, stops: Ints, proposed: Routing, driven: Routing) -> Row:
        shown = np.unique(np.concatenate((stops, *driven)))
        places, own = self.places.select(shown), self.places.select(stops).ids
        flags = {stop: self.plan.notes[stop] for stop in own if stop in self.plan.notes}
        minutes = [(self.plan.arrivals[route] // 60).tolist() for route in proposed]
        drawing = Drawing(
            ids=places.ids,
            places=to_places(places.coordinates),
            depot=to_places(self.places.coordinates[:1])[0],
            groups=self._vehicle_of[shown].tolist(),
            group_names=self.plan.vehicles,
            proposed=[
                Trip(stops=np.searchsorted(shown, route).tolist(), arrivals=arrivals, late=[])
                for route, arrivals in zip(proposed, minutes, strict=True)
            ],
            driven=[
                Trip(stops=np.searchsorted(shown, route).tolist(), arrivals=[], late=[]) for route in driven
            ],
            flags=flags,
            by_clock=True,
        )
        km, driven_km = (self._km(routing) for routing in (proposed, driven))
        return Row(
            name=name,
            date=self.plan.date,
            stops=len(stops),
            km=km,
            driven_km=driven_km,
            flagged=len(flags),
            drawing=drawing.packed(),
        )

    def _km(self, routing: Routing) -> float | None:
        """None unless our distances are the plan's, since the table lacks the way back to the depot."""
        if not (routing and self._same_distances):
            return None
        return round(sum(float(self._legs(route).sum()) for route in routing), 3)

    @cached_property
    def _same_distances(self) -> bool:
        pairs = zip(self.plan.routing, self.plan.km_to_last_stop, strict=True)
        return all(
            isclose(self._legs(route)[:-1].sum(), km, rel_tol=1e-3, abs_tol=0.01) for route, km in pairs
        )

    def _legs(self, route: Ints) -> Floats:
        km = self.distances.km(self.places.select(np.concatenate(([0], route))))
        located = np.flatnonzero(~np.isnan(km[0]))
        return km[located, np.roll(located, -1)]

    @cached_property
    def _vehicle_of(self) -> Ints:
        vehicle_of = np.full(len(self.places), -1)
        for vehicle, route in enumerate(self.plan.routing):
            vehicle_of[route] = vehicle
        return vehicle_of
