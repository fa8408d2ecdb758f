"""Finished plans against the driven routes, and against each other."""

import logging
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from heapq import nlargest
from itertools import compress
from os import PathLike
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

from drivelike.arrays import Floats, positions
from drivelike.errors import InputError
from drivelike.evaluation.intervals import paired_difference
from drivelike.evaluation.metrics import differences, shared_legs
from drivelike.evaluation.standings import Standing, Trial, standings
from drivelike.evaluation.trials import Judge, Orders
from drivelike.evaluation.verdict import closeness, standings_text
from drivelike.io.challenge.results import read_sequences
from drivelike.io.challenge.routes import read_answered_routes
from drivelike.io.plans import Plans
from drivelike.io.sources import Data, as_folder, open_history
from drivelike.parallel.pool import Pool
from drivelike.problem.day import RouteKey
from drivelike.problem.history import History, PastRoute
from drivelike.problem.plan import WITHOUT_A_ROUTE
from drivelike.settings import Settings
from drivelike.travel.roads import Roads
from drivelike.travel.stamps import learn_pace

log = logging.getLogger(__name__)

_FARTHEST_SHOWN = 5

type Sequences = dict[RouteKey, Sequence[str]]
"""Each route's drop-offs in order."""
type Days = dict[RouteKey, list[Sequence[str]]]


@dataclass(frozen=True)
class Likeness:
    """0 is the driven order itself, and lower is closer."""

    mean: float
    routes: Mapping[RouteKey, float] = field(repr=False)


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
        differing = [(key, gap) for key, gap in self.gaps.items() if gap.places_apart]
        legs, places = map(fmean, zip(*self.gaps.values(), strict=True))
        text = f"A and B order {len(self.gaps) - len(differing):,} of {len(self.gaps):,} routes the same."
        if differing:
            text += f"\nOn average they share {legs:.0%} of their legs, and a stop is {places:.1f} places"
            text += " apart.\nFarthest apart:"
        for key, gap in nlargest(_FARTHEST_SHOWN, differing, key=lambda own: own[1].places_apart):
            text += f"\n  {key}: {gap.shared_legs:.0%} of legs, {gap.places_apart:.1f} places"
        if self.trials:
            answer = closeness(self.standings()["B"].score_ratio, "A")
            text += f"\n\n{standings_text(self.trials, 'A')}\n\nB {answer}."
        return text


@dataclass(frozen=True, eq=False)
class FleetComparison:
    """Each array has a row of arc and route difference, in percent, for each day."""

    between: Floats
    """Of B from A."""
    from_driven: Mapping[str, Floats]
    """Of "A" and of "B", on the days whose driven routes are known. Empty if there are none."""

    def __str__(self) -> str:
        arcs, routes = self.between.mean(axis=0)
        lines = [
            f"Days in both: {len(self.between)}. B lacks {arcs:.1f}% of A's legs, "
            f"and has {routes:.1f}% of the stops on another route."
        ]
        if self.from_driven:
            a, b = self.from_driven["A"], self.from_driven["B"]
            lines.append(f"Days also driven: {len(a)}. Lower is closer; brackets are paired 95% intervals.")
            for measure, ours, theirs in zip(("Arc difference", "Route difference"), a.T, b.T, strict=True):
                means = f"A {ours.mean():.1f}%, B {theirs.mean():.1f}%"
                lines.append(f"{measure}: {means}, B less A {paired_difference(theirs, ours):+z.1f}")
        return "\n".join(lines)


def score(
    plans: Plans | Data, driven: Data, settings: Settings | None = None, *, matrix: Data | None = None
) -> Likeness:
    """The challenge's score of plans. A planned stop that was not driven, as if cancelled, is passed over.

    Args:
        plans: From `plan`; or a plan's table, a file of proposals, or a data folder that holds one.
        driven: A history table, or a data folder with the new routes' actual sequences.
        settings: How to read tables.
        matrix: Travel times between the stops, in place of the settings' source.

    Returns:
        The mean, and each route's score.

    Raises:
        InputError: If a file cannot be read, or no planned route is among the driven ones.
    """
    settings = settings or Settings()
    orders = {key: {"plan": stops} for key, stops in _sequences_in(plans, settings)[0].items()}
    history = _driven(driven, settings, matrix)
    trials = _trials(orders, history, Roads(settings, None, history.travel))
    if len(trials) < len(orders):
        log.warning("Scored %d of the %d planned routes.", len(trials), len(orders))
    scores = {key: trial.outcomes["plan"].score for key, trial in trials.items()}
    return Likeness(fmean(scores.values()), scores)


def compare(
    a: Plans | Data,
    b: Plans | Data,
    data: Data | None = None,
    settings: Settings | None = None,
    *,
    distances: Data | None = None,
) -> Comparison | FleetComparison:
    """How far apart two plans for the same stops are, and which is closer to what was driven.

    Args:
        a: Plans, in any of the forms that `score` takes.
        b: Likewise.
        data: The driven routes, as for `score`.
        settings: How to read tables.
        distances: Travel times or kilometres between the stops, in place of the settings' source.

    Returns:
        A comparison route by route, or day by day if both are a fleet's plans. Print it for the answer.

    Raises:
        InputError: If a file cannot be read, or the plans have nothing in common.
    """
    settings = settings or Settings()
    (ours, is_fleet), (theirs, is_fleet_too) = _sequences_in(a, settings), _sequences_in(b, settings)
    history = None if data is None else _driven(data, settings, distances)
    if is_fleet and is_fleet_too:
        return _compare_days(_by_day(ours), _by_day(theirs), history)
    orders = {}
    for key, other in sorted(counterparts(ours, theirs).items(), key=lambda pair: pair[0].chronologically()):
        if sorted(ours[key]) == sorted(theirs[other]):
            fuller = RouteKey(key.depot or other.depot, key.date or other.date, key.id)
            orders[fuller] = {"A": ours[key], "B": theirs[other]}
    if not orders:
        raise InputError("A and B have no route in common, with the same stops; are they of one batch?")
    if len(orders) < max(len(ours), len(theirs)):
        message = "Left out %d of A's routes and %d of B's, which the other lacks or has with other stops."
        log.warning(message, len(ours) - len(orders), len(theirs) - len(orders))
    gaps = {key: _gap(*own.values()) for key, own in orders.items()}
    if history is None:
        return Comparison(gaps)
    roads = Roads(settings, learn_pace(history.routes), history.travel)
    return Comparison(gaps, tuple(_trials(orders, history, roads).values()))


