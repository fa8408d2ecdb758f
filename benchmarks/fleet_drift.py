"""How each weighting of past days recovers when the number of stops drops, or rises with the days reversed.

Draws docs/images/fleet-drift.png, and prints the arc difference by week.
"""

from pathlib import Path

import numpy as np
from common import print_table
from fleet_data import carriable, load, replay
from matplotlib.figure import Figure

from drivelike.settings import FleetSettings, MarkovSettings, Settings, Weighting, literal_values

CHART = Path(__file__).resolve().parents[1] / "docs" / "images" / "fleet-drift.png"
FIRST_SMALL_DAY = 128
WEEKS = range(-2, 7)
ITERATIONS = 300


def contenders():
    for weighting in literal_values(Weighting):
        markov = MarkovSettings(alpha=0.1, beta=1, weighting=weighting, by_weekday=True)
        yield weighting, Settings(fleet=FleetSettings(method="markov", iterations=ITERATIONS), markov=markov)
    yield "default", Settings(fleet=FleetSettings(iterations=ITERATIONS))


def weekly_means(records, change, settings):
    weeks = [records[change + 7 * week : change + 7 * week + 7] for week in WEEKS]
    return np.array(
        [np.mean([replay(records, settings, r) for r in week if carriable(r.day)], 0) for week in weeks]
    )


def main():
    figure = Figure(figsize=(9, 5), layout="constrained")
    axes = figure.subplots(2, 2, sharex=True, sharey="row")
    for column, title in enumerate(("Drop in the number of stops", "Rise (the days reversed)")):
        records = load(backwards=bool(column))
        change = len(records) - FIRST_SMALL_DAY if column else FIRST_SMALL_DAY
        curves = {name: weekly_means(records, change, settings) for name, settings in contenders()}
        print_table((title, *WEEKS), [(name, *means[:, 0].round(1)) for name, means in curves.items()])
        for row, metric in enumerate(("Arc difference (%)", "Route difference (%)")):
            plot = axes[row, column]
            for name, means in curves.items():
                style = {"color": "black", "linewidth": 2.2} if name == "default" else {"linewidth": 1.2}
                plot.plot(WEEKS, means[:, row], label=name, **style)
            plot.axvline(-0.5, color="grey", linestyle=":")
            plot.spines[["top", "right"]].set_visible(False)
            axes[row, 0].set_ylabel(metric)
        axes[0, column].set_title(title)
        axes[1, column].set_xlabel("Weeks since the change")
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    CHART.parent.mkdir(exist_ok=True)
    figure.savefig(CHART, dpi=90, pil_kwargs={"optimize": True})


if __name__ == "__main__":
    main()
