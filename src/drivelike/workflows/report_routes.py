"""The rows of a report on single vehicles' routes, from an rc-cli data folder or from tables."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from drivelike.domain.arrays import Tour
from drivelike.domain.errors import InputError, RouteError
from drivelike.domain.route import DrivenRoute, Route, Source
from drivelike.domain.workers import Workers
from drivelike.formats.challenge.layout import DataFolder
from drivelike.formats.challenge.results import read_sequences, read_summary
from drivelike.formats.challenge.routes import read_new_routes
from drivelike.report.content import Row
from drivelike.report.routes import faulty_row, route_row
from drivelike.workflows.matching import counterparts

if TYPE_CHECKING:
    from drivelike.workflows.history import History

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


def table_rows(plans: "History", history: "History | None", workers: Workers) -> list[Row]:
    driven = {route.key: route for route in history.routes} if history else {}
    found = counterparts([route.key for route in plans.routes], driven)
    if history and not found:
        log.warning(
            "None of the planned routes is among the driven ones. Do their ids, dates and depots agree?"
        )
    twins = {key: driven[other] for key, other in found.items()}
    entries = [
        _TableEntry(plan, twins.get(plan.key), plans.confidence.get(plan.key)) for plan in plans.routes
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
        remark = "its actual sequence is not 0, 1, 2 and so on" if self.actual is None else None
        return _beside(route, tour, (self.actual or ())[1:], self.confidence, remark)


@dataclass(frozen=True)
class _TableEntry:
    plan: Source[DrivenRoute]
    driven: Source[DrivenRoute] | None
    confidence: float | None

    def row(self) -> Row:
        try:
            plan = self.plan.load()
        except RouteError as fault:
            return faulty_row(self.plan.key, str(fault))
        try:
            driven = self.driven.load() if self.driven else None
        except RouteError as fault:
            return _beside(plan.route, plan.tour, (), self.confidence, f"as driven, {fault}")
        visits = [driven.route.stops[stop] for stop in driven.tour[1:]] if driven else []
        return _beside(plan.route, plan.tour, visits, self.confidence)


def _beside(
    route: Route, proposed: Tour, visits: Sequence[str], confidence: float | None, fault: str | None = None
) -> Row:
    """Drivers skip stops and get extra ones, so the driven order is taken over the planned stops it has."""
    index = {stop: number for number, stop in enumerate(route.stops) if number}
    driven = [index[stop] for stop in visits if stop in index]
    skipped, extra = len(index) - len(driven), len(set(visits).difference(index, route.set_aside))
    if visits and (skipped or extra):
        fault = (
            f"of the planned stops, {skipped} were not driven to; {extra} others were, and are left out here"
        )
    row = route_row(route, proposed, np.array([0, *driven]) if driven else None, confidence)
    return replace(row, faults=(*row.faults, fault)) if fault else row
