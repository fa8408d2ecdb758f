"""Where a day stands: the plan that was handed out, and what has been driven of it."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import nan
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from drivelike.arrays import UNKNOWN, Floats, Ints, Texts
from drivelike.problem.jobs import Jobs


@dataclass(frozen=True, eq=False)
class Course:
    """One vehicle's part of the plan. Jobs go by their index in the day."""

    jobs: Ints = field(default_factory=lambda: np.arange(0))
    """In order, with `UNKNOWN` for each reload."""
    arrivals: Floats = field(default_factory=lambda: np.empty(0))
    """For each of the first entries, which are behind it; NaN where there is no stamp."""
    departure: float = nan
    confidence: float | None = None
    cancelled_load: Mapping[str, float] = field(default_factory=dict)
    """The goods of cancelled stops, by measure. They stay aboard until its present trip ends."""
    is_out: bool = False
    """Whether the vehicle has been taken out."""
    is_sent_off: bool = False
    """Whether an earlier re-plan had it on its way already, if only from that very moment."""
    has_new_rules: bool = False
    """Whether its rules have changed. If not, the dispatcher has seen any that it breaks, and let that go."""
    has_strayed: bool = False
    """Whether the driver has left the planned order."""
    has_news: bool = False
    """Whether more is known of it than when it was planned. Only then is a late route ordered anew."""

    @property
    def stops(self) -> Ints:
        return self.jobs[self.jobs != UNKNOWN]

    @property
    def behind(self) -> Ints:
        """The entries that have been driven, reloads included."""
        return self.jobs[: len(self.arrivals)]

    @property
    def visited(self) -> Ints:
        return self.behind[self.behind != UNKNOWN]

    @property
    def ahead(self) -> Ints:
        """The stops that are still to be made."""
        rest = self.jobs[len(self.arrivals) :]
        return rest[rest != UNKNOWN]

    @property
    def trip_ahead(self) -> Ints:
        """Those of them that are on its present trip."""
        rest = self.jobs[len(self.arrivals) :]
        return rest[np.cumsum(rest == UNKNOWN) == 0]

    @property
    def trip(self) -> int:
        """Its present trip, from 0."""
        return int(np.count_nonzero(self.behind == UNKNOWN))

    @property
    def _trips(self) -> Ints:
        """The trip of each entry, from 0."""
        return np.cumsum(self.jobs == UNKNOWN)

    def has_left(self, now: float) -> bool:
        """Whether it is under way. One that was due to leave is, even before its first visit."""
        was_due = self.is_sent_off or self.departure < now
        return bool(len(self.arrivals) or (len(self.jobs) and was_due and not self.is_out))

    def without(self, jobs: Ints) -> Course:
        """Leave out stops that lie ahead. A trip that is left with none goes too."""
        kept = (self.jobs != UNKNOWN) & ~np.isin(self.jobs, jobs)
        return replace(self, jobs=with_reloads(self.jobs[kept], self._trips[kept]))

    def struck_off(self, jobs: Ints) -> Course:
        """Leave out stops, whether or not they have been visited."""
        is_kept = ~np.isin(self.behind, [*jobs, UNKNOWN])
        return self.without(jobs).after(self.behind[is_kept], self.arrivals[is_kept])

    def after(self, visits: Ints, arrivals: Floats) -> Course:
        """With these visits made, in this order. They need not be the planned ones."""
        trip_of = dict(zip(self.jobs.tolist(), self._trips.tolist(), strict=True))
        stops = np.append(visits, self.stops[~np.isin(self.stops, visits)])
        planned = np.array([trip_of.get(stop, UNKNOWN) for stop in stops.tolist()], np.int64)
        trips = _trips_as_driven(planned, len(visits))
        in_turn = np.argsort(trips, kind="stable")
        driven = replace(
            self,
            jobs=with_reloads(stops[in_turn], trips[in_turn]),
            arrivals=with_reloads(arrivals, trips[: len(visits)], nan),
            has_strayed=not np.array_equal(stops[in_turn], self.stops),
        )
        return replace(driven, cancelled_load={}) if driven.trip > self.trip else driven


