import logging
import os
from pathlib import Path

import pytest

from tests.browsers import browser, phone, viewer  # noqa: F401

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the real data in ../shared")
    return SHARED


@pytest.fixture(autouse=True, scope="session")
def _own_compilation_cache(tmp_path_factory):
    """Tests leave nothing in the user's cache folder."""
    os.environ["JAX_COMPILATION_CACHE_DIR"] = str(tmp_path_factory.mktemp("compiled"))


@pytest.fixture(autouse=True)
def _logging_as_found():
    """The command line points logging at the stdout of whichever test ran it."""
    handlers, level = logging.root.handlers[:], logging.getLogger("drivelike").level
    yield
    logging.root.handlers[:] = handlers
    logging.getLogger("drivelike").setLevel(level)
    logging.captureWarnings(False)
