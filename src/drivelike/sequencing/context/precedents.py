"""Features from the past routes that covered the same ground, matched by place and by id."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from drivelike.arrays import UNKNOWN, Bools, Floats, Ints
from drivelike.geography import distances, to_metres
from drivelike.kernel import kernel
from drivelike.model.zones import SAME_ZONE_METRES, UNNAMED, ZonedRoutes, Zoning, faded
from drivelike.sequencing.context.block import Block, each

CONSULTED = 16
"""Past routes for each new one, so that a longer history costs no more time."""
CELL_DEGREES = 0.003
NEAR_METRES = 150.0
_TALLIES = ("evidence", "unblocked", "later", "next_zone", "gap", "ahead", "same_zone")
_LEAST_AGREEMENT = 0.4
"""With less, ids change from day to day, and a mix of days' zones is worse than none."""


class _Stops(NamedTuple):
    """The drop-offs of routes, end to end."""

    points: Floats
    """In metres from an origin near them, so that single precision is enough."""
    zones: Ints
    """Numbered within each route."""
    names: Ints
    """A number for the id of each one's zone; negative for none."""
    starts: Ints


class PlaceIndex:
    """Routes by the cells of a grid in which they stop."""

    def __init__(self, routes: Sequence[Floats]) -> None:
        self._count = len(routes)
        cells = _cells(np.concatenate([np.empty((0, 2)), *routes]))
        # A cell and a route as one number, since plain numbers sort fastest.
        visits = np.sort(cells * self._count + np.arange(self._count).repeat(list(map(len, routes))))
        self._cells, self._route_in_cell = np.divmod(
            visits[np.diff(visits, prepend=visits[:1] - 1) > 0], self._count
        )

    def overlap(self, coordinates: Floats) -> Ints:
        """How many cells each route shares with these places."""
        cells = np.unique(_cells(coordinates))
        spans = map(
            slice, self._cells.searchsorted(cells), self._cells.searchsorted(cells, "right"), strict=True
        )
        routes = np.concatenate([self._route_in_cell[span] for span in spans])
        return np.bincount(routes, minlength=self._count)


class Precedents:
    """One depot's history, indexed by place."""

    def __init__(self, history: ZonedRoutes) -> None:
        self._zonings = [past.zoning for past in history]
        names = sorted({name for zoning in self._zonings for name in zoning.names} - {UNNAMED})
        self.names = {name: number for number, name in enumerate(names)}
        self._ids = list(map(self._numbered, self._zonings))
        self._weights = np.array([past.weight for past in history])
        self._days = np.array([past.key.day for past in history], float)
        self._index = PlaceIndex([zoning.coordinates for zoning in self._zonings])

    def features(self, zoning: Zoning, day: float, hidden: Bools | None = None) -> tuple[Block, Block]:
        """By place, and by id. `day` is an ordinal or NaN; `hidden` marks past routes to do without."""
        routes, weights, days_apart = self._consult(zoning.coordinates, day, hidden)
        origin = to_metres(zoning.coordinates[0])
        consulted = _joined(
            [self._zonings[own] for own in routes], [self._ids[own] for own in routes], origin
        )
        matches, covered = _match(_joined([zoning], [self._numbered(zoning)], origin), consulted)
        by_place, by_id = matches[:, :, 0] @ zoning.shares
        closest = (weights * by_place * (0.3 + covered)) ** 4
        closest *= by_place * covered / (closest.max(initial=0.0) + 1e-12)
        overlap, recent = weights * by_place, weights * by_place * np.exp(-days_apart / 2)
        place = _means(_tally(np.stack((overlap, closest, recent, weights * by_id)), matches[0]))
        named = _means(_tally((weights * by_id)[None], matches[1]))
        pairs = each("overlap", _TALLIES, place[0]) | each("closest", _TALLIES, place[1])
        pairs |= each("recent", _TALLIES[:3], place[2]) | each("same_ids", _TALLIES[:3], place[3])
        return Block(pairs), Block(each("same_ids", _TALLIES[:5], named[0]))

    def zones_at(self, coordinates: Floats, day: float) -> list[str | None]:
        """For each place, the zone of the nearest past stop: if one is near, and past routes agree enough."""
        points, unknown = to_metres(coordinates), np.full((2, len(coordinates)), None)
        metres, names = [*np.full(unknown.shape, 2 * NEAR_METRES)], [*unknown]
        for route in self._consult(coordinates, day, None)[0]:
            past = self._zonings[route]
            between = distances(points, to_metres(past.coordinates))
            metres.append(between.min(axis=1))
            names.append(np.array(past.names, object)[past.zone_of[between.argmin(axis=1)]])
        nearest, next_nearest = np.take_along_axis(np.array(names), np.argsort(metres, axis=0)[:2], axis=0)
        twice = next_nearest.astype(np.bool_)
        stable = (nearest == next_nearest)[twice].sum() >= _LEAST_AGREEMENT * twice.sum()
        return [name if stable and name else None for name in nearest]

    def _consult(self, coordinates: Floats, day: float, hidden: Bools | None) -> tuple[Ints, Floats, Floats]:
        overlap = self._index.overlap(coordinates)
        routes = np.flatnonzero(overlap if hidden is None else overlap * ~hidden)
        days_apart = np.nan_to_num(abs(self._days[routes] - day), nan=7.0)
        if len(routes):  # An old model keeps its history's worth: age counts from the nearest week.
            days_apart -= max(days_apart.min() - 7, 0.0)
        weights = self._weights[routes] * faded(days_apart) * (1 + np.exp(-days_apart / 7)) / 2
        best = np.argsort(-overlap[routes] * weights, kind="stable")[:CONSULTED]
        return routes[best], weights[best], days_apart[best]

    def _numbered(self, zoning: Zoning) -> Ints:
        return np.array([self.names.get(name, UNKNOWN) for name in zoning.names], np.int32)


