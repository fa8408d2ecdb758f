"""A table of vehicles beside a plan: new rules for those that it has, and spare ones."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from math import isnan, nan

import numpy as np

from drivelike.errors import InputError
from drivelike.io.tables.boards import Board, Lane
from drivelike.io.tables.handed_out import HandedOut
from drivelike.io.tables.table import Table
from drivelike.io.tables.terms import VehicleTerms
from drivelike.io.tables.times import default_departure, first_given
from drivelike.io.tables.vehicle_rules import with_breaks_placed
from drivelike.io.tables.vehicles import Listed, Roster
from drivelike.problem.history import name_key
from drivelike.problem.progress import Course
from drivelike.problem.vehicles import Vehicle

log = logging.getLogger(__name__)


def equip(plan: HandedOut, boards: Sequence[Board], roster: Roster) -> None:
    """Give the listed vehicles their new rules. Those that the plan lacks stand by at their depots."""
    table = plan.listing.table
    for board in boards:
        spare = roster.on(board.day.date)
        for lane in board.lanes:
            shifts = [own for own in spare if _is_listed(lane, own.vehicle.name)]
            listed = min(shifts, key=lambda own: abs(own.vehicle.start - lane.vehicle.start), default=None)
            if listed and len(shifts) > 1:
                spare.remove(listed)
            vehicle = _renewed(lane, listed.vehicle, roster, table) if listed else lane.vehicle
            if not vehicle.capacity or (not listed and roster.capacity):
                vehicle = replace(vehicle, capacity=roster.capacity_for(Vehicle("", {}), table))
            has_new_rules = str(VehicleTerms(vehicle)) != str(VehicleTerms(lane.vehicle))
            lane.vehicle = vehicle
            lane.course = replace(lane.course, has_new_rules=has_new_rules)
    for date, depots in groupby(boards, lambda own: own.day.date):
        homes = list(depots)
        for listed in roster.on(date):
            if not any(_is_listed(lane, listed.vehicle.name) for own in homes for lane in own.lanes):
                _stand_by(listed, homes, roster, table)


def _is_listed(lane: Lane, name: str) -> bool:
    return name_key(name) in map(name_key, (lane.vehicle.name, lane.vehicle.route_id))


def _renewed(lane: Lane, listed: Vehicle, roster: Roster, table: Table) -> Vehicle:
    """The lane's vehicle under its new rules. What the table leaves open stays as it was."""
    old, bounds = lane.vehicle, lane.bounds
    leaves = old if isnan(listed.start) or ("departure" in table and not old.may_leave_later) else listed
    vehicle = replace(
        listed,
        name=old.name,
        route_id=old.route_id,
        driver=listed.driver or old.driver,
        capacity=bounds.capacity or roster.capacity_for(listed, table) or old.capacity,
        start=leaves.start,
        may_leave_later=leaves.may_leave_later,
        end=min(listed.end, bounds.end),
        trips=max(listed.trips, len(bounds.reloads) + 1),
        reload_seconds=listed.reload_seconds or old.reload_seconds,
    )
    return with_breaks_placed(vehicle)


def _stand_by(listed: Listed, boards: Sequence[Board], roster: Roster, table: Table) -> None:
    """Give a vehicle that the plan lacks an empty lane at its depot."""
    if not (board := _home_of(listed, boards)):
        if not listed.depot:
            notice = "Vehicle %s is left idle, as it has no depot; add a column 'depot'."
            log.warning(notice, listed.vehicle.name)
        return
    earliest = np.fmin.reduce([own.vehicle.start for own in board.lanes], initial=nan)
    start = first_given(listed.vehicle.start, earliest, default_departure(table))
    vehicle = replace(listed.vehicle, start=start, capacity=roster.capacity_for(listed.vehicle, table))
    if not vehicle.capacity and any(own.vehicle.capacity for own in board.lanes):
        raise InputError(
            f"vehicle {vehicle.name} has no capacity; give one in the vehicles' table or with --capacity"
        )
    board.lanes.append(Lane(with_breaks_placed(vehicle), Course(), np.arange(0), Vehicle("", {}, nan)))


def _home_of(listed: Listed, boards: Sequence[Board]) -> Board | None:
    """The board of the depot that it names; or the only one, unless their names differ."""
    for board in boards:
        if name_key(listed.depot) in (name_key(board.day.depot.name), name_key(board.day.depot.id)):
            return board
    is_elsewhere = listed.depot and boards[0].day.depot.name
    return None if len(boards) > 1 or is_elsewhere else boards[0]
