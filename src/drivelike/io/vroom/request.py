"""Decoding a problem, and refusing one that makes no sense."""

import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import msgspec
import numpy as np

from drivelike.arrays import Ints
from drivelike.errors import InputError, TooLargeError
from drivelike.geography import on_earth
from drivelike.io.vroom.schema import (
    Amounts,
    Costs,
    Job,
    Location,
    Problem,
    Shipment,
    Task,
    TaskType,
    TimeWindow,
    Vehicle,
)

CAR_PROFILES = ("car", "driving-car", "driving", "auto")
"""As VROOM, openrouteservice, OSRM and Valhalla say it."""
_DECODER = msgspec.json.Decoder(Problem)
_MOST_MEASURES = 50
_LARGEST_TOTAL = 2**53
"""Loads are floats, which count exactly up to here."""


class Place(NamedTuple):
    location: Location | None
    location_index: int | None

    def __bool__(self) -> bool:
        return self != (None, None)


class Visit(NamedTuple):
    """A job or one end of a shipment, with what it takes off the vehicle and puts on."""

    type: TaskType
    task: Task
    order: Job | Shipment
    delivery: Amounts
    pickup: Amounts

    def __str__(self) -> str:
        return f"{self.type} {self.task.id}"

    @property
    def place(self) -> Place:
        return Place(self.task.location, self.task.location_index)


class Profile(NamedTuple):
    """`Matrices` as arrays."""

    durations: Ints
    distances: Ints | None = None
    costs: Ints | None = None


def ends_of(vehicle: Vehicle) -> tuple[Place, Place]:
    return Place(vehicle.start, vehicle.start_index), Place(vehicle.end, vehicle.end_index)


@dataclass(frozen=True, eq=False)
class Request:
    """A problem, and what follows from it."""

    problem: Problem

    @cached_property
    def nothing(self) -> Amounts:
        """What a missing amount or capacity means."""
        return (0,) * len(self.problem.vehicles[0].capacity or ())

    @cached_property
    def visits(self) -> list[Visit]:
        """The jobs, and then each shipment's pickup and delivery."""
        no = self.nothing
        found = [
            Visit("job", job, job, job.delivery or job.amount or no, job.pickup or no)
            for job in self.problem.jobs
        ]
        for own in self.problem.shipments:
            found.append(Visit("pickup", own.pickup, own, no, own.amount or no))
            found.append(Visit("delivery", own.delivery, own, own.amount or no, no))
        return found

    @cached_property
    def profiles(self) -> dict[str, Profile]:
        """Of its vehicles, by name. Empty if it has no matrices."""
        problem, found = self.problem, {}
        for name in dict.fromkeys(own.profile for own in problem.vehicles):
            if given := problem.matrices.get(name) or (name in CAR_PROFILES and problem.matrices.get("car")):
                keys = (f"matrices.{name}.{kind}" for kind in Profile._fields)
                found[name] = Profile(*map(_square, keys, msgspec.structs.astuple(given), strict=True))  # type: ignore[arg-type]
            elif problem.matrices:
                raise InputError(f"'matrices' lacks the profile {name!r}")
            elif (durations := _square("matrix", problem.matrix)) is not None:
                found[name] = Profile(durations)
        return found

    @cached_property
    def has_distances(self) -> bool:
        """Whether its answer states them."""
        if self.profiles:
            return all(own.distances is not None for own in self.profiles.values())
        return self.problem.options.g or any(map(_counts_distance, self.problem.vehicles))

    def places(self) -> Iterator[tuple[str, str, Place]]:
        """Every place, after whose it is and its key."""
        for vehicle in self.problem.vehicles:
            for key, place in zip(("start", "end"), ends_of(vehicle), strict=True):
                if place:
                    yield f"vehicle {vehicle.id}", key, place
        for visit in self.visits:
            yield str(visit), "location", visit.place


