"""A request as a day, in the names that history has for its depot, its stops and its drivers."""

import datetime
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from math import floor, inf, isnan, nan
from typing import NamedTuple

import numpy as np

from drivelike.arrays import Floats, Ints
from drivelike.errors import InputError
from drivelike.geography import on_earth
from drivelike.io.vroom import schema
from drivelike.io.vroom.request import Place, Profile, Request, Visit, ends_of
from drivelike.problem.clock import time_zone
from drivelike.problem.day import DAY, Day
from drivelike.problem.directory import Directory, KnownStop
from drivelike.problem.history import name_key, same_place
from drivelike.problem.jobs import Job, Window, merged
from drivelike.problem.legs import MAX_LEG_SECONDS, NO_TIME
from drivelike.problem.vehicles import ANYWHERE, Break, Costs, Depot, Vehicle
from drivelike.settings import literal_values
from drivelike.travel.matrix import TravelMatrix

_FAR_FROM_ZERO, _FIRST_STAMP = 10**6, 10**8
"""Seconds. Times from the first on count from some earlier day, and from the second on from 1970."""
_HEAD_START = 6 * 3600
"""A vehicle without a start of its own may leave at midnight, or this long before any window closes."""
_NEXT_TO_NOTHING = 1e-9
"""For a limit of 0, which a day takes for a mistake."""
_LONGEST_LEG = MAX_LEG_SECONDS - 1


class Calendar(NamedTuple):
    """Where the day lies on the request's clock."""

    midnight: int = 0
    date: datetime.date | None = None
    earliest: float = 0.0
    """On the day's clock: when a vehicle without a start of its own may leave."""

    def window(self, window: Sequence[float]) -> Window:
        opens = window[0] or -inf
        closes = window[1] if window[1] < schema.LAST_SECOND else inf
        return opens - self.midnight, closes - self.midnight


@dataclass(frozen=True, eq=False)
class Posed:
    """A request and its day. The day's jobs follow the request's `visits`, and its vehicles the request's."""

    request: Request
    day: Day


def pose(request: Request, directory: Directory, timezone: str | None, date: datetime.date | None) -> Posed:
    """Turn a request into a day. `date` is for one without Unix stamps.

    Raises:
        InputError: If a shift cannot hold its breaks, or `steps` name no task.
    """
    visits, vehicles = request.visits, request.problem.vehicles
    coordinates = _coordinates([visit.place for visit in visits])
    known = directory.stops([visit.task.description for visit in visits], coordinates)
    for job, stop in enumerate(known):
        if stop and isnan(coordinates[job, 0]):
            coordinates[job] = stop.lat, stop.lng
    home, depot = _depot(request, directory, known)
    calendar = _calendar(request, depot.lng, timezone)
    names = _distinct([own.description for own in vehicles], [f"#{own.id}" for own in vehicles])
    terminals = {
        place: Depot.at(_coordinates([place])[0], "", f"{name} {end}")
        for vehicle, name in reversed(list(zip(vehicles, names, strict=True)))
        for end, place in zip(("start", "end"), ends_of(vehicle), strict=True)
        if place and place != home
    }
    ids = _distinct(
        [stop.id if stop else own.task.description for stop, own in zip(known, visits, strict=True)],
        [f"#{visit}" for visit in visits],
        taken=[depot.id, ANYWHERE.id, *(own.id for own in terminals.values())],
    )
    jobs = [_job(*own, calendar) for own in zip(visits, ids, coordinates.tolist(), strict=True)]
    fleet = []
    for vehicle, name, suggested in zip(vehicles, names, _suggested(request, ids), strict=True):
        start, end = ends_of(vehicle)
        fleet.append(
            replace(
                _vehicle(vehicle, name, request, calendar),
                driver=vehicle.description if directory.has_driver(vehicle.description) else "",
                start_place=terminals.get(start) if start else ANYWHERE,
                end_place=terminals.get(end),
                returns=bool(end),
                suggested=suggested,
            )
        )
    places = {depot.id: home} | {own.id: place for place, own in terminals.items()}
    places |= {stop: visit.place for stop, visit in zip(ids, visits, strict=True)}
    profiles = _profiles(request, places)
    travel, date = profiles.pop("", None), calendar.date or date
    day = Day(depot, jobs, fleet, date, travel, literal=True, use_all=False, profiles=profiles)
    return Posed(request, day)


