"""From rows to jobs: several rows for one door, such as one for each parcel, are one visit."""

import logging
from collections.abc import Sequence
from math import ceil, inf, isnan, nan, prod
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from drivelike.arrays import Bools, Floats, Ints, Texts, positions
from drivelike.geography import SAME_PLACE_METRES, metres_apart
from drivelike.io.tables.names import addresses, names_customers, names_orders
from drivelike.io.tables.rows import PINS
from drivelike.io.tables.table import Table
from drivelike.problem.day import ROUNDING
from drivelike.problem.jobs import Jobs, skill_set, window_columns
from drivelike.problem.vehicles import Vehicle

log = logging.getLogger(__name__)

_SAME_BUILDING_METRES = 50.0
_SHORT_WORDS = 3
"""Of eight bytes each."""


class Groups:
    """Rows that agree in some keys, in the order of those keys, the first of which counts most."""

    def __init__(self, *keys: Ints | Floats) -> None:
        self._order, in_order = _sorted(keys)
        starts = np.arange(len(self._order)) == 0
        for key in in_order:
            starts[1:] |= key[1:] != key[:-1]
        self._starts = np.flatnonzero(starts)
        self.first_rows = self._order[self._starts]
        self.of_row = np.empty(len(starts), dtype=np.int64)
        self.of_row[self._order] = starts.cumsum() - 1

    def split(self, values: Ints) -> list[Ints]:
        return np.split(values[self._order], self._starts[1:])

    def reduce(self, how: np.ufunc, values: ArrayLike) -> np.ndarray[Any, Any]:
        ordered = np.asarray(values).take(self._order, axis=0)
        return ordered if len(ordered) == len(self._starts) else how.reduceat(ordered, self._starts)


def _sorted(keys: Sequence[Ints | Floats]) -> tuple[Ints, list[Ints | Floats]]:
    """The rows' stable order, and keys in that order which tell the same groups apart."""
    rows = len(keys[0])
    if rows and all(key.dtype.kind == "i" for key in keys):
        sizes = [int(key.max()) - int(key.min()) + 1 for key in keys]
        if prod(sizes) * rows < 2**62:  # As one number with the row, they sort several times quicker.
            packed = np.zeros(rows, np.int64)
            for key, size in zip(keys, sizes, strict=True):
                packed = packed * size + (key - key.min()) if size > 1 else packed
            key, order = np.divmod(np.sort(packed * rows + np.arange(rows)), rows)
            return order, [key]
    order = np.lexsort(keys[::-1])
    return order, [key[order] for key in keys]


class Fleet(NamedTuple):
    """A day's vehicles, which decide how far a door's orders can go together."""

    vehicles: Sequence[Vehicle]
    capacities: Floats
    """By vehicle and measure."""


