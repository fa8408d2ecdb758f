"""The compiled loops of `reinsertion`. `_faults` is the twin of `problem.schedule`."""

# ruff: noqa: NPY002  (The generator is Numba's own, not NumPy's global one.)

from math import inf, log
from typing import Any, NamedTuple

import numpy as np

from drivelike.arrays import Bools, Floats, Ints
from drivelike.kernel import in_place, inlined, kernel
from drivelike.problem.day import ROUNDING
from drivelike.problem.routing import ABOARD, AT_DEPOT

_REMOVED, _LONGEST_STRING, _BLINK = 10, 10, 0.01
"""How many stops a ruin takes on average, the most from one route, and the share of places passed over."""
_CHANGE_OF_FLEET = 0.1
"""The share of ruins that also exchange or empty whole routes."""
_EARLY = 1e-4
"""Seconds that are no lateness."""
_ANY, _ALL = np.False_, np.True_
"""Not Python's own, for each of which Numba would compile `_faults` anew."""
_COST, _KM, _DRIVING, _BUSY, _STOPS, _TRIPS = range(6)
_LEAVES, _LATEST = range(2)
_LOAD, _MOST_BEFORE, _MOST_AFTER = range(3)


class Stops(NamedTuple):
    """By node of the `Network`."""

    costs: Floats
    times: Floats
    km: Floats
    """These three have a matrix for each kind of vehicle."""
    opens: Floats
    closes: Floats
    closures: Floats
    service: Floats
    spared_setups: Floats
    """Of that, what a stop may be spared after a leg of no length."""
    brought: Floats
    """From the depot."""
    changes: Floats
    """In the load aboard."""
    partners: Ints
    pickups: Bools
    pins: Ints
    """-1 for first, and 1 for last."""
    goods: Ints
    """As in `FleetProblem`."""
    ranks: Ints
    """Of the depot and the stops alone, like the next: 0 for the highest priority."""
    neighbours: Ints
    reload: int


class Fleet(NamedTuple):
    starts: Ints
    ends: Ints
    shift_starts: Floats
    shift_ends: Floats
    may_leave_later: Bools
    capacities: Floats
    trips: Ints
    reload_seconds: Floats
    breaks: Floats
    """Each one's seconds and its windows, the last one repeated. Those that a vehicle lacks are never due."""
    max_stops: Floats
    max_seconds: Floats
    max_km: Floats
    max_driving: Floats
    kinds: Ints
    driven: Ints
    """How many nodes after its start are behind it; -1 if it has not left."""
    allowed: Bools
    misfits: Floats
    first_stop_bonus: float
    """So that every vehicle goes out."""


class State(NamedTuple):
    routes: Ints
    """Each with its start and its end."""
    sizes: Ints
    vehicle_of: Ints
    totals: Floats
    times: Floats
    loads: Floats
    """These three bound what fits where, which spares most full checks. The times ignore breaks."""
    trial: Ints
    chosen: Ints
    scratch: Floats


@kernel
def load_routing(stops: Stops, fleet: Fleet, state: State, nodes: Ints, sizes: Ints) -> None:
    """Take these routes, without the stops that would break a rule, and put in all else that fits."""
    first, is_kept = 0, np.zeros(len(state.vehicle_of), np.bool_)
    for vehicle in range(len(sizes)):
        given, first = nodes[first : first + sizes[vehicle]], first + sizes[vehicle]
        is_kept[stops.reload] = stops.reload > 0
        for step in range(fleet.driven[vehicle]):
            is_kept[given[step]] = True
        for node in given:
            if node != stops.reload and fleet.allowed[vehicle, node] and not is_kept[node]:
                other = stops.partners[node] or node
                is_kept[node] = is_kept[other] = True
                size = _kept(stops, fleet, state, vehicle, given, is_kept)
                fits = size > 0 and not _faults(stops, fleet, state, vehicle, size, _ANY)
                is_kept[node] = is_kept[other] = fits
        size = _kept(stops, fleet, state, vehicle, given, is_kept)
        _set_route(stops, fleet, state, vehicle, state.trial, size)
        _tidy(stops, fleet, state, vehicle)
    was_out, touched = np.zeros(len(is_kept), np.bool_), np.ones(len(sizes), np.bool_)
    _recreate(stops, fleet, state, was_out, touched, state.routes, state.sizes, 0.0)


