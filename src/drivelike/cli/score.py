"""`drivelike score`."""

from argparse import Namespace
from pathlib import Path

from drivelike.cli.options import Commands, add_command


def register(commands: Commands) -> None:
    parser = add_command(commands, "score", "score an rc-cli data folder's proposals as the challenge does")
    parser.add_argument("data", type=Path, metavar="DATA", help="an rc-cli data folder")
    parser.set_defaults(run=run)


def run(arguments: Namespace) -> None:
    from drivelike.workflows.score import score_folder

    scores = score_folder(arguments.data)
    routes, valid = len(scores.route_scores), sum(scores.route_feasibility.values())
    print(
        f"Score {scores.submission_score:.5f} over {routes} routes, {valid} of them valid (lower is closer)."
    )
