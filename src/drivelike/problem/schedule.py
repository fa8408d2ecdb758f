"""The one function that times a route and says whether it is feasible."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import Literal, NamedTuple

import numpy as np

from drivelike.arrays import Floats, Ints
from drivelike.problem.day import ROUNDING
from drivelike.problem.route import Route
from drivelike.problem.vehicles import Break, Vehicle

type Rule = Literal["stops", "hours", "km", "driving", "trips", "shipment", "break"]


class Rest(NamedTuple):
    """A break, as it is taken."""

    step: int
    """It lies on the way from this stop of the tour to the next."""
    start: float
    seconds: float


@dataclass(frozen=True, eq=False)
class Schedule:
    """A timed tour. Its arrays follow the tour from its start, in seconds on the day's clock."""

    departure: float
    arrivals: Floats
    """When the vehicle gets there, after any break and before any wait."""
    waits: Floats
    """From then until a window opens."""
    lateness: Floats
    """From the last window's end until then; 0 when on time."""
    back: float
    drive_seconds: float
    """With the way home, and without waits and stops."""
    overtime: float
    """From the end of the shift until it is back; 0 when on time."""
    overloaded: bool
    legs: Floats
    """The driving from each stop to the next."""
    rests: tuple[Rest, ...] = ()
    broken: tuple[Rule, ...] = ()
    """Its other rules that the tour does not keep."""

    @property
    def late_stops(self) -> int:
        return int(np.count_nonzero(self.lateness))

    @property
    def feasible(self) -> bool:
        return not (self.late_stops or self.overtime or self.overloaded or self.broken)


def schedule(route: Route, tour: Ints, vehicle: Vehicle | None = None) -> Schedule:
    """Time a tour over some or all of the stops, on `vehicle` or else on the route's own.

    It starts with node 0, and passes that again for each reload.
    """
    vehicle = vehicle or route.vehicle
    legs, departure = route.leg_seconds(tour, vehicle), vehicle.start
    if route.waits and vehicle.may_leave_later and len(tour) > 1:
        departure = max(departure, route.windows[tour[1], 0] - legs[0])
    timing = _leaving_at(departure, route, tour, vehicle, legs)
    if (excess := timing.back - timing.departure - 3600 * vehicle.max_hours) > 0 and vehicle.may_leave_later:
        later = _leaving_at(timing.departure + excess, route, tour, vehicle, legs)  # It may then wait less.
        timing = later if later.back <= timing.back + 1e-3 and later.feasible else timing
    overloaded = not fits(loads_aboard(route, tour).max(axis=0), vehicle.limits(route.measures))
    if not (route.rules or vehicle.has_rules):
        return replace(timing, overloaded=True) if overloaded else timing
    limits: dict[Rule, bool] = {
        "stops": int(np.count_nonzero(tour)) > vehicle.max_stops,
        "hours": round(timing.back - timing.departure - 3600 * vehicle.max_hours, 3) > 0,
        "km": vehicle.max_km < inf and not fits(float(route.leg_km(tour, vehicle).sum()), vehicle.max_km),
        "driving": round(timing.drive_seconds - 3600 * vehicle.max_drive_hours, 3) > 0,
        "trips": int(np.count_nonzero(tour == 0)) > vehicle.trips,
        "shipment": not _keeps_shipments(route, tour),
    }
    broken = (rule for rule, is_broken in limits.items() if is_broken)
    return replace(timing, overloaded=overloaded, broken=(*timing.broken, *broken))


def loads_aboard(route: Route, tour: Ints) -> Floats:
    """The load on leaving each stop of the tour, in each measure. A reload takes the pickups off."""
    demands = from_depot = route.demands[tour]
    if not demands.size:
        return demands
    changes = -demands
    if rules := route.rules:
        is_pickup = rules.pickups[tour, None]
        changes, from_depot = np.where(is_pickup, demands, changes), demands * ~is_pickup
        from_depot[rules.partners[tour] > 0] = 0.0
        changes += rules.collected[tour] if rules.collected.size else 0.0
    starts = np.flatnonzero(tour == 0).tolist()
    for start, end in zip(starts, [*starts[1:], len(tour)], strict=True):
        changes[start:end] = from_depot[start:end].sum(axis=0) + changes[start:end].cumsum(axis=0)
    return changes


def fits(load: Floats | float, limits: Floats | float) -> bool:
    return bool(np.all(load <= limits * (1 + ROUNDING)))


def _keeps_shipments(route: Route, tour: Ints) -> bool:
    """Whether each has both of its stops on one trip, the pickup first."""
    if not route.rules or not len(ends := np.flatnonzero(partners := route.rules.partners[tour])):
        return True
    steps, trips = np.zeros(len(route.stops), np.int64), np.cumsum(tour == 0)
    steps[tour[ends]] = ends
    others = steps[partners[ends]]
    in_order = (others > ends) == route.rules.pickups[tour[ends]]
    return bool(((others > 0) & in_order & (trips[others] == trips[ends])).all())


