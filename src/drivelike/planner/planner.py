"""The planner decides who takes what, and orders each vehicle as its driver would, within constraints."""

import time
from collections import defaultdict
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from itertools import accumulate, chain, pairwise
from math import inf, isnan, nan
from time import monotonic
from typing import Self, cast

import numpy as np

from drivelike.arrays import UNKNOWN, Ints, Matrix
from drivelike.assignment.methods import ASSIGNERS, Distance
from drivelike.errors import FleetError, InputError, RouteError
from drivelike.io.sources import open_travel
from drivelike.model.storage import Model, as_model
from drivelike.model.zones import ZoneSpellings
from drivelike.parallel.pool import Pool
from drivelike.planner.feasibility import check_day, on_duty
from drivelike.planner.fleets import FleetPlanner
from drivelike.planner.leg_costs import leg_costs
from drivelike.planner.ordering import unmeetable_windows
from drivelike.planner.reasons import place_reasons
from drivelike.planner.routes import on_trip, plans_of
from drivelike.planner.rules import Thrifty, walk
from drivelike.problem.day import Day, Source, Travel
from drivelike.problem.directory import Directory
from drivelike.problem.history import known_name
from drivelike.problem.jobs import Jobs
from drivelike.problem.plan import UNMEETABLE, DayPlan, Plan, Unassigned
from drivelike.problem.progress import Progress
from drivelike.problem.route import Route
from drivelike.problem.vehicles import Vehicle
from drivelike.sequencing import sequencer_of
from drivelike.sequencing.base import Sequencer, Shortest
from drivelike.sequencing.context.rounds import RoundsByDepot
from drivelike.settings import Settings


