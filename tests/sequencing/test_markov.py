from dataclasses import replace

import numpy as np

from drivelike.evaluation.metrics import route_score
from drivelike.model.snapshot import Snapshot
from drivelike.problem.day import RouteKey
from drivelike.sequencing.markov import Markov
from drivelike.settings import Settings
from drivelike.synthetic.city import City

CITY = City(depots=1, days=8, new_days=1, zones_per_route=7, stops_per_zone=2)
HISTORY = list(CITY.history())


def planner(history):
    settings = Settings(method="markov")
    return Markov(Snapshot(settings, (), tuple(Markov.example(d).zoned for d in history)), settings)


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
