"""`drivelike compare`."""

from argparse import Namespace
from pathlib import Path

from drivelike.cli.options import Commands, add_command
from drivelike.cli.table_options import add_table_options, table_settings_from


def register(commands: Commands) -> None:
    parser = add_command(commands, "compare", "compare two files of proposals for the same routes")
    for name in ("a", "b"):
        parser.add_argument(
            name, type=Path, metavar=name.upper(), help="proposed_sequences.json, or a plan table"
        )
    parser.add_argument(
        "--data",
        type=Path,
        metavar="DATA",
        help="the driven routes: an rc-cli data folder, or a history table",
    )
    parser.add_argument("--distances", type=Path, metavar="TABLE", help="for a fleet without coordinates")
    add_table_options(parser)
    parser.set_defaults(run=run)


def run(arguments: Namespace) -> None:
    from drivelike.workflows.compare import compare

    settings = table_settings_from(arguments)
    comparison = compare(arguments.a, arguments.b, arguments.data, settings, distances=arguments.distances)
    print(f"A: {arguments.a}\nB: {arguments.b}\n{comparison}")
