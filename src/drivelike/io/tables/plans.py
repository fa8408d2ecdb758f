"""A plan as a table: the input's rows in driving order, with the plan's columns beside them."""

from collections.abc import Callable, Container, Sequence
from functools import cached_property
from itertools import repeat
from math import isfinite, nan
from typing import Any

import numpy as np
import pandas as pd

from drivelike.arrays import UNKNOWN, Floats, Texts
from drivelike.io.tables.columns import FLEET_LAYOUT, OCCASIONAL, ROUTE_LAYOUT, plain
from drivelike.io.tables.days import Listing
from drivelike.io.tables.stamps import EPOCH
from drivelike.io.tables.table import as_clock, as_frame, as_series
from drivelike.io.tables.terms import VehicleTerms, load_text
from drivelike.problem.day import DAY
from drivelike.problem.plan import DayPlan, Plan
from drivelike.problem.vehicles import Depot, Vehicle

_HURRIED = "ordered in haste, as the time budget had run out"


class PlanTable:
    """Joins a table's rows with the visits of its plans. Orders get a depot line before each route."""

    def __init__(self, listing: Listing, days: Sequence[DayPlan], is_fleet: bool | None = None) -> None:
        self.listing, self.days = listing, days
        self.plans = [plan for day in days for plan in day.routes]
        self.is_fleet = not listing.days[0].is_route if is_fleet is None else is_fleet
        self.visits = self._visits()
        self.lines = self._lines()

    def _visits(self) -> pd.DataFrame:
        """A row for each stop of each plan. Times go by the day's wall clock, and are NaN if unknown."""
        sizes = np.array([len(plan.stops) for plan in self.plans], np.int64)
        day_of_plan = np.repeat(np.arange(len(self.days)), [len(day.routes) for day in self.days])

        def joined(values: Callable[[Plan], Any]) -> Any:
            return np.concatenate(list(map(values, self.plans))) if self.plans else np.empty(0)

        columns = {
            "plan": np.repeat(np.arange(len(sizes)), sizes),
            "day": np.repeat(day_of_plan, sizes),
            "trip": np.repeat(
                list(map(self._given_trip, self.plans, day_of_plan.tolist(), strict=True)), sizes
            ),
            "job": joined(lambda plan: plan.jobs).astype(np.int64),
            "break_at": joined(lambda plan: _rests(plan)[0]),
            "break_minutes": joined(lambda plan: _rests(plan)[1]),
            "arrival": joined(lambda plan: plan.clock.local((plan.departure + plan.arrivals).round())),
            "eta_from": joined(lambda plan: _range_end(plan, 0)),
            "eta_to": joined(lambda plan: _range_end(plan, 1)),
            "wait_minutes": (joined(lambda plan: plan.schedule.waits) / 60).round(1),
            "lateness_minutes": np.ceil(joined(lambda plan: plan.lateness) / 6) / 10,
            "km": joined(lambda plan: plan.running_km).round(3),
            "flag": joined(_flags).astype(object),
            "done": joined(lambda plan: (plan.jobs >= 0) & (np.cumsum(plan.jobs >= 0) <= plan.done)),
            "reason": joined(_reasons).astype(object),
        }
        for name in ("wait_minutes", "lateness_minutes"):
            columns[name][np.isnan(columns["arrival"])] = nan
        following, firsts = dict[tuple[int, str], int](), []  # A vehicle's sequence runs on over its trips.
        for day, plan in zip(day_of_plan.tolist(), self.plans, strict=True):
            key = day, plan.vehicle.route_id or plan.vehicle.name
            firsts.append(following.get(key, int((plan.jobs[:1] >= 0).any())))
            following[key] = firsts[-1] + len(plan.stops)
        offsets = np.array(firsts, np.int64) - (sizes.cumsum() - sizes)
        return as_frame(columns | {"sequence": np.arange(sizes.sum()) + np.repeat(offsets, sizes)})

    def _given_trip(self, plan: Plan, day: int) -> int:
        """The trip that the table's rows put it on. The planner may have made several of that."""
        trips = self.listing.days[day].jobs.trips[plan.jobs[plan.jobs >= 0]]
        return int(trips[0]) if len(trips) else plan.trip

    def _lines(self) -> pd.DataFrame:
        """The table's lines in order, each with its `row` in the input and its `visit`; -1 for none."""
        rows, visits = self.listing.rows, self.visits.assign(visit=self.visits.index)
        lines = pd.DataFrame(
            {"day": rows["route"], "trip": rows["trip"], "job": rows["job"], "row": rows.index}
        )
        if self.is_fleet:
            lines = lines[~rows["is_depot"]].merge(visits, "outer", ["day", "trip", "job"])
        else:
            lines = lines.merge(visits, "left", ["day", "trip", "job"])
        cells = {str(name): own.to_numpy() for name, own in lines.items()}
        cells |= {
            name: np.nan_to_num(cells[name], nan=UNKNOWN).astype(int) for name in ("row", "visit", "plan")
        }
        order = np.lexsort((cells["row"], cells["visit"], cells["visit"] < 0, cells["day"], cells["day"] < 0))
        lines = as_frame({name: own[order] for name, own in cells.items()})
        return lines.assign(flag=as_series(self._with_reasons(lines)))

    def _with_reasons(self, lines: pd.DataFrame) -> Texts:
        """Each line's flag, with what is wrong with its row and why it is on no route."""
        flags = lines["flag"].fillna("").to_numpy(object, copy=True)
        faults = self.listing.faults
        reasons = {(k, own.job): own.reason for k, day in enumerate(self.days) for own in day.unassigned}
        reasons |= {(k, UNKNOWN): f"not planned: {d.failure}" for k, d in enumerate(self.days) if d.failure}
        for line in np.flatnonzero((lines["visit"] < 0) | lines["row"].isin(faults)).tolist():
            day, job, row = (lines[column].iat[line] for column in ("day", "job", "row"))
            flags[line] = "; ".join(filter(None, (faults.get(row), flags[line], reasons.get((day, job)))))
        return flags

    @cached_property
    def changes(self) -> dict[tuple[int, int], str]:
        """What a re-plan did, by day and job."""
        return {(k, own.job): str(own) for k, day in enumerate(self.days) for own in day.changes}

    def frame(self) -> pd.DataFrame:
        """The table to write: the input's columns and ours, under headers that do not clash."""
        table, ours = self.listing.table, self._columns()
        layout = FLEET_LAYOUT if self.is_fleet else ROUTE_LAYOUT
        theirs = _set_apart(self._carried(), layout)
        if self.is_fleet and "depot" in table:
            theirs[table.headers["depot"]] = ours.pop("depot")
        taken = set(map(plain, theirs.columns))
        if not self.is_fleet and "vehicle" in taken:
            del ours["vehicle"]
        ours |= {name: [""] * len(theirs) for name in OCCASIONAL if name in theirs and name not in ours}
        own = pd.DataFrame({name: ours.pop(name) for name in layout})
        gained = pd.DataFrame({_prefixed(name, "plan", taken): cells for name, cells in ours.items()})
        return pd.concat([own, theirs, gained] if self.is_fleet else [theirs, own, gained], axis="columns")

    def _carried(self) -> pd.DataFrame:
        """The input's cells on each line, but for the columns that a fleet's layout writes anew."""
        table, frame = self.listing.table, self.listing.table.frame
        if self.is_fleet:
            demands = list(table.amounts("demand").values())
            anew = ["date", "stop_id", "lat", "lng", *(demands if len(demands) == 1 else ())]
            frame = frame.drop(columns=[table.headers[own] for own in anew if own in table]).astype(object)
        return frame.reindex(self.lines["row"]).reset_index(drop=True)

    def _columns(self) -> dict[str, Any]:
        """The cells of each column that a plan adds."""
        lines, listing = self.lines, self.listing
        row, measures = lines["row"].to_numpy(), listing.table.amounts("demand")

        def by_plan(values: Callable[[Plan], float | None]) -> Floats:
            return np.array([*map(values, self.plans), nan], float)[lines["plan"]]

        demands = np.vstack((listing.demands, np.zeros(listing.demands.shape[1])))[row]
        is_delivered = (lines["job"] >= 0).to_numpy() & ~listing.rows["pickup"].to_numpy()[row]
        carried = pd.DataFrame(np.nan_to_num(demands) * is_delivered[:, None])
        loads = carried.groupby(lines["plan"]).cumsum().round(9).where(lines["plan"] >= 0, axis=0)
        columns = {
            "sequence": lines["sequence"].astype("Int64"),
            "arrival": self._times(lines["arrival"].to_numpy()),
            "vehicle": np.array([*(plan.vehicle.name for plan in self.plans), None], object)[lines["plan"]],
            **{name: lines[name] for name in ("wait_minutes", "lateness_minutes")},
            "load": loads.get(0, np.where(lines["plan"] >= 0, 0.0, nan)),
            **{f"load_{measure}": loads[k] for k, measure in enumerate(measures) if k and measure},
            "km": lines["km"],
            "back": self._times(by_plan(lambda plan: plan.clock.local(np.round(plan.back)))),
            "route_hours": by_plan(lambda plan: plan.hours).round(2),
            "route_km": by_plan(lambda plan: plan.km).round(3),
            "confidence": by_plan(lambda plan: plan.confidence).round(2),
            "flag": lines["flag"],
            "note": lines["flag"],
        }
        if lines["eta_from"].notna().any():
            columns |= {name: self._times(lines[name].to_numpy()) for name in ("eta_from", "eta_to")}
        if lines["break_at"].notna().any():
            columns |= {
                "break_at": self._times(lines["break_at"].to_numpy()),
                "break_minutes": lines["break_minutes"],
            }
        if measures and any(plan.aboard is not None for plan in self.plans):
            aboard = np.vstack(
                [*map(_aboard, self.plans, repeat(len(measures))), np.full(len(measures), nan)]
            ).round(9)
            headers = (
                f"aboard_{measure}" if k and measure else "aboard" for k, measure in enumerate(measures)
            )
            columns |= dict(zip(headers, aboard[lines["visit"]].T + 0.0, strict=True))
        columns["reason"] = lines["reason"].fillna("")
        columns |= {name: cells for name, cells in self._state().items() if any(cells)}
        return columns | self._fleet_columns(demands) if self.is_fleet else columns

    def _fleet_columns(self, demands: Floats) -> dict[str, Any]:
        """What a fleet's layout writes anew, since its depot lines have no row in the input."""
        lines, listing = self.lines, self.listing
        row, day = lines["row"].to_numpy(), lines["day"].to_numpy()
        origins = [*(own.origin for own in self.plans), Depot()]
        given = listing.rows.iloc[row]
        homes = np.array([own.place for own in origins])[lines["plan"]]
        written = listing.table.text("stop_id")
        names = np.array([own.name for own in origins], object)[lines["plan"]]
        places = np.where((row < 0)[:, None], homes, given[["lat", "lng"]])
        drivers = np.array([*(plan.vehicle.driver for plan in self.plans), ""], object)
        return {
            "date": np.array([*(own.date for own in listing.days), None], object)[day],
            "stop": np.where(
                row < 0, np.array([own.id for own in origins], object)[lines["plan"]], written[row]
            ),
            "lat": places[:, 0],
            "lon": places[:, 1],
            "demand": demands[:, 0] if demands.size else np.where(row < 0, 0.0, nan),
            "depot": np.where(
                names != "", names, np.array([*(own.depot.name for own in listing.days), ""], object)[day]
            ),
            **({"driver": drivers[lines["plan"]]} if drivers.any() else {}),
        }

    def _state(self) -> dict[str, Sequence[str]]:
        """What a re-plan did, and what the next one needs to know."""
        lines, plan_days = self.lines, self.visits.groupby("plan")["day"].first()
        terms = [*map(self._terms, self.plans, plan_days, strict=True), ""]
        marks = np.append(
            self.listing.rows.get("change", pd.Series("", self.listing.rows.index)).fillna(""), ""
        )
        earlier = np.where(lines["done"] == 1, "", marks[lines["row"]]).tolist()
        without = [*("; ".join(day.without) for day in self.days), ""]
        loads = [*(load_text(plan.cancelled_load) for plan in self.plans), ""]
        pairs = zip(self.listing.days, self.days, strict=True)
        times = [*(_wall_clock(day.clock.local(own.now)) for day, own in pairs), ""]
        return {
            "done": ["yes" if own == 1 else "" for own in lines["done"].tolist()],
            "change": list(
                map(self.changes.get, zip(lines["day"], lines["job"], strict=True), earlier, strict=True)
            ),
            "as_of": [times[day] for day in lines["day"].tolist()],
            "without": [without[day] for day in lines["day"].tolist()],
            "still_aboard": [loads[plan] for plan in lines["plan"].tolist()],
            "vehicle_rules": [terms[plan] for plan in lines["plan"].tolist()],
            "planned_with": [str(self.listing.basis)] * len(lines),
        }

    def _terms(self, plan: Plan, number: int) -> str:
        """A route's `vehicle_rules`; blank where its own rows say it all."""
        day, vehicle = self.listing.days[number], plan.vehicle
        has_line = not vehicle.start_place and (self.is_fleet or self._has_depot_rows)
        terms = str(VehicleTerms(vehicle, day.hours, None if has_line else day.depot[:2]))
        is_bare = terms == str(VehicleTerms(Vehicle("", start=vehicle.start, may_leave_later=False)))
        return "" if is_bare and not self.is_fleet else terms

    @cached_property
    def _has_depot_rows(self) -> bool:
        return bool(self.listing.rows["is_depot"].any())

    def _times(self, seconds: Floats) -> Any:
        """Cells for times: by the clock beside a `date` column of ours, or else dated if all routes are."""
        dates = [day.date for day in self.listing.days if day.date]
        if self.is_fleet or len(dates) < len(self.listing.days):
            distinct, which = np.unique(seconds, return_inverse=True)
            texts = [
                as_clock(s) if self.is_fleet and isfinite(s) else _wall_clock(s) for s in distinct.tolist()
            ]
            return np.array(texts, dtype=object)[which]
        days = np.array([(date - EPOCH).days for date in dates])[self.lines["day"]]
        return (days * DAY + seconds).astype("datetime64[s]")


