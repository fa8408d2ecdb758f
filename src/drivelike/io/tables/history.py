"""The order in which a table says that each route was driven."""

import logging
from dataclasses import replace
from itertools import pairwise
from math import inf, isnan

import numpy as np

from drivelike.arrays import Floats, Ints, positions
from drivelike.errors import InputError, RouteError
from drivelike.geography import SAME_PLACE_METRES, metres_apart, on_earth
from drivelike.io.tables.columns import HISTORY, plan_headers
from drivelike.io.tables.days import Listing, Reading, read_days
from drivelike.io.tables.reading import TableSource
from drivelike.io.tables.routes import is_numbered
from drivelike.io.tables.rows import RATINGS
from drivelike.io.tables.table import Table
from drivelike.io.tables.times import over_midnight
from drivelike.problem.day import Day
from drivelike.problem.history import PastRoute
from drivelike.problem.route import Rating

log = logging.getLogger(__name__)

_TURNS = ["sequence", "arrival", "planned_sequence"]


def read_history(source: TableSource, reading: Reading) -> list[PastRoute]:
    """A route for each trip from the depot. One that has no clear order is left out, with a notice."""
    listing = read_days(source, HISTORY, reading)
    _refuse_under_way(listing)
    listing.log_faults()
    routes, name = past_routes(listing), listing.table.name
    needs_places = any(on_earth(day.jobs.coordinates).any() for day in listing.days)
    jobs = [past.day.jobs for past in routes]
    # The jobs that were visited come first.
    visited = [
        own.coordinates[: past.visits.max(initial=-1) + 1] for own, past in zip(jobs, routes, strict=True)
    ]
    located = on_earth(np.concatenate(visited))
    left_out = sum(map(len, jobs)) - (int(located.sum()) if needs_places else len(located))
    untimed = sum(isnan(past.vehicle.start) and np.isfinite(past.day.jobs.windows).any() for past in routes)
    if left_out:
        log.warning("%s: stops left out for want of coordinates or an order: %d.", name, left_out)
    if untimed:
        log.warning("Routes whose time windows are not used, for want of a departure time: %d.", untimed)
    return [replace(past, is_forecast=True) for past in routes] if _is_forecast(listing.table) else routes


def _is_forecast(table: Table) -> bool:
    """Whether it is a plan of ours with nothing done, and is read by our order and times, not the user's."""
    stated = replace(table, headers=plan_headers(list(table.frame.columns)))
    is_as_planned = all(table.headers.get(name, name) == name for name in ("sequence", "arrival"))
    return "route_km" in stated and is_as_planned and not (stated.text("done") != "").any()


def _refuse_under_way(listing: Listing) -> None:
    """The rest of a plan that has been partly driven is a forecast."""
    stated = replace(listing.table, headers=plan_headers(list(listing.table.frame.columns)))
    if (stated.text("done") != "").any():
        is_ahead = (stated.text("done") == "") & (listing.rows["job"] >= 0).to_numpy()
        stated.reject(
            is_ahead, "done", "shows a plan that is still under way; give the day's visits once it is over"
        )


def past_routes(listing: Listing) -> list[PastRoute]:
    """The listing's days as driven routes, a trip each."""
    table, rows = listing.table, listing.rows
    if "sequence" not in table and "arrival" not in table:
        raise InputError(
            f"{table.name} does not say in which order the stops were driven. Add a column 'sequence' or "
            "'arrival', or say which it is with --column sequence=HEADER (tables.columns)"
        )
    numbers, jobs = rows["route"].to_numpy(), rows["job"].to_numpy()
    served = np.flatnonzero(jobs >= 0)
    served = served[np.argsort(numbers[served] * len(rows) + jobs[served], kind="stable")]
    jobs = jobs[served]
    turns = np.column_stack([rows[own].to_numpy()[served] for own in _TURNS])
    ratings = rows["rating"].groupby(numbers).max().to_dict()
    firsts = np.searchsorted(numbers[served], np.arange(len(listing.days) + 1)).tolist()
    routes, faults = list[PastRoute](), []
    for number, (day, (start, end)) in enumerate(zip(listing.days, pairwise(firsts), strict=True)):
        rating = RATINGS[int(ratings[number])]
        try:
            routes += _trips(_past_route(day, jobs[start:end], turns[start:end], rating))
        except RouteError as fault:
            faults.append(f"route {day.key}: {fault}")
    if not routes:
        cause = f"the first of {len(faults):,} faults is in {faults[0]}"
        raise InputError(f"{table.name} holds no usable route; {cause}")
    for problem in faults:
        log.warning("Skipped %s", problem)
    return routes


