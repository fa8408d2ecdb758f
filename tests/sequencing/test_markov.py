from dataclasses import replace

import numpy as np

from drivelike.domain.route import RouteKey
from drivelike.domain.settings import Settings
from drivelike.domain.snapshot import Snapshot
from drivelike.methods.markov import Markov
from drivelike.metrics.challenge import route_score
from drivelike.synthetic.city import City

CITY = City(depots=1, days=8, new_days=1, zones_per_route=7, stops_per_zone=2)
HISTORY = list(CITY.history())


def planner(history):
    method = Markov(settings := Settings(method="markov"))
    past = tuple(method.study(driven).past for driven in history)
    return method.planner(Snapshot("markov", past, settings.inverse, settings.markov))


def test_history_brings_plans_closer_to_the_drivers():
    def score(model):
        return np.mean(
            [route_score(d.tour, model.propose(d.route).tour, d.route.times) for d in CITY.new_routes()]
        )

    assert score(planner(HISTORY)) < 0.7 * score(planner([]))


def test_an_unknown_depot_and_a_route_without_zones_get_a_tour():
    route = HISTORY[0].route
    for odd in (
        replace(route, key=RouteKey("new", None, "1")),
        replace(route, zones=(None,) * len(route.stops)),
    ):
        tour = planner(HISTORY).propose(odd).tour
        assert tour[0] == 0
        assert sorted(tour) == list(range(len(route.stops)))
