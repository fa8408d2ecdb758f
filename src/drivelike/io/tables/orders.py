"""The depot and the vehicles of each day in a table of orders, which have no vehicles yet."""

import datetime
import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import chain
from math import inf, isnan
from typing import cast

import numpy as np
import pandas as pd

from drivelike.arrays import UNKNOWN, Floats, Ints
from drivelike.errors import InputError
from drivelike.geography import nearest
from drivelike.io.tables.depots import DEPOT_ID, Depots
from drivelike.io.tables.stamps import as_date
from drivelike.io.tables.table import Faults, Table, as_clock
from drivelike.io.tables.times import default_departure, first_given
from drivelike.io.tables.timestamps import default_day
from drivelike.io.tables.vehicle_rules import with_breaks_placed
from drivelike.io.tables.vehicles import Listed, Roster, read_amounts
from drivelike.problem.day import Day, usual_start
from drivelike.problem.history import Territory, in_counting_order, name_key, nearest_territory, same_place
from drivelike.problem.jobs import skill_set
from drivelike.problem.vehicles import Depot, Vehicle

log = logging.getLogger(__name__)

_NEARBY_METRES, _OUT_OF_REACH_METRES = 50_000.0, 1_000_000.0


def check_orders(table: Table, rows: pd.DataFrame, demands: Floats, has_matrix: bool, faults: Faults) -> None:
    is_stop, unlocated = ~rows["is_depot"].to_numpy(), rows["lat"].isna().to_numpy()
    if not has_matrix:  # A few such stops are set aside. When most are like that, the table is at fault.
        named_by = next(own for own in ("stop_id", "lat", "coordinates") if own in table)
        table.reject(unlocated & is_stop, named_by, "has no usable coordinates; add what is missing", {})
    if date := table.settings.date:
        elsewhen = rows["day"].to_numpy() != default_day(table)
        table.reject(elsewhen & is_stop & ("date" in table), "date", f"is not {date}; leave out --date")
    is_blank = np.isnan(demands).all(axis=1) & (rows["shipment"] == "").to_numpy()  # Either end may give one.
    for row in np.flatnonzero(is_blank & is_stop & bool(demands.size)).tolist():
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
        homes, days = _homes(own, depots, listed), []
        for depot in homes:
            if roster.at_every_depot:
                is_known = roster.capacity or not table.amounts("demand")
                usual = {} if is_known else _usual_capacity(depots.known_at(depot))
                vehicles = [replace(each.vehicle, capacity=usual) for each in listed]
            elif listed:
                vehicles = _based_at(depot, listed, depots, is_only_depot=len(homes) == 1)
            else:
                vehicles = _latest_vehicles(depots.known_at(depot))
            limits = hours[hours["depot"].isin(("", depot.name))]
            vehicles = [_equipped(vehicle, table, roster, limits, departure) for vehicle in vehicles]
            opening = first_given(limits["opens"].max(), -inf), first_given(limits["closes"].min(), inf)
            days.append(_from_own_starts(Day(depot, (), vehicles, date, hours=opening), own, depots))
        shares = list(homes.values())
        out = {own.name for day, orders in zip(days, shares, strict=True) for own in day.vehicles if orders}
        elsewhere = sorted({own.vehicle.name for own in listed} - out, key=in_counting_order)
        if days[1:] and not roster.at_every_depot and _may_pool(days, own, depots):
            days, shares = [_pooled(days, date)], [own.index.tolist()]
        elif elsewhere:
            notice = "%s: left idle, as their depots have no orders: %s. A column 'depot' moves a vehicle."
            log.warning(notice, when, ", ".join(elsewhere))
        for day, orders in zip(days, shares, strict=True):
            rows.loc[orders, "route"] = len(found)
            _lock(table, rows, orders, day.vehicles)
            if orders:
                found.append(day)
    return found


def _may_pool(days: Sequence[Day], orders: pd.DataFrame, depots: Depots) -> bool:
    """Whether any vehicle may take any order. Depots with habits of their own are planned apart."""
    reloads = any(vehicle.trips > 1 for day in days for vehicle in day.vehicles)
    return not (reloads or (orders["depot"] != "").any() or any(depots.known_at(day.depot) for day in days))


