"""From driven routes to a model."""

import logging
from collections.abc import Sequence
from functools import partial

from drivelike.domain.errors import InputError, RouteError
from drivelike.domain.route import DrivenRoute, Source
from drivelike.domain.settings import Settings
from drivelike.domain.snapshot import Snapshot
from drivelike.domain.workers import Workers
from drivelike.methods import method_named
from drivelike.methods.protocol import Lesson, Method

log = logging.getLogger(__name__)


def build(history: Sequence[Source[DrivenRoute]], settings: Settings, workers: Workers) -> Snapshot:
    method = method_named(settings.method, settings)
    lessons = study(history, method, workers)
    remembered = tuple(lesson.past for lesson in lessons)
    return method.fit(
        Snapshot(settings.method, remembered, settings.inverse, settings.markov), lessons, workers
    )


def study(history: Sequence[Source[DrivenRoute]], method: Method, workers: Workers) -> list[Lesson]:
    """What the method keeps of each usable route, oldest first."""
    outcomes = list(workers.map(partial(_study, method), history, "Reading routes", batch=64))
    faults = [outcome for outcome in outcomes if isinstance(outcome, RouteError)]
    if len(faults) == len(outcomes):
        cause = f"; the first of {len(faults):,} faults is in {faults[0]}" if faults else ""
        raise InputError(f"the history holds no usable route{cause}")
    for fault in faults:
        log.warning("Skipped %s", fault)
    lessons = [outcome for outcome in outcomes if isinstance(outcome, Lesson)]
    return sorted(lessons, key=lambda lesson: lesson.past.key.chronologically())


def _study(method: Method, source: Source[DrivenRoute]) -> Lesson | RouteError:
    try:
        driven = source.load()
    except RouteError as fault:
        return fault
    if len(driven.tour) < 2:
        return RouteError(f"route {source.key}: it has no drop-offs")
    return method.study(driven)
