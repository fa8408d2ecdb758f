import shutil
from dataclasses import replace

import pytest

from drivelike import fleet
from drivelike.dispatch import apply_folder
from drivelike.fitting.models import build_into
from drivelike.io.challenge.layout import DataFolder
from drivelike.io.challenge.writing import write_data_tree
from drivelike.io.sources import open_history
from drivelike.settings import Settings
from drivelike.synthetic.city import City
from drivelike.synthetic.fleet import Firm
from drivelike.synthetic.tables import stops_table


@pytest.fixture(scope="session")
def _finished(tmp_path_factory):
    root, settings = tmp_path_factory.mktemp("finished"), Settings(method="inverse", jobs=1)
    city = City(depots=1, days=2, new_days=1, zones_per_route=5, stops_per_zone=2)
    write_data_tree(root, city.history(), city.new_routes())
    build_into(root / "model_build_outputs", open_history(root, settings), settings)
    apply_folder(DataFolder(root), settings)

    firm = Firm(vans=2, stops_per_van=5, days=3)
    stops_table(driven.route for driven in city.new_routes()).to_csv(root / "stops.csv", index=False)
    firm.history().to_csv(root / "fleet_history.csv", index=False)
    firm.stops().to_csv(root / "fleet_stops.csv", index=False)
    fleet.save(fleet.build(replace(firm, days=2).history(), settings=settings), root / "fleet_outputs")
    (root / "table_outputs").mkdir()
    (root / "table_outputs" / "plan.csv").write_text("yesterday's plan")
    return root


@pytest.fixture
def data(_finished, tmp_path):
    """A data folder that has been through build and apply, with tables and a fleet model beside it."""
    return shutil.copytree(_finished, tmp_path / "data")


@pytest.fixture
def next_batch(data):
    """The same folder, with yesterday's outputs beside today's inputs."""
    city = City(depots=1, days=3, new_days=1, zones_per_route=5, stops_per_zone=2)
    write_data_tree(data, city.history(), city.new_routes())
    return data
