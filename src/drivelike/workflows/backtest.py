"""Would it work here? Learn from the earlier days, plan the last ones, and compare with what was driven."""

import datetime
import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, get_args

from msgspec.structs import replace

from drivelike.domain.errors import InputError
from drivelike.domain.route import RouteKey
from drivelike.domain.settings import MethodName, Settings
from drivelike.domain.snapshot import Snapshot
from drivelike.domain.workers import Workers
from drivelike.methods import method_named
from drivelike.methods.protocol import Planner
from drivelike.methods.shortest import ShortestPlanner
from drivelike.metrics.standings import DRIVERS, PLANNED, SHORTEST, Standing, Trial, per_depot, standings
from drivelike.report.curves import Curves
from drivelike.report.standings import standings_text, trials_frame
from drivelike.report.verdict import verdict
from drivelike.solvers import tour_solver
from drivelike.workflows.apply import Dispatcher
from drivelike.workflows.backtest_curves import learning_curves
from drivelike.workflows.backtest_methods import OwnMethod, import_method, name_of, trained
from drivelike.workflows.backtest_trials import run_trials
from drivelike.workflows.build import build
from drivelike.workflows.history import Data, open_history
from drivelike.workflows.parallel import Pool

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)

BUILT_IN: tuple[MethodName, ...] = get_args(MethodName)
MOST_DAYS_BY_DEFAULT = 14


@dataclass(frozen=True)
class Backtest:
    """Print it for the tables and the verdict."""

    method: str
    """The one that the verdict is about: the first that was asked for, not the best in hindsight."""
    held_out: tuple[datetime.date, ...]
    trials: tuple[Trial, ...]
    curves: Curves | None = None

    def standings(self, depot: str | None = None, baseline: str = SHORTEST) -> dict[str, Standing]:
        return standings(self.trials if depot is None else per_depot(self.trials)[depot], baseline)

    @property
    def verdict(self) -> str:
        return "\n- ".join(verdict(self.trials, self.method))

    def to_frame(self) -> "pd.DataFrame":
        """A row for each held-out route and method."""
        return trials_frame(self.trials)

    def __str__(self) -> str:
        return f"{standings_text(self.trials, SHORTEST)}\n\nWould this work for us?\n{self.verdict}"


def backtest(
    history: Data,
    settings: Settings | None = None,
    *,
    methods: Iterable[str | OwnMethod] | None = None,
    days: int | None = None,
    curves: bool = False,
    matrix: "Data | None" = None,
    workers: Workers | None = None,
) -> Backtest:
    """Hold out the last `days` dates of an rc-cli data folder or a table; by default, a fifth of them.

    `methods` defaults to all that are built in. The shortest tour always takes part. `matrix` is a
    table of travel times.
    """
    settings = settings or Settings()
    workers = workers or Pool(settings)
    entrants = _entrants(methods or dict.fromkeys((settings.method, *BUILT_IN)))
    opened = open_history(history, settings, matrix=matrix)
    earlier, later = _split([route.key for route in opened.routes], days)
    # A table's travel and service times are learned too, so they must not see the held-out days either.
    routes = sorted(opened.learning_pace(earlier).routes, key=lambda route: route.key.chronologically())
    training, held_out = ([route for route in routes if route.key in keys] for keys in (earlier, later))
    dates = sorted({key.date for key in later if key.date})
    log.info(
        "Learning from %d routes; holding out %d, from %s to %s.",
        len(training),
        len(held_out),
        dates[0],
        dates[-1],
    )

    @cache
    def built(name: MethodName) -> Snapshot:
        log.info("Learning '%s'.", name)
        return build(training, replace(settings, method=name), workers)

    def planner(method: MethodName | OwnMethod) -> Planner:
        if method == SHORTEST:
            return ShortestPlanner(tour_solver(settings.solver, settings.seed))
        if isinstance(method, str):
            return method_named(method, settings).planner(built(method))
        return trained(method, training, settings)

    dispatchers = {
        name: Dispatcher(planner(each), settings.repair_windows) for name, each in entrants.items()
    }
    planned = {key: {PLANNED: stops} for key, stops in opened.planned.items()}
    questions = [(route, planned.get(route.key, {})) for route in held_out]
    if not (trials := run_trials(questions, dispatchers, workers, "Planning held-out routes")):
        raise InputError(f"none of the routes from {dates[0]} on is usable; mend them, or hold out more days")
    drawn = learning_curves(built("inverse"), training, held_out, settings, workers) if curves else None
    judged = next((name for name in entrants if name != SHORTEST), SHORTEST)
    return Backtest(judged, tuple(dates), tuple(trials), drawn)


def _entrants(methods: Iterable[str | OwnMethod]) -> dict[str, MethodName | OwnMethod]:
    entrants: dict[str, MethodName | OwnMethod] = {}
    for method in [methods] if isinstance(methods, str) else methods:
        if method in BUILT_IN:
            entrants[method] = method
            continue
        own = import_method(method) if isinstance(method, str) else method
        if (name := name_of(own)) in (*entrants, *BUILT_IN, DRIVERS, PLANNED):
            raise InputError(f"the name '{name}' is taken; give your method another, in an attribute `name`")
        entrants[name] = own
    return entrants | {SHORTEST: "shortest"}


def _split(keys: Sequence[RouteKey], days: int | None) -> tuple[set[RouteKey], set[RouteKey]]:
    """All depots split on one date, since a model shares what it learns between them."""
    dates = sorted({key.date for key in keys if key.date})
    if len(dates) < 2:
        raise InputError(
            f"a backtest needs routes of two dates or more, and the history has {len(dates)}; "
            "give each route its date"
        )
    if days is None:
        days = min(max(1, round(len(dates) / 5)), MOST_DAYS_BY_DEFAULT)
    if not 0 < days < len(dates):
        raise InputError(f"cannot hold out {days} days of {len(dates)}; choose from 1 to {len(dates) - 1}")
    if undated := [key for key in keys if not key.date]:
        log.warning("Left out %d routes without a date, such as %s.", len(undated), undated[0])
    later = {key for key in keys if key.date and key.date >= dates[-days]}
    return set(keys).difference(later, undated), later
