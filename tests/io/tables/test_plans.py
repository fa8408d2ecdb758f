"""A table of stops gives the same plan however it was saved, and no row is ever lost."""

import json
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import drivelike
from drivelike import InputError, RoadSettings, Settings, TableSettings
from drivelike.synthetic.city import City
from tests.sample_tables import history_table, stops_table

CITY = City(days=4, new_days=2, routes_per_day=2, zones_per_route=4, stops_per_zone=2, window_share=0.3)
RESULT = ["sequence", "arrival", "lateness_minutes", "flag"]


def settings(roads=None, **tables):
    return Settings(method="inverse", jobs=1, tables=TableSettings(**tables), roads=roads or RoadSettings())


@pytest.fixture(scope="module")
def model():
    return drivelike.fit(history_table(CITY.history()), settings())


@pytest.fixture
def stops():
    return stops_table(CITY.new_routes())


@pytest.fixture(scope="module")
def plan(model):
    return lambda stops, **tables: drivelike.plan(model, stops, settings(**tables)).table


@pytest.fixture(scope="module")
def clean(plan):
    return plan(stops_table(CITY.new_routes()))


def line(*stops, **columns):
    """One route along a parallel, with the depot at its west end."""
    lng = 5 + np.arange(len(stops) + 1) / 100
    kinds = ["depot"] + ["stop"] * len(stops)
    return pd.DataFrame(
        {"route_id": "1", "stop_id": ["D", *stops], "type": kinds, "lat": 52.0, "lng": lng, **columns}
    )


def twelve_hours(times):
    return times.map(lambda time: time and f"{pd.Timestamp(time):%I:%M %p}".lstrip("0"))


SAVED = {
    "semicolons and decimal commas": lambda stops: stops.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": lambda stops: stops.to_csv(index=False, decimal=","),
    "tabs": lambda stops: stops.to_csv(index=False, sep="\t"),
    "byte-order mark and CRLF": lambda stops: "\ufeff" + stops.to_csv(index=False, lineterminator="\r\n"),
    "title": lambda stops: "Stops, by route; week 12\n\n" + stops.to_csv(index=False),
    "blank rows": lambda stops: stops.to_csv(index=False).replace("\n02", "\n\n,,,\n02"),
    "case and spacing": lambda stops: stops.rename(
        columns=lambda name: f" {name.replace('_', ' ').title()} "
    ).to_csv(index=False),
    "latitude and lon": lambda stops: stops.rename(columns={"lat": "latitude", "lng": "lon"}).to_csv(
        index=False
    ),
    "longitude": lambda stops: stops.rename(columns={"lng": "Longitude (°)"}).to_csv(index=False),
    "any order": lambda stops: stops.sample(frac=1, random_state=0).iloc[:, ::-1].to_csv(index=False),
    "dates": lambda stops: stops.assign(date=pd.to_datetime(stops.date).dt.strftime("%d/%m/%Y")).to_csv(
        index=False
    ),
    "times": lambda stops: stops.assign(
        **{name: twelve_hours(stops[name]) for name in ("window_start", "window_end", "departure")}
    ).to_csv(index=False),
    "dates only in the stamps": lambda stops: (
        stops.assign(departure=stops.date + "T08:00").drop(columns="date").to_csv(index=False)
    ),
    "departure only at the depot": lambda stops: stops.assign(
        departure=stops.departure.where(stops.type == "depot")
    ).to_csv(index=False),
    "one window column": lambda stops: (
        stops.assign(time_window=(stops.window_start + "-" + stops.window_end).str.strip("-"))
        .drop(columns=["window_start", "window_end"])
        .to_csv(index=False)
    ),
    "service in minutes": lambda stops: (
        stops.assign(service_time=stops.service_seconds / 60)
        .drop(columns="service_seconds")
        .to_csv(index=False)
    ),
    "a depot typed in two ways": lambda stops: stops.assign(
        depot=stops.depot.where(stops.index != 3, "dep1.")
    ).to_csv(index=False),
    "no type": lambda stops: stops.drop(columns="type").to_csv(index=False),
}


