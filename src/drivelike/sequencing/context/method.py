"""Ordering a route's zones and then its stops by what the networks predict."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from drivelike.arrays import Ints, Tour
from drivelike.errors import ModelError
from drivelike.model.snapshot import ContextModel, Snapshot
from drivelike.model.zones import ZonedRoutes, by_depot, faded, latest_day
from drivelike.parallel.pool import Pool
from drivelike.problem.route import DrivenRoute, Route
from drivelike.sequencing.base import SECONDS_PER_NAT, Proposal, Sequencer, TrainingExample
from drivelike.sequencing.context.features import Memory
from drivelike.sequencing.context.fitting import Example, fit_networks
from drivelike.sequencing.context.ids import count_patterns
from drivelike.sequencing.context.neighbour_network import (
    Closeness,
)
from drivelike.sequencing.context.neighbours import has_neighbourhoods
from drivelike.sequencing.context.network import Prediction
from drivelike.sequencing.context.rounds import Matches, RoundsByDepot
from drivelike.sequencing.context.stop_costs import perceived_costs
from drivelike.sequencing.context.stop_network import StopHabits, ZoneView
from drivelike.sequencing.context.ways import separate_rounds, spliced
from drivelike.sequencing.context.zone_order import border_costs, confidence, predicted, zone_costs
from drivelike.sequencing.inverse import Inverse
from drivelike.sequencing.onward import NOT_LEFT, onward
from drivelike.sequencing.zones import (
    ZoneTimes,
    drawn_zoning,
    order_stops_strictly,
    out_of_turn,
    with_borders,
    zone_by_zone,
)
from drivelike.settings import Settings
from drivelike.solvers import tour_solver

log = logging.getLogger(__name__)

OUTGROWN = 3
STOPS_EFFORT = 0.2
"""For the stops of a large zone, whose order an exact search then improves."""
ONWARD_SHARE = 0.3
"""What a leg's gap and time, and the way home, still count once a driver has left the expected order."""
OUT_OF_TURN_COST = 4.0
"""In longest legs, for one that leaves a zone out of turn."""


class Context(Sequencer):
    def __init__(self, model: Snapshot, settings: Settings) -> None:
        super().__init__(model, settings)
        self._model, self._within_zones = (
            _context_of(model),
            tour_solver(settings.solver, settings.seed, STOPS_EFFORT),
        )
        weights, rounds = model.weights if self._model.reads_theta else None, RoundsByDepot(model)
        self._memory = Memory(self._model.scheme, self._model.id_counts, by_depot(model.zoned), weights)
        self._habits = model.stop_network and StopHabits(model.stop_network, rounds)
        self._neighbours = model.neighbour_network and (model.neighbour_network, rounds)

    def follows_stops(self, route: Route) -> bool:
        return bool(self._matches(route))

    def propose(self, route: Route) -> Proposal:
        """Stops from several rounds, as when a driver is off, are ordered round by round."""
        matches = self._matches(route)
        if not matches or len(rounds := separate_rounds(matches.strengths[:, :, 1:] > 0.5, route.times)) == 1:
            return self._propose(route, matches)
        tours, surplus = [], 0.0
        for nodes in (np.append(0, stops) for stops in rounds):
            part = route.select(nodes)
            own = self._propose(part, self._matches(part)) if len(nodes) > 2 else None
            tours.append(nodes[own.tour] if own else nodes)
            surplus += (((own and own.confidence) or 0.5) - 0.5) * (len(nodes) / len(route.stops)) ** 2
        return Proposal(spliced(tours, route.times, self.solver), min(0.5 + surplus, 1.0))

    def resume(self, route: Route, driven: Ints) -> Proposal:
        return self._propose(route, self._matches(route), driven)

    def _matches(self, route: Route) -> Matches | None:
        return self._habits.matches(route) if self._habits else None

    def _propose(self, route: Route, matches: Matches | None, driven: Ints = NOT_LEFT) -> Proposal:
        if self._habits and matches and not self._model.networks:
            return self._habits.propose(route, matches, None, self.solver, driven)
        model, zoned, closeness = self._model, self._memory.with_past_zones(route), None
        if self._neighbours and not matches and has_neighbourhoods(zoned):
            closeness = Closeness.of(route, *self._neighbours)
        times = ZoneTimes.of(zoned, closeness and drawn_zoning(route, closeness.apart))
        prediction = predicted(model, self._memory.features(route.key, times))
        order = self.solver.solve(zone_costs(prediction, times, model.lessons)).tour
        if self._habits and matches:
            view = ZoneView.of(prediction, order, times.zoning.nodes)
            return self._habits.propose(route, matches, view, self.solver, driven)
        zoning = times.zoning
        if len(driven) > 1:
            order = self._zones_onward(prediction, times, zoning.nodes[driven])
        if closeness:
            costs = SECONDS_PER_NAT * with_borders(closeness.costs, zoning, border_costs(prediction))
            tour = onward(self.solver, costs, driven, zone_by_zone(zoning, order[1:] - 1))
        else:
            costs = perceived_costs(route)
            tour = order_stops_strictly(self._within_zones, costs, zoning, order[1:] - 1, driven)
            costs += out_of_turn(zoning, order[1:] - 1, OUT_OF_TURN_COST * float(costs.max()))
        return Proposal(tour, confidence(prediction, order, zoning.shares, model.lessons), costs=costs)

    def _zones_onward(self, prediction: Prediction, times: ZoneTimes, visited: Ints) -> Tour:
        """The finished zones, the driver's present one, and the others. `visited` has each visit's zone."""
        sizes = np.bincount(times.zoning.nodes)
        is_finished = np.bincount(visited, minlength=len(sizes)) == sizes
        behind = [
            zone for zone in dict.fromkeys(visited.tolist()) if is_finished[zone] and zone != visited[-1]
        ]
        costs = zone_costs(prediction, times, self._model.lessons, ONWARD_SHARE)
        return onward(self.solver, costs, np.array([*behind, visited[-1]]), weights=(1, ONWARD_SHARE))

    @staticmethod
    def example(driven: DrivenRoute) -> TrainingExample:
        return Example.of(driven)

    @staticmethod
    def fit(model: Snapshot, examples: Sequence[TrainingExample], pool: Pool) -> Snapshot:
        return fit_networks(model, cast(Sequence[Example], examples), pool)

    @staticmethod
    def update(model: Snapshot, added: ZonedRoutes, replaced: ZonedRoutes, settings: Settings) -> Snapshot:
        """The networks stay: they read the new routes through their features."""
        context = _context_of(model)
        if len(model.zoned) > OUTGROWN * context.lessons:
            log.info("The networks learned from %d routes; a new build would learn more.", context.lessons)
        today, last_counted = latest_day(model.zoned), latest_day({*model.zoned, *replaced} - {*added})
        counts = context.id_counts * float(faded(today - last_counted if last_counted else 0))
        counts -= count_patterns(replaced, context.scheme, today)
        counts += count_patterns(added, context.scheme, today)
        if replaced and (scheme := context.scheme.confined_to(model.zoned)) != context.scheme:
            context, counts = replace(context, scheme=scheme), count_patterns(model.zoned, scheme, today)
        updated = Inverse.update(model, added, replaced, settings) if context.reads_theta else model
        return replace(updated, context=replace(context, id_counts=counts))


def _context_of(model: Snapshot) -> ContextModel:
    if model.context is None:
        raise ModelError("the model says that its method is 'context' but holds no network; build it again")
    return model.context
