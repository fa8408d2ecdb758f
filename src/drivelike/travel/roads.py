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
from drivelike.problem.route import KM, SECONDS, CleanedDay, DrivenRoute, Route, Terminal, cleaned
from drivelike.problem.vehicles import ANYWHERE, Depot
from drivelike.settings import Settings
from drivelike.travel.matrix import PairTable, TravelMatrix
from drivelike.travel.pace import Pace

log = logging.getLogger(__name__)

type TravelKind = Literal["estimates", "a matrix", "a routing server"]


@dataclass(frozen=True, eq=False)
class Roads:
    """Times a day: by its own travel times, or else by `travel`. The pace estimates what both lack."""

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
        source, places = day.travel or self.travel, _with_terminals(day)
        try:
            seconds, km = source.legs(places, day.key) if source else Legs()
        except RouteError as fault:
            raise RouteError(f"route {day.key}: {fault}") from fault
        is_given = day.literal and day.travel is not None
        if not is_given:
            seconds = None if seconds is None else believed(seconds, places.coordinates, 180.0, long=7200.0)
            km = None if km is None else believed(km, places.coordinates, 1.0, long=200.0)
        factor = None
        if seconds is not None:
            factor = 1.0 if is_given else self._time_factor(source, pace)
        elif km is not None or day.literal:
            seconds = self._estimate(places.coordinates, km, pace)
        scale = factor or 1.0
        if seconds is not None and day.literal and not is_given:
            seconds = np.ceil(scale * seconds) / scale
        times = partial(self._by_crow, pace=pace) if seconds is None else seconds[:size, :size]
        road_km = None if km is None else km[:size, :size]
        timed = cleaned(known, times, road_km, self._service(day, pace), factor)
        if not (day.terminals or day.profiles):
            return timed
        legs = Legs() if seconds is None else Legs(scale * seconds, km)
        return replace(timed, route=self._with_vehicles_legs(timed, day, places, legs, pace))

    def _service(self, day: Day, pace: Pace) -> Floats:
        """The seconds at each job: its own, or else those of the settings or of history."""
        given = self.settings.roads.service_seconds
        usual = pace.service_at(day.jobs) if given is None else given
        service = np.where(np.isnan(day.jobs.service), usual, day.jobs.service)
        return service if day.literal else service + pace.parking_seconds

    def _time_factor(self, source: Travel | None, pace: Pace) -> float:
        """What this source's times are multiplied by."""
        learned = pace.time_factor if self.learned_with in (None, travel_kind(source)) else 1.0
        return self.settings.roads.time_factor or learned

    def _with_vehicles_legs(
        self, timed: CleanedDay, day: Day, places: Places, legs: Legs, pace: Pace
    ) -> Route:
        """The route with the legs to the vehicles' own starts and ends, and those of their profiles."""
        route, nodes = timed.route, timed.jobs + 1

        def terminals(legs: Legs) -> dict[str, Terminal]:
            return {
                str(place): self._terminal(place, legs, node, nodes, route.coordinates, pace)
                for node, place in enumerate(day.terminals, 1 + len(day.jobs))
            }

        def on_profile(name: str) -> Route:
            legs = day.profiles[name].legs(places, day.key)
            times, km = (None if own is None else own[np.ix_(nodes, nodes)] for own in legs)
            if times is None or not all(usable_legs(own).all() for own in (times, km) if own is not None):
                raise RouteError(f"the profile {name!r} needs the seconds between each two stops")
            return replace(route, seconds=times, road_km=km, time_factor=1.0, terminals=terminals(legs))

        return replace(
            route, terminals=terminals(legs), profiles={name: on_profile(name) for name in day.profiles}
        )

    def _terminal(
        self, place: Depot, legs: Legs, node: int, nodes: Ints, coordinates: Floats, pace: Pace
    ) -> Terminal:
        """The legs to and from a vehicle's own place. Tables seldom have those, so the rest are estimated."""
        if place.id == ANYWHERE.id:
            return Terminal(*np.full((2, 2, len(nodes)), [[NO_TIME], [0.0]]))
        metres = metres_apart(place.place, coordinates)
        estimates = np.array([self._by_crow(metres, pace), metres / 1000])
        ends = []
        for index in ((node, nodes), (nodes, node)):
            given = np.array([metres * np.nan if own is None else own[index] for own in legs])
            own = np.where(usable_legs(given), given, estimates)
            own[KM] = np.where(np.isnan(own[KM]), own[SECONDS] * (USUAL_KMH / 3600), own[KM])
            ends.append(own)
        if np.isnan(ends)[..., 1:].any():
            raise RouteError(f"{place.id} has neither coordinates nor travel times to every stop")
        return Terminal(*np.nan_to_num(ends))

    def _by_crow(self, metres: Floats, pace: Pace) -> Floats:
        speed = self.settings.fleet.speed_kmh
        return metres * (3.6 / speed) if speed else pace.seconds_for(metres)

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


def _with_terminals(day: Day) -> Places:
    """The day's places, and then those at which its vehicles start or end."""
    places = day.places
    if not (terminals := day.terminals):
        return places
    ids = np.append(places.ids, [own.id for own in terminals])
    return Places(ids, np.vstack((places.coordinates, *(own.place for own in terminals))))


def _given_seconds(day: CleanedDay, visits: Ints) -> Floats:
    """The drive to each job's first visit, as the matrix or the server has it."""
    route, walk = day.route, np.append(0, day.nodes_of(visits))
    legs = route.times[walk[:-1], walk[1:]] / (route.time_factor or 1.0)
    given = np.full(len(day.day.jobs), np.nan)
    given[day.jobs[walk[:0:-1]]] = legs[::-1]  # Backwards, so that a job's first visit has the last word.
    return given


def travel_kind(travel: Travel | None, routes: PastRoutes = ()) -> TravelKind:
    """Where travel times come from. Routes that are not in memory are the challenge's, each with a matrix."""
    if travel:
        return "a matrix" if isinstance(travel, PairTable | TravelMatrix) else "a routing server"
    have_matrices = any(not isinstance(own, PastRoute) or own.day.travel for own in routes)
    return "a matrix" if have_matrices else "estimates"


def check_travel(learned: TravelKind | None, now: TravelKind) -> None:
    """Warn if a model that learned from estimates meets measured times, or the other way round."""
    if learned and (learned == "estimates") != (now == "estimates"):
        log.warning("The model learned from travel times by %s, and these are by %s.", learned, now)
