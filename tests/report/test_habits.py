from dataclasses import replace

import numpy as np
import pytest

from drivelike.domain.history import PastRoute
from drivelike.domain.route import RouteKey
from drivelike.domain.settings import Settings
from drivelike.domain.snapshot import DepotWeights, Snapshot
from drivelike.domain.zones import Zoning
from drivelike.learning.zone_weights import ZoneWeightLearner
from drivelike.report.habits import zone_habits

KM_NORTH = {"A": 0, "B": 1, "C": 2, "D": 3}
SETTINGS = Settings()


def model(*orders, method="markov", rating=None):
    def past(number, order):
        places = np.array([(52 + KM_NORTH[zone] / 111.195, 5.0) for zone in order])
        return PastRoute(
            RouteKey("D1", None, str(number)), rating, Zoning(tuple(order), np.arange(len(order)), places)
        )

    return Snapshot(method, tuple(map(past, range(len(orders)), orders)), SETTINGS.inverse, SETTINGS.markov)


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
    untrained = DepotWeights.untrained().covering(past.zoning for past in snapshot.history)
    trained = ZoneWeightLearner(SETTINGS.inverse, SETTINGS).fit(snapshot.history)
    assert not zone_habits(replace(snapshot, weights={"D1": untrained}))["D1"]
    assert [habit.chosen for habit in zone_habits(replace(snapshot, weights={"D1": trained}))["D1"]] == ["D"]
