"""A day as the arrays that learners and solvers work on, without the jobs that cannot be ordered."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import inf, isnan
from typing import Literal, NamedTuple

import numpy as np

from drivelike.arrays import Bools, Floats, Ints, Matrix, Texts, Tour
from drivelike.errors import RouteError
from drivelike.geography import metres_apart, metres_between
from drivelike.problem.day import Day, Legs, RouteKey
from drivelike.problem.jobs import ANY_TIME, Jobs, Window
from drivelike.problem.legs import bridged, connected, usable_legs
from drivelike.problem.vehicles import NO_DEPOT, Vehicle

type Rating = Literal["High", "Medium", "Low"]
type Estimate = Callable[[Floats], Floats]
"""Seconds for metres as the crow flies."""

SECONDS, KM = 0, 1
"""The rows of a `Terminal`'s legs."""
_LARGE = 1000


class StopRules(NamedTuple):
    """What a route's stops ask beyond a delivery in one window. The fields are those of `Jobs`, by node."""

    closures: Floats
    skills: Texts
    priorities: Floats
    pickups: Bools
    partners: Ints
    """The other end of each one's shipment; 0 for none."""
    is_final: Bools
    """Whether a route ends there, with no way home."""
    setups: Floats
    """A route's `service` includes these."""
    collected: Floats

    @classmethod
    def blank(cls, nodes: int) -> StopRules:
        no, jobs = np.zeros(nodes, np.bool_), Jobs.from_columns([""] * nodes)
        partners = np.zeros(nodes, np.int64)
        return cls(jobs.closures, jobs.skills, jobs.priorities, no, partners, no, jobs.setups, jobs.collected)

    @classmethod
    def of(cls, jobs: Jobs) -> StopRules:
        own = Jobs.joined((Jobs.from_columns([""]), jobs))
        ends = own.partners().clip(min=0), own.pins == "end"
        return cls(own.closures, own.skills, own.priorities, own.pickups, *ends, own.setups, own.collected)

    def select(self, nodes: Ints) -> StopRules:
        numbers = np.zeros(len(self.partners), np.int64)
        numbers[nodes[nodes > 0]] = np.flatnonzero(nodes)
        return StopRules._make(own[nodes] for own in self)._replace(partners=numbers[self.partners[nodes]])


@dataclass(frozen=True, eq=False)
class CrowTimes:
    """Estimated seconds between places. A large day is planned by parts, and seldom needs them all."""

    coordinates: Floats
    estimate: Estimate

    @cached_property
    def matrix(self) -> Matrix:
        return metres_between(self.coordinates, self.estimate)

    def between(self, tails: Ints, heads: Ints) -> Floats:
        """As `matrix[tails, heads]`."""
        if "matrix" in vars(self):  # A re-plan changes it.
            return self.matrix[tails, heads]
        return self.estimate(metres_apart(self.coordinates[tails], self.coordinates[heads]))

    def among(self, nodes: Ints) -> Matrix:
        if "matrix" in vars(self):
            return _among(self.matrix, nodes)
        return metres_between(self.coordinates[nodes], self.estimate)


class Terminal(NamedTuple):
    """The legs from a vehicle's own start or end to each node, and back, in `SECONDS` and in `KM`."""

    out: Floats
    back: Floats


