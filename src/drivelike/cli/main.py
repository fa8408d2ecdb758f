"""The `drivelike` command.

rc-cli takes any byte on stderr for a failure, so only errors go there. Each command's module imports
what it needs when it runs, which keeps `--help` quick.
"""

import logging
import os
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from importlib import import_module

from drivelike.cli.process import prepare_process
from drivelike.domain.errors import DrivelikeError

COMMANDS = ("demo", "build", "apply", "score", "update", "backtest", "compare", "report", "fleet")
INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    prepare_process()
    arguments = _parser().parse_args(argv)
    logging.basicConfig(stream=sys.stdout, format="%(message)s", force=True)
    logging.getLogger("drivelike").setLevel(logging.INFO)
    logging.captureWarnings(True)
    try:
        arguments.run(arguments)
    except DrivelikeError as error:
        print(f"drivelike: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("drivelike: interrupted", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:  # As after `| head`. Without a stdout to flush, Python ends quietly.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        print("drivelike: stopped, since nothing reads its output", file=sys.stderr)
        return 1
    return 0


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="drivelike", description="Learn from the routes that were driven, and plan new ones like them."
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in COMMANDS:
        import_module(f"drivelike.cli.{name}").register(commands)
    return parser
