"""Which legs of a matrix can be believed, and the way round those that cannot."""

from math import inf, nan

import numpy as np

from drivelike.arrays import Bools, Floats, Matrix
from drivelike.geography import metres_apart

MAX_LEG_SECONDS = 1e7
"""Months of driving: a longer leg is some export's way to say that there is no road."""
NO_TIME = 1e-8
"""Seconds: a leg that takes no time, and yet leads to another place. After one of 0 there is no setup."""


def usable_legs(times: Matrix) -> Bools:
    return (times >= 0) & (times < MAX_LEG_SECONDS)


def believed(values: Matrix, coordinates: Floats, per_km: float, long: float) -> Matrix:
    """Seconds or kilometres, with NaN for a zero between distant places, and for a number that means no way.

    `per_km` is a slow vehicle's rate as the crow flies, and only a value over `long` is doubted.
    """
    tails, heads = np.divmod(np.flatnonzero((values == 0) | (values > long)), len(values))
    given = values[tails, heads]
    km = metres_apart(coordinates[tails], coordinates[heads]) / 1000
    wrong = np.where(given == 0, km > 1, given > long + 10 * per_km * km)
    if (unplaced := np.isnan(km) & (given > 4 * long)).any():  # Only the other legs can tell.
        usual = values[(values > 0) & (values <= 4 * long)]
        wrong |= unplaced & (given > 50 * (np.median(usual) if len(usual) else long))
    if wrong.any():
        values = values.copy()
        values[tails[wrong], heads[wrong]] = nan
    return values


def connected(usable: Bools, wanted: Bools, prefer_depot: bool) -> Bools:
    """The most of the wanted nodes that can all reach each other, if need be by way of others."""
    if usable.all() or (usable | ~wanted | ~wanted[:, None]).all():
        return wanted
    from scipy.sparse.csgraph import connected_components  # Slow to import, and seldom needed.

    groups = connected_components(usable & wanted & wanted[:, None], connection="strong")[1]
    sizes = np.bincount(groups, wanted)
    sizes[groups[0]] += 0.5 if prefer_depot else -0.5
    return wanted & (groups == sizes.argmax())


def bridged(values: Matrix, gaps: Bools) -> Matrix:
    """With the shortest way round in each gap, or 0 where there is none."""
    if gaps.any():
        from scipy.sparse.csgraph import csgraph_from_dense, dijkstra

        rows = np.flatnonzero(gaps.any(axis=1))
        detours = dijkstra(csgraph_from_dense(np.where(gaps, inf, values), null_value=inf), indices=rows)
        values[rows] = np.where(gaps[rows], np.nan_to_num(detours, posinf=0.0), values[rows])
    return values
