"""Routes whose first or last stop the user has chosen."""

from dataclasses import dataclass, replace

import numpy as np

from drivelike.domain.arrays import Tour
from drivelike.domain.route import Route


@dataclass(frozen=True)
class Pins:
    first: tuple[int, ...]
    last: tuple[int, ...]
    """Each holds one stop's index, or none."""

    @classmethod
    def of(cls, route: Route) -> "Pins":
        def find(stop: str | None) -> tuple[int, ...]:
            return (route.stops.index(stop, 1),) if stop in route.stops[1:] else ()

        return cls(find(route.first), find(route.last) if route.last != route.first else ())

    def between(self, route: Route) -> Route:
        """The other stops, as a route that leaves from the first pin and returns to the last."""
        if not self.first + self.last:
            return route
        free = self._free(len(route.stops))
        inner = route.select(free)
        for first in self.first:
            inner.times[0, 1:] = route.times[first, free[1:]]
        for last in self.last:
            inner.times[1:, 0] = route.times[free[1:], last]
        return replace(inner, first=None, last=None)

    def around(self, inner: Tour) -> Tour:
        """The whole route's tour, from a tour of `between`."""
        free = self._free(len(inner) + len(self.first + self.last))
        return np.array([0, *self.first, *free[inner[1:]].tolist(), *self.last])

    def _free(self, size: int) -> Tour:
        return np.delete(np.arange(size), list(self.first + self.last))
