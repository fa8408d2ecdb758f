"""From a fleet model to one day's plan."""

import logging
from time import monotonic

import numpy as np

from drivelike.domain.arrays import Floats
from drivelike.domain.costs import UNKNOWN
from drivelike.domain.fleet import unchain
from drivelike.domain.fleet_day import FleetDay, FleetPlan
from drivelike.domain.fleet_model import FleetModel
from drivelike.domain.settings import Settings
from drivelike.methods.fleet.preferences import Preferences
from drivelike.planning.fleet_plan import assign_vehicles, finish
from drivelike.planning.fleet_problem import explain_failure, pose
from drivelike.solvers.fleet import FleetSolver, NoRoutingError

log = logging.getLogger(__name__)

_WRAP_UP = 0.05
"""The share of the time limit that is kept for the work after the search."""


def plan_day(model: FleetModel, day: FleetDay, settings: Settings) -> FleetPlan:
    """Raises `FleetError`, with the numbers, if the fleet cannot do the day's work."""
    fleet = settings.fleet
    deadline = monotonic() + fleet.time_limit * (1 - _WRAP_UP)
    km = day.distances.km(day.places)
    problem, notes = pose(day, km, fleet)
    preferences = Preferences(model, day, km, fleet)
    solver = FleetSolver(problem, fleet.iterations or 1000 + 10 * len(km), settings.seed, deadline)
    try:
        routing = preferences.best_routing(solver)
    except NoRoutingError as failure:
        raise explain_failure(day, problem, failure.attempt) from None
    if monotonic() >= deadline:
        log.info("%s: the search ended at the time limit, so another run may give another plan.", day)
    return finish(day, problem, assign_vehicles(problem, routing, _familiarity(preferences)), km, notes)


def _familiarity(preferences: Preferences) -> Floats:
    """For each vehicle and stop, a weighted count of the past days on which the one served the other."""
    precedents, vehicles = preferences.precedents, preferences.day.vehicles
    rows = {_folded(vehicle.name): row for row, vehicle in enumerate(vehicles)}
    familiarity = np.zeros((len(vehicles), precedents.size))
    for past, walk, weight in zip(preferences.model.days, precedents.walks, precedents.weights, strict=True):
        for name, route in zip(past.vehicles, unchain(walk.chain[walk.chain != UNKNOWN]), strict=True):
            if (row := rows.get(_folded(name))) is not None:
                familiarity[row, route] += weight
    return familiarity


def _folded(name: str) -> str:
    return "".join(name.casefold().split())
