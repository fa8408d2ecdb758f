"""The depot and the vehicles of each day in a table of orders, which have no vehicles yet."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from math import inf, isnan
from typing import cast

import numpy as np
import pandas as pd

from drivelike.arrays import UNKNOWN, Floats
from drivelike.errors import InputError
from drivelike.io.tables.depots import Depots
from drivelike.io.tables.stamps import as_date
from drivelike.io.tables.table import Faults, Table, as_clock
from drivelike.io.tables.times import default_departure, first_given
from drivelike.io.tables.timestamps import default_day
from drivelike.io.tables.vehicles import Listed, Roster, read_amounts
from drivelike.problem.day import Day, usual_start
from drivelike.problem.history import Territory, in_counting_order, name_key, nearest_territory
from drivelike.problem.vehicles import Depot, Vehicle

log = logging.getLogger(__name__)


def check_orders(table: Table, rows: pd.DataFrame, demands: Floats, has_matrix: bool, faults: Faults) -> None:
    is_stop, unlocated = ~rows["is_depot"].to_numpy(), rows["lat"].isna().to_numpy()
    if not has_matrix:  # A few such stops are set aside. When most are like that, the table is at fault.
        named_by = next(own for own in ("stop_id", "lat", "coordinates") if own in table)
        table.reject(unlocated & is_stop, named_by, "has no usable coordinates; add what is missing", {})
    if date := table.settings.date:
        elsewhen = rows["day"].to_numpy() != default_day(table)
        table.reject(elsewhen & is_stop & ("date" in table), "date", f"is not {date}; leave out --date")
    for row in np.flatnonzero(np.isnan(demands).all(axis=1) & is_stop & bool(demands.size)).tolist():
        faults.setdefault(row, "has no demand; counted as 0")


def depot_days(table: Table, rows: pd.DataFrame, depots: Depots, roster: Roster) -> list[Day]:
    """A day without jobs for each depot and date. Numbers the rows' `route` by them."""
    stops, found = rows[~rows["is_depot"] & (rows["route"] >= 0)], list[Day]()
    rows["route"], departure = UNKNOWN, cache(partial(_usual_departure, rows))
    for number, own in stops.groupby("day", dropna=False):
        date = as_date(cast(float, number))
        if date is None:
            log.info("The stops have no date, so the weekday's habits play no part; --date gives one.")
        hours = rows[rows["is_depot"] & (rows["day"].isna() | (rows["day"] == number))]
        listed, when = roster.on(date), date or "stops without a date"
        if roster.by_date and not listed:
            raise InputError(f"no vehicle is listed for {when}; add some to the vehicles")
        homes = _homes(own, depots, listed)
        for depot, orders in homes.items():
            if roster.at_every_depot:
                usual = (
                    {}
                    if roster.capacity or not table.amounts("demand")
                    else _usual_capacity(depots.known_at(depot))
                )
                vehicles = [replace(each.vehicle, capacity=usual) for each in listed]
            elif listed:
                vehicles = _based_at(depot, listed, depots, is_only_depot=len(homes) == 1)
            else:
                vehicles = _as_lately(depots.known_at(depot))
            limits = hours[hours["depot"].isin(("", depot.name))]
            vehicles = [_equipped(vehicle, table, roster, limits, departure) for vehicle in vehicles]
            rows.loc[orders, "route"] = len(found)
            if "required_vehicle" in table:
                rows.loc[orders, "lock"] = _locks(table, rows["lock"][orders], vehicles)
            found.append(Day(depot, (), vehicles, date))
    return found


def _locks(table: Table, wanted: "pd.Series[str]", vehicles: Sequence[Vehicle]) -> list[str]:
    """The vehicle that each order asks for, by its name or its driver's."""
    names = (
        {name_key(own.driver): own.name for own in vehicles}
        | {name_key(own.name): own.name for own in vehicles}
        | {"": ""}
    )
    for row, name in zip(wanted.index, wanted, strict=True):
        if name_key(name) not in names:
            listed = ", ".join(own.name for own in vehicles[:20])
            raise table.error(
                row, "required_vehicle", f"is none of its day's and depot's vehicles ({listed}); correct it"
            )
    # An only vehicle needs no lock, and a day that is all locked to it would pass for a route.
    return [names[name_key(name)] if len(vehicles) > 1 else "" for name in wanted]


