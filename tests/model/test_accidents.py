"""A model cannot be spoiled by accident, and forgets what it is told to."""

import datetime
import json

import numpy as np
import pandas as pd
import pytest

import drivelike
from drivelike import InputError, RoadSettings, Settings, TableSettings, fleet
from drivelike.cli.main import main
from drivelike.model.snapshot import kept_settings
from drivelike.settings import ContextSettings
from drivelike.synthetic.fleet import Firm
from drivelike.synthetic.tables import history_table, stops_table
from drivelike.travel.stamps import learn_pace
from tests.sample_routes import CITY, city_model, settings_for

HISTORY, NEW = history_table(CITY.history()), list(CITY.new_routes())
LATEST, STOPS = history_table(NEW[:6]), stops_table(driven.route for driven in NEW)
QUICK = settings_for("inverse")
ONE = HISTORY[HISTORY["route_id"] == HISTORY["route_id"].iloc[-1]]


@pytest.fixture(scope="module")
def model():
    return drivelike.fit(HISTORY, QUICK)


def order(model, stops=STOPS):
    return drivelike.plan(model, stops, QUICK).table["stop_id"].tolist()


def stored(model, folder):
    drivelike.save(model, folder)
    numbers = np.load(next(folder.glob("*.npz")))["float64"]
    return (folder / "model.json").read_text(), numbers


def test_a_mistyped_year_is_questioned_and_changes_nothing(model, caplog):
    is_stray = LATEST["route_id"] == LATEST["route_id"][0]
    mistyped = LATEST.assign(date=LATEST["date"].mask(is_stray, "2026-03-29"))
    without = drivelike.update(model, LATEST[~is_stray], QUICK)
    assert order(drivelike.update(model, mistyped, QUICK)) == order(without)
    assert "is dated 365 days after all others" in caplog.text
    with pytest.raises(InputError, match="--force"):
        drivelike.update(model, mistyped[is_stray], QUICK)
    assert (
        len(drivelike.update(model, mistyped[is_stray], QUICK, force=True).history) == len(model.history) + 1
    )
    assert len(drivelike.fit(pd.concat([HISTORY, mistyped]), QUICK).history) == len(without.history)


def test_a_new_season_needs_no_force(model):
    later = history_table(NEW).assign(date=lambda table: table["date"].str.replace("2025", "2026"))
    assert len(drivelike.update(model, later, QUICK).history) == len(model.history) + len(NEW)


def test_part_of_a_route_replaces_it_only_if_the_user_insists(model):
    with pytest.raises(InputError, match=rf"has only 2 of its {len(ONE) - 1} stops"):
        drivelike.update(model, ONE[:3], QUICK)
    assert len(drivelike.update(model, ONE[:3], QUICK, force=True).history[-1].stops) == 2
    assert len(drivelike.update(model, ONE[:-1], QUICK).history[-1].stops) == len(ONE) - 2


def test_another_regions_routes_are_refused_unless_their_depot_has_a_name_of_its_own(model):
    elsewhere = LATEST.assign(lat=LATEST["lat"] - 4)
    with pytest.raises(InputError, match="is it the right model"):
        drivelike.update(model, elsewhere, QUICK)
    assert drivelike.update(model, elsewhere.assign(depot="South " + elsewhere["depot"]), QUICK) is not model


def test_another_programs_model_file_is_not_replaced(model, tmp_path):
    (tmp_path / "model.json").write_text('{"layers": []}')
    with pytest.raises(drivelike.DrivelikeError, match="not a drivelike model"):
        drivelike.save(model, tmp_path)
    HISTORY.to_csv(tmp_path / "history.csv", index=False)
    assert main(["build", str(tmp_path / "history.csv"), "--model", str(tmp_path)]) == 1
    assert json.loads((tmp_path / "model.json").read_text()) == {"layers": []}


def test_a_model_remembers_how_its_tables_were_read_but_no_servers_address(tmp_path, caplog):
    renamed = {"route_id": "Rit", "stop_id": "Klant"}
    tables = TableSettings(columns=renamed, departure="06:15", sheet="March")
    settings = Settings(method="markov", jobs=1, tables=tables, roads=RoadSettings(service_seconds=30))
    drivelike.save(drivelike.fit(HISTORY.rename(columns=renamed), settings), tmp_path)
    stops = STOPS.drop(columns="departure").rename(columns=renamed)
    assert str(drivelike.plan(tmp_path, stops).table["arrival"][0]).endswith("06:15:00")
    assert drivelike.update(tmp_path, LATEST.rename(columns=renamed)).history[-1].key.id in set(
        LATEST["route_id"]
    )
    assert "March" not in (tmp_path / "model.json").read_text()

    served = Settings(roads=RoadSettings(osrm="http://127.0.0.1:9/secret"))
    assert "secret" not in repr(kept_settings(served))


def test_other_travel_times_than_those_learned_from_get_a_word(caplog):
    drivelike.plan(city_model("markov"), STOPS, QUICK)
    assert "learned from travel times by a matrix, and these are by estimates" in caplog.text


