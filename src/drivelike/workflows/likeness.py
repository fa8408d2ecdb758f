"""The challenge's score, for plans and driven routes in any form."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

import numpy as np

from drivelike.domain.errors import InputError, RouteError
from drivelike.domain.route import DrivenRoute, RouteKey, Source
from drivelike.domain.settings import Settings
from drivelike.domain.workers import Workers
from drivelike.metrics.challenge import route_score
from drivelike.workflows.history import Data, as_folder, open_history
from drivelike.workflows.matching import counterparts
from drivelike.workflows.orders import driven_routes, orders_in
from drivelike.workflows.plans import Plans

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Likeness:
    """0 is the driven order itself, and lower is closer."""

    mean: float
    routes: Mapping[RouteKey, float] = field(repr=False)


def likeness(
    plans: "Plans | Data", driven: Data, settings: Settings, workers: Workers, matrix: "Data | None" = None
) -> Likeness:
    """A planned stop that was not driven, such as a cancelled one, is passed over."""
    orders = orders_in(plans, settings)
    routes = (
        driven_routes(driven, settings)
        if as_folder(driven)
        else open_history(driven, settings, matrix=matrix).routes
    )
    sources = {source.key: source for source in routes}
    pairs = counterparts(orders, sources)
    questions = [(sources[theirs], orders[ours]) for ours, theirs in pairs.items()]
    scores = {}
    for key, outcome in zip(pairs, workers.map(_score, questions, "Scoring routes", batch=64), strict=True):
        if isinstance(outcome, RouteError):
            log.warning("Left out %s", outcome)
        else:
            scores[key] = outcome
    if not scores:
        raise InputError("none of the planned routes is among the driven ones, with the same stops")
    if len(scores) < len(orders):
        log.warning("Scored %d of the %d planned routes.", len(scores), len(orders))
    return Likeness(fmean(scores.values()), scores)


def _score(question: tuple[Source[DrivenRoute], Sequence[str]]) -> float | RouteError:
    source, order = question
    try:
        driven = source.load()
    except RouteError as fault:
        return fault
    index = {stop: number for number, stop in enumerate(driven.route.stops) if number}
    proposed = np.array([0, *(index[stop] for stop in order if stop in index)])
    if len(proposed) != len(driven.tour):
        return RouteError(f"route {source.key}: some of its driven stops were not planned")
    return route_score(driven.tour, proposed, driven.route.times)
