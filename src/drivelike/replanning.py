"""From a plan and the day's changes to the next plan, with a word to the dispatcher on what moved."""

import datetime
import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from drivelike.dispatch import as_planner, default_settings, log_summary, on_roads, reading_for
from drivelike.errors import EmptyTableError, InputError
from drivelike.io.exports import EXPORTS
from drivelike.io.plans import Plans
from drivelike.io.sources import Data
from drivelike.io.tables import amendments
from drivelike.io.tables.amendments import Move
from drivelike.io.tables.boards import Board
from drivelike.io.tables.done import record_visits, set_time
from drivelike.io.tables.handed_out import HandedOut
from drivelike.io.tables.late_orders import add_orders
from drivelike.io.tables.reading import TableSource
from drivelike.io.tables.revised import revised_table
from drivelike.io.tables.spare_vehicles import equip
from drivelike.io.tables.table import as_text
from drivelike.io.tables.terms import Basis
from drivelike.io.tables.vehicles import read_roster
from drivelike.io.tables.writing import TABLE_SUFFIXES, check_outputs
from drivelike.model.storage import Model
from drivelike.planner.planner import Planner
from drivelike.problem.plan import DayPlan
from drivelike.settings import Settings

log = logging.getLogger(__name__)

_CHANGES_SHOWN = 30


def replan(
    model: Model | Planner,
    plan: TableSource | Plans,
    settings: Settings | None = None,
    *,
    add: Data | None = None,
    cancel: str | Iterable[str] = (),
    without: str | Iterable[str] = (),
    move: Iterable[Move | tuple[str, str]] = (),
    done: Data | None = None,
    now: str | datetime.time | None = None,
    vehicles: Data | None = None,
    capacity: float | None = None,
    matrix: Data | None = None,
    out: Sequence[Path] = (),
) -> Plans:
    """Change a plan. Every other stop keeps its vehicle and its order, unless a rule forces a change.

    Changes apply to each of the plan's days, or to the setting `tables.date` alone.

    Args:
        model: A model or its folder; or, to index the history only once, a planner.
        plan: What `plan`, `fleet.plan` or `replan` gave or wrote.
        settings: How to read tables, and where travel times come from.
        add: A row for each new order.
        cancel: The ids of stops that are no longer wanted.
        without: Vehicles to take out.
        move: Stops to put on a given vehicle, even if a rule is then broken.
        done: A row for each visit that has been made. Those stay, and the rest goes on from there.
        now: The time of day.
        vehicles: Vehicles to add, or with other rules than the plan states.
        capacity: Of a vehicle that has none of its own.
        matrix: Travel times or kilometres between the stops, in place of the settings' source.
        out: Files to write, in any of the formats of `Plans.write`.

    Returns:
        The new plans. Each of their `days` lists its `changes`, and the stops that are `unassigned`.

    Raises:
        InputError: If a table cannot be read, or a change names what the plan lacks.
    """
    settings = settings or default_settings(model)
    inputs = plan, add, done, vehicles, matrix, settings.roads.matrix
    check_outputs(out, inputs, (*TABLE_SUFFIXES, *EXPORTS))
    planner, cancelled, taken_out = as_planner(model, settings), _names(cancel), _names(without)
    reading = reading_for(planner, settings, matrix)
    given = HandedOut(plan.table if isinstance(plan, Plans) else plan, reading, cancelled)
    boards = _chosen(given.boards, settings.tables.date)

    if vehicles is not None or capacity is not None:
        equip(given, boards, read_roster(vehicles, capacity, reading.settings.tables))
    with_visits, orders = list[Board](), None
    if done is not None:
        with _may_be_empty():
            with_visits = record_visits(boards, done, reading)
    if with_visits or now is not None:
        set_time(with_visits or boards, now)
    for vehicle in taken_out:
        amendments.take_out(boards, vehicle)
    for stop in cancelled:
        amendments.cancel(boards, stop)
    if add is not None:
        with _may_be_empty():
            orders = add_orders(given, boards, add, reading)
    for wish in move:
        amendments.move(boards, Move(*wish))
    if orders or taken_out:
        _check_capacities(given, boards)

    posed = [board.posed() for board in given.boards]
    planner = on_roads(planner, reading, [*given.listing.days, *(day for day, _ in posed)], matrix)
    given.listing = replace(given.listing, basis=_basis(given.basis, reading.basis))
    planner = planner.with_settings(_with_basis(planner.settings, given.listing.basis))
    lines = revised_table(given, orders, posed, [planner.replan(*own) for own in posed])
    _log_changes(lines.days)
    log_summary(lines.days, each_route=True)
    plans = Plans(list(lines.days), lines, inputs)
    if out:
        plans.write(*out)
    return plans


@contextmanager
def _may_be_empty() -> Iterator[None]:
    """For a table that fills up in the course of the day."""
    try:
        yield
    except EmptyTableError as error:
        log.info("%s, so it changes nothing.", error)


def _names(given: str | Iterable[str]) -> list[str]:
    return [as_text(own) for own in ([given] if isinstance(given, str | int) else given)]


def _chosen(boards: Sequence[Board], date: datetime.date | None) -> list[Board]:
    if not (chosen := [own for own in boards if date in (None, own.day.date)]):
        raise InputError(f"the plan has no routes on {date}")
    return chosen


def _check_capacities(plan: HandedOut, boards: Sequence[Board]) -> None:
    """Refuse to place loads in a plan that states no rules, which could overload its vehicles."""
    is_unlimited = any(
        not lane.vehicle.capacity for own in boards if own.day.jobs.demands.any() for lane in own.lanes
    )
    if plan.is_fleet and is_unlimited and "vehicle_rules" not in plan.added_headers:
        raise InputError(
            f"{plan.listing.table.name} has loads but no capacities; give --vehicles or --capacity"
        )


def _basis(earlier: Basis, given: Basis) -> Basis:
    """What the new plan rests on. What the options leave open stays as it was."""
    if earlier.times and not given.times:
        raise InputError(
            f"the plan's times came from {earlier.times}; give it again, with --matrix, --osrm or --valhalla"
        )
    service = earlier.service_seconds if given.service_seconds is None else given.service_seconds
    return Basis(given.times, service, given.overload_percent or earlier.overload_percent)


def _with_basis(settings: Settings, basis: Basis) -> Settings:
    roads = structs.replace(settings.roads, service_seconds=basis.service_seconds)
    fleet = structs.replace(settings.fleet, overload_percent=basis.overload_percent)
    return structs.replace(settings, roads=roads, fleet=fleet)


def _log_changes(days: Sequence[DayPlan]) -> None:
    for day in days:
        counts = Counter(own.kind for own in day.changes)
        for change in day.changes[:_CHANGES_SHOWN]:
            log.info("%s: stop %s %s.", day.key, change.stop, change)
        for warning in day.warnings:
            log.warning("%s: %s.", day.key, warning)
        if len(day.changes) > _CHANGES_SHOWN:
            totals = ", ".join(f"{count} {kind}" for kind, count in counts.items())
            log.info("%s: in all, %s; the column 'change' marks each.", day.key, totals)
    if not any(day.changes for day in days):
        log.info("No stop has changed its vehicle or its place.")
