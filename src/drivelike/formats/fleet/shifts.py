"""When vehicles may be out, where their own rows do not say."""

import logging
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf, isnan

import numpy as np

from drivelike.domain.arrays import Floats
from drivelike.domain.fleet import Vehicle
from drivelike.formats.tables.route_rows import default_departure
from drivelike.formats.tables.table import Table

log = logging.getLogger(__name__)

_USUAL_DEPARTURE = 8 * 3600.0


@dataclass(frozen=True, eq=False)
class Shifts:
    table: Table
    windows: Floats
    service: Floats
    """Of all the table's rows."""

    def completed(self, vehicles: tuple[Vehicle, ...], depot_windows: Floats) -> tuple[Vehicle, ...]:
        """Within the depot's hours. If time plays no part, all run from 0 to infinity."""
        opens = float(np.fmax.reduce(depot_windows[:, 0], initial=np.nan))
        closes = float(np.fmin.reduce(depot_windows[:, 1], initial=inf))
        shifts = [(float(np.fmax(v.start, opens)), float(np.fmin(v.end, closes))) for v in vehicles]
        timed = self._timed or any(start > 0 or end < inf for start, end in shifts)
        return tuple(
            replace(vehicle, start=(self._departure if timed else 0.0) if isnan(start) else start, end=end)
            for vehicle, (start, end) in zip(vehicles, shifts, strict=True)
        )

    @cached_property
    def _timed(self) -> bool:
        has_times = not np.isnan(self.windows).all() or bool((self.service > 0).any())
        return has_times or self.table.settings.departure is not None

    @cached_property
    def _departure(self) -> float:
        if not isnan(given := default_departure(self.table)):
            return given
        earliest = np.min(self.windows[self.windows > 0], initial=inf)
        seconds = float(np.clip(earliest - 3600, 0, _USUAL_DEPARTURE))
        log.info("Shifts without a start begin at %02d:%02d; see --departure.", *divmod(seconds // 60, 60))
        return seconds
