"""Standings as tables: in text for a terminal, and route by route for a spreadsheet."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from drivelike.metrics.standings import DRIVERS, Standing, Trial, per_depot, standings

if TYPE_CHECKING:
    import pandas as pd


_KEY = (
    "Score: how far an order is from the driven one; 0 is the same. Same legs: the share of the legs\n"
    "driven that it has. Late: stops reached after their window. Brackets: paired 95% intervals."
)


def standings_text(trials: Sequence[Trial], baseline: str) -> str:
    """A table for each depot, then one for all."""
    groups = [(depot or "No depot", own) for depot, own in per_depot(trials).items()]
    groups = [*groups, ("All depots", list(trials))] if len(groups) > 1 else [("", list(trials))]
    headers = ["Routes", "Score", f"Score / {baseline}", "Same legs", "Drive / drivers", "Late"]
    if any(outcome.late_stops for trial in trials for outcome in trial.outcomes.values()):
        headers.append("More late a route")
    lines: list[list[str]] = []
    for title, own in groups:
        rows = [[name, *_cells(name, result, baseline)] for name, result in standings(own, baseline).items()]
        lines += [[title, *headers], *rows, []]
    widths = [max(map(len, column)) for column in zip(*filter(None, lines), strict=False)]
    return "\n".join([*("  ".join(map(str.ljust, cells, widths)).rstrip() for cells in lines), _KEY])


def _cells(name: str, result: Standing, baseline: str) -> list[str]:
    routes, late = f"{result.routes:,}", f"{result.late_stops:,}"
    if name == DRIVERS:
        return [routes, "", "", "", f"{result.drive_seconds / 60:.0f} min", late, ""]
    ratio = "1" if name == baseline else f"{result.score_ratio:.2f}"
    likeness = f"{result.score:.4f}", ratio, f"{result.shared_legs:.0%}"
    return [routes, *likeness, f"{result.drive_ratio:.3f}", late, f"{result.extra_late:+z.2f}"]


def trials_frame(trials: Sequence[Trial]) -> "pd.DataFrame":
    """A row for each route and entrant."""
    import pandas as pd

    return pd.DataFrame(
        {"depot": trial.key.depot, "date": trial.key.date, "route_id": trial.key.id, "method": name}
        | outcome._asdict()
        for trial in trials
        for name, outcome in trial.outcomes.items()
    )
