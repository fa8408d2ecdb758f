"""Coordinates that are in range, and plainly wrong."""

import numpy as np

from drivelike.domain.arrays import Bools, Floats
from drivelike.domain.geography import metres_apart

OUT_OF_REACH_METRES = 1_500_000.0
_FAR_METRES = 300_000.0
_NEAR_DEGREES = 1.5


def look_astray(places: Floats, centre: Floats) -> Bools:
    """Far beyond the rest, as after a lost sign or a slipped decimal mark."""
    apart = metres_apart(places, centre)
    usual = np.median(apart[apart >= 0]) if (apart >= 0).any() else 0.0
    return apart > np.clip(20 * usual, _FAR_METRES, OUT_OF_REACH_METRES)


def look_swapped(places: Floats, centre: Floats) -> Bools:
    """Far from where they should be, and near it with latitude and longitude exchanged."""
    apart = metres_apart(places, centre)
    return (apart > _FAR_METRES) & (
        metres_apart(places[..., ::-1], centre) < np.minimum(apart / 3, _FAR_METRES)
    )


def are_close_together(places: Floats) -> bool:
    """A quick way to know that none of them looks swapped or astray."""
    spans = np.fmax.reduce(places, initial=-np.inf) - np.fmin.reduce(places, initial=np.inf)
    return bool((spans < _NEAR_DEGREES).all())
