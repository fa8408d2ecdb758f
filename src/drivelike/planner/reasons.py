"""A few plain words for each stop on what speaks for its vehicle and for its place in the order.

They state what history shows. A plan weighs much more, so they are its best evidence, not its whole cause.
"""

from collections.abc import Container, Sequence
from typing import NamedTuple

import numpy as np

from drivelike.arrays import Bools, Floats, Ints
from drivelike.assignment.today import Today
from drivelike.problem.route import Route
from drivelike.sequencing.base import Proposal
from drivelike.sequencing.context.rounds import Matches, RoundsByDepot

LATEST = 15
"""How many of the days that tell anything are counted."""
_LONGEST_ROUTE = 1000
_SAME_DOOR_KM = 0.01


class _Tally(NamedTuple):
    """For each of several questions: on how many days the answer was yes, and on how many there was one."""

    yes: list[int]
    asked: list[int]

    @classmethod
    def of(cls, is_so: Bools, is_known: Bools) -> _Tally:
        """A row for each day, the latest first."""
        counted = is_known & (is_known.cumsum(axis=0) <= LATEST)
        return cls((is_so & counted).sum(axis=0).tolist(), counted.sum(axis=0).tolist())

    def mostly(self, question: int, whose: str = "") -> str:
        """Such as 'on 14 of 15 days'. Blank unless the answer was yes on most."""
        yes, asked = self.yes[question], self.asked[question]
        return f"on {yes} of {whose}{asked} day{'s' * (asked > 1)}" if 2 * yes > asked else ""


def place_reasons(route: Route, proposal: Proposal, rounds: RoundsByDepot | None) -> list[str]:
    """For each stop of the tour after the depot. There are none without the history's `rounds`."""
    if rounds is None:
        return []
    tour = proposal.tour
    names, km = [route.stops[stop] or "the depot" for stop in tour.tolist()], route.leg_km(tour).tolist()
    names[0] = "the start" if route.vehicle.start_place else names[0]
    is_matched = route.is_located and 1 < len(tour) <= _LONGEST_ROUTE
    matches = rounds.matches(route, tour[1:]) if is_matched else None
    habits = _habits(matches, names) if matches else [""] * len(tour)
    reasons = []
    for leg, (last, stop) in enumerate(zip(tour.tolist(), tour[1:].tolist(), strict=False)):
        zone, way = route.zones[stop], f"{km[leg]:.1f} km" if km[leg] >= 1 else f"{1000 * km[leg]:.0f} m"
        if not stop:
            reasons.append("to reload")
        elif route.pins[stop] == ("last" if leg else "first") and leg in (0, len(tour) - 2):
            reasons.append(f"pinned {route.pins[stop]}")
        elif stop in proposal.for_windows:
            reasons.append("moved to keep its window")
        elif route.rules and last and route.rules.partners[stop] == last:
            reasons.append(f"right after its pickup at {names[leg]}")
        elif km[leg] < _SAME_DOOR_KM:
            reasons.append(f"at the same place as {names[leg]}")
        else:
            in_zone = f", also in zone {zone}" if zone and zone == route.zones[last] else ""
            reasons.append(habits[leg] or f"{way} from {names[leg]}{in_zone}")
    return reasons


def _habits(matches: Matches, names: Sequence[str]) -> list[str]:
    """For each leg, how its ends were driven before: by this driver, if they have been here."""
    days, whose = np.argsort(-matches.routes), ""
    if matches.is_own.any() and not matches.is_own.all():
        days, whose = days[matches.is_own[days]], f"{matches.driver}'s " * bool(matches.driver)
    turns, (door, street) = matches.turns[days], matches.strengths[:, days] > 0.5
    adjacent = _Tally.of(np.diff(_ranks(turns, door)) == 1, door[:, :-1] & door[:, 1:])
    later, street_later = (
        _Tally.of(np.diff(turns) > 0, seen[:, :-1] & seen[:, 1:] & (np.diff(turns) != 0))
        for seen in (door, street)
    )

    def habit(leg: int) -> str:
        if often := adjacent.mostly(leg, whose):
            return f"after {names[leg]} {often}" if leg else f"first of today's stops {often}"
        if leg + 2 < len(names) and (often := adjacent.mostly(leg + 1, whose)):
            return f"before {names[leg + 2]} {often}"
        if leg and (often := later.mostly(leg, whose)):
            return f"later than {names[leg]} {often}"
        if leg and (often := street_later.mostly(leg, whose)):
            return f"nearby stops came in this order {often}"
        return ""

    return list(map(habit, range(len(names) - 1)))


def _ranks(turns: Floats, seen: Bools) -> Ints:
    """In each row, places in an order that skips the stops which today lacks."""
    keys = turns + np.arange(len(turns))[:, None] * (turns.max(initial=0) + 1)
    return np.searchsorted(np.unique(keys[seen]), keys)


def vehicle_reasons(today: Today, vehicle: int, stops: Ints, locks: Container[int]) -> list[str]:
    """For each of its stops. Blank where history knows none of the day's vehicles."""
    areas, known = today.areas, today.familiarity[:, stops]
    is_locked = [stop in locks for stop in stops.tolist()]
    if not known.any():
        return ["it must go on this vehicle" if locked else "" for locked in is_locked]
    by_driver = areas.habits.by_driver
    names = [(by_driver and own.driver) or own.name for own in today.vehicles]
    takers = [day.takers[stops - 1] for day in areas.seen]
    was_its = [same[own, vehicle] > 0 for same, own in zip(areas.namesakes, takers, strict=True)]
    nearness = np.array([day.nearness[stops - 1] for day in areas.seen])
    taken = _Tally.of(np.array(was_its), nearness > 0.5)

    def reason(step: int) -> str:
        if is_locked[step]:
            return "it must go on this vehicle"
        if often := taken.mostly(step):
            return f"with {names[vehicle]} {often}"
        if known[vehicle, step] < known[:, step].max():
            return f"usually with {names[known[:, step].argmax()]}, but the day works out better this way"
        day = int(nearness[:, step].argmax())
        if areas.namesakes[day][takers[day][step]].any():
            return f"in the area of {names[vehicle]}"
        missing = areas.seen[day].vehicles[takers[day][step]]
        return f"taken over from {(by_driver and missing.driver) or missing.name}"

    return [reason(step) if known[:, step].any() or is_locked[step] else "" for step in range(len(stops))]
