"""A planner's arc weights by inverse optimization, with vehicle routing as the forward problem."""

from collections.abc import Sequence
from dataclasses import replace
from math import inf
from statistics import fmean

import numpy as np

from drivelike.assignment.past_days import Addresses
from drivelike.errors import InputError
from drivelike.learning.subgradient import Observation, descend
from drivelike.learning.transitions import usual_leg
from drivelike.model.snapshot import StopWeights
from drivelike.problem.history import PastRoute, as_one_day, by_day
from drivelike.problem.route import CleanedDay
from drivelike.problem.routing import FleetProblem, Routing, first_visits, routing_arcs
from drivelike.problem.vehicles import Vehicle
from drivelike.settings import InverseSettings, Settings
from drivelike.solvers.fleet import FleetSolver
from drivelike.travel.roads import Roads

FORWARD_ITERATIONS = 5
"""Any routing cheaper than the planner's gives a useful step, so the forward search can be short."""
MAX_PAIRS = 30_000_000
"""Of stops, summed over the days: the learner holds a weight for each."""


def learn_weights(history: Sequence[PastRoute], settings: Settings, roads: Roads) -> StopWeights:
    """From the latest days of one depot's history."""
    fleet, addresses = settings.fleet, Addresses()
    days = [as_one_day(routes) for routes in by_day(history)[-fleet.inverse_days :]]
    if (pairs := sum((len(day.jobs) + 1) ** 2 for day, _ in days)) > MAX_PAIRS:
        raise InputError(
            f"the latest {len(days)} days hold {pairs:,} pairs of stops, and the method 'inverse' takes up "
            f"to {MAX_PAIRS:,}; lower the setting fleet.inverse_days, or use the default method"
        )
    timed = [(roads.timed(day), driven) for day, driven in days]
    observations = [_observation(*pair, addresses, settings.seed) for pair in timed if len(pair[0].jobs) > 1]
    unit = fmean([usual_leg(observation.initial) for observation in observations] or [1.0])
    inverse = InverseSettings(epochs=fleet.inverse_epochs, step=fleet.inverse_step * unit)
    descent, places = descend(observations, inverse, np.random.default_rng(settings.seed)), addresses.places
    return StopWeights(tuple(places.ids), places.coordinates, descent.theta, descent.losses)


def _observation(day: CleanedDay, driven: Routing, addresses: Addresses, seed: int) -> Observation:
    """The planner's choice must be feasible, so revisits and times go, and each load fits."""
    route, vehicles, routing = day.route, [], []
    for vehicle, stops in zip(day.day.vehicles, first_visits(tuple(map(day.nodes_of, driven))), strict=True):
        if len(stops):
            room = np.maximum(vehicle.limits(route.measures), route.demands[stops].sum(axis=0))
            vehicles.append(Vehicle(vehicle.name, dict(zip(route.measures, room.tolist(), strict=True))))
            routing.append(stops)
    unbound = replace(
        route, windows=np.tile([-inf, inf], (len(day.jobs), 1)), pins=np.full_like(route.pins, "")
    )
    solver = FleetSolver(FleetProblem(unbound, tuple(vehicles)), FORWARD_ITERATIONS, seed)
    numbers = addresses.add(day.day.places.select(day.jobs + 1))
    return Observation(numbers, routing_arcs(tuple(routing)), route.km(), solver)
