"""From an order of zones to an order of stops (van Beek 2022, section 4-4)."""

import numpy as np

from drivelike.domain.arrays import Ints, Matrix, Tour, positions
from drivelike.domain.zones import Zoning
from drivelike.solvers.open_tours import open_tour
from drivelike.solvers.protocol import TourSolver


def penalised_times(times: Matrix, zoning: Zoning, zone_order: Ints, penalty: float) -> Matrix:
    """Equation 4-11: nothing extra within a zone, half the penalty into the next, all of it elsewhere.

    The depot counts as a zone before the first. Its own travel times are left out.
    """
    turn = _turns(zoning, zone_order)
    ahead = turn - turn[:, None]
    costs = times.copy()
    costs[0] = costs[:, 0] = 0.0
    costs += np.where(ahead == 0, 0.0, np.where(ahead == 1, penalty / 2, penalty))
    return costs


def order_stops(solver: TourSolver, times: Matrix, zoning: Zoning, zone_order: Ints, penalty: float) -> Tour:
    start = np.argsort(_turns(zoning, zone_order), kind="stable")
    return open_tour(solver, penalised_times(times, zoning, zone_order, penalty), start)


def _turns(zoning: Zoning, zone_order: Ints) -> Ints:
    return np.concatenate(([-1], positions(zone_order)[zoning.zone_of]))
