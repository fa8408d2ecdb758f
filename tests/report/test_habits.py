from dataclasses import replace

import numpy as np
import pytest

from drivelike.model.snapshot import DepotWeights, Snapshot
from drivelike.model.zones import ZonedRoute, Zoning
from drivelike.problem.day import RouteKey
from drivelike.report.habits import zone_habits
from drivelike.sequencing.inverse import ZoneWeightLearner
from drivelike.settings import Settings

KM_NORTH = {"A": 0, "B": 1, "C": 2, "D": 3}
SETTINGS = Settings()


def model(*orders, method="markov", rating=None):
    def past(number, order):
        places = np.array([(52 + KM_NORTH[zone] / 111.195, 5.0) for zone in order])
        zoning = Zoning(tuple(order), np.arange(len(order)), places)
        return ZonedRoute(RouteKey("D1", None, str(number)), rating, zoning)

    return Snapshot(Settings(method=method), (), tuple(map(past, range(len(orders)), orders, strict=True)))


def test_finds_the_step_that_passes_a_nearer_zone():
    (habit,) = zone_habits(model("ADCB", "ADCB", "ADB", "ABCD", "ABC"))["D1"]
    assert (habit.origin, habit.chosen, habit.nearest, habit.days, habit.share) == ("A", "D", "B", 3, 0.75)
    assert (habit.km, habit.nearest_km) == pytest.approx((3, 1), abs=0.01)


@pytest.mark.parametrize(
    "snapshot",
    [
        model("ABCD", "ABCD"),
        model("ADCB", "ABC"),
        model("ADCB", "ADCB", "ABCD", "ABCD", "ABCD"),
        model("ADCB", "ADCB", rating="Low"),
        model("ADCB", "ADCB", method="shortest"),
    ],
    ids=["nearest first", "only once", "a minority", "rated low", "learns nothing"],
)
def test_what_is_no_preference(snapshot):
    assert not any(zone_habits(snapshot).values())


def test_a_model_with_weights_shows_only_what_they_learned():
    snapshot = model(*["ADCB"] * 4, method="inverse")
    untrained = DepotWeights.untrained().covering(past.zoning for past in snapshot.zoned)
    trained = ZoneWeightLearner(SETTINGS).fit(snapshot.zoned)
    assert not zone_habits(replace(snapshot, weights={"D1": untrained}))["D1"]
    assert [habit.chosen for habit in zone_habits(replace(snapshot, weights={"D1": trained}))["D1"]] == ["D"]
