"""What each leg of a day costs in its drivers' eyes, as one matrix."""

from collections.abc import Iterable
from math import nan

import numpy as np

from drivelike.arrays import Ints, Matrix
from drivelike.planner.ordering import as_learned, costs_of_order, driven_by
from drivelike.problem.route import CleanedDay, Route
from drivelike.problem.vehicles import Vehicle
from drivelike.sequencing.base import Proposal, Sequencer


def learned_costs(route: Route, sequencer: Sequencer) -> tuple[Proposal, Matrix]:
    """The driver's order of a route, and what each leg costs them.

    A method that has no costs has its order stand for them.
    """
    route, size = as_learned(route), len(route.stops)
    proposal = sequencer.propose(route) if size > 2 else Proposal(np.arange(size))
    costs = proposal.costs
    return proposal, costs_of_order(route, proposal.tour) if costs is None else costs


def leg_costs(timed: CleanedDay, shares: Iterable[tuple[Vehicle, Ints]], sequencer: Sequencer) -> Matrix:
    """The learned costs between all of a day's nodes.

    `shares` are each vehicle's jobs. A leg between two shares is dearer than any within one.
    """
    route = timed.route
    costs = np.full(route.times.shape, nan)
    for vehicle, jobs in shares:
        nodes = np.unique(np.append(0, timed.nodes_of(jobs)))
        _, learned = learned_costs(driven_by(route.select(nodes), vehicle), sequencer)
        costs[np.ix_(nodes, nodes)] = learned - learned.min()
    np.fill_diagonal(costs, 0.0)
    return np.where(np.isnan(costs), np.nanmax(costs) + route.times, costs)
