"""Training features that know nothing of their own day.

A new route has no history from its own day. If a training route had, the network would learn to trust
history that will not be there.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from zlib import crc32

import numpy as np

from drivelike.domain.history import PastRoute
from drivelike.domain.snapshot import DepotWeights
from drivelike.domain.zone_times import DrivenZones
from drivelike.learning.features import Features
from drivelike.learning.features.id_patterns import count_patterns
from drivelike.learning.features.memory import Memory

FOLDS = 3
"""θ cannot shed one day, so it is learned this many times more, each time without a share of the days."""
_MADE_UP_DAYS = 24


def day_of(past: PastRoute) -> int:
    """Routes without a date are dealt into made-up days."""
    key = past.key
    return key.date.toordinal() if key.date else -1 - crc32(f"{key.depot} {key.id}".encode()) % _MADE_UP_DAYS


def folds_of(history: Sequence[PastRoute]) -> dict[int, int]:
    """Each day's fold."""
    return {day: rank % FOLDS for rank, day in enumerate(sorted(set(map(day_of, history))))}


@dataclass(frozen=True, eq=False)
class Day:
    routes: Sequence[tuple[PastRoute, DrivenZones]]
    fold: int


def by_day(routes: Sequence[tuple[PastRoute, DrivenZones]]) -> list[Day]:
    folds, days = folds_of([past for past, _ in routes]), defaultdict(list)
    for past, driven in routes:
        days[day_of(past)].append((past, driven))
    return [Day(own, folds[day]) for day, own in days.items()]


@dataclass(frozen=True, eq=False)
class OtherDays:
    memory: Memory
    weights_without: Sequence[Mapping[str, DepotWeights]]
    """For each fold, θ learned on the other folds."""
    today: int
    """The day as of which the memory's id patterns were counted."""

    def features(self, day: Day) -> list[Features]:
        own, whole = [past for past, _ in day.routes], self.memory
        id_counts = whole.id_counts - count_patterns(own, whole.scheme, self.today)
        memory = replace(whole, id_counts=id_counts, weights=self.weights_without[day.fold])
        hidden = {
            depot: np.array([day_of(past) == day_of(own[0]) for past in whole.history[depot]])
            for depot in {past.key.depot for past in own}
        }
        return [
            memory.features(past.key, driven.times, hidden[past.key.depot]).in_order(driven.order)
            for past, driven in day.routes
        ]