@in_place
def _kept(stops: Stops, fleet: Fleet, state: State, vehicle: int, given: Ints, is_kept: Bools) -> int:
    """Make these the `trial` route, and return its size; 0 if that would break up a shipment."""
    state.trial[0], size, aboard, trip = fleet.starts[vehicle], 1, 0, 0
    for node in given:
        if node == stops.reload and aboard:
            return 0
        if is_kept[node] and not (node == stops.reload and trip == size - 1):
            if stops.partners[node] and not stops.pickups[node]:
                step = trip
                while step < size and state.trial[step] != stops.partners[node]:
                    step += 1
                if step == size:
                    return 0
            aboard += (stops.partners[node] > 0) * (1 if stops.pickups[node] else -1)
            state.trial[size], size, trip = node, size + 1, size if node == stops.reload else trip
    size -= trip == size - 1 and trip > 0
    state.trial[size] = fleet.ends[vehicle]
    return 0 if aboard else size + 1


@kernel
def anneal(stops: Stops, fleet: Fleet, now: State, best: State, steps: int, heat: float, seed: int) -> None:
    np.random.seed(seed)
    routes, sizes, touched = now.routes.copy(), now.sizes.copy(), np.zeros(len(now.sizes), np.bool_)
    missing, fewest, cost = _missing(stops, now), _missing(stops, best), now.totals[:, _COST].sum()
    for _ in range(steps):
        was_out = now.vehicle_of < 0
        touched[:] = False
        _ruin(stops, fleet, now, touched, routes, sizes)
        if np.random.random() < _CHANGE_OF_FLEET:
            _change_fleet(stops, fleet, now, touched, routes, sizes)
        _recreate(stops, fleet, now, was_out, touched, routes, sizes, _BLINK)
        left, price = _missing(stops, now), now.totals[:, _COST].sum()
        change = _compared(left, missing)
        if change < 0 or (change == 0 and price < cost - heat * log(1 - np.random.random())):
            missing, cost, gain = left, price, _compared(left, fewest)
            if gain < 0 or (gain == 0 and cost < best.totals[:, _COST].sum() - 1e-9):
                fewest = left
                _copy(now.vehicle_of, best.vehicle_of, len(now.vehicle_of))
                for vehicle, size in enumerate(now.sizes):
                    best.sizes[vehicle], best.totals[vehicle, _COST] = size, now.totals[vehicle, _COST]
                    _copy(now.routes[vehicle], best.routes[vehicle], size)
            continue
        _restore(stops, fleet, now, touched, routes, sizes)


@in_place
def _restore(stops: Stops, fleet: Fleet, state: State, touched: Bools, routes: Ints, sizes: Ints) -> None:
    for vehicle in range(len(sizes)):
        for step in range(state.sizes[vehicle] * touched[vehicle]):
            state.vehicle_of[state.routes[vehicle, step]] = -1
    for vehicle in range(len(sizes)):
        if touched[vehicle]:
            _set_route(stops, fleet, state, vehicle, routes[vehicle], sizes[vehicle])


@inlined
def _set_route(stops: Stops, fleet: Fleet, state: State, vehicle: int, nodes: Ints, size: int) -> None:
    _copy(nodes, state.routes[vehicle], size)
    state.sizes[vehicle] = size
    _measure(stops, fleet, state, vehicle)


@inlined
def _copy(source: Any, target: Any, size: int) -> None:
    """Several times quicker to compile than assigning a slice."""
    for place in range(size):
        target[place] = source[place]


@kernel
def _missing(stops: Stops, state: State) -> Ints:
    """How many stops of each rank are on no route."""
    counts = np.zeros(stops.ranks.max() + 1, np.int64)
    for stop in range(1, len(stops.ranks)):
        counts[stops.ranks[stop]] += state.vehicle_of[stop] < 0
    return counts


@inlined
def _compared(ours: Ints, theirs: Ints) -> int:
    for rank in range(len(ours)):
        if ours[rank] != theirs[rank]:
            return ours[rank] - theirs[rank]
    return 0


