"""One method, trained and scored on each of the real folds, perhaps with something taken away."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import msgspec
import numpy as np
from common import CACHE, FOLDS, fold

from drivelike.evaluation.metrics import route_score
from drivelike.fitting.models import fit_model, update_model
from drivelike.io.challenge.layout import DataFolder
from drivelike.io.challenge.results import read_sequences
from drivelike.io.challenge.routes import read_new_routes, read_past_routes
from drivelike.model.snapshot import Snapshot
from drivelike.parallel.pool import Pool
from drivelike.planner.planner import Planner
from drivelike.problem.day import Day, RouteKey, Source
from drivelike.problem.history import History, PastRoute
from drivelike.problem.schedule import schedule
from drivelike.settings import Settings
from drivelike.travel.roads import Roads


@dataclass(frozen=True)
class Run:
    name: str
    settings: Settings
    folds: Sequence[int] = FOLDS
    zones: bool = True
    new_zones: bool = True
    """False takes them from the new routes alone."""
    travel_times: bool = True
    without_depots: Sequence[str] = ()
    history_routes: int | None = None
    """A random sample of this many, over all depots."""
    days_by_update: int = 0
    """The history's last days reach the model one at a time, after its build."""


class Outcome(msgspec.Struct):
    """Of one route. Always judged on the true travel times, whatever the run was denied."""

    id: str
    depot: str
    score: float
    confidence: float | None
    drive_seconds: float
    late_stops: int
    drivers_drive_seconds: float
    drivers_late_stops: int


def outcomes(runs: Sequence[Run], jobs: int | None, reuse: bool) -> dict[str, list[Outcome]]:
    """By the run's name. Raises if any proposal is not a valid route."""
    tasks = [(run, number) for run in runs for number in run.folds]
    for number in {number for _, number in tasks}:
        fold(number)
    results: dict[str, list[Outcome]] = {run.name: [] for run in runs}
    with Pool(Settings(jobs=jobs)) as pool:
        finished = list(pool.map(lambda task: _cached(*task, reuse), tasks, "Runs"))
    for (run, _), found in zip(tasks, finished, strict=True):
        results[run.name] += found
    return results


def _cached(run: Run, number: int, reuse: bool) -> list[Outcome]:
    path = CACHE / "outcomes" / f"{run.name}, fold {number}.json"
    if not (reuse and path.exists()):
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(msgspec.json.encode(_judge(run, DataFolder(fold(number)))))
    return msgspec.json.decode(path.read_bytes(), type=list[Outcome])


def _judge(run: Run, data: DataFolder) -> list[Outcome]:
    settings, routes = msgspec.structs.replace(run.settings, jobs=1), read_new_routes(data)
    new = [_Denied(route, replace(run, zones=run.zones and run.new_zones)) for route in routes]
    plans = [day.routes[0] for day in Planner(_train(run, data, settings), settings).plan_all(new)]
    actuals, results = read_sequences(data.score_input("actual_sequences"), "actual"), []
    for source, plan in zip(routes, plans, strict=True):
        route = Roads(settings).timed(source.load()).route
        proposed, driven = route.tour_of(plan.stops), route.tour_of(actuals[source.id])
        ours, theirs = schedule(route, proposed), schedule(route, driven)
        timings = ours.drive_seconds, ours.late_stops, theirs.drive_seconds, theirs.late_stops
        score = route_score(driven, proposed, route.times)
        results.append(Outcome(source.id, route.key.depot, score, plan.confidence, *timings))
    return results


def _train(run: Run, data: DataFolder, settings: Settings) -> Snapshot:
    history = [
        _Denied(route, run) for route in read_past_routes(data) if route.key.depot not in run.without_depots
    ]
    if run.history_routes:
        history = [
            history[k] for k in np.random.default_rng(0).permutation(len(history))[: run.history_routes]
        ]
    days = sorted({route.key.date for route in history})
    late_days = days[len(days) - run.days_by_update :]
    model = fit_model(
        History([route for route in history if route.key.date not in late_days]), settings, Pool(settings)
    )
    for day in late_days:
        model = update_model(
            model, History([route for route in history if route.key.date == day]), settings, Pool(settings)
        )
    return model


@dataclass(frozen=True)
class _Denied:
    """A route without what the run may not see."""

    source: Source
    run: Run

    @property
    def key(self) -> RouteKey:
        return self.source.key

    def load(self) -> Day | PastRoute:
        loaded = self.source.load()
        return self._deny(loaded) if isinstance(loaded, Day) else replace(loaded, day=self._deny(loaded.day))

    def _deny(self, day: Day) -> Day:
        jobs = day.jobs if self.run.zones else replace(day.jobs, zones=np.full(len(day.jobs), "", object))
        return replace(day, jobs=jobs, travel=day.travel if self.run.travel_times else None)
