"""`drivelike build`."""

from argparse import Namespace
from pathlib import Path

from drivelike.cli.options import METHODS, SOLVERS, Commands, add_command, settings_from


def register(commands: Commands) -> None:
    parser = add_command(commands, "build", "learn a model from driven routes", cluster=True)
    parser.add_argument("history", type=Path, metavar="HISTORY", help="an rc-cli data folder")
    parser.add_argument("--model", type=Path, metavar="DIR", help="where to save the model")
    parser.add_argument("--method", choices=METHODS, help="how to learn (default: context)")
    parser.add_argument("--solver", choices=SOLVERS, help="what finds tours (default: numba)")
    parser.set_defaults(run=run)


def run(arguments: Namespace) -> None:
    from drivelike.workflows.challenge import build_folder
    from drivelike.workflows.parallel import Pool

    settings = settings_from(arguments)
    build_folder(arguments.history, settings, Pool(settings, progress=True), arguments.model)
