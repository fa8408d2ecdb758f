"""Which rows are a depot's, and where a route without such a row starts."""

import logging
from collections.abc import Collection, Iterable, Iterator, Sequence
from math import inf, isfinite, isnan, nan

import numpy as np
import pandas as pd

from drivelike.arrays import Bools, Floats
from drivelike.geography import SAME_PLACE_METRES, metres_apart, nearest
from drivelike.io.tables.rows import PINS
from drivelike.io.tables.table import Table
from drivelike.problem.history import Territory, name_key, nearest_territory, same_place
from drivelike.problem.jobs import Pin
from drivelike.problem.vehicles import NO_DEPOT, Depot
from drivelike.settings import Settings

log = logging.getLogger(__name__)

DEPOT_ID = "depot"
_START_WORDS = ("station", "warehouse", "hub", "base", "start", "origin")
_RETURN_WORDS = ("end", "return")
_YES = ("1", "1.0", "true", "yes", "y", "x", "t", "depot", "wahr", "ja", "vrai", "oui")
_PINNING_TYPES: dict[Pin, tuple[tuple[str, ...], str]] = {
    "first": (("start",), "it is pinned first; to start there, give the vehicle a start_lat and a start_lng"),
    "end": (("end", "finish"), "its route ends there"),
}
_SAME_DOOR_METRES = 10.0


def depot_rows(table: Table, rows: pd.DataFrame, settings: Settings, known: Sequence[Depot]) -> Bools:
    """Which rows are a depot's, by the first clue that the table has. `known` are the model's depots.

    A customer too can be a warehouse, or have a return. So such a type counts only at a depot's place, or
    where nothing else says where routes start.
    """
    places = rows[["lat", "lng"]].to_numpy()
    ids = rows["stop"].to_numpy()
    tables = settings.tables
    given = [np.array(place) for place in (tables.depot, *tables.depots.values()) if place]

    def is_at(homes: Iterable[Floats], which: Bools, reach: float = SAME_PLACE_METRES) -> Bools:
        if not which.any():
            return which
        near, homes = which.copy(), np.unique(np.vstack([np.full(2, nan), *homes]), axis=0)
        near[which] = nearest(places[which], homes)[1] <= reach
        return near

    def has_id(names: Iterable[str]) -> Bools:
        if not (keys := set(map(name_key, names)) - {""}):
            return np.zeros(len(table), np.bool_)
        return table.parsed("stop_id", lambda text: name_key(text) in keys, bool)

    def clues() -> Iterator[Bools]:
        typed = is_typed(table, ("depot", "dépôt")) | is_typed(table, _YES, "is_depot")
        yield typed | has_id([depot_id]) if (depot_id := settings.fleet.depot_id) else typed
        yield is_typed(table, [DEPOT_ID], "stop_id") | ((ids == table.text("depot")) & (ids != ""))
        if not given and (table.route_column or not known):
            yield is_typed(table, _START_WORDS)
        named = has_id([depot.id for depot in known])
        yield is_at((depot.place for depot in known), named) | (named & np.isnan(places[:, 0]))
        numbered = rows["sequence"].to_numpy() == 0
        yield is_at(given, numbered) if given else numbered
        if table.route_column:
            yield _common_start(rows)

    marked = next((clue for clue in clues() if clue.any()), np.zeros(len(table), np.bool_))
    homes = [*given, *(depot.place for depot in known), *places[marked]]
    marked |= is_at(homes, is_typed(table, _START_WORDS + _RETURN_WORDS) & ~marked)
    namesakes = np.fromiter(map((set(ids[marked]) - {""}).__contains__, ids), np.bool_) & ~marked
    return marked | is_at(homes, namesakes, _SAME_DOOR_METRES) | (namesakes & np.isnan(places[:, 0]))


def is_typed(table: Table, words: Collection[str] = _RETURN_WORDS, column: str = "type") -> Bools:
    return table.parsed(column, lambda text: text.lower() in words, bool)


def heed_types(table: Table, rows: pd.DataFrame, column: str = "type") -> None:
    """Away from the depot, a stop's type may make it a route's first stop, or its end."""
    is_free = ~rows["is_depot"].to_numpy() & (rows["pin"].to_numpy() == 0)
    for pin, (words, outcome) in _PINNING_TYPES.items():
        if (pinned := is_typed(table, words, column) & is_free).any():
            rows.loc[pinned, "pin"] = PINS.index(pin)
            others = f" ({pinned.sum():,} rows are like this)" if pinned.sum() > 1 else ""
            said = table.describe(int(pinned.argmax()), column, f"is away from the depot, so {outcome}")
            log.warning("%s, %s%s.", table.name, said, others)


