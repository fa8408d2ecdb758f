"""The planner's choices that distance explains least."""

from collections import Counter

import numpy as np

from drivelike.domain.fleet_model import FleetModel, Habit
from drivelike.domain.fleet_places import CrowFlies, Distances
from drivelike.learning.transitions import known_arcs

_CANDIDATES = 2_000


def strongest_habits(model: FleetModel, count: int = 20, distances: Distances | None = None) -> list[Habit]:
    """Among the legs driven most often, those that add up to most kilometres beyond the nearest stop.

    The nearest stop is one that was on the list when the leg was last driven, other than the one just left.
    """
    driven: Counter[tuple[int, int]] = Counter()
    visited, last_day = np.zeros(len(model.places)), {}
    for past in model.days:
        visited[past.chain] += 1
        legs = [(tail, head) for tail, head in known_arcs(past.chain).tolist() if tail and head]
        driven.update(dict.fromkeys(legs, 1))
        last_day.update(dict.fromkeys(legs, past))

    habits, places, distances = [], model.places, distances or CrowFlies()
    for (tail, head), days in driven.most_common(_CANDIDATES):
        chain = last_day[tail, head].chain
        others = np.setdiff1d(chain, [0, tail, *chain[:-1][chain[1:] == tail]])
        if days < 2 or head not in others:
            continue
        pair = places.select(np.array([tail, head]))
        (nearest,), (nearest_km,) = distances.nearest(places.select(np.array([tail])), places.select(others))
        if (km := float(distances.km(pair)[0, 1])) > nearest_km:
            share = float(days / visited[tail])
            habits.append(
                Habit(
                    pair.ids[0], pair.ids[1], places.ids[others[nearest]], days, share, km, float(nearest_km)
                )
            )
    return sorted(habits, key=lambda habit: habit.days * (habit.nearest_km - habit.km))[:count]
