"""Learning speed and time per stop from the times at which vans arrived."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np

from drivelike.domain.arrays import Bools, Floats
from drivelike.domain.pace import SIDE_STREET_METRES, Pace, TimedLegs

LEGS_KEPT = 5_000
"""For each depot, the latest: enough for four numbers, and recent enough to follow the season."""
LEGS_NEEDED = 20
LEGS_FOR_OWN_PACE = 200

_SLOWEST, _FASTEST = 0.3, 40.0
"""Metres a second."""
_BREAK_SECONDS = 600.0
"""A leg that is off by less is ordinary, however regular the others are."""


def learn_pace(timings: Iterable[TimedLegs]) -> Pace | None:
    """The same timings give the same pace, in any order. None if there are none."""
    by_depot: dict[str, list[TimedLegs]] = defaultdict(list)
    legs: dict[str, int] = defaultdict(int)
    for timing in sorted(timings, key=lambda each: each.route.chronologically(), reverse=True):
        if len(timing.metres) and legs[depot := timing.route.depot] < LEGS_KEPT:
            by_depot[depot].append(timing)
            legs[depot] += len(timing.metres)
    if not by_depot:
        return None
    kept = tuple(timing for group in by_depot.values() for timing in group)
    own = {depot: _fit(group) for depot, group in by_depot.items() if legs[depot] >= LEGS_FOR_OWN_PACE}
    return replace(_fit(kept), depots=own, timings=kept)


def relearn_pace(pace: Pace | None, timings: Iterable[TimedLegs]) -> Pace | None:
    """With these routes added, or in place of their earlier versions. If that changes nothing, `pace`."""
    before = pace.timings if pace else ()
    learned = learn_pace({timing.route: timing for timing in (*before, *timings)}.values())
    return pace if _contents(learned.timings if learned else ()) == _contents(before) else learned


def _contents(timings: Iterable[TimedLegs]) -> list[tuple[object, bytes]]:
    return [(each.route, np.stack((each.metres, each.seconds, each.service)).tobytes()) for each in timings]


def _fit(timings: Collection[TimedLegs]) -> Pace:
    metres, seconds, service = np.hstack([(each.metres, each.seconds, each.service) for each in timings])
    if len(metres) < LEGS_NEEDED:
        return Pace()
    given, near = ~np.isnan(service), np.minimum(metres, SIDE_STREET_METRES)
    served = given & (service > 0)
    terms = np.column_stack((near, metres - near, served, ~given))
    # A term that few legs have keeps its default.
    defaults = np.array([1 / Pace.metres_per_second, 1 / Pace.far_metres_per_second, 0.0, 0.0])
    free = np.count_nonzero(terms, axis=0) >= 3
    excess = seconds - np.nan_to_num(service) - terms @ defaults
    weights = defaults + _corrections(terms, free, excess)
    if weights[0] < 1 / _FASTEST:  # Stamps that ignore distance, such as evenly spaced ones, show no speed.
        free[:2] = False
        weights = defaults + _corrections(terms, free, excess)

    near_pace, far_pace = weights[:2].clip(1 / _FASTEST, 1 / _SLOWEST).tolist()
    parking, whole_stop = weights[2:].clip(min=0).tolist()
    # Main roads are no slower than side streets, and a detour by way of a third stop must not pay.
    far_pace = min(far_pace, near_pace)
    usual_service = max(whole_stop - parking, 0.0) if free[3] or not served.any() else service[served].mean()
    return Pace(1 / near_pace, 1 / far_pace, float(usual_service), parking)


def _corrections(terms: Floats, free: Bools, excess: Floats) -> Floats:
    corrections = np.zeros(len(free))
    corrections[free] = _robust_least_squares(terms[:, free], excess)
    return corrections


def _robust_least_squares(terms: Floats, targets: Floats) -> Floats:
    """The median's fit finds lunch breaks and bad stamps. The mean's fit to the rest adds up over a day."""

    def fit(weights: Floats | Bools) -> Floats:
        return np.linalg.lstsq(terms * weights[:, None], targets * weights)[0]

    errors = np.ones(len(targets))
    for _ in range(20):
        errors = abs(targets - terms @ fit(np.maximum(errors, 1.0) ** -0.5))
    return fit(errors <= max(_BREAK_SECONDS, 8 * float(np.median(errors))))
