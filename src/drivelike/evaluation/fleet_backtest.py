"""Replaying a fleet's history: each day is planned from earlier ones, and compared with what was driven."""

from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from itertools import product, starmap
from math import inf, isnan, nan
from os import PathLike
from pathlib import Path
from statistics import median
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from msgspec import structs

from drivelike.arrays import Floats
from drivelike.assignment.methods import ASSIGNERS
from drivelike.dispatch import with_options
from drivelike.errors import FleetError, InputError
from drivelike.evaluation.backtest import Backtest, dates_in
from drivelike.evaluation.metrics import Outcome, fleet_outcome, with_arrivals
from drivelike.evaluation.own_methods import OwnMethod, entrants_of, install
from drivelike.evaluation.standings import DISTANCE, DRIVERS, SHORTEST, Trial
from drivelike.fitting.models import fit_model, prepared, with_routes
from drivelike.io.files import publish
from drivelike.io.sources import Data, open_history
from drivelike.io.tables.writing import check_outputs, table_bytes
from drivelike.model.snapshot import Snapshot
from drivelike.model.zones import ZonedRoute
from drivelike.parallel.pool import Pool
from drivelike.planner.planner import Planner
from drivelike.problem.day import Day, RouteKey, usual_start
from drivelike.problem.history import History, PastRoute, as_one_day, by_day
from drivelike.problem.plan import DayPlan
from drivelike.problem.schedule import fits
from drivelike.sequencing.base import Shortest
from drivelike.settings import FleetMethod, Settings, literal_values
from drivelike.travel.roads import Roads


class _Entrant(NamedTuple):
    method: str
    beta: float | None = None
    own: OwnMethod | None = None
    """The user's method, if it is not built in."""

    def __str__(self) -> str:
        return self.method if self.beta is None else f"{self.method} at {self.beta:g}"


@dataclass(frozen=True, eq=False, kw_only=True)
class FleetBacktest(Backtest):
    """Its trials are depots' days."""

    days: pd.DataFrame = field(repr=False)
    """A row for each day, method and β: arc and route difference in percent, km, and late stops."""
    left_out: tuple[str, ...]
    """Why each of the other days could not be planned."""
    overload: str
    """How far the whole history goes past the vehicles' capacities."""

    @property
    def summary(self) -> pd.DataFrame:
        """The means over the days. β is NaN where it is the method's own."""
        figures = self.days.drop(columns=["date", "depot"])
        return figures.groupby(["method", "beta"], sort=False, dropna=False).mean().reset_index()

    def __str__(self) -> str:
        title = f"Means over {len(self.held_out)} days, each planned from earlier ones:"
        lines = [title, super().__str__(), ""]
        if self.left_out:
            lines.append(f"Left out {len(self.left_out)} days that have no plan, such as {self.left_out[0]}.")
        return "\n".join([*lines, self.overload])


def backtest(
    history: Data,
    *,
    days: int = 20,
    methods: str | Iterable[str | OwnMethod] = (),
    betas: Sequence[float] = (),
    vehicles: Data | None = None,
    capacity: float | None = None,
    distances: Data | None = None,
    settings: Settings | None = None,
    out: str | PathLike[str] | None = None,
) -> FleetBacktest:
    """Plan the latest days again, each with the vehicles that drove it. Other arguments are those of `build`.

    Args:
        days: How many dates to test.
        methods: Built-in ones by name, or your own; by default, the settings'. Distance always takes part.
        betas: The values of β at which to try each built-in method.
        out: A table to write each day's figures to.

    Returns:
        Each day's outcome by each method, with standings and a verdict.

    Raises:
        FleetError: If no day can be planned.
        InputError: If the history cannot be read or has too few dates, or a method breaks its contract.
    """
    settings, outputs = settings or Settings(), [Path(out)] if out else []
    check_outputs(outputs, (history, vehicles, distances, settings.roads.matrix))
    if days < 1:
        raise InputError(f"cannot test {days} days; choose 1 or more")
    tried: Sequence[float | None] = betas or (settings.fleet.beta,)
    named = entrants_of(methods or (settings.fleet.method, DISTANCE), literal_values(FleetMethod))
    asked = [
        _Entrant(name, beta, None if isinstance(method, str) else method)
        for name, method in named.items()
        for beta in (tried if isinstance(method, str) and name != DISTANCE else [None])
    ]
    entrants = {str(entrant): entrant for entrant in (*asked, _Entrant(DISTANCE))}
    opened = open_history(history, settings, distances, vehicles, capacity)
    with Pool(settings) as pool:
        replay, tested = _Replay.of(opened, days, entrants, settings, pool)
        results = list(pool.map(replay.trial, tested, "Planning past days"))
    trials = [own for own in results if isinstance(own, Trial)]
    left_out = tuple(own for own in results if isinstance(own, str))
    if not trials:
        raise FleetError(f"none of the {len(results)} days can be planned. The last, {left_out[-1]}")

    figures = pd.DataFrame(starmap(_figures, product(trials, asked))).astype({"beta": float})
    rounded = figures.round(dict.fromkeys(figures.select_dtypes(float), 3))
    publish({path: table_bytes(rounded, path) for path in outputs})
    judged = next((name for name in entrants if name != DISTANCE), DISTANCE)
    overload = _overload([*replay.first.history, *replay.later])
    return FleetBacktest(judged, DISTANCE, tuple(trials), days=figures, left_out=left_out, overload=overload)


