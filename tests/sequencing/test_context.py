from dataclasses import replace

import numpy as np
import pytest

from drivelike.sequencing.context.features import OtherDays
from drivelike.sequencing.context.precedents import Precedents
from drivelike.sequencing.context.training import Trained, Trainer
from drivelike.settings import ContextSettings
from tests.sample_routes import CITY, city_model, mean_score, plan, settings_for, train

HISTORY, NEW = list(CITY.history()), list(CITY.new_routes())


def test_it_learns_the_drivers_habits_better_than_inverse_and_the_shortest_tour():
    scores = [mean_score(city_model(method), NEW) for method in ("context", "inverse", "shortest")]
    assert scores == sorted(scores)
    assert scores[0] < 0.6 * scores[2]


def test_it_serves_a_depot_and_a_place_that_it_never_saw():
    def elsewhere(route):
        return replace(route, key=route.key._replace(depot="NEW"), coordinates=route.coordinates + 1)

    unseen = [replace(driven, route=elsewhere(driven.route)) for driven in NEW]
    assert mean_score(city_model("context"), unseen) < mean_score(city_model("shortest"), unseen)


def test_a_route_without_zones_takes_those_that_history_has_for_its_places():
    bare = [replace(d, route=replace(d.route, zones=(None,) * len(d.route.zones))) for d in NEW]
    assert mean_score(city_model("context"), bare) < 0.7 * mean_score(city_model("shortest"), bare)


def test_zones_that_are_numbered_anew_on_each_route_are_not_borrowed():
    def renumbered(route):
        numbers = {zone: f"Z{number}" for number, zone in enumerate(dict.fromkeys(route.zones))}
        return replace(route, zones=tuple(zone and numbers[zone] for zone in route.zones))

    bare = replace(NEW[0].route, zones=(None,) * len(NEW[0].route.zones))
    for change, borrows in ((lambda route: route, True), (renumbered, False)):
        history = [replace(driven, route=change(driven.route)) for driven in HISTORY]
        precedents = Precedents(train(history, settings_for("shortest")).zoned)
        assert any(precedents.zones_at(bare.coordinates[1:], bare.key.day)) == borrows


def test_new_networks_need_no_theta():
    model = city_model("context")
    assert not model.weights and not model.context.reads_theta


def test_it_is_less_sure_of_routes_without_history_or_ids():
    routes = [driven.route for driven in NEW]
    bare = [
        replace(route, zones=(None,) * len(route.zones), coordinates=route.coordinates + 1)
        for route in routes
    ]
    known, unknown = ([p.confidence for p in plan(city_model("context"), some)] for some in (routes, bare))
    assert 0 < np.mean(unknown) < np.mean(known) <= 1


def test_a_training_routes_features_know_nothing_of_its_own_day(monkeypatch):
    describe = OtherDays.features

    def features_on(day, history):
        seen = {}

        def spy(other_days, routes):
            features = describe(other_days, routes)
            for (past, _), own in zip(routes, features, strict=True):
                by_name = np.append(0, 1 + np.argsort(past.zoning.names))
                seen[past.key] = own.pairs[by_name][:, by_name], own.nodes[by_name]
            return features

        monkeypatch.setattr(OtherDays, "features", spy)
        monkeypatch.setattr(Trainer, "train", lambda *_: Trained({}, ((), ()), ()))
        monkeypatch.setattr("drivelike.sequencing.context.fitting.regular_share", lambda _: 0)
        train(history, settings_for("context"))
        return np.concatenate([part.ravel() for key in sorted(seen) if key.date == day for part in seen[key]])

    day, next_day = HISTORY[0].route.key.date, HISTORY[6].route.key.date
    turned = [
        replace(driven, tour=np.append(0, driven.tour[:0:-1])) if driven.route.key.date == day else driven
        for driven in HISTORY
    ]
    assert features_on(day, turned) == pytest.approx(features_on(day, HISTORY), abs=2e-3)
    assert abs(features_on(next_day, turned) - features_on(next_day, HISTORY)).max() > 0.5


def test_features_left_out_of_training_count_for_nothing():
    context = ContextSettings(networks=1, epochs=20, width=16, blocks=1, without=("id_patterns",))
    model = train(HISTORY, settings_for("context", context=context))
    routes = [driven.route for driven in NEW]
    blank = replace(model.context, id_counts=model.context.id_counts - model.context.id_counts)
    with_patterns, without = (plan(one, routes) for one in (model, replace(model, context=blank)))
    assert [p.confidence for p in with_patterns] == [p.confidence for p in without]
