"""Two files of proposals for the same routes: how far apart they are, and which is closer to the drivers."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np

from drivelike.domain.arrays import positions
from drivelike.domain.errors import InputError
from drivelike.domain.planned_day import PlannedDay
from drivelike.domain.route import RouteKey
from drivelike.domain.settings import Settings
from drivelike.domain.workers import Workers
from drivelike.formats.fleet.plan_reading import read_fleet_plan
from drivelike.metrics.outcome import shared_legs
from drivelike.metrics.standings import Standing, Trial, standings
from drivelike.report.standings import standings_text
from drivelike.report.verdict import closeness
from drivelike.workflows.backtest_trials import run_trials
from drivelike.workflows.compare_fleet import FleetComparison, compare_fleets
from drivelike.workflows.history import Data
from drivelike.workflows.matching import counterparts
from drivelike.workflows.orders import driven_routes, is_json, orders_in
from drivelike.workflows.parallel import Pool
from drivelike.workflows.plans import Plans

log = logging.getLogger(__name__)

_FARTHEST_SHOWN = 5


class Gap(NamedTuple):
    """Between two orders of one route."""

    shared_legs: float
    places_apart: float
    """The mean, over the drop-offs, of how much earlier or later one order has it."""


@dataclass(frozen=True)
class Comparison:
    """Print it for the tables and the answer."""

    gaps: Mapping[RouteKey, Gap]
    trials: tuple[Trial, ...] = ()
    """On the routes whose driven order is known."""

    def standings(self) -> dict[str, Standing]:
        """Of "A", "B" and "drivers", with A as the baseline."""
        return standings(self.trials, "A")

    def __str__(self) -> str:
        differing = {key: gap for key, gap in self.gaps.items() if gap.places_apart}
        legs, places = map(fmean, zip(*self.gaps.values(), strict=True))
        lines = [f"A and B order {len(self.gaps) - len(differing):,} of {len(self.gaps):,} routes the same."]
        if differing:
            lines += [
                f"On average they share {legs:.0%} of their legs, and a stop is {places:.1f} places apart.",
                "Farthest apart:",
            ]
            farthest = sorted(differing.items(), key=lambda item: -item[1].places_apart)[:_FARTHEST_SHOWN]
            lines += [
                f"  {key}: {gap.shared_legs:.0%} of legs, {gap.places_apart:.1f} places"
                for key, gap in farthest
            ]
        if self.trials:
            lines += [
                "",
                standings_text(self.trials, "A"),
                "",
                f"B {closeness(self.standings()['B'].score_ratio, 'A')}.",
            ]
        return "\n".join(lines)


def compare(
    a: "Plans | Data",
    b: "Plans | Data",
    data: "Data | None" = None,
    settings: Settings | None = None,
    *,
    distances: "Data | None" = None,
    workers: Workers | None = None,
) -> Comparison | FleetComparison:
    """`a` and `b` are `proposed_sequences.json` files or plan tables; `data` holds the driven routes.

    That is an rc-cli data folder with the new routes' actual sequences, or a history table. `distances`
    serves a fleet's history that has no coordinates.
    """
    settings = settings or Settings()
    if (first := _fleet_plan(a, settings)) and (second := _fleet_plan(b, settings)):
        return compare_fleets(first, second, data, distances, settings)
    ours, theirs = orders_in(a, settings), orders_in(b, settings)
    orders = {
        max(key, other, key=_detail): {"A": ours[key], "B": theirs[other]}
        for key, other in counterparts(ours, theirs).items()
        if sorted(ours[key][1:]) == sorted(theirs[other][1:])
    }
    if not orders:
        raise InputError(
            "A and B have no route in common, with the same stops; are they of different batches?"
        )
    if len(orders) < max(len(ours), len(theirs)):
        log.warning(
            "Left out %d of A's routes and %d of B's, which the other lacks or has with other stops.",
            len(ours) - len(orders),
            len(theirs) - len(orders),
        )
    gaps = {key: _gap(*orders[key].values()) for key in sorted(orders, key=RouteKey.chronologically)}
    if data is None:
        return Comparison(gaps)
    driven = {route.key: route for route in driven_routes(data, settings)}
    questions = [(driven[other], orders[key]) for key, other in counterparts(gaps, driven).items()]
    trials = run_trials(questions, {}, workers or Pool(settings), "Scoring routes")
    if not (scored := tuple(trial for trial in trials if "A" in trial.outcomes and "B" in trial.outcomes)):
        raise InputError("none of the proposed routes is among the driven ones, with the same stops")
    return Comparison(gaps, scored)


def _fleet_plan(source: "Plans | Data", settings: Settings) -> list[PlannedDay] | None:
    return None if isinstance(source, Plans) or is_json(source) else read_fleet_plan(source, settings.tables)


def _detail(key: RouteKey) -> int:
    return bool(key.depot) + bool(key.date)


def _gap(ours: Sequence[str], theirs: Sequence[str]) -> Gap:
    index = {stop: number for number, stop in enumerate(ours)}
    tour, other = np.arange(len(ours)), np.array([0, *map(index.__getitem__, theirs[1:])])
    return Gap(shared_legs(tour, other), float(abs(positions(other) - tour).sum() / max(1, len(tour) - 1)))
