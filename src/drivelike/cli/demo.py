"""`drivelike demo`."""

from argparse import Namespace
from pathlib import Path
from shlex import join

from drivelike.cli.options import Commands, add_command, add_method_option, settings_from


def register(commands: Commands) -> None:
    parser = add_command(commands, "demo", "make up a city, then build, apply, score and report on it")
    parser.add_argument(
        "folder",
        type=Path,
        nargs="?",
        default=Path("drivelike-demo"),
        metavar="DIR",
        help="where to put it all (default: %(default)s)",
    )
    add_method_option(parser)
    parser.set_defaults(run=run)


def run(arguments: Namespace) -> None:
    print("A first run compiles the solvers, which takes a minute or so.", flush=True)
    from drivelike.synthetic.city import City
    from drivelike.workflows.demo import HISTORY, REPORT, STOPS, demo
    from drivelike.workflows.parallel import Pool

    root, settings = arguments.folder, settings_from(arguments)
    outcomes = demo(root, City(seed=settings.seed), settings, Pool(settings, progress=True))

    print(f"\n{'':14} {'Score':>7} {'Hours driven':>13} {'Late stops':>11}")
    for name, routes in outcomes.items():
        score = sum(route.score for route in routes) / len(routes)
        hours = sum(route.drive_seconds for route in routes) / 3600
        print(f"{name:14} {score:7.4f} {hours:13.1f} {sum(route.late_stops for route in routes):11}")
    print("The score is how far the new routes are from the drivers' own order: lower is closer.")

    history, stops, model, plan = (str(root / name) for name in (HISTORY, STOPS, "model", "plan.csv"))
    print(f"\nOpen {root / REPORT} to see the routes. To try the same city as spreadsheets:")
    print("  drivelike", join(["build", history, "--model", model]))
    print("  drivelike", join(["apply", stops, "--model", model, "--out", plan]))