def _rests(plan: Plan) -> Floats:
    """For each stop, when the break after it starts, and its minutes; NaN for none."""
    rests = np.full((2, len(plan.stops)), nan)
    for step, start, seconds in reversed(plan.schedule.rests):
        rests[:, step] = (
            plan.clock.local(round(start)),
            np.nan_to_num(rests[1, step]) + round(seconds / 60, 1),
        )
    return rests


def _aboard(plan: Plan, measures: int) -> Floats:
    return np.full((len(plan.stops), measures), nan) if plan.aboard is None else plan.aboard


def _range_end(plan: Plan, side: int) -> Floats:
    if plan.ranges is None:
        return np.full(len(plan.stops), nan)
    return np.where(plan.jobs >= 0, plan.clock.local(plan.ranges[:, side]), nan)


def _reasons(plan: Plan) -> Texts:
    return np.array(plan.reasons or [""] * len(plan.stops), object)


def _flags(plan: Plan) -> Texts:
    shared = (*plan.faults, _HURRIED) if plan.hurried else plan.faults
    usual = "; ".join(shared)
    noted = {stop: "; ".join((note, *shared)) for stop, note in plan.notes.items()}
    return np.array([noted.get(stop, usual) for stop in plan.stops], object)


def _set_apart(frame: pd.DataFrame, added: Sequence[str]) -> pd.DataFrame:
    """An input column that has the name of an added one is kept, as `input_sequence` and so on."""
    headers, taken = list[str](), set(map(plain, added))
    for header in frame.columns:
        headers.append(_prefixed(header, "input", taken, headers))
    return frame.set_axis(headers, axis="columns")


def _prefixed(header: str, prefix: str, taken: Container[str], used: Container[str] = ()) -> str:
    """As often as it takes to be unlike the `taken` headers, which are plain, and none of the `used`."""
    while plain(header) in taken or header in used:
        header = f"{prefix}_{header}"
    return header


def _wall_clock(seconds: float) -> str:
    """The time of day, or blank."""
    return as_clock(round(seconds) % DAY) if isfinite(seconds) else ""