def merge_rows(
    table: Table, rows: pd.DataFrame, demands: Floats, by_place: bool, fleets: Sequence[Fleet] = ()
) -> tuple[Jobs, Groups]:
    """The jobs, by route and then by id so that the rows' order counts for nothing, and each one's rows.

    `rows` are some of the table's. For orders, `fleets` has each day's, and those at one place may be
    joined `by_place`.
    """
    place, stop = rows[["lat", "lng"]].to_numpy(), rows["stop"].to_numpy(copy=True)
    for row in np.flatnonzero(stop == "").tolist():
        lat, lng = place[row]
        stop[row] = f"(row {rows['number'].iat[row]})" if isnan(lat) else f"({lat:.5f}, {lng:.5f})"
    ids = _ranks(stop)
    address = addresses(table)[rows.index]
    demands = np.nan_to_num(demands)
    rows = rows.assign(task=_tasks(rows))
    stops = _stops(rows, ids, place, address)
    is_one_door = (address >= 0) | names_orders(table)
    # Equal coordinates alone may be a postcode's. Such stops share a vehicle, but each takes its own time.
    may_join = is_one_door | by_place
    doors = _doors(rows, stops, place, address, may_join)
    visits = stops if doors is stops.of_row and len(stops.first_rows) == len(rows) else _visits(rows, doors)
    if "turn" in rows:
        visits = Groups(visits.of_row, rows["turn"].to_numpy())
    if fleets and (doors != stops.of_row).any():
        visits = _within_capacity(
            visits, _visits(rows, stops.of_row), rows["route"].to_numpy(), demands, fleets
        )
    if fleets and (rows["skills"] != "").any():
        visits = _within_skills(visits, rows, fleets)
    if visits is not stops:  # Which are in this order already.
        least_id = visits.reduce(np.minimum, ids)[visits.of_row]
        visits = Groups(rows["route"].to_numpy(), rows["trip"].to_numpy(), least_id, visits.of_row)
    takes_own_time = ~is_one_door | names_customers(table)
    windows = np.column_stack((visits.reduce(np.fmax, rows["opens"]), visits.reduce(np.fmin, rows["closes"])))
    jobs = Jobs.from_columns(
        _with_ranks(stop, ids, visits.reduce(np.minimum, ids)),
        table.amounts("demand"),
        coordinates=(visits.reduce(np.fmin, place) + visits.reduce(np.fmax, place)) / 2,
        windows=np.where(np.isnan(windows), [-inf, inf], windows),
        service=_service(rows["service"].to_numpy(), visits, ids * takes_own_time),
        zones=_given(visits, rows["zone"].to_numpy()),
        vehicles=_given(visits, rows["lock"].to_numpy()),
        pins=np.array(PINS, object)[visits.reduce(np.maximum, rows["pin"].astype(int))],
        trips=rows["trip"].to_numpy()[visits.first_rows],
        faults=rows["fault"].to_numpy()[visits.first_rows],
        demands=visits.reduce(np.add, demands),
        **_rules(rows, visits),
    )
    _log_merged(table, rows["number"].to_numpy(), visits, jobs)
    is_revisited = stops.reduce(np.fmax, rows["opens"]) > stops.reduce(np.fmin, rows["closes"])
    if is_revisited.any():
        notice = "%s: %r is visited in each of its rows' windows. For a choice, write one cell like %s."
        log.info(
            notice, table.name, stop[stops.first_rows[is_revisited.argmax()]], "08:00-10:00, 18:00-20:00"
        )
    return jobs, visits


def _tasks(rows: pd.DataFrame) -> Ints:
    """Rows can only be one visit if they agree in being pickups, in shipment and in choice of windows."""
    if not (rows["pickup"].any() or rows["choices"].to_numpy().any()):
        return np.zeros(len(rows), np.int64)
    kinds = zip(rows["pickup"], rows["shipment"], rows["choices"], strict=True)
    return _ranks(np.array(list(map(repr, kinds)), object))


def _rules(rows: pd.DataFrame, visits: Groups) -> dict[str, Any]:
    """Those of the columns of `Jobs` that any row asks for."""
    firsts, rules = visits.first_rows, dict[str, Any]()
    if rows["pickup"].any():
        rules["pickups"] = rows["pickup"].to_numpy()[firsts]
        rules["shipments"] = rows["shipment"].to_numpy(object)[firsts]
    if rows["priority"].any():
        rules["priorities"] = visits.reduce(np.maximum, rows["priority"])
    if rows["skills"].to_numpy().any():
        rules["skills"] = _skills(rows, visits)
    if (choices := rows["choices"].to_numpy()).any():
        rules["closures"] = window_columns([own or [(nan, nan)] for own in choices[firsts]])["closures"]
    return rules


def _skills(rows: pd.DataFrame, visits: Groups) -> Texts:
    return np.array(
        list(map(skill_set, visits.reduce(np.add, rows["skills"].to_numpy(object) + ","))), object
    )


def _within_skills(visits: Groups, rows: pd.DataFrame, fleets: Sequence[Fleet]) -> Groups:
    """A door's orders go apart if no vehicle that may take them all has all of their skills."""
    days = rows["route"].to_numpy()[visits.first_rows]
    locks = _given(visits, rows["lock"].to_numpy())
    is_met = [
        any(needed.issubset(own.skills) and lock in ("", own.name) for own in fleets[day].vehicles)
        for day, lock, needed in zip(days, locks, _skills(rows, visits), strict=True)
    ]
    return Groups(visits.of_row, _ranks(rows["skills"].to_numpy(object)) * ~np.array(is_met)[visits.of_row])


