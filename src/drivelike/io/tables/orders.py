"""The depot and the vehicles of each day in a table of orders, which have no vehicles yet."""

import datetime
import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from math import inf, isnan
from typing import cast

import numpy as np
import pandas as pd

from drivelike.arrays import UNKNOWN, Floats, Ints
from drivelike.errors import InputError
from drivelike.io.tables.depots import Depots
from drivelike.io.tables.loads import read_amounts, reject_totals
from drivelike.io.tables.rows import default_departure
from drivelike.io.tables.spelling import EPOCH
from drivelike.io.tables.table import Faults, Table, as_clock
from drivelike.io.tables.vehicles import Listed, Roster
from drivelike.problem.day import Day, Depot, Vehicle, usual_start
from drivelike.problem.history import Territory, in_counting_order, name_key, nearest_territory

log = logging.getLogger(__name__)


def check_orders(table: Table, rows: pd.DataFrame, demands: Floats, has_matrix: bool, faults: Faults) -> None:
    is_stop, unlocated = ~rows["is_depot"].to_numpy(), rows["lat"].isna().to_numpy()
    for own in demands.T:
        reject_totals(table, "stop_id", own, located=~unlocated)
    if not has_matrix:  # A few such stops are set aside. When most are like that, the table is at fault.
        table.reject(unlocated & is_stop, "stop_id", "has no usable coordinates; add what is missing", {})
    if date := table.settings.date:
        elsewhen = rows["day"].to_numpy() != (date - EPOCH).days
        table.reject(elsewhen & is_stop & ("date" in table), "date", f"is not {date}; leave out --date")
    for row in np.flatnonzero(np.isnan(demands).all(axis=1) & is_stop & bool(demands.size)).tolist():
        faults.setdefault(row, "has no demand; counted as 0")


def depot_days(table: Table, rows: pd.DataFrame, depots: Depots, roster: Roster) -> list[Day]:
    """A day without jobs for each depot and date. Numbers the rows' `route` by them."""
    stops, found = rows[~rows["is_depot"] & (rows["route"] >= 0)], list[Day]()
    rows["route"], departure = UNKNOWN, cache(partial(_usual_departure, rows))
    for number, own in stops.groupby("day", dropna=False):
        date = None if pd.isna(number) else EPOCH + datetime.timedelta(cast(float, number))
        if date is None:
            log.info("The stops have no date, so the weekday's habits play no part; --date gives one.")
        hours = rows[rows["is_depot"] & (rows["day"].isna() | (rows["day"] == number))]
        listed, homes = roster.on(date), _homes(own, depots, roster.on(date))
        if roster.by_date and not listed:
            raise InputError(
                f"no vehicle is listed for {date or 'stops without a date'}; add some to the vehicles"
            )
        for depot, orders in homes.items():
            if roster.by_date:
                vehicles = _based_at(depot, listed, list(homes), depots, roster.at_every_depot)
            else:
                vehicles = _as_lately(depots.known_at(depot))
            limits = hours[hours["depot"].isin(("", depot.name))]
            vehicles = [_equipped(vehicle, table, roster, limits, departure) for vehicle in vehicles]
            rows.loc[pd.Index(orders), "route"] = len(found)
            found.append(Day(depot, (), vehicles, date))
    return found


def _homes(stops: pd.DataFrame, depots: Depots, vehicles: Sequence[Listed]) -> dict[Depot, Ints]:
    """Each depot's rows. An order that names none goes to the one that has delivered nearest to it."""
    homes: dict[Depot, list[int]] = defaultdict(list)
    for name, own in stops.groupby("depot"):
        places = own[["lat", "lng"]].to_numpy()
        options = depots.options(str(name), places)
        staffed = [
            depot
            for depot in options
            if any(_is_based(listed, depot, depots) is not False for listed in vehicles)
        ]
        options = staffed or options
        reach = [
            Territory(
                depot,
                np.vstack([depot.place, *(own.stops for own in depots.known_at(depot))]),
                (),
                frozenset(),
            )
            for depot in options
        ]
        chosen = nearest_territory(reach, places) if options[1:] else np.zeros(len(own), np.int64)
        for number in np.unique(chosen).tolist():
            same = next((depot for depot in homes if repr(depot) == repr(options[number])), options[number])
            homes[same] += own.index[chosen == number].tolist()
    return {depot: np.array(homes[depot]) for depot in sorted(homes, key=lambda depot: depot.name)}


