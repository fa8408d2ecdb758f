"""From the user's stops to plans, with a word to the dispatcher on what needs a look."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from math import isnan
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from drivelike.errors import FleetError, InputError
from drivelike.io.challenge.layout import DataFolder
from drivelike.io.challenge.results import batch_digest, write_plans
from drivelike.io.challenge.routes import read_new_routes
from drivelike.io.files import exclusive
from drivelike.io.plans import ANSWER_SUFFIX, Plans
from drivelike.io.sources import Data, announced, has_matrix, open_travel
from drivelike.model.snapshot import with_reading
from drivelike.model.storage import Model
from drivelike.notices import ROUTINE
from drivelike.planner.planner import Planner
from drivelike.problem.day import Day
from drivelike.problem.plan import UNMEETABLE, DayPlan
from drivelike.problem.wording import counted
from drivelike.settings import Settings
from drivelike.travel.pace import Pace
from drivelike.travel.roads import check_travel, travel_kind

if TYPE_CHECKING:
    from drivelike.io.tables.days import Listing, Reading
    from drivelike.io.tables.reading import TableSource

log = logging.LoggerAdapter(logging.getLogger(__name__), ROUTINE)
"""All that it warns of, the plan shows too."""

_OPTIONS = {"fleet.overload_percent": "--overload PERCENT", "fleet.time_limit": "--time-limit"}
_ROUTES_SHOWN, _STOPS_SHOWN = 40, 20


def plan_orders(
    model: Model | Planner,
    orders: Data,
    settings: Settings | None,
    matrix: Data | None = None,
    vehicles: int | Data | None = None,
    capacity: float | None = None,
    out: Sequence[Path] = (),
) -> Plans:
    """Plan a table of orders, or a file with a problem of VROOM's, and write the plans to `out`."""
    if not (isinstance(orders, str | PathLike) and Path(orders).suffix.lower() == ANSWER_SUFFIX):
        return plan_table(model, orders, settings, matrix, vehicles, capacity, out, are_orders=True)
    if not (matrix is None and vehicles is None and capacity is None):
        raise InputError(f"{orders} holds its own vehicles and travel times, so give no others beside it")
    return _plan_problem(model, Path(orders), settings, out)


def plan_table(
    model: Model | Planner,
    stops: TableSource,
    settings: Settings | None,
    matrix: Data | None = None,
    vehicles: int | Data | None = None,
    capacity: float | None = None,
    out: Sequence[Path] = (),
    *,
    are_orders: bool = False,
) -> Plans:
    """Plan stops that have their vehicles, or orders that have none, and write the plans to `out`."""
    from drivelike.io.exports import EXPORTS  # A data folder needs no pandas, which these import.
    from drivelike.io.tables.columns import ORDERS, STOPS
    from drivelike.io.tables.days import read_days
    from drivelike.io.tables.plans import PlanTable
    from drivelike.io.tables.writing import TABLE_SUFFIXES, check_outputs

    settings = settings or default_settings(model)
    inputs = stops, vehicles, matrix, settings.roads.matrix
    check_outputs(out, inputs, (*TABLE_SUFFIXES, *EXPORTS))
    planner = as_planner(model, settings)
    reading = reading_for(planner, settings, matrix, vehicles, capacity)
    listing = read_days(stops, ORDERS if are_orders else STOPS, reading)
    planner = on_roads(planner, reading, listing.days, matrix)
    _check_times(listing, planner)

    days = planner.plan_all(listing.days)
    if all(day.failure for day in days):
        if are_orders:
            raise FleetError(with_options(days[0].failure))
        raise InputError(f"{listing.table.name}: no route could be planned; see {days[0].failure}")
    listing.log_faults()
    log_summary(list(map(_naming_options, days)), each_route=are_orders)
    plans = Plans(days, PlanTable(listing, days), inputs)
    if out:
        plans.write(*out)
    return plans


def _plan_problem(
    model: Model | Planner, file: Path, settings: Settings | None, out: Sequence[Path]
) -> Plans:
    from drivelike.io.exports import EXPORTS
    from drivelike.io.tables.plans import PlanTable
    from drivelike.io.tables.writing import TABLE_SUFFIXES, check_outputs
    from drivelike.io.vroom.answers import answer_of
    from drivelike.io.vroom.listing import listing_of
    from drivelike.vroom import solve

    planner, date = as_planner(model, settings), settings.tables.date if settings else None
    inputs = file, planner.settings.roads.matrix
    check_outputs(out, inputs, (ANSWER_SUFFIX, *TABLE_SUFFIXES, *EXPORTS))
    try:
        posed, day = solve(planner, file.read_bytes(), date=date)
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from error
    except InputError as error:
        raise type(error)(f"{file}: {error}") from error
    log_summary([day], each_route=True)
    plans = Plans([day], PlanTable(listing_of(posed, str(file)), [day]), inputs, answer_of(posed, day))
    if out:
        plans.write(*out)
    return plans


def plan_folder(model: Model | Planner, data: DataFolder, settings: Settings | None) -> Plans:
    """Plan an rc-cli data folder's new routes, in memory."""
    days = as_planner(model, settings).plan_all(read_new_routes(data))
    log_summary(days)
    return Plans(days)


def apply_folder(data: DataFolder, settings: Settings, model: Path | None = None) -> list[DayPlan]:
    """Plan an rc-cli data folder's new routes, and write the proposals into it."""
    routes, batch = read_new_routes(data), batch_digest(data)
    planner = Planner(model or data.model, settings).for_routes(with_reasons=False)
    with exclusive(data.proposals.parent):
        write_plans(data, days := planner.plan_all(routes), batch)
    log_summary(days)
    log.info("Wrote %s, and %s beside it.", data.proposals, data.summary.name)
    return days


