"""From an order of zones to an order of stops."""

import numpy as np

from drivelike.domain.arrays import Ints, Matrix, Tour, positions
from drivelike.domain.zones import Zoning
from drivelike.solvers.open_tours import open_tour
from drivelike.solvers.protocol import TourSolver


def penalised_times(times: Matrix, zoning: Zoning, zone_order: Ints, penalty: float) -> Matrix:
    """Equation 4-11 of van Beek (2022). The depot's own travel times are left out."""
    costs = times.copy()
    costs[0] = costs[:, 0] = 0.0
    return costs + penalty * _out_of_turn(_turns(zoning, zone_order))


def order_stops(solver: TourSolver, times: Matrix, zoning: Zoning, zone_order: Ints, penalty: float) -> Tour:
    """The thesis's way: an open tour over the penalised times."""
    start = np.argsort(_turns(zoning, zone_order), kind="stable")
    return open_tour(solver, penalised_times(times, zoning, zone_order, penalty), start)


def order_stops_strictly(solver: TourSolver, costs: Matrix, zoning: Zoning, zone_order: Ints) -> Tour:
    """The round trip from the depot that finishes each zone before the next."""
    turns = _turns(zoning, zone_order)
    prohibitive = len(costs) * (costs.max() + 1)
    return solver.solve(costs + prohibitive * _out_of_turn(turns), np.argsort(turns, kind="stable")).tour


def _turns(zoning: Zoning, zone_order: Ints) -> Ints:
    """For each stop, its zone's place in the order. The depot comes first, as a zone of its own."""
    return np.concatenate(([0], 1 + positions(zone_order)[zoning.zone_of]))


def _out_of_turn(turns: Ints) -> Matrix:
    """0 for a leg within a zone, a half for one into the next zone, and 1 for any other."""
    ahead = (turns - turns[:, None]) % (turns.max() + 1)
    return np.minimum(ahead, 2) / 2
