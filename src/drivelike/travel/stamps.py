"""Learning the pace from the times at which drivers arrived, unmoved by their breaks and by bad stamps."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import combinations, count, pairwise
from math import inf, nan
from typing import NamedTuple

import numpy as np

from drivelike.arrays import Bools, Floats, Ints, Texts
from drivelike.geography import SAME_PLACE_METRES, metres_along, metres_apart
from drivelike.problem.day import DAY, Source
from drivelike.problem.history import PastRoute, name_key
from drivelike.travel.pace import HIGHWAY_METRES, SIDE_STREET_METRES, Pace, TimedLegs, door_keys

LEGS_FOR_SPEEDS, LEGS_FOR_STAYS, VISITS_KEPT = 5_000, 100_000, 30
"""The latest of each depot, and of each customer: enough, and recent enough to follow the season."""
LEGS_NEEDED, LEGS_FOR_OWN_PACE = 10, 200

_SLOWEST, _FASTEST = 0.3, 40.0
"""Metres a second."""
_FACTORS = (0.5, 4.0)
"""Outside these, the stamps or the given times are of something else."""
_BREAK_SECONDS = 600.0
"""A leg that is off by less is ordinary, however regular the others are."""
_FEW_LEGS = 3
_ROUNDS = 3
"""Speeds and stays each explain the legs once the other is known, so they are fitted in turn."""


class _Legs(NamedTuple):
    """The legs that have a time at both ends, the latest first."""

    metres: Floats
    seconds: Floats
    """From being free to start one stop's service to arriving at the next."""
    service: Floats
    """The part of `seconds` spent at the stop; NaN if not given."""
    given: Floats
    """The drive by the matrix or the server; NaN without one."""
    ids: Texts
    places: Floats
    """Of the stops that they leave."""

    def select(self, which: slice | Bools) -> _Legs:
        return _Legs._make(column[which] for column in self)


def learn_pace(routes: Iterable[Source[PastRoute]], timings: Sequence[TimedLegs] = ()) -> Pace | None:
    """Fit speeds and times at the door to the routes' arrival times; None if they have none.

    The order of the routes does not count. Those that are not in memory are the challenge's, without stamps.
    """
    stamped = {past.key: past for past in routes if isinstance(past, PastRoute) and past.is_stamped}
    sources = {timing.route: timing for timing in timings} | stamped
    by_depot, latest, counts = defaultdict(list), [], defaultdict[str, int](int)
    for key in sorted(sources, key=lambda key: key.chronologically(), reverse=True):
        wanted = LEGS_FOR_STAYS if _lacks_service(sources[key]) else LEGS_FOR_SPEEDS
        if counts[key.depot] < wanted and len((legs := _legs_of(sources[key])).metres):
            by_depot[key.depot].append(legs)
            if counts[key.depot] < LEGS_FOR_SPEEDS:
                latest.append(legs)
            counts[key.depot] += len(legs.metres)
    if not latest:
        return None
    shared = _fit(_joined(latest), None, len(by_depot) * LEGS_FOR_SPEEDS)
    is_own = {depot: own >= LEGS_FOR_OWN_PACE for depot, own in counts.items()}
    depots = {depot: _fit(_joined(own), None if is_own[depot] else shared) for depot, own in by_depot.items()}
    return replace(shared, stays={}, depots=depots, timings=tuple(timings))


def _lacks_service(past: PastRoute | TimedLegs) -> bool:
    """Whether it can tell how long a customer takes, which is asked only where no service time is given."""
    return bool(np.isnan(past.service if isinstance(past, TimedLegs) else past.day.jobs.service).any())


def _legs_of(past: PastRoute | TimedLegs) -> _Legs:
    if isinstance(past, TimedLegs):
        blank = np.full((len(past.metres), 2), nan)
        return _Legs(past.metres, past.seconds, past.service, blank[:, 0], np.full(len(blank), ""), blank)
    jobs, visits = past.day.jobs, past.visits
    places = np.concatenate(([past.day.depot.place], jobs.coordinates[visits]))
    is_first = _first_alike(visits) == np.arange(len(visits))
    arrivals = np.append(past.vehicle.start, np.where(is_first, past.arrivals[visits], nan))
    seconds = arrivals[1:] - np.maximum(arrivals, np.append(-inf, jobs.windows[visits, 0]))[:-1]
    given = np.full(len(visits), nan) if past.given_seconds is None else past.given_seconds[visits]
    service = np.append(0.0, jobs.service[visits[:-1]])
    ids = np.append([""], jobs.ids[visits[:-1]])
    legs = _Legs(metres_along(places), seconds, service, given, ids, places[:-1])
    is_timed = (seconds >= 0) & (seconds < DAY / 4) & ~np.isnan(np.fmax(legs.metres, given))
    return legs if is_timed.all() else legs.select(is_timed)