def _stops(rows: pd.DataFrame, ids: Ints, place: Floats, address: Ints) -> Groups:
    """A route's rows with one id, unless they are at two addresses, as a customer's two shops are."""
    groups = Groups(rows["route"].to_numpy(), rows["trip"].to_numpy(), ids, rows["task"].to_numpy())
    if len(groups.first_rows) == len(rows):
        return groups
    known = np.where(address < 0, groups.reduce(np.maximum, address)[groups.of_row], address)
    groups = Groups(groups.of_row, known * (_spread(groups, place) > 0))
    return _split(groups, place, np.where(known < 0, _SAME_BUILDING_METRES, SAME_PLACE_METRES))


def _doors(rows: pd.DataFrame, stops: Groups, place: Floats, address: Ints, may_join: Bools) -> Ints:
    """For each row, the first of the stops that have its address and its place."""
    if not may_join.any():
        return stops.of_row
    may_join = stops.reduce(np.logical_or, may_join & (rows["fault"].to_numpy() == ""))
    place, address = stops.reduce(np.fmin, place), stops.reduce(np.maximum, address)
    numbers = np.arange(len(place))
    alone = np.where(may_join & ~np.isnan(place[:, 0]), -1, numbers)
    keys = (rows[key].to_numpy()[stops.first_rows] for key in ("route", "trip", "task"))
    doors = _split(Groups(*keys, alone, address), place, np.where(address < 0, 0, _SAME_BUILDING_METRES))
    firsts: Ints = doors.reduce(np.minimum, numbers)[doors.of_row][stops.of_row]
    return firsts


def _spread(groups: Groups, place: Floats) -> Floats:
    return metres_apart(groups.reduce(np.fmin, place), groups.reduce(np.fmax, place))[groups.of_row]


def _split(groups: Groups, place: Floats, metres: Floats) -> Groups:
    """By place, where a group spreads farther than this."""
    apart = _spread(groups, place) > metres
    return Groups(groups.of_row, *(np.nan_to_num(place).T * apart)) if apart.any() else groups


def _visits(rows: pd.DataFrame, doors: Ints) -> Groups:
    """One door is visited twice by two required vehicles, in windows that do not overlap, or at both ends."""
    groups, locks = Groups(doors), rows["lock"].to_numpy()
    if (locks != "").any():
        groups = Groups(doors, _ranks(np.where(locks == "", _given(groups, locks)[groups.of_row], locks)))
    visit = _visit_numbers(groups.of_row, rows[["opens", "closes"]].to_numpy())
    pin = rows["pin"].to_numpy()
    visit += (pin > groups.reduce(np.fmin, np.where(pin, pin, nan))[groups.of_row]) & (visit == 0)
    return Groups(groups.of_row, visit) if visit.any() else groups


def _within_capacity(
    visits: Groups, orders: Groups, days: Ints, demands: Floats, fleets: Sequence[Fleet]
) -> Groups:
    """A door's orders go together only as far as the day's vehicles can then still be loaded."""
    own = Groups(visits.of_row, orders.of_row)
    loads, visit_of = own.reduce(np.add, demands), visits.of_row[own.first_rows]
    part_of = np.zeros(len(loads), np.int64)
    for day in np.unique(days[own.first_rows][np.bincount(visit_of)[visit_of] > 1]).tolist():
        todays = np.flatnonzero(days[own.first_rows] == day)
        room = fleets[day].capacities * (1 + ROUNDING)
        totals: list[Floats] = []
        for order, is_new in zip(todays, np.diff(visit_of[todays], prepend=-1) != 0, strict=True):
            if is_new or not (totals[-1] + loads[order] <= room).all(axis=1).any():
                totals.append(np.zeros(loads.shape[1]))
            totals[-1] += loads[order]
            part_of[order] = len(totals)
        if not _can_be_loaded(np.array(totals), room):
            part_of[todays] = todays
    return Groups(visits.of_row, part_of[own.of_row])


