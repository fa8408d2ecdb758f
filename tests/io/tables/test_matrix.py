import pickle

import numpy as np
import pandas as pd
import pytest

import drivelike
from drivelike import InputError, Settings, TableSettings
from drivelike.io.tables.columns import STOPS as STOP_COLUMNS
from drivelike.io.tables.days import Reading, read_days
from drivelike.io.tables.matrix import read_matrix

IDS = ["depot", "01", "02", "03"]
STOPS = pd.DataFrame(
    {"route_id": "1", "stop_id": IDS, "lat": 52.0, "lng": [5, 5.01, 5.02, 5.03], "departure": "8:00"}
)
SECONDS = np.array([[0, 150, 300, 450], [180, 0, 120, 330], [360, 210, 0, 90], [480, 390, 240, 0]])
SQUARE = pd.DataFrame(SECONDS, IDS, IDS)
LONG = SQUARE.stack().rename_axis(["from", "to"]).reset_index(name="seconds")


def legs(matrix, stops=STOPS):
    """Through a pickle, as a worker gets them."""
    days = read_days(stops, STOP_COLUMNS, Reading(Settings())).days
    travel = pickle.loads(pickle.dumps(read_matrix(matrix, days, TableSettings())))
    return [travel.legs(day.places, day.key) for day in days]


def times(matrix, stops=STOPS):
    return [own.seconds for own in legs(matrix, stops)]


SAVED = {
    "long": LONG.to_csv(index=False),
    "long in minutes": LONG.assign(seconds=LONG.seconds / 60)
    .set_axis(["Origin", "Destination", "Duration (min)"], axis=1)
    .to_csv(index=False),
    "square": SQUARE.iloc[::-1].to_csv(),
    "square in minutes": (SQUARE / 60).to_csv(sep=";", decimal=","),
    "square with a title and a corner": "Times\n" + SQUARE.rename_axis("from / to (s)").to_csv(),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_long_or_square_in_any_unit(content, tmp_path):
    (tmp_path / "times.csv").write_text(content)
    np.testing.assert_array_equal(np.nan_to_num(times(tmp_path / "times.csv")), [SECONDS])


@pytest.mark.parametrize(
    "matrix", [LONG.rename(columns={"seconds": "km"}), SQUARE.rename_axis("km").reset_index()]
)
def test_kilometres_are_not_taken_for_times(matrix):
    ((seconds, km),) = legs(matrix)
    assert seconds is None
    np.testing.assert_array_equal(km, SECONDS)


def test_a_triangle_holds_both_ways():
    np.testing.assert_array_equal(
        np.nan_to_num(times(SQUARE.where(np.tri(4) == 1))), [np.tril(SECONDS) + np.tril(SECONDS).T]
    )


def test_stop_ids_that_recur_need_the_route():
    stops = pd.concat((STOPS, STOPS.assign(route_id="2")))
    matrix = pd.concat((LONG.assign(route_id="1"), LONG.assign(route_id="2", seconds=LONG.seconds * 2)))
    np.testing.assert_array_equal(np.nan_to_num(times(matrix, stops)), [SECONDS, 2 * SECONDS])
    with pytest.raises(InputError, match="differs from an earlier row"):
        times(matrix.drop(columns="route_id"), stops)


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (LONG.replace({"from": r"^0", "to": r"^0"}, "", regex=True), "none of the stops"),
        (LONG.rename(columns={"seconds": "cost"}), "no column for the time or distance"),
        (SQUARE.rename_axis("miles").reset_index(), "travel times or kilometres are needed"),
        (LONG.assign(seconds=-LONG.seconds), "is not a duration"),
    ],
)
def test_the_wrong_matrix_is_refused(matrix, message):
    with pytest.raises(InputError, match=message):
        times(matrix)


def test_a_stop_that_the_matrix_lacks_is_flagged_and_the_others_are_timed_by_it():
    settings = Settings(method="shortest", jobs=1)
    model = drivelike.fit(STOPS.assign(sequence=range(4)), settings)
    plan = drivelike.plan(model, STOPS, settings, matrix=SQUARE.drop(index="02", columns="02")).table
    assert plan.stop_id.tolist() == ["depot", "01", "03", "02"]
    assert plan.arrival.tolist() == ["08:00:00", "08:02:30", "08:08:00", ""]
    assert "travel times" in plan.flag[3]


def test_the_two_columns_may_spell_an_id_differently():
    shouted = LONG.assign(**{"from": LONG["from"].str.upper()})
    assert times(shouted)[0].tolist() == SECONDS.tolist()
