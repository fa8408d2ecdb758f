"""Replaying a fleet's history: each day is planned from earlier ones, and compared with what was driven."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from msgspec.structs import replace

from drivelike.domain.errors import InputError
from drivelike.domain.fleet import routing_cost
from drivelike.domain.fleet_day import DrivenDay, FleetError
from drivelike.domain.settings import Settings
from drivelike.domain.settings.fleet import FleetMethod
from drivelike.domain.workers import Workers
from drivelike.formats.files import publish
from drivelike.formats.fleet.distances import read_distances
from drivelike.formats.fleet.history import read_history
from drivelike.formats.fleet.vehicles import read_roster
from drivelike.formats.tables.reading import TableSource
from drivelike.formats.tables.writing import check_outputs, table_bytes
from drivelike.methods.fleet.fitting import fit
from drivelike.methods.fleet.planning import plan_day
from drivelike.metrics.fleet import Overload, arc_difference, overload_in, route_difference
from drivelike.workflows.parallel import Pool


@dataclass(frozen=True, eq=False)
class FleetBacktest:
    days: pd.DataFrame
    """A row for each day, method and β: arc and route difference in percent, planned and driven km."""
    left_out: tuple[str, ...]
    """Why each of the other days could not be planned."""
    overload: Overload
    """In the whole history."""

    @property
    def summary(self) -> pd.DataFrame:
        """The means over the days. β is NaN where it is the method's own."""
        variants = self.days.drop(columns="date").groupby(["method", "beta"], sort=False, dropna=False)
        return variants.mean().reset_index()

    def __str__(self) -> str:
        names = ["method", "beta", "arc difference %", "route difference %", "km", "driven km"]
        table = self.summary.set_axis(names, axis="columns").to_string(
            index=False, na_rep="-", float_format="{:.1f}".format, formatters={"beta": "{:g}".format}
        )
        lines = [f"Means over {self.days['date'].nunique()} days, each planned from earlier ones:", table]
        if self.left_out:
            lines.append(f"Left out {len(self.left_out)} days that have no plan, such as {self.left_out[0]}.")
        return "\n".join([*lines, str(self.overload)])


def backtest(
    history: TableSource,
    *,
    days: int = 20,
    methods: FleetMethod | Sequence[FleetMethod] = (),
    betas: Sequence[float] = (),
    vehicles: TableSource | None = None,
    capacity: float | None = None,
    distances: TableSource | None = None,
    settings: Settings | None = None,
    workers: Workers | None = None,
    out: str | PathLike[str] | None = None,
) -> FleetBacktest:
    """Plan the latest `days` again, each with the vehicles that drove it, by each method at each β.

    By default, the method of the settings is compared with distance alone. `out` gets each day's figures.
    """
    settings, outputs = settings or Settings(), [Path(out)] if out else []
    check_outputs(outputs, (history, vehicles, distances))
    roster = read_roster(vehicles, capacity, settings.tables)
    driven = read_history(history, roster, read_distances(distances, settings.tables), settings)
    if days < 1:
        raise InputError(f"cannot test {days} days; choose 1 or more")
    if len(driven) < 2:
        raise InputError(f"a backtest needs a day to test and an earlier one; the history has {len(driven)}")
    methods = [methods] if isinstance(methods, str) else methods
    compared = dict.fromkeys(methods or (settings.fleet.method, "distance"))
    variants = [_variants(settings, method, betas) for method in compared]
    task, tested = partial(_replay, driven, variants), range(len(driven))[1:][-days:]
    outcomes = list((workers or Pool(settings)).map(task, tested, "Planning past days"))
    left_out = tuple(str(outcome) for outcome in outcomes if isinstance(outcome, FleetError))
    if len(left_out) == len(outcomes):
        raise FleetError(f"none of the {len(outcomes)} days can be planned. The last, {left_out[-1]}")
    rows = [row for outcome in outcomes if not isinstance(outcome, FleetError) for row in outcome]
    figures = pd.DataFrame(rows).astype({"beta": float})
    publish({path: table_bytes(figures.round(3), path) for path in outputs})
    return FleetBacktest(figures, left_out, overload_in(driven))


def _variants(settings: Settings, method: FleetMethod, betas: Sequence[float | None]) -> list[Settings]:
    tried = [None] if method == "distance" else betas or [settings.fleet.beta]
    return [replace(settings, fleet=replace(settings.fleet, method=method, beta=beta)) for beta in tried]


def _replay(
    history: Sequence[DrivenDay], methods: Sequence[Sequence[Settings]], index: int
) -> list[dict[str, Any]] | FleetError:
    """`methods` holds each method's settings at each β. A day counts only if all of them can plan it."""
    day, driven, rows = history[index].day, history[index].routing, []
    driven_km = routing_cost(day.distances.km(day.places), driven)
    for variants in methods:
        model = fit(history[:index], variants[0])
        for settings in variants:
            try:
                plan = plan_day(model, day, settings)
            except FleetError as error:
                return error
            rows.append(
                {
                    "date": day.date,
                    "method": model.method,
                    "beta": settings.fleet.beta,
                    "arc_difference": 100 * arc_difference(plan.routing, driven),
                    "route_difference": 100 * route_difference(plan.routing, driven),
                    "km": plan.km,
                    "driven_km": driven_km,
                }
            )
    return rows
