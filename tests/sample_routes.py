"""Small routes, and the models that tests share."""

import datetime
from dataclasses import dataclass
from functools import cache

import numpy as np

from drivelike.domain.geography import metres_between
from drivelike.domain.route import DrivenRoute, Route, RouteKey
from drivelike.domain.settings import ContextSettings, InverseSettings, Settings
from drivelike.metrics.challenge import route_score
from drivelike.synthetic.city import City
from drivelike.workflows.apply import apply
from drivelike.workflows.build import build
from drivelike.workflows.parallel import Pool

CITY = City(depots=2, days=12, new_days=3, routes_per_day=3, zones_per_route=9, stops_per_zone=3)
METHODS = ("context", "inverse", "markov", "shortest")


@dataclass
class Held:
    """A source whose route is already in memory."""

    route: Route | DrivenRoute

    @property
    def key(self):
        return getattr(self.route, "route", self.route).key

    def load(self):
        return self.route


def settings_for(method, **changes):
    small = ContextSettings(networks=2, epochs=20, width=16, blocks=1)
    return Settings(
        **{"method": method, "jobs": 1, "context": small, "inverse": InverseSettings(8)} | changes
    )


def train(history, settings):
    return build([Held(driven) for driven in history], settings, Pool(settings))


@cache
def city_model(method):
    return train(CITY.history(), settings_for(method))


def plan(model, routes, **changes):
    settings = settings_for(model.method, **changes)
    return apply(model, [Held(route) for route in routes], settings, Pool(settings))


def mean_score(model, driven):
    plans = plan(model, [one.route for one in driven], repair_windows=False)
    pairs = zip(driven, plans, strict=True)
    return np.mean([route_score(d.tour, d.route.tour_of(p.stops), d.route.times) for d, p in pairs])


def scattered(drop_offs, seed=0, zones=4, **fields):
    """A route over random places, with uneven travel times and no windows."""
    rng, size = np.random.default_rng(seed), drop_offs + 1
    coordinates = (52.0, 5.0) + rng.random((size, 2)) / 50
    defaults = {
        "key": RouteKey("DEP1", datetime.date(2025, 5, 1), f"route {seed}"),
        "stops": ("depot", *(f"stop {number}" for number in range(drop_offs))),
        "coordinates": coordinates,
        "zones": (None, *(f"Z{rng.integers(zones)}" if zones else None for _ in range(drop_offs))),
        "times": metres_between(coordinates) / 6 * rng.uniform(1, 1.3, (size, size)),
        "windows": np.tile([-np.inf, np.inf], (size, 1)),
        "service": np.array([0.0, *[60.0] * drop_offs]),
    }
    return Route(**defaults | fields)
