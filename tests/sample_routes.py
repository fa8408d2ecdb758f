"""Small routes, and the models that tests share."""

import datetime
from dataclasses import replace
from functools import cache

import numpy as np

from drivelike.evaluation.metrics import route_score
from drivelike.fitting.models import fit_model
from drivelike.geography import metres_between
from drivelike.parallel.pool import Pool
from drivelike.planner.planner import Planner
from drivelike.problem.day import Day, RouteKey
from drivelike.problem.history import History, PastRoute
from drivelike.problem.jobs import Jobs
from drivelike.problem.route import Route
from drivelike.problem.vehicles import Depot, Vehicle
from drivelike.settings import ContextSettings, InverseSettings, Settings
from drivelike.synthetic.city import City
from drivelike.travel.matrix import TravelMatrix

CITY = City(depots=2, days=12, new_days=3, routes_per_day=3, zones_per_route=9, stops_per_zone=3)
METHODS = ("context", "inverse", "markov", "shortest")


def day_of(route):
    """A route as the day that a planner takes, with its own travel times."""
    jobs = Jobs.from_columns(
        route.stops[1:],
        coordinates=route.coordinates[1:],
        windows=route.windows[1:],
        service=route.service[1:],
        zones=np.array([zone or "" for zone in route.zones[1:]], object),
        pins=route.pins[1:],
        vehicles=np.full(len(route.stops) - 1, route.key.id, object),
    )
    depot, vehicle = (
        Depot.at(route.coordinates[0], route.key.depot, route.stops[0]),
        replace(route.vehicle, name=route.key.id),
    )
    return Day(depot, jobs, [vehicle], route.key.date, TravelMatrix(route.stops, route.times), route.waits)


def past_route(driven):
    day, count = day_of(driven.route.select(driven.tour)), len(driven.tour) - 1
    return PastRoute(day, np.arange(count), np.full(count, np.nan), driven.rating)


def settings_for(method, **changes):
    small = ContextSettings(networks=2, epochs=20, width=16, blocks=1)
    return Settings(
        **{"method": method, "jobs": 1, "context": small, "inverse": InverseSettings(8)} | changes
    )


def train(history, settings):
    with Pool(settings) as pool:
        return fit_model(History(list(map(past_route, history))), settings, pool)


@cache
def city_model(method):
    return train(CITY.history(), settings_for(method))


def plan(model, routes, **changes):
    days = Planner(model, settings_for(model.method, **changes)).plan_all(list(map(day_of, routes)))
    return [day.routes[0] for day in days]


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
        "seconds": metres_between(coordinates) / 6 * rng.uniform(1, 1.3, (size, size)),
        "windows": np.tile([-np.inf, np.inf], (size, 1)),
        "service": np.array([0.0, *[60.0] * drop_offs]),
        "demands": np.empty((size, 0)),
        "measures": (),
        "pins": np.full(size, "", object),
        "vehicle": Vehicle(f"route {seed}"),
        "waits": False,
        "road_km": None,
    }
    return Route(**defaults | fields)