@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
def test_an_ordinary_file_gives_the_clean_plan(saved, stops, plan, clean, tmp_path):
    (tmp_path / "stops.csv").write_bytes(saved(stops).encode())
    result = plan(tmp_path / "stops.csv")
    pd.testing.assert_frame_equal(result[RESULT], clean[RESULT])
    assert result.filter(regex="(?i)stop.id").squeeze().tolist() == clean.stop_id.tolist()


@pytest.mark.parametrize("suffix", ["xlsx", "parquet"])
def test_typed_cells_give_the_clean_plan(suffix, stops, plan, clean, tmp_path):
    for name in ("window_start", "window_end", "departure"):
        stops[name] = pd.to_datetime((stops.date + " " + stops[name]).where(stops[name] != ""))
    stops["date"], path = pd.to_datetime(stops.date), tmp_path / f"stops.{suffix}"
    (stops.to_excel if suffix == "xlsx" else stops.to_parquet)(path, index=False)
    pd.testing.assert_frame_equal(
        plan(path)[["stop_id", *RESULT]], clean[["stop_id", *RESULT]], check_dtype=False
    )


def test_a_route_is_its_depot_date_and_id(clean):
    routes = clean.groupby(["depot", "date", "route_id"])
    assert len(routes) == 8
    for _, rows in routes:
        assert rows.sequence.tolist() == list(range(len(rows)))
        assert rows.type.iloc[0] == "depot"
        assert rows.arrival.is_monotonic_increasing


def test_extra_columns_and_leading_zeros_are_carried_through_and_unused_ones_listed(model, tmp_path, caplog):
    line("007", "7", "NA", gate="B", postcode="01234", sequence=list("0312")).to_csv(
        tmp_path / "a.csv", sep=";", decimal=",", index=False
    )
    drivelike.plan(model, tmp_path / "a.csv", settings()).write(tmp_path / "plan.csv")
    result = pd.read_csv(tmp_path / "plan.csv", sep=";", dtype=str, keep_default_na=False)
    assert dict(zip(result.stop_id, result.input_sequence, strict=True)) == {
        "D": "0",
        "007": "3",
        "7": "1",
        "NA": "2",
    }
    assert (set(result.postcode), set(result.lat)) == ({"01234"}, {"52,0"})
    assert "columns not used: 'gate', 'postcode'" in caplog.text


def test_a_date_that_reads_two_ways_is_asked_about(plan):
    stops = line("a", "b", date="03/04/2025", departure="8:00")
    with pytest.raises(InputError, match="day-first or month-first"):
        plan(stops)
    assert plan(stops, day_first=False).arrival[0] == pd.Timestamp("2025-03-04 08:00")


def test_swapped_coordinates_are_refused_even_when_they_are_in_range(stops, plan):
    with pytest.raises(InputError, match="look swapped"):
        plan(stops.rename(columns={"lat": "lng", "lng": "lat"}))
    with pytest.raises(InputError, match="look swapped"):
        plan(stops[stops.type == "stop"], depot=(5.0, 52.0))
    with pytest.raises(InputError, match="out of range"):
        plan(stops.assign(lat=stops.lat * 1e6))


@pytest.mark.parametrize(
    ("place", "cause"),
    [
        ((None, None), "no usable"),
        ((0, 0), "no usable"),
        (("?!", 5), "'?!' is not"),
        ((252, 5), "out of range"),
        ((5, 52), "swapped"),
    ],
)
def test_a_stop_without_a_place_is_flagged_and_the_rest_are_ordered_as_usual(
    place, cause, stops, plan, clean
):
    lost = stops[stops.type == "stop"].head(1).assign(stop_id="lost", lat=place[0], lng=place[1])
    result = plan(pd.concat((stops, lost)))
    flagged = result[result.stop_id == "lost"].squeeze()
    assert cause in flagged.flag
    assert flagged.sequence > 0
    assert pd.isna(flagged.arrival)
    pd.testing.assert_frame_equal(result.drop(flagged.name).reset_index()[RESULT], clean[RESULT])


