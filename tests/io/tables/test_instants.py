"""Times are instants, however they are written and whatever the clocks do."""

import datetime

import pandas as pd
import pytest

import drivelike
from drivelike.errors import InputError
from drivelike.io.tables.columns import HISTORY, ORDERS, STOPS
from drivelike.io.tables.days import Reading, read_days
from drivelike.io.tables.history import read_history
from drivelike.io.tables.vehicles import read_roster
from drivelike.settings import RoadSettings, Settings, TableSettings

HOUR = 3600
AMSTERDAM = {"timezone": "Europe/Amsterdam"}


def route(**columns):
    """A depot, and a stop for each cell of the longest list. Other values hold for all rows."""
    size = max(len(cells) for cells in columns.values() if isinstance(cells, list))
    cells = {name: ["", *own] if isinstance(own, list) else own for name, own in columns.items()}
    places = {"lat": [52 + step / 100 for step in range(size + 1)], "lng": 5}
    return pd.DataFrame({"route": "1", "stop": ["depot", *"ABCDEFGHIJ"[:size]], **places, **cells})


def read(frame, **settings):
    return read_days(frame, STOPS, Reading(Settings(tables=TableSettings(**settings))))


def hours(frame, **settings):
    return (read(frame, **settings).days[0].jobs.windows / HOUR).round(4).tolist()


def history(frame, **settings):
    return read_history(frame, Reading(Settings(tables=TableSettings(**settings))))


@pytest.fixture(scope="module")
def plan(tmp_path_factory):
    """Every leg takes an hour."""
    times = tmp_path_factory.mktemp("times") / "times.csv"
    times.write_text("from,to,minutes\ndepot,A,60\nA,depot,60\n")
    settings = {"method": "shortest", "jobs": 1, "roads": RoadSettings(matrix=str(times))}
    model = drivelike.fit(route(sequence=[1]), Settings(**settings))

    def plan(frame, **tables):
        return drivelike.plan(model, frame, Settings(**settings, tables=TableSettings(**tables)))

    return plan


@pytest.mark.parametrize(
    ("date", "departure", "closes", "arrival", "late", "back"),
    [
        ("2025-03-30", "01:45", "03:15", "2025-03-30 03:45", 30, "04:45"),
        ("2025-03-30", "2025-03-30T00:45Z", "2025-03-30T03:15+02:00", "2025-03-30 03:45", 30, "04:45"),
        ("2025-03-30", "00:45Z", "01:15Z", "2025-03-30 03:45", 30, "04:45"),
        ("2025-03-30", "01:45", "02:30", "2025-03-30 03:45", 45, "04:45"),
        ("2025-03-30", "03:30", "01:30", "2025-03-30 04:30", 120, "05:30"),
        ("2025-03-30", "08:00", "08:50", "2025-03-30 09:00", 10, "10:00"),
        ("2025-03-29", "25:30", "3:10 (+1)", "2025-03-30 03:30", 20, "04:30"),
        ("2025-03-29", "23:30", "00:20", "2025-03-30 00:30", 10, "01:30"),
        ("2025-10-26", "02:30", "2025-10-26T02:20+01:00", "2025-10-26 02:30", 10, "03:30"),
        ("2025-10-26", "01:30", "2025-10-26T02:20+01:00", "2025-10-26 02:30", 0, "02:30"),
        ("2025-10-26", "2025-10-26T02:30+01:00", "03:20", "2025-10-26 03:30", 10, "04:30"),
    ],
)
def test_a_plan_over_a_change_of_clocks(plan, tmp_path, date, departure, closes, arrival, late, back):
    plans = plan(route(date=date, departure=departure, window_end=[closes]), **AMSTERDAM)
    stop = plans.table.iloc[1]
    assert (stop["arrival"], stop["lateness_minutes"], stop["route_hours"]) == (
        pd.Timestamp(arrival),
        late,
        2,
    )
    assert f"{stop['back']:%H:%M}" == back
    plans.write(tmp_path / "a.html")
    sheet = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert f"back at {back}" in sheet
    assert f">{arrival[-5:]}<" in sheet