@inlined
def _touch(state: State, vehicle: int, touched: Bools, routes: Ints, sizes: Ints) -> None:
    """Keep the route as it was, before its first change."""
    if not touched[vehicle]:
        touched[vehicle], sizes[vehicle] = True, state.sizes[vehicle]
        _copy(state.routes[vehicle], routes[vehicle], sizes[vehicle])


@kernel
def _ruin(stops: Stops, fleet: Fleet, state: State, touched: Bools, routes: Ints, sizes: Ints) -> None:
    """Take strings of stops out of the routes around a random one."""
    random = np.random.random
    used = max(int(np.count_nonzero(state.sizes > 2)), 1)
    longest = min(_LONGEST_STRING, 1 + (state.sizes - 2).sum() / used)
    strings = int(1 + random() * (4 * _REMOVED / (1 + longest) - 1))
    for stop in stops.neighbours[1 + int(random() * (len(stops.ranks) - 1))]:
        vehicle = state.vehicle_of[stop]
        if vehicle < 0 or touched[vehicle]:
            continue
        _touch(state, vehicle, touched, routes, sizes)
        route, size = state.routes[vehicle], state.sizes[vehicle]
        length, at = int(1 + random() * min(size - 2, longest)), int(np.argmax(route[:size] == stop))
        spared = int(random() * (size - 1 - length)) if random() < 0.5 and length > 1 else 0
        first = min(max(at - int(random() * (length + spared)), 1), int(size) - 1 - length - spared)
        gap = first + int(random() * length)
        for step in range(first, first + length + spared):
            if step > fleet.driven[vehicle] and not gap <= step < gap + spared:
                state.vehicle_of[route[step]] = state.vehicle_of[stops.partners[route[step]]] = -1
        kept = 1
        for node in route[1:size]:
            route[kept] = node
            kept += state.vehicle_of[node] >= 0 or node == 0 or node >= len(stops.ranks)
        state.sizes[vehicle] = kept
        _tidy(stops, fleet, state, vehicle)
        strings -= 1
        if not strings:
            break


@in_place
def _change_fleet(
    stops: Stops, fleet: Fleet, state: State, touched: Bools, routes: Ints, sizes: Ints
) -> None:
    """Exchange two vehicles' routes, or empty one. Cheapest insertion alone seldom changes who goes out."""
    one, other = np.random.randint(len(sizes)), np.random.randint(len(sizes))
    if max(fleet.driven[one], fleet.driven[other]) >= 0:
        return
    _touch(state, one, touched, routes, sizes)
    _touch(state, other, touched, routes, sizes)
    size = state.sizes[one]
    _copy(state.routes[one], state.chosen, size)
    _take_over(stops, fleet, state, one, state.routes[other], state.sizes[other] * (one != other))
    _take_over(stops, fleet, state, other, state.chosen, size * (one != other))
    for step in range(size * (one == other)):
        state.vehicle_of[state.chosen[step]] = -1


@inlined
def _take_over(stops: Stops, fleet: Fleet, state: State, vehicle: int, nodes: Ints, size: int) -> None:
    """Give it these stops in place of its own, as far as it may take them."""
    route, kept = state.routes[vehicle], 1
    for step in range(1, size - 1):
        state.vehicle_of[nodes[step]], route[kept] = -1, nodes[step]
        kept += nodes[step] == stops.reload or fleet.allowed[vehicle, nodes[step]]
    route[kept], state.sizes[vehicle] = fleet.ends[vehicle], kept + 1
    _tidy(stops, fleet, state, vehicle)


@in_place
def _tidy(stops: Stops, fleet: Fleet, state: State, vehicle: int) -> None:
    """Drop the reloads that a route can do without. If losing stops made it break a rule, empty it."""
    route, size, driven = state.routes[vehicle], state.sizes[vehicle], max(fleet.driven[vehicle], 0)
    for step in range(size - 2, driven, -1):
        if route[step] == stops.reload:
            _copy(route, state.trial, step)
            _copy(route[step + 1 :], state.trial[step:], size - 1 - step)
            is_idle = step in (1, size - 2) or route[step - 1] == stops.reload
            if is_idle or not _faults(stops, fleet, state, vehicle, size - 1, _ANY):
                size -= 1
                _copy(state.trial, route, size)
    _copy(route, state.trial, size)
    if size > 2 and _faults(stops, fleet, state, vehicle, size, _ANY):
        for step in range(size):
            state.vehicle_of[route[step]] = -1
        route[driven + 1], size = fleet.ends[vehicle], driven + 2
    state.sizes[vehicle] = size
    _measure(stops, fleet, state, vehicle)


