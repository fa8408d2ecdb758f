"""Putting stops into routes that are to stay as they are, and changing those as little as rules allow."""

from collections.abc import Iterable
from dataclasses import replace
from math import ceil, inf

import numpy as np

from drivelike.arrays import UNKNOWN, Floats, Ints, Matrix, Tour
from drivelike.planner.ordering import driven_by
from drivelike.planner.rules import pickups_first
from drivelike.planner.under_way import unlink
from drivelike.problem.progress import displaced
from drivelike.problem.route import Route
from drivelike.problem.routing import ABOARD, FleetProblem, Routing
from drivelike.problem.schedule import schedule
from drivelike.solvers.reinsertion import WARM, Reinsertion

_CHANGE_SECONDS = 7200.0
"""What it costs to move a stop that the plan had placed: more than any driving that it saves."""
_SKIP_SHARE = 0.05
"""Of that, for each planned stop that a leg passes over."""
_ITERATIONS = 3000
_LAST_WAIT = 0.5
"""What a wait counts if no other stop is held up by it."""
_LONGER = 1.25
"""While others can take them, a vehicle gets no more stops than this many times the longest route's."""


def alone(problem: FleetProblem, stops: Ints, number: int) -> tuple[FleetProblem, Ints]:
    """The problem of one vehicle with these stops, and its nodes."""
    nodes, vehicle = np.unique(np.append(0, stops)), problem.vehicles[number]
    route = driven_by(problem.route.select(nodes), vehicle)
    driven = {0: problem.driven[number]} if number in problem.driven else {}
    whereabouts = dict(enumerate(problem.goods[nodes].tolist()))
    return FleetProblem(route, (vehicle,), False, driven=driven, whereabouts=whereabouts), nodes


def tolerating(problem: FleetProblem, routing: Routing, numbers: Iterable[int]) -> FleetProblem:
    """A problem in which these routes may stay as late as they are. One with another fault is closed."""
    if not (faulty := [number for number in numbers if not problem.suits(routing[number], number)]):
        return problem
    route = problem.route.select(np.arange(len(problem.route.stops)))
    vehicles, driven = list(problem.vehicles), dict(problem.driven)
    for number in faulty:
        stops, vehicle = routing[number], vehicles[number]
        timing = schedule(route, np.append(0, stops), vehicle)
        route.windows[stops, 1] += (timing.lateness[1:] + 1) * (timing.lateness[1:] > 0)
        vehicles[number] = replace(vehicle, end=max(vehicle.end, timing.back + 1))
        if not replace(problem, route=route, vehicles=tuple(vehicles)).suits(stops, number):
            driven[number] = len(stops)
            unlink(route, stops)
    return replace(problem, route=route, vehicles=tuple(vehicles), driven=driven)


def shared_out(problem: FleetProblem, routing: Routing, misfits: Matrix, waiting: Ints, seed: int) -> Routing:
    """Put each stop that is on no route where it costs least, and move others only to make room.

    `misfits` are the seconds that it costs each vehicle to take each stop. `waiting` stops only fill gaps.
    """
    windows = problem.route.windows.copy()
    windows[waiting] = -inf  # Their turn comes last.
    urgent = replace(problem, route=replace(problem.route, windows=windows))
    longest = max(len(urgent.missing(routing)) - len(waiting), *(int((own > 0).sum()) for own in routing))
    even = tuple(
        replace(own, max_stops=min(own.max_stops, ceil(_LONGER * longest))) for own in urgent.vehicles
    )

    def filled(problem: FleetProblem, start: Routing) -> Routing:
        return Reinsertion(problem, problem.route.times, misfits).solve(start, 0, WARM)

    found = filled(replace(urgent, vehicles=even), routing)
    if len(urgent.missing(found)) > len(waiting):
        found = filled(urgent, found)
    if _displaced(routing, found) or urgent.within_reach[urgent.missing(found)].any():
        found = _with_room_made(urgent, routing, found, seed)
    return filled(problem, found) if len(waiting) else found