@dataclass(frozen=True, eq=False)
class Route:
    """Stops to be ordered. Index 0 of every array is the depot, and times are in seconds."""

    key: RouteKey
    stops: tuple[str, ...]
    coordinates: Floats
    zones: tuple[str | None, ...]
    seconds: Matrix | CrowTimes
    """Read them as `times`."""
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
    rules: StopRules | None = None
    terminals: Mapping[str, Terminal] = field(default_factory=dict)
    """By the `str` of each place."""
    depot_hours: Window = ANY_TIME
    profiles: Mapping[str, Route] = field(default_factory=dict)
    """The same stops with the legs of each of the day's profiles."""

    @property
    def times(self) -> Matrix:
        """The seconds from each stop to each other."""
        return self.seconds.matrix if isinstance(self.seconds, CrowTimes) else self.seconds

    def times_of(self, tails: Ints, heads: Ints) -> Floats:
        """As `times[tails, heads]`, without making the matrix."""
        own = self.seconds
        return own.between(tails, heads) if isinstance(own, CrowTimes) else own[tails, heads]

    @cached_property
    def stop_rules(self) -> StopRules:
        return self.rules or StopRules.blank(len(self.stops))

    @property
    def is_located(self) -> bool:
        """False where a table of distances stands in for all coordinates."""
        return not np.isnan(self.coordinates[-1, 0])

    def from_depot(self, stops: Bools | bool = True) -> Floats:
        """The load that its stops, or these, need brought, in each measure."""
        rules = self.stop_rules
        return self.demands[stops & ~rules.pickups & (rules.partners == 0)].sum(axis=0)

    def collected(self) -> Floats:
        """What each stop puts aboard, in each measure."""
        rules = self.stop_rules
        return self.demands * rules.pickups[:, None] + (rules.collected if rules.collected.size else 0.0)

    def roads_of(self, vehicle: Vehicle) -> Route:
        """The route with the legs of this vehicle's profile. Its speed factor is still to be applied."""
        return self.profiles.get(vehicle.profile, self)

    def as_given(self) -> Route:
        """The route with the times before any correction, which are those that sequencers learn from."""
        factor = self.time_factor or 1.0
        return self if factor == 1 else replace(self, seconds=self.times / factor, time_factor=1.0)

    def km(self) -> Matrix:
        """The kilometres between its stops: by road where that is known, and otherwise as the crow flies."""
        if self.road_km is None and self.is_located:
            return metres_between(self.coordinates, lambda metres: metres / 1000)
        return Legs(self.times, self.road_km).distances

    def km_of(self, tails: Ints, heads: Ints) -> Floats:
        """As `km()[tails, heads]`, without the matrix."""
        if self.road_km is None and self.is_located:
            return metres_apart(self.coordinates[tails], self.coordinates[heads]) / 1000
        km = None if self.road_km is None else self.road_km[tails, heads]
        return Legs(self.times[tails, heads], km).distances

    def leg_seconds(self, tour: Ints, vehicle: Vehicle | None = None) -> Floats:
        """The drive to each stop after the tour's start, and to its end; by default, on its own vehicle."""
        vehicle = vehicle or self.vehicle
        roads = self.roads_of(vehicle)
        legs = roads._with_own_ends(roads.times_of(tour, np.append(tour[1:], 0)), tour, vehicle, SECONDS)
        return legs / vehicle.speed_factor

    def leg_km(self, tour: Ints, vehicle: Vehicle | None = None) -> Floats:
        """The kilometres of the legs that `leg_seconds` times."""
        vehicle = vehicle or self.vehicle
        roads = self.roads_of(vehicle)
        return roads._with_own_ends(roads.km_of(tour, np.append(tour[1:], 0)), tour, vehicle, KM)

    def _with_own_ends(self, legs: Floats, tour: Ints, vehicle: Vehicle, row: int) -> Floats:
        if vehicle.start_place and len(tour) > 1:
            legs[0] = self.terminals[str(vehicle.start_place)].out[row, tour[1]]
        if not vehicle.returns or (self.rules and self.rules.is_final[tour[-1]]):
            legs[-1] = 0.0
        elif vehicle.end_place and len(tour) > 1:
            legs[-1] = self.terminals[str(vehicle.end_place)].back[row, tour[-1]]
        return legs

    def own_legs(self, vehicle: Vehicle, row: int) -> tuple[Floats, Floats]:
        """From its start to each node, and from each to its end, in `SECONDS` or in `KM`."""
        nodes, legs = np.arange(len(self.stops)), (self.times_of, self.km_of)[row]
        start, end, depot = vehicle.start_place, vehicle.end_place, np.zeros_like(nodes)
        out = self.terminals[str(start)].out[row] if start else legs(depot, nodes)
        back = self.terminals[str(end)].back[row] if end else legs(nodes, depot)
        return out, np.where(self.stop_rules.is_final | (not vehicle.returns), 0.0, back)

    def between_own_ends(self) -> Route:
        """A copy with its vehicle's own legs, in which node 0 stands for its start and for its end."""
        vehicle = self.vehicle
        roads = self.roads_of(self.vehicle)
        speed = self.vehicle.speed_factor
        if not vehicle.has_own_ends and roads is self and speed == 1:
            return self
        times, km = roads.times.copy(), roads.km().copy()
        for row, matrix in enumerate((times, km)):
            matrix[0, 1:], matrix[1:, 0] = (own[1:] for own in roads.own_legs(vehicle, row))
        plain = replace(vehicle, start_place=None, end_place=None, returns=True, profile="", speed_factor=1.0)
        factor = roads.time_factor if speed == 1 else (roads.time_factor or 1.0) / speed
        return replace(self, seconds=times / speed, road_km=km, vehicle=plain, time_factor=factor)

    def keeps_pins(self, stops: Ints) -> bool:
        """Whether only the first of these stops is pinned first, and only the last one last."""
        pins = self.pins[stops]
        return not ((pins[1:] == "first").any() or (pins[:-1] == "last").any())

    def gaps_in(self, tour: Ints) -> Ints:
        """The stops that the tour leaves by a leg for which no way was given."""
        return tour[:0] if self.gaps is None else tour[self.gaps[tour, np.roll(tour, -1)]]

    def select(self, nodes: Ints) -> Route:
        """A copy over these stops, in this order."""
        own = self.seconds
        return replace(
            self,
            stops=tuple(map(self.stops.__getitem__, nodes.tolist())),
            zones=tuple(map(self.zones.__getitem__, nodes.tolist())),
            coordinates=self.coordinates[nodes],
            seconds=own.among(nodes) if isinstance(own, CrowTimes) else _among(own, nodes),
            windows=self.windows[nodes],
            service=self.service[nodes],
            demands=self.demands[nodes],
            pins=self.pins[nodes],
            road_km=None if self.road_km is None else _among(self.road_km, nodes),
            gaps=None if self.gaps is None else self.gaps[np.ix_(nodes, nodes)],
            rules=self.rules and self.rules.select(nodes),
            terminals={
                place: Terminal(out[:, nodes], back[:, nodes])
                for place, (out, back) in self.terminals.items()
            },
            profiles={name: own.select(nodes) for name, own in self.profiles.items()},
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
    day: Day, times: Matrix | Estimate, km: Matrix | None, service: Floats, time_factor: float | None = None
) -> CleanedDay:
    """Set aside the jobs without a place or travel times, and sort the rest by place.

    Sorting means that neither ids nor the order of a file's rows, which is often the driven order, can
    sway a plan. The matrices are over `day.places`.
    """
    jobs, coordinates, faults = day.jobs, day.places.coordinates, day.faults
    located, has_depot = ~np.isnan(coordinates[:, 0]), day.depot.id != NO_DEPOT
    reachable, reasons = _reachable(day, None if callable(times) else times, located)
    if has_depot and not located[0] and located.any():
        faults += ("the depot has no usable coordinates",)
    if has_depot and not reachable[0]:
        faults += ("the depot has missing or impossible travel times",)
    kept, given = 1 + np.flatnonzero(reachable[1:]), coordinates.copy()
    _borrow_places(coordinates, times, kept)
    labels = np.array([day.depot.id, *jobs.labels()], object)
    if labels[0] in labels[1:]:
        labels[0] += " (depot)"
    nodes = _sorted_by_place(kept, coordinates, labels, jobs.zones, times, located)

    own, vehicle = jobs[nodes[1:] - 1], day.vehicles[0]
    if isnan(vehicle.start):
        own = replace(own, windows=np.tile(ANY_TIME, (len(own), 1)), closures=own.closures[:, :0])
        vehicle = replace(vehicle, start=0.0, end=inf, breaks=())
    pins = np.concatenate(([""], own.pins))
    demands = np.vstack((np.zeros(len(jobs.measures)), own.demands))
    if rules := StopRules.of(own) if jobs.has_rules else None:
        pins[rules.is_final] = "last"
        demands = np.maximum(demands, demands[rules.partners])  # Either end may state a shipment's load.
    seconds: Matrix | CrowTimes
    is_final = np.append(False, own.pins == "end")
    is_whole = reachable[0] and located[nodes].all()
    if callable(times) and len(nodes) >= _LARGE and is_whole and not is_final.any():
        seconds, gaps = CrowTimes(given[nodes], times), None
    else:
        matrix = metres_between(given[nodes], times) if callable(times) else _among(times, nodes)
        gaps = _mend(matrix, reachable[0])
        matrix[is_final, 0] = 0.0
        seconds = matrix if time_factor in (None, 1) else time_factor * matrix
    if km is not None:
        _mend(km := _among(km, nodes), reachable[0])
    route = Route(
        day.key,
        stops=tuple(labels[nodes]),
        coordinates=coordinates[nodes],
        zones=(None, *(zone or None for zone in own.zones)),
        seconds=seconds,
        windows=np.vstack((ANY_TIME, own.windows)),
        service=np.append(0.0, service[nodes[1:] - 1] + own.setups),
        demands=demands,
        measures=jobs.measures,
        pins=pins,
        vehicle=vehicle,
        waits=day.waits,
        road_km=km,
        gaps=gaps,
        time_factor=time_factor,
        rules=rules,
        depot_hours=day.hours,
    )
    set_aside = {job: reasons[job + 1] for job in np.flatnonzero(reasons[1:] != "").tolist()}
    return CleanedDay(day, route, nodes - 1, set_aside, faults)