@kernel
def _recreate(
    stops: Stops,
    fleet: Fleet,
    state: State,
    was_out: Bools,
    touched: Bools,
    routes: Ints,
    sizes: Ints,
    blink: float,
) -> None:
    """Put each stop that is out in its cheapest place. One that `was_out` fits no route that is unchanged."""
    count = len(stops.ranks)
    leads = stops.pickups | (stops.partners == 0)  # A dropoff is placed with its pickup.
    out = 1 + np.flatnonzero((state.vehicle_of[1:count] < 0) & leads[1:count])
    for stop in out[_in_turn(stops, out, blink)]:
        least, taker, size = inf, -1, 0
        for vehicle in range(len(sizes)):
            if fleet.allowed[vehicle, stop] and (touched[vehicle] or not was_out[stop]):
                if stops.partners[stop]:
                    price, longer = _place_shipment(stops, fleet, state, vehicle, stop, least, blink)
                else:
                    price, longer = _place(stops, fleet, state, vehicle, stop, least, blink)
                if price < least:
                    least, taker, size = price, vehicle, longer
        if taker >= 0:
            _touch(state, taker, touched, routes, sizes)
            _set_route(stops, fleet, state, taker, state.chosen, size)


@kernel
def _in_turn(stops: Stops, out: Ints, blink: float) -> Ints:
    """By priority, and then by one of several ways. Heavy or light first packs a full fleet best."""
    keys, way = np.random.random(len(out)), np.random.random() if blink else 1.0
    measure = np.random.randint(max(stops.changes.shape[1], 1))
    for turn, stop in enumerate(out):
        if way > 0.8:
            keys[turn] = min(stops.closes[stop] - stops.opens[stop], 1e5) / 1e5 + keys[turn] * blink
        elif way > 0.6:
            keys[turn] = 1 / (2 + stops.times[0, 0, stop])
        elif way > 0.3 and stops.changes.size:
            lightness = 1 / (1 + abs(stops.changes[stop, measure]) + keys[turn] * 1e-6)
            keys[turn] = lightness if way > 0.45 else 1 - lightness
    return np.argsort(stops.ranks[out] + keys / 2, kind="mergesort")


@inlined
def _place(
    stops: Stops, fleet: Fleet, state: State, vehicle: int, stop: int, least: float, blink: float
) -> tuple[float, int]:
    """The price of the cheapest place under `least`, and the size of that route, which becomes `chosen`."""
    route, size, totals = state.routes[vehicle], state.sizes[vehicle], state.totals[vehicle]
    costs = stops.costs[fleet.kinds[vehicle]]
    found, base = 0, _base(stops, fleet, state, vehicle, stop)
    may_reload = size > 2 and totals[_TRIPS] < fleet.trips[vehicle]
    driven, may_stop = fleet.driven[vehicle], totals[_STOPS] + 1 <= fleet.max_stops[vehicle]
    for step in range(max(driven, 0), (size - 1) * may_stop):
        tail, head = route[step], route[step + 1]
        if state.times[vehicle, step, _LEAVES] > stops.closes[stop]:
            break
        price = base + costs[tail, stop] + costs[stop, head] - costs[tail, head]
        if price >= least or (blink and np.random.random() < blink):
            continue
        leaves = _leaves(stops, fleet, vehicle, state.times[vehicle, step, _LEAVES], tail, stop)
        if not _is_in_time(stops, fleet, state, vehicle, leaves, stop, step + 1):
            continue
        if not _within_limits(stops, fleet, state, vehicle, tail, stop, head):
            continue
        if _has_room(stops, fleet, state, vehicle, step, _MOST_AFTER, stop):
            if _try(stops, fleet, state, vehicle, step, stop, step, -1):
                least, found = price, size + 1
            if driven < 0 or stops.goods[stop] != AT_DEPOT or least == price:
                continue
        if not may_reload:
            continue
        for first, second in ((stops.reload, stop), (stop, stops.reload)):
            neighbour, edge = (tail, 0) if first == stops.reload else (head, size - 2)
            if neighbour == stops.reload or step == edge:  # That would make a trip without stops.
                continue
            price = base + costs[tail, first] + costs[first, second] + costs[second, head] - costs[tail, head]
            if price < least and _try(stops, fleet, state, vehicle, step, first, step, second):
                least, found = price, size + 2
    return least, found


