"""Time and memory of the fleet commands, as whole processes, on a small and a large synthetic day."""

import argparse

import pandas as pd
from common import CACHE, DRIVELIKE, measure, print_table

from drivelike.problem.routing import arc_difference, route_difference
from drivelike.synthetic.fleet import Firm


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--time-limit", type=float, default=30, metavar="SECONDS", help="for the large day")
    limit = parser.parse_args().time_limit
    firms = {
        "32 stops, 4 vehicles, 200 past days": Firm(days=200),
        "6,000 stops, 60 vehicles, 21 past days": Firm(vans=60, stops_per_van=100),
        "The same, one stop in five with a window": Firm(vans=60, stops_per_van=100, window_share=0.2),
    }
    header = "Day", "Build (s)", "Plan (s)", "Plan (GB)", "Arc difference", "Route difference"
    print_table(header, [(name, *run(firm, limit)) for name, firm in firms.items()])


def run(firm, time_limit):
    folder = CACHE / "fleet"
    folder.mkdir(parents=True, exist_ok=True)
    for name in ("history", "stops", "vehicles"):
        getattr(firm, name)().to_csv(folder / f"{name}.csv", index=False)
    model, out = ("--model", folder / "model"), folder / "plan.csv"
    build = measure(*DRIVELIKE, "fleet", "build", folder / "history.csv", *model)
    options = "--vehicles", folder / "vehicles.csv", "--time-limit", time_limit, "--out", out
    plan = measure(*DRIVELIKE, "fleet", "plan", folder / "stops.csv", *model, *options)

    planned, driven = pd.read_csv(out), firm.driven(firm.days)
    check_feasible(planned, firm)
    numbers = {stop: number for number, stop in enumerate(firm.stops()["stop"])}
    routings = [
        tuple(route["stop"].map(numbers).to_numpy()[1:] for _, route in table.groupby("vehicle"))
        for table in (planned, driven)
    ]
    differences = (f"{100 * metric(*routings):.1f}" for metric in (arc_difference, route_difference))
    return (
        f"{build.wall_seconds:.1f}",
        f"{plan.wall_seconds:.1f}",
        f"{plan.peak_bytes / 1e9:.2f}",
        *differences,
    )


def check_feasible(plan, firm):
    stops, capacities = plan[plan["sequence"] > 0], firm.vehicles().set_index("vehicle")["capacity"]
    assert sorted(stops["stop"]) == sorted(firm.stops()["stop"][1:])
    assert (stops.groupby("vehicle")["demand"].sum()[capacities.index] <= capacities).all()
    if "window_end" in plan:
        promised = stops.dropna(subset="window_end")
        assert (promised["arrival"] <= promised["window_end"] + ":00").all()


if __name__ == "__main__":
    main()
