"""Putting sequencers and ready-made orders to the test on routes that were driven."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from drivelike.errors import RouteError
from drivelike.evaluation.metrics import outcome, with_arrivals
from drivelike.evaluation.standings import DRIVERS, PLANNED, Trial
from drivelike.parallel.pool import Pool
from drivelike.planner.ordering import order
from drivelike.problem.day import Source
from drivelike.problem.history import PastRoute
from drivelike.problem.schedule import schedule
from drivelike.sequencing.base import Sequencer
from drivelike.travel.ranges import ArrivalRanges, real_arrivals
from drivelike.travel.roads import Roads

log = logging.getLogger(__name__)

type Orders = Mapping[str, Sequence[str]]
"""The orders that some entrants have ready for a route, as stop ids."""
type Entry = tuple[Source[PastRoute], Orders]


@dataclass(frozen=True)
class Judge:
    """Has each sequencer order driven routes again, and measures every order on the same roads."""

    roads: Roads
    sequencers: Mapping[str, Sequencer] = field(default_factory=dict)
    ranges: Mapping[str, ArrivalRanges] = field(default_factory=dict)

    def trials(self, routes: Sequence[Entry], pool: Pool, label: str) -> list[Trial]:
        """A trial for each usable route. Each is read once, however many entrants there are."""
        trials = []
        for trial, faults in pool.map(self._evaluate, routes, label, batch=8 if self.sequencers else 64):
            trials += [trial] if trial else []
            for fault in faults:
                log.warning("Left out %s", fault)
        return trials

    def _evaluate(self, entry: Entry) -> tuple[Trial | None, list[str]]:
        source, ready = entry
        try:
            driven, past = self.roads.driven(source.load())
        except RouteError as fault:
            return None, [str(fault)]
        route, faults, repair = driven.route, [], self.roads.settings.repair_windows
        proposals = {name: order(route, own, repair) for name, own in self.sequencers.items()}
        tours = {name: own.tour for name, own in proposals.items()}
        if past.planned and self.sequencers:
            ready = {**ready, PLANNED: past.planned}
        for name, stops in ready.items():
            try:
                tours[name] = route.tour_of(stops)
            except RouteError:
                faults.append(f"the order '{name}' of route {route.key}: it lacks some of the stops driven")
        tours[DRIVERS] = driven.tour
        outcomes = {name: outcome(route, tour, driven.tour) for name, tour in tours.items()}
        real = real_arrivals(driven, past)
        for name, own in proposals.items() if past.is_stamped else ():
            timing = schedule(route, own.tour)
            ranges = self.ranges[name].around(timing, own.confidence) if name in self.ranges else None
            outcomes[name] = with_arrivals(outcomes[name], real[own.tour], timing.arrivals, ranges)
        return Trial(route.key, outcomes), faults