def _pooled(days: Sequence[Day], date: datetime.date | None) -> Day:
    """Several depots' vehicles as one fleet."""
    vehicles = []
    for day in days:
        for own in (own.within(day.hours) for own in day.vehicles):
            home = None if day is days[0] else day.depot
            end = own.end_place or (home if own.returns else None)
            vehicles.append(replace(own, start_place=own.start_place or home, end_place=end))
    return Day(days[0].depot, (), vehicles, date)


def _from_own_starts(day: Day, orders: pd.DataFrame, depots: Depots) -> Day:
    """If all vehicles have starts, and no depot is given or known nearby, each goes back to its start."""
    stops = orders[["lat", "lng"]].to_numpy()

    def metres_to_orders(place: Depot) -> float:
        return float(nearest(place.place[None], stops)[1][0])

    for place in day.terminals:
        if _OUT_OF_REACH_METRES < (metres := metres_to_orders(place)) < inf:
            raise InputError(f"{place.id} is {metres / 1000:,.0f} km from every order; check its coordinates")
    starts = [own.start_place for own in day.vehicles if own.start_place]
    is_near = metres_to_orders(day.depot) < _NEARBY_METRES
    if len(starts) < len(day.vehicles) or is_near or depots.listed:
        return day
    if any(own.trips > 1 for own in day.vehicles) and not all(same_place(own, starts[0]) for own in starts):
        raise InputError(
            "vehicles reload at the depot, and the orders have none; add its row, or give --depot LAT,LNG"
        )
    vehicles = [
        replace(own, end_place=own.end_place or (own.start_place if own.returns else None))
        for own in day.vehicles
    ]
    return replace(day, depot=starts[0]._replace(id=DEPOT_ID), vehicles=tuple(vehicles))


def _lock(table: Table, rows: pd.DataFrame, orders: list[int], vehicles: Sequence[Vehicle]) -> None:
    """Lock each order to the vehicle or driver that it asks for. If that is not out, the order stays."""
    if "required_vehicle" not in table:
        return
    names = {name_key(own.driver): own.name for own in vehicles}
    names |= {name_key(own.name): own.name for own in vehicles}
    wanted = rows["lock"][orders]
    locks = wanted.map(lambda name: names.get(name_key(name)) if name else "")
    listed = ", ".join(list(dict.fromkeys(own.name for own in vehicles))[:20])
    problem = f"is none of its day's and depot's vehicles ({listed}); correct it"
    table.reject(rows.index.isin(locks.index[locks.isna()]), "required_vehicle", problem, {})
    for row in locks.index[locks.isna()]:
        rows.loc[row, "fault"] = f"requires {wanted[row]!r}, which {problem}, or add that vehicle"
    # An only vehicle needs no lock, and a day that is all locked to it would pass for a route.
    rows.loc[orders, "lock"] = (locks if vehicles[1:] else locks.where(locks.isna(), "")).fillna(wanted)


