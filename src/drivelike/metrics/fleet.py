"""How far a fleet's plan is from what was driven, as Mandi et al. (CP 2021) define it, and overloads."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, product
from math import inf
from statistics import median

from drivelike.domain.fleet import Routing
from drivelike.domain.fleet_day import DrivenDay


def arc_difference(planned: Routing, driven: Routing) -> float:
    """The share of the distinct arcs driven, those at the depot included, that the plan lacks."""
    wanted = _arcs(driven)
    return len(wanted - _arcs(planned)) / max(len(wanted), 1)


def route_difference(planned: Routing, driven: Routing) -> float:
    """The share of the stops driven to, the depot included, that the plan puts on another route.

    Routes are paired greedily, the most alike first. One that is left without a partner costs nothing.
    """
    ours, theirs = _stop_sets(planned), _stop_sets(driven)
    pairs = sorted(
        (len(our) + len(their) - 2 * len(our & their), i, j)
        for (i, our), (j, their) in product(enumerate(ours), enumerate(theirs))
    )
    unpaired_ours, unpaired_theirs = set(range(len(ours))), set(range(len(theirs)))
    misplaced: set[int] = set()
    for _, our, their in pairs:
        if our in unpaired_ours and their in unpaired_theirs:
            unpaired_ours.remove(our)
            unpaired_theirs.remove(their)
            misplaced |= ours[our] ^ theirs[their]
    return len(misplaced) / len({0}.union(*theirs))


def _arcs(routing: Routing) -> set[tuple[int, int]]:
    return {arc for route in routing if len(route) for arc in pairwise([0, *route.tolist(), 0])}


def _stop_sets(routing: Routing) -> Sequence[set[int]]:
    """In the order of their first stops, which settles ties."""
    return [set(route) for route in sorted(route.tolist() for route in routing if len(route))]


@dataclass(frozen=True)
class Overload:
    """How far a planner went past the vehicles' capacities."""

    days: int
    overloaded_days: int
    routes: int
    """Those whose vehicle has a capacity."""
    overloaded_routes: int
    median_percent: float
    worst_percent: float
    """Of capacity, over the overloaded routes."""

    def __str__(self) -> str:
        if not self.routes:
            return "No vehicle has a capacity, so nothing limits a load; --capacity gives one."
        if not self.overloaded_routes:
            return f"None of the history's {self.routes:,} routes is overloaded."
        return (
            f"The history overloads {self.overloaded_routes:,} of {self.routes:,} routes, on "
            f"{self.overloaded_days:,} of {self.days:,} days: by {self.median_percent:.0f}% at the median "
            f"and {self.worst_percent:.0f}% at worst. Plans may do so only with --overload PERCENT."
        )


def overload_in(history: Sequence[DrivenDay]) -> Overload:
    by_day = [
        [
            0.0 if vehicle.carries(load) else 100 * (load / vehicle.capacity - 1)
            for vehicle, load in zip(driven.day.vehicles, driven.loads.tolist(), strict=True)
            if vehicle.capacity < inf
        ]
        for driven in history
    ]
    over = [percent for day in by_day for percent in day if percent]
    counts = len(by_day), sum(map(any, by_day)), sum(map(len, by_day)), len(over)
    return Overload(*counts, median(over or [0.0]), max(over, default=0.0))
