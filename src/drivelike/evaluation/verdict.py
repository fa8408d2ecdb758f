"""Standings as a table, and the answer to "would this work for us?". It claims only what intervals show."""

from collections.abc import Sequence
from itertools import starmap
from math import inf, isnan

from drivelike.evaluation.intervals import FEWEST_PAIRS, Interval
from drivelike.evaluation.standings import (
    DISTANCE,
    DRIVERS,
    PLANNED,
    SHORTEST,
    Standing,
    Trial,
    per_depot,
    standing,
    standings,
)
from drivelike.travel.ranges import COVERAGE

_KEYS = {
    "route": "Score: how far an order is from the driven one; 0 is the same. Same legs: the share of the\n"
    "legs driven that it has. Late: stops reached after their window. Brackets: paired 95% intervals.",
    "day": "Arcs off: the driven legs that the plan lacks. Stops off: the stops on another route.\n"
    "Late: stops reached after their window. Brackets: paired 95% intervals.",
}
_RIVALS = {
    SHORTEST: "the shortest tour",
    DISTANCE: "the fewest kilometres",
    PLANNED: "your own planned order",
}
_TOLERATED_DRIVE_RATIO = 1.01
"""A perfect copy of the drivers has 1, so a hair more is no cost."""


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
    aligned = ("  ".join(map(str.ljust, line, widths, strict=False)).rstrip() for line in lines)
    return "\n".join([*aligned, _KEYS[unit]])


def verdict(trials: Sequence[Trial], method: str, baseline: str = SHORTEST) -> list[str]:
    """The answer, then a sentence for each reason."""
    entrants = dict.fromkeys(name for trial in trials for name in trial.outcomes)
    rivals = {name: standing(trials, method, name) for name in _RIVALS if name in entrants and name != method}
    if not rivals:
        return [f"No method but {_RIVALS[baseline]} was tried, so there is nothing to say."]
    ours = standing(trials, method, baseline)
    likeness = [
        f"'{method}' {closeness(rival.score_ratio, _RIVALS[name])}." for name, rival in rivals.items()
    ]
    others = [name for name in entrants if name not in (method, DRIVERS, *_RIVALS)]
    ratios = {name: standing(trials, name, method).score_ratio for name in others}
    return [
        _answer(ours, [rival.score_ratio for rival in rivals.values()], unit_of(trials)),
        *likeness,
        _driving(ours.drive_ratio),
        _lateness(ours, sum(trial.outcomes[DRIVERS].late_stops for trial in trials)),
        *_arrivals(ours),
        *_doubtful_depots(trials, method, baseline),
        *(f"'{name}' {closeness(ratio, repr(method))}." for name, ratio in ratios.items() if ratio.high < 1),
    ]


def closeness(score_ratio: Interval, rival: str) -> str:
    """A ratio to the rival's score in words, which go on from the entrant's name."""
    value, low, high = score_ratio.value, score_ratio.low, score_ratio.high
    if high < 1:
        bounds = f"{1 - high:.0%} to {1 - low:.0%}"
        return f"is {1 - value:.0%} closer to the driven routes than {rival} ({bounds})"
    if value == inf:
        return f"is farther from the driven routes than {rival}, which matches them"
    if low > 1:
        return f"is farther from the driven routes than {rival}: {score_ratio:.2f} times the score"
    if not score_ratio.bounded:
        return f"has {score_ratio:.2f} times the score of {rival}, on too little to judge"
    return f"cannot be told apart from {rival}: {score_ratio:.2f} times the score"


def _answer(ours: Standing, score_ratios: Sequence[Interval], unit: str) -> str:
    if not ours.score_ratio.bounded:
        return f"Too early to say: that takes {FEWEST_PAIRS} held-out {unit}s or more. Hold out more days."
    if any(ratio.low > 1 for ratio in score_ratios):
        return "No: an order that you can have without it is closer to what your drivers do."
    if not all(ratio.high < 1 for ratio in score_ratios if ratio.bounded):
        return "Not shown: these days do not prove a gain. More history, or more held-out days, may."
    costs = {
        "more driving": ours.drive_ratio.low > _TOLERATED_DRIVE_RATIO,
        "more late stops": ours.extra_late.low > 0,
    }
    if paid := " and ".join(cost for cost, shown in costs.items() if shown):
        return f"Partly: the plans are closer to what your drivers do, at the cost of {paid}."
    return "Yes: on days that it never saw, it planned more like your drivers, at no clear cost."


def _driving(ratio: Interval) -> str:
    if ratio.high < 1 or ratio.low > 1:
        direction = "less" if ratio.high < 1 else "more"
        return f"Its routes take {abs(ratio.value - 1):.1%} {direction} driving than the drivers' own."
    unclear = ": no clear difference" if ratio.bounded else ""
    return f"Its routes take {ratio.value:.1%} of the drivers' time at the wheel{unclear}."


def _lateness(ours: Standing, driven_late: int) -> str:
    if not (ours.late_stops or driven_late):
        return "No stop is late, in its order or in the drivers'."
    return f"Late stops: {ours.late_stops:,} in its order and {driven_late:,} in the drivers', timed alike."


def _arrivals(ours: Standing) -> list[str]:
    if isnan(ours.minutes_off):
        return []
    held = "" if isnan(ours.in_range) else f", and its {COVERAGE:.0%} ranges hold {ours.in_range:.0%} of them"
    return [f"Its arrivals are {ours.minutes_off:.0f} minutes off the real ones on average{held}."]


def _doubtful_depots(trials: Sequence[Trial], method: str, baseline: str) -> list[str]:
    ratios = {name: standing(own, method, baseline).score_ratio for name, own in per_depot(trials).items()}
    doubtful = ", ".join(name for name, ratio in ratios.items() if not ratio.high < 1)
    doubt = f"Taken alone, these depots have too few {unit_of(trials)}s or no clear gain: {doubtful}."
    return [doubt] if doubtful and len(ratios) > 1 else []