def _with_room_made(problem: FleetProblem, before: Routing, filled: Routing, seed: int) -> Routing:
    """As many stops as can be served, by priority, for as few changes to `before` as the search can find."""
    route, size = problem.route, len(problem.route.stops)
    owners, turns = np.full((2, size), UNKNOWN)
    for number, stops in (*enumerate(filled), *enumerate(before)):
        owners[stops], turns[stops] = number, np.arange(len(stops))
    is_planned = np.isin(np.arange(size), np.concatenate(before))
    is_planned[0] = False
    # A leg between two stops of one planned route is dear if it runs backwards, and a little if it skips.
    ahead, are_mates = turns - turns[:, None], (owners == owners[:, None]) & is_planned & is_planned[:, None]
    costs = route.times + _CHANGE_SECONDS * are_mates * ((ahead < 0) + _SKIP_SHARE * abs(ahead - 1))
    misfits = _CHANGE_SECONDS * is_planned * (owners != np.arange(len(before))[:, None])
    # Of two stops with one priority, the one that the plan had keeps its place. What is aboard always does.
    priorities = 2.0 * np.unique(route.stop_rules.priorities, return_inverse=True)[1] + is_planned
    priorities[problem.goods == ABOARD] = priorities.max() + 1
    ranked = replace(problem, route=replace(route, rules=route.stop_rules._replace(priorities=priorities)))
    searched = Reinsertion(ranked, costs, misfits).solve(filled, _ITERATIONS, WARM, seed)
    found = _put_back(ranked, before, searched)
    return min(filled, found, key=lambda own: (ranked.left_out(own), len(_displaced(before, own))))


def _put_back(problem: FleetProblem, before: Routing, routing: Routing) -> Routing:
    """With each stop that the search displaced back in its place, if it can be."""
    for stop, home in _displaced(before, routing).items():
        trial = [own[own != stop] for own in routing]
        earlier = before[home][: int(np.argmax(before[home] == stop))]
        turn = 1 + np.flatnonzero(np.isin(trial[home], earlier[earlier > 0])).max(initial=-1)
        trial[home] = np.insert(trial[home], max(int(turn), problem.driven.get(home, 0)), stop)
        changed = [number for number, own in enumerate(trial) if not np.array_equal(own, routing[number])]
        if all(problem.suits(trial[number], number) for number in changed):
            routing = min(routing, tuple(trial), key=lambda own: len(_displaced(before, own)))
    return routing


def _window_costs(route: Route, walk: Ints, run: Ints) -> Floats:
    """For each place in the walk, what it costs that these stops' windows would be waited for, or missed."""
    opens, closes = route.windows[run].T
    if not route.waits or np.isinf([opens, closes]).all():
        return np.zeros(len(walk))
    timing = schedule(route, walk)
    arrivals = timing.arrivals + timing.waits + route.service[walk] + route.times[walk, run[0]]
    waits = (opens.max() - arrivals).clip(min=0)
    waits[-1] *= _LAST_WAIT
    return waits + _CHANGE_SECONDS * (arrivals > closes.min())


def _displaced(before: Routing, after: Routing) -> dict[int, int]:
    return displaced([own[own > 0] for own in before], after)


def by_habit(problem: FleetProblem, stops: Ints, costs: Matrix, learned: Tour) -> tuple[Ints, bool]:
    """One vehicle's route with its missing stops where its driver would put them, and whether that suits it.

    `learned` is the driver's order of all the stops. New ones that follow each other there stay together.
    """
    route, walk = problem.route, np.concatenate(([0], stops, [0]))
    steps, driven = np.flatnonzero(~np.isin(learned, walk)), problem.driven.get(0, 0)
    for run in np.split(learned[steps], 1 + np.flatnonzero(np.diff(steps) > 1)):
        tails, heads = walk[:-1], walk[1:]
        prices = costs[tails, run[0]] + costs[run[-1], heads] - costs[tails, heads] * (tails != heads)
        prices += _window_costs(route, walk[:-1], run)
        prices[(route.pins[tails] == "last") | (route.pins[heads] == "first")] = inf
        prices[:driven] = inf
        walk = np.insert(walk, 1 + max(int(prices.argmin()), driven), run)
    wanted = pickups_first(route, walk[1:-1])
    if problem.suits(wanted, 0):
        return wanted, True
    (found,) = Reinsertion(problem, costs).solve((stops,), 0, WARM)
    is_kept = problem.allows((found,)) and not _displaced((stops,), (found,))
    return (found, True) if is_kept else (wanted, False)
