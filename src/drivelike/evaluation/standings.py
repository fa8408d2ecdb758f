"""Several ways to plan the same routes or days, each measured against the drivers and against a baseline."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import starmap

import numpy as np

from drivelike.evaluation.intervals import Interval, paired_difference, paired_ratio
from drivelike.evaluation.metrics import Outcome
from drivelike.problem.day import RouteKey

DRIVERS, PLANNED, SHORTEST, DISTANCE = "drivers", "planned", "shortest", "distance"
"""The entrants that methods are held against. The last is the baseline for a fleet."""

_KEYS = {
    "route": "Score: how far an order is from the driven one; 0 is the same. Same legs: the share of the\n"
    "legs driven that it has. Late: stops reached after their window. Brackets: paired 95% intervals.",
    "day": "Arcs off: the driven legs that the plan lacks. Stops off: the stops on another route.\n"
    "Late: stops reached after their window. Brackets: paired 95% intervals.",
}


@dataclass(frozen=True)
class Trial:
    """One route or one fleet's day, and how each entrant's plan for it turned out."""

    key: RouteKey
    outcomes: Mapping[str, Outcome]


@dataclass(frozen=True)
class Standing:
    routes: int
    """Or a fleet's days."""
    score: float
    shared_legs: float
    drive_seconds: float
    km: float
    route_difference: float
    """These five are means."""
    late_stops: int
    score_ratio: Interval
    """To the baseline's."""
    drive_ratio: Interval
    """To the drivers'."""
    extra_late: Interval
    """Late stops a route or day, beyond the drivers'."""


def standing(trials: Sequence[Trial], name: str, baseline: str) -> Standing:
    """Over the trials that both took part in."""
    paired = [trial.outcomes for trial in trials if name in trial.outcomes and baseline in trial.outcomes]
    ours, theirs, driven = (
        dict(zip(Outcome._fields, np.array([outcomes[entrant] for outcomes in paired]).T, strict=True))
        for entrant in (name, baseline, DRIVERS)
    )
    return Standing(
        routes=len(paired),
        **{measure: float(own.mean()) for measure, own in ours.items() if measure != "late_stops"},
        late_stops=int(ours["late_stops"].sum()),
        score_ratio=paired_ratio(ours["score"], theirs["score"]),
        drive_ratio=paired_ratio(ours["drive_seconds"], driven["drive_seconds"]),
        extra_late=paired_difference(ours["late_stops"], driven["late_stops"]),
    )


def standings(trials: Sequence[Trial], baseline: str) -> dict[str, Standing]:
    """Every entrant's, the drivers' last."""
    names = dict.fromkeys(name for trial in trials for name in trial.outcomes)
    return {name: standing(trials, name, baseline) for name in sorted(names, key=DRIVERS.__eq__)}


def per_depot(trials: Sequence[Trial]) -> dict[str, list[Trial]]:
    depots = sorted({trial.key.depot for trial in trials})
    return {depot: [trial for trial in trials if trial.key.depot == depot] for depot in depots}


def unit_of(trials: Sequence[Trial]) -> str:
    """What each trial is. A whole fleet's day has no route id."""
    return "route" if trials[0].key.id else "day"


def standings_text(trials: Sequence[Trial], baseline: str) -> str:
    """A table for each depot, then one for all."""
    groups = [(depot or "No depot", own) for depot, own in per_depot(trials).items()]
    groups = [*groups, ("All depots", list(trials))] if len(groups) > 1 else [("", list(trials))]
    unit = unit_of(trials)
    score, legs = ("Score", "Same legs") if unit == "route" else ("Arcs off", "Stops off")
    headers = [f"{unit.capitalize()}s", score, f"{score} / {baseline}", legs, "km", "Drive / drivers", "Late"]
    if any(outcome.late_stops for trial in trials for outcome in trial.outcomes.values()):
        headers.append(f"More late a {unit}")

    def cells(name: str, own: Standing) -> list[str]:
        count, km, late = f"{own.routes:,}", f"{own.km:.1f}", f"{own.late_stops:,}"
        if name == DRIVERS:
            return [name, count, "", "", "", km, f"{own.drive_seconds / 60:.0f} min", late, ""]
        ratio = "1" if name == baseline else f"{own.score_ratio:.2f}"
        likeness = f"{own.score:.4f}", ratio, f"{own.shared_legs:.0%}"
        if unit == "day":
            likeness = f"{own.score:.1%}", ratio, f"{own.route_difference:.1%}"
        return [name, count, *likeness, km, f"{own.drive_ratio:.3f}", late, f"{own.extra_late:+z.2f}"]

    lines: list[list[str]] = []
    for title, own in groups:
        lines += [[title, *headers], *starmap(cells, standings(own, baseline).items()), []]
    widths = [max(map(len, column)) for column in zip(*filter(None, lines), strict=False)]
    return "\n".join([*("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines), _KEYS[unit]])
