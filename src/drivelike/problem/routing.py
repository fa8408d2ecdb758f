"""Several vehicles' routes over one day's stops: the problem, its answers, and how far two answers differ."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, pairwise

import numpy as np

from drivelike.arrays import Arcs, Bools, Floats, Ints, Matrix, path_arcs
from drivelike.problem.day import ROUNDING
from drivelike.problem.route import SECONDS, Route
from drivelike.problem.schedule import fits, schedule
from drivelike.problem.vehicles import Costs, Vehicle

type Routing = tuple[Ints, ...]
"""Each vehicle's stops in order, with a 0 for each reload. A vehicle that stays at the depot has none."""
ABOARD, AT_DEPOT = -1, 1


@dataclass(frozen=True, eq=False)
class FleetProblem:
    """A day's stops, vehicles and constraints: all that a fleet's solver needs but the arc costs."""

    route: Route
    """Over all of the day's stops."""
    vehicles: tuple[Vehicle, ...]
    use_all: bool = True
    """Whether the number of vehicles is fixed, rather than a maximum."""
    locks: Mapping[int, int] = field(default_factory=dict)
    """The vehicle of each stop that may go on one only. Its other shifts will do too."""
    driven: Mapping[int, int] = field(default_factory=dict)
    """For each vehicle that has left, how many entries of its route are behind it. A search keeps those."""
    whereabouts: Mapping[int, int] = field(default_factory=dict)
    """Of some stops' goods: `ABOARD` a trip that has begun, or `AT_DEPOT` and so only for a later one."""
    suggested: Routing | None = None
    """Where a search starts, as far as it goes."""
    thrift: float = 0.0
    """What a kilometre counts among the arc costs. Vehicles' own `costs` count that much in its place."""

    @cached_property
    def goods(self) -> Ints:
        """The `whereabouts` by node, with 0 where they do not matter."""
        goods = np.zeros(len(self.route.stops), np.int64)
        goods[list(self.whereabouts)] = list(self.whereabouts.values())
        return goods

    @property
    def is_priced(self) -> bool:
        return any(own.costs != Costs() for own in self.vehicles)

    @cached_property
    def allowed(self) -> Bools:
        """For each vehicle and node, whether its locks and skills let the one take the other."""
        names = np.array([own.name for own in self.vehicles])
        skills = self.route.stop_rules.skills
        allowed = np.ones((len(names), len(skills)), np.bool_)
        allowed[:, list(self.locks)] = names[:, None] == names[list(self.locks.values())]
        for needed in set(skills) - {frozenset()}:
            lacking = [not needed.issubset(own.skills) for own in self.vehicles]
            allowed[np.ix_(lacking, skills == needed)] = False
        return allowed & allowed[:, self.route.stop_rules.partners]

    @cached_property
    def fewest_routes(self) -> int:
        """How many vehicles must go out. With `use_all`, all that can get a stop or a shipment each."""
        rules = self.route.stop_rules
        able = self.allowed[self.can_go_out][:, (rules.partners == 0) | rules.pickups][:, 1:]
        is_bound = able.sum(axis=0) == 1
        apart = (~is_bound).sum() + able[:, is_bound].any(axis=1).sum()
        return int(min(able.any(axis=1).sum() if self.use_all else 1, apart))

    def select(self, vehicles: Ints, nodes: Ints) -> FleetProblem:
        """The problem of some vehicles, none of which has left, over the depot and stops they may take."""
        own, numbers = tuple(self.vehicles[k] for k in vehicles), enumerate(nodes.tolist())
        names = [vehicle.name for vehicle in own]
        locks = {
            k: names.index(self.vehicles[self.locks[old]].name) for k, old in numbers if old in self.locks
        }
        return FleetProblem(self.route.select(nodes), own, self.use_all, locks, thrift=self.thrift)

    def suits(self, stops: Ints, vehicle: int) -> bool:
        """Whether this vehicle can drive these stops, in this order."""
        return not len(stops) or (
            bool(self.allowed[vehicle, stops].all())
            and self.route.keeps_pins(stops)
            and self.has_goods(stops, vehicle)
            and schedule(self.route, np.append(0, stops), self.vehicles[vehicle]).feasible
        )

    def has_goods(self, stops: Ints, vehicle: int) -> bool:
        """Whether each of the stops that lie ahead is on a trip that has its goods."""
        if vehicle not in self.driven:
            return True
        ahead = stops[self.driven[vehicle] :]
        return bool((self.goods[ahead] != np.where(np.cumsum(ahead == 0), ABOARD, AT_DEPOT)).all())

    def room(self) -> Floats:
        """What all vehicles can take from the depot, in each measure."""
        return np.sum([own.trips * own.limits(self.route.measures) for own in self.vehicles], axis=0)

    def may_fit(self, stops: Bools | None = None) -> bool:
        """Whether all vehicles together have room for the loads and for so many stops; by default, all."""
        wanted = np.ones(len(self.route.stops), np.bool_) if stops is None else stops
        has_stops = sum(own.max_stops for own in self.vehicles) >= int(wanted[1:].sum())
        return has_stops and fits(self.route.from_depot(wanted), self.room())

    @cached_property
    def _could_serve(self) -> Bools:
        """For each vehicle and node, whether the one has room and time for the other and nothing else."""
        route, could = self.route, self.allowed.copy()
        opens, closes = route.windows.T
        loads = np.maximum(route.demands, route.collected())
        for vehicle, own in zip(self.vehicles, could, strict=True):
            out, back = np.divide(route.roads_of(vehicle).own_legs(vehicle, SECONDS), vehicle.speed_factor)
            begins = np.maximum(vehicle.start + out, opens if route.waits else -np.inf)
            own &= (begins <= closes + 1e-3) & (begins + route.service + back <= vehicle.end + 1e-3)
            own &= (loads <= vehicle.limits(route.measures) * (1 + ROUNDING)).all(axis=1)
        return could

    @cached_property
    def can_go_out(self) -> Bools:
        """The vehicles that could serve some stop."""
        return np.asarray(self._could_serve[:, 1:].any(axis=1))

    @cached_property
    def within_reach(self) -> Bools:
        """The stops that some vehicle could serve."""
        route, reached = self.route, np.asarray(self._could_serve.any(axis=0))
        opens, closes = route.windows.T
        rules = route.stop_rules
        reached &= ~(rules.pickups & (np.ceil(opens) > np.floor(closes[rules.partners])))
        reached[0] = True
        return reached & reached[rules.partners]

    def as_suggested(self, start: Routing | None) -> Routing | None:
        """The suggested routes, each followed by the stops that only `start` has."""
        if self.suggested is None or start is None:
            return self.suggested or start
        others = (own[~np.isin(own, np.concatenate(self.suggested))] for own in start)
        return tuple(map(np.append, self.suggested, others, strict=True))

    def missing(self, routing: Routing) -> Ints:
        """The stops that are on none of these routes."""
        return np.setdiff1d(np.arange(1, len(self.route.stops)), np.concatenate(routing))

    def left_out(self, routing: Routing) -> list[float]:
        """The missing stops' priorities, highest first. The routing with the lesser list serves more."""
        return sorted(self.route.stop_rules.priorities[self.missing(routing)].tolist(), reverse=True)

    def allows(self, routing: Routing) -> bool:
        """Whether it serves every stop once, with enough vehicles and within every rule."""
        return (
            np.count_nonzero(np.concatenate(routing)) == len(self.route.stops) - 1
            and not len(self.missing(routing))
            and (routes_in(routing) == len(self.vehicles) or routes_in(routing) >= self.fewest_routes)
            and all(self.suits(stops, vehicle) for vehicle, stops in enumerate(routing))
        )


