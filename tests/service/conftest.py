import datetime
import shutil
import socket
from dataclasses import replace

import pytest

import drivelike
from drivelike.settings import ContextSettings
from drivelike.synthetic.fleet import FIRST_DAY, Firm
from tests.service.running import running

TOKEN = "a-token-for-tests"
BRIEF = drivelike.Settings(jobs=1, context=ContextSettings(networks=1, epochs=1, width=8, blocks=1))


class RegularFirm(Firm):
    """Each van has the same round every day, less two of its customers."""

    def driven(self, day):
        rounds = replace(self, stops_per_van=self.stops_per_van + 2, new_share=0)
        table = Firm.driven(rounds, 0).assign(date=FIRST_DAY + datetime.timedelta(day))
        absent = table.query("sequence > 0").groupby("vehicle").sample(2, random_state=day)
        table = table.drop(absent.index).reset_index(drop=True)
        return table.assign(sequence=table.groupby("vehicle").cumcount())


@pytest.fixture(scope="session")
def firm():
    return RegularFirm(vans=3, stops_per_van=10, days=14)


@pytest.fixture(scope="session")
def firm_model(firm, tmp_path_factory):
    """A folder that tests share, and so must not change."""
    drivelike.save(drivelike.fit(firm.history(), BRIEF), folder := tmp_path_factory.mktemp("model"))
    return folder


@pytest.fixture
def own_model(firm_model, tmp_path):
    return shutil.copytree(firm_model, tmp_path / "model")


@pytest.fixture(scope="session")
def service(firm_model):
    """The real server, with one worker and no token. For any other, use `running`."""
    with running(firm_model) as service:
        yield service


@pytest.fixture(scope="session")
def strict(firm_model):
    """A server with a token, tight limits, and a routing server that refuses every connection."""
    limits = {"queue": 1, "time_limit": 3, "upload_seconds": 1, "max_megabytes": 0.1}
    limits |= {"max_places": 20, "max_vehicles": 3}
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        osrm = f"--osrm=http://127.0.0.1:{deaf.getsockname()[1]}"
        with running(firm_model, osrm, token=TOKEN, **limits) as service:
            yield service
