"""A made-up depot whose planner has habits that distance does not explain, as the tables that they export."""

import datetime
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from drivelike.arrays import Floats, Ints

FIRST_DAY = datetime.date(2025, 3, 3)
DEPOT = (45.0, 5.0)
RADIUS_KM = 12.0
_KM_PER_DEGREE = np.array([111.2, 78.6])
_SHIFT_START = 7 * 3600
_SECONDS_PER_KM = 150
_SERVICE_MINUTES = 2


@dataclass(frozen=True)
class Firm:
    """Each van has a curved slice of town, drives out along one side and back along the other.

    On Tuesdays and Thursdays the slices are turned by half, and driven the other way round.
    """

    vans: int = 4
    stops_per_van: int = 8
    days: int = 21
    new_share: float = 0.03
    """Of a day's stops, those at an address that is never seen again."""
    window_share: float = 0.0
    seed: int = 0

    def history(self) -> pd.DataFrame:
        return pd.concat(map(self.driven, range(self.days)), ignore_index=True)

    def stops(self) -> pd.DataFrame:
        """The day after the history, still to be planned."""
        return (
            self.driven(self.days)
            .drop(columns=["vehicle", "sequence", "arrival"], errors="ignore")
            .drop_duplicates("stop")
        )

    def vehicles(self) -> pd.DataFrame:
        """Every second van is larger. The planner's loads nearly always fit."""
        capacities = [round(self.stops_per_van * (2.2 + 0.3 * (van % 2))) for van in range(self.vans)]
        names = [f"Van {van + 1}" for van in range(self.vans)]
        return pd.DataFrame({"vehicle": names, "capacity": capacities, "shift_start": _clock(_SHIFT_START)})

    def driven(self, day: int) -> pd.DataFrame:
        rng, date = np.random.default_rng([self.seed, day]), FIRST_DAY + datetime.timedelta(day)
        customers = rng.choice(len(self._customers), self.vans * self.stops_per_van, replace=False)
        new = rng.random(len(customers)) < self.new_share
        points = self._customers[customers] + new[:, None] * rng.normal(0, 0.05, (len(new), 2))
        ids = np.array(
            [f"N{day}-{c}" if once else f"C{c:04}" for c, once in zip(customers, new, strict=True)]
        )

        turned, radius = date.weekday() in (1, 3), np.hypot(*points.T)
        turns = np.arctan2(*points.T) / (2 * np.pi) + 0.4 / self.vans * radius / RADIUS_KM
        around = np.argsort((turns + turned * 0.5 / self.vans) % 1)
        routes = []
        for van, served in enumerate(np.split(around, self.vans)):
            out, back = (side[np.argsort(radius[side])] for side in np.array_split(served, 2))
            route = np.concatenate((out, back[::-1]))[:: -1 if turned else 1]
            rows = self._rows(["depot", *ids[route]], points[route], 1 + customers[route] % 3, rng)
            routes.append(pd.DataFrame({"date": date, "vehicle": f"Van {van + 1}", **rows}))
        return pd.concat(routes, ignore_index=True)

    def _rows(
        self, ids: list[str], points: Floats, demands: Ints, rng: np.random.Generator
    ) -> dict[str, Any]:
        points = np.vstack(([0, 0], points))
        lat, lon = (DEPOT + points / _KM_PER_DEGREE).round(6).T
        rows = {"sequence": range(len(ids)), "stop": ids, "lat": lat, "lon": lon, "demand": [0, *demands]}
        if not self.window_share:
            return rows
        legs = np.hypot(*np.diff(points, axis=0).T) * _SECONDS_PER_KM + 60 * _SERVICE_MINUTES
        arrivals = _SHIFT_START + np.cumsum(legs)
        rows["arrival"] = list(map(_clock, (_SHIFT_START, *(arrivals - 60 * _SERVICE_MINUTES))))
        hours, promised = arrivals // 3600, rng.random(len(legs)) < self.window_share
        for column, edges in (("window_start", hours - 1), ("window_end", hours + 2)):
            rows[column] = ["", *np.where(promised, [_clock(3600 * hour) for hour in edges], "")]
        return {**rows, "service_minutes": _SERVICE_MINUTES}

    @cached_property
    def _customers(self) -> Floats:
        """Kilometres north and east of the depot. A day serves nine in ten."""
        count = round(self.vans * self.stops_per_van / 0.9)
        share, turn = np.random.default_rng(self.seed).random((2, count))
        angle = 2 * np.pi * turn
        return RADIUS_KM * np.sqrt(share)[:, None] * np.column_stack((np.sin(angle), np.cos(angle)))


def _clock(seconds: float) -> str:
    return f"{int(seconds) // 3600:02}:{int(seconds) // 60 % 60:02}"