@inlined
def _place_shipment(
    stops: Stops, fleet: Fleet, state: State, vehicle: int, pickup: int, least: float, blink: float
) -> tuple[float, int]:
    """Likewise."""
    route, size, dropoff = state.routes[vehicle], state.sizes[vehicle], stops.partners[pickup]
    costs = stops.costs[fleet.kinds[vehicle]]
    found, base = 0, _base(stops, fleet, state, vehicle, pickup) + fleet.misfits[vehicle, dropoff]
    may_stop = state.totals[vehicle, _STOPS] + 2 <= fleet.max_stops[vehicle]
    for step in range(max(fleet.driven[vehicle], 0), (size - 1) * may_stop):
        leaves = _leaves(stops, fleet, vehicle, state.times[vehicle, step, _LEAVES], route[step], pickup)
        if leaves == inf:
            continue
        if not _within_limits(stops, fleet, state, vehicle, route[step], pickup, route[step + 1]):
            continue
        tail, to_pickup = pickup, base + costs[route[step], pickup] - costs[route[step], route[step + 1]]
        for later in range(step, size - 1):
            head = route[later + 1]
            if leaves > stops.closes[dropoff]:
                break
            if not _has_room(stops, fleet, state, vehicle, later, _LOAD, pickup):
                break
            price = to_pickup + costs[tail, dropoff] + costs[dropoff, head]
            price += costs[pickup, route[step + 1]] - costs[tail, head] if later > step else 0.0
            if price < least and not (blink and np.random.random() < blink):
                onward = _leaves(stops, fleet, vehicle, leaves, tail, dropoff)
                is_in_time = _is_in_time(stops, fleet, state, vehicle, onward, dropoff, later + 1)
                if is_in_time and _try(stops, fleet, state, vehicle, step, pickup, later, dropoff):
                    least, found = price, size + 2
            if head == stops.reload or not _is_in_time(stops, fleet, state, vehicle, leaves, tail, later + 1):
                break
            leaves, tail = _leaves(stops, fleet, vehicle, leaves, tail, head), head
    return least, found


@inlined
def _is_in_time(
    stops: Stops, fleet: Fleet, state: State, vehicle: int, leaves: float, tail: int, step: int
) -> bool:
    """Whether it can leave `tail` then, and still drive its route from this step on."""
    arrival = leaves + _leg(stops, fleet, vehicle, tail, state.routes[vehicle, step])
    return bool(arrival <= state.times[vehicle, step, _LATEST] + _EARLY)


@inlined
def _base(stops: Stops, fleet: Fleet, state: State, vehicle: int, stop: int) -> float:
    """What the stop costs on this vehicle wherever it goes. An idle one does not drive from start to end."""
    if state.sizes[vehicle] > 2:
        return fleet.misfits[vehicle, stop]
    spared = stops.costs[fleet.kinds[vehicle], fleet.starts[vehicle], fleet.ends[vehicle]]
    return fleet.misfits[vehicle, stop] + spared - fleet.first_stop_bonus


@inlined
def _within_limits(
    stops: Stops, fleet: Fleet, state: State, vehicle: int, tail: int, stop: int, head: int
) -> bool:
    totals, kind = state.totals[vehicle], fleet.kinds[vehicle]
    km, times = stops.km[kind], stops.times[kind]
    driving = times[tail, stop] + times[stop, head] - times[tail, head]
    return (
        totals[_KM] + km[tail, stop] + km[stop, head] - km[tail, head] <= fleet.max_km[vehicle] + _EARLY
        and totals[_DRIVING] + driving <= fleet.max_driving[vehicle] + _EARLY
        and totals[_BUSY] + driving + _stay(stops, fleet, vehicle, stop, 0.0)
        <= fleet.max_seconds[vehicle] + _EARLY
    )


