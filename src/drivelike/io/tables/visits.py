"""From rows to jobs: several rows at one stop, such as one for each parcel, are one visit."""

from collections.abc import Iterable
from math import inf, isnan, nan
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from drivelike.arrays import Floats, Ints, Texts, positions
from drivelike.geography import SAME_PLACE_METRES, metres_apart
from drivelike.io.tables.rows import PINS
from drivelike.problem.day import Jobs


class Groups:
    """Rows that agree in some keys, in the order of those keys, the first of which counts most."""

    def __init__(self, *keys: Ints | Floats) -> None:
        self._order = np.lexsort(keys[::-1])
        starts = np.arange(len(self._order)) == 0
        for key in keys:
            starts[1:] |= np.diff(key[self._order]) != 0
        self._starts = np.flatnonzero(starts)
        self.first_rows = self._order[self._starts]
        self.of_row = np.empty(len(starts), dtype=np.int64)
        self.of_row[self._order] = starts.cumsum() - 1

    def split(self, values: Ints) -> list[Ints]:
        return np.split(values[self._order], self._starts[1:])

    def reduce(self, how: np.ufunc, values: ArrayLike) -> np.ndarray[Any, Any]:
        return how.reduceat(np.asarray(values)[self._order], self._starts)


def merge_rows(rows: pd.DataFrame, demands: Floats, measures: Iterable[str]) -> tuple[Jobs, Groups]:
    """The jobs, by route and then by id so that the rows' order counts for nothing, and each one's rows."""
    place, stop = rows[["lat", "lng"]].to_numpy(), rows["stop"].to_numpy(copy=True)
    for row in np.flatnonzero(stop == "").tolist():
        lat, lng = place[row]
        stop[row] = f"(row {rows['number'].iat[row]})" if isnan(lat) else f"({lat:.5f}, {lng:.5f})"
    visits = _visits(rows, _ranks(stop), place)
    shortest, longest = (visits.reduce(how, rows["service"]) for how in (np.fmin, np.fmax))
    zones = rows["zone"].to_numpy()
    windows = np.column_stack((visits.reduce(np.fmax, rows["opens"]), visits.reduce(np.fmin, rows["closes"])))
    zone_ranks = _ranks(zones)
    jobs = Jobs.from_columns(
        stop[visits.first_rows],
        measures,
        coordinates=(visits.reduce(np.fmin, place) + visits.reduce(np.fmax, place)) / 2,
        windows=np.where(np.isnan(windows), [-inf, inf], windows),
        # The same time on every row is the stop's. Times that differ are its parcels'.
        service=np.where(shortest < longest, visits.reduce(np.add, rows["service"].fillna(0)), longest),
        zones=zones[np.unique(zone_ranks, return_index=True)[1]][visits.reduce(np.maximum, zone_ranks)],
        pins=np.array(PINS, object)[visits.reduce(np.maximum, rows["pin"].astype(int))],
        trips=rows["trip"].to_numpy()[visits.first_rows],
        faults=rows["fault"].to_numpy()[visits.first_rows],
        demands=visits.reduce(np.add, np.nan_to_num(demands)),
    )
    return jobs, visits


def _visits(rows: pd.DataFrame, ids: Ints, place: Floats) -> Groups:
    groups = Groups(rows["route"].to_numpy(), rows["trip"].to_numpy(), ids)
    # One id at two addresses, such as a customer's two shops.
    spread = metres_apart(groups.reduce(np.fmin, place), groups.reduce(np.fmax, place))[groups.of_row]
    if (apart := spread > SAME_PLACE_METRES).any():
        groups = Groups(groups.of_row, *(np.nan_to_num(place).T * apart))
    # One address at two times: its windows do not overlap, or it is pinned to both ends.
    visit, pin = _visit_numbers(groups.of_row, rows[["opens", "closes"]].to_numpy()), rows["pin"].to_numpy()
    visit += (pin > groups.reduce(np.fmin, np.where(pin, pin, nan))[groups.of_row]) & (visit == 0)
    return Groups(groups.of_row, visit) if visit.any() else groups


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
    codes, names = pd.factorize(texts)
    return positions(np.array(sorted(range(len(names)), key=names.tolist().__getitem__), np.int64))[codes]