@pytest.mark.parametrize("kinds", [["depot"], ["depot", "stop"]])
def test_one_swapped_route_is_flagged_and_costs_no_other(kinds, stops, plan, clean):
    odd = line("a", "b", "c", depot="DEP2", date="2025-12-31", departure="8:00")
    odd.loc[odd.type.isin(kinds), ["lat", "lng"]] = (
        odd[odd.type.isin(kinds)][["lng", "lat"]].to_numpy().tolist()
    )
    result = plan(pd.concat((stops, odd)))
    pd.testing.assert_frame_equal(result.head(len(clean))[RESULT], clean[RESULT])
    assert result.flag.tail(4).str.contains("look swapped").all()


def test_a_row_without_a_route_stays_in_the_plan(stops, plan):
    result = plan(pd.concat((pd.DataFrame({"stop_id": ["Extra"], "service_seconds": [999]}), stops)))
    assert len(result) == len(stops) + 1
    assert "give every row its route" in result.flag.iloc[-1]
    assert result.sequence.isna().tolist() == [False] * len(stops) + [True]


def test_an_unreadable_window_flags_its_row_alone(plan):
    result = plan(line("a", "b", departure="8:00", window_end=["", "asap", "12:00"])).set_index("stop_id")
    assert result.flag.to_dict() == {
        "D": "",
        "b": "",
        "a": "row 1, column 'window_end': 'asap' is not a time; write it like 14:30 or 2025-03-17 14:30",
    }


def test_several_rows_at_one_stop_are_one_visit(stops, plan, clean):
    result = plan(pd.concat((stops, stops.iloc[::3])))
    assert len(result) == len(stops) + len(stops.iloc[::3])
    pd.testing.assert_frame_equal(result.drop_duplicates(ignore_index=True), clean)


def test_one_id_at_two_addresses_is_two_visits(plan):
    assert plan(line("shop", "b", "shop")).sequence.tolist() == [0, 1, 2, 3]


def test_the_model_the_settings_or_one_shared_row_can_give_the_depot(stops, plan, clean):
    is_depot, expected = stops.type == "depot", clean[clean.type == "stop"].reset_index()[RESULT]
    depots = stops[is_depot].drop_duplicates("depot")
    with pytest.raises(InputError, match="--depot LAT,LNG"):
        plan(stops[~is_depot].assign(depot="new " + stops.depot))
    pd.testing.assert_frame_equal(plan(stops[~is_depot])[RESULT], expected)
    given = plan(stops[~is_depot], depots={row.depot: (row.lat, row.lng) for row in depots.itertuples()})
    shared = plan(pd.concat((depots.assign(route_id=""), stops[~is_depot])))
    pd.testing.assert_frame_equal(given[RESULT], expected)
    pd.testing.assert_frame_equal(shared[RESULT].head(len(expected)), expected)


def test_a_row_for_the_return_is_the_depot_and_a_second_depot_is_flagged(plan):
    stops = line("a", "back", "yard").assign(
        type=["depot", "stop", "depot", "depot"], lng=[5, 5.01, 5, 5.2], departure=["8:00", "", "", ""]
    )
    result = plan(stops).set_index("stop_id")
    assert result.sequence.to_dict() == {"D": 0, "back": 0, "a": 1, "yard": 2}
    assert "second depot" in result.flag["yard"]


def test_a_table_without_the_depot_column_still_gets_what_was_learned(stops, plan, clean):
    result = plan(stops[stops.depot == "DEP2"].drop(columns="depot"))
    pd.testing.assert_frame_equal(result[RESULT], clean[clean.depot == "DEP2"].reset_index()[RESULT])


def test_pins_hold(plan):
    result = plan(line(*"abcde", pin=["", "", "Last", "", "first", ""]))
    assert (result.stop_id.iloc[1], result.stop_id.iloc[-1]) == ("d", "b")
    assert "2 stops are pinned first" in plan(line("a", "b", pin=["", "first", "first"])).flag[0]


def test_a_van_waits_for_a_window_to_open_and_lateness_is_in_minutes(plan):
    stops = line(
        "a",
        "b",
        departure="08:00",
        pin=["", "first", ""],
        window_start=["", "10:00", ""],
        window_end=["", "", "09:00"],
    )
    last = plan(stops).iloc[-1]
    assert "10:00:00" < last.arrival < "10:10:00"
    assert last.lateness_minutes == pytest.approx(pd.Timedelta(last.arrival).seconds / 60 - 540, abs=0.11)


