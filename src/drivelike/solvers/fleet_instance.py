"""A fleet problem in PyVRP's terms, and its routings back in ours."""

from math import inf
from typing import Any

import numpy as np
import pyvrp
from pyvrp import Activity, ActivityType
from pyvrp.search import NeighbourhoodParams, compute_neighbours

from drivelike.arrays import Floats, Matrix
from drivelike.problem.routing import FleetProblem, Routing
from drivelike.solvers.fleet_integers import (
    DEAREST_ARC,
    FOREVER,
    IntegerProblem,
    IntegerVehicle,
    integer_costs,
)
from drivelike.solvers.network import Network

_NEIGHBOURS = 25
_MOST_PROFILE_ARCS = 2 * 10**7  # Each type of vehicle with costs of its own takes two more matrices.


def can_express(problem: FleetProblem) -> bool:
    """Whether PyVRP has all of the day's rules. Its one distance is our cost, and stops are a load to it."""
    rules = problem.route.stop_rules
    shipped = rules.partners > 0
    if np.isfinite(rules.closures[shipped]).any() or Network(problem).spared_setups.any():
        return False
    return not any(
        own.breaks
        or min(own.max_km, own.max_drive_hours) < inf
        or (own.max_stops < inf and (own.trips > 1 or shipped.any()))
        for own in problem.vehicles
    )


