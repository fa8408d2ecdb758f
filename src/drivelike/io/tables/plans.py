"""A plan as a table: the input's rows in driving order, with the plan's columns beside them."""

from collections.abc import Callable, Sequence
from math import isfinite, nan
from typing import Any

import numpy as np
import pandas as pd

from drivelike.arrays import UNKNOWN, Floats
from drivelike.io.tables.columns import FLEET_LAYOUT, ROUTE_LAYOUT
from drivelike.io.tables.days import Listing
from drivelike.io.tables.headers import plain
from drivelike.io.tables.spelling import EPOCH
from drivelike.io.tables.table import as_clock, as_series
from drivelike.problem.day import DAY
from drivelike.problem.plan import DayPlan, Plan


class PlanTable:
    """Joins a table's rows with the visits of its plans. Orders get a depot line before each route."""

    def __init__(self, listing: Listing, days: Sequence[DayPlan]) -> None:
        self.listing, self.days = listing, days
        self.plans = [plan for day in days for plan in day.routes]
        self.is_fleet = not listing.days[0].is_route
        self.visits = self._visits()
        self.lines = self._lines()

    def _visits(self) -> pd.DataFrame:
        """A row for each stop of each plan. Times count from the start of the day, and are NaN if unknown."""
        sizes = [len(plan.stops) for plan in self.plans]

        def joined(values: Callable[[Plan], Any]) -> Any:
            return np.concatenate([np.broadcast_to(values(plan), len(plan.stops)) for plan in self.plans])

        day_of_plan = np.repeat(np.arange(len(self.days)), [len(day.routes) for day in self.days])
        visits = pd.DataFrame(
            {
                "plan": np.repeat(np.arange(len(sizes)), sizes),
                "day": np.repeat(day_of_plan, sizes),
                "trip": np.repeat([plan.trip for plan in self.plans], sizes),
                "job": joined(lambda plan: plan.jobs),
                "arrival": joined(lambda plan: plan.departure + plan.arrivals).round(),
                "wait_minutes": (joined(lambda plan: plan.schedule.waits) / 60).round(1),
                "lateness_minutes": np.ceil(joined(lambda plan: plan.lateness) / 6) / 10,
                "km": joined(lambda plan: plan.running_km).round(3),
                "flag": as_series(np.array([note for plan in self.plans for note in _flags(plan)], object)),
            }
        )
        visits.loc[visits["arrival"].isna(), ["wait_minutes", "lateness_minutes"]] = nan
        steps = visits.groupby("plan" if self.is_fleet else "day")
        return visits.assign(sequence=steps.cumcount() + (steps["job"].transform("first") >= 0))

    def _lines(self) -> pd.DataFrame:
        """The table's lines in order, each with its `row` in the input and its `visit`; -1 for none."""
        rows, visits = self.listing.rows, self.visits.assign(visit=self.visits.index)
        lines = rows[["route", "trip", "job"]].rename(columns={"route": "day"}).assign(row=rows.index)
        if self.is_fleet:
            lines = lines[~rows["is_depot"]].merge(visits, "outer", ["day", "trip", "job"])
        else:
            lines = lines.merge(visits, "left", ["day", "trip", "job"])
        lines[["row", "visit", "plan"]] = lines[["row", "visit", "plan"]].fillna(UNKNOWN).astype(int)
        lines = lines.iloc[
            np.lexsort((lines["row"], lines["visit"], lines["visit"] < 0, lines["day"], lines["day"] < 0))
        ]
        flags = lines["flag"].fillna("").to_numpy(object, copy=True)
        reasons = {
            (number, own.job): own.reason for number, day in enumerate(self.days) for own in day.unassigned
        }
        for line in np.flatnonzero((lines["visit"] < 0) | lines["row"].isin(self.listing.faults)).tolist():
            day, job, row = (lines[column].iat[line] for column in ("day", "job", "row"))
            said = (self.listing.faults.get(row), flags[line], reasons.get((day, job)))
            flags[line] = "; ".join(filter(None, said))
        return lines.reset_index(drop=True).assign(flag=as_series(flags))

    def frame(self) -> pd.DataFrame:
        table, ours = self.listing.table, self._columns()
        rewritten = [
            "date",
            "stop_id",
            "lat",
            "lng",
            *list(table.amounts("demand").values())[:1],
        ] * self.is_fleet
        rewritten = rewritten[:4] if len(table.amounts("demand")) > 1 else rewritten
        theirs = table.frame.drop(columns=[table.headers[column] for column in rewritten if column in table])
        theirs = (
            (theirs.astype(object) if self.is_fleet else theirs)
            .reindex(self.lines["row"])
            .reset_index(drop=True)
        )
        layout = FLEET_LAYOUT if self.is_fleet else ROUTE_LAYOUT
        theirs = _set_apart(theirs, layout)
        if self.is_fleet and "depot" in table:
            theirs[table.headers["depot"]] = ours.pop("depot")
        if not self.is_fleet and "vehicle" in map(plain, theirs.columns):
            del ours["vehicle"]
        taken = set(map(plain, theirs.columns))
        gained = {}
        for name in [name for name in ours if name not in layout]:
            header = name
            while plain(header) in taken:
                header = f"plan_{header}"
            gained[header] = ours[name]
        own = pd.DataFrame({name: ours[name] for name in layout})
        return pd.concat(
            [*((own, theirs) if self.is_fleet else (theirs, own)), pd.DataFrame(gained)], axis="columns"
        )

    def _columns(self) -> dict[str, Any]:
        lines, listing = self.lines, self.listing
        row, day = lines["row"].to_numpy(), lines["day"].to_numpy()

        def by_plan(values: Callable[[Plan], Any], blank: Any = nan) -> Any:
            return np.array([*map(values, self.plans), blank], object if blank is None else float)[
                lines["plan"]
            ]

        demands = np.vstack((listing.demands, np.zeros(listing.demands.shape[1])))[row]
        carried = pd.DataFrame(np.nan_to_num(demands) * (lines["job"] >= 0).to_numpy()[:, None])
        loads = carried.groupby(lines["plan"]).cumsum().round(9).where(lines["plan"] >= 0, axis=0)
        columns = {
            "sequence": lines["sequence"].astype("Int64"),
            "arrival": self._times(lines["arrival"].to_numpy()),
            "vehicle": by_plan(lambda plan: plan.vehicle.name, None),
            **{name: lines[name] for name in ("wait_minutes", "lateness_minutes")},
            "load": loads.get(0, np.where(lines["plan"] >= 0, 0.0, nan)),
            **{
                f"load_{measure}": loads[k]
                for k, measure in enumerate(listing.table.amounts("demand"))
                if k and measure
            },
            "km": lines["km"],
            "back": self._times(by_plan(lambda plan: plan.back).round()),
            "route_hours": by_plan(lambda plan: plan.hours).round(2),
            "route_km": by_plan(lambda plan: plan.km).round(3),
            "confidence": by_plan(lambda plan: plan.confidence).round(2),
            "flag": lines["flag"],
            "note": lines["flag"],
        }
        if not self.is_fleet:
            return columns
        depots, given = [own.depot for own in listing.days], listing.rows.iloc[row]
        places = np.where(
            (row < 0)[:, None], np.array([own.place for own in depots])[day], given[["lat", "lng"]]
        )
        return columns | {
            "date": np.array([*(own.date for own in listing.days), None], object)[day],
            "stop": np.where(row < 0, np.array([own.id for own in depots], object)[day], given["stop"]),
            "lat": places[:, 0],
            "lon": places[:, 1],
            "demand": demands[:, 0] if demands.size else np.where(row < 0, 0.0, nan),
            "depot": np.array([*(own.name for own in depots), ""], object)[day],
        }

    def _times(self, seconds: Floats) -> Any:
        """Beside a `date` column of ours, by the clock. Otherwise dated, if every route has a date."""
        dates = [day.date for day in self.listing.days if day.date]
        if self.is_fleet or len(dates) < len(self.listing.days):
            distinct, which = np.unique(seconds, return_inverse=True)
            texts = [
                as_clock(own) if self.is_fleet and isfinite(own) else clock(own) for own in distinct.tolist()
            ]
            return np.array(texts, dtype=object)[which]
        days = np.array([(date - EPOCH).days for date in dates])[self.lines["day"]]
        return (days * DAY + seconds).astype("datetime64[s]")


def _flags(plan: Plan) -> list[str]:
    shared = [*plan.faults, *["ordered in haste, as the time budget had run out"] * plan.hurried]
    usual = "; ".join(shared)
    return ["; ".join((plan.notes[stop], *shared)) if stop in plan.notes else usual for stop in plan.stops]


def _set_apart(frame: pd.DataFrame, added: Sequence[str]) -> pd.DataFrame:
    """An input column that has the name of an added one is kept, as `input_sequence` and so on."""
    headers, taken = list(frame.columns), set(map(plain, added))
    for place, header in enumerate(headers):
        while plain(header) in taken or header in headers[:place]:
            header = headers[place] = f"input_{header}"
    return frame.set_axis(headers, axis="columns")


def clock(seconds: float) -> str:
    """The time of day, or blank."""
    return as_clock(round(seconds) % DAY) if isfinite(seconds) else ""