def _homes(stops: pd.DataFrame, depots: Depots, vehicles: Sequence[Listed]) -> dict[Depot, list[int]]:
    """Each depot's rows. An order that names none goes to the one that has delivered nearest to it."""

    def is_staffed(depot: Depot) -> bool:
        return any(_is_based(listed, depot, depots) is not False for listed in vehicles)

    def territory(depot: Depot) -> Territory:
        served = np.vstack([depot.place, *(known.stops for known in depots.known_at(depot))])
        return Territory(depot, served, (), frozenset())

    homes: dict[str, tuple[Depot, list[int]]] = {}  # By `repr`, as an unknown place equals no other.
    for name, own in stops.groupby("depot"):
        places = own[["lat", "lng"]].to_numpy()
        options = depots.options(str(name), places)
        options = list(filter(is_staffed, options)) or options
        chosen = nearest_territory(list(map(territory, options)), places) if options[1:] else [0] * len(own)
        for number in np.unique(chosen):
            _, orders = homes.setdefault(repr(options[number]), (options[number], []))
            orders += own.index[chosen == number].tolist()
    return dict(sorted(homes.values(), key=lambda home: home[0].name))


def _is_based(listed: Listed, depot: Depot, depots: Depots) -> bool | None:
    """As its row says, or else history. None if neither does."""
    known = depots.known_at(depot)
    names = {name_key(own.name) for own in (depot, *(home.depot for home in known))}
    if listed.depot and any(names):
        return name_key(listed.depot) in {*names, name_key(depot.id)}
    homes = [own for own in depots.territories if name_key(listed.vehicle.name) in map(name_key, own.names)]
    return any(home in known for home in homes) if homes and known else None


def _based_at(depot: Depot, listed: Sequence[Listed], depots: Depots, is_only_depot: bool) -> list[Vehicle]:
    """A day with one depot has all vehicles, but for those that their rows or history put at another."""
    based = {own.vehicle.name: _is_based(own, depot, depots) for own in listed}
    if not is_only_depot and (unknown := [name for name, is_here in based.items() if is_here is None]):
        raise InputError(
            f"the stops are for several depots, and history has no vehicle {unknown[0]!r}; "
            "give the vehicles a column 'depot'"
        )
    here = [own.vehicle for own in listed if based[own.vehicle.name] is not False]
    if not here and is_only_depot:
        here = [own.vehicle for own in listed if not own.depot]
    if not here:
        name = depot.name or depot.id
        raise InputError(f"no vehicle is listed for the depot {name!r}; add some to the vehicles")
    return here


def _limits(vehicle: Vehicle) -> dict[str, float]:
    return {name: own for name, own in cast(dict[str, float], vehicle.capacity).items() if own < inf}


def _usual_capacity(known: Sequence[Territory]) -> dict[str, float]:
    """That of the depot's latest vehicles, if they were all alike."""
    limits = [_limits(vehicle) for own in known[:1] for vehicle in own.vehicles]
    if not limits or not limits[0] or any(own != limits[0] for own in limits):
        return {}
    amounts = ", ".join(f"{amount:g} {measure}".strip() for measure, amount in limits[0].items())
    log.info("Without --capacity, each vehicle carries what those of the latest day did: %s.", amounts)
    return limits[0]


def _as_lately(known: Sequence[Territory]) -> list[Vehicle]:
    if not known:
        advice = "give a number or a table with --vehicles"
        raise InputError(f"the model does not know this depot's vehicles; {advice}")
    vehicles = sorted(known[0].vehicles, key=lambda vehicle: in_counting_order(vehicle.name))
    names = ", ".join(own.name for own in vehicles)
    log.info("Without --vehicles, those of the depot's latest day go out: %s.", names)
    return [replace(own, capacity=_limits(own), route_id="", reloads=()) for own in vehicles]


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
    start = first_given(vehicle.start, given) if roster.by_date else first_given(given, vehicle.start)
    start, end = float(np.fmax(start, hours["opens"].max())), np.fmin(vehicle.end, hours["closes"].min())
    return replace(vehicle, capacity=capacity, start=departure() if isnan(start) else start, end=float(end))


def _usual_departure(rows: pd.DataFrame) -> float:
    seconds = usual_start(rows[["opens", "closes"]].to_numpy())
    log.info("Shifts without a start begin at %s; see --departure.", as_clock(seconds)[:5])
    return seconds
