"""Numbers, dates, times and durations, as people write them."""

import datetime
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from drivelike.errors import InputError
from drivelike.io.tables.columns import Column
from drivelike.io.tables.numbers import coordinates, durations, numbers
from drivelike.io.tables.reading import read_table
from drivelike.io.tables.stamps import as_date
from drivelike.io.tables.timestamps import day_numbers, timestamps
from drivelike.settings import TableSettings

DAY = datetime.date(2025, 3, 17)


def column(*cells, header="value", **settings):
    frame = pd.DataFrame({"id": range(len(cells)), header: pd.Series(cells, dtype=object)})
    return read_table(frame, [Column("id"), Column("value")], TableSettings(**settings))


def dates(table, name):
    return list(map(as_date, day_numbers(table, name)))


def places(*pairs):
    return read_table(
        pd.DataFrame(pairs, columns=["lat", "lng"]), [Column("lat"), Column("lng")], TableSettings()
    )


@pytest.mark.parametrize(
    "cell", [1234.5, "1234.5", "1234,5", "1,234.5", "1.234,5", "1 234,5", "1'234.5", "1.2345e3"]
)
def test_a_number_in_any_usual_spelling(cell):
    assert numbers(column(cell), "value") == [1234.5]


def test_decimals_or_thousands_are_settled_by_the_column_or_the_settings_or_asked_about():
    assert numbers(column("1,234", "2,5"), "value")[0] == 1.234
    assert numbers(column("1,234", "2.5"), "value")[0] == 1234
    assert numbers(column("1.234", 1.234, decimal=","), "value").tolist() == [1234, 1.234]
    with pytest.raises(InputError, match=r"row 1, column 'value': '1,234' .*tables.decimal"):
        numbers(column("7", "1,234"), "value")


def test_a_bad_cell_is_an_error_or_a_noted_fault_but_a_bad_column_is_always_an_error():
    table, faults = column("1", "N/A", "seven", "4"), {}
    with pytest.raises(InputError, match="row 2, column 'value': 'seven' is not a number"):
        numbers(table, "value")
    np.testing.assert_array_equal(numbers(table, "value", faults), [1, np.nan, np.nan, 4])
    assert list(faults) == [2]
    with pytest.raises(InputError, match="3 rows are like this"):
        numbers(column("a", "b", "c", "4"), "value", {})


@pytest.mark.parametrize(
    "pair", [("52,5", "-4,25"), ("52.5° N", "4.25° W"), ("N 52°30'", "4°15'00\"W"), (" +52.500 ", "−4.250")]
)
def test_coordinates_in_any_usual_spelling(pair):
    assert coordinates(places(pair)).tolist() == [[52.5, -4.25]]


@pytest.mark.parametrize(
    ("pair", "cause"),
    [
        ((-122.3, 47.6), "look swapped"),
        ((523702, 48952), "out of range"),
        (("4.2 E", "52 N"), "not a coordinate"),
    ],
)
def test_impossible_coordinates_name_the_cause(pair, cause):
    with pytest.raises(InputError, match=f"row 0, column 'lat'.*{cause}"):
        coordinates(places(pair))


DATES = "2025-03-17|2025/3/17|17/03/2025|3/17/25|17.03.25|17-3-2025|20250317|17-Mar-25|17 March 2025|45733"
WORDED_DATES = "Monday, March 17th, 2025|2025-03-17T00:00:00Z|17.03.2025 00:00|3/17/2025 12:00:00 AM"


@pytest.mark.parametrize(
    "cell", [*DATES.split("|"), *WORDED_DATES.split("|"), DAY, pd.Timestamp(DAY), 20250317]
)
def test_a_date_in_any_usual_spelling(cell):
    assert dates(column(cell, ""), "value") == [DAY, None]