def _coordinates(places: Sequence[Place]) -> Floats:
    coordinates = np.array([place.location or (nan, nan) for place in places], float)[:, ::-1]
    return np.where(on_earth(coordinates)[:, None], coordinates, nan)


def _distinct(wanted: Sequence[str], spares: Sequence[str], taken: Iterable[str] = ()) -> list[str]:
    """The wanted names, with a spare one added to each that is blank or not the first of its kind."""
    names, seen = [], {"", *map(name_key, taken)}
    for name, spare in zip(wanted, spares, strict=True):
        while name_key(name) in seen:
            name = f"{name} {spare}".lstrip()
        names.append(name)
        seen.add(name_key(name))
    return names


def _depot(request: Request, directory: Directory, known: Sequence[KnownStop | None]) -> tuple[Place, Depot]:
    """The day's depot: a vehicle's end at which history has a depot, or else the most common one."""
    ends = Counter(place for own in request.problem.vehicles for place in ends_of(own) if place)
    places = [place for place, _ in ends.most_common()]
    own = [Depot(lat, lng) for lat, lng in _coordinates(places).tolist()]
    usual = [depot for depot, _ in Counter(stop.depot for stop in known if stop).most_common(1)]
    candidates = [depot for depot in (*usual, *directory.depots) if not isnan(depot.lat)]
    for place, here in zip(places, own, strict=True):
        for depot in () if isnan(here.lat) else candidates:
            if same_place(here, depot):
                return place, here._replace(name=depot.name, id=depot.id)
    if usual and isnan(own[0].lat):
        return places[0], usual[0]._replace(id=own[0].id)
    return places[0], own[0]._replace(name=usual[0].name if usual else "")


def _calendar(request: Request, longitude: float, timezone: str | None) -> Calendar:
    """Find the day on the request's clock.

    Unix stamps give the date on which the first shift starts, by the depot's own clock.
    Without a time zone that is the sun's, which is within a few hours of any wall clock.
    """
    shifts = [own.time_window for own in request.problem.vehicles]
    windows = [window for visit in request.visits for window in visit.task.time_windows]
    windows += [
        own for vehicle in request.problem.vehicles for rest in vehicle.breaks for own in rest.time_windows
    ]
    first = min(
        [opens for opens, _ in shifts if opens] or [opens for opens, _ in windows if opens], default=0
    )
    due = min(closes for _, closes in (*shifts, *windows))
    if min(first, due) < _FAR_FROM_ZERO:
        return Calendar()
    solar = datetime.timezone(datetime.timedelta(hours=0 if isnan(longitude) else round(longitude / 15)))
    wall = datetime.datetime.fromtimestamp(first, time_zone(timezone) if timezone else solar)
    midnight = first - (first + int((wall.utcoffset() or datetime.timedelta()).total_seconds())) % DAY
    date = wall.date() if first >= _FIRST_STAMP else None
    return Calendar(midnight, date, max(min(due - midnight - _HEAD_START, 0), -midnight))


def _measures(amounts: Sequence[int]) -> dict[str, float]:
    """Amounts by name. As in a table, a lone measure has none."""
    if len(amounts) == 1:
        return {"": float(amounts[0])}
    return {f"amount_{number}": float(own) for number, own in enumerate(amounts, 1)}


def _job(visit: Visit, name: str, place: list[float], calendar: Calendar) -> Job:
    task, order = visit.task, visit.order
    is_pickup = visit.type == "pickup" or (any(visit.pickup) and not any(visit.delivery))
    return Job(
        name,
        lat=place[0],
        lng=place[1],
        demand=_measures(visit.pickup if is_pickup else visit.delivery),
        window=list(map(calendar.window, task.time_windows)),
        service=task.service,
        setup=task.setup,
        collects=_measures(() if is_pickup else visit.pickup),
        skills=list(map(str, order.skills or ())),
        priority=order.priority or 0,
        pickup=is_pickup,
        shipment=str(order.pickup.id) if isinstance(order, schema.Shipment) else "",
    )


