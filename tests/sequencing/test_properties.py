"""What holds for every method, on any route."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from drivelike.model.storage import load, save
from tests.sample_routes import CITY, METHODS, city_model, mean_score, plan, scattered, settings_for, train

NEW = list(CITY.new_routes())
seeded = settings(derandomize=True, deadline=None, max_examples=40, database=None)


@st.composite
def routes(draw):
    size, seed = draw(st.integers(0, 45)), draw(st.integers(0, 1000))
    route, rng = scattered(size, seed), np.random.default_rng(seed)
    names = draw(
        st.lists(st.none() | st.sampled_from(["Elm/1/a", "Elm/99999999999/z"]) | st.text(), min_size=1)
    )
    route = replace(route, zones=(None, *(names[k] for k in rng.integers(len(names), size=size))))
    if draw(st.booleans()):
        route.coordinates[:] = route.coordinates[0]
    route.times[:] = route.times * draw(st.sampled_from([0, 1e-3, 1, 1e4])) + draw(st.sampled_from([0, 7]))
    for stop in draw(st.lists(st.integers(0, size), max_size=6)):
        route.windows[stop] = draw(st.floats(-1e4, 1e4)), draw(st.floats(-1e4, 1e4))
    for stop in draw(st.lists(st.integers(0, size), max_size=2)):
        route.times[stop, :] = np.nan
    for end in ("last", "first") if size else ():
        if stop := draw(st.integers(0, size)):
            route.pins[stop] = end
    return replace(route, waits=draw(st.booleans()))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", METHODS)
@seeded
@given(route=routes())
def test_every_plan_is_a_permutation_from_the_depot(method, route):
    (planned,) = plan(city_model(method), [route])
    assert planned.stops[0] == "depot"
    assert sorted(planned.stops) == sorted(route.stops)
    pinned = dict(zip(route.pins, route.stops, strict=True))
    assert pinned.get("first") in (None, *planned.stops[1:2])
    assert pinned.get("last") in (None, planned.stops[-1])
    assert np.isfinite(planned.drive_seconds)
    assert planned.confidence is None or 0 <= planned.confidence <= 1


@pytest.mark.parametrize("method", METHODS)
@seeded
@given(driven=st.sampled_from(NEW), seed=st.integers(0, 1000))
def test_renaming_and_reordering_the_stops_changes_nothing(method, driven, seed):
    route, rng = driven.route, np.random.default_rng(seed)
    alias = dict(zip(route.stops, map(str, rng.permutation(len(route.stops))), strict=True))
    shuffled = route.select(np.append(0, rng.permutation(len(route.stops) - 1) + 1))
    renamed = replace(shuffled, stops=tuple(alias[stop] for stop in shuffled.stops))
    before, after = plan(city_model(method), [route, renamed])
    assert tuple(alias[stop] for stop in before.stops) == after.stops


@pytest.mark.parametrize("method", METHODS)
def test_a_saved_model_plans_exactly_as_before(method, tmp_path):
    save(city_model(method), tmp_path)
    models = city_model(method), load(tmp_path)
    before, after = ([(p.stops, p.confidence) for p in plan(m, [d.route for d in NEW])] for m in models)
    assert before == after


def test_the_same_seed_gives_the_same_model_for_any_number_of_jobs(tmp_path):
    save(city_model("context"), tmp_path / "one")
    save(train(list(CITY.history())[::-1], settings_for("context", jobs=2)), tmp_path / "two")
    assert (tmp_path / "one" / "model.json").read_bytes() == (tmp_path / "two" / "model.json").read_bytes()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", METHODS)
def test_a_history_of_one_tiny_undated_route_is_enough(method):
    driven = NEW[0]
    tiny = replace(driven.route.select(np.arange(2)), key=driven.route.key._replace(date=None))
    model = train([replace(driven, route=tiny, tour=np.arange(2), rating="Low")], settings_for(method))
    assert mean_score(model, NEW) < 2 * mean_score(city_model("shortest"), NEW)


def test_a_snapshot_of_format_1_still_opens_and_plans():
    """It was trained on `CITY`. Never make it again: it stands for the models that users have saved."""
    model = load(Path(__file__).parents[1] / "model/format_1/context-without-pace")
    assert (model.method, len(model.history), set(model.weights)) == ("context", 72, {"DEP1", "DEP2"})
    assert mean_score(model, NEW) < 0.6 * mean_score(city_model("shortest"), NEW)
    # Any change to a feature, or to how the networks read them, shows here.
    confidences = [planned.confidence for planned in plan(model, [driven.route for driven in NEW[:4]])]
    assert confidences == pytest.approx([0.9304, 0.9313, 0.93, 0.9308], abs=2e-4)
