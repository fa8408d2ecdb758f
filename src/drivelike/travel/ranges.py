"""The range in which an arrival can be promised, from how far earlier plans were from the real arrivals.

A plan's clock drifts like a random walk, and each stop that the driver takes out of turn shifts it too. The
first grows with the root of the time on the road, and the second with the plan's doubt about the order.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isnan, nan
from typing import NamedTuple

import numpy as np

from drivelike.arrays import Floats, positions
from drivelike.problem.history import PastRoute
from drivelike.problem.route import DrivenRoute
from drivelike.problem.schedule import Schedule, schedule

COVERAGE = 0.8
ROUTES_NEEDED, ROUTES_KEPT = 4, 150
_STOPS_KEPT = 20
"""Of each route, evenly spaced: neighbours' errors are nearly the same."""
_DRIFTS = np.geomspace(1, 1000, 19)
"""To choose from: seconds, for each root of a second on the road."""
_LEAST_SECONDS = 60.0


class Side(NamedTuple):
    """How far a range reaches before or after the planned arrival."""

    drift: float
    multiple: float

    def seconds(self, elapsed: Floats, at_stake: Floats) -> Floats:
        """`at_stake` is the plan's time on that side of the stop, times its doubt about the order."""
        return self.multiple * np.hypot(self.drift * np.sqrt(elapsed + _LEAST_SECONDS), at_stake)


@dataclass(frozen=True, eq=False)
class ArrivalRanges:
    """Gives planned arrivals their ranges, from the errors of earlier plans."""

    errors: tuple[Floats, ...]
    """For the latest routes that were planned unseen, oldest first, as `arrival_errors` gives them."""
    sides: tuple[Side, Side] | None = None
    """None until there are enough."""

    @classmethod
    def fitted(cls, errors: Sequence[Floats]) -> ArrivalRanges:
        errors = tuple(errors[-ROUTES_KEPT:])
        if len(errors) < ROUTES_NEEDED:
            return cls(errors)
        elapsed, before, after, late = np.vstack(errors).T
        # A route's errors go together, so few routes understate how far off the next can be.
        share = min((1 + COVERAGE) / 2 * (1 + 0.5 / len(errors)), 1.0)
        return cls(errors, (_side(elapsed, before, -late, share), _side(elapsed, after, late, share)))

    def around(self, timing: Schedule, confidence: float | None) -> Floats | None:
        """The earliest and the latest for each of the arrivals, in whole minutes of the day's clock."""
        if self.sides is None:
            return None
        # Doubt counts only if the plans that set the ranges had any, and moves no stop past the ends.
        confidence = confidence if any(own[:, 1:3].any() for own in self.errors) else None
        elapsed, *doubted = _exposure(timing, confidence)
        _, *spans = _exposure(timing, 0.0)
        at_stake = np.minimum(doubted, np.array(spans) / np.fmax([[own.multiple] for own in self.sides], 1.0))
        early, late = (
            np.maximum(side.seconds(elapsed, own), _LEAST_SECONDS)
            for side, own in zip(self.sides, at_stake, strict=True)
        )
        earliest = np.maximum(timing.arrivals - early, timing.departure)
        latest = timing.arrivals + late
        return 60 * np.round(np.column_stack((earliest, latest)) / 60)


def real_arrivals(driven: DrivenRoute, past: PastRoute) -> Floats:
    """The stamps by node, for what `Roads.driven` returns. Without a departure, the first sets the clock."""
    stamps = np.append(nan, past.arrivals)
    if isnan(past.vehicle.start) and past.is_stamped:
        first = np.isnan(stamps).argmin()
        stamps += schedule(driven.route, driven.tour).arrivals[first] - stamps[first]
    return stamps[positions(driven.tour)]


def arrival_errors(timing: Schedule, confidence: float | None, real: Floats) -> Floats:
    """Rows for some of a plan's stamped stops: what `Side.seconds` reads, and how much later each came."""
    rows = np.column_stack((*_exposure(timing, confidence), real - timing.arrivals))[~np.isnan(real)]
    return rows[np.linspace(0, len(rows) - 1, min(len(rows), _STOPS_KEPT)).round().astype(int)]


def _exposure(timing: Schedule, confidence: float | None) -> tuple[Floats, Floats, Floats]:
    doubt, arrivals = 0.0 if confidence is None else 1 - confidence, timing.arrivals
    first = np.nanmin(arrivals[1:] if len(arrivals) > 1 else arrivals)
    last = np.nanmax(arrivals)
    return arrivals - timing.departure, doubt * (arrivals - first).clip(min=0), doubt * (last - arrivals)


def _side(elapsed: Floats, at_stake: Floats, errors: Floats, share: float) -> Side:
    """Of those that hold this share of the errors, the one with the least pinball loss."""

    def holding(drift: float) -> Side:
        ratios = errors / Side(drift, 1.0).seconds(elapsed, at_stake)
        return Side(drift, max(float(np.quantile(ratios, share)), 0.0))

    def loss(side: Side) -> float:
        beyond = errors - side.seconds(elapsed, at_stake)
        return float(np.maximum(share * beyond, (share - 1) * beyond).mean())

    return min(map(holding, _DRIFTS.tolist()), key=loss)
