"""Standings as tables: in text for a terminal, and route by route for a spreadsheet."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from drivelike.metrics.standings import DRIVERS, Standing, Trial, per_depot, standings

if TYPE_CHECKING:
    import pandas as pd


def standings_text(trials: Sequence[Trial], baseline: str) -> str:
    """A table for each depot, then one for all."""
    depots = per_depot(trials)
    groups = [(depot or "No depot", own) for depot, own in depots.items() if len(depots) > 1]
    headers = (
        "Routes",
        "Score",
        f"Score / {baseline}",
        "Same legs",
        "Drive / drivers",
        "Late",
        "More late a route",
    )
    lines: list[Sequence[str]] = []
    for title, own in (*groups, ("All depots" if groups else "", trials)):
        entrants = standings(own, baseline).items()
        lines += [(title, *headers), *(_cells(name, result, baseline) for name, result in entrants), ()]
    if not any(outcome.late_stops for trial in trials for outcome in trial.outcomes.values()):
        lines = [cells[:-1] for cells in lines]
    widths = [max(map(len, column)) for column in zip(*filter(None, lines), strict=True)]
    key = (
        "Score: how far an order is from the driven one; 0 is the same. Same legs: the share of the legs\n"
        "driven that it has. Late: stops reached after their window. Brackets: paired 95% intervals."
    )
    return "\n".join([*("  ".join(map(str.ljust, cells, widths)).rstrip() for cells in lines), key])


def _cells(name: str, result: Standing, baseline: str) -> tuple[str, ...]:
    if name == DRIVERS:
        return (
            name,
            f"{result.routes:,}",
            "",
            "",
            "",
            f"{result.drive_seconds / 60:.0f} min",
            str(result.late_stops),
            "",
        )
    return (
        name,
        f"{result.routes:,}",
        f"{result.score:.4f}",
        "1" if name == baseline else f"{result.score_ratio:.2f}",
        f"{result.shared_legs:.0%}",
        f"{result.drive_ratio:.3f}",
        str(result.late_stops),
        f"{result.extra_late:+z.2f}",
    )


def trials_frame(trials: Sequence[Trial]) -> "pd.DataFrame":
    """A row for each route and entrant."""
    import pandas as pd

    return pd.DataFrame(
        {"depot": trial.key.depot, "date": trial.key.date, "route_id": trial.key.id, "method": name}
        | outcome._asdict()
        for trial in trials
        for name, outcome in trial.outcomes.items()
    )
