"""`drivelike backtest`."""

from argparse import Namespace
from pathlib import Path

from drivelike.cli.options import METHODS, Commands, add_command, add_solver_option
from drivelike.cli.table_options import TABLE_OR_FOLDER, add_table_options, table_settings_from


def register(commands: Commands) -> None:
    parser = add_command(commands, "backtest", "try the methods on the last days of a history", cluster=True)
    parser.add_argument("history", type=Path, metavar="HISTORY", help=TABLE_OR_FOLDER)
    parser.add_argument(
        "--method",
        dest="methods",
        action="append",
        metavar="METHOD",
        help=f"{', '.join(METHODS)}, or your own as file.py:Name; may repeat (default: all)",
    )
    parser.add_argument(
        "--days", type=int, metavar="N", help="dates to hold out (default: a fifth, at most 14)"
    )
    add_solver_option(parser)
    parser.add_argument("--out", type=Path, metavar="TABLE", help="write each route's results")
    parser.add_argument(
        "--curves", type=Path, metavar="FILE.png", help="draw the loss and score per epoch of 'inverse'"
    )
    add_table_options(parser)
    parser.set_defaults(run=run)


def run(arguments: Namespace) -> None:
    from drivelike.formats.files import publish
    from drivelike.formats.tables.writing import check_outputs, table_bytes
    from drivelike.report.curves import CHART_SUFFIXES
    from drivelike.workflows.backtest import backtest
    from drivelike.workflows.parallel import Pool

    settings, out, chart = table_settings_from(arguments), arguments.out, arguments.curves
    check_outputs(filter(None, [out]), [arguments.history, settings.roads.matrix])
    check_outputs(filter(None, [chart]), [], CHART_SUFFIXES)
    result = backtest(
        arguments.history,
        settings,
        methods=arguments.methods,
        days=arguments.days,
        curves=chart is not None,
        workers=Pool(settings, progress=True),
    )
    print(f"\n{result}")
    files = {out: table_bytes(result.to_frame(), out)} if out else {}
    publish(files | ({chart: result.curves.chart(chart.suffix)} if result.curves else {}))
