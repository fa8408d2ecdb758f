from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from drivelike.arrays import positions
from drivelike.model.storage import load, save
from drivelike.sequencing.context import neighbour_network
from drivelike.sequencing.context.neighbours import Neighbours, log_gap
from drivelike.sequencing.context.rounds import RoundsByDepot
from drivelike.sequencing.context.stop_costs import perceived_costs
from drivelike.sequencing.context.stop_training import OtherDayRounds
from drivelike.sequencing.zones import DRAWN_ZONES, drawn_zoning, zoning_of
from drivelike.synthetic.city import City
from tests.sample_routes import city_model, mean_score, plan, scattered, settings_for, train

CITY = City(depots=1, days=12, new_days=6, zones_per_route=12, stops_per_zone=7, unzoned_share=1.0)
HISTORY, NEW = list(CITY.history()), list(CITY.new_routes())


@cache
def unzoned_model():
    return replace(train(HISTORY, settings_for("context")), stop_network=None)


def test_its_zones_hold_stops_that_drivers_take_together():
    def spread(driven, zoning):
        """How many turns apart the driver took two stops of one zone."""
        turns = positions(driven.tour)[1:]
        return abs(turns - turns[:, None])[zoning.zone_of == zoning.zone_of[:, None]].mean()

    model, learned, by_time = unzoned_model(), [], []
    for driven in NEW:
        closeness = neighbour_network.Closeness.of(
            driven.route, model.neighbour_network, RoundsByDepot(model)
        )
        learned.append(spread(driven, drawn_zoning(driven.route, closeness.apart)))
        by_time.append(spread(driven, zoning_of(driven.route)))
    assert np.mean(learned) < 0.9 * np.mean(by_time)
    assert mean_score(model, NEW) < mean_score(replace(model, neighbour_network=None), NEW)


def test_routes_with_zones_and_short_routes_do_without_it():
    assert city_model("context").neighbour_network is None
    routes, model = [scattered(60, zones=8), scattered(DRAWN_ZONES, zones=0)], unzoned_model()
    with_it, without = (plan(one, routes) for one in (model, replace(model, neighbour_network=None)))
    assert [own.stops for own in with_it] == [own.stops for own in without]


def test_a_saved_model_plans_the_same(tmp_path):
    save(unzoned_model(), tmp_path)
    before, after = (plan(model, [NEW[0].route]) for model in (unzoned_model(), load(tmp_path)))
    assert before[0].stops == after[0].stops


def test_the_order_of_the_stops_given_changes_nothing():
    route = NEW[0].route
    shuffled = route.select(np.append(0, 1 + np.random.default_rng(0).permutation(len(route.stops) - 1)))
    assert plan(unzoned_model(), [route])[0].stops == plan(unzoned_model(), [shuffled])[0].stops


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("depot", ["DEP1", "NEW"])
@pytest.mark.parametrize("scale", [0, 1e-3, 1e4])
@pytest.mark.parametrize("at_one_place", [False, True])
def test_it_orders_odd_routes_in_places_that_it_never_saw(depot, scale, at_one_place):
    route = scattered(DRAWN_ZONES + 1, zones=0)
    route = replace(route, key=route.key._replace(depot=depot), seconds=route.times * scale)
    if at_one_place:
        route.coordinates[:] = route.coordinates[0]
    (planned,) = plan(unzoned_model(), [route])
    assert sorted(planned.stops) == sorted(route.stops)
    assert 0 <= planned.confidence <= 1


def test_the_tallies_agree_with_a_slow_twin():
    route = NEW[0].route
    pairs, matches = (
        Neighbours.of(route, perceived_costs(route)),
        RoundsByDepot(unzoned_model()).matches(route),
    )
    tails, heads, strengths = pairs.tails + 1, pairs.heads + 1, matches.strengths[1]
    weights = 3 * matches.weights[0][:, None] * strengths[:, tails] * strengths[:, heads]
    weights *= weights > 1e-3
    gaps = 2.5 * log_gap(matches.turns[:, heads] - matches.turns[:, tails]) - 1.5
    expected = 2 * (weights * gaps).sum(axis=0) / (weights.sum(axis=0) + 0.05)
    assert expected.any()
    assert pairs.with_history(matches)["street.gap"] == pytest.approx(expected)


def test_a_training_pairs_features_know_nothing_of_its_own_day(monkeypatch):
    monkeypatch.setattr(neighbour_network, "fit_pair_network", lambda _, examples, *__: examples[0])

    def example(history):
        model = train(history, settings_for("shortest"))
        past = next(past for past in model.zoned if past.key == history[0].route.key)
        samples = [(past, neighbour_network.sampled_neighbours(history[0]))]
        return neighbour_network.fit_neighbour_network(OtherDayRounds(model), samples, None)

    def turned(count):
        return [replace(d, tour=np.append(0, d.tour[:0:-1])) for d in HISTORY[:count]] + HISTORY[count:]

    as_driven, own_day, two_days = (example(turned(days * CITY.routes_per_day)) for days in range(3))
    assert own_day.features == pytest.approx(as_driven.features, abs=5e-3)
    assert (own_day.targets != as_driven.targets).any()
    assert abs(two_days.features - as_driven.features).max() > 0.1