def test_a_window_after_midnight_lies_ahead_of_a_night_route_and_one_in_the_morning_does_not(plan):
    night = plan(line("a", departure="22:00", window=["", "01:00 - 03:00"]))
    afternoon = plan(line("a", departure="14:00", window=["", "8am-10am"]))
    assert (night.lateness_minutes[1], night.flag[1]) == (0, "")
    assert "no order can meet" in afternoon.flag[1]


def test_windows_are_never_dropped_for_want_of_a_departure(stops, plan, clean):
    with pytest.raises(InputError, match="--departure"):
        plan(stops.drop(columns="departure"))
    pd.testing.assert_frame_equal(
        plan(stops.drop(columns="departure"), departure="8am")[RESULT], clean[RESULT]
    )
    result = plan(stops.assign(departure=stops.departure.where(stops.depot == "DEP1")))
    assert set(result[result.flag.str.contains("windows were not used")].depot) == {"DEP2"}


def test_utc_beside_local_times_is_asked_about(plan):
    stops = line("a", departure="2025-03-17T07:00:00Z", window_end=["", "12:00"])
    with pytest.raises(InputError, match=r"tables.timezone"):
        plan(stops)
    assert plan(stops, timezone="Europe/Amsterdam").arrival[0] == pd.Timestamp("2025-03-17 08:00")


@pytest.mark.parametrize("stops", [line(), line("a"), line("a", "b", "c").assign(lng=5.0)])
def test_the_smallest_routes(stops, model, tmp_path):
    plans = drivelike.plan(model, stops, settings())
    assert plans.table.sequence.tolist() == list(range(len(stops)))
    plans.write(
        *(tmp_path / f"plan.{suffix}" for suffix in ("csv", "xlsx", "parquet", "gpx", "geojson", "html"))
    )


def test_a_route_over_the_limit_is_refused(plan):
    with pytest.raises(InputError, match="over the limit"):
        plan(line(*map(str, range(5001))))


NAME = '<script>alert("a & b")</script>'


@pytest.fixture(scope="module")
def written(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("plan")
    stops = line(
        NAME, "b", "lost", departure="8:00", pin=["", "first", "", ""], note=["", "<b>gate\x0b</b>", "", ""]
    )
    stops.loc[3, "lat"] = None
    plans = drivelike.plan(model, pd.concat((stops, line("c").assign(route_id="<i>2</i>"))), settings())
    plans.write(folder / "plan.geojson", folder / "plan.gpx", folder / "plan.html")
    return folder


def test_geojson_has_a_closed_line_for_each_route_and_a_feature_for_each_stop(written):
    path, *stops = json.loads((written / "plan.geojson").read_text())["features"][:5]
    assert path["geometry"] == {
        "type": "LineString",
        "coordinates": [[5, 52], [5.01, 52], [5.02, 52], [5, 52]],
    }
    assert [(stop["properties"]["sequence"], stop["properties"]["stop_id"]) for stop in stops] == list(
        enumerate(["D", NAME, "b", "lost"])
    )
    assert stops[-1]["geometry"] is None


def test_gpx_is_well_formed_and_names_the_stop_that_it_cannot_show(written):
    first, _ = ElementTree.parse(written / "plan.gpx").getroot()
    assert [point.findtext("{*}name") for point in first.findall("{*}rtept")] == [
        "D",
        f"1. {NAME}",
        "2. b",
        "D",
    ]
    assert "lost" in first.findtext("{*}desc")


def test_names_stay_text_on_the_sheets(written):
    page, tags, texts = HTMLParser(), [], []
    page.handle_starttag, page.handle_data = lambda tag, _: tags.append(tag), texts.append
    page.feed((written / "plan.html").read_text(encoding="utf-8"))
    assert tags.count("section") == 2
    assert tags.count("script") == 1 and "i" not in tags  # The one script is our own.
    assert re.search(
        f"{re.escape(NAME)}.*<b>gate.*lost.*no usable coordinates.*<i>2</i>", "".join(texts), re.DOTALL
    )
