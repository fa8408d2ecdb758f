"""The rows of a report on single vehicles' routes, from an rc-cli data folder or from tables."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from drivelike.domain.arrays import Ints
from drivelike.domain.errors import InputError, RouteError
from drivelike.domain.pace import Pace
from drivelike.domain.route import DrivenRoute, Route, Source
from drivelike.domain.settings import Settings
from drivelike.domain.workers import Workers
from drivelike.formats.challenge.layout import DataFolder
from drivelike.formats.challenge.results import read_sequences, read_summary
from drivelike.formats.challenge.routes import read_new_routes
from drivelike.report.content import Row
from drivelike.report.routes import faulty_row, route_row
from drivelike.workflows.history import Data, open_history, open_plan
from drivelike.workflows.matching import counterparts

log = logging.getLogger(__name__)


def folder_rows(data: DataFolder, workers: Workers) -> list[Row]:
    """Every figure but the confidence is worked out afresh, since `scores.json` may be of other proposals."""
    routes = read_new_routes(data)
    if not data.proposals.exists():
        raise InputError(f"{data.proposals} is missing; run apply first")
    summary, proposals = read_summary(data), read_sequences(data.proposals, "proposed")
    confidence = {route_id: own.confidence for route_id, own in summary.routes.items()} if summary else {}
    answers = data.score_input("actual_sequences")
    actuals = read_sequences(answers, "actual") if answers.exists() else {}
    entries = [
        _FolderEntry(route, proposals.get(route.id), actuals.get(route.id, ()), confidence.get(route.id))
        for route in routes
    ]
    return list(workers.map(_FolderEntry.row, entries, "Drawing routes", batch=64))


def table_rows(
    table: Data, history: "Data | None", pace: Pace | None, settings: Settings, workers: Workers
) -> list[Row]:
    plans = open_plan(table, settings, pace)
    if pace is None:  # The plan's own arrival times tell at what pace it was made.
        plans = plans.learning_pace()
    driven = {} if history is None else {route.key: route for route in open_history(history, settings).routes}
    found = counterparts([route.key for route in plans.routes], driven)
    if driven and not found:
        log.warning(
            "None of the planned routes is among the driven ones. Do their ids, dates and depots agree?"
        )
    twins = {key: driven[other] for key, other in found.items()}
    entries = [
        _TableEntry(plan, twins.get(plan.key), plans.confidence.get(plan.key), plans.arrivals.get(plan.key))
        for plan in plans.routes
    ]
    return list(workers.map(_TableEntry.row, entries, "Drawing routes", batch=64))


@dataclass(frozen=True)
class _FolderEntry:
    source: Source[Route]
    proposed: Sequence[str] | None
    actual: Sequence[str] | None
    """Empty if it is not given, and None if it is not valid."""
    confidence: float | None

    def row(self) -> Row:
        try:
            route = self.source.load()
        except RouteError as fault:
            return faulty_row(self.source.key, str(fault))
        try:
            tour = route.tour_of(self.proposed or ())
        except RouteError:
            return faulty_row(route.key, "it has no proposal that holds every stop once, the depot first")
        route, driven = _as_driven(route, self.actual or ())
        if self.actual is None:
            route = _noting(route, "its actual sequence is not 0, 1, 2 and so on")
        return route_row(route, tour, driven, self.confidence)


@dataclass(frozen=True)
class _TableEntry:
    plan: Source[DrivenRoute]
    driven: Source[DrivenRoute] | None
    confidence: float | None
    arrivals: Mapping[str, float] | None

    def row(self) -> Row:
        try:
            plan = self.plan.load()
        except RouteError as fault:
            return faulty_row(self.plan.key, str(fault))
        route, driven = plan.route, None
        try:
            if self.driven:
                twin = self.driven.load()
                route, driven = _as_driven(route, [twin.route.stops[stop] for stop in twin.tour[1:]])
        except RouteError as fault:
            route = _noting(route, f"as driven, {fault}")
        return route_row(route, plan.tour, driven, self.confidence, self.arrivals)


def _as_driven(route: Route, visits: Sequence[str]) -> tuple[Route, Ints | None]:
    """Drivers skip stops and get extra ones, so the driven order is taken over the planned stops it has."""
    index = {stop: number for number, stop in enumerate(route.stops) if number}
    driven = [index[stop] for stop in visits if stop in index]
    skipped, extra = len(index) - len(driven), len(set(visits).difference(route.stops, route.set_aside))
    if visits and (skipped or extra):
        route = _noting(
            route, f"stops planned but not driven: {skipped}; driven but not planned, so not shown: {extra}"
        )
    return route, np.array([0, *driven]) if driven else None


def _noting(route: Route, fault: str) -> Route:
    return replace(route, faults=(*route.faults, fault))
