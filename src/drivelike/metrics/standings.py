"""Several ways to order the same routes, each measured against the drivers and against a baseline."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from drivelike.domain.arrays import Tour
from drivelike.domain.route import DrivenRoute, RouteKey
from drivelike.metrics.intervals import Interval, paired_difference, paired_ratio
from drivelike.metrics.outcome import Outcome, outcome

DRIVERS, PLANNED, SHORTEST = "drivers", "planned", "shortest"
"""The entrants that methods are held against."""


@dataclass(frozen=True)
class Trial:
    """One route, and how each entrant's order of it turned out."""

    key: RouteKey
    outcomes: Mapping[str, Outcome]

    @classmethod
    def of(cls, driven: DrivenRoute, tours: Mapping[str, Tour]) -> "Trial":
        entrants = {**tours, DRIVERS: driven.tour}.items()
        return cls(
            driven.route.key, {name: outcome(driven.route, tour, driven.tour) for name, tour in entrants}
        )


@dataclass(frozen=True)
class Standing:
    routes: int
    score: float
    shared_legs: float
    drive_seconds: float
    """These three are means over the routes."""
    late_stops: int
    score_ratio: Interval
    """To the baseline's."""
    drive_ratio: Interval
    """To the drivers'."""
    extra_late: Interval
    """Late stops a route, beyond the drivers'."""


def standing(trials: Sequence[Trial], name: str, baseline: str) -> Standing:
    """Over the routes that both have ordered."""
    paired = [trial.outcomes for trial in trials if name in trial.outcomes and baseline in trial.outcomes]
    table = np.array([[outcomes[entrant] for outcomes in paired] for entrant in (name, baseline, DRIVERS)])
    (scores, legs, seconds, late), (baseline_scores, *_), (*_, driven_seconds, driven_late) = table.mT
    return Standing(
        routes=len(paired),
        score=float(scores.mean()),
        shared_legs=float(legs.mean()),
        drive_seconds=float(seconds.mean()),
        late_stops=int(late.sum()),
        score_ratio=paired_ratio(scores, baseline_scores),
        drive_ratio=paired_ratio(seconds, driven_seconds),
        extra_late=paired_difference(late, driven_late),
    )


def standings(trials: Sequence[Trial], baseline: str) -> dict[str, Standing]:
    """Every entrant's, the drivers' last."""
    names = dict.fromkeys(name for trial in trials for name in trial.outcomes)
    return {name: standing(trials, name, baseline) for name in sorted(names, key=DRIVERS.__eq__)}


def per_depot(trials: Sequence[Trial]) -> dict[str, list[Trial]]:
    depots = sorted({trial.key.depot for trial in trials})
    return {depot: [trial for trial in trials if trial.key.depot == depot] for depot in depots}
