"""What each leg of a day costs in its drivers' eyes, as one matrix."""

from collections.abc import Iterable
from math import nan

import numpy as np

from drivelike.arrays import Ints, Matrix
from drivelike.planner.ordering import as_learned, driven_by, learned_costs
from drivelike.problem.route import CleanedDay
from drivelike.problem.vehicles import Vehicle
from drivelike.sequencing.base import Proposal, Sequencer


def leg_costs(timed: CleanedDay, shares: Iterable[tuple[Vehicle, Ints]], sequencer: Sequencer) -> Matrix:
    """By the day's nodes. `shares` are each vehicle's jobs, and a leg between two shares is the dearest."""
    route = timed.route
    costs = np.full(route.times.shape, nan)
    for vehicle, jobs in shares:
        nodes = np.unique(np.append(0, timed.nodes_of(jobs)))
        own = as_learned(driven_by(route.select(nodes), vehicle))
        learned = learned_costs(
            own, sequencer.propose(own) if len(nodes) > 2 else Proposal(np.arange(len(nodes)))
        )
        costs[np.ix_(nodes, nodes)] = learned - learned.min()
    np.fill_diagonal(costs, 0.0)
    return np.where(np.isnan(costs), np.nanmax(costs) + route.times, costs)
