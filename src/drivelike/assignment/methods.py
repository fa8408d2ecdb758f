"""The methods of sharing out a day's stops. Each turns history into arc costs for the fleet solver."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import chain

import numpy as np
from msgspec import structs

from drivelike.arrays import UNKNOWN, Floats, Ints, Matrix
from drivelike.assignment.areas import DAYS, learn_areas
from drivelike.assignment.districts import (
    DISTRICT_STOPS,
    CostsAmong,
    by_districts,
    can_be_divided,
    each_mended,
    repaired,
)
from drivelike.assignment.even_shares import even_share, shared_evenly
from drivelike.assignment.past_days import Addresses, PastDays
from drivelike.assignment.precedents import WeightedDays
from drivelike.assignment.stop_weights import learn_weights
from drivelike.assignment.today import Today
from drivelike.learning.transitions import markov_costs, transition_counts
from drivelike.model.snapshot import AreaHabits, Snapshot
from drivelike.model.zones import by_depot
from drivelike.problem.day import Places, Travel
from drivelike.problem.history import PastRoute, by_day, name_key
from drivelike.problem.route import CleanedDay
from drivelike.problem.routing import (
    FleetProblem,
    Routing,
    first_visits,
    route_difference,
    routing_cost,
)
from drivelike.settings import FleetMethod, Settings
from drivelike.solvers.compiled import CompiledSolver
from drivelike.solvers.fleet import FleetSolver
from drivelike.travel.roads import Roads

PRECEDENT_BETA = 0.97
SHARING = 0.1
"""What an arc gains when its ends usually share a vehicle, next to the 1 of an arc that is always driven."""
MISPLACED = 0.4
"""What a stop on another route costs, next to the 1 of a missed arc."""
UNFAMILIAR = 0.3
"""What a stop costs on a vehicle that has never served it, likewise."""
OUT_OF_AREA = 1.0
"""The same, where areas are trusted."""
TRUSTED_AREAS, SETTLED_AREAS = 0.6, 0.85
"""With this accuracy on held-out days, areas guide the search; with that, they replace it where they can."""
SHORTLIST = 100
_SHORTLISTED_STOPS = 20_000  # Over all its routings: on a larger day they hardly differ.
_LARGE_DAY = 200  # Stops. From here on, a search from a random start ends far from any habit.


class Assigner(ABC):
    """Made once from a model, it shares out many days."""

    default_beta = 1.0
    leaves_order_open = False
    """Whether a sequencer may order each route again. The published methods' orders are their own."""
    keeps_regular_rounds = True
    most_days: int | None = None
    """The latest days of a depot that it goes by. The published methods go by all."""

    def __init__(self, model: Snapshot, settings: Settings) -> None:
        self._history, self._depots = model.history, dict[str, PastDays]()
        self._areas, self._nearby_km = model.areas, settings.fleet.nearby_km
        self.beta = self.default_beta if settings.fleet.beta is None else settings.fleet.beta

    @abstractmethod
    def arc_costs(self, today: Today, days: WeightedDays) -> Matrix: ...

    def routing(self, today: Today, days: WeightedDays, solver: FleetSolver) -> Routing:
        return solver.solve(self.arc_costs(today, days), self.start(today, days, solver.problem))

    def start(self, today: Today, days: WeightedDays, problem: FleetProblem) -> Routing | None:
        """For a large day's search: the closest day's routes, each on its own vehicle or else by weight."""
        if today.size < _LARGE_DAY or not days.knows_any:
            return None
        names = (name_key(vehicle.name) for vehicle in today.past.days[days.weights.argmax()].vehicles)
        routes = list(zip(names, first_visits(days.closest[0][0]), strict=True))
        routes.sort(key=lambda own: -today.route.demands[own[1]].sum())
        vehicles = {name_key(vehicle.name): vehicle for vehicle in problem.vehicles}
        given = {name: stops for name, stops in reversed(routes) if name in vehicles}
        room = {name: own.limits(today.route.measures).sum() for name, own in vehicles.items()}
        idle = sorted((name for name in vehicles if name not in given), key=lambda name: -room[name])
        given |= zip(idle, [stops for name, stops in routes if given.get(name) is not stops], strict=False)
        return tuple(given.get(name_key(vehicle.name), np.arange(0)) for vehicle in problem.vehicles)

    def today(self, day: CleanedDay, travel: Travel | None) -> Today:
        depot = day.route.key.depot
        if depot not in self._depots:
            routes = (past for past in self._history if past.key.depot == depot)
            self._depots[depot] = PastDays.of(routes, self.most_days)
        return Today(day, self._depots[depot], self._areas.get(depot, AreaHabits()), travel, self._nearby_km)

    @staticmethod
    def fit(model: Snapshot, depots: Collection[str], roads: Roads) -> Snapshot:
        """Renew the method's fitted parts for these depots. Most weigh the days only when planning."""
        return model