class Planner:
    """Plans days with a model. Make it once, since that indexes the history, and plan as many as you like.

    Args:
        model: A model, or its folder.
        settings: Those that say how to learn are the model's, whatever these hold.
        travel: Travel times for the days that have none of their own. By default they come from the matrix
            or the server that the settings name, or else are estimated.

    Raises:
        ModelError: If the folder holds no usable model.
    """

    def __init__(
        self, model: Model, settings: Settings | None = None, *, travel: Travel | None = None
    ) -> None:
        model = as_model(model)
        self.settings, self.territories = model.governing(settings or Settings()), model.territories
        self.roads, self.directory = model.roads(self.settings, travel), Directory(model.history)
        self.sequencer = sequencer_of(model, self.settings)
        self.assigner = ASSIGNERS[self.settings.fleet.method](model, self.settings)
        self._quickest, self._spellings = Shortest(model, self.settings), ZoneSpellings(model.zoned)
        self._distance = Distance(replace(model, history=()), self.settings)
        self._ranges, self._beta = model.ranges, self.settings.fleet.beta
        self._rounds: RoundsByDepot | None = RoundsByDepot(model)

    def plan(self, day: Day) -> DayPlan:
        """Plan one day. It prints nothing.

        Returns:
            The routes, the jobs that are on none, and notices. If not all jobs fit, as many as can
            be are served, by priority, and each of the others says what stands in its way.

        Raises:
            InputError: If the day makes no sense, or is over a limit.
            DrivelikeError: If a routing server fails.
        """
        return self._connected([day])._attempt(inf, day)

    def plan_all(self, days: Sequence[Day | Source[Day]]) -> list[DayPlan]:
        """`plan` for each day, on as many processes as the settings allow, and within their time budget."""
        given = [day for day in days if isinstance(day, Day)]
        planner, routes_only = self._connected(given), all(day.is_route for day in given)
        if routes_only:  # The challenge's files, which are not given as days, have no place for reasons.
            planner = planner.for_routes(with_reasons=bool(given))
        task = partial(planner._attempt, time.time() + self.settings.time_budget)
        with Pool(self.settings) as pool:
            return list(pool.map(task, days, "Planning", batch=16 if routes_only else 1))

    def replan(self, day: Day, progress: Progress) -> DayPlan:
        """Bring a plan up to date with its day, in which every vehicle has a name of its own.

        Returns:
            As for `plan`, and the `changes`. No stop changes its vehicle or its order unless it must.
        """
        from drivelike.planner.replanner import Replanner

        day, tools = self._spellings.applied_to(day), self._connected([day])._fleets()
        replanner = Replanner(tools, self._sequencer_for, day, progress, known_name(self.territories, day))
        return self._numbered(replanner.plan(), day)

    def leg_costs(self, days: Sequence[Day]) -> tuple[tuple[str, ...], Matrix]:
        """The stops of one depot's day, and what each leg between them costs in its driver's eyes.

        `days` are its routes, or else the one day whose jobs are still to be shared out.

        Raises:
            InputError: If a job has no place or no travel times.
        """
        days = list(map(self._spellings.applied_to, days))
        ends = pairwise(accumulate((len(own.jobs) for own in days), initial=0))
        shares: list[tuple[Vehicle, Ints]]
        shares = [(day.vehicles[0], np.arange(*own)) for day, own in zip(days, ends, strict=True)]
        if not days[0].is_route:
            shares = [(own.vehicle, own.jobs[own.jobs >= 0]) for own in self.plan(days[0]).routes]
        vehicles = tuple(chain.from_iterable(own.vehicles for own in days))
        day = replace(days[0], jobs=Jobs.joined([own.jobs for own in days]), vehicles=vehicles)
        timed = self._connected([day]).roads.timed(day, known_name(self.territories, day))
        for job, why in timed.set_aside.items():
            raise InputError(f"{day.key}: stop {day.jobs.ids[job]} {why}; correct it, or leave it out")
        return timed.route.stops, leg_costs(timed, shares, self._sequencer_for(timed.route))

    def with_travel(self, travel: Travel | None) -> Self:
        """A planner that shares this one's index, with other travel times."""
        planner = copy(self)
        planner.roads = replace(self.roads, travel=travel)
        return planner

    def for_routes(self, with_reasons: bool) -> Self:
        """A planner that can only order stops that have their vehicles, and holds far less of the history."""
        planner = copy(self)
        for name in ("assigner", "directory"):
            vars(planner).pop(name, None)
        planner._rounds = self._rounds if with_reasons else None
        return planner

    def with_settings(self, settings: Settings) -> Self:
        """One that shares this one's index, with other service times or another allowance over capacity."""
        planner = copy(self)
        planner.settings, planner.roads = settings, replace(self.roads, settings=settings)
        return planner

    def _connected(self, days: Sequence[Day]) -> Self:
        """Opens the settings' matrix or server, the first time that a day needs it."""
        if self.roads.travel is None and any(day.travel is None for day in days):
            self.roads = replace(self.roads, travel=open_travel(self.settings, days))
        return self

    def _attempt(self, deadline: float, source: Day | Source[Day]) -> DayPlan:
        """Past the deadline, which is by the wall clock that workers share, a route gets a quick order."""
        day = source if isinstance(source, Day) else None
        try:
            if day:  # A source's reader has checked its own.
                check_day(day)
            day = self._spellings.applied_to(day or cast(Source[Day], source).load())
            plan = self._planned(day, monotonic() + deadline - time.time())
        except (RouteError, FleetError) as error:
            ids = day.jobs.ids.tolist() if day else []
            unassigned = tuple(Unassigned(job, stop, f"not planned: {error}") for job, stop in enumerate(ids))
            return DayPlan(source.key, unassigned=unassigned, failure=str(error))
        if not self.settings.show_price:
            return plan
        thrifty = copy(self)
        thrifty.assigner, thrifty._beta = self._distance, 0.0
        return replace(plan, shortest=thrifty._planned(day, monotonic() + deadline - time.time()))

    def _planned(self, day: Day, deadline: float) -> DayPlan:
        if day.is_route:
            return self._numbered(self._plan_route(day, deadline), day)
        return self._numbered(self._fleets().plan(day, known_name(self.territories, day)), day)

    def _sequencer_for(self, route: Route) -> Sequencer:
        """Habits go by place, so stops that have none get the quickest order."""
        return self.sequencer if route.is_located else self._quickest

    def _fleets(self) -> FleetPlanner:
        return FleetPlanner(self.settings, self.roads, self.assigner, self.sequencer, self._rounds)

    def _numbered(self, plan: DayPlan, day: Day) -> DayPlan:
        """With each route's key, trip and ranges."""
        routes, trips = [], defaultdict[str, list[Plan]](list)
        for route in plan.routes:
            (own := trips[route.vehicle.name]).append(route)
            numbered = replace(route, key=day.key_of(route.vehicle).of_trip(len(own)), trip=len(own))
            shift = [trip for trip in own if trip.vehicle is route.vehicle]
            stamps = chain.from_iterable(
                trip.schedule.arrivals[trip.jobs >= 0][: trip.done] for trip in shift
            )
            routes.append(self._with_ranges(numbered, day, np.nanmax([shift[0].schedule.departure, *stamps])))
        return replace(plan, routes=tuple(routes))

    def _plan_route(self, day: Day, deadline: float) -> DayPlan:
        """Each of the trips that the day fixes leaves when the one before it is back."""
        whole, depot = on_duty(day.vehicles[0], day, self.settings.fleet), known_name(self.territories, day)
        plans = list[Plan]()
        for trip in range(1, len(whole.reloads) + 2):
            vehicle, jobs = on_trip(whole, trip, plans), np.flatnonzero(day.jobs.trips == trip)
            timed = self.roads.timed(replace(day, jobs=day.jobs[jobs], vehicles=(vehicle,)), depot)
            sequencer = self._sequencer_for(timed.route)
            sequencer = sequencer if self._beta in (None, 1) else Thrifty(sequencer, self._beta)
            in_time = sequencer if monotonic() < deadline else None
            proposal = walk(timed.route, in_time, self.settings.repair_windows, deadline=deadline)
            hurried = monotonic() >= deadline
            reasons = [] if hurried else place_reasons(timed.route, proposal, self._rounds)
            for plan in plans_of(timed, proposal, vehicle, timed.set_aside, reasons):
                if plan.schedule.late_stops:
                    plan = _noting_hopeless(plan, timed.route)
                own = np.append(jobs, UNKNOWN).astype(np.int32)[plan.jobs]
                plans.append(replace(plan, jobs=own, vehicle=day.vehicles[0], hurried=hurried))
        return DayPlan(day.key, tuple(plans))

    def _with_ranges(self, plan: Plan, day: Day, since: float) -> Plan:
        """Delays build up `since` the vehicle's first departure, or its latest visit."""
        is_past = np.cumsum(plan.jobs >= 0) < plan.done + bool(plan.done)
        arrivals = np.where(is_past, nan, plan.schedule.arrivals)
        if isnan(plan.departure) or not self._ranges or np.isnan(arrivals[len(arrivals) > 1 :]).all():
            return plan
        timing = replace(plan.schedule, departure=since, arrivals=arrivals)
        if (ranges := self._ranges.around(timing, plan.confidence and round(plan.confidence, 2))) is None:
            return plan
        opens = np.append(day.jobs.windows[:, 0], -inf)[plan.jobs] if day.waits else -inf
        opens = np.where(timing.waits > 0, timing.arrivals + timing.waits, opens).round()
        return replace(plan, ranges=np.maximum(ranges, opens[:, None]))  # Nobody is promised a wait.


def _noting_hopeless(plan: Plan, route: Route) -> Plan:
    hopeless = {route.stops[stop] for stop in np.flatnonzero(unmeetable_windows(route.between_own_ends()))}
    return replace(plan, notes={**plan.notes, **dict.fromkeys(hopeless.intersection(plan.stops), UNMEETABLE)})
