"""Each customer's own time at the door, from the arrival times of the stops that follow."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean, median
from typing import TypeAlias

import numpy as np

from drivelike.problem.history import PastRoute, name_key
from drivelike.travel.pace import Pace, TimedLegs

VISITS_KEPT = 30
"""For each customer, the latest."""
_LEGS_READ = 100_000
"""For each depot, the latest."""
_BREAK_SECONDS = 600.0
"""A stay that is longer than the customer's median by this, and by that median, held a break."""

Stays: TypeAlias = dict[str, float]
"""Seconds at the door, by the `name_key` of a stop's id."""


def learn_stays(history: Sequence[PastRoute], pace: Pace) -> Stays:
    """From one depot's routes, oldest first, for the customers that they visit more than once."""
    seen: dict[str, list[float]] = defaultdict(list)
    legs_after = np.cumsum([0, *(len(past.visits) for past in reversed(history))])
    for past in history[::-1][: int(np.searchsorted(legs_after, _LEGS_READ))]:
        legs, origins = TimedLegs.with_origins(past)
        stays, unknown = legs.seconds - pace.seconds_for(legs.metres), np.isnan(legs.service)
        for stop, stay in zip(origins[unknown], stays[unknown].tolist(), strict=True):
            seen[name_key(stop)].append(stay - pace.parking_seconds)
    usual = pace.service_seconds
    return {stop: _usual(own[:VISITS_KEPT], usual) for stop, own in seen.items() if stop and len(own) > 1}


def _usual(stays: list[float], of_any_stop: float) -> float:
    """The mean without breaks, since times add up over a day. Any stop's counts as one more visit."""
    middle = median([*stays, of_any_stop])
    ordinary = [stay for stay in stays if abs(stay - middle) <= max(_BREAK_SECONDS, middle)]
    return round(max(fmean([*ordinary, of_any_stop]), 0.0), 1)