def _past_route(day: Day, jobs: Ints, turns: Floats, rating: Rating | None) -> PastRoute:
    """`jobs` and `turns` are those of its rows, which are in the order of their jobs."""
    if not len(jobs):
        raise RouteError("it has no drop-offs")
    turns[:, 1] = over_midnight(turns[:, 1])
    has_revisits = len(jobs) > len(day.jobs)
    by_job = np.fmin.reduceat(turns, np.flatnonzero(np.diff(jobs, prepend=-1))) if has_revisits else turns
    sequence, arrivals, planned = by_job.T
    numbered = is_numbered(np.count_nonzero(~np.isnan(sequence)), np.count_nonzero(~np.isnan(arrivals)))
    rank, row_ranks = (sequence, turns[:, 0]) if numbered else (arrivals, turns[:, 1])
    visits = order = _driven_order(day, rank, bool(numbered))
    proposal = None
    if not np.isnan(planned[order]).any():
        # Ties go by id, and never by the driven order, which would flatter the plan.
        proposal = tuple(map(day.jobs.labels().__getitem__, order[np.lexsort((order, planned[order]))]))
    if has_revisits:
        again = row_ranks > rank[jobs]
        in_turn = np.argsort(np.append(rank[order], row_ranks[again]), kind="stable")
        visits = np.append(order, jobs[again])[in_turn]
        visits = visits[np.diff(visits, prepend=-1) != 0]
    if len(order) < len(rank):
        order = np.append(order, np.flatnonzero(np.isnan(rank)))
    day = replace(day, jobs=day.jobs[order])
    return PastRoute(day, positions(order)[visits], arrivals[order], rating, proposal)


def _driven_order(day: Day, rank: Floats, numbered: bool) -> Ints:
    """The jobs that have a rank, by it. The rank is the sequence if `numbered`, or else the arrival."""
    order = rank.argsort(kind="stable")[: np.count_nonzero(~np.isnan(rank))]
    if not len(order):
        raise RouteError("none of its stops has a sequence or an arrival")
    ranks = rank[order]
    if not len(tied := np.flatnonzero(ranks[1:] == ranks[:-1])):
        return order
    places = day.jobs.coordinates
    clashes = tied[metres_apart(places[order[tied]], places[order[tied + 1]]) > SAME_PLACE_METRES]
    if numbered and len(clashes):
        stops = " and ".join(day.jobs.ids[order[clashes[0] : clashes[0] + 2]])
        advice = "" if day.date else ", or add a date column if these are different days"
        raise RouteError(f"stops {stops} share the sequence {rank[order[clashes[0]]]:g}; correct it{advice}")
    if len(clashes) > len(order) / 2:
        raise RouteError("most of its arrival times are equal, so they give no order; add a sequence")
    # Stamps are often whole minutes. Within one, take the nearest stop next.
    for step in tied.tolist():
        rivals = step + np.flatnonzero(rank[order[step:]] == rank[order[step]])
        previous = places[order[step - 1]] if step else day.depot.place
        closest = rivals[np.fmin(metres_apart(places[order[rivals]], previous), inf).argmin()]
        order[[step, closest]] = order[[closest, step]]
    return order


def _trips(past: PastRoute) -> list[PastRoute]:
    """A route that passes the depot, as a route for each of its trips."""
    vehicle, trips = past.vehicle, []
    if not vehicle.reloads:
        return [past]
    for trip, start in enumerate((vehicle.start, *(reload.departure for reload in vehicle.reloads)), 1):
        own = past.select(past.day.jobs.trips == trip)
        jobs = replace(own.day.jobs, trips=np.ones(len(own.day.jobs), np.int64))
        alone = replace(vehicle, start=start, route_id=past.key.of_trip(trip).id, reloads=())
        trips.append(replace(own, day=replace(own.day, jobs=jobs, vehicles=(alone,))))
    return trips
