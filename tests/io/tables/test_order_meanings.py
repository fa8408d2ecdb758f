"""Rows and headers that could be taken for something else, in a fleet's tables."""

import numpy as np
import openpyxl
import pandas as pd
import pytest

from drivelike import InputError, Settings, fleet
from drivelike.synthetic.fleet import Firm
from tests.sample_tables import service_starts

HISTORY = Firm(vans=2, stops_per_van=4, days=6).history()
QUICK = Settings(method="shortest", jobs=1, fleet=fleet.FleetSettings(iterations=30))
MODEL = fleet.build(HISTORY, settings=QUICK)


def stops(ids, **columns):
    lon = 5.01 + np.arange(len(ids)) / 100
    return pd.DataFrame({"stop": list(ids), "lat": 45.0, "lon": lon, "demand": 1} | columns)


def visits(history):
    return sum(len(past.stops) for past in fleet.build(history, settings=QUICK).history)


def van(**columns):
    return pd.DataFrame([{"vehicle": "V", "capacity": 20} | columns])


def plan(table, vehicles=None):
    result = fleet.plan(MODEL, table, van() if vehicles is None else vehicles, settings=QUICK)
    return result.query("sequence > 0")


def test_a_customer_with_a_return_is_served():
    assert sorted(plan(stops("ab", type=["Delivery", "Return"])).stop) == ["a", "b"]
    kinds = np.where(HISTORY.index == 2, "return", "delivery")
    assert visits(HISTORY.assign(type=kinds)) == visits(HISTORY)


@pytest.mark.parametrize(
    ("shift", "window", "hours"),
    [
        ({"shift_start": "04:00"}, "22:00-06:00", (4, 5)),
        ({"shift_start": "22:00", "shift_end": "06:00"}, "01:00-03:00", (25, 27)),
        ({"shift_start": "18:00", "shift_end": "07:00"}, "02:00-03:00", (26, 27)),
    ],
)
def test_night_windows_fall_within_the_shift(shift, window, hours):
    result = plan(stops("a", window=window), van(**shift))
    assert hours[0] <= service_starts(result).item() < hours[1]
    assert not result.note.item()


def test_windows_on_several_days_are_not_served_on_one_unasked():
    with pytest.raises(InputError, match="later day"):
        plan(stops("ab", window_end=["2025-04-01 10:00", "2025-04-02 10:00"]))


@pytest.mark.parametrize("starts", [["", "08:00", "15:00"], ["08:00", "08:00", "15:00"]])
def test_rows_whose_windows_do_not_all_overlap_are_two_visits(starts):
    result = plan(stops("aaa", lon=5.01, window_start=starts, window_end=["09:00", "17:00", "16:00"]))
    assert result.sequence.tolist() == [1, 1, 2]
    assert not any(result.note)


def test_a_merged_demand_counts_once(tmp_path):
    stops("aaa", lon=5.01, demand=6).to_excel(path := tmp_path / "stops.xlsx", index=False)
    book = openpyxl.load_workbook(path)
    book.active.merge_cells("D2:D4")
    book.save(path)
    assert plan(path).load.max() == 6


def test_demand_and_capacity_must_be_in_one_measure():
    table, kilos = stops("ab").drop(columns="demand"), van().rename(columns={"capacity": "Payload (kg)"})
    with pytest.raises(InputError, match="demand in 't' and capacity in 'kg'"):
        plan(table.assign(**{"Weight (t)": 0.9}), kilos)
    with pytest.raises(InputError, match="cannot tell whether to hold 'Qty' or 'Weight' against 'capacity'"):
        plan(table.assign(Qty=2, Weight=900))
    assert plan(table.assign(**{"Weight (kgs)": 9}), kilos).load.max() == 18


def test_a_stop_far_beyond_the_rest_is_flagged():
    result = plan(stops("ab", lat=[45, -45]))
    assert result.km.max() < 5
    assert "kilometres from the other stops" in result.note.iloc[-1]


def test_a_note_goes_to_its_own_row_among_namesakes():
    result = plan(
        stops("aaa", lat=[45, 45, None], window=["01:00-02:00", "09:00-12:00", ""]), van(shift_start="8:00")
    )
    assert result.set_index("window").note.str[:10].to_dict() == {
        "09:00-12:00": "",
        "": "has no usa",
    }


def test_a_stop_called_total_is_no_row_of_sums():
    assert len(plan(stops(["Total Valence", "a", "b"], demand=[5, 2, 3]))) == 3


@pytest.mark.parametrize(("column", "slip"), [("capacity", "tbc"), ("lat", 46)])
def test_a_slip_in_the_history_costs_no_stop(column, slip):
    history = HISTORY.assign(capacity=30).astype(object)
    history.loc[0, column] = slip
    assert visits(history) == visits(HISTORY)


def test_a_plan_can_be_planned_again_and_again():
    assert plan(plan(plan(stops("ab")))).columns.is_unique
