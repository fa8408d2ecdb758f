"""Giving a day its travel and service times, from the best source that there is."""

import logging
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from drivelike.arrays import Floats, Ints, Matrix
from drivelike.errors import RouteError
from drivelike.geography import metres_apart, metres_between, on_earth
from drivelike.problem.day import USUAL_KMH, Day, Legs, Places, Travel
from drivelike.problem.history import PastRoute, PastRoutes
from drivelike.problem.legs import NO_TIME, believed, usable_legs
from drivelike.problem.route import CleanedDay, DrivenRoute, Route, Terminal, cleaned
from drivelike.problem.vehicles import ANYWHERE, Depot
from drivelike.settings import Settings
from drivelike.travel.matrix import PairTable, TravelMatrix
from drivelike.travel.pace import Pace

log = logging.getLogger(__name__)

type TravelKind = Literal["estimates", "a matrix", "a routing server"]


@dataclass(frozen=True, eq=False)
class Roads:
    """A day's own times come first, then those of `travel`. The pace estimates what both lack."""

    settings: Settings
    pace: Pace | None = None
    travel: Travel | None = None
    learned_with: TravelKind | None = None
    """The pace's correction holds for this kind of times alone."""

    def timed(self, day: Day, depot: str | None = None) -> CleanedDay:
        """The day with its matrices. `depot` is the model's name for its depot, where that differs.

        Raises:
            RouteError: If a routing server has none of its stops.
        """
        known = day if depot is None else replace(day, depot=day.depot._replace(name=depot))
        pace, size = (self.pace or Pace()).at(known.depot.name), 1 + len(day.jobs)
        source, places, terminals = day.travel or self.travel, day.places, day.terminals
        if terminals:
            ids, homes = [own.id for own in terminals], [own.place for own in terminals]
            places = Places(np.append(places.ids, ids), np.vstack((places.coordinates, *homes)))
        try:
            seconds, km = source.legs(places, day.key) if source else Legs()
        except RouteError as fault:
            raise RouteError(f"route {day.key}: {fault}") from fault
        roads, is_given = self.settings.roads, day.literal and day.travel is not None
        if not is_given:
            seconds = None if seconds is None else believed(seconds, places.coordinates, 180.0, long=7200.0)
            km = None if km is None else believed(km, places.coordinates, 1.0, long=200.0)
        usual = pace.service_at(day.jobs) if roads.service_seconds is None else roads.service_seconds
        service = np.where(np.isnan(day.jobs.service), usual, day.jobs.service)
        service += 0.0 if day.literal else pace.parking_seconds
        learned = pace.time_factor if self.learned_with in (None, travel_kind(source)) else 1.0
        factor = None if seconds is None else 1.0 if is_given else roads.time_factor or learned
        if seconds is None and (km is not None or day.literal):
            seconds = self._estimate(places.coordinates, km, pace)
        if seconds is not None and day.literal and not is_given:
            seconds = np.ceil((factor or 1.0) * seconds) / (factor or 1.0)
        times = partial(self._by_crow, pace=pace) if seconds is None else seconds[:size, :size]
        timed = cleaned(known, times, None if km is None else km[:size, :size], service, factor)
        if not (terminals or day.profiles):
            return timed
        route, nodes = timed.route, timed.jobs + 1

        def ends(legs: Legs) -> dict[str, Terminal]:
            return {
                str(place): self._terminal(place, legs, node, nodes, route.coordinates, pace)
                for node, place in enumerate(terminals, size)
            }

        def on_profile(name: str) -> Route:
            legs = day.profiles[name].legs(places, day.key)
            times, km = (None if own is None else own[np.ix_(nodes, nodes)] for own in legs)
            if times is None or not all(usable_legs(own).all() for own in (times, km) if own is not None):
                raise RouteError(f"the profile {name!r} needs the seconds between each two stops")
            return replace(route, seconds=times, road_km=km, time_factor=1.0, terminals=ends(legs))

        own, profiles = (
            ends(Legs() if seconds is None else Legs((factor or 1.0) * seconds, km)),
            {name: on_profile(name) for name in day.profiles},
        )
        return replace(timed, route=replace(route, terminals=own, profiles=profiles))

    def _terminal(
        self, place: Depot, legs: Legs, node: int, nodes: Ints, coordinates: Floats, pace: Pace
    ) -> Terminal:
        """Tables of travel times seldom know a driver's home, so the legs that they lack are estimated."""
        if place.id == ANYWHERE.id:
            return Terminal(*np.full((2, 2, len(nodes)), [[NO_TIME], [0.0]]))
        metres = metres_apart(place.place, coordinates)
        estimates = np.array([self._by_crow(metres, pace), metres / 1000])
        ends = []
        for index in ((node, nodes), (nodes, node)):
            given = np.array([metres * np.nan if own is None else own[index] for own in legs])
            own = np.where(usable_legs(given), given, estimates)
            own[1] = np.where(np.isnan(own[1]), own[0] * (USUAL_KMH / 3600), own[1])
            ends.append(own)
        if np.isnan(ends)[..., 1:].any():
            raise RouteError(f"{place.id} has neither coordinates nor travel times to every stop")
        return Terminal(*np.nan_to_num(ends))

    def _by_crow(self, metres: Floats, pace: Pace) -> Floats:
        return (
            metres * (3.6 / speed) if (speed := self.settings.fleet.speed_kmh) else pace.seconds_for(metres)
        )

    def driven(self, past: PastRoute) -> tuple[DrivenRoute, PastRoute]:
        """A past route as arrays, and as given; both without the stops that nothing can be learned from.

        Raises:
            RouteError: If the route as a whole is unusable.
        """
        located = on_earth(past.day.jobs.coordinates)
        visited = np.bincount(past.visits, minlength=len(located)) > 0
        past = past.select(visited & (located | ~located.any()))
        day = self.timed(past.day)
        if day.faults or len(day.jobs) < 2:
            raise RouteError(f"route {past.key}: {(*day.faults, 'it has no drop-offs')[0]}")
        usable = np.bincount(day.jobs[1:], minlength=len(past.day.jobs)) > 0
        if day.route.time_factor and past.is_stamped:
            past = replace(past, given_seconds=_given_seconds(day, past.visits))
        return DrivenRoute(day.route, np.argsort(day.jobs), past.rating), past.select(usable)

    def _estimate(self, coordinates: Floats, km: Matrix | None, pace: Pace) -> Matrix:
        metres, speed = metres_between(coordinates), self.settings.fleet.speed_kmh
        if km is None:
            return self._by_crow(metres, pace)
        if speed or not (both := (km > 0) & (metres > 0)).any():
            return km * (3600 / (speed or USUAL_KMH))
        # The pace is as the crow flies, so the roads' usual detour is taken off again.
        return pace.seconds_for(km * np.median(metres[both] / km[both]))


def _given_seconds(day: CleanedDay, visits: Ints) -> Floats:
    route, walk = day.route, np.append(0, day.nodes_of(visits))
    legs = route.times[walk[:-1], walk[1:]] / (route.time_factor or 1.0)
    given = np.full(len(day.day.jobs), np.nan)
    given[day.jobs[walk[:0:-1]]] = legs[::-1]  # Backwards, so that a job's first visit has the last word.
    return given


def travel_kind(travel: Travel | None, routes: PastRoutes = ()) -> TravelKind:
    """Routes that are not in memory are the challenge's, each with a matrix of its own."""
    if travel:
        return "a matrix" if isinstance(travel, PairTable | TravelMatrix) else "a routing server"
    return (
        "a matrix" if any(not isinstance(own, PastRoute) or own.day.travel for own in routes) else "estimates"
    )


def check_travel(learned: TravelKind | None, now: TravelKind) -> None:
    if learned and (learned == "estimates") != (now == "estimates"):
        log.warning("The model learned from travel times by %s, and these are by %s.", learned, now)