def test_sheets_give_windows_by_the_wall_clock(plan, tmp_path):
    plans = plan(route(date="2025-03-29", departure="22:00", window=["23:00-05:00"]), **AMSTERDAM)
    plans.write(tmp_path / "a.html")
    assert "23:00–05:00" in (tmp_path / "a.html").read_text(encoding="utf-8")


def test_a_window_may_lie_within_the_hour_that_comes_twice(caplog):
    frame = route(
        date="2025-10-26", departure="01:00", window=["2025-10-26T02:15+02:00/2025-10-26T02:15+01:00"]
    )
    assert hours(frame, **AMSTERDAM) == [[2.25, 3.25]]
    assert hours(route(date="2025-10-26", departure="01:00", window=["02:30-04:00"]), **AMSTERDAM) == [
        [2.5, 5]
    ]
    assert "02:30 comes twice" in caplog.text


def test_a_shift_that_holds_every_day_is_an_hour_shorter_in_spring():
    settings = Settings(tables=TableSettings(**AMSTERDAM))
    vans = pd.DataFrame({"vehicle": ["V"], "shift_start": "22:00", "shift_end": "06:00"})
    reading = Reading(settings, roster=read_roster(vans, None, settings.tables))
    orders = pd.concat(route(date=day, zone=["Z"]) for day in ("2025-03-28", "2025-03-29", "2025-10-25"))
    vehicles = [day.vehicles[0] for day in read_days(orders.drop(columns="route"), ORDERS, reading).days]
    assert [(van.end - van.start) / HOUR for van in vehicles] == [8, 7, 9]


def test_history_keeps_its_order_and_pace_when_the_clocks_go_back():
    frame = route(arrival=["2025-10-26T02:10+01:00", "2025-10-26T02:50+02:00"])
    for settings in (AMSTERDAM, {}):
        (past,) = history(frame, **settings)
        assert past.day.jobs.ids.tolist() == ["B", "A"]
        assert past.arrivals[1] - past.arrivals[0] == 20 * 60


def test_mixed_offsets_go_by_the_departure_s(plan, caplog):
    plans = plan(route(departure="2025-04-17T08:00-05:00", window_end=["2025-04-17T09:30-04:00"]))
    assert plans.table["lateness_minutes"][1] == 30
    assert "tables.timezone" in caplog.text


def test_mixed_offsets_beside_a_plain_time_are_asked_about():
    with pytest.raises(InputError, match=r"other offsets; set tables\.timezone"):
        read(route(departure="08:00", window_end=["2025-04-17T09:30-04:00", "2025-04-17T09:30-05:00"]))


def test_routes_of_different_seasons_keep_their_own_offsets():
    stamps = "2025-01-10T08:00+01:00", "2025-07-10T08:00+02:00"
    days = read(pd.concat(route(date=own[:10], departure=own, zone=["Z"]) for own in stamps)).days
    assert [day.vehicles[0].start for day in days] == [8 * HOUR] * 2


@pytest.mark.parametrize(
    ("cell", "window"),
    [
        ("2025-03-18 10:00 - 2025-03-18 11:00", [10, 11]),
        ("2025-03-18 10:00-11:00", [10, 11]),
        ("2025-03-18 10:00-2025-03-19 11:00", [10, 35]),
        ("18/03/2025 10:00 to 11:00", [10, 11]),
        ("2025-03-19 10:00–11:00", [34, 35]),
        ("2025-03-18T10:00-05:00/2025-03-18T11:00-05:00", [10, 11]),
        ("2025-03-18T10:00:00-05:00 - 2025-03-18T11:00:00-05:00", [10, 11]),
        ("Tue 18 Mar, 10am - 11am", [10, 11]),
        ("9:15:0-12:0:0", [9.25, 12]),
        ("11:00pm - 1:30am (+1)", [23, 25.5]),
        ("00:30+1 - 04:00 +1d", [24.5, 28]),
        ("22:00-06:00 next day", [22, 30]),
        ("8-12", [8, 12]),
        ("0800-1230", [8, 12.5]),
        ("8.30-12.00", [8.5, 12]),
        ("480-720", [8, 12]),
    ],
)
def test_a_window_in_one_cell(cell, window):
    assert hours(route(date="2025-03-18", departure="07:00", window=[cell])) == [window]


