import shutil

import pytest

import drivelike
from drivelike.synthetic.fleet import Firm
from tests.service.running import running


@pytest.fixture(scope="session")
def firm():
    return Firm(vans=3, stops_per_van=10, days=14)


@pytest.fixture(scope="session")
def firm_model(firm, tmp_path_factory):
    """A folder that tests share, and so must not change."""
    settings = drivelike.Settings(method="inverse", jobs=1)
    drivelike.save(drivelike.fit(firm.history(), settings), folder := tmp_path_factory.mktemp("model"))
    return folder


@pytest.fixture
def own_model(firm_model, tmp_path):
    return shutil.copytree(firm_model, tmp_path / "model")


@pytest.fixture(scope="session")
def service(firm_model):
    """The real server, with one worker and no token. For any other, use `running`."""
    with running(firm_model) as service:
        yield service