def _joined(zonings: Sequence[Zoning], ids: Sequence[Ints], origin: Floats) -> _Stops:
    none, zones = np.empty(0, np.int32), [own.zone_of for own in zonings]
    points = to_metres(np.concatenate([np.empty((0, 2)), *(own.coordinates for own in zonings)])) - origin
    return _Stops(
        points.astype(np.float32),
        np.concatenate([none, *zones], dtype=np.int32),
        np.concatenate([none, *map(np.ndarray.take, ids, zones, strict=True)]),
        np.cumsum([0, *map(len, zones)]),
    )


def _cells(coordinates: Floats) -> Ints:
    row, column = np.floor(coordinates / CELL_DEGREES).astype(np.int64).T
    return row * 2**20 + column


def _means(views: Floats) -> Floats:
    evidence = views[:, :1]
    return np.concatenate((np.log1p(4 * evidence), views[:, 1:] / (evidence + 0.05)), axis=1)


@kernel
def _match(ours: _Stops, past: _Stops) -> tuple[Floats, Floats]:
    """Where each of our nodes falls in each past route, and how much of that route is near ours.

    The first result is indexed by (by place or by id, route, quantity, node). The quantities are how
    well the node matches, how far through the route it comes, and the turn of its zone there.
    """
    nodes, routes, sizes = ours.zones.max() + 2, len(past.starts) - 1, np.bincount(ours.zones)
    matches, covered = np.zeros((2, routes, 3, nodes)), np.zeros(routes)
    axes = ours.points.T.copy()
    for row in range(routes):
        own = slice(past.starts[row], past.starts[row + 1])
        zones = past.zones[own]
        squares, nearest, namesakes, covered[row] = _compare(
            axes, ours.names, past.points[own], past.names[own]
        )
        votes = np.zeros((2, nodes, zones.max() + 1))
        for stop, zone in enumerate(ours.zones):
            by_place = np.int64(nearest[stop]), 1 / (1 + squares[stop] / NEAR_METRES**2) ** 2
            by_id = max(namesakes[stop], 0), 1.0 * (namesakes[stop] >= 0)
            for way, (other, strength) in enumerate((by_place, by_id)):
                matches[way, row, 0, zone + 1] += strength
                matches[way, row, 1, zone + 1] += strength * (other + 0.5) / len(zones)
                votes[way, zone + 1, zones[other]] += strength
        for way in range(2):
            strengths, progress, turns = matches[way, row]
            # The depot matches always. As the end of a leg, its turn comes after every zone's.
            strengths[0], turns[0] = 1.0, votes.shape[2]
            for node in range(1, nodes):
                # Rounded, so that two zones beside one past stop tie on every machine.
                progress[node] = round(progress[node] / max(strengths[node], 1e-300), 9)
                strengths[node] /= sizes[node - 1]
                turns[node] = votes[way, node].argmax()
    return matches, covered


@kernel
def _compare(axes: Floats, names: Ints, points: Floats, past_names: Ints) -> tuple[Floats, Ints, Ints, float]:
    """Our stops beside one past route's.

    Returns the squared distance to the nearest past stop, that stop, and the last one in a zone of the same
    id or else -1; and the share of the past stops that are near ours. The inner loop vectorises.
    """
    x, y, z, count = axes[0], axes[1], axes[2], len(names)
    least, nearest, namesakes, covered = (
        np.full(count, np.inf, np.float32),
        np.zeros(count, np.int32),
        np.full(count, -1, np.int32),
        0,
    )
    same_zone, beside = np.float32(SAME_ZONE_METRES**2), np.float32((2 * NEAR_METRES) ** 2)
    for row in range(len(points)):
        past_x, past_y, past_z = points[row]
        other, name, near = np.int32(row), past_names[row], False
        for stop in range(count):
            dx, dy, dz = past_x - x[stop], past_y - y[stop], past_z - z[stop]
            square = dx * dx + dy * dy + dz * dz
            is_namesake = (names[stop] == name) & (name >= 0) & (square < same_zone)
            namesakes[stop] = other if is_namesake else namesakes[stop]
            nearest[stop] = other if square < least[stop] else nearest[stop]
            least[stop] = min(square, least[stop])
            near |= square < beside
        covered += near
    return least, nearest, namesakes, covered / len(points)


@kernel
def _tally(weightings: Floats, matches: Floats) -> Floats:
    """For each weighting of the past routes, the weighted sums of the `_TALLIES`."""
    nodes = matches.shape[2]
    views = np.zeros((len(weightings), 7, nodes, nodes))
    for route, (strengths, progress, turns) in enumerate(matches):
        order = np.argsort(progress, kind="mergesort")
        for place, tail in enumerate(order):
            unblocked = 1.0  # How surely none of our other zones came in between.
            for step in range(1, nodes if strengths[tail] > 1e-3 else 0):
                head = order[(place + step) % nodes]
                ahead = progress[head] - progress[tail]
                zones_ahead = turns[head] - (turns[tail] if tail else -1)
                next_zone, same_zone = 1.0 * (zones_ahead == 1), 1.0 * (zones_ahead == 0)
                seen = (1.0, unblocked, np.sign(ahead), next_zone, abs(ahead), ahead, same_zone)
                for weighting in range(len(weightings)):
                    weight = weightings[weighting, route] * strengths[tail] * strengths[head]
                    for view in range(7):
                        views[weighting, view, tail, head] += weight * seen[view]
                unblocked *= 1 - min(1.0, 2 * strengths[head])
    return views