def _joined(parts: Sequence[_Legs]) -> _Legs:
    return _Legs(*map(np.concatenate, zip(*parts, strict=True)))


def _fit(legs: _Legs, shared: Pace | None, most_legs: int = LEGS_FOR_SPEEDS) -> Pace:
    """The pace of these legs. With `shared`, only the stays are these legs' own."""
    (names, customers), offsets = _customers(legs), np.zeros(len(legs.metres))
    known, pace = customers >= 0, shared or Pace()
    stays: Floats = np.empty(0)
    for _ in range(_ROUNDS if names else 1):
        pace = shared or _usual_pace(legs._replace(seconds=legs.seconds - offsets).select(slice(most_legs)))
        if names:
            driving = np.where(
                np.isnan(legs.given), pace.seconds_for(legs.metres), pace.time_factor * legs.given
            )
            at_door = (legs.seconds - driving - pace.parking_seconds)[known]
            stays = _stays(at_door, customers[known], pace.service_seconds)
            offsets[known] = stays[customers[known]] - stays[customers[known]].mean()
    return replace(pace, stays=dict(zip(names, stays.clip(min=0).round(1).tolist(), strict=True)))


def _customers(legs: _Legs) -> tuple[list[str], Ints]:
    """Those with several visits and no service time, and which of them each leg leaves; -1 for none.

    Where an id is a parcel's, or names another address every day, the door is the customer.
    """
    asked = np.flatnonzero(np.isnan(legs.service))
    ids = np.array(list(map(name_key, legs.ids[asked].tolist())), object)
    places = legs.places[asked]
    latest = _first_alike(ids)
    stays_put = (ids != "") & ~(metres_apart(places, places[latest]) > SAME_PLACE_METRES)
    by_id = stays_put & (np.bincount(latest, stays_put)[latest] > 1)
    by_door = ~by_id & ~np.isnan(places[:, 0])
    names = np.concatenate((ids[by_id], np.array(door_keys(places[by_door]), object)))
    visits, latest = np.append(asked[by_id], asked[by_door]), _first_alike(names)
    is_regular = np.bincount(latest, minlength=len(names)) > 1
    in_turn = np.argsort(latest, kind="stable")
    age = np.arange(len(names)) - np.searchsorted(latest[in_turn], latest[in_turn])
    kept = in_turn[is_regular[latest[in_turn]] & (age < VISITS_KEPT)]
    customers = np.full(len(legs.ids), -1)
    customers[visits[kept]] = (np.cumsum(is_regular) - 1)[latest[kept]]
    return names[is_regular].tolist(), customers


def _first_alike(values: Texts | Ints) -> Ints:
    """For each, where the first of its kind is."""
    return np.fromiter(map(dict[object, int]().setdefault, values.tolist(), count()), np.int64)


