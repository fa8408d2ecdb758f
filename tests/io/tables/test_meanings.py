"""Rows and headers that could be taken for something else, in a table of routes."""

import numpy as np
import pandas as pd
import pytest

import drivelike
from drivelike import InputError, Settings, TableSettings
from drivelike.errors import ModelError


def settings(**tables):
    return Settings(method="shortest", jobs=1, tables=TableSettings(**{"departure": "08:00"} | tables))


def line(ids, **columns):
    """One route along a parallel, 700 m between stops. The first is the depot."""
    kinds, lng = ["depot"] + ["stop"] * (len(ids) - 1), 5 + np.arange(len(ids)) / 100
    return pd.DataFrame(
        {"route_id": "1", "stop_id": list(ids), "type": kinds, "lat": 52.0, "lng": lng} | columns
    )


MODEL = drivelike.fit(line("Dab", sequence=range(3)), settings())


def plan(stops, matrix=None, **tables):
    return drivelike.plan(MODEL, stops, settings(**tables), matrix=matrix).table


def workbook(path, **sheets):
    with pd.ExcelWriter(path) as book:
        for name, table in sheets.items():
            table.to_excel(book, sheet_name=name, index=False)
    return path


@pytest.mark.parametrize("kind", ["Return", "Warehouse", "station", "end"])
def test_a_customer_of_a_type_that_a_depot_might_have_is_a_stop(kind):
    stops = line("Dab", type=["depot", "Delivery", kind])
    for result in (plan(stops), plan(stops[1:], depot=(52, 5))):
        assert sorted(result.query("stop_id != 'D'").sequence) == [1, 2]
        assert not any(result.flag)


def test_those_types_mark_the_depot_where_nothing_else_does_and_at_its_place():
    result = plan(line("YaZb", type=["Start", "stop", "Return", "end"], lng=[5, 5.01, 5, 5.1]))
    assert set(result.query("sequence == 0").stop_id) == {"Y", "Z"}


def test_a_customer_with_the_depots_id_is_served():
    assert plan(line("112", lng=[5, 5.001, 5.01])).sequence.tolist() == [0, 1, 2]


def test_windows_that_do_not_overlap_are_two_visits():
    stops = line(
        "Daaab", lng=[5, 5.01, 5.01, 5.01, 5.02], window=["", "15:00-16:00", "8-17", "8:00-9:00", ""]
    )
    result = plan(stops).set_index("window")
    assert result.sequence["8:00-9:00"] == result.sequence["8-17"] < result.sequence["15:00-16:00"]
    assert result.lateness_minutes.sum() == 0


def test_an_address_that_is_pinned_to_both_ends_is_two_visits():
    result = plan(line("Daba", lng=[5, 5.01, 5.02, 5.01], pin=["", "last", "", "first"]))
    assert (result.sequence.tolist(), result.pin.tolist()) == ([0, 1, 2, 3], ["", "first", "", "last"])


def test_the_time_of_the_return_is_not_the_departure():
    day = line("DabD", lng=[5, 5.01, 5.02, 5], type=["depot", "stop", "stop", "depot"], sequence=range(4))
    day = day.assign(arrival=["", "08:09", "08:20", "12:00"], window_end=["", "10:00", "10:00", ""])
    history = pd.concat(day.assign(date=date) for date in ("2025-03-17", "2025-03-18"))
    assert not drivelike.backtest(history, settings(), methods="shortest").to_frame().late_stops.any()


def test_a_night_window_that_is_still_open_needs_no_wait():
    assert plan(line("Dab", window=["", "22:00-06:00", ""]), departure="04:00").arrival.max() < "05:00"


def test_windows_on_several_days_do_not_split_a_route_unasked():
    stops = line("Dab", deadline=["", "2025-03-18 12:00", "2025-03-19 12:00"])
    with pytest.raises(InputError, match=r"row 2.*later day.*--date"):
        plan(stops)
    assert plan(stops.assign(date="2025-03-18")).sequence.tolist() == [0, 1, 2]