def _leaving_at(departure: float, route: Route, tour: Ints, vehicle: Vehicle, legs: Floats) -> Schedule:
    windows = route.windows[tour]
    service = route.service[tour]
    reloads = 1 + np.flatnonzero(tour[1:] == 0)
    windows[reloads], service[reloads] = route.depot_hours, vehicle.reload_seconds
    if route.rules:
        service[1:] -= route.rules.setups[tour[1:]] * (legs[:-1] == 0)
    opens, closes = windows.T
    rests: tuple[Rest, ...] = ()
    is_missed = False
    if vehicle.breaks or (route.rules and route.rules.closures.size):
        over, departure = breaks_before(vehicle, departure)
        breaks = vehicle.breaks[over:]
        before_opening = np.stack((np.full(len(tour), -inf), opens), axis=-1)[:, None]
        closed = np.concatenate((before_opening, route.stop_rules.closures[tour]), axis=1)
        best = _with_breaks(
            departure, legs, service, closes, closed if route.waits else closed[:, :0], breaks
        )
        arrivals, waits = np.array([(departure, 0.0), *best.calls]).T
        waits, rests, is_missed = waits[:-1].round(3), best.rests, best.missed > 0
    else:
        arrivals = departure + np.append(0.0, np.cumsum(legs + service))
        waits = np.zeros(len(tour))
        if route.waits:
            waited = np.maximum.accumulate(np.maximum(opens - arrivals[:-1], 0.0))
            arrivals[1:] += waited
            waits[1:] = np.diff(waited).round(3)
    back = float(arrivals[-1])
    return Schedule(
        float(departure),
        arrivals[:-1],
        waits,
        lateness=np.maximum(arrivals[:-1] - closes, 0.0).round(3),
        back=back,
        drive_seconds=float(legs.sum()),
        overtime=round(max(back - vehicle.end, 0.0), 3) if len(tour) > 1 else 0.0,
        overloaded=False,
        legs=legs,
        rests=rests,
        broken=("break",) if is_missed else (),
    )


def breaks_before(vehicle: Vehicle, departure: float) -> tuple[int, float]:
    """How many of its breaks are over by the departure; and that, brought forward if it would miss one."""
    free = vehicle.start
    for taken, rest in enumerate(vehicle.breaks):
        opens, closes = rest.window_from(free)
        if closes >= vehicle.start and (free := max(free, opens) + rest.seconds) > departure:
            return taken, min(departure, closes)
    return len(vehicle.breaks), departure


class _Progress(NamedTuple):
    """One way to have got this far. The least is the best."""

    missed: int
    """Breaks that started too late."""
    lateness: float
    ready: float
    """To drive on."""
    calls: tuple[tuple[float, float], ...] = ()
    """The arrival and the wait at each stop."""
    rests: tuple[Rest, ...] = ()


def _with_breaks(
    departure: float, legs: Floats, service: Floats, closes: Floats, closed: Floats, breaks: Sequence[Break]
) -> _Progress:
    """The best way along the tour, by dynamic programming over how many of the breaks have been taken."""
    stops: list[tuple[float, float, list[list[float]]]] = [
        *zip(service[1:].tolist(), closes[1:].tolist(), closed[1:].tolist(), strict=True),
        (0.0, inf, []),
    ]
    ways = {0: _Progress(0, 0.0, departure)}
    next_opens = [*(own.windows[0][0] for own in breaks[1:]), inf]
    for step, (leg, (stay, due, closures)) in enumerate(zip(legs.tolist(), stops, strict=True)):
        onward: dict[int, _Progress] = {}
        for first, (missed, lateness, now, calls, rests) in ways.items():
            to_go = leg
            for taken in range(first, len(breaks) + 1):
                arrival = now + to_go
                begins = next((end for start, end in closures if start + 1e-4 < arrival < end), arrival)
                late = lateness + round(max(arrival - due, 0.0), 3)
                way = _Progress(missed, late, begins + stay, (*calls, (arrival, begins - arrival)), rests)
                onward[taken] = min(onward.get(taken, way), way)
                if taken < len(breaks):
                    seconds, (opens, latest) = breaks[taken].seconds, breaks[taken].window_from(now)
                    # At the stop that it leaves, else at the next, and on the way only if neither will do.
                    can_wait = arrival <= latest and arrival + seconds <= next_opens[taken]
                    start = now if now >= opens else max(opens, arrival if can_wait else opens)
                    to_go, missed = max(arrival - start, 0.0), missed + (start > latest + 1e-3)
                    now, rests = start + seconds, (*rests, Rest(step, start, seconds))
        ways = onward
    # A break that is not yet due is taken once it is back.
    overdue = (
        (way, sum(way.ready > own.windows[-1][1] + 1e-3 for own in breaks[taken:]))
        for taken, way in ways.items()
    )
    return min(way._replace(missed=way.missed + count) for way, count in overdue)