class Distance(Assigner):
    """The baseline: the fewest kilometres, whatever the planner does."""

    def arc_costs(self, today: Today, days: WeightedDays) -> Matrix:
        return today.km

    def start(self, today: Today, days: WeightedDays, problem: FleetProblem) -> None:
        return None


class Precedent(Assigner):
    """The routing with the least expected arc and route difference.

    The first is a sum over arcs, which the solver minimises. The second is not: sharing a vehicle stands in
    for it during the search, and then it is measured on a shortlist.
    """

    default_beta = PRECEDENT_BETA
    leaves_order_open = True
    most_days = 370  # So that last year's season still counts, and further years cost no time.

    def arc_costs(self, today: Today, days: WeightedDays) -> Matrix:
        if self.beta and not days.knows_any:  # With nothing to be like, the least driving.
            return today.route.times
        return self._by_habit(days, today.km, today.usual_leg)

    def _by_habit(self, days: WeightedDays, km: Matrix, usual_leg: float) -> Matrix:
        costs = 1 - days.arc_chances(km, usual_leg)
        costs -= SHARING * days.sharing_chances()
        costs *= self.beta
        costs += (1 - self.beta) / usual_leg * km
        return costs

    def routing(self, today: Today, days: WeightedDays, solver: FleetSolver) -> Routing:
        if not self.beta:
            return solver.solve(today.km)
        problem, costs = solver.problem, self._costs_among(today, days)
        start, most_stops = self.start(today, days, problem), even_share(days, problem)
        if days.knows_any and today.familiarity.any():
            by_areas = today.areas.habits.accuracy >= TRUSTED_AREAS
            misfits = _misfits(today.familiarity, self.beta * (OUT_OF_AREA if by_areas else UNFAMILIAR))
            solver = replace(solver, misfits=misfits, tells_vehicles_apart=by_areas)
            start = _in_their_areas(today.familiarity, costs, problem) if by_areas else start
            if start and not (most_stops or problem.is_priced):
                return self._from_habits(today, days, solver, costs, start)
        whole = costs(np.arange(today.size))
        if most_stops and problem.allows(routing := shared_evenly(solver, whole, start, most_stops)):
            return routing  # Otherwise the day's own rules come first.
        return self._likeliest(days, solver, whole, start)

    def _from_habits(
        self, today: Today, days: WeightedDays, solver: FleetSolver, costs: CostsAmong, start: Routing
    ) -> Routing:
        """With no more search than the start needs, and by districts if the day is large."""
        problem = solver.problem
        if today.areas.habits.accuracy >= SETTLED_AREAS and self.beta >= PRECEDENT_BETA:
            if problem.allows(start := each_mended(solver, costs, start)):
                return start
            if today.size > _LARGE_DAY and can_be_divided(problem):
                return repaired(solver, costs, start)
            start = solver.mended(costs(np.arange(today.size)), start)
        elif today.size > DISTRICT_STOPS and can_be_divided(problem):
            return by_districts(solver, costs, start)
        return self._likeliest(days, solver, costs(np.arange(today.size)), start)

    def _costs_among(self, today: Today, days: WeightedDays) -> CostsAmong:
        """A large day's whole matrix is made only if it is asked for."""
        whole = cache(partial(self.arc_costs, today, days))

        def among(nodes: Ints) -> Matrix:
            if len(nodes) == today.size:
                return whole()
            if today.size <= DISTRICT_STOPS:
                return whole()[np.ix_(nodes, nodes)]
            return self._by_habit(days.among(nodes), today.route.select(nodes).km(), today.usual_leg)

        return among

    def _likeliest(
        self, days: WeightedDays, solver: FleetSolver, costs: Matrix, start: Routing | None
    ) -> Routing:
        closest, shares = days.closest

        def regret(routing: Routing) -> float:
            misplaced = shares @ [route_difference(routing, past) for past in closest]
            return routing_cost(costs, routing) + self.beta * MISPLACED * days.size * float(misplaced)

        length = int(np.clip(_SHORTLISTED_STOPS // days.size, 1, SHORTLIST))
        return min(solver.shortlist(costs, length, start), key=regret)

    @staticmethod
    def fit(model: Snapshot, depots: Collection[str], roads: Roads) -> Snapshot:
        history = by_depot(model.history)
        latest = {
            depot: chain(*by_day(history[depot])[-2 * DAYS :])
            for depot in depots
            if _has_crew(history[depot])
        }
        learned = {depot: learn_areas(PastDays.of(routes)) for depot, routes in latest.items()}
        return replace(model, areas=model.areas | {depot: own for depot, own in learned.items() if own})


def _has_crew(history: Sequence[PastRoute]) -> bool:
    """False where each route has a name of its own and no driver, as the challenge's do."""
    names = {past.vehicle.name for past in history}
    return len(names) < len(history) or any(past.vehicle.driver for past in history)


def _misfits(familiarity: Floats, price: float) -> Floats:
    """Nothing on the vehicle that knows a stop best, and the whole price on one that does not know it."""
    best = familiarity.max(axis=0)
    return np.asarray(price * (best - familiarity) / np.where(best, best, 1))


def _in_their_areas(familiarity: Floats, costs: CostsAmong, problem: FleetProblem) -> Routing:
    """Each stop on the vehicle that knows it best, if any does, and each route in its cheapest order."""
    takers = np.where(familiarity.any(axis=0), familiarity.argmax(axis=0), UNKNOWN)
    takers[list(problem.locks)] = list(problem.locks.values())
    nodes = (np.append(0, np.flatnonzero(takers == vehicle)) for vehicle in range(len(familiarity)))
    return tuple(own[CompiledSolver().solve(costs(own)).tour[1:]] for own in nodes)


class MarkovChain(Assigner):
    """A first-order chain over daisy-chained routes (Canoy and Guns, CP 2019)."""

    def __init__(self, model: Snapshot, settings: Settings) -> None:
        self.default_beta = model.markov.beta
        super().__init__(model, settings)
        self._markov = structs.replace(model.markov, beta=self.beta)

    def arc_costs(self, today: Today, days: WeightedDays) -> Matrix:
        counts = transition_counts(today.walks, len(today.km), today.route.key.date, self._markov)
        return markov_costs(counts, today.km, self._markov)


class InverseWeights(Assigner):
    """Weights under which the latest days' routes are the cheapest (van Beek 2022)."""

    def __init__(self, model: Snapshot, settings: Settings) -> None:
        super().__init__(model, settings)
        self._weights = model.stop_weights

    def arc_costs(self, today: Today, days: WeightedDays) -> Matrix:
        if not (weights := self._weights.get(today.route.key.depot)):
            return today.km
        known = Places(np.array(weights.ids, object), weights.coordinates)
        numbers = Addresses(known).locate(today.places)
        stand_ins = today.with_stand_ins(numbers, known, np.arange(1, len(known.ids)))
        numbers = np.where(today.numbers == UNKNOWN, stand_ins, numbers)  # Only new addresses get one.
        return today.km + self.beta * (weights.theta.among(numbers, today.km) - today.km)

    @staticmethod
    def fit(model: Snapshot, depots: Collection[str], roads: Roads) -> Snapshot:
        settings, weights = model.governing(roads.settings), dict(model.stop_weights)
        history = by_depot(model.history)
        for depot in depots:
            weights[depot] = learn_weights(history.get(depot, []), settings, roads)
        return replace(model, stop_weights=weights)


ASSIGNERS: dict[FleetMethod, type[Assigner]] = {
    "precedent": Precedent,
    "markov": MarkovChain,
    "inverse": InverseWeights,
    "distance": Distance,
}
