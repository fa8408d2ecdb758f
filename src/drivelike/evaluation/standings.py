"""Several ways to plan the same routes or days, each measured against the drivers and against a baseline."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import nan

import numpy as np

from drivelike.arrays import Floats
from drivelike.evaluation.intervals import Interval, paired_difference, paired_ratio
from drivelike.evaluation.metrics import Outcome
from drivelike.problem.day import RouteKey

DRIVERS, PLANNED, SHORTEST, DISTANCE = "drivers", "planned", "shortest", "distance"
"""The entrants that methods are held against. The last is the baseline for a fleet."""


@dataclass(frozen=True)
class Trial:
    """One route or one fleet's day, and how each entrant's plan for it turned out."""

    key: RouteKey
    outcomes: Mapping[str, Outcome]


@dataclass(frozen=True)
class Standing:
    """One entrant's figures over some trials."""

    routes: int
    """Or a fleet's days."""
    score: float
    shared_legs: float
    drive_seconds: float
    km: float
    route_difference: float
    minutes_off: float
    in_range: float
    """These seven are means. The last two are NaN without arrival times."""
    late_stops: int
    score_ratio: Interval
    """To the baseline's."""
    drive_ratio: Interval
    """To the drivers'."""
    extra_late: Interval
    """Late stops a route or day, beyond the drivers'."""


def standing(trials: Sequence[Trial], name: str, baseline: str) -> Standing:
    """An entrant's figures, over the trials that both it and the baseline took part in."""
    paired = [trial.outcomes for trial in trials if name in trial.outcomes and baseline in trial.outcomes]
    ours, theirs, driven = (
        dict(zip(Outcome._fields, np.array([outcomes[entrant] for outcomes in paired]).T, strict=True))
        for entrant in (name, baseline, DRIVERS)
    )
    return Standing(
        routes=len(paired),
        **{measure: _mean(own) for measure, own in ours.items() if measure != "late_stops"},
        late_stops=int(ours["late_stops"].sum()),
        score_ratio=paired_ratio(ours["score"], theirs["score"]),
        drive_ratio=paired_ratio(ours["drive_seconds"], driven["drive_seconds"]),
        extra_late=paired_difference(ours["late_stops"], driven["late_stops"]),
    )


def _mean(figures: Floats) -> float:
    return nan if np.isnan(figures).all() else float(np.nanmean(figures))


def standings(trials: Sequence[Trial], baseline: str) -> dict[str, Standing]:
    """Every entrant's, the drivers' last."""
    names = dict.fromkeys(name for trial in trials for name in trial.outcomes)
    return {
        name: standing(trials, name, baseline) for name in sorted(names, key=lambda name: name == DRIVERS)
    }


def per_depot(trials: Sequence[Trial]) -> dict[str, list[Trial]]:
    depots = sorted({trial.key.depot for trial in trials})
    return {depot: [trial for trial in trials if trial.key.depot == depot] for depot in depots}
