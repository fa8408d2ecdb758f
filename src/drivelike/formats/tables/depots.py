"""Where each route starts: at its own depot row, or where the settings or the other routes say."""

from dataclasses import replace

import numpy as np

from drivelike.domain.arrays import Bools, Floats, Ints
from drivelike.domain.errors import InputError
from drivelike.domain.geography import metres_apart
from drivelike.domain.route import NO_DEPOT
from drivelike.formats.tables.table import Table, Texts
from drivelike.formats.tables.visits import DEPOT_ID, SAME_PLACE_METRES, Visits

_FAR_METRES = 300_000.0
_NEAR_DEGREES = 1.5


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


def look_swapped(places: Floats, centre: Floats) -> Bools:
    """Far from where they should be, and near it with latitude and longitude exchanged."""
    apart = metres_apart(places, centre)
    return (apart > _FAR_METRES) & (
        metres_apart(places[..., ::-1], centre) < np.minimum(apart / 3, _FAR_METRES)
    )


def are_close_together(places: Floats) -> bool:
    """A quick way to know that none of them `look_swapped`."""
    spans = np.fmax.reduce(places, initial=-np.inf) - np.fmin.reduce(places, initial=np.inf)
    return bool((spans < _NEAR_DEGREES).all())