def reading_for(
    planner: Planner,
    settings: Settings,
    matrix: Data | None,
    vehicles: int | Data | None = None,
    capacity: float | None = None,
) -> Reading:
    """How to read the tables that this planner is given."""
    from drivelike.io.tables.days import Reading
    from drivelike.io.tables.vehicles import read_roster

    settings = with_reading(settings, planner.settings)
    roster = read_roster(vehicles, capacity, settings.tables)
    return Reading(
        settings, planner.territories, roster, bool(planner.roads.travel) or has_matrix(settings, matrix)
    )


def on_roads(planner: Planner, reading: Reading, days: Sequence[Day], matrix: Data | None) -> Planner:
    """The planner with travel times for these days: those of `matrix`, its own, or the settings'."""
    own = planner.roads.travel if matrix is None else None
    planner = planner.with_travel(announced(own or open_travel(reading.settings, days, matrix)))
    check_travel(planner.roads.learned_with, travel_kind(planner.roads.travel))
    return planner


def as_planner(model: Model | Planner, settings: Settings | None) -> Planner:
    return model if isinstance(model, Planner) else Planner(model, settings)


def default_settings(model: Model | Planner) -> Settings:
    return model.settings if isinstance(model, Planner) else Settings()


def with_options(message: str) -> str:
    """A message of the planner's, with the command's option beside each setting that it names."""
    for setting, option in _OPTIONS.items():
        message = message.replace(setting, f"{option} or {setting}")
    return message


def _naming_options(day: DayPlan) -> DayPlan:
    unassigned = tuple(own._replace(reason=with_options(own.reason)) for own in day.unassigned)
    return replace(day, unassigned=unassigned, failure=with_options(day.failure))


def _totals(days: Sequence[DayPlan]) -> tuple[float, float, int]:
    """The hours, the kilometres and the unassigned stops."""
    return (
        sum(day.hours for day in days),
        sum(day.km for day in days),
        sum(len(day.unassigned) for day in days),
    )


def _log_price(days: Sequence[DayPlan]) -> None:
    """What likeness costs, beside the plans with the fewest kilometres."""
    if not (pairs := [(day, day.shortest) for day in days if day.shortest]):
        return
    hours, km, left = _totals([day for day, _ in pairs])
    least_hours, least_km, least_left = _totals([shortest for _, shortest in pairs])
    others = f", and leaves {least_left} stops unassigned" if left != least_left else ""
    log.info("The shortest plan takes %.1f hours and %.1f km%s.", least_hours, least_km, others)
    message = "So likeness costs %+.1f hours and %+.1f km (%+.1f%%); --beta trades one for the other."
    log.info(message, hours - least_hours, km - least_km, 100 * (km / least_km - 1) if least_km else 0)


def _check_times(listing: Listing, planner: Planner) -> None:
    """A window means nothing without a departure. A few routes that lack one are flagged instead."""
    if all(isnan(day.vehicles[0].start) for day in listing.days):
        remedy = "add a column 'departure', or give it with --departure 08:00 (tables.departure)"
        if any(np.isfinite(day.jobs.windows).any() for day in listing.days):
            raise InputError(f"{listing.table.name} has time windows but no departure time; {remedy}")
        log.info("For arrival times, the departure time is needed: %s.", remedy)
    pace = planner.roads.pace or Pace()
    is_known = pace.service_seconds or planner.settings.roads.service_seconds is not None
    if not is_known and "service_time" not in listing.table:
        log.info("Stops are taken to need no time. For true arrivals, add service_time or --service-minutes.")


def log_summary(days: Sequence[DayPlan], each_route: bool = False) -> None:
    """Tell the user what was planned, and what needs a look."""
    plans = [plan for day in days for plan in day.routes]
    for day in days:
        if day.failure:
            log.warning("Not planned: %s", day.failure)
        for notice in day.notices:
            log.info("%s: %s.", day.key, notice)
        for job in () if day.failure else day.unassigned[:_STOPS_SHOWN]:
            log.warning("%s: stop %s %s.", day.key, job.id, job.reason)
    for plan in plans:
        if each_route and len(plans) <= _ROUTES_SHOWN:
            log.info("%s: %s, %s.", plan.key, counted(int((plan.jobs >= 0).sum()), "stop"), plan.totals)
        notes = (f"stop {stop} {why}" for stop, why in plan.notes.items() if why != UNMEETABLE)
        for problem in (*plan.faults, *notes):
            log.warning("Route %s: %s", plan.key, problem)

    driving = sum(plan.drive_seconds for plan in plans) / 3600
    hours, km, left = _totals(days)
    routes = counted(len(plans), "route")
    log.info("Planned %s: %.1f hours of driving, %.1f in all, and %.1f km.", routes, driving, hours, km)
    _log_price(days)
    if late := sum(len(plan.late_stops) for plan in plans):
        hopeless = sum(len({*plan.unmeetable} & {*plan.late_stops}) for plan in plans)
        of_which = f", of which no order could reach {hopeless} in time" if hopeless else ""
        log.warning("Late stops: %d%s.", late, of_which)
    if left:
        log.warning("Stops that are on no route: %d.", left)
    if hurried := sum(plan.hurried for plan in plans):
        log.warning("The time budget ran out: %d routes were ordered in haste.", hurried)
