from dataclasses import replace

import numpy as np
import pytest

from drivelike.fitting.models import update_model
from drivelike.parallel.pool import Pool
from drivelike.problem.history import History
from tests.sample_routes import CITY, METHODS, city_model, mean_score, past_route, plan, settings_for, train

NEW = list(CITY.new_routes())


def updated(model, driven):
    settings = settings_for(model.method)
    return update_model(model, History(list(map(past_route, driven))), settings, Pool(settings))


def turned(driven):
    return replace(driven, tour=np.append(0, driven.tour[:0:-1]))


@pytest.mark.parametrize("method", METHODS)
def test_adding_the_same_routes_twice_changes_nothing(method):
    once = updated(city_model(method), NEW)
    assert len(once.history) == len(city_model(method).history) + len(NEW)
    assert updated(once, NEW) is once


@pytest.mark.parametrize("method", ["context", "inverse", "markov"])
def test_the_model_follows_a_change_of_habit(method):
    changed = [turned(driven) for driven in CITY.history()]
    later = [
        replace(d, route=replace(d.route, key=d.route.key._replace(date=d.route.key.date.replace(month=5))))
        for d in changed
    ]
    routes = [replace(d.route, key=d.route.key._replace(date=later[-1].route.key.date)) for d in NEW]

    def agreement_with_the_old_habit(model):
        plans = plan(model, routes, repair_windows=False)
        places = [np.argsort(d.tour)[d.route.tour_of(p.stops)][1:] for d, p in zip(NEW, plans, strict=True)]
        return np.mean([np.corrcoef(own, np.arange(len(own)))[0, 1] for own in places])

    assert agreement_with_the_old_habit(updated(city_model(method), later)) < 0
    assert agreement_with_the_old_habit(city_model(method)) > 0


def test_a_corrected_route_replaces_the_old_one():
    driven = NEW[0]
    mistaken = train([turned(driven)], settings_for("inverse"))
    corrected, clean = updated(mistaken, [driven]), train([driven], settings_for("inverse"))
    assert len(corrected.history) == 1
    assert corrected.history[0].same_as(clean.history[0])
    assert plan(corrected, [driven.route])[0].stops == plan(clean, [driven.route])[0].stops
    assert mean_score(corrected, [driven]) == mean_score(clean, [driven])


def test_a_correction_leaves_no_trace_in_the_id_patterns():
    model = city_model("context")
    corrected, direct = updated(updated(model, [turned(NEW[0])]), NEW[:1]), updated(model, NEW[:1])
    keys = corrected.context.id_counts.keys
    assert corrected.context.id_counts.at(keys) == pytest.approx(direct.context.id_counts.at(keys), abs=1e-3)
