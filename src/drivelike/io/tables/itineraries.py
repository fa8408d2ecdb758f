"""A table's plans as itineraries."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from itertools import takewhile
from math import isnan
from typing import Any

import numpy as np

from drivelike.arrays import UNKNOWN
from drivelike.io.tables.days import Listing
from drivelike.io.tables.plans import PlanTable
from drivelike.io.tables.table import as_text
from drivelike.problem.day import RouteKey
from drivelike.problem.itinerary import Call, Itinerary, place_at, total_load
from drivelike.problem.plan import WITHOUT_A_ROUTE, Plan
from drivelike.problem.vehicles import Depot, Vehicle
from drivelike.problem.wording import range_in_words, rest_in_words, time_of_day, time_span, windows_in_words

_SHOWN_THOUGH_READ = ("shipment", "skills", "priority")


class Orders:
    """What a table's rows say of their stops, whatever the plan is. `hidden` headers are no details."""

    def __init__(self, listing: Listing, hidden: Collection[str] = ()) -> None:
        table = listing.table
        rows = listing.rows
        amounts = listing.table.amount_headers("demand")
        self._days = listing.days
        self._labels = cache(lambda day: listing.days[day].jobs.labels())
        self._measures = [measure for measure, header in amounts.items() if header not in hidden]
        self.measures = [amounts[measure] for measure in self._measures]
        shown = [
            *table.unused,
            *self.measures,
            *(table.headers[own] for own in _SHOWN_THOUGH_READ if own in table),
        ]
        self._details = {
            own: list(map(as_text, table.frame[own].tolist())) for own in shown if own not in hidden
        }
        columns = ["route", "job", "stop", "lat", "lng", "zone", "opens", "closes", "pickup"]
        self._rows = list(zip(*(rows[column].tolist() for column in columns), strict=True))
        self._loads = np.nan_to_num(listing.demands)[:, [own in self._measures for own in amounts]].tolist()

    def call(self, rows: Sequence[int], flags: Iterable[str], sequence: int | None, **timing: Any) -> Call:
        """The call for the rows of one visit."""
        day, job, stop, lat, lng, zone, opens, closes, is_pickup = self._rows[rows[0]]
        label, window = stop, time_span(opens, closes)
        if day >= 0 and job >= 0:
            jobs = self._days[day].jobs
            stop = jobs.ids[job]
            label = self._labels(day)[job]
            window = windows_in_words(self._days[day], job)
            lat, lng = jobs.coordinates[job].tolist()
        load = tuple(self._loads[rows[0]]) if len(rows) == 1 else total_load(self._loads[row] for row in rows)
        said = _joined(list(flags)), self._details_of(rows), zone, window, load, bool(is_pickup)
        return Call(sequence, stop, place_at(lat, lng), label, *said, **timing)

    def start(self, rows: Sequence[int], flags: Sequence[str], depot: Depot, **timing: Any) -> Call:
        own = {name: timing[name] for name in ("arrival", "km", "rest")}
        return Call.at(depot)._replace(flag=_joined(flags), details=self._details_of(rows), **own)

    def _details_of(self, rows: Sequence[int]) -> dict[str, str]:
        return {header: _joined([cells[row] for row in rows]) for header, cells in self._details.items()}

    def capacity(self, vehicle: Vehicle) -> tuple[float, ...]:
        return tuple(vehicle.limits(self._measures).tolist())

    def left_out(self, visits: Iterable[tuple[Sequence[int], Sequence[str]]]) -> list[Itinerary]:
        """For each day, the stops that are on no route, from their rows and those rows' flags."""
        by_day = defaultdict(list)
        only_day = {day.key._replace(id="") for day in self._days}
        usual = only_day.pop() if len(only_day) == 1 else RouteKey("", None, "")
        for rows, flags in visits:
            key = self._days[day].key if (day := self._rows[rows[0]][0]) >= 0 else usual
            by_day[key._replace(id=WITHOUT_A_ROUTE)].append(self.call(rows, flags, None, is_ordered=False))
        return [Itinerary(key, calls, self.measures) for key, calls in by_day.items()]