class Instance:
    """Like vehicles form one type. A stop with several windows is a group of clients, one for each.

    Stops that are out of every vehicle's reach are left out.

    Args:
        misfits: What each stop costs more on each vehicle, as a share of the dearest arc.
        apart: Whether those also hold between like vehicles.
    """

    def __init__(self, problem: FleetProblem, costs: Matrix, misfits: Floats | None, apart: bool) -> None:
        # First, while the large matrices below take no memory yet.
        neighbours = None if problem.route.rules or not problem.within_reach.all() else _neighbours(costs)
        whole, network = IntegerProblem.of(problem), Network(problem)
        arcs = integer_costs(network.costs(costs), network.stops)
        if misfits is not None and problem.is_priced:  # A fixed cost must not make them dearer too.
            misfits = misfits * min(float(np.ptp(costs) / (np.ptp(network.costs(costs)) or 1.0)), 1.0)
        apart = apart and len(whole.vehicles) * network.size**2 <= _MOST_PROFILE_ARCS
        fleet = [(vehicle, number * apart) for number, vehicle in enumerate(whole.vehicles)]
        kinds = list(dict.fromkeys(fleet))
        self._types = list(map(kinds.index, fleet))
        profiles, travel, profile_of = list(arcs), list(whole.travel), [own.kind for own, _ in kinds]
        if misfits is not None and len(kinds) > 1 and len(kinds) * network.size**2 <= _MOST_PROFILE_ARCS:
            by_kind = (misfits[np.equal(self._types, kind)].min(axis=0) for kind in range(len(kinds)))
            padded = (np.pad(own, (0, network.size - network.stops)) for own in by_kind)
            extras = (np.rint(DEAREST_ARC * own).astype(np.int64) for own in padded)
            profiles = [arcs[kind] + extra for kind, extra in zip(profile_of, extras, strict=True)]
            travel, profile_of = [travel[kind] for kind in profile_of], list(range(len(kinds)))
        for own in profiles if problem.use_all else ():
            # PyVRP has no least number of vehicles. With this surcharge it always pays to split a route.
            stops, surcharge = slice(1, network.stops), (2 + (len(profiles) > 1)) * DEAREST_ARC + 1
            own[stops, stops] += surcharge
            own[stops, network.reload] += surcharge * bool(network.reload)
        for own in profiles:
            np.fill_diagonal(own, 0)

        self.mean_demands = whole.demands[1:].mean(axis=0).clip(min=1.0)
        self._depots = {(0, 0): pyvrp.Depot(0)}
        types = [
            self._type(kind, self._types.count(number), profile_of[number], network, whole)
            for number, (kind, _) in enumerate(kinds)
        ]
        clients, groups, shipments = self._visits(problem, whole)
        locations = [pyvrp.Location(0, 0)] * network.size  # The search reads only the matrices.
        matrices, depots = (profiles, travel), list(self._depots.values())
        self.data = pyvrp.ProblemData(locations, clients, depots, types, *matrices, groups, shipments)
        parameters = NeighbourhoodParams(num_neighbours=_NEIGHBOURS)
        self.neighbours = neighbours or compute_neighbours(self.data, parameters)

    def _type(
        self, vehicle: IntegerVehicle, count: int, profile: int, network: Network, whole: IntegerProblem
    ) -> pyvrp.VehicleType:
        def depot(node: int, seconds: int = 0, hours: list[int] | None = None) -> int:
            opens, closes = sorted(hours or (0, FOREVER))
            self._depots.setdefault((node, seconds), pyvrp.Depot(node, opens, closes, seconds))
            return list(self._depots).index((node, seconds))

        terms: dict[str, Any] = {"tw_early": vehicle.start, "tw_late": vehicle.end, "profile": profile}
        terms |= {"start_depot": depot(vehicle.start_node), "end_depot": depot(vehicle.end_node)}
        if vehicle.longest < FOREVER:
            terms |= {
                "shift_duration": vehicle.longest,
                "start_late": None if vehicle.may_leave_later else vehicle.start,
            }
        if vehicle.reloads:
            reload = depot(network.reload, vehicle.reload_seconds, whole.depot_hours)
            terms |= {"reload_depots": [reload], "max_reloads": vehicle.reloads}
        return pyvrp.VehicleType(count, list(vehicle.capacity), **terms)

    def _visits(
        self, problem: FleetProblem, whole: IntegerProblem
    ) -> tuple[list[pyvrp.Client], list[pyvrp.ClientGroup], list[pyvrp.Shipment]]:
        rules, windows = problem.route.stop_rules, whole.windows
        demands, collected, service = whole.demands.tolist(), whole.collected.tolist(), whole.service.tolist()
        clients, groups, shipments = list[pyvrp.Client](), list[pyvrp.ClientGroup](), list[pyvrp.Shipment]()
        self._nodes: dict[Activity, int] = {}
        for stop in (1 + np.flatnonzero(problem.within_reach[1:])).tolist():
            if (other := int(rules.partners[stop])) and rules.pickups[stop]:
                for kind, node in ((ActivityType.PICKUP, stop), (ActivityType.DELIVERY, other)):
                    self._nodes[Activity(kind, len(shipments))] = node
                ends = [(windows[node][0][0], windows[node][0][1], service[node]) for node in (stop, other)]
                shipments.append(pyvrp.Shipment(stop, other, *ends[0], *ends[1], demands[stop]))
            elif not other:
                # A pickup's goods come aboard, but it takes up the vehicle's other room as any stop does.
                goods = len(problem.route.measures) * bool(rules.pickups[stop])
                delivery, pickup = [0] * goods + demands[stop][goods:], collected[stop]
                loads, choices = (delivery, pickup + [0] * (len(delivery) - len(pickup))), windows[stop]
                terms: dict[str, Any] = {}
                if choices[1:]:
                    terms = {"required": False, "group": len(groups)}
                    groups.append(pyvrp.ClientGroup(list(range(len(clients), len(clients) + len(choices)))))
                for opens, closes in choices:
                    self._nodes[Activity(ActivityType.CLIENT, len(clients))] = stop
                    clients.append(pyvrp.Client(stop, *loads, service[stop], opens, closes, **terms))
        return clients, groups, shipments

    def solution(self, routing: Routing) -> pyvrp.Solution:
        """Of their plain stops. The search puts the others in."""
        clients = {node: visit.idx for visit, node in reversed(self._nodes.items()) if visit.is_client()}
        visits = ([clients[stop] for stop in stops.tolist() if stop in clients] for stops in routing)
        routes = [
            pyvrp.Route(self.data, own, kind) for own, kind in zip(visits, self._types, strict=True) if own
        ]
        return pyvrp.Solution(self.data, routes)

    def routing(self, solution: pyvrp.Solution) -> Routing:
        by_type: list[list[list[int]]] = [[] for _ in self._types]
        for route in solution.routes():
            visits = (Activity(visit.type, visit.idx) for visit in list(route)[1:-1])
            by_type[route.vehicle_type()].append([self._nodes.get(visit, 0) for visit in visits])
        return tuple(np.array(by_type[kind].pop() if by_type[kind] else [], np.int64) for kind in self._types)


def _neighbours(costs: Matrix) -> dict[Activity, list[Activity]]:
    """The stops that are cheapest to visit just before or after each. Several times quicker than PyVRP's."""
    between = costs[1:, 1:].astype(np.float32)
    between = np.minimum(between, between.T)
    np.fill_diagonal(between, np.inf)
    kept = min(_NEIGHBOURS, len(between) - 1)
    nearest = between.argpartition(kept, axis=1)[:, :kept]
    order = np.lexsort((nearest, np.take_along_axis(between, nearest, axis=1)))
    clients = [Activity(ActivityType.CLIENT, client) for client in range(len(between))]
    ranked = np.take_along_axis(nearest, order, axis=1).tolist()
    return {client: [clients[other] for other in own] for client, own in zip(clients, ranked, strict=True)}
