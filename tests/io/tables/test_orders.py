import numpy as np
import pandas as pd
import pytest

from drivelike import fleet
from drivelike.errors import InputError
from drivelike.problem.day import MAX_DAY_STOPS
from drivelike.settings import Settings, TableSettings
from drivelike.synthetic.fleet import Firm
from tests.sample_tables import service_starts

FIRM = Firm(vans=2, stops_per_van=4, days=4, new_share=0)
HISTORY, STOPS = FIRM.history(), FIRM.stops().reset_index(drop=True)
QUICK = Settings(jobs=1, fleet=fleet.FleetSettings(iterations=30))


def build(history, distances=None, **settings):
    return fleet.build(history, distances=distances, settings=Settings(method="shortest", jobs=1, **settings))


MODEL = build(HISTORY)


def remembered(model):
    return [(past.key.date, past.vehicle.name, past.stops) for past in model.history]


def plan(stops=STOPS, vehicles=2, capacity=20, model=MODEL, **options):
    return fleet.plan(model, stops, vehicles, capacity=capacity, settings=QUICK, **options)


def changed(table, row, **cells):
    table = table.astype(object)
    table.loc[row, list(cells)] = list(cells.values())
    return table


def test_a_history_as_a_european_spreadsheet_saves_it(tmp_path):
    headers = ["Delivery Date", "VAN", "Seq.", "Customer ID", "Latitude", "Longitude", "Qty"]
    table = HISTORY.assign(date=[f"{day:%d.%m.%Y}" for day in HISTORY["date"]]).set_axis(headers, axis=1)
    text = table.sample(frac=1, random_state=0).to_csv(
        sep=";", decimal=",", index=False, lineterminator="\r\n"
    )
    (path := tmp_path / "history.csv").write_bytes(f"\ufeffRoutes in March\r\n\r\n{text}\r\n".encode())
    with pytest.raises(InputError, match="day-first or month-first"):
        build(path)
    assert remembered(build(path, tables=TableSettings(day_first=True))) == remembered(MODEL)


@pytest.mark.parametrize(
    ("table", "settings"),
    [
        (HISTORY.replace("depot", "HQ"), {}),
        (HISTORY.query("sequence > 0"), {"tables": TableSettings(depot=(45, 5))}),
        (pd.concat([HISTORY, HISTORY.query("sequence == 0").assign(sequence=99)]), {}),
        (
            pd.concat([HISTORY.query("sequence > 0"), STOPS[:1].assign(stop="0", date=None)]),
            {"fleet": fleet.FleetSettings(depot_id="0")},
        ),
        (
            HISTORY.assign(arrival=[f"{8 + turn}:00" for turn in HISTORY["sequence"]]).drop(
                columns="sequence"
            ),
            {},
        ),
        (pd.concat([HISTORY, HISTORY[2:3]]), {}),
        (changed(HISTORY, 1, lat=None, lon=None), {}),
    ],
    ids=[
        "common start",
        "no depot rows",
        "return rows",
        "one depot row",
        "arrivals",
        "two parcels",
        "blank place",
    ],
)
def test_ways_to_write_the_same_history(table, settings):
    assert remembered(build(table, **settings)) == remembered(MODEL)


def test_a_vehicle_that_reloads_drives_two_routes():
    day = HISTORY[:10].assign(vehicle="Van 1", sequence=range(10))
    routes = build(day).history
    assert [(past.vehicle.name, past.key.id) for past in routes] == [
        ("Van 1", "Van 1"),
        ("Van 1", "Van 1 (trip 2)"),
    ]
    assert [past.stops for past in routes] == [past.stops for past in MODEL.history[:2]]


@pytest.mark.parametrize("cells", [{"sequence": "x"}, {"sequence": None}, {"lat": 95.0, "stop": "new"}])
def test_a_row_without_an_order_or_a_place_costs_only_its_stop(cells, caplog):
    assert remembered(build(changed(HISTORY, 2, **cells))) == remembered(build(HISTORY.drop(2)))
    assert "for want of coordinates or an order: 1." in caplog.text


def test_a_bad_demand_costs_only_its_cell(caplog):
    assert remembered(build(changed(HISTORY, 2, demand=-1))) == remembered(MODEL)
    assert "row 2, column 'demand'" in caplog.text


def test_two_stops_in_one_turn_cost_only_their_route(caplog):
    assert remembered(build(changed(HISTORY, 2, sequence=3))) == remembered(MODEL)[1:]
    assert "Skipped route Van 1" in caplog.text


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (HISTORY.query("sequence > 0"), "does not say where the routes start"),
        (HISTORY.drop(columns="sequence"), "'sequence' or 'arrival'"),
        (HISTORY.drop(columns="lat"), "no column for lat"),
        (HISTORY.query("sequence == 0"), "no usable route"),
    ],
)
def test_a_history_that_cannot_be_used_says_why(table, message):
    with pytest.raises(InputError, match=message):
        build(table)


