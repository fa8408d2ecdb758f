"""`drivelike apply`."""

from argparse import Namespace
from pathlib import Path

from drivelike.cli.options import SOLVERS, Commands, add_command, settings_from


def register(commands: Commands) -> None:
    parser = add_command(commands, "apply", "plan new routes with a model", cluster=True)
    parser.add_argument("stops", type=Path, metavar="STOPS", help="an rc-cli data folder")
    parser.add_argument("--model", type=Path, metavar="DIR", help="the model to use")
    parser.add_argument("--solver", choices=SOLVERS, help="what finds tours (default: numba)")
    parser.add_argument(
        "--time-budget", type=float, metavar="SECONDS", help="after this, give the rest a quick order"
    )
    parser.set_defaults(run=run)


def run(arguments: Namespace) -> None:
    from drivelike.workflows.challenge import apply_folder
    from drivelike.workflows.parallel import Pool

    settings = settings_from(arguments)
    apply_folder(arguments.stops, settings, Pool(settings, progress=True), arguments.model)