def routes_in(routing: Routing) -> int:
    return sum(len(route) > 0 for route in routing)


def daisy_chain(routes: Iterable[Ints]) -> Ints:
    """All routes as one walk from the depot, which passes the depot after each."""
    depot = np.zeros(1, dtype=np.int64)
    return np.concatenate([depot, *(part for route in routes if len(route) for part in (route, depot))])


def unchain(walk: Ints) -> Routing:
    return tuple(walk[start + 1 : end] for start, end in pairwise(np.flatnonzero(walk == 0).tolist()))


def first_visits(routing: Routing) -> Routing:
    """The routes without any stop's second or later visit."""
    visits = np.concatenate(routing)
    first = np.isin(np.arange(len(visits)), np.unique(visits, return_index=True)[1])
    kept = np.split(first, np.cumsum([len(route) for route in routing[:-1]], dtype=np.int64))
    return tuple(route[own] for route, own in zip(routing, kept, strict=True))


def routing_cost(costs: Matrix, routing: Routing) -> float:
    return float(costs[*routing_arcs(routing).T].sum(dtype=np.float64))


def routing_arcs(routing: Routing) -> Arcs:
    return path_arcs(daisy_chain(routing))


def arc_difference(planned: Routing, driven: Routing) -> float:
    """The share of the distinct arcs driven, those at the depot included, that the plan lacks.

    Both differences are as Mandi et al. (CP 2021) define them.
    """
    ours, theirs = (set(map(tuple, routing_arcs(routing).tolist())) for routing in (planned, driven))
    return len(theirs - ours) / max(len(theirs), 1)


def route_difference(planned: Routing, driven: Routing) -> float:
    """The share of the stops driven to, the depot included, that the plan puts on another route.

    Routes are paired greedily, the most alike first. One that is left without a partner costs nothing.
    """
    ours, theirs = _stop_sets(planned), _stop_sets(driven)
    visited, misplaced = {0}.union(*theirs.values()), set[int]()
    apart = np.add.outer(*([len(stops) for stops in own.values()] for own in (ours, theirs)))
    on_routes = defaultdict(list)
    for their, stops in theirs.items():
        for stop in stops:
            on_routes[stop].append(their)
    for our, stops in ours.items():
        for their, shared in Counter(chain.from_iterable(map(on_routes.__getitem__, stops))).items():
            apart[our, their] -= 2 * shared
    pairs = np.unravel_index(apart.argsort(axis=None, kind="stable"), apart.shape)
    for our, their in zip(*(own.tolist() for own in pairs), strict=True):
        if our in ours and their in theirs:
            misplaced |= ours.pop(our) ^ theirs.pop(their)
    return len(misplaced) / len(visited)


def _stop_sets(routing: Routing) -> dict[int, set[int]]:
    """Numbered in the order of their first stops, which settles ties."""
    return dict(enumerate(map(set, sorted(route.tolist() for route in routing if len(route)))))