@pytest.mark.parametrize("place", [(None, None), (0, 0), ("?!", 5), (5, 45)])
def test_a_stop_without_a_place_stays_flagged_and_the_others_are_ordered_as_usual(place):
    planned = plan(changed(STOPS, 3, lat=place[0], lon=place[1]))
    flagged = planned[planned["note"] != ""]
    assert flagged["stop"].tolist() == [STOPS["stop"][3]]
    assert flagged["vehicle"].notna().all()
    assert planned.drop(flagged.index)["stop"].tolist() == plan(STOPS.drop(3))["stop"].tolist()


def test_a_flagged_stop_overloads_no_vehicle():
    table = changed(STOPS[:4].assign(demand=[0, 3, 3, 2]), 3, lat=None)
    last = plan(table, capacity=4).iloc[-1]
    assert pd.isna(last["vehicle"])
    assert "no vehicle has room" in last["note"]


def test_rows_at_one_stop_are_one_visit_unless_their_windows_exclude_it():
    twice = pd.concat([STOPS, STOPS[1:2]], ignore_index=True)
    visits = plan(twice).query(f"stop == '{STOPS['stop'][1]}'")
    assert len(visits) == 2
    assert len(visits[["vehicle", "sequence"]].drop_duplicates()) == 1
    planned = plan(twice.assign(window=["", "09:00-10:00", *[""] * 7, "15:00-16:00"]))
    assert sorted(service_starts(planned.query("window > ''")).round().astype(int)) == [9, 15]


def test_ids_stay_text_and_other_columns_are_carried(tmp_path, caplog):
    caplog.set_level("INFO")
    table = STOPS.assign(stop=["depot", "007", "NA", "=1+1", *"abcde"], remark=list("_ABCDEFGH"), km=1)
    table.to_csv(tmp_path / "stops.csv", index=False)
    plan(tmp_path / "stops.csv", out=tmp_path / "plan.csv")
    written = pd.read_csv(tmp_path / "plan.csv", dtype=str, keep_default_na=False).set_index("stop")
    assert written.loc[["007", "NA", "'=1+1"], "remark"].tolist() == ["A", "B", "C"]
    assert "input_km" in written
    assert "columns not used: 'remark'" in caplog.text


def test_a_plan_can_be_read_back_as_history(tmp_path):
    planned = plan(out=tmp_path / "plan.xlsx")
    driven = planned.query("sequence > 0").groupby(["date", "vehicle"])["stop"].agg(list)
    assert remembered(build(tmp_path / "plan.xlsx")) == [(*key, stops) for key, stops in driven.items()]


def vans(**columns):
    return pd.DataFrame({"vehicle": ["A", "B"], **columns})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"stops": changed(STOPS, 2, demand="lots")}, "row 2, column 'demand': 'lots' is not a number"),
        ({"stops": STOPS.rename(columns={"demand": "sacks"})}, "no column for demand"),
        ({"stops": STOPS.rename(columns={"lat": "lon", "lon": "lat"})}, "look swapped"),
        ({"stops": STOPS.assign(lat=None)}, "no usable coordinates"),
        ({"stops": STOPS[:1]}, "no stops"),
        ({"capacity": None}, "vehicle 1 has no capacity"),
        ({"capacity": np.nan}, "must be above 0"),
        ({"vehicles": 0}, "from 1 to 1,000"),
        ({"vehicles": 10**9}, "from 1 to 1,000"),
        ({"vehicles": vans(vehicle=["A", "A"])}, "twice"),
        ({"vehicles": vans(shift_start="10:00", shift_end="09:00")}, "not after the shift's start"),
        ({"vehicles": vans(date="2030-01-01")}, "no vehicle is listed for 2025-03-07"),
    ],
)
def test_a_day_that_cannot_be_used_says_why(arguments, message):
    with pytest.raises(InputError, match=message):
        plan(**arguments)


def test_too_many_stops_are_refused_before_any_matrix_is_made():
    lat = np.linspace(45, 45.1, MAX_DAY_STOPS + 1)
    with pytest.raises(InputError, match="10,001 stops and 2 vehicles; the limits are"):
        plan(pd.DataFrame({"stop": range(len(lat)), "lat": lat, "lon": 5, "demand": 0}))


def test_a_table_of_distances_stands_in_for_coordinates():
    ids = sorted(set(HISTORY["stop"]) | set(STOPS["stop"]))
    legs = pd.DataFrame([(a, b) for a in ids for b in ids if a < b], columns=["from", "to"]).assign(
        km=2, minutes=7
    )
    model = build(HISTORY.drop(columns=["lat", "lon"]), distances=legs)
    stops = changed(STOPS.drop(columns=["lat", "lon"]).assign(service="1 min"), 1, stop="stranger")
    planned = plan(stops, model=model, distances=legs)
    assert planned.iloc[2][["km", "arrival"]].tolist() == [4, "08:15:00"]
    assert "missing or impossible travel times" in planned.set_index("stop").loc["stranger", "note"]
    by_way_of_the_depot = plan(stops, model=model, distances=legs.query("to == 'depot'"))
    assert by_way_of_the_depot["km"].iloc[2] == 6
