"""Would it work here? Learn from the earlier days, plan the last ones, and compare with what was driven."""

import datetime
import logging
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING

from msgspec import structs

from drivelike.errors import InputError
from drivelike.evaluation.curves import Curves, learning_curves
from drivelike.evaluation.own_methods import OwnMethod, OwnSequencer, entrants_of, train
from drivelike.evaluation.standings import SHORTEST, Standing, Trial, per_depot, standings
from drivelike.evaluation.trials import Judge
from drivelike.evaluation.verdict import standings_text, verdict
from drivelike.fitting.models import fit_model
from drivelike.io.sources import Data, open_history
from drivelike.model.snapshot import Snapshot
from drivelike.parallel.pool import Pool
from drivelike.problem.history import History, PastRoute, PastRoutes
from drivelike.sequencing import sequencer_of
from drivelike.sequencing.base import Sequencer
from drivelike.settings import MethodName, Settings, literal_values

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)

MOST_DAYS_BY_DEFAULT = 14


@dataclass(frozen=True, eq=False)
class Backtest:
    """Print it for the tables and the verdict."""

    method: str
    """The one that the verdict is about: the first that was asked for, not the best in hindsight."""
    baseline: str
    trials: tuple[Trial, ...] = field(repr=False)
    curves: Curves | None = None

    @property
    def held_out(self) -> tuple[datetime.date, ...]:
        return tuple(sorted({trial.key.date for trial in self.trials if trial.key.date}))

    def standings(self, depot: str | None = None, baseline: str | None = None) -> dict[str, Standing]:
        """Each entrant's figures, for one depot or for all."""
        trials = self.trials if depot is None else per_depot(self.trials)[depot]
        return standings(trials, baseline or self.baseline)

    @property
    def verdict(self) -> str:
        return "\n- ".join(verdict(self.trials, self.method, self.baseline))

    def to_frame(self) -> pd.DataFrame:
        """A row for each trial and entrant."""
        import pandas as pd

        return pd.DataFrame(
            {"depot": trial.key.depot, "date": trial.key.date, "route_id": trial.key.id, "method": name}
            | outcome._asdict()
            for trial in self.trials
            for name, outcome in trial.outcomes.items()
        ).drop(columns="route_difference" if self.trials[0].key.id else "route_id")

    def __str__(self) -> str:
        return f"{standings_text(self.trials, self.baseline)}\n\nWould this work for us?\n{self.verdict}"


def backtest(
    history: Data,
    settings: Settings | None = None,
    *,
    methods: Iterable[str | OwnMethod] | None = None,
    days: int | None = None,
    curves: bool = False,
    matrix: Data | None = None,
) -> Backtest:
    """Hold out the last days of a history, learn from the others, and order the held-out routes again.

    Args:
        history: A table, or an rc-cli data folder.
        settings: How to learn, and how to read tables.
        methods: Built-in ones by name, or your own; by default, all. The shortest tour always takes part.
        days: How many dates to hold out; by default, a fifth of them.
        curves: Whether to follow the method 'inverse' epoch by epoch too.
        matrix: Travel times between the stops, in place of the settings' source.

    Returns:
        Each route's outcome by each method, with standings and a verdict.

    Raises:
        InputError: If the history cannot be read or has too few dates, or a method breaks its contract.
    """
    settings, built_in = settings or Settings(), literal_values(MethodName)
    entrants = entrants_of(methods or dict.fromkeys((settings.method, *built_in)), built_in)
    entrants[SHORTEST] = SHORTEST
    opened = open_history(history, settings, matrix)
    training, held_out = _split(opened.routes, days)
    split = len(training), len(held_out), held_out[0].key.date, held_out[-1].key.date
    log.info("Learning from %d routes; holding out %d, from %s to %s.", *split)

    with Pool(settings) as pool:

        @cache
        def built(name: MethodName) -> Snapshot:
            log.info("Learning '%s'.", name)
            return fit_model(History(training, opened.travel), structs.replace(settings, method=name), pool)

        def model_of(method: str | OwnMethod) -> Snapshot:
            if method == SHORTEST and not any(isinstance(past, PastRoute) for past in training):
                return Snapshot(settings, ())  # Without stamps, it has nothing to learn.
            return built(method) if isinstance(method, str) else model_of(SHORTEST)

        # A table's travel and service times are learned too, so they must not see the held-out days either.
        models = {name: model_of(method) for name, method in entrants.items()}
        roads = models[SHORTEST].roads(settings, opened.travel)

        def sequencer(name: str, method: str | OwnMethod) -> Sequencer:
            if not isinstance(method, str):
                train(method, training, roads)
                return OwnSequencer(method, settings)
            return sequencer_of(models[name], settings)

        ranges = {name: own for name in entrants if name in built_in and (own := models[name].ranges)}
        judge = Judge(roads, {name: sequencer(name, method) for name, method in entrants.items()}, ranges)
        trials = judge.trials([(route, {}) for route in held_out], pool, "Planning held-out routes")
        if not trials:
            raise InputError("none of the held-out routes is usable; mend them, or hold out more days")
        drawn = learning_curves(built("inverse"), training, held_out, roads, pool) if curves else None
    judged = next((name for name in entrants if name != SHORTEST), SHORTEST)
    return Backtest(judged, SHORTEST, tuple(trials), drawn)


def _split(routes: PastRoutes, days: int | None) -> tuple[PastRoutes, PastRoutes]:
    """The routes to learn from, and those held out. All depots split on one date, as they share a model."""
    dates = dates_in(routes)
    if days is None:
        days = min(max(1, round(len(dates) / 5)), MOST_DAYS_BY_DEFAULT)
    if not 0 < days < len(dates):
        raise InputError(f"cannot hold out {days} days of {len(dates)}; choose from 1 to {len(dates) - 1}")
    dated = sorted(filter(lambda own: own.key.date, routes), key=lambda own: own.key.chronologically())
    earlier = sum(route.key.day < dates[-days].toordinal() for route in dated)
    return dated[:earlier], dated[earlier:]


def dates_in(routes: PastRoutes) -> list[datetime.date]:
    """The routes' dates in order. A backtest needs two."""
    if len(dates := sorted({route.key.date for route in routes if route.key.date})) < 2:
        raise InputError(
            "a backtest needs routes of two dates or more, a day to test and an earlier one; "
            f"the history has {len(dates)}, so give each route its date"
        )
    if undated := [route.key for route in routes if not route.key.date]:
        log.warning("Left out %d routes without a date, such as %s.", len(undated), undated[0])
    return dates
