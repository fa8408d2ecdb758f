"""Proposed and driven orders, from the challenge's files or from tables."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TypeGuard

from drivelike.domain.errors import InputError, RouteError
from drivelike.domain.fleet_day import DrivenDay
from drivelike.domain.fleet_places import Distances
from drivelike.domain.planned_day import PlannedDay
from drivelike.domain.route import DrivenRoute, Route, RouteKey, Source
from drivelike.domain.settings import Settings
from drivelike.formats.challenge.layout import DataFolder
from drivelike.formats.challenge.results import read_sequences
from drivelike.formats.challenge.routes import read_new_routes
from drivelike.formats.fleet.history import read_history
from drivelike.formats.fleet.vehicles import read_roster
from drivelike.workflows.history import Data, as_folder, open_history, open_plan
from drivelike.workflows.plans import Plans

log = logging.getLogger(__name__)


def is_json(source: object) -> TypeGuard[str | PathLike[str]]:
    return isinstance(source, str | PathLike) and Path(source).suffix.lower() == ".json"


def orders_in(source: "Plans | Data", settings: Settings) -> dict[RouteKey, Sequence[str]]:
    """Each route's stops, the depot first."""
    if isinstance(source, Plans):
        return {plan.key: plan.stops for plan in source.routes}
    if root := as_folder(source):
        source = DataFolder(root).proposals
    orders: dict[RouteKey, Sequence[str]] = {}
    if is_json(source):
        if not any((sequences := read_sequences(Path(source), "proposed")).values()):
            raise InputError(f'{source} holds no proposal like {{"route": {{"proposed": {{"stop": 0}}}}}}')
        for route_id, stops in sequences.items():
            if stops:
                orders[RouteKey("", None, route_id)] = stops
            else:
                log.warning("Left out route %s of %s: it has no valid proposal", route_id, source)
        return orders
    for plan in open_plan(source, settings).routes:
        try:
            planned = plan.load()
        except RouteError as fault:
            log.warning("Left out %s", fault)
        else:
            orders[plan.key] = [
                *(planned.route.stops[stop] for stop in planned.tour),
                *planned.route.set_aside,
            ]
    return orders


def driven_routes(data: Data, settings: Settings) -> Sequence[Source[DrivenRoute]]:
    """Of a data folder, the new routes, since those are what proposals are for."""
    if (root := as_folder(data)) is None:
        return open_history(data, settings).learning_pace().routes
    folder = DataFolder(root)
    actuals = read_sequences(folder.score_input("actual_sequences"), "actual")
    return [
        _Answered(route, actuals[route.id] or ()) for route in read_new_routes(folder) if route.id in actuals
    ]


def driven_days(
    days: Sequence[PlannedDay], driven: "Data | None", distances: Distances, settings: Settings
) -> list[DrivenDay | None]:
    """How each planned day was driven, where the table has it."""
    if driven is None:
        return [None] * len(days)
    history = read_history(driven, read_roster(None, None, settings.tables), distances, settings)
    by_date = {past.day.date: past for past in history}
    if len(history) == 1:
        by_date[None] = history[0]
    if not any(day.date in by_date for day in days):
        log.warning("None of the planned dates is among the driven ones.")
    return [by_date.get(day.date) for day in days]


@dataclass(frozen=True)
class _Answered:
    """A new route, with the order in which it was then driven."""

    source: Source[Route]
    actual: Sequence[str]

    @property
    def key(self) -> RouteKey:
        return self.source.key

    def load(self) -> DrivenRoute:
        route = self.source.load()
        return DrivenRoute(route, route.tour_of(self.actual))
