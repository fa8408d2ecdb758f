"""The rows of a report on a plan's table, beside what was driven if that is known."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from math import isnan, nan
from typing import NamedTuple

import numpy as np
from msgspec import structs

from drivelike.errors import RouteError
from drivelike.evaluation.compare import counterparts
from drivelike.evaluation.metrics import differences
from drivelike.parallel.pool import Pool
from drivelike.problem.day import DAY, RouteKey
from drivelike.problem.history import PastRoute
from drivelike.problem.itinerary import Call, Itinerary, place_at
from drivelike.problem.schedule import schedule
from drivelike.report.content import Drawing, Row
from drivelike.report.routes import compared_row, same_km
from drivelike.report.rows import by_day, day_row, own_times, row_of, source_in_words, stop_of
from drivelike.travel.roads import Roads

log = logging.getLogger(__name__)

OTHER_TIMES = "it was planned with other times than its drive times and score rest on"
_UNKNOWN_TIMES = "Times are the plan's own, and its table does not say what they rest on."
_SAME_SECONDS = 5


class _Fit(NamedTuple):
    """How well the times at hand give a route's stated figures."""

    miss: float
    """The most seconds that an arrival is off by. NaN if there is none to tell by."""
    is_far: bool
    has_same_km: bool


class _Entry(NamedTuple):
    itinerary: Itinerary
    route: PastRoute | None
    """The same as if it had been driven, if it is to be timed."""
    visits: Sequence[str]
    """The stops that were driven in its place."""


def table_rows(
    itineraries: Sequence[Itinerary],
    routes: Sequence[PastRoute],
    history: Sequence[PastRoute],
    roads: Roads,
    is_fleet: bool,
    source: str | None,
) -> tuple[list[Row], str]:
    """The rows, and where their times came from. `routes` are the plan's, to time by `roads`.

    `source` is what the table says of its travel times, if anything.
    A fleet's vehicle is shown beside the driven route with which it shares most stops, whoever drove that.
    """

    def group(key: RouteKey) -> RouteKey:
        return key._replace(id="") if is_fleet else key

    planned, driven = defaultdict[RouteKey, list[Itinerary]](list), defaultdict(list)
    for own in itineraries:
        planned[group(own.key)] += [own] if own.is_route else []
    for past in history:
        driven[group(past.key)].append(past)
    twins = {key: driven[other] for key, other in counterparts(planned, driven).items()}
    if driven and not twins:
        log.warning("No planned route is among the driven ones. Do their ids, dates and depots agree?")

    entries, by_key = [], {past.key: past for past in routes}
    visits = {key: [past.stops for past in own] for key, own in twins.items()}
    for own in itineraries:
        labels = {call.label for call in own.stops}
        closest = max(visits.get(group(own.key), [[]]), key=lambda stops: len(labels.intersection(stops)))
        is_timed = own.is_route and bool(closest or source is None or isnan(own.km))
        entries.append(_Entry(own, by_key.get(own.key) if is_timed else None, closest))
    with Pool(roads.settings) as pool:
        drawn = list(pool.map(partial(_row, roads), entries, "Drawing routes", batch=64))

    rows = []
    for key, members in by_day(row for row, _ in drawn).items():
        # Where routes are scored one by one, their sums would only be in the way.
        if is_fleet or (len(members) > 1 and not twins):
            rows.append(_beside(day_row(key, members), planned.get(key, []), twins.get(key, [])))
        rows += members
    return rows, _times([fit for _, fit in drawn if fit], roads, source, bool(twins))


def _row(roads: Roads, entry: _Entry) -> tuple[Row, _Fit | None]:
    """A route's row and, if it is to be timed, how well the times at hand fit it."""
    itinerary, past, visits = entry
    if not past:
        return row_of(itinerary), None
    labels = {call.label for call in itinerary.stops}
    past = past.select(np.array([label in labels for label in past.day.jobs.labels()]))
    try:
        day = roads.timed(past.day)
    except RouteError as fault:
        return row_of(replace(itinerary, faults=(*itinerary.faults, str(fault)))), None
    tour = np.argsort(day.jobs)
    timing, km = schedule(day.route, tour), round(float(day.route.leg_km(tour).sum()), 3)
    itinerary = replace(itinerary, km=km) if isnan(itinerary.km) else itinerary  # A table from elsewhere.
    arrivals, miss, span = past.arrivals[day.jobs[tour[1:]]], nan, 0.0
    if (known := ~np.isnan(arrivals)).any() and not any(call.rest for call in itinerary.calls):
        miss = float(abs((arrivals - timing.arrivals[1:] + DAY / 2) % DAY - DAY / 2)[known].max())
        span = float(arrivals[known].max() - timing.departure)
    fit = _Fit(miss, miss > 60 + 0.1 * span, same_km(itinerary.km, km))
    if not visits:
        return row_of(itinerary), fit
    if fit.is_far:
        itinerary = replace(itinerary, faults=(*itinerary.faults, OTHER_TIMES))
    return compared_row(itinerary, day, tour, visits), fit


def _times(fits: Sequence[_Fit], roads: Roads, stated: str | None, is_compared: bool) -> str:
    """Say where the page's times come from. Those at hand count if they give the table's figures."""
    source, misses = source_in_words(roads.travel), [fit.miss for fit in fits if not isnan(fit.miss)]
    has_same_km = bool(fits) and all(fit.has_same_km for fit in fits)
    if has_same_km and misses and max(misses) <= _SAME_SECONDS:
        return own_times(roads.travel if stated is None or roads.travel else stated)
    if (far := sum(fit.is_far for fit in fits)) and is_compared:
        remedy = "give the --model, --depot, --config, --matrix or server that the plan was made with"
        log.warning("The times at hand do not give the arrivals of %d of the routes; %s.", far, remedy)
    sentences = [_UNKNOWN_TIMES if stated is None else own_times(stated)]
    if has_same_km and not roads.travel and stated != "":
        sentences.append("Its kilometres are straight lines.")
    if is_compared:
        sentences.append(f"Scores and driven times are {source}.")
    return " ".join(sentences)


def _beside(day: Row, planned: Sequence[Itinerary], driven: Sequence[PastRoute]) -> Row:
    """A fleet's day, with the routes that were driven on it."""
    if not driven:
        return day
    ours = [[call.label for call in own.stops] for own in planned]
    arcs, stops = differences(ours, [past.stops for past in driven])
    trips = []
    for past in driven:
        visits = enumerate(zip(past.stops, past.day.jobs.coordinates[past.visits].tolist(), strict=True), 1)
        trips.append([stop_of(Call(number, stop, place_at(*place))) for number, (stop, place) in visits])
    return structs.replace(
        day, arc_difference=arcs, route_difference=stops, drawing=Drawing(driven=trips).packed()
    )
