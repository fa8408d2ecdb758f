import json

import pytest

import drivelike
from drivelike import vroom
from drivelike.fleet import FleetSettings
from drivelike.synthetic.fleet import Firm

SETTINGS = drivelike.Settings(jobs=1, method="markov", fleet=FleetSettings(iterations=40))


@pytest.fixture(scope="package")
def model():
    return drivelike.fit(Firm(days=10).history(), SETTINGS)


@pytest.fixture(scope="package")
def planner(model):
    return drivelike.Planner(model, SETTINGS)


@pytest.fixture
def ask(planner):
    return lambda problem, planner=planner, **limits: json.loads(
        vroom.answer(planner, json.dumps(problem).encode(), **limits)
    )
