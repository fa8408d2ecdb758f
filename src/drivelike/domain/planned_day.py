"""One day of a fleet's plan, as read back from its table."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass

from drivelike.domain.arrays import Floats
from drivelike.domain.fleet import Routing
from drivelike.domain.fleet_places import Places


@dataclass(frozen=True, eq=False)
class PlannedDay:
    date: datetime.date | None
    places: Places
    """The depot first. A stop that fits on no vehicle is in no route."""
    arrivals: Floats
    """At each place, in seconds after midnight; NaN where the plan has none."""
    notes: Mapping[str, str]
    vehicles: tuple[str, ...]
    routing: Routing
    loads: Floats
    km_to_last_stop: Floats
    """These four have an entry for each vehicle."""