def test_day_first_or_month_first_is_settled_by_another_date_or_the_settings_or_asked_about():
    assert dates(column("03/04/2025", "17/03/2025"), "value")[0].month == 4
    assert dates(column("03/04/2025", "03/17/2025"), "value")[0].month == 3
    assert dates(column("03/04/2025", day_first=True), "value")[0].month == 4
    for cells in (["04/04/2025", "03/04/2025"], ["04/04/2025", "17/03/2025", "03/17/2025"]):
        with pytest.raises(InputError, match=r"row 1, .* day-first or month-first.*--day-first"):
            dates(column(*cells), "value")


TIMES = "14:30|14:30:00|2:30 PM|2:30pm|2.30 p.m.|14.30|14h30|1430|0.604166667|17/03/2025 14:30"
STAMPS = [
    "14:30:0",
    "20250317T143000",
    "Mar 17, 2025 2:30 PM",
    "2025-03-17 14:30:00",
    "2025-03-17T14:30:00.000+01:00",
    "2025-03-17T14:30Z",
    45733.604166667,
]


@pytest.mark.parametrize(
    "cell", [*TIMES.split("|"), *STAMPS, datetime.time(14, 30), datetime.timedelta(hours=14.5)]
)
def test_a_time_in_any_usual_spelling(cell):
    assert timestamps(column(cell), "value").clock == [14.5 * 3600]


def test_midnight_and_noon_on_the_twelve_hour_clock():
    assert timestamps(column("12 am", "12:30 PM", "8", "24:00"), "value").clock.tolist() == [
        0,
        45000,
        28800,
        86400,
    ]


def test_stamps_with_an_offset_move_to_the_named_timezone():
    table = column("2025-03-17T13:30:00Z", "2025-07-17T07:30:00-05:00", "14:30", timezone="Europe/Paris")
    assert timestamps(table, "value").clock.tolist() == [14.5 * 3600] * 3


@pytest.mark.parametrize("cell", ["soon", "14:75", "13 pm", "2025-03-17", "31/02/2025 10:00"])
def test_what_is_no_time_is_refused(cell):
    with pytest.raises(InputError, match="is not a time"):
        timestamps(column(cell), "value")


@pytest.mark.parametrize(
    ("header", "cell"),
    [
        *[("value", cell) for cell in ("90 s", "1.5 min", "1,5 minutes", "0:01:30", "1m30s", "PT1M30S")],
        ("value", pd.Timedelta(seconds=90)),
        ("Value (min)", "1,5"),
        ("Value (min)", "1:30"),
        ("value_seconds", 90),
        ("valueHours", 0.025),
    ],
)
def test_a_duration_takes_its_unit_from_the_cell_or_the_header(header, cell):
    assert durations(column(cell, header=header), "value") == [90]


def test_a_duration_without_a_unit_is_asked_about():
    for cell in ("90", "2:30"):
        with pytest.raises(InputError, match=r"could be .*tables.duration_unit"):
            durations(column(cell), "value")
    assert durations(column("90", duration_unit="minutes"), "value") == [5400]


@pytest.mark.parametrize(
    ("header", "cell"),
    [
        *(
            ("value", cell)
            for cell in ("52.5, -4.25", "(52.5 -4.25)", "[52.5,-4.25]", "52,5; -4,25", "52,5 -4,25")
        ),
        *(
            ("value", cell)
            for cell in ("POINT(-4.25 52.5)", "SRID=4326;Point Z (-4.25 52.5 9)", "4.25 W 52.5 N")
        ),
        ("value", "52°30'00\"N 4°15'00\"W"),
        ("value (lon, lat)", "-4.25, 52.5"),
    ],
)
def test_both_coordinates_in_one_cell(header, cell):
    table = column(cell, "", header=header)
    for names in (("lat", "lng"), ("coordinates",)):
        found = coordinates(replace(table, headers=dict.fromkeys(names, header)))
        np.testing.assert_array_equal(found, [[52.5, -4.25], [np.nan, np.nan]])


@pytest.mark.parametrize("cell", ["52.5", "52,5", "52,5,4", "Main Street 4"])
def test_what_is_no_pair_of_coordinates_is_refused(cell):
    with pytest.raises(InputError, match="is not a latitude and a longitude"):
        coordinates(replace(column(cell), headers={"coordinates": "value"}))
