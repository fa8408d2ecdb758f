"""Learning from tables of driven routes, and keeping up with new ones."""

import pickle

import numpy as np
import pandas as pd
import pytest

import drivelike
from drivelike import InputError, Settings, TableSettings
from drivelike.io.sources import open_history
from drivelike.io.tables.stated import read_plan
from drivelike.synthetic.city import City
from drivelike.travel.roads import Roads
from tests.sample_tables import history_table, stops_table

CITY = City(
    depots=1, days=8, new_days=1, routes_per_day=2, zones_per_route=5, stops_per_zone=3, window_share=0
)
SETTINGS = Settings(method="inverse", jobs=1)


@pytest.fixture
def history():
    return history_table(CITY.history())


@pytest.fixture(scope="module")
def model():
    return drivelike.fit(history_table(CITY.history()), SETTINGS)


def orders(table, settings=SETTINGS):
    """Through a pickle, as a worker gets them."""
    routes = pickle.loads(pickle.dumps(open_history(table, settings).routes))
    driven = [Roads(settings).driven(past)[0] for past in routes]
    return [[own.route.stops[stop] for stop in own.tour] for own in driven]


def as_listed(history):
    return history.groupby(["date", "route_id"]).stop_id.agg(list).tolist()


def night_shift(history):
    return (pd.to_datetime(history.date + " " + history.arrival) + pd.Timedelta("15h45min")).astype(str)


ORDERED = {
    "sequence": lambda history: history.drop(columns="arrival"),
    "sequence with gaps": lambda history: history.assign(sequence=history.sequence * 10),
    "arrival": lambda history: history.drop(columns="sequence"),
    "depot is number 0": lambda history: history.drop(columns=["type", "depot"]),
    "night by the clock": lambda history: history.assign(arrival=night_shift(history).str[11:]).drop(
        columns=["sequence", "departure"]
    ),
    "night by stamps alone": lambda history: history.assign(arrival=night_shift(history)).drop(
        columns=["sequence", "departure", "date"]
    ),
    "return row": lambda history: pd.concat(
        (history, history[history.sequence == 0].assign(sequence=99, arrival="17:00"))
    ),
}


@pytest.mark.parametrize("told", ORDERED.values(), ids=ORDERED)
def test_the_driven_order_is_found_whatever_the_order_of_the_rows(told, history):
    assert orders(told(history).sample(frac=1, random_state=0)) == as_listed(history)


def test_stops_within_one_minute_go_nearest_first():
    table = pd.DataFrame(
        {
            "route_id": 1,
            "stop_id": ["depot", "c", "a", "b"],
            "lat": 52,
            "lng": [5, 5.01, 5.012, 5.011],
            "arrival": ["8:00", "8:05", "8:06", "8:06"],
        }
    )
    assert orders(table) == [["depot", "c", "b", "a"]]


def test_a_first_stop_numbered_0_is_not_taken_for_the_depot_that_the_settings_give(history):
    depot, stops = history.iloc[0], history[history.sequence > 0].drop(columns="type")
    settings = Settings(tables=TableSettings(depot=(float(depot.lat), float(depot.lng))))
    assert orders(stops.assign(sequence=stops.sequence - 1), settings) == as_listed(history)


def test_a_bad_stop_costs_only_itself_and_a_bad_route_only_itself(history, caplog):
    expected = as_listed(history.drop([1, 2]))
    history.loc[1, "lat"], history.loc[2, "sequence"] = None, None
    assert orders(history) == expected
    assert "coordinates or an order: 2." in caplog.text
    history.loc[history.index[-8:], "sequence"] = 1
    assert len(drivelike.fit(history, SETTINGS).history) == len(expected) - 1
    assert "share the sequence 1" in caplog.text


def test_a_history_without_an_order_or_without_its_dates_says_so(history):
    with pytest.raises(InputError, match="'sequence' or 'arrival'"):
        open_history(history.drop(columns=["sequence", "arrival"]), SETTINGS)
    with pytest.raises(InputError, match="add a date column"):
        orders(history.drop(columns="date"))


def test_ratings_and_the_planned_order_are_read(history):
    planned = (100 - history.sequence).where(history.sequence > 0, 0)
    opened = open_history(history.assign(rating="low", planned_sequence=planned), SETTINGS)
    assert opened.routes[0].load().rating == "Low"
    assert [past.planned for past in opened.routes] == [tuple(stops[:0:-1]) for stops in as_listed(history)]


