from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from drivelike.sequencing.zones import zoning_of
from drivelike.synthetic.city import City


def described(routes):
    return [(d.route.key, d.route.stops, d.route.times.tolist(), d.tour.tolist(), d.rating) for d in routes]


def zone_order(driven):
    zoning = zoning_of(driven.route)
    return [zoning.names[zone] for zone in zoning.order_in(driven.tour)]


def test_the_seed_alone_decides_and_more_days_only_add_routes():
    two_days = described(City(days=2).history())
    assert described(City(days=3).history())[: len(two_days)] == two_days
    assert described(City(days=2, seed=1).history()) != two_days


@pytest.mark.parametrize(("zones", "stops"), [(1, 1), (2, 1), (12, 5), (60, 12)])
def test_sizes(zones, stops):
    city = City(3, days=2, new_days=1, routes_per_day=1, zones_per_route=zones, stops_per_zone=stops)
    history, new = list(city.history()), list(city.new_routes())
    assert (len(history), len(new)) == (6, 3)
    assert max(d.route.key.date for d in history) < min(d.route.key.date for d in new)
    for driven in history + new:
        assert sorted(driven.tour) == list(range(len(set(driven.route.stops))))
        assert len(driven.tour) - 1 == pytest.approx(zones * stops, rel=0.4)


def test_routes_are_as_untidy_as_real_ones():
    history = list(City().history())
    assert {driven.rating for driven in history} == {"High", "Medium", "Low"}
    assert any(None in driven.route.zones[1:] for driven in history)
    assert any(np.isfinite(driven.route.windows).any() for driven in history)
    assert not any(np.array_equal(driven.route.times, driven.route.times.T) for driven in history)


def test_drivers_meet_their_windows():
    for driven in City(days=3, window_share=1).history():
        route, tour = driven.route, driven.tour
        arrivals = route.vehicle.start + np.cumsum(
            route.service[tour[:-1]] + route.times[tour[:-1], tour[1:]]
        )
        opens, closes = route.windows[tour[1:]].T
        assert ((opens <= arrivals) & (arrivals <= closes)).all()


def test_drivers_keep_to_one_direction():
    good = [driven for driven in City(depots=1).history() if driven.rating == "High"]
    legs = Counter(leg for driven in good for leg in pairwise(zone_order(driven)))
    against = sum(count for leg, count in legs.items() if legs[leg[::-1]] > count)
    assert against < 0.05 * legs.total()