def _trips_as_driven(planned: Ints, visits: int) -> Ints:
    """Each stop's trip, given its planned one and that the first so many have been visited.

    A driver may take the trips in another order, or take along a stop of another. One that is mostly done is
    over once the next has begun, and what it skipped is still aboard.
    """
    sizes = Counter(planned.tolist())
    made = Counter(trip for trip in planned[:visits].tolist() if trip != UNKNOWN)
    begun = sorted(made, key=lambda trip: np.flatnonzero(planned[:visits] == trip).mean())
    over = [trip for trip in begun[:-1] if 2 * made[trip] >= sizes[trip]]
    busiest = sorted(made.keys() - {*over}, key=lambda trip: (-made[trip], trip))[:1]
    turns = list(dict.fromkeys([*over, *busiest, *planned[planned != UNKNOWN].tolist()]))
    present = len(over)
    trips = np.array([present if own == UNKNOWN else turns.index(own) for own in planned.tolist()], np.int64)
    # No visit is on a later trip than the one that follows it.
    behind = np.minimum.accumulate(trips[:visits].clip(max=present)[::-1])[::-1]
    return np.append(behind, trips[visits:].clip(min=present))


def with_reloads(stops: NDArray[Any], trips: Ints, reload: float = UNKNOWN) -> NDArray[Any]:
    """Join trips into one walk, with `reload` wherever the trip changes."""
    return np.insert(stops, 1 + np.flatnonzero(np.diff(trips)), reload)


class Placement(NamedTuple):
    """Where the dispatcher wants a job."""

    vehicle: int
    after: int | None = None
    """A job, or `UNKNOWN` for the start. None leaves it to the driver's habits."""


@dataclass(frozen=True, eq=False)
class Progress:
    """The state of a day's plan. Jobs that are on no course, and not cancelled, are still to be placed."""

    courses: Sequence[Course]
    """One for each of the day's vehicles."""
    reasons: Texts
    """For each job, what the plan said of its place."""
    waiting: Ints
    """The jobs that the plan already left unassigned. They may fill a gap, but move no other."""
    cancelled: Ints
    moves: Mapping[int, Placement] = field(default_factory=dict)
    now: float = nan

    @property
    def planned(self) -> Ints:
        """The jobs that are on a course."""
        return np.concatenate([np.arange(0), *(own.stops for own in self.courses)])

    def aboard(self, jobs: Jobs) -> dict[int, int]:
        """The jobs whose goods have left the depot, each with the vehicle that carries them."""
        partners, found = jobs.partners(), dict[int, int]()
        for vehicle, course in enumerate(self.courses):
            if course.has_left(self.now):
                trip, visited = course.trip_ahead, course.visited
                collected = np.setdiff1d(partners[visited[jobs.pickups[visited]]], [UNKNOWN, *visited])
                loaded = trip[~jobs.pickups[trip] & (partners[trip] == UNKNOWN)]
                found |= dict.fromkeys((*loaded.tolist(), *collected.tolist()), vehicle)
        return found


def displaced(before: Sequence[Ints], after: Sequence[Ints]) -> dict[int, int]:
    """The fewest stops of `before` that account for all differences, each with the route that it was on."""
    found: dict[int, int] = {}
    for number, (old, new) in enumerate(zip(before, after, strict=True)):
        turns = {stop: turn for turn, stop in enumerate(old.tolist())}
        kept = _longest_rising([turns[stop] for stop in new.tolist() if stop in turns])
        found |= dict.fromkeys(np.delete(old, kept).tolist(), number)
    return found


def _longest_rising(values: Sequence[int]) -> list[int]:
    """A longest rising subsequence of distinct values, backwards. It is found by patience sorting."""
    ends, earlier = list[int](), dict[int, int | None]()
    for value in values:
        length = bisect_left(ends, value)
        earlier[value] = ends[length - 1] if length else None
        ends[length : length + 1] = [value]
    chain = ends[-1:]
    while chain and (last := earlier[chain[-1]]) is not None:
        chain.append(last)
    return chain
