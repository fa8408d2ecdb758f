"""A fleet problem's places as one set of nodes: the depot, the stops, and then the vehicles' own ends."""

from functools import cached_property

import numpy as np

from drivelike.arrays import Matrix
from drivelike.problem.routing import FleetProblem

_OPEN, _RELOAD = "an open end", "a reload"


class Network:
    def __init__(self, problem: FleetProblem) -> None:
        self._route, vehicles, self.stops = problem.route, problem.vehicles, len(problem.route.stops)
        starts = [own.start_place and str(own.start_place) for own in vehicles]
        ends = [own.end_place and str(own.end_place) if own.returns else _OPEN for own in vehicles]
        reloads = [_RELOAD] * any(own.trips > 1 for own in vehicles)
        self._places = list(dict.fromkeys(filter(None, (*starts, *ends, *reloads))))
        nodes = {None: 0} | {place: node for node, place in enumerate(self._places, self.stops)}
        self.starts, self.ends = (np.array([nodes[place] for place in own]) for own in (starts, ends))
        self.reload = nodes.get(_RELOAD, 0)
        """The depot again, as what a route passes between two trips."""
        self.size = self.stops + len(self._places)

    @cached_property
    def times(self) -> Matrix:
        return self._extended(self._route.times, 0)

    @cached_property
    def km(self) -> Matrix:
        return self._extended(self._route.km(), 1)

    def costs(self, costs: Matrix) -> Matrix:
        """A leg at a vehicle's own end costs what the depot's does, and for the difference in length."""
        if not (self._places or self._route.stop_rules.is_final.any()):
            return costs
        row, legs = (0, self._route.times) if costs is self._route.times else (1, self._route.km())
        sample = slice(None, None, 1 + self.stops // 100)
        lengths, prices = legs[sample, sample].ravel(), costs[sample, sample].ravel()
        apart = lengths > 0
        slope = (
            np.polyfit(lengths[apart], prices[apart], 1)[0] if len(set(lengths[apart].round(6))) > 1 else 1.0
        )
        nodes = np.append(np.arange(self.stops), np.zeros(len(self._places), np.int64))
        ordered = np.ix_(nodes, nodes)
        return costs[ordered] + max(slope, 0.0) * ((self.times, self.km)[row] - legs[ordered])

    def _extended(self, legs: Matrix, row: int) -> Matrix:
        is_final = self._route.stop_rules.is_final
        if not (self._places or is_final.any()):
            return legs
        whole = np.pad(legs, (0, len(self._places)))
        ends = {place: (own.out[row], own.back[row]) for place, own in self._route.terminals.items()}
        ends[_RELOAD] = legs[0], legs[:, 0]
        for node, place in enumerate(self._places, self.stops):
            if place != _OPEN:
                whole[node, 1 : self.stops], whole[1 : self.stops, node] = (own[1:] for own in ends[place])
        whole[np.ix_(np.flatnonzero(is_final), self.ends)] = 0.0
        return whole
