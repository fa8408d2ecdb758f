"""`drivelike report`."""

from argparse import Namespace
from pathlib import Path

from drivelike.cli.options import Commands, add_command
from drivelike.cli.table_options import add_table_options, table_settings_from


def register(commands: Commands) -> None:
    parser = add_command(commands, "report", "write a web page with a table and maps of planned routes")
    parser.add_argument(
        "plans", type=Path, metavar="PLANS", help="an rc-cli data folder, or a table from apply or fleet plan"
    )
    parser.add_argument("--driven", type=Path, metavar="HISTORY", help="a table of the routes as driven")
    parser.add_argument("--model", type=Path, metavar="DIR", help="the model that planned them")
    parser.add_argument("--distances", type=Path, metavar="TABLE", help="those that a fleet was planned with")
    parser.add_argument(
        "--out", type=Path, metavar="FILE.html", help="default: in the data folder, or beside the table"
    )
    parser.add_argument(
        "--tiles",
        nargs="?",
        const="",
        metavar="URL",
        help="show streets from OpenStreetMap, or a {z}/{x}/{y} address; it learns where the stops are",
    )
    parser.add_argument("--tile-credit", metavar="TEXT", help="whom to credit for the streets")
    add_table_options(parser)
    parser.set_defaults(run=run)


def run(arguments: Namespace) -> None:
    from drivelike.report.page import Tiles
    from drivelike.workflows.parallel import Pool
    from drivelike.workflows.report import report

    settings, tiles = table_settings_from(arguments), None
    if arguments.tiles is not None:
        tiles = Tiles(arguments.tiles or Tiles.url, arguments.tile_credit or Tiles.credit)
    report(
        arguments.plans,
        arguments.out,
        settings,
        driven=arguments.driven,
        model=arguments.model,
        distances=arguments.distances,
        tiles=tiles,
        workers=Pool(settings, progress=True),
    )