def _is_based(listed: Listed, depot: Depot, depots: Depots) -> bool | None:
    """As its row says, or else history. None if neither does."""
    known = depots.known_at(depot)
    if listed.depot and any(
        names := {name_key(own.name) for own in (depot, *(home.depot for home in known))}
    ):
        return name_key(listed.depot) in {*names, name_key(depot.id)}
    homes = [own for own in depots.territories if name_key(listed.vehicle.name) in map(name_key, own.names)]
    return any(home in known for home in homes) if homes and known else None


def _based_at(
    depot: Depot, listed: Sequence[Listed], homes: Sequence[Depot], depots: Depots, at_every_depot: bool
) -> list[Vehicle]:
    """A day with one depot has all vehicles, but for those that their rows or history put at another."""
    if at_every_depot:
        return [own.vehicle for own in listed]
    based = {own.vehicle.name: _is_based(own, depot, depots) for own in listed}
    if len(homes) > 1 and (unknown := [name for name, is_here in based.items() if is_here is None]):
        raise InputError(
            f"the stops are for several depots, and history has no vehicle {unknown[0]!r}; "
            "give the vehicles a column 'depot'"
        )
    here = [own.vehicle for own in listed if based[own.vehicle.name] is not False]
    if not here and len(homes) == 1:
        here = [own.vehicle for own in listed if not own.depot]
    if not here:
        raise InputError(
            f"no vehicle is listed for the depot {depot.name or depot.id!r}; add some to the vehicles"
        )
    return here


def _as_lately(known: Sequence[Territory]) -> list[Vehicle]:
    if not known:
        raise InputError(
            "the model does not know this depot's vehicles; give a number or a table with --vehicles"
        )
    vehicles = sorted(known[0].vehicles, key=lambda vehicle: in_counting_order(vehicle.name))
    log.info(
        "Without --vehicles, those of the depot's latest day go out: %s.",
        ", ".join(own.name for own in vehicles),
    )
    limited = (
        {name: own for name, own in cast(dict[str, float], v.capacity).items() if own < inf} for v in vehicles
    )
    return [
        replace(own, capacity=capacity, route_id="", reloads=())
        for own, capacity in zip(vehicles, limited, strict=True)
    ]


def _equipped(
    vehicle: Vehicle, table: Table, roster: Roster, hours: pd.DataFrame, departure: Callable[[], float]
) -> Vehicle:
    """With its capacity in the stops' measures, and its shift within the depot's hours."""
    capacity, has_demand = roster.capacity_for(vehicle, table), bool(table.amounts("demand"))
    if not has_demand and (vehicle.capacity or (roster.capacity or inf) < inf):
        raise InputError(
            f"the vehicles have capacities, but {table.name} has no column for demand; add one, "
            "or say which it is with --column demand=HEADER (tables.columns)"
        )
    if not capacity and (read_amounts(table, "demand") > 0).any():
        raise InputError(
            f"{table.name} gives demands, but vehicle {vehicle.name} has no capacity; give one in the "
            "vehicles' table or with --capacity, which takes 'inf' for no limit"
        )
    given = default_departure(table)
    start = given if not isnan(given) and (isnan(vehicle.start) or not roster.by_date) else vehicle.start
    start = float(np.fmax(start, hours["opens"].max()))
    start = departure() if isnan(start) else start
    return replace(
        vehicle, capacity=capacity, start=start, end=min(vehicle.end, np.fmin(hours["closes"].min(), inf))
    )


def _usual_departure(rows: pd.DataFrame) -> float:
    seconds = usual_start(rows[["opens", "closes"]].to_numpy())
    log.info("Shifts without a start begin at %s; see --departure.", as_clock(seconds)[:5])
    return seconds
