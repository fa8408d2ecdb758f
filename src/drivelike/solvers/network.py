"""A fleet problem's places as one set of nodes: the depot, the stops, and then the vehicles' own ends."""

from functools import cached_property

import numpy as np

from drivelike.arrays import Floats, Matrix
from drivelike.problem.route import Route
from drivelike.problem.routing import FleetProblem

_OPEN, _RELOAD = "an open end", "a reload"


class Network:
    """Its matrices are stacked, with one for each kind of vehicle."""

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
        by_kind = {own.kind: own for own in vehicles}
        self._problem, self._samples = problem, list(by_kind.values())
        self.kinds = np.array([list(by_kind).index(own.kind) for own in vehicles])

    @cached_property
    def times(self) -> Floats:
        legs = [(self._extended(self._route.roads_of(own), 0), own.speed_factor) for own in self._samples]
        return _stacked([times if speed == 1 else times / speed for times, speed in legs])

    @cached_property
    def km(self) -> Floats:
        return _stacked([self._extended(self._route.roads_of(own), 1) for own in self._samples])

    @cached_property
    def spared_setups(self) -> Floats:
        """The setup of each stop that shares its place with another node, and 0 for the others."""
        setups = np.pad(self._route.stop_rules.setups, (0, len(self._places)))
        if not setups.any():
            return setups
        tails = np.union1d(np.arange(self.stops), [*self.starts, self.reload])
        return setups * ((self.times[:, tails] == 0).any(axis=0).sum(axis=0) > 1)

    def costs(self, costs: Matrix) -> Floats:
        """The route's own `times` stand for the vehicles' own costs, which by default are their seconds."""
        is_priced = self._problem.is_priced
        if costs is self._route.times:
            whole = self._with_fixed_costs(self._prices()) if is_priced else self.times
        elif is_priced and (thrift := self._problem.thrift):
            prices, km = self._prices(), self._extended(self._route, 1)
            km_each = km.mean() / (prices.mean() or km.mean() or 1.0)
            whole = self._to_own_ends(costs) + thrift * (km_each * self._with_fixed_costs(prices) - km)
        else:
            whole = _stacked([self._to_own_ends(costs)] * len(self._samples))
        if (gaps := self._route.gaps) is None:
            return whole
        return whole + 3 * np.ptp(whole) * np.pad(gaps, (0, len(self._places)))  # Dearer than any way round.

    def _prices(self) -> Floats:
        prices = np.empty(self.times.shape)
        for kind, (_, per_hour, per_km, profile) in enumerate(own.costs for own in self._samples):
            seconds = self._extended(self._route.profiles[profile], 0) if profile else self.times[kind]
            prices[kind] = per_hour / 3600 * seconds + (per_km * self.km[kind] if per_km else 0.0)
        return prices

    def _with_fixed_costs(self, prices: Floats) -> Floats:
        """They are paid on the way to the first stop."""
        fixed = np.array([own.costs.fixed for own in self._samples])
        prices[:, np.unique(self.starts), 1 : self.stops] += fixed[:, None, None]
        return prices

    def _to_own_ends(self, costs: Matrix) -> Matrix:
        """A leg at a vehicle's own end costs what the depot's does, and for the difference in length."""
        if not (self._places or self._route.stop_rules.is_final.any()):
            return costs
        km, sample = self._route.km(), slice(None, None, 1 + self.stops // 100)
        lengths, prices = km[sample, sample].ravel(), costs[sample, sample].ravel()
        apart = lengths > 0
        slope = (
            np.polyfit(lengths[apart], prices[apart], 1)[0] if len(set(lengths[apart].round(6))) > 1 else 1.0
        )
        nodes = np.append(np.arange(self.stops), np.zeros(len(self._places), np.int64))
        ordered = np.ix_(nodes, nodes)
        return costs[ordered] + max(slope, 0.0) * (self._extended(self._route, 1) - km[ordered])

    def _extended(self, roads: Route, row: int) -> Matrix:
        """Seconds for row 0, or km."""
        is_final, legs = self._route.stop_rules.is_final, roads.km() if row else roads.times
        if not (self._places or is_final.any()):
            return legs
        whole = np.pad(legs, (0, len(self._places)))
        ends = {place: (own.out[row], own.back[row]) for place, own in roads.terminals.items()}
        ends[_RELOAD] = legs[0], legs[:, 0]
        for node, place in enumerate(self._places, self.stops):
            if place != _OPEN:
                whole[node, 1 : self.stops], whole[1 : self.stops, node] = (own[1:] for own in ends[place])
        whole[np.ix_(np.flatnonzero(is_final), self.ends)] = 0.0
        return whole


def _stacked(matrices: list[Matrix]) -> Floats:
    """Most days have one, which is not copied."""
    return np.stack(matrices) if matrices[1:] else matrices[0][None]