def _vehicle(vehicle: schema.Vehicle, name: str, request: Request, calendar: Calendar) -> Vehicle:
    def limit(most: int | None, unit: int = 1) -> float:
        return inf if most is None else most / unit or _NEXT_TO_NOTHING

    start, end = calendar.window(vehicle.time_window)
    start = calendar.earliest if start == -inf else start
    return Vehicle(
        name,
        _measures(vehicle.capacity or request.nothing),
        start,
        end,
        skills=list(map(str, vehicle.skills or ())),
        breaks=_breaks(vehicle, start, end, calendar),
        max_stops=limit(vehicle.max_tasks),
        max_km=limit(vehicle.max_distance, 1000),
        max_drive_hours=limit(vehicle.max_travel_time, 3600),
        profile=_profile_key(request, vehicle.profile),
        speed_factor=100 / floor(100 / vehicle.speed_factor + 0.5),  # VROOM rounds it so.
        costs=_costs(vehicle, request.profiles.get(vehicle.profile)),
    )


def _breaks(vehicle: schema.Vehicle, start: float, end: float, calendar: Calendar) -> list[Break]:
    """VROOM takes every break, in turn and within the shift. So each window leaves room for the others."""
    end = min(end, schema.LAST_SECOND - calendar.midnight)
    choices = [merged(map(calendar.window, own.time_windows)) for own in vehicle.breaks]
    for rest, own in zip(vehicle.breaks, choices, strict=True):
        own[:] = [(max(opens, start), closes) for opens, closes in own if closes >= start]
        start = own[0][0] + rest.service if own else inf
    for rest, own in zip(reversed(vehicle.breaks), reversed(choices), strict=True):
        end -= rest.service
        own[:] = [(opens, min(closes, end)) for opens, closes in own if opens <= end]
        if not own:
            raise InputError(
                f"vehicle {vehicle.id}: its 'breaks' do not fit, in turn, into its 'time_window'"
            )
        end = own[-1][1]
    return [Break(rest.service, own) for rest, own in zip(vehicle.breaks, choices, strict=True)]


def _suggested(request: Request, ids: Sequence[str]) -> list[list[str]]:
    """The tasks in each vehicle's `steps`. Its breaks are placed anew."""
    left, routes = dict(zip(map(str, request.visits), ids, strict=True)), []
    for vehicle in request.problem.vehicles:
        tasks = [
            f"{own.type} {own.id}" for own in vehicle.steps if own.type in literal_values(schema.TaskType)
        ]
        try:
            routes.append(list(map(left.pop, tasks)))
        except KeyError as error:
            fault = f"its 'steps' name {error.args[0]}, which is no task or has been named before"
            raise InputError(f"vehicle {vehicle.id}: {fault}") from error
    return routes


def _costs(vehicle: schema.Vehicle, profile: Profile | None) -> Costs:
    if profile is None or profile.costs is None:
        return Costs(vehicle.costs.fixed, vehicle.costs.per_hour, vehicle.costs.per_km)
    return Costs(vehicle.costs.fixed, 3600 * _cost_unit(profile.costs), profile=f"costs of {vehicle.profile}")


def _cost_unit(costs: Ints) -> float:
    """A matrix of costs goes in as seconds, of which too many would mean no road."""
    return max(float(costs.max()) / _LONGEST_LEG, 1.0)


def _profiles(request: Request, places: dict[str, Place]) -> dict[str, TravelMatrix]:
    """Each profile's legs by `_profile_key`, and its costs if it has any."""
    if not request.profiles:
        return {}
    indices = np.array([place.location_index for place in places.values()])
    among, is_apart, found = np.ix_(indices, indices), indices[:, None] != indices, {}
    for name, (durations, distances, costs) in request.profiles.items():
        seconds = durations[among].clip(NO_TIME, _LONGEST_LEG) * is_apart
        km = None if distances is None else distances[among] * is_apart / 1000
        found[_profile_key(request, name)] = TravelMatrix(list(places), seconds, km)
        if costs is not None:
            found[f"costs of {name}"] = TravelMatrix(
                list(places), costs[among] * is_apart / _cost_unit(costs)
            )
    return found


def _profile_key(request: Request, name: str) -> str:
    """The day's name for a profile: blank for the first vehicle's, which gives its own travel times."""
    is_other = bool(request.profiles) and name != request.problem.vehicles[0].profile
    return f"legs of {name}" if is_other else ""