def _sequences_in(source: Plans | Data, settings: Settings) -> tuple[Sequences, bool]:
    """The orders in a plan of any form, and whether they are a fleet's."""
    if isinstance(source, Plans):
        return {plan.key: list(compress(plan.stops, plan.jobs >= 0)) for plan in source.routes}, False
    if folder := as_folder(source):
        source = folder.proposals
    if not (isinstance(source, str | PathLike) and Path(source).suffix.lower() == ".json"):
        from drivelike.io.tables.stated import read_plan  # Proposals need no pandas, which this imports.

        routes, is_fleet = read_plan(source, settings)
        return {own.key: own.stops for own in routes if own.key.id != WITHOUT_A_ROUTE}, is_fleet
    if not any((sequences := read_sequences(Path(source), "proposed")).values()):
        raise InputError(f'{source} holds no proposal like {{"route": {{"proposed": {{"stop": 0}}}}}}')
    for route_id, stops in sequences.items():
        if not stops:
            log.warning("Left out route %s of %s: it has no valid proposal", route_id, source)
    return {RouteKey("", None, route_id): stops[1:] for route_id, stops in sequences.items() if stops}, False


def _driven(data: Data, settings: Settings, matrix: Data | None) -> History:
    """The driven routes. Of a data folder they are the new ones, since those are what proposals are for."""
    folder = as_folder(data)
    return History(read_answered_routes(folder)) if folder else open_history(data, settings, matrix)


def _trials(orders: Mapping[RouteKey, Orders], history: History, roads: Roads) -> dict[RouteKey, Trial]:
    """Score each route whose orders all hold the driven stops. A fleet's plan names routes by vehicle."""
    driven = {past.key: past for past in history.routes}
    if {key.id for key in orders}.isdisjoint(key.id for key in driven):
        in_memory = (own for own in history.routes if isinstance(own, PastRoute))
        driven = {own.key._replace(id=own.vehicle.name): own for own in in_memory}
    pairs = counterparts(orders, driven).items()
    planned = {driven[other].key: key for key, other in pairs}
    entries = [(driven[other], orders[key]) for key, other in pairs]
    with Pool(roads.settings) as pool:
        trials = {planned[own.key]: own for own in Judge(roads).trials(entries, pool, "Scoring routes")}
    scored = {key: own for key, own in trials.items() if own.outcomes.keys() >= orders[key].keys()}
    if not scored:
        raise InputError("none of the planned routes is among the driven ones, with the same stops")
    return scored


def _gap(ours: Sequence[str], theirs: Sequence[str]) -> Gap:
    index = {stop: number for number, stop in enumerate(ours, 1)}
    tour, other = np.arange(len(ours) + 1), np.array([0, *map(index.__getitem__, theirs)])
    return Gap(shared_legs(tour, other), float(abs(positions(other) - tour).sum() / max(1, len(ours))))


def _by_day(routes: Sequences) -> Days:
    days = defaultdict(list)
    for key, stops in routes.items():
        days[key._replace(id="")].append(stops)
    return days


def _compare_days(a: Days, b: Days, history: History | None) -> FleetComparison:
    if not (both := counterparts(a, b)):
        raise InputError("A and B have no date in common; are they of different batches?")
    driven = _by_day({past.key: past.load().stops for past in history.routes} if history else {})
    if not (found := counterparts(both, driven)) and history:
        log.warning("None of the planned dates is among the driven ones.")
    from_driven = {
        "A": 100 * np.array([differences(a[key], driven[other]) for key, other in found.items()]),
        "B": 100 * np.array([differences(b[both[key]], driven[other]) for key, other in found.items()]),
    }
    between = 100 * np.array([differences(b[other], a[key]) for key, other in both.items()])
    return FleetComparison(between, from_driven if found else {})


def counterparts(ours: Collection[RouteKey], theirs: Collection[RouteKey]) -> dict[RouteKey, RouteKey]:
    """For each of our routes that they have too, their key. Either side may lack depots or dates."""
    by_depot = all(any(key.depot for key in keys) for keys in (ours, theirs))
    by_date = all(any(key.date for key in keys) for keys in (ours, theirs))

    def grouped(keys: Collection[RouteKey]) -> dict[RouteKey, list[RouteKey]]:
        groups = defaultdict(list)
        for key in keys:
            groups[RouteKey(key.depot if by_depot else "", key.date if by_date else None, key.id)].append(key)
        return groups

    pairs, candidates = {}, grouped(theirs)
    for shared, own in grouped(ours).items():
        if others := candidates.get(shared):
            if len(rivals := max(own, others, key=len)) > 1:
                raise InputError(
                    f"route {shared} could be {rivals[0]} or {rivals[1]}; give both files dates and depots, "
                    "or keep one day's routes in each"
                )
            pairs[own[0]] = others[0]
    return pairs
