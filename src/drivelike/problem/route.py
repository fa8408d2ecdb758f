"""A day as the arrays that learners and solvers work on, without the jobs that cannot be ordered."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from math import inf, isnan
from typing import Literal, TypeAlias

import numpy as np

from drivelike.arrays import Bools, Floats, Ints, Matrix, Texts, Tour
from drivelike.errors import RouteError
from drivelike.geography import metres_apart, metres_between
from drivelike.problem.day import NO_DEPOT, Day, Legs, RouteKey, Vehicle
from drivelike.problem.legs import bridged, connected, usable_legs

Rating: TypeAlias = Literal["High", "Medium", "Low"]


@dataclass(frozen=True, eq=False)
class Route:
    """Stops to be ordered. Index 0 of every array is the depot, and times are in seconds."""

    key: RouteKey
    stops: tuple[str, ...]
    coordinates: Floats
    zones: tuple[str | None, ...]
    times: Matrix
    windows: Floats
    """One (opens, closes) row for each stop; infinite where there is none."""
    service: Floats
    demands: Floats
    """A column for each of the `measures`."""
    measures: tuple[str, ...]
    pins: Texts
    vehicle: Vehicle
    waits: bool
    """Whether a vehicle that comes early waits for the window to open."""
    road_km: Matrix | None
    """Where a table or a server gave them."""
    gaps: Bools | None = None
    """The legs for which no way was given. They are timed by way of other stops, and avoided."""
    time_factor: float | None = None
    """What a matrix's or a server's times were multiplied by. None if the times are estimates."""

    @property
    def is_located(self) -> bool:
        """False where a table of distances stands in for all coordinates."""
        return not np.isnan(self.coordinates[-1, 0])

    def as_given(self) -> "Route":
        """With the times before any correction, which are those that sequencers learn from."""
        factor = self.time_factor or 1.0
        return self if factor == 1 else replace(self, times=self.times / factor, time_factor=1.0)

    def km(self) -> Matrix:
        """By road where that is known, and otherwise as the crow flies."""
        if self.road_km is None and self.is_located:
            return metres_between(self.coordinates) / 1000
        return Legs(self.times, self.road_km).distances

    def leg_km(self, tour: Ints) -> Floats:
        """To each stop of the tour after the depot, and then back."""
        heads = np.roll(tour, -1)
        if self.road_km is None and self.is_located:
            return metres_apart(self.coordinates[tour], self.coordinates[heads]) / 1000
        return self.km()[tour, heads]

    def gaps_in(self, tour: Ints) -> Ints:
        """The stops that the tour leaves by a leg for which no way was given."""
        return tour[:0] if self.gaps is None else tour[self.gaps[tour, np.roll(tour, -1)]]

    def select(self, nodes: Ints) -> "Route":
        """A copy over these stops, in this order."""
        return replace(
            self,
            stops=tuple(map(self.stops.__getitem__, nodes.tolist())),
            zones=tuple(map(self.zones.__getitem__, nodes.tolist())),
            coordinates=self.coordinates[nodes],
            times=_among(self.times, nodes),
            windows=self.windows[nodes],
            service=self.service[nodes],
            demands=self.demands[nodes],
            pins=self.pins[nodes],
            road_km=None if self.road_km is None else _among(self.road_km, nodes),
            gaps=None if self.gaps is None else self.gaps[np.ix_(nodes, nodes)],
        )

    def tour_of(self, stops: Iterable[str]) -> Tour:
        """The indices of a sequence of stop ids. Those that the route lacks are passed over.

        Raises:
            RouteError: Unless each drop-off comes once, and the depot first if at all.
        """
        index = {stop: node for node, stop in enumerate(self.stops)}
        nodes = [index[stop] for stop in stops if stop in index]
        tour = nodes if nodes[:1] == [0] else [0, *nodes]
        if sorted(tour) != list(range(len(self.stops))):
            raise RouteError(f"route {self.key}: its sequence must hold every stop once, the depot first")
        return np.array(tour)


@dataclass(frozen=True, eq=False)
class DrivenRoute:
    """A route, with the order in which it was driven."""

    route: Route
    tour: Tour
    rating: Rating | None = None


@dataclass(frozen=True, eq=False)
class CleanedDay:
    """A day's usable jobs as one `Route`, and the way back from its nodes to the day's jobs."""

    day: Day
    route: Route
    """On the first vehicle."""
    jobs: Ints
    """Each node's index among the day's jobs; `UNKNOWN` for the depot."""
    set_aside: Mapping[int, str]
    """The other jobs, each with the reason."""
    faults: tuple[str, ...]

    def nodes_of(self, jobs: Ints) -> Ints:
        """The nodes of a sequence of jobs, without those that were set aside."""
        nodes = np.zeros(len(self.day.jobs), np.int64)
        nodes[self.jobs[1:]] = np.arange(1, len(self.jobs))
        return nodes[jobs][nodes[jobs] > 0]


def cleaned(
    day: Day, times: Matrix, km: Matrix | None, service: Floats, time_factor: float | None = None
) -> CleanedDay:
    """Set aside the jobs without a place or travel times, and sort the rest by place.

    Sorting means that neither ids nor the order of a file's rows, which is often the driven order, can
    sway a plan. The matrices are over `day.places`.
    """
    jobs, coordinates, faults = day.jobs, day.places.coordinates, day.faults
    located, usable = ~np.isnan(coordinates[:, 0]), usable_legs(times)
    np.fill_diagonal(usable, False)
    reasons = np.concatenate(([""], jobs.faults))
    if located.any():
        reasons[~located & ~usable.any(axis=1) & (reasons == "")] = "has no usable coordinates"
    np.fill_diagonal(usable, True)
    reasons[0], has_depot = "", day.depot.id != NO_DEPOT
    wanted = np.append(has_depot, reasons[1:] == "")
    reachable = connected(usable, wanted, prefer_depot=located[0])
    reasons[wanted & ~reachable] = "has missing or impossible travel times"
    kept = 1 + np.flatnonzero(reachable[1:])
    if has_depot and not located[0] and located.any():
        faults += ("the depot has no usable coordinates",)
    if has_depot and not reachable[0]:
        faults += ("the depot has missing or impossible travel times",)
    _borrow_places(coordinates, times, kept)
    labels = np.array([day.depot.id, *jobs.labels()], object)
    labels[0] += " (depot)" * (labels[0] in labels[1:])
    way_out = np.where(usable[0] & located, times[0], 0)
    ties = labels[kept].astype(str), jobs.zones[kept - 1].astype(str), way_out[kept]
    nodes = np.append(0, kept[np.lexsort((*ties, *coordinates[kept].T))])

    def mended(matrix: Matrix) -> tuple[Matrix, Bools]:
        own = _among(matrix, nodes)
        np.fill_diagonal(own, 0.0)
        gaps = ~usable_legs(own)
        if not reachable[0]:
            own[0, gaps[0]] = own[gaps[:, 0], 0] = 0.0
            gaps[0] = gaps[:, 0] = False
        way = slice(None) if reachable[0] else slice(1, None)  # No detour passes a depot without legs.
        own[way, way] = bridged(own[way, way], gaps[way, way])
        return own, gaps

    seconds, gaps = mended(times)
    own, vehicle = jobs[nodes[1:] - 1], day.vehicles[0]
    windows = np.tile([-inf, inf], (len(nodes), 1))
    if not isnan(vehicle.start):
        windows[1:] = own.windows
    route = Route(
        day.key,
        stops=tuple(labels[nodes]),
        coordinates=coordinates[nodes],
        zones=(None, *(zone or None for zone in own.zones)),
        times=seconds if time_factor in (None, 1) else time_factor * seconds,
        windows=windows,
        service=np.append(0.0, service[nodes[1:] - 1]),
        demands=np.vstack((np.zeros(len(jobs.measures)), own.demands)),
        measures=jobs.measures,
        pins=np.concatenate(([""], own.pins)),
        vehicle=replace(vehicle, start=0.0, end=inf) if isnan(vehicle.start) else vehicle,
        waits=day.waits,
        road_km=None if km is None else mended(km)[0],
        gaps=gaps if gaps.any() else None,
        time_factor=time_factor,
    )
    set_aside = {job: reasons[job + 1] for job in np.flatnonzero(reasons[1:] != "").tolist()}
    return CleanedDay(day, route, nodes - 1, set_aside, faults)


def _among(matrix: Matrix, nodes: Ints) -> Matrix:
    return matrix.take(nodes, axis=0).take(nodes, axis=1)


def _borrow_places(coordinates: Floats, times: Matrix, kept: Ints) -> None:
    """Learners need coordinates. A stop that has only travel times takes its nearest neighbour's."""
    blank = np.isnan(coordinates[kept, 0])
    if len(located := kept[~blank]):
        coordinates[kept[blank]] = coordinates[located[times[kept[blank]][:, located].argmin(axis=1)]]
        if np.isnan(coordinates[0, 0]):
            coordinates[0] = coordinates[located].mean(axis=0)