def _can_be_loaded(loads: Floats, room: Floats) -> bool:
    """Whether they fit, the largest first and each into the first vehicle that has room."""
    room = room.copy()
    for load in loads[np.argsort(-(loads / room.max(axis=0).clip(ROUNDING)).sum(axis=1), kind="stable")]:
        if not (has_room := (load <= room).all(axis=1)).any():
            return False
        room[has_room.argmax()] -= load
    return True


def _service(seconds: Floats, visits: Groups, customers: Ints) -> Floats:
    """A time that most of a customer's rows repeat is the door's. Times that differ are its parcels'."""
    if len(visits.first_rows) == len(seconds) or np.isnan(seconds).all():
        return seconds[visits.first_rows]
    own = Groups(visits.of_row, customers)
    middle = pd.Series(seconds).groupby(own.of_row).transform("median").to_numpy()
    repeated, given = (own.reduce(np.add, rows * 1) for rows in (seconds == middle, ~np.isnan(seconds)))
    each = np.where(
        repeated > given / 2, own.reduce(np.fmax, seconds), own.reduce(np.add, np.nan_to_num(seconds))
    )
    total = np.bincount(visits.of_row[own.first_rows], each)
    return np.where(np.isnan(visits.reduce(np.fmax, seconds)), nan, total)


def _given(groups: Groups, texts: Texts) -> Texts:
    """For each group, one of its texts that is not blank, if there is any."""
    if len(groups.first_rows) == len(texts):
        return texts[groups.first_rows]
    ranks = _ranks(texts)
    return _with_ranks(texts, ranks, groups.reduce(np.maximum, ranks))


def _with_ranks(texts: Texts, ranks: Ints, wanted: Ints) -> Texts:
    rows = np.zeros(ranks.max(initial=-1) + 1, np.int64)
    rows[ranks] = np.arange(len(ranks))
    return texts[rows[wanted]]


def _log_merged(table: Table, numbers: Ints, visits: Groups, jobs: Jobs) -> None:
    if not (shared := (sizes := np.bincount(visits.of_row)) > 1).any():
        return
    job = int(sizes.argmax())
    own = np.sort(numbers[visits.of_row == job])
    others = f" and {len(own) - 4} more" if len(own) > 4 else ""
    example = f"rows {', '.join(map(str, own[:4]))}{others}"
    stay = "" if isnan(jobs.service[job]) else f", of {jobs.service[job] / 60:.3g} minutes"
    notice = "%s: rows for one door are merged into one visit: %d rows into %d, such as %s at %r%s."
    log.info(notice, table.name, sizes[shared].sum(), shared.sum(), example, jobs.ids[job], stay)


def _visit_numbers(stops: Ints, by_clock: Floats) -> Ints:
    """For each row, which visit to its stop serves it: 0, unless the stop's windows do not all overlap."""
    opens, closes = np.where(np.isnan(by_clock), [-np.inf, np.inf], by_clock).T
    first_close, numbers = np.full(len(stops), np.inf), np.zeros(len(stops), np.int64)
    waiting = np.arange(len(stops))
    while len(waiting):  # Each visit comes as the first window closes, and serves all that are open.
        first_close[stops[waiting]] = np.inf
        np.minimum.at(first_close, stops[waiting], closes[waiting])
        waiting = waiting[opens[waiting] > first_close[stops[waiting]]]
        numbers[waiting] += 1
    return numbers


def _ranks(texts: Texts) -> Ints:
    """Each text's place among the different ones, sorted."""
    cells = texts.tolist()
    joined, words = "".join(cells), ceil(max(map(len, cells), default=0) / 8)
    if 0 < words <= _SHORT_WORDS and joined.isascii() and "\0" not in joined:  # These sort as numbers do.
        columns = np.array(cells, f"S{8 * words}").view(">i8").astype(np.int64).reshape(-1, words).T
        return Groups(*(np.unique(own, return_inverse=True)[1] for own in columns)).of_row
    codes, names = pd.factorize(texts)
    return positions(np.array(sorted(range(len(names)), key=names.tolist().__getitem__), np.int64))[codes]