def test_a_header_can_say_that_durations_are_minutes_and_seconds():
    assert plan(line("Dabc", **{"service (mm:ss)": ["", "0:45", "0:30", "2:00"]})).arrival.max() < "08:30"


@pytest.mark.parametrize("place", [(-52, 5), (52, 0), (5.2, 5)])
def test_a_stop_far_beyond_the_rest_is_flagged_and_delays_no_other(place):
    stops = line("Dabc")
    stops.loc[2, ["lat", "lng"]] = place
    result = plan(stops)
    assert result.flag.str.contains("kilometres from the other stops").tolist() == [False, False, False, True]
    assert result.arrival.max() < "08:30"


def test_a_long_haul_is_no_fault_and_a_depot_out_of_reach_is():
    assert not any(plan(line("Dabc", lng=[5, 9, 13, 17])).flag)
    with pytest.raises(InputError, match="depot is far from the stops"):
        plan(line("Dabc", lat=[-52, 52, 52, 52]))


def test_a_plan_is_read_back_in_its_own_order_whatever_the_input_called_its_sequence():
    driven, own = line("Dabcd", Volgorde=[0, 3, 1, 4, 2]), settings(columns={"sequence": "Volgorde"})
    plans = drivelike.plan(MODEL, driven, own)
    assert drivelike.score(plans.table, driven, own).mean == drivelike.score(plans, driven, own).mean > 0


def test_a_column_may_be_named_by_any_of_its_names():
    stops = line("Dab", Wagen=["", "1", "2"]).assign(route_id=["", "1", "1"])
    assert plan(stops, columns={"route": "Wagen"}).sequence.tolist()[:2] == [1, 1]


@pytest.mark.parametrize(
    ("columns", "message"), [({"rout": "Wagen"}, "names 'rout'"), ({"route_id": "Wagn"}, "is 'Wagen' meant")]
)
def test_a_slip_in_a_named_column_is_refused(columns, message):
    with pytest.raises(InputError, match=message):
        plan(line("Dab", Wagen="1"), columns=columns)


def test_the_sheet_of_a_matrix_is_never_guessed(tmp_path):
    square = pd.DataFrame({"minutes": ["D", "a"], "D": [0, 7], "a": [7, 0]})
    stops = workbook(tmp_path / "week.xlsx", Mon=line("Da"), Tue=line("Db"))
    times = workbook(tmp_path / "times.xlsx", Sheet1=square, Sheet2=pd.DataFrame())
    assert plan(stops, times, sheet="Mon").arrival.tolist() == ["08:00:00", "08:07:00"]
    with pytest.raises(InputError, match="has the sheets 'km', 'minutes'"):
        plan(line("Da"), workbook(times, km=square, minutes=square))


def test_no_other_sheet_stands_in_for_a_chosen_one_that_is_empty(tmp_path):
    with pytest.raises(InputError, match="is empty"):
        plan(workbook(tmp_path / "week.xlsx", Mon=line("Da"), Tue=pd.DataFrame()), sheet="Tue")


def test_a_column_of_lists_is_carried_as_text(tmp_path):
    plans = drivelike.plan(MODEL, line("Dab", tags=[np.array(["x", "y"]), {"a": 1}, None]), settings())
    plans.write(*(tmp_path / f"plan.{suffix}" for suffix in ("csv", "xlsx", "parquet", "html")))
    assert "['x', 'y']" in (tmp_path / "plan.csv").read_text()


def test_a_model_may_be_given_by_its_folder_and_other_things_get_a_clear_error(tmp_path):
    drivelike.save(MODEL, tmp_path)
    assert len(drivelike.plan(tmp_path, line("Dab"), settings()).table) == 3
    with pytest.raises(ModelError, match="not a dict"):
        drivelike.plan({}, line("Dab"))
    with pytest.raises(InputError, match="not a list"):
        drivelike.fit([line("Dab")])