def _sorted_by_place(
    kept: Ints, coordinates: Floats, labels: Texts, zones: Texts, times: Matrix | Estimate, located: Bools
) -> Ints:
    """The depot, then the `kept` nodes by place. Ties go by the time from the depot, the zone and the id."""
    way_out = np.zeros(len(located)) if callable(times) else np.where(usable_legs(times[0]), times[0], 0)
    ties = labels[kept].astype(str), zones[kept - 1].astype(str), (way_out * located)[kept]
    return np.append(0, kept[np.lexsort((*ties, *coordinates[kept].T))])


def _reachable(day: Day, times: Matrix | None, located: Bools) -> tuple[Bools, Texts]:
    """Which of the depot and the jobs can be ordered, and why not. Without `times`, places decide."""
    jobs, reasons = day.jobs, np.concatenate(([""], day.jobs.faults))
    usable = None if times is None else usable_legs(times)
    if located.any():
        lost = np.flatnonzero(~located & (reasons == ""))
        if usable is not None:
            lost = lost[usable[lost].sum(axis=1) == usable[lost, lost]]  # Without a leg to any other.
        reasons[lost] = "has no usable coordinates"
    reasons[0] = ""
    reachable = wanted = np.append(day.depot.id != NO_DEPOT, reasons[1:] == "")
    if usable is not None or not located[wanted].all():
        usable = np.outer(located, located) if usable is None else usable
        np.fill_diagonal(usable, True)
        reachable = connected(usable, wanted, prefer_depot=located[0])
        reasons[wanted & ~reachable] = "has missing or impossible travel times"
    if jobs.pickups.any():
        partners = 1 + jobs.partners()
        orphans = np.flatnonzero((partners > 0) & (reasons[partners] != "") & (reasons[1:] == "")) + 1
        reasons[orphans] = "is of a shipment whose other stop cannot be planned"
        reachable[orphans] = False
    return reachable, reasons


