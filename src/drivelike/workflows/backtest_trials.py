"""Putting planners to the test on routes that were driven."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from drivelike.domain.errors import RouteError
from drivelike.domain.route import NO_DEPOT, DrivenRoute, Source
from drivelike.domain.workers import Workers
from drivelike.metrics.standings import Trial
from drivelike.workflows.apply import Dispatcher

log = logging.getLogger(__name__)

Question: TypeAlias = tuple[Source[DrivenRoute], Mapping[str, Sequence[str]]]
"""A driven route, and the orders that some entrants have ready for it, as stop ids."""


def run_trials(
    questions: Sequence[Question], dispatchers: Mapping[str, Dispatcher], workers: Workers, label: str
) -> list[Trial]:
    """Each route is read once, however many entrants there are. One that is unusable is left out."""
    trials = []
    for trial, faults in workers.map(_Judge(dispatchers).hear, questions, label, batch=8):
        trials += [trial] if trial else []
        for fault in faults:
            log.warning("Left out %s", fault)
    return trials


@dataclass(frozen=True)
class _Judge:
    dispatchers: Mapping[str, Dispatcher]

    def hear(self, question: Question) -> tuple[Trial | None, list[str]]:
        source, ready = question
        try:
            driven = source.load()
        except RouteError as fault:
            return None, [str(fault)]
        route, faults = driven.route, []
        if len(route.stops) < 2:
            return None, [f"route {route.key}: it has no drop-offs"]
        tours = {name: route.tour_of(each.plan(route).stops) for name, each in self.dispatchers.items()}
        for name, stops in ready.items():
            try:
                tours[name] = route.tour_of([stop for stop in stops if stop != NO_DEPOT])
            except RouteError:
                faults.append(f"the order '{name}' of route {route.key}: its stops are not those driven")
        return Trial.of(driven, tours), faults
