"""The default solver beside Gurobi and OR-Tools on real problems, and its gaps on TSPLIB.

python benchmarks/solvers.py
"""

import csv
import time
from argparse import ArgumentParser
from collections.abc import Callable, Sequence

import numpy as np
from common import SHARED, fold, print_table

from drivelike import fit
from drivelike.arrays import Matrix, Tour
from drivelike.io.challenge.layout import DataFolder
from drivelike.io.challenge.routes import read_new_routes
from drivelike.model.snapshot import Snapshot
from drivelike.problem.route import Route
from drivelike.sequencing.zones import order_stops, penalised_times, zoning_of
from drivelike.settings import Settings
from drivelike.solvers import tour_solver
from drivelike.solvers.tours import TourSolver, free_tour, tour_cost
from drivelike.travel.roads import Roads


def timed(solve: Callable[[int], Tour], count: int) -> tuple[list[Tour], float]:
    """Each problem's tour, and the mean CPU milliseconds, after one run to load the code."""
    solve(0)
    started = time.process_time()
    tours = [solve(number) for number in range(count)]
    return tours, (time.process_time() - started) / count * 1000


def path_cost(costs: Matrix, path: Tour) -> float:
    return float(costs[path[:-1], path[1:]].sum())


def zone_problems(problems: Sequence[Matrix]) -> None:
    def run(solver: TourSolver) -> tuple[np.ndarray, float]:
        tours, milliseconds = timed(lambda k: free_tour(solver, problems[k]), len(problems))
        return np.array(list(map(path_cost, problems, tours, strict=True))), milliseconds

    results = {name: run(tour_solver(name)) for name in ("gurobi", "cp-sat", "numba")}
    optimum, reference = results["gurobi"]
    rows = [
        (name, f"{np.mean(costs <= optimum + 1e-9):.1%}", f"{ms:.2f}", f"{reference / ms:.1f}×")
        for name, (costs, ms) in results.items()
    ]
    print_table((f"{len(problems)} zone problems", "Optimal", "ms", "Speed over Gurobi"), rows)


def stop_problems(routes: Sequence[Route], model: Snapshot) -> None:
    problems = []
    for route in routes:
        zoning = zoning_of(route)
        order = free_tour(tour_solver("numba"), model.weights[route.key.depot].costs(zoning))
        problems.append((route.times, zoning, order, model.inverse.zone_penalty))

    def run(solver: TourSolver) -> tuple[float, float, float]:
        tours, milliseconds = timed(lambda k: order_stops(solver, *problems[k]), len(problems))
        pairs = list(zip(problems, tours, strict=True))
        penalised = np.mean([path_cost(penalised_times(*problem), tour) for problem, tour in pairs])
        return penalised, np.mean([path_cost(problem[0], tour[1:]) for problem, tour in pairs]), milliseconds

    results = {name: run(tour_solver(name)) for name in ("ortools", "numba")}
    cost, drive, reference = results["ortools"]
    rows = [
        (name, f"{own_cost / cost:.4f}", f"{own_drive / drive:.4f}", f"{ms:.1f}", f"{reference / ms:.1f}×")
        for name, (own_cost, own_drive, ms) in results.items()
    ]
    print_table((f"{len(problems)} stop problems", "Cost", "Drive time", "ms", "Speed over OR-Tools"), rows)


def tsplib() -> None:
    folder, rows = SHARED / "data" / "tsplib", []
    for instance in csv.DictReader((folder / "optima.csv").read_text().splitlines()):
        size, text = int(instance["nodes"]), (folder / f"{instance['name']}.atsp").read_text()
        costs = np.array(text.split("EDGE_WEIGHT_SECTION")[1].split()[: size**2], float).reshape(size, size)
        (tour,), milliseconds = timed(lambda _, costs=costs: tour_solver("numba").solve(costs).tour, 1)
        gap = tour_cost(costs, tour) / int(instance["optimum"]) - 1
        rows.append((instance["name"], size, f"{gap:.2%}", f"{milliseconds:.1f}"))
    print_table(("TSPLIB instance", "Nodes", "Gap", "ms"), rows)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--fold", type=int, default=1)
    data, settings = DataFolder(fold(parser.parse_args().fold)), Settings(method="inverse")
    model = fit(data.root, settings)
    routes = [Roads(settings).timed(source.load()).route for source in read_new_routes(data)]
    zone_problems([model.weights[route.key.depot].costs(zoning_of(route)) for route in routes])
    stop_problems(routes[:100], model)
    tsplib()


if __name__ == "__main__":
    main()