@inlined
def _has_room(
    stops: Stops, fleet: Fleet, state: State, vehicle: int, step: int, where: int, stop: int
) -> bool:
    for measure in range(stops.changes.shape[1]):
        before = state.loads[vehicle, step, _MOST_BEFORE, measure]
        after = state.loads[vehicle, step, where, measure] + stops.changes[stop, measure]
        if max(before, after) + stops.brought[stop, measure] > fleet.capacities[vehicle, measure]:
            return False
    return True


@in_place
def _try(
    stops: Stops, fleet: Fleet, state: State, vehicle: int, step: int, first: int, later: int, second: int
) -> bool:
    """Whether the route keeps every rule with these nodes after these steps. If so, it becomes `chosen`."""
    size = _with_nodes(state, vehicle, step, first, later, second)
    if stops.reload in (first, second) and second >= 0 and _splits_shipment(stops, state, vehicle, step):
        return False
    if _faults(stops, fleet, state, vehicle, size, _ANY):
        return False
    _copy(state.trial, state.chosen, size)
    return True


@inlined
def _splits_shipment(stops: Stops, state: State, vehicle: int, step: int) -> bool:
    aboard = 0
    for node in state.routes[vehicle, 1 : step + 1]:
        aboard += (stops.partners[node] > 0) * (1 if stops.pickups[node] else -1)
    return aboard > 0


@inlined
def _with_nodes(state: State, vehicle: int, step: int, first: int, later: int, second: int) -> int:
    """Make the `trial` route, and return its size. A `second` of -1 is none."""
    size = 0
    for place in range(state.sizes[vehicle]):
        state.trial[size], size = state.routes[vehicle, place], size + 1
        if place == step:
            state.trial[size], size = first, size + 1
        if place == later and second >= 0:
            state.trial[size], size = second, size + 1
    return size


@in_place
def least_harm(stops: Stops, fleet: Fleet, state: State, stop: int) -> tuple[int, int]:
    """The vehicle on which it breaks the fewest rules, and the size of that route, which becomes `chosen`."""
    first = stops.partners[stop] if stops.partners[stop] and not stops.pickups[stop] else stop
    second = stops.partners[first] or -1
    fewest, least, taker, found = len(state.trial) + 99, inf, -1, 0
    for vehicle in range(len(state.sizes)):
        route, costs = state.routes[vehicle], stops.costs[fleet.kinds[vehicle]]
        gaps = (state.sizes[vehicle] - 1) * fleet.allowed[vehicle, stop]
        for step in range(max(fleet.driven[vehicle], 0), gaps):
            price = costs[route[step], first] + costs[second if second > 0 else first, route[step + 1]]
            price -= costs[route[step], route[step + 1]]
            if price < least or fewest > 1:
                size = _with_nodes(state, vehicle, step, first, step, second)
                faults = _faults(stops, fleet, state, vehicle, size, _ALL)
                if faults < fewest + (price < least):
                    fewest, least, taker, found = faults, price, vehicle, size
                    _copy(state.trial, state.chosen, size)
    return taker, found


@inlined
def _leaves(stops: Stops, fleet: Fleet, vehicle: int, now: float, tail: int, stop: int) -> float:
    """When it can leave the stop, if it left `tail` now; never, if it is late."""
    leg = _leg(stops, fleet, vehicle, tail, stop)
    return _served(stops, fleet, vehicle, now + leg, stop, leg)


@inlined
def _leg(stops: Stops, fleet: Fleet, vehicle: int, tail: int, head: int) -> float:
    return stops.times[fleet.kinds[vehicle], tail, head]


@inlined
def _served(stops: Stops, fleet: Fleet, vehicle: int, arrival: float, stop: int, leg: float) -> float:
    if arrival > stops.closes[stop] + _EARLY:
        return inf
    begins = max(arrival, stops.opens[stop])
    for gap in range(stops.closures.shape[1]):
        if stops.closures[stop, gap, 0] + _EARLY < begins < stops.closures[stop, gap, 1]:
            begins = stops.closures[stop, gap, 1]
    return begins + _stay(stops, fleet, vehicle, stop, leg)