def read_request(text: bytes, max_places: int, max_vehicles: int, profile: str | None = None) -> Request:
    """Decode and check a problem. `profile` is what our own travel times are for, if that is no car.

    Raises:
        TooLargeError: If it has more tasks or vehicles than the limits.
        InputError: If it makes no sense, or has a key that is not supported.
    """
    try:
        problem = _DECODER.decode(text.removeprefix(BOM_UTF8))
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        message = re.sub(r"Object contains unknown field (`.*?`)", r"the key \1 is not supported", str(error))
        raise InputError(message[:500]) from error
    tasks = len(problem.jobs) + 2 * len(problem.shipments)
    for count, what, limit in (
        (tasks, "tasks", max_places),
        (len(problem.vehicles), "vehicles", max_vehicles),
    ):
        if count > limit:
            raise TooLargeError(f"too many {what}: {count:,}, and the limit is {limit:,}")
    if not tasks:
        raise InputError("a problem needs 'jobs' or 'shipments'")
    if problem.options.c:
        raise InputError("the key 'options.c', which checks given routes, is not supported")
    if problem.matrices and problem.matrix is not None:
        raise InputError("give 'matrices' or the older 'matrix', not both")
    request = Request(problem)
    _check_once(f"vehicle {own.id}" for own in problem.vehicles)
    _check_once(map(str, request.visits))
    _check_amounts(request)
    _check_places(request)
    for visit in request.visits:
        _check_windows(str(visit), visit.task.time_windows)
    for vehicle in problem.vehicles:
        _check_vehicle(vehicle, request.profiles.get(vehicle.profile), profile)
    return request


def _square(key: str, rows: list[list[int]] | None) -> Ints | None:
    if rows is not None and {len(rows)} != set(map(len, rows)):
        raise InputError(f"{key!r} needs as many numbers in each row as it has rows")
    return None if rows is None else np.array(rows, np.int64)


def _counts_distance(vehicle: Vehicle) -> bool:
    return vehicle.max_distance is not None or vehicle.costs.per_km > 0


def _check_once(names: Iterable[str]) -> None:
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"duplicate id: {twice[0]} comes twice")


def _check_windows(whose: str, windows: Iterable[TimeWindow]) -> None:
    if any(opens > closes for opens, closes in windows):
        raise InputError(f"{whose} has a time window that ends before it starts")


def _check_amounts(request: Request) -> None:
    size = len(request.nothing)
    if size > _MOST_MEASURES:
        raise InputError(f"a 'capacity' may have up to {_MOST_MEASURES} numbers")
    for job in request.problem.jobs:
        if job.amount is not None and (job.delivery is not None or job.pickup is not None):
            raise InputError(f"job {job.id}: give 'delivery' and 'pickup', or the older 'amount', not both")
    given = [(f"vehicle {own.id}", own.capacity or request.nothing) for own in request.problem.vehicles]
    loads = [(str(own), amounts) for own in request.visits for amounts in (own.delivery, own.pickup)]
    for whose, amounts in (*given, *loads):
        if len(amounts) != size:
            first = f"the first vehicle's 'capacity' has {size}"
            raise InputError(f"{whose} has an amount of {len(amounts)} numbers, and {first}")
    if sum(sum(amounts) for _, amounts in loads) > _LARGEST_TOTAL:
        raise InputError(f"the amounts add up to more than {_LARGEST_TOTAL:,}; use a larger unit")


def _check_places(request: Request) -> None:
    squares = [square for own in request.profiles.values() for square in own if square is not None]
    size, places = min(map(len, squares), default=0), list(request.places())
    is_located = on_earth(np.array([place.location or (0, 0) for *_, place in places], float)[:, ::-1])
    for (whose, key, (_, index)), has_coordinates in zip(places, is_located, strict=True):
        if squares and (index is None or index >= size):
            raise InputError(f"{whose} needs a '{key}_index' below {size}, the size of the matrices")
        if not squares and index is not None:
            raise InputError(f"{whose} has a '{key}_index', but the problem has no 'matrices'")
        if not has_coordinates and (request.problem.options.g or not squares):
            why = ", for the geometry that 'options.g' asks for" if squares else ""
            raise InputError(f"{whose} needs a '{key}' on Earth, as [longitude, latitude]{why}")


def _check_vehicle(vehicle: Vehicle, matrices: Profile | None, profile: str | None) -> None:
    whose = f"vehicle {vehicle.id}"
    if not any(ends_of(vehicle)):
        raise InputError(f"{whose} needs a 'start' or an 'end'")
    _check_once(f"break {own.id} of {whose}" for own in vehicle.breaks)
    _check_windows(
        whose, (vehicle.time_window, *(own for rest in vehicle.breaks for own in rest.time_windows))
    )
    if matrices is None:
        if vehicle.profile not in (*CAR_PROFILES, profile):
            remedy = "send 'matrices' for it, or name it in the setting roads.profile"
            raise InputError(
                f"{whose}: there are no travel times for the 'profile' {vehicle.profile!r}; {remedy}"
            )
    elif _counts_distance(vehicle) and matrices.distances is None:
        raise InputError(f"{whose}: 'max_distance' and 'per_km' need 'distances' in its profile's matrices")
    elif matrices.costs is not None and vehicle.costs != Costs(vehicle.costs.fixed):
        raise InputError(f"{whose}: 'per_hour' and 'per_km' do not go with 'costs' in its profile's matrices")
