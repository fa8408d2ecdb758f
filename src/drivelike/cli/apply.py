"""`drivelike apply`."""

from argparse import Namespace
from pathlib import Path

from drivelike.cli.options import Commands, add_command, add_solver_option
from drivelike.cli.table_options import TABLE_OR_FOLDER, add_table_options, model_folder, table_settings_from
from drivelike.domain.errors import InputError


def register(commands: Commands) -> None:
    parser = add_command(commands, "apply", "plan new routes with a model", cluster=True)
    parser.add_argument("stops", type=Path, metavar="STOPS", help=TABLE_OR_FOLDER)
    parser.add_argument("--model", type=Path, metavar="DIR", help="the model to use")
    parser.add_argument(
        "--out",
        type=Path,
        action="append",
        metavar="FILE",
        help="a table's plan: .csv, .tsv, .xlsx, .parquet, .geojson, .gpx, or .html to print; may repeat",
    )
    add_solver_option(parser)
    parser.add_argument(
        "--time-budget", type=float, metavar="SECONDS", help="after this, give the rest a quick order"
    )
    add_table_options(parser)
    parser.set_defaults(run=run)


def run(arguments: Namespace) -> None:
    from drivelike.workflows.parallel import Pool

    stops, settings = arguments.stops, table_settings_from(arguments)
    model, workers = model_folder(stops, arguments.model), Pool(settings, progress=True)
    if stops.is_dir():
        from drivelike.workflows.challenge import apply_folder

        if arguments.out:
            raise InputError("--out is for tables; a data folder's plans go to its model_apply_outputs")
        apply_folder(stops, settings, workers, model)
    else:
        from drivelike.workflows.table_plans import apply_table

        if not arguments.out:
            raise InputError("say where the plan should go, as in --out plan.csv")
        apply_table(stops, model, arguments.out, settings, workers)
