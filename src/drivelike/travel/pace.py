"""How fast vehicles get on, and learning that from the times at which they arrived."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from math import inf, nan

import numpy as np

from drivelike.arrays import Bools, Floats, Texts
from drivelike.geography import metres_apart
from drivelike.problem.day import DAY, RouteKey, Source
from drivelike.problem.history import PastRoute

SIDE_STREET_METRES = 1000.0
LEGS_KEPT = 5_000
"""For each depot, the latest: enough for four numbers, and recent enough to follow the season."""
LEGS_NEEDED = 20
LEGS_FOR_OWN_PACE = 200

_SLOWEST, _FASTEST = 0.3, 40.0
"""Metres a second."""
_BREAK_SECONDS = 600.0
"""A leg that is off by less is ordinary, however regular the others are."""


@dataclass(frozen=True, eq=False)
class TimedLegs:
    """The legs of one driven route that have an arrival time at both ends."""

    route: RouteKey
    metres: Floats
    seconds: Floats
    """From being free to start one stop's service to arriving at the next."""
    service: Floats
    """The part of `seconds` spent at the stop; NaN if not given."""

    @classmethod
    def of(cls, past: PastRoute) -> "TimedLegs":
        return cls.with_origins(past)[0]

    @classmethod
    def with_origins(cls, past: PastRoute) -> tuple["TimedLegs", Texts]:
        """And the id of the stop that each leg leaves; blank for the depot."""
        jobs = past.day.jobs[past.visits]
        places = np.vstack((past.day.depot.place, jobs.coordinates))
        first = np.isin(np.arange(len(jobs)), np.unique(past.visits, return_index=True)[1])
        arrivals = np.append(past.vehicle.start, np.where(first, past.arrivals[past.visits], nan))
        metres = metres_apart(places[:-1], places[1:])
        seconds = arrivals[1:] - np.maximum(arrivals, np.append(-inf, jobs.windows[:, 0]))[:-1]
        timed = (seconds >= 0) & (seconds < DAY / 4) & ~np.isnan(metres)
        service, origins = np.append(0.0, jobs.service)[:-1], np.append([""], jobs.ids)[:-1]
        return cls(past.key, metres[timed], seconds[timed], service[timed]), origins[timed]


@dataclass(frozen=True)
class Pace:
    """How fast a van gets on.

    Speeds are as the crow flies. The defaults fit the legs driven in the Amazon routes.
    """

    metres_per_second: float = 3.0
    """Over a leg's first `SIDE_STREET_METRES`."""
    far_metres_per_second: float = 10.0
    """Over the rest."""
    service_seconds: float = 0.0
    """At a stop that has no service time."""
    parking_seconds: float = 0.0
    """At any stop, on top of its service time."""
    depots: dict[str, "Pace"] = field(default_factory=dict)
    """For those with enough timings of their own."""
    timings: tuple[TimedLegs, ...] = field(default=(), compare=False, repr=False)
    """What this was learned from, so that an update can learn it again."""

    def at(self, depot: str) -> "Pace":
        return self.depots.get(depot) or replace(self, depots={}, timings=())

    def seconds_for(self, metres: Floats) -> Floats:
        near = np.minimum(metres, SIDE_STREET_METRES)
        return near / self.metres_per_second + (metres - near) / self.far_metres_per_second


def timed_legs(routes: Iterable[Source[PastRoute]]) -> list[TimedLegs]:
    """Of those that are in memory. The others are the challenge's, which have no stamps."""
    return [TimedLegs.of(past) for past in routes if isinstance(past, PastRoute)]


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
    weights = defaults.copy()
    weights[free] += _robust_least_squares(terms[:, free], excess)
    if weights[0] < 1 / _FASTEST:  # Stamps that ignore distance, such as evenly spaced ones, show no speed.
        weights, free[:2] = defaults, False
        weights[free] += _robust_least_squares(terms[:, free], excess)

    near_pace, far_pace = weights[:2].clip(1 / _FASTEST, 1 / _SLOWEST).tolist()
    parking, whole_stop = weights[2:].clip(min=0).tolist()
    # Main roads are no slower than side streets, and a detour by way of a third stop must not pay.
    far_pace = min(far_pace, near_pace)
    usual_service = max(whole_stop - parking, 0.0) if free[3] or not served.any() else service[served].mean()
    return Pace(1 / near_pace, 1 / far_pace, float(usual_service), parking)


def _robust_least_squares(terms: Floats, targets: Floats) -> Floats:
    """The median's fit finds lunch breaks and bad stamps. The mean's fit to the rest adds up over a day."""

    def fit(weights: Floats | Bools) -> Floats:
        return np.linalg.lstsq(terms * weights[:, None], targets * weights)[0]

    errors = np.ones(len(targets))
    for _ in range(20):
        errors = abs(targets - terms @ fit(np.maximum(errors, 1.0) ** -0.5))
    return fit(errors <= max(_BREAK_SECONDS, 8 * float(np.median(errors))))