@inlined
def _stay(stops: Stops, fleet: Fleet, vehicle: int, stop: int, leg: float) -> float:
    """After this leg. With one of 0 it is the least, which is what the bounds need."""
    if stop == stops.reload:
        return fleet.reload_seconds[vehicle]
    return stops.service[stop] - stops.spared_setups[stop] * (leg == 0)


@in_place
def _measure(stops: Stops, fleet: Fleet, state: State, vehicle: int) -> None:
    """Renew what the state knows of a route that has changed."""
    route, size = state.routes[vehicle], state.sizes[vehicle]
    totals, times = state.totals[vehicle], state.times[vehicle]
    cost, km, driving, stays, trips, kind = -fleet.first_stop_bonus, 0.0, 0.0, 0.0, 1, fleet.kinds[vehicle]
    times[0, _LEAVES], times[size - 1, _LATEST] = fleet.shift_starts[vehicle], fleet.shift_ends[vehicle]
    for step in range(1, size):
        tail, node, last = route[step - 1], route[step], route[size - 1 - step]
        cost, km = cost + stops.costs[kind, tail, node], km + stops.km[kind, tail, node]
        driving, trips = driving + stops.times[kind, tail, node], trips + (node == stops.reload)
        stays += _stay(stops, fleet, vehicle, node, 0.0)
        times[step, _LEAVES] = _leaves(stops, fleet, vehicle, times[step - 1, _LEAVES], tail, node)
        latest = (
            times[size - step, _LATEST]
            - stops.times[kind, last, route[size - step]]
            - _stay(stops, fleet, vehicle, last, 0.0)
        )
        times[size - 1 - step, _LATEST] = min(latest, stops.closes[last])
        if step < size - 1 and node != stops.reload:
            state.vehicle_of[node], cost = vehicle, cost + fleet.misfits[vehicle, node]
    totals[_COST], totals[_KM], totals[_BUSY] = cost * (size > 2), km, driving + stays
    totals[_DRIVING] = driving
    totals[_STOPS], totals[_TRIPS] = size - 1 - trips, trips
    for measure in range(stops.changes.shape[1]):
        loads = state.loads[vehicle, :, :, measure]
        for step in range(size - 1):
            if step == 0 or route[step] == stops.reload:
                load = _from_depot(stops, route, step, size, measure)
                loads[step, _LOAD] = loads[step, _MOST_BEFORE] = load
            else:
                loads[step, _LOAD] = loads[step - 1, _LOAD] + stops.changes[route[step], measure]
                loads[step, _MOST_BEFORE] = max(loads[step - 1, _MOST_BEFORE], loads[step, _LOAD])
        for step in range(size - 2, -1, -1):
            is_last = step == size - 2 or route[step + 1] == stops.reload
            later = 0.0 if is_last else loads[step + 1, _MOST_AFTER]
            loads[step, _MOST_AFTER] = max(loads[step, _LOAD], later)


@inlined
def _from_depot(stops: Stops, route: Ints, start: int, size: int, measure: int) -> float:
    """The load with which the trip from this step sets out."""
    load = 0.0
    for step in range(start + 1, size - 1):
        node = route[step]
        if node == stops.reload:
            break
        load += stops.brought[node, measure]
    return load