@pytest.mark.parametrize("how", ["forget", "correct"])
def test_a_customer_leaves_no_trace(how, tmp_path):
    history = HISTORY.copy()
    history.loc[ONE.index[4], ["stop_id", "zone", "lat", "lng"]] = (
        "Mrs Secret",
        "Hidden/1/a",
        52.012345,
        5.187654,
    )
    settings = settings_for(
        "context",
        fleet=fleet.FleetSettings(method="inverse", inverse_epochs=1, inverse_days=1),
        context=ContextSettings(networks=1, epochs=1, width=8, blocks=1),
    )
    model = drivelike.fit(history, settings)
    text, numbers = stored(model, tmp_path)
    assert "Secret" in text and "Hidden" in text and np.isclose(numbers, 52.012345, atol=1e-7, rtol=0).any()

    if how == "forget":
        model = drivelike.forget(model, stops="mrs secret")
    else:
        model = drivelike.update(model, history.loc[ONE.index.delete(4)], settings)
    text, numbers = stored(model, tmp_path)
    assert "Secret" not in text and "Hidden" not in text
    assert not np.isclose(numbers, 52.012345, atol=1e-7, rtol=0).any()
    assert len(list(tmp_path.glob("*.npz"))) == 1
    assert sorted(order(drivelike.load(tmp_path))) == sorted(STOPS["stop_id"])


def test_the_command_forgets_routes_and_old_days(model, tmp_path, capsys):
    drivelike.save(model, tmp_path)
    route = ONE["route_id"].iloc[0]
    assert main(["forget", "--model", str(tmp_path), "--route", route, "--before", "2025-03-20"]) == 0
    left = drivelike.load(tmp_path)
    keys = [past.key for past in left.history]
    assert (len(keys), keys[0].date) == (len(model.history) - 19, datetime.date(2025, 3, 20))
    assert {own.key for own in left.zoned} == set(keys)
    assert left.pace == learn_pace(left.history) != model.pace
    assert route not in (before := (tmp_path / "model.json").read_text())

    for words, message in (
        (["--stop", "No Body"], "no stop 'No Body'"),
        (["--before", "2030-01-01"], "all that"),
        ([], "say what"),
    ):
        assert main(["forget", "--model", str(tmp_path), *words]) == 1
        assert message in capsys.readouterr().err
    assert (tmp_path / "model.json").read_text() == before


def test_a_depot_goes_with_its_last_route(model):
    routes = {past.key.id for past in model.history if past.key.depot == "DEP2"}
    left = drivelike.forget(model, routes=routes)
    assert list(left.weights) == [own.depot.name for own in left.territories] == ["DEP1"]
    assert "DEP2" not in left.pace.depots


@pytest.mark.parametrize("method", ["context", "inverse", "markov"])
def test_zones_match_whatever_their_case_or_spacing(method):
    shouted = STOPS.assign(zone=STOPS["zone"].str.upper().str.replace("/", " / "))
    assert order(city_model(method), shouted) == order(city_model(method))


@pytest.mark.parametrize("kind", ["renamed", "same shape", "random"])
def test_zones_that_history_does_not_know_do_no_worse_than_none(kind):
    numbers = pd.factorize(STOPS["zone"])[0]
    rng = np.random.default_rng(0)
    namings = {
        "renamed": [[f"Z{7 * k % 101}" for k in numbers]],
        "same shape": [[f"Q/{7 * k % 101}/x" for k in numbers]],
        "random": [[f"Z{k}" for k in rng.integers(6, size=len(STOPS))] for _ in range(4)],
    }

    def score(zones):
        plans = drivelike.plan(city_model("context"), STOPS.assign(zone=zones), QUICK)
        return drivelike.score(plans, history_table(NEW), QUICK).mean

    assert np.mean(list(map(score, namings[kind]))) <= 1.05 * score("")


def test_stop_ids_match_whatever_their_case_or_spacing():
    firm, settings = (
        Firm(vans=2, stops_per_van=5, days=3),
        settings_for("markov", fleet=fleet.FleetSettings(iterations=50, nearby_km=0)),
    )
    model, stops = fleet.build(firm.history(), settings=settings), firm.stops()
    retyped = stops.assign(stop=stops["stop"].str.lower().str.replace("c0", "c 0"), lat=stops["lat"] + 1e-5)
    ours, theirs = (fleet.plan(model, own, firm.vehicles(), settings=settings) for own in (stops, retyped))
    assert ours["stop"].str.lower().tolist() == theirs["stop"].str.replace(" ", "").tolist()


def test_a_known_route_under_a_respelled_name_is_not_new(model):
    assert drivelike.update(model, ONE.assign(route_id=ONE["route_id"].str.upper()), QUICK) is model


def test_a_date_does_not_seem_to_spare_a_stops_other_days(model):
    settings = Settings(tables=TableSettings(date=model.history[0].key.date))
    with pytest.raises(InputError, match="all days at once"):
        drivelike.forget(model, stops=model.history[0].day.jobs.ids[0], settings=settings)


def test_forgetting_says_only_what_went(model, caplog):
    caplog.set_level("INFO", "drivelike")
    first, last = model.history[0], model.history[-1]
    drivelike.forget(model, routes=first.key.id)
    drivelike.forget(model, stops=last.stops[0])
    drivelike.forget(model, before=first.key.date)
    count = sum(last.stops[0] in past.stops for past in model.history)
    route, stop, nothing = (line for line in caplog.messages if line.startswith("Forgot"))
    assert (route, nothing) == ("Forgot 1 route.", "Forgot nothing.")
    assert stop.startswith(f"Forgot stops on {count} route")
