"""A depot's zones, told apart by place as well as by id, since ids are reused for other places."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from math import dist

import numpy as np

from drivelike.domain.arrays import Floats, Ints, Matrix
from drivelike.domain.costs import UNKNOWN
from drivelike.domain.geography import distances, to_metres
from drivelike.domain.zones import UNNAMED, Zoning

SAME_PLACE_METRES = 1500.0


@dataclass(frozen=True, eq=False)
class Atlas:
    names: tuple[str, ...]
    centres: Floats

    @classmethod
    def of(cls, zonings: Iterable[Zoning]) -> "Atlas":
        return cls((), np.empty((0, 2))).extended(zonings)

    def extended(self, zonings: Iterable[Zoning]) -> "Atlas":
        """With the zones that are new, each centred on all its stops. Known zones stay as they are."""
        places = _Places(self.names, self.centres)
        sums: dict[int, Floats] = defaultdict(lambda: np.zeros(3))
        for zoning in zonings:
            centres, sizes = zoning.centres, zoning.sizes[:, None]
            totals = np.hstack((centres * sizes, sizes))
            for name, point, total in zip(zoning.names, to_metres(centres).tolist(), totals, strict=True):
                if name != UNNAMED:
                    number = places.find(name, point)
                    sums[places.add(name, point) if number == UNKNOWN else number] += total
        new = [sums[number][:2] / sums[number][2] for number in range(len(self.names), len(places.names))]
        return Atlas(tuple(places.names), np.vstack((self.centres, *new)))

    def locate(self, zoning: Zoning) -> Ints:
        """Each zone's number, or `UNKNOWN` if its id is new or has moved."""
        points = to_metres(zoning.centres).tolist()
        return np.array(list(map(self._places.find, zoning.names, points)), dtype=np.int64)

    def degrees_between(self, zoning: Zoning, numbers: Ints) -> Matrix:
        """Distances between centres, the atlas's where it has them, in degrees as the thesis has it."""
        centres, known = zoning.centres, numbers != UNKNOWN
        centres[known] = self.centres[numbers[known]]
        return distances(centres, centres)

    @cached_property
    def _places(self) -> "_Places":
        return _Places(self.names, self.centres)


class _Places:
    def __init__(self, names: tuple[str, ...], centres: Floats) -> None:
        self.names: list[str] = []
        self._by_name: dict[str, list[tuple[list[float], int]]] = {}
        for name, point in zip(names, to_metres(centres).tolist(), strict=True):
            self.add(name, point)

    def add(self, name: str, point: list[float]) -> int:
        self._by_name.setdefault(name, []).append((point, len(self.names)))
        self.names.append(name)
        return len(self.names) - 1

    def find(self, name: str, point: list[float]) -> int:
        namesakes = [(dist(point, centre), number) for centre, number in self._by_name.get(name, ())]
        return min([*namesakes, (SAME_PLACE_METRES, UNKNOWN)])[1]