def _homes(stops: pd.DataFrame, depots: Depots, vehicles: Sequence[Listed]) -> dict[Depot, list[int]]:
    """Each depot's rows. An order that names none goes to the nearest by history that can take it."""

    def can_take(depot: Depot, lock: str = "", skills: str = "") -> bool:
        crew = (own.vehicle for own in vehicles if _is_based(own, depot, depots) is not False)
        return any(
            name_key(lock) in ("", name_key(own.name), name_key(own.driver))
            and skill_set(skills).issubset(own.skills)
            for own in crew
        )

    def territory(depot: Depot) -> Territory:
        served = np.vstack([depot.place, *(known.stops for known in depots.known_at(depot))])
        return Territory(depot, served, (), frozenset())

    # A shipment's dropoff goes where its pickup does.
    leaders = (
        stops[stops["pickup"] & (stops["shipment"] != "")].drop_duplicates("shipment").set_index("shipment")
    )
    asks = stops[["depot", "lock", "skills", "lat", "lng"]].copy()
    follows = stops["shipment"].isin(leaders.index)
    asks.loc[follows] = leaders.loc[stops["shipment"][follows], asks.columns].set_axis(asks.index[follows])
    homes: dict[str, tuple[Depot, list[int]]] = {}  # By `repr`, as an unknown place equals no other.
    for name, group in asks.groupby("depot"):
        staffed = depots.options(str(name), group[["lat", "lng"]].to_numpy())
        staffed = list(filter(can_take, staffed)) or staffed
        for depot in (own for own in staffed if staffed[1:] and vehicles and not depots.known_at(own)):
            homes.setdefault(repr(depot), (depot, []))  # Its vehicles may help out.
        for (lock, skills), own in group.groupby(["lock", "skills"]):
            options = [depot for depot in staffed if can_take(depot, str(lock), str(skills))] or staffed
            places = own[["lat", "lng"]].to_numpy()
            chosen: Ints = np.zeros(len(own), np.int64)
            if options[1:]:
                chosen = nearest_territory(list(map(territory, options)), places)
            for number in np.unique(chosen):
                _, orders = homes.setdefault(repr(options[number]), (options[number], []))
                orders += own.index[chosen == number].tolist()
    return dict(sorted(homes.values(), key=lambda home: home[0].name))


def _is_based(listed: Listed, depot: Depot, depots: Depots) -> bool | None:
    """Whether a vehicle is based at this depot, as its row or else history says. None if neither does."""
    known = depots.known_at(depot)
    names = {name_key(own.name) for own in (depot, *(home.depot for home in known))}
    if listed.depot and any(names):
        return name_key(listed.depot) in {*names, name_key(depot.id)}
    ids = [
        name_key(own.id)
        for own in (*(home.depot for home in depots.territories), *chain(*depots.listed.values()))
    ]
    if listed.depot and name_key(listed.depot) in ids:  # Depots without names go by their rows' ids.
        return name_key(listed.depot) == name_key(depot.id)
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
    """The capacity of the depot's latest vehicles, if they were all alike."""
    limits = [_limits(vehicle) for own in known[:1] for vehicle in own.vehicles]
    if not limits or not limits[0] or any(own != limits[0] for own in limits):
        return {}
    amounts = ", ".join(f"{amount:g} {measure}".strip() for measure, amount in limits[0].items())
    log.info("Without --capacity, each vehicle carries what those of the latest day did: %s.", amounts)
    return limits[0]


def _latest_vehicles(known: Sequence[Territory]) -> list[Vehicle]:
    if not known:
        advice = "give a number or a table with --vehicles"
        raise InputError(f"the model does not know this depot's vehicles; {advice}")
    vehicles = sorted(known[0].vehicles, key=lambda vehicle: in_counting_order(vehicle.name))
    names = ", ".join(own.name for own in vehicles)
    log.info("Without --vehicles, those of the depot's latest day go out: %s.", names)
    return [
        Vehicle(own.name, _limits(own), own.start, own.end, own.driver, own.may_leave_later)
        for own in vehicles
    ]


def _equipped(
    vehicle: Vehicle, table: Table, roster: Roster, hours: pd.DataFrame, departure: Callable[[], float]
) -> Vehicle:
    """The vehicle with its capacity in the stops' measures, and its times by the depot's rows, `hours`."""
    capacity = roster.capacity_for(vehicle, table)
    has_demand = bool(table.amounts("demand"))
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
    start = first_given(start, hours["opens"].max())
    reload = first_given(hours["service"].max(), 0.0)
    vehicle = replace(vehicle, capacity=capacity, start=departure() if isnan(start) else start)
    return with_breaks_placed(replace(vehicle, reload_seconds=vehicle.reload_seconds or reload))


def _usual_departure(rows: pd.DataFrame) -> float:
    seconds = usual_start(rows[["opens", "closes"]].to_numpy())
    log.info("Shifts without a start begin at %s; see --departure.", as_clock(seconds)[:5])
    return seconds