def _mend(legs: Matrix, has_depot: bool) -> Bools | None:
    """Fill in the legs that are unusable. Returns which those are, if there are any."""
    np.fill_diagonal(legs, 0.0)
    gaps = ~usable_legs(legs)
    if not has_depot:
        legs[0, gaps[0]] = legs[gaps[:, 0], 0] = 0.0
        gaps[0] = gaps[:, 0] = False
    way = slice(None) if has_depot else slice(1, None)  # No detour passes a depot without legs.
    legs[way, way] = bridged(legs[way, way], gaps[way, way])
    return gaps if gaps.any() else None


def _among(matrix: Matrix, nodes: Ints) -> Matrix:
    if len(matrix) < _LARGE:
        return matrix.take(nodes, axis=0).take(nodes, axis=1)
    return matrix[np.ix_(nodes, nodes)]  # Slower, but with no copy on the way.


def _borrow_places(coordinates: Floats, times: Matrix | Estimate, kept: Ints) -> None:
    """Give a stop that has only travel times its nearest neighbour's coordinates, which learners need."""
    blank = np.isnan(coordinates[kept, 0])
    if len(located := kept[~blank]):
        if not callable(times):
            coordinates[kept[blank]] = coordinates[located[times[kept[blank]][:, located].argmin(axis=1)]]
        if np.isnan(coordinates[0, 0]):
            coordinates[0] = coordinates[located].mean(axis=0)