@pytest.mark.parametrize("joint", [";", ", ", " or ", " / ", "\n", " ", " & ", "|"])
def test_a_cell_may_list_windows_to_choose_from(joint):
    listing = read(route(departure="07:00", window=[f"08:00-10:00{joint}18:00-20:00"]))
    jobs = listing.days[0].jobs
    assert (jobs.windows / HOUR).tolist() == [[8, 20]] and (jobs.closures / HOUR).tolist() == [[[10, 18]]]


@pytest.mark.parametrize("cell", ["2-4 pm", "mornings", "10:00", "#N/A"])
def test_what_is_no_window_is_quoted_as_it_was_written(cell):
    assert f"'{cell}' is not a time window" in read(route(departure="07:00", window=[cell])).faults[1]


@pytest.mark.parametrize(
    ("opens", "closes", "window"),
    [
        ("480", "1020", [8, 17]),
        ("800", "1030", [8, 10.5]),
        ("0900", "1200", [9, 12]),
        ("83000", "143000", [8.5, 14.5]),
        ("28800", "43200", [8, 12]),
        (0.25, 0.5, [6, 12]),
        ("0,25", "0,75", [6, 18]),
        (0.75, 1, [18, 24]),
        (8.3, 14.3, [8.5, 14.5]),
        (8.75, 12, [8.75, 12]),
        (45734.25, 45734.5, [6, 12]),
        ("18:00", datetime.date(1900, 1, 1), [18, 24]),
        (datetime.datetime(1900, 1, 1, 9), datetime.datetime(1900, 1, 1, 10), [9, 10]),
        ("12:30am (+1)", "4:00am (+1)", [24.5, 28]),
    ],
)
def test_a_window_in_two_cells(opens, closes, window):
    frame = route(date="2025-03-18", departure="05:00", window_start=[opens], window_end=[closes])
    assert hours(frame) == [window]


@pytest.mark.parametrize(("opens", "closes"), [(600, 720), (900, 1200), (8.5, 9.25), (43200, 50400)])
def test_numbers_that_fit_two_units_are_asked_about(opens, closes):
    with pytest.raises(InputError, match=r"row 1, column 'window_start'.*could be .* or .*tables\.time_unit"):
        read(route(departure="05:00", window_start=[opens], window_end=[closes]))


def test_a_slip_among_clock_times_does_not_make_them_minutes():
    with pytest.raises(InputError, match="time_unit"):
        read(route(departure="05:00", window_end=[800, 1000, 1475]))


def test_a_whole_hour_stays_one_beside_other_units():
    (day,) = read(route(departure=8, window_start=[480], window_end=[1020])).days
    assert (day.vehicles[0].start, *day.jobs.windows[0]) == (8 * HOUR, 8 * HOUR, 17 * HOUR)


def test_a_header_or_the_setting_gives_the_unit():
    assert hours(route(**{"window_start (min)": [600], "window_end_MIN": [720]})) == [[10, 12]]
    assert hours(route(window_start=[600], window_end=[720]), time_unit="minutes") == [[10, 12]]
    assert hours(route(window_start=[900], window_end=[1200]), time_unit="hhmm") == [[9, 12]]
    columns = {"window_start": "slot_min", "window_end": "slot_max"}
    assert hours(route(slot_min=[800], slot_max=[1030]), columns=columns) == [[8, 10.5]]


def test_stamps_without_a_year_take_it_from_their_route_or_the_setting():
    frame = route(arrival=["09-25 09:00:00", "09-25 09:10:00"])
    with pytest.raises(InputError, match=r"row 1, .*has no year; set tables\.year"):
        read_days(frame, HISTORY, Reading(Settings()))
    assert history(frame, year=2024)[0].key.date == datetime.date(2024, 9, 25)
    (past,) = history(route(date="2024-12-31", arrival=["31/12 23:30", "01/01 00:30"]))
    assert (past.arrivals / HOUR).tolist() == [23.5, 24.5]


def test_dates_without_a_year_run_on_over_new_year():
    frame = pd.concat(route(date=date, sequence=[1]) for date in ("Jan 2", "30 Dec"))
    assert [str(past.key.date) for past in history(frame, year=2024)] == ["2024-12-30", "2025-01-02"]