@in_place
def _faults(stops: Stops, fleet: Fleet, state: State, vehicle: int, size: int, count_all: np.bool_) -> int:
    """How many rules the `trial` route breaks, or just whether any. Its maker keeps shipments whole."""
    route, kind, km, driving, trips, faults = state.trial, fleet.kinds[vehicle], 0.0, 0.0, 1, 0
    for step in range(1, size):
        km, trips = km + stops.km[kind, route[step - 1], route[step]], trips + (route[step] == stops.reload)
        driving += stops.times[kind, route[step - 1], route[step]]
        pin = stops.pins[route[step]]
        faults += (pin < 0 and step > 1) or (pin > 0 and step < size - 2)
    faults += km > fleet.max_km[vehicle] * (1 + ROUNDING / 2)
    faults += size - 1 - trips > fleet.max_stops[vehicle]
    faults += (trips > fleet.trips[vehicle]) + (driving > fleet.max_driving[vehicle] + _EARLY)
    out_of_reach = AT_DEPOT
    for step in range(fleet.driven[vehicle] + 1, size * (fleet.driven[vehicle] >= 0)):
        out_of_reach = ABOARD if route[step] == stops.reload else out_of_reach
        faults += stops.goods[route[step]] == out_of_reach
    for measure in range(stops.changes.shape[1]):
        load = most = 0.0
        for step in range(size - 1):
            if step == 0 or route[step] == stops.reload:
                load = _from_depot(stops, route, step, size, measure)
            else:
                load += stops.changes[route[step], measure]
            most = max(most, load)
        faults += most > fleet.capacities[vehicle, measure]
    if faults and not count_all:
        return faults
    departure = fleet.shift_starts[vehicle]
    if fleet.may_leave_later[vehicle]:
        departure = max(departure, stops.opens[route[1]] - stops.times[kind, route[0], route[1]])
    departure, back = _drive(stops, fleet, state, vehicle, size, departure)
    if back == inf:
        return faults + (1 + _late_stops(stops, fleet, route, vehicle, size) if count_all else 1)
    excess = back - departure - fleet.max_seconds[vehicle]
    if excess > _EARLY:
        later, again = _drive(stops, fleet, state, vehicle, size, departure + excess)
        is_short = fleet.may_leave_later[vehicle] and again <= back + _EARLY
        faults += not (is_short and again - later <= fleet.max_seconds[vehicle] + _EARLY)
    return faults + (back > fleet.shift_ends[vehicle] + _EARLY)


@inlined
def _drive(
    stops: Stops, fleet: Fleet, state: State, vehicle: int, size: int, departure: float
) -> tuple[float, float]:
    """When the `trial` route leaves and when it is back; never, if it misses a window or a break."""
    route, breaks, ready = state.trial, fleet.breaks[vehicle], state.scratch
    over, free = 0, fleet.shift_starts[vehicle]
    while over < len(breaks):
        opens, closes = _window_from(breaks[over], free)
        free = max(free, opens) + breaks[over, 0]
        if free > departure:
            departure = min(departure, closes)
            break
        over += 1
    for taken in range(len(breaks) + 1):
        ready[taken] = departure if taken == over else inf
    for step in range(1, size):
        leg, soonest = _leg(stops, fleet, vehicle, route[step - 1], route[step]), inf
        for taken in range(len(breaks), over - 1, -1):
            arrival = ready[taken] + leg
            for first in range(over, taken):
                now, to_go = ready[first], leg
                for rest in range(first, taken):
                    opens, closes = _window_from(breaks[rest], now)
                    start = max(now, opens)
                    to_go = max(to_go - (start - now), 0.0) if start < inf else 0.0
                    now = start + breaks[rest, 0] if start <= closes + _EARLY else inf
                arrival = min(arrival, now + to_go)
            ready[taken] = _served(stops, fleet, vehicle, arrival, route[step], leg)
            if taken < len(breaks) and ready[taken] > breaks[taken, -1] + _EARLY:
                ready[taken] = inf
            soonest = min(soonest, ready[taken])
        if soonest == inf:
            return departure, inf
    return departure, soonest


@inlined
def _window_from(rest: Floats, now: float) -> tuple[float, float]:
    """A break's first window that is still open, or else its last."""
    at = 1
    while at + 2 < len(rest) and now > rest[at + 1] + _EARLY:
        at += 2
    return rest[at], rest[at + 1]


@inlined
def _late_stops(stops: Stops, fleet: Fleet, route: Ints, vehicle: int, size: int) -> int:
    """Without breaks."""
    now, late = fleet.shift_starts[vehicle], 0
    for step in range(1, size - 1):
        arrival = now + _leg(stops, fleet, vehicle, route[step - 1], route[step])
        now = _leaves(stops, fleet, vehicle, now, route[step - 1], route[step])
        if now == inf:
            now, late = arrival + stops.service[route[step]], late + 1
    return late