@dataclass(frozen=True, eq=False)
class _Replay:
    first: Snapshot
    """Of the days before those tested. Its networks serve them all, as they would through daily updates."""
    later: Sequence[PastRoute]
    zoned: Sequence[ZonedRoute]
    entrants: Mapping[str, _Entrant]
    roads: Roads

    @classmethod
    def of(
        cls, history: History, days: int, entrants: Mapping[str, _Entrant], settings: Settings, pool: Pool
    ) -> tuple[Self, list[list[PastRoute]]]:
        """The replay of the latest so many dates, and the routes of each day to test."""
        dates = dates_in(history.routes)
        start = dates[max(len(dates) - days, 1)].toordinal()  # The first has nothing to learn from.
        earlier = History([past for past in history.routes if past.key.day < start], history.travel)
        later = History([past for past in history.routes if past.key.day >= start], history.travel)
        method = settings.method if any(own.method == "precedent" for own in entrants.values()) else SHORTEST
        learning = structs.replace(_settings_for(settings, _Entrant(DISTANCE)), method=method)
        first = fit_model(earlier, learning, pool)
        roads = replace(first.roads(settings, history.travel), settings=settings)
        routes, examples = prepared(later, Shortest, roads, pool)
        return cls(first, routes, [example.zoned for example in examples], entrants, roads), by_day(routes)

    def trial(self, routes: Sequence[PastRoute]) -> Trial | str:
        """Have every entrant plan one day. If one cannot, the day is left out, for the reason given."""
        day, visits = as_one_day(routes)
        start = usual_start(day.jobs.windows)
        day.vehicles = tuple(replace(own, start=start) if isnan(own.start) else own for own in day.vehicles)
        model = self._before(day.key)
        roads = replace(self.roads, pace=model.pace)
        timed = roads.timed(day)
        driven = tuple(map(timed.nodes_of, visits))
        real, outcomes = np.full(len(day.jobs) + 1, nan), {}  # By job, and then for the depot.
        for past, jobs in zip(routes, visits, strict=True):
            if not isnan(past.vehicle.start):
                real[jobs] = past.arrivals[past.visits]
        for name, entrant in self.entrants.items():
            plan = _planner(model, entrant, day, roads).plan(day)
            if left := plan.unassigned:
                return with_options(plan.failure or f"{day.key}: stop {left[0].id} {left[0].reason}")
            routing = tuple(timed.nodes_of(route.jobs[route.jobs >= 0]) for route in plan.routes)
            vehicles = [route.vehicle for route in plan.routes]
            outcomes[name] = _with_arrivals(fleet_outcome(timed.route, vehicles, routing, driven), plan, real)
        return Trial(day.key, outcomes | {DRIVERS: fleet_outcome(timed.route, day.vehicles, driven, driven)})

    def _before(self, key: RouteKey) -> Snapshot:
        routes = [past for past in self.later if past.key.day < key.day]
        zoned = [past for past in self.zoned if past.key.day < key.day]
        return with_routes(self.first, routes, zoned, self.roads)


def _with_arrivals(outcome: Outcome, plan: DayPlan, real: Floats) -> Outcome:
    jobs = np.concatenate([route.jobs for route in plan.routes])
    planned = np.concatenate([route.schedule.arrivals for route in plan.routes])
    ranges = [route.ranges for route in plan.routes if route.ranges is not None]
    return with_arrivals(outcome, real[jobs], planned, np.vstack(ranges) if ranges else None)


def _planner(model: Snapshot, entrant: _Entrant, day: Day, roads: Roads) -> Planner:
    settings = _settings_for(roads.settings, entrant)
    model = replace(model, settings=structs.replace(model.settings, fleet=settings.fleet))
    model = ASSIGNERS[settings.fleet.method].fit(model, [day.depot.name], roads)
    planner = Planner(model, settings, travel=roads.travel)
    if own := deepcopy(entrant.own):
        install(own, planner, model)
    return planner


def _settings_for(settings: Settings, entrant: _Entrant) -> Settings:
    """A method of the user's that only orders stops gets them shared out by the default."""
    method = "precedent" if entrant.own else entrant.method
    return structs.replace(settings, fleet=structs.replace(settings.fleet, method=method, beta=entrant.beta))


def _figures(trial: Trial, entrant: _Entrant) -> dict[str, object]:
    ours, driven = trial.outcomes[str(entrant)], trial.outcomes[DRIVERS]
    return {
        "date": trial.key.date,
        "method": entrant.method,
        "beta": entrant.beta,
        "arc_difference": 100 * ours.score,
        "route_difference": 100 * ours.route_difference,
        "km": ours.km,
        "driven_km": driven.km,
        "late_stops": ours.late_stops,
        "driven_late_stops": driven.late_stops,
        "depot": trial.key.depot,
        "minutes_off": ours.minutes_off,
        "in_range": ours.in_range,
    }


def _overload(history: Sequence[PastRoute]) -> str:
    """Say how far the driven routes go past their vehicles' capacities."""
    limited, over = 0, dict[RouteKey, float]()
    for past in history:
        load, limits = past.day.jobs.demands.sum(axis=0), past.vehicle.limits(past.day.jobs.measures)
        limited += bool((limits < inf).any())
        if not fits(load, limits):
            over[past.key] = 100 * (np.max(load / np.maximum(limits, 1e-9)) - 1)
    if not limited:
        return "No vehicle has a capacity, so nothing limits a load; --capacity gives one."
    if not over:
        return f"None of the history's {limited:,} routes is overloaded."
    days, overloaded_days = len({past.key.date for past in history}), len({key.date for key in over})
    return (
        f"The history overloads {len(over):,} of {limited:,} routes, on {overloaded_days:,} of {days:,} "
        f"days: by {median(over.values()):.0f}% at the median and {max(over.values()):.0f}% at worst. "
        "Plans may do so only with --overload PERCENT."
    )
