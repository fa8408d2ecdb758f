"""`drivelike update`."""

from argparse import Namespace
from pathlib import Path

from drivelike.cli.options import Commands, add_command, add_solver_option
from drivelike.cli.table_options import TABLE_OR_FOLDER, add_table_options, model_folder, table_settings_from


def register(commands: Commands) -> None:
    parser = add_command(commands, "update", "add newly driven routes to a model")
    parser.add_argument("history", type=Path, metavar="MORE_HISTORY", help=TABLE_OR_FOLDER)
    parser.add_argument("--model", type=Path, metavar="DIR", help="the model to update")
    add_solver_option(parser)
    add_table_options(parser)
    parser.set_defaults(run=run)


def run(arguments: Namespace) -> None:
    from drivelike.workflows.models import update_in
    from drivelike.workflows.parallel import Pool

    settings, model = table_settings_from(arguments), model_folder(arguments.history, arguments.model)
    update_in(model, arguments.history, settings, Pool(settings, progress=True))