def _stays(seconds: Floats, customers: Ints, usual: float) -> Floats:
    """Each one's mean without breaks, drawn to the `usual` as far as chance explains their differences."""
    visits, order = np.bincount(customers), np.lexsort((seconds, customers))
    medians = seconds[order[np.cumsum(visits) - visits + (visits - 1) // 2]]
    is_ordinary = abs(seconds - medians[customers]) <= np.maximum(
        _allowance(seconds - medians[customers]), medians[customers]
    )
    seconds, customers = seconds[is_ordinary], customers[is_ordinary]
    visits = np.bincount(customers)
    means = np.bincount(customers, seconds) / visits
    within = ((seconds - means[customers]) ** 2).sum() / max(len(seconds) - len(visits), 1)
    between = max(float(np.mean((means - usual) ** 2 - within / visits)), 1.0)
    stays: Floats = usual + (means - usual) * between / (between + within / visits)
    return stays


def _usual_pace(legs: _Legs) -> Pace:
    """The pace without customers' own stays. Given times explain a leg best, so they settle a stop's time."""
    if len(legs.metres) < LEGS_NEEDED:
        return Pace()
    is_served, is_unknown = legs.service > 0, np.isnan(legs.service)
    stop_terms = np.column_stack((is_served, is_unknown))
    seconds = legs.seconds - np.nan_to_num(legs.service)
    given, located = ~np.isnan(legs.given), ~np.isnan(legs.metres)
    if given.sum() >= LEGS_NEEDED:
        factor, at_stop = _factor(legs.given[given], stop_terms[given], seconds[given])
        driving = seconds - stop_terms @ at_stop
        pace = replace(
            _speeds(legs.metres[located], stop_terms[located, :0], driving[located])[0], time_factor=factor
        )
    else:
        pace, at_stop = _speeds(legs.metres[located], stop_terms[located], seconds[located])
    parking, whole_stop = at_stop.tolist()
    has_own = is_unknown.sum() >= _FEW_LEGS or not is_served.any()
    usual = max(whole_stop - parking, 0.0) if has_own else float(legs.service[is_served].mean())
    return replace(pace, service_seconds=usual, parking_seconds=parking)


def _factor(given: Floats, stop_terms: Bools, seconds: Floats) -> tuple[float, Floats]:
    (factor,), at_stop = _regression(given[:, None], stop_terms, seconds)
    if _FACTORS[0] <= factor <= _FACTORS[1]:
        return float(factor), at_stop
    return 1.0, _regression(given[:, None][:, :0], stop_terms, seconds - given)[1]


def _speeds(metres: Floats, stop_terms: Bools, seconds: Floats) -> tuple[Pace, Floats]:
    """Fit as many speeds as the legs show. They never fall, or a detour by way of a third stop would pay."""
    usual, every_knot = Pace(), (SIDE_STREET_METRES, HIGHWAY_METRES)
    knots = [knot for knot in every_knot if _FEW_LEGS <= (metres > knot).sum() <= len(metres) - _FEW_LEGS]
    choices = (own for size in range(len(knots), -1, -1) for own in combinations(knots, size))
    for chosen in choices if len(metres) >= LEGS_NEEDED else ():
        stretches = [metres.clip(low, high) - low for low, high in pairwise((0.0, *chosen, inf))]
        paces, at_stop = _regression(np.column_stack(stretches), stop_terms, seconds)
        if (np.diff(paces) <= 0).all() and paces[-1] >= 1 / _FASTEST:
            speeds = (1 / paces).clip(min=_SLOWEST)[np.searchsorted(chosen, (0.0, *every_knot), "right")]
            near, far, highway = speeds.tolist()
            if (metres > SIDE_STREET_METRES).sum() < _FEW_LEGS:
                far = highway = max(near, usual.far_metres_per_second)
            return Pace(near, far, highway_metres_per_second=highway if highway > far else None), at_stop
    # Stamps that ignore distance, such as evenly spaced ones, show no speed.
    return usual, _regression(metres[:, None][:, :0], stop_terms, seconds - usual.seconds_for(metres))[1]


def _regression(drive_terms: Floats, stop_terms: Bools, seconds: Floats) -> tuple[Floats, Floats]:
    """The weights of both kinds of terms. No time at a stop is negative, and one that few legs have is 0."""
    free, at_stop = stop_terms.sum(axis=0) >= _FEW_LEGS, np.zeros(stop_terms.shape[1])
    while True:
        weights = _robust_least_squares(np.hstack((drive_terms, stop_terms[:, free])), seconds)
        driving, at_stop[free] = np.split(weights, [drive_terms.shape[1]])
        if not (negative := at_stop < 0).any():
            return driving, at_stop
        free[negative], at_stop[negative] = False, 0.0


def _robust_least_squares(terms: Floats, targets: Floats) -> Floats:
    """Least squares without the outliers, such as lunch breaks, that a fit of the median finds.

    The median's own fit would not add up over a day.
    """

    def fit(weights: Floats | Bools) -> Floats:
        weighted = terms.T * weights
        return np.linalg.lstsq(weighted @ terms, weighted @ targets)[0]

    if not terms.size:
        return np.zeros(terms.shape[1])
    errors, terms = np.ones(len(targets)), np.asfortranarray(terms)  # Each sum runs down a column.
    for _ in range(20):
        errors = abs(targets - terms @ fit(1 / np.maximum(errors, 1.0)))
    expected = terms @ fit(1 / np.maximum(errors, 1.0))
    return fit(errors <= np.maximum(_allowance(errors), expected / 2))


def _allowance(errors: Floats) -> float:
    """How far off a leg may be before it is taken to hold a break."""
    return max(_BREAK_SECONDS, 8 * float(np.median(abs(errors))))
