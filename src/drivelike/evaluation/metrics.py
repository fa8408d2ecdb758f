"""How a plan turns out beside what was driven. Lower scores are closer."""

from collections.abc import Iterable, Sequence
from math import nan
from typing import NamedTuple

import numpy as np

from drivelike.arrays import Floats, Ints, Matrix, Tour, positions
from drivelike.kernel import kernel
from drivelike.problem.route import Route
from drivelike.problem.routing import Routing, arc_difference, route_difference
from drivelike.problem.schedule import schedule
from drivelike.problem.vehicles import Vehicle

GAP_COST = 1000.0


class Outcome(NamedTuple):
    """Of one route, or of a fleet's day."""

    score: float
    """For a route, the challenge's. For a fleet's day, the arc difference."""
    shared_legs: float
    drive_seconds: float
    late_stops: int
    km: float = nan
    route_difference: float = 0.0
    minutes_off: float = nan
    """The mean error of its arrivals, where the driver's are known."""
    in_range: float = nan
    """The share of those that its ranges hold."""


def with_arrivals(outcome: Outcome, real: Floats, planned: Floats, ranges: Floats | None) -> Outcome:
    """Add how far off the arrivals were. The arrays are by stop, with NaN where a time is unknown."""
    if not (known := ~np.isnan(real - planned)).any():
        return outcome
    held = nan if ranges is None else np.mean(((ranges[:, 0] <= real) & (real <= ranges[:, 1]))[known])
    return outcome._replace(minutes_off=float(abs(real - planned)[known].mean() / 60), in_range=float(held))


def outcome(route: Route, tour: Tour, driven: Ints) -> Outcome:
    """How a tour turns out. If the driver skipped some stops, likeness is judged on the rest."""
    timing, visited = schedule(route, tour), np.sort(driven)
    ours, theirs = np.searchsorted(visited, tour[np.isin(tour, visited)]), np.searchsorted(visited, driven)
    score = route_score(theirs, ours, route.times[np.ix_(visited, visited)])
    km = float(route.leg_km(tour).sum())
    return Outcome(score, shared_legs(ours, theirs), timing.drive_seconds, timing.late_stops, km)


def fleet_outcome(route: Route, vehicles: Sequence[Vehicle], routing: Routing, driven: Routing) -> Outcome:
    """How a day's routes turn out. `route` is over all of the day's stops."""
    tours = [(np.append(0, stops), vehicle) for stops, vehicle in zip(routing, vehicles, strict=True)]
    timings, arcs = [schedule(route, *own) for own in tours], arc_difference(routing, driven)
    return Outcome(
        arcs,
        1 - arcs,
        sum(timing.drive_seconds for timing in timings),
        sum(timing.late_stops for timing in timings),
        sum(float(route.leg_km(*own).sum()) for own in tours),
        route_difference(routing, driven),
    )


def differences(planned: Iterable[Sequence[str]], driven: Iterable[Sequence[str]]) -> tuple[float, float]:
    """Arc and route difference, from stop ids. Planned stops that were not driven to do not count."""
    numbers: dict[str, int] = {}
    theirs = tuple(
        np.array([numbers.setdefault(stop, len(numbers) + 1) for stop in own], int) for own in driven
    )
    ours = tuple(np.array([numbers[stop] for stop in own if stop in numbers], int) for own in planned)
    return arc_difference(ours, theirs), route_difference(ours, theirs)


def shared_legs(tour: Tour, other: Tour) -> float:
    """The share of a closed tour's legs that the other has too, in the same direction."""
    places = positions(other)[tour]
    return float(np.mean((np.roll(places, -1) - places - 1) % len(tour) == 0))


def route_score(actual: Tour, proposed: Tour, times: Matrix) -> float:
    """Sequence deviation × edit distance per edit. Both tours start at the depot."""
    substitution = (times - times.min()) / (float(times.std()) or 1.0)
    return _score(np.ascontiguousarray(actual), np.ascontiguousarray(proposed), substitution)


@kernel
def _score(actual: Tour, proposed: Tour, substitution: Matrix) -> float:
    drop_offs, place, skipped = len(actual) - 1, np.empty(len(actual), np.int64), 0
    for step in range(len(actual)):
        place[actual[step]] = step
    for step in range(2, len(proposed)):
        skipped += abs(place[proposed[step]] - place[proposed[step - 1]]) - 1
    if not skipped:
        return 0.0
    deviation = 2 * skipped / (drop_offs * (drop_offs - 1))
    return deviation * _cost_per_edit(actual, proposed, substitution)


@kernel
def _cost_per_edit(actual: Tour, proposed: Tour, substitution: Matrix) -> float:
    cost, edits = substitution[actual[0], proposed[0]], 0  # The return to the depot.
    for step in range(len(actual)):
        cost += substitution[actual[step], proposed[step]]
        edits += actual[step] != proposed[step]
    if cost > 2 * GAP_COST:  # Gaps come in pairs, so below this they cannot pay.
        cost, edits = _align(actual, proposed, substitution)
    return cost / edits if edits else 0.0


@kernel
def _align(actual: Tour, proposed: Tour, substitution: Matrix) -> tuple[float, int]:
    """Edit distance with real penalty, and its number of edits, from the ends backwards."""
    size = len(actual) + 1
    edits = np.arange(size, -1, -1)
    costs = GAP_COST * edits
    for row in range(size - 1, -1, -1):
        diagonal = costs[size], edits[size]
        costs[size] += GAP_COST
        edits[size] += 1
        for column in range(size - 1, -1, -1):
            driven, planned = actual[row % len(actual)], proposed[column % len(proposed)]
            best = diagonal[0] + substitution[driven, planned], diagonal[1] + (driven != planned)
            for gap in (column, column + 1):
                if costs[gap] + GAP_COST < best[0]:
                    best = costs[gap] + GAP_COST, edits[gap] + 1
            diagonal = costs[column], edits[column]
            costs[column], edits[column] = best
    return costs[0], edits[0]