def test_held_out_days_teach_the_pace_nothing(history):
    def last_days_figures(table):
        return drivelike.backtest(table, SETTINGS, methods="shortest", days=1).to_frame()

    slow = history.arrival.where(history.date < history.date.max(), history.sequence.map("09:{:02}".format))
    expected = last_days_figures(history).filter(like="drive")
    assert expected.size
    pd.testing.assert_frame_equal(
        last_days_figures(history.assign(arrival=slow)).filter(like="drive"), expected
    )
    assert not last_days_figures(history.drop(columns="arrival")).filter(like="drive").equals(expected)


@pytest.mark.parametrize("unknown", [[], ["service_seconds"]])
def test_arrivals_come_close_to_the_true_ones_with_or_without_service_times(unknown, history):
    model = drivelike.fit(history.drop(columns=unknown), SETTINGS)
    roads = Roads(SETTINGS, model.pace)
    estimated = true = 0.0
    for past in model.history:
        driven, _ = roads.driven(past)
        route, tour = driven.route, driven.tour
        estimated += route.times[tour[:-1], tour[1:]].sum() + route.service[tour[:-1]].sum()
        true += past.arrivals.max() - past.vehicle.start
    assert estimated == pytest.approx(true, rel=0.05)


@pytest.mark.parametrize("zones", [["zone"], []], ids=["without zones", "with zones"])
def test_updating_with_known_routes_changes_nothing_even_after_the_pace_has_moved(zones, history):
    history, today = history.drop(columns=zones), history_table(CITY.new_routes()).drop(columns=zones)
    model = drivelike.fit(history, SETTINGS)
    newer = drivelike.update(model, today, SETTINGS)
    assert len(newer.history) == len(model.history) + 2
    assert newer.pace == drivelike.fit(pd.concat((history, today)), SETTINGS).pace != model.pace
    assert drivelike.update(newer, today.sample(frac=1, random_state=0), SETTINGS) is newer
    assert drivelike.update(newer, history, SETTINGS) is newer


def test_a_corrected_route_replaces_the_old_one_and_its_times(model, history):
    first = history[(history.date == history.date[0]) & (history.route_id == "01")]
    corrected = drivelike.update(model, first.drop([3, 4]), SETTINGS)
    assert len(corrected.history) == len(model.history)
    assert len(corrected.history[0].stops) == len(first) - 3
    assert corrected.pace == drivelike.fit(history.drop([3, 4]), SETTINGS).pace


def test_an_id_that_recurs_without_a_date_does_not_replace_another_day(history):
    monday, tuesday = (rows.drop(columns="date") for _, rows in list(history.groupby("date"))[:2])
    model = drivelike.fit(monday, SETTINGS)
    with pytest.raises(InputError, match="--date"):
        drivelike.update(model, tuesday, SETTINGS)
    assert (
        len(drivelike.update(model, tuesday, Settings(tables=TableSettings(date="2025-03-18"))).history) == 4
    )


def test_a_saved_model_plans_as_before_and_its_plan_reads_back(model, tmp_path):
    stops = stops_table(CITY.new_routes())
    plans = drivelike.plan(model, stops, SETTINGS)
    drivelike.save(model, tmp_path / "model")
    loaded = drivelike.load(tmp_path / "model")
    pd.testing.assert_frame_equal(drivelike.plan(loaded, stops, SETTINGS).table, plans.table)
    assert drivelike.update(loaded, history_table(CITY.history()), SETTINGS) is loaded

    plans.write(tmp_path / "plan.xlsx")
    read, _ = read_plan(tmp_path / "plan.xlsx", SETTINGS)
    for plan, stated in zip(plans.routes, read, strict=True):
        assert stated.stops == list(plan.stops[1:])
        np.testing.assert_allclose(stated.arrivals, plan.schedule.arrivals[1:], atol=0.6)


def test_the_score_is_zero_for_the_driven_order_and_ignores_a_cancelled_stop(model):
    driven = history_table(CITY.new_routes())
    plans = drivelike.plan(model, stops_table(CITY.new_routes()), SETTINGS)
    assert drivelike.score(driven, driven.drop(5), SETTINGS).mean == 0
    assert (
        0
        < drivelike.score(plans, driven, SETTINGS).mean
        == drivelike.score(plans.table, driven, SETTINGS).mean
    )


def test_first_stops_without_ids_are_the_depot_only_if_they_are_one_place():
    rows = pd.DataFrame(
        {"date": "2025-03-03", "vehicle": list("AAABBB"), "sequence": [1, 2, 3] * 2, "lng": 5.0}
        | {"lat": [52.0, 52.01, 52.02, 52.0, 52.03, 52.04]}
    )
    assert {past.day.depot.lat for past in open_history(rows, Settings()).routes} == {52.0}
    rows.loc[3, "lat"] = 52.05
    with pytest.raises(InputError, match="does not say where the routes start"):
        open_history(rows, Settings())