def itineraries(table: PlanTable) -> list[Itinerary]:
    """One for each plan, and then those of the stops that are on none."""
    orders, lines = Orders(table.listing), table.lines
    rows, flags = lines["row"].tolist(), lines["flag"].tolist()
    lines_of: dict[int, list[int]] = defaultdict(list)
    for line, visit in enumerate(lines["visit"].tolist()):
        lines_of[visit].append(line)

    visits: Iterator[Any] = table.visits.fillna({"wait_minutes": 0, "lateness_minutes": 0}).itertuples()
    results = []
    for plan in table.plans:
        own_visits, calls = [next(visits) for _ in plan.stops], []
        fault = shared_fault([visit.flag for visit in own_visits])
        for visit in own_visits:
            given = [rows[line] for line in lines_of[visit.Index] if rows[line] >= 0]
            said = [without_fault(flags[line], fault) for line in lines_of[visit.Index]]
            if visit.job < 0:
                calls.append(orders.start(given, said, plan.origin, **timing_of(visit)))
                continue
            change = table.changes.get((visit.day, visit.job), "")
            state = {"is_ordered": not isnan(visit.km), "is_done": bool(visit.done), "change": change}
            calls.append(orders.call(given, said, visit.sequence, **state, **timing_of(visit)))
        results.append(_itinerary(plan, calls, orders, fault, table.days[own_visits[0].day].now))

    left, jobs = defaultdict(list), lines[["day", "job"]].to_numpy()
    for line in (line for line in lines_of[UNKNOWN] if flags[line]):
        left[tuple(jobs[line]) if jobs[line].min() >= 0 else line].append(line)
    return results + orders.left_out(
        ([rows[line] for line in own], [flags[line] for line in own]) for own in left.values()
    )


def _itinerary(plan: Plan, calls: list[Call], orders: Orders, fault: str, now: float) -> Itinerary:
    """A plan's itinerary, with its figures rounded as the table's are."""
    leaves, back = (plan.clock.local(float(np.round(time))) for time in (plan.departure, plan.back))
    return Itinerary(
        plan.key,
        calls,
        orders.measures,
        plan.vehicle.name,
        plan.vehicle.driver,
        orders.capacity(plan.vehicle),
        home=Call.at(plan.destination, back) if plan.destination and plan.destination.id else None,
        leaves=leaves,
        back=back,
        hours=float(np.round(plan.hours, 2)),
        km=float(np.round(plan.km, 3)),
        drive_seconds=plan.drive_seconds,
        confidence=None if plan.confidence is None else float(np.round(plan.confidence, 2)),
        faults=(fault,) if fault else (),
        trip=plan.trip,
        as_of=time_of_day(plan.clock.local(now)),
    )


def timing_of(line: Any) -> dict[str, Any]:
    """The fields of a `Call` that come from the figures in the plan's columns of these names."""
    return {
        "arrival": time_of_day(line.arrival),
        "eta": range_in_words(line.eta_from, line.eta_to),
        "rest": rest_in_words(line.break_at, line.break_minutes),
        **{name: getattr(line, name) for name in ("km", "wait_minutes", "lateness_minutes", "reason")},
    }


def shared_fault(flags: Sequence[str]) -> str:
    """What is wrong with a whole route, which a table repeats at the end of each of its lines' flags."""
    if len(flags) < 2 or not all(flags):
        return ""
    from_the_end = zip(*(flag.split("; ")[::-1] for flag in flags), strict=False)
    shared = [parts[0] for parts in takewhile(lambda parts: len(set(parts)) == 1, from_the_end)]
    return "; ".join(reversed(shared))


def without_fault(flag: str, fault: str) -> str:
    return flag.removesuffix(fault).removesuffix("; ") if fault else flag


def _joined(cells: Sequence[str]) -> str:
    return cells[0] if len(cells) == 1 else "; ".join(dict.fromkeys(filter(None, cells)))
