import pytest

from drivelike.io.tables.reading import read_table
from drivelike.settings import TableSettings


@pytest.fixture
def read(tmp_path, request):
    """Saves a file, and reads it by the `COLUMNS` of the test's module."""

    def read(content, name="stops.csv", **settings):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name, request.module.COLUMNS, TableSettings(**settings))

    return read
