"""Where each route starts: at its own depot row, or where the settings or the other routes say."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from drivelike.domain.arrays import Bools, Floats, Ints
from drivelike.domain.errors import InputError
from drivelike.domain.geography import distances, metres_apart, to_metres
from drivelike.domain.route import NO_DEPOT
from drivelike.formats.tables.table import Table, Texts
from drivelike.formats.tables.visits import DEPOT_ID, SAME_PLACE_METRES, Visits

_START_WORDS = ("station", "warehouse", "hub", "base", "start", "origin")
_RETURN_WORDS = ("end", "return")


def marked_as_depot(table: Table, places: Floats, known: Collection[Floats] = ()) -> Bools:
    """By the type 'depot', or failing that by a stop id that is 'depot' or the depot's name.

    A customer too can be a warehouse, or have a return. So such a type counts only at a depot's place,
    which the table, the settings or `known` give, or where nothing else says where routes start.
    """
    settings, stop = table.settings, table.text("stop_id")
    homes = [*known, *(np.array(place) for place in (settings.depot, *settings.depots.values()) if place)]
    if not (marked := _is_one_of(table, "type", ("depot", "dépôt"))).any():
        marked = _is_one_of(table, "stop_id", ["depot"]) | ((stop == table.text("depot")) & (stop != ""))
    if not (marked.any() or homes):
        marked = _is_one_of(table, "type", _START_WORDS)
    doubtful = _is_one_of(table, "type", _START_WORDS + _RETURN_WORDS) & ~marked
    depots = np.unique(np.vstack((*homes, places[marked])), axis=0)
    marked[doubtful] = (distances(to_metres(places[doubtful]), to_metres(depots)) <= SAME_PLACE_METRES).any(1)
    return marked


def _is_one_of(table: Table, column: str, words: Collection[str]) -> Bools:
    codes, texts = table.distinct(column)
    return np.array([text.lower() in words for text in texts])[codes]


class Depots:
    """Knows each depot by the name in the `depot` column, which may be blank."""

    def __init__(self, table: Table, visits: Visits, depot_of_visit: Texts) -> None:
        self._settings = table.settings
        self.visits = replace(visits, is_depot=self._marked(visits, depot_of_visit))
        if not (self.visits.is_depot.any() or self._settings.depot or self._settings.depots):
            raise InputError(
                f"{table.name} does not say where the routes start. Add a row for the depot with "
                "'depot' in a column 'type', or give its coordinates with --depot LAT,LNG (tables.depot)"
            )
        self._shared: dict[str, tuple[str, Floats]] = {}
        rows = np.flatnonzero(self.visits.is_depot & ~np.isnan(visits.place[:, 0]))
        for name in set(depot_of_visit[rows].tolist()):
            own = visits[rows[depot_of_visit[rows] == name]]
            if metres_apart(own.place, own.place[0]).max() <= SAME_PLACE_METRES:
                self._shared[name] = min(own.stop), np.median(own.place, axis=0)

    def named(self, name: str) -> tuple[str, Floats]:
        """The id and place for a route that has no depot row."""
        if place := self._settings.depots.get(name, self._settings.depot):
            return name or DEPOT_ID, np.array(place)
        return self._shared.get(name) or (NO_DEPOT, np.full(2, np.nan))

    def _marked(self, visits: Visits, depot_of_visit: Texts) -> Bools:
        """Without a word for it, the depot is number 0, unless the settings put it elsewhere."""
        if visits.is_depot.any():
            return visits.is_depot
        marked = visits.sequence == 0
        for visit in np.flatnonzero(marked).tolist():
            if place := self._settings.depots.get(depot_of_visit[visit], self._settings.depot):
                marked[visit] = metres_apart(visits.place[visit], np.array(place)) <= SAME_PLACE_METRES
        return marked


def depot_rows(visits: Visits) -> Ints:
    """A route's depot visits, the one that it starts from first."""
    depots = np.flatnonzero(visits.is_depot)
    clues = (visits.arrival, visits.sequence, np.isnan(visits.departure), np.isnan(visits.place[:, 0]))
    return depots[np.lexsort([clue[depots] for clue in clues])]
