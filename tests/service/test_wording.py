"""The live page's messages name no option of the command line."""

import re
from pathlib import Path

import pytest

import drivelike
from drivelike.dispatch import with_options
from drivelike.service.wording import in_page_terms

SERVERS = " (in the server's settings)"


@pytest.mark.parametrize(
    ("message", "worded"),
    [
        ("give --vehicles or --capacity", "give the field “Vehicles” or the field “Capacity”"),
        ("give it with --departure 08:00 (tables.departure).", "give it with the field “Departure”."),
        ("with --column lat=HEADER (tables.columns.lat)", f"with tables.columns.lat=HEADER{SERVERS}"),
        ('with --ignore "Due by" (tables.ignore)', f"with tables.ignore{SERVERS}"),
        ("--depot-id ID, or --depot LAT,LNG", f"fleet.depot_id{SERVERS}, or tables.depot{SERVERS}"),
        (with_options("set fleet.overload_percent"), f"set fleet.overload_percent{SERVERS}"),
        ("'--dated' is not a number", "'--dated' is not a number"),
    ],
)
def test_an_option_becomes_its_field_or_its_setting(message, worded):
    assert in_page_terms(message) == worded


def test_every_option_that_planning_can_name_has_a_counterpart():
    source = Path(drivelike.__file__).parent
    files = [*source.glob("io/tables/*.py"), *source.glob("travel/*.py")]
    for file in (*files, source / "dispatch.py", source / "replanning.py"):
        assert not re.findall(r"--[a-z][a-z-]+", in_page_terms(file.read_text("utf-8"))), file
