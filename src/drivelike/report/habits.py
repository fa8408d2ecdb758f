"""The preferences of a model that most override the quickest way.

A model keeps no travel times, so the straight line between zones' centres stands in for them.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from heapq import nlargest
from math import dist, inf

import numpy as np

from drivelike.arrays import UNKNOWN, Floats, Ints
from drivelike.assignment.past_days import PastDays
from drivelike.geography import distances, metres_apart, to_metres
from drivelike.learning.transitions import known_arcs
from drivelike.model.snapshot import DepotWeights, Snapshot, StopWeights
from drivelike.model.sparse import ArcCosts
from drivelike.model.zones import Atlas, ZonedRoute, by_depot, worth_copying
from drivelike.problem.day import RouteKey, Travel
from drivelike.report.content import Habit, Learned

HABITS_PER_DEPOT = 12
_LEAST_DETOUR_KM = 0.05
_CANDIDATE_LEGS = 2_000


def learned_by(model: Snapshot, is_fleet: bool, travel: Travel | None) -> Learned:
    weights: Mapping[str, DepotWeights | StopWeights] = model.stop_weights if is_fleet else model.weights
    losses = {depot: weights[depot].losses for depot in sorted(weights) if weights[depot].losses}
    if is_fleet:
        return Learned(method=model.settings.fleet.method, habits=stop_habits(model, travel), losses=losses)
    networks = {"Networks": model.context.losses} if model.context and model.context.losses else {}
    return Learned(method=model.method, habits=zone_habits(model), losses=networks | losses)


def zone_habits(model: Snapshot) -> dict[str, list[Habit]]:
    """Habits between zones, by depot. `days` counts routes, and `share` is of those with both zones."""
    if model.method == "shortest":
        return {}
    depots = by_depot(worth_copying(model.zoned))
    return {depot: _strongest(routes, model.weights.get(depot)) for depot, routes in depots.items()}


def _strongest(routes: Sequence[ZonedRoute], weights: DepotWeights | None) -> list[Habit]:
    """Steps that drivers mostly take, past a nearer zone, ranked by the extra way that they add up to."""
    atlas = weights.atlas if weights else Atlas.of(past.zoning for past in routes)
    points = to_metres(atlas.centres) / 1000
    visitors: dict[int, set[int]] = defaultdict(set)
    passed: dict[tuple[int, int], list[int]] = defaultdict(list)
    for number, past in enumerate(routes):
        located = atlas.locate(past.zoning)
        zones = located[located != UNKNOWN]
        order = zones.tolist()
        for zone in order:
            visitors[zone].add(number)
        if len(order) > 1:
            rivals = _passed_over(zones, atlas.centres[zones], weights.theta if weights else None)
            for origin, chosen, rival in zip(order, order[1:], rivals.tolist(), strict=False):
                passed[origin, chosen].append(rival)

    strengths = {}
    for (origin, chosen), seen in passed.items():
        nearer = Counter(rival for rival in seen if rival != UNKNOWN)
        share = len(seen) / len(visitors[origin] & visitors[chosen])
        if nearer.total() > 1 and share >= 0.5:
            ((nearest, _),) = nearer.most_common(1)
            km, nearest_km = dist(points[origin], points[chosen]), dist(points[origin], points[nearest])
            names = atlas.names[origin], atlas.names[chosen], atlas.names[nearest]
            habit = Habit(*names, len(seen), share, km, nearest_km)
            strengths[habit] = nearer.total() * share * (km - nearest_km)
    return nlargest(HABITS_PER_DEPOT, strengths, key=strengths.__getitem__)


def _passed_over(zones: Ints, centres: Floats, theta: ArcCosts | None) -> Ints:
    """For each step of a driven order, the nearest zone still to do, if the driver went farther.

    Where the model has a θ, it must rank the driver's step first too. Other steps get `UNKNOWN`.
    """
    points, steps = to_metres(centres) / 1000, np.arange(len(zones) - 1)
    km = np.where(np.tri(len(zones), dtype=np.bool_), np.inf, distances(points, points))
    nearest = km[steps].argmin(axis=1)
    overrides = km[steps, steps + 1] > km[steps, nearest] + _LEAST_DETOUR_KM
    if theta:
        costs = theta.among(zones, distances(centres, centres))
        overrides &= costs[steps, steps + 1] < costs[steps, nearest]
    return np.where(overrides, zones[nearest], UNKNOWN)


def stop_habits(model: Snapshot, travel: Travel | None) -> dict[str, list[Habit]]:
    """By depot: of the legs driven most often, those that add up to the longest detour."""
    if model.settings.fleet.method == "distance":
        return {}
    days = {depot: PastDays.of(routes) for depot, routes in sorted(by_depot(model.history).items())}
    return {depot: _longest_detours(own, travel, RouteKey(depot, None, "")) for depot, own in days.items()}


def _longest_detours(past: PastDays, travel: Travel | None, key: RouteKey) -> list[Habit]:
    """One depot's habits. A leg is held against the nearest stop of its latest day, bar the one before."""
    places, driven, last_chain = past.addresses.places, Counter[tuple[int, int]](), {}
    visited = np.zeros(len(places.ids))
    for day in past.days:
        visited[day.chain] += 1
        legs = [(tail, head) for tail, head in known_arcs(day.chain).tolist() if tail and head]
        driven.update(dict.fromkeys(legs, 1))
        last_chain.update(dict.fromkeys(legs, day.chain))

    habits = []
    for (tail, head), days in driven.most_common(_CANDIDATE_LEGS):
        walk = last_chain[tail, head]
        others = np.setdiff1d(walk, [0, tail, *walk[:-1][walk[1:] == tail]])
        if days < 2 or head not in others:
            continue
        km: Floats = metres_apart(places.coordinates[others], places.coordinates[tail]) / 1000
        if travel and np.isnan(km).all():
            km = travel.legs(places.select(np.append(tail, others)), key).distances[0, 1:]
        nearest = np.fmin(km, inf).argmin()
        chosen_km, nearest_km = float(km[others == head][0]), float(km[nearest])
        if chosen_km > nearest_km:
            origin, chosen, rival = places.ids[[tail, head, others[nearest]]]
            habits.append(
                Habit(origin, chosen, rival, days, float(days / visited[tail]), chosen_km, nearest_km)
            )
    return nlargest(HABITS_PER_DEPOT, habits, key=lambda habit: habit.days * (habit.km - habit.nearest_km))