def break_rows(table: Table) -> Bools:
    return is_typed(table, ("break", "lunch", "pause", "rest", "lunch break"))


def _common_start(rows: pd.DataFrame) -> Bools:
    """A stop at which all routes start, several on a day, is the depot. Without ids, its place tells."""
    turns = rows.dropna(subset=["sequence", "arrival"], how="all").sort_values(["sequence", "arrival"])
    starts = turns[turns["route"] >= 0].drop_duplicates("route")
    places = starts[["lat", "lng"]].to_numpy()
    is_one_stop = starts["stop"].nunique() == 1 and (
        starts["stop"].iloc[0] or (metres_apart(places, places[0]) <= _SAME_DOOR_METRES).all()
    )
    if not (is_one_stop and starts["day"].duplicated().any()):
        return np.zeros(len(rows), np.bool_)
    return rows.index.isin(starts.index)


class Depots:
    """Knows each depot by the name in the `depot` column, which may be blank."""

    def __init__(self, rows: pd.DataFrame, settings: Settings, territories: Sequence[Territory]) -> None:
        self._settings, self.territories = settings, territories
        self.listed: dict[str, list[Depot]] = {}
        """Those that the table's rows give, each place once."""
        calls = np.flatnonzero(rows["is_depot"])
        names, lats, lngs, stops = (rows[own].to_numpy()[calls] for own in ("depot", "lat", "lng", "stop"))
        given = zip(names, np.fmin(lats, inf).tolist(), np.fmin(lngs, inf).tolist(), stops, strict=True)
        for name, lat, lng, stop in sorted(set(given)):
            depot = Depot.at((lat, lng) if isfinite(lat) else (nan, nan), name, stop or DEPOT_ID)
            places = self.listed.setdefault(name, [])
            if not any(same_place(other, depot) for other in places):
                places.append(depot)

    def named(self, name: str, stops: Floats) -> Depot:
        """The depot of a route without a located row for it: by the settings, other rows or the model."""
        tables, depot_id = self._settings.tables, self._settings.fleet.depot_id
        if place := tables.depots.get(name, tables.depot):
            return Depot.at(place, name, depot_id or name or DEPOT_ID)
        listed, remembered = self.listed.get(name, []), self._remembered(name, stops)
        if len(listed) == 1 and not (remembered and isnan(listed[0].lat)):
            return listed[0]
        return remembered or Depot(name=name, id=depot_id or NO_DEPOT)

    def _remembered(self, name: str, stops: Floats) -> Depot | None:
        """Of the model's depots that may go by this name, the one that has delivered nearest."""
        known = [own for own in self.territories if own.depot.id != NO_DEPOT]
        known = [own for own in known if not name or name_key(own.depot.name) in (name_key(name), "")]
        if not known:
            return None
        first_located = stops[~np.isnan(stops[:, 0])][:1]
        home = known[nearest_territory(known, first_located)[0] if known[1:] and len(first_located) else 0]
        return home.depot._replace(name=name or home.depot.name)

    def options(self, name: str, stops: Floats) -> list[Depot]:
        """The depots that orders under this name may go from. A blank name leaves all open."""
        tables = self._settings.tables
        if name or tables.depot:
            listed = [own for own in self.listed.get(name) or self.listed.get("", []) if not isnan(own.lat)]
            return [own._replace(name=name) for own in listed] or [self.named(name, stops)]
        listed = [own for depots in self.listed.values() for own in depots if not isnan(own.lat)]
        given = [self.named(own, stops) for own in tables.depots]
        known = [own.depot for own in self.territories if own.names and own.depot.id != NO_DEPOT]
        return listed or given or known or [self.named(name, stops)]

    def known_at(self, depot: Depot) -> list[Territory]:
        """What the model has under its name, or at its place if it has none."""
        key = name_key(depot.name)
        named = [own for own in self.territories if key and name_key(own.depot.name) == key]
        return [own for own in named or self.territories if same_place(depot, own.depot)] or named
