"""A planner's arc weights by inverse optimization, with vehicle routing as the forward problem."""

from collections.abc import Sequence

import numpy as np

from drivelike.domain.arrays import Ints
from drivelike.domain.errors import InputError
from drivelike.domain.fleet import FleetProblem, Vehicle, first_visits, routing_arcs
from drivelike.domain.fleet_day import DrivenDay
from drivelike.domain.settings import Settings
from drivelike.domain.settings.inverse import InverseSettings
from drivelike.learning.subgradient import Descent, Example, descend
from drivelike.learning.transitions import usual_leg
from drivelike.solvers.fleet import FleetSolver

FORWARD_ITERATIONS = 5
"""Any routing cheaper than the planner's gives a useful step, so the forward search can be short."""
MAX_PAIRS = 30_000_000
"""Of stops, summed over the days: the learner holds a weight for each."""


def learn_weights(history: Sequence[DrivenDay], numbers: Sequence[Ints], settings: Settings) -> Descent:
    """θ in kilometres. `numbers` holds each day's place numbers."""
    fleet = settings.fleet
    latest = list(zip(history, numbers, strict=True))[-fleet.inverse_days :]
    if (pairs := sum(len(own) ** 2 for _, own in latest)) > MAX_PAIRS:
        raise InputError(
            f"the latest {len(latest)} days hold {pairs:,} pairs of stops, and the method 'inverse' takes up "
            f"to {MAX_PAIRS:,}; lower the setting fleet.inverse_days, or use the default method"
        )
    examples = [_example(driven, own, settings.seed) for driven, own in latest]
    unit = float(np.mean([usual_leg(example.initial) for example in examples]))
    inverse = InverseSettings(epochs=fleet.inverse_epochs, step=fleet.inverse_step * unit)
    return descend(examples, inverse, np.random.default_rng(settings.seed))


def _example(driven: DrivenDay, numbers: Ints, seed: int) -> Example:
    """The planner's choice must be feasible, so revisits go, and each vehicle holds what it carried."""
    day = driven.day
    used = [pair for pair in zip(day.vehicles, first_visits(driven.routing), strict=True) if len(pair[1])]
    vehicles = tuple(Vehicle(v.name, max(v.capacity, day.demands[route].sum())) for v, route in used)
    solver = FleetSolver(FleetProblem(day.demands, vehicles), FORWARD_ITERATIONS, seed)
    observed = routing_arcs(tuple(route for _, route in used))
    return Example(numbers, observed, day.distances.km(day.places), solver)
