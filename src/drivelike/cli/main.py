"""The `drivelike` command.

rc-cli takes any byte on stderr for a failure, so only errors go there.
"""

import atexit
import gc
import logging
import os
import signal
import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout

from drivelike.cli.arguments import parser
from drivelike.console import Forgiving, log_to
from drivelike.errors import DrivelikeError, OutputError

INTERRUPTED = 130
_ANSWER_ON_STDOUT = ("score", "compare", "backtest", "fleet backtest")
_FIRST_COLLECTION, _LATER_COLLECTIONS = 400_000, 20_000
"""New objects until a search for garbage. A day's plan is over before the first."""


def main(argv: Sequence[str] | None = None) -> int:
    _prepare_process()
    stdout = Forgiving(sys.stdout)
    with redirect_stdout(stdout), redirect_stderr(Forgiving(sys.stderr)):
        try:
            return _run(parser().parse_args(argv), stdout)
        except DrivelikeError as error:
            print(f"drivelike: {error}", file=sys.stderr)
            return 1
        except KeyboardInterrupt:
            print("drivelike: interrupted", file=sys.stderr)
            return INTERRUPTED
        finally:
            stdout.flush()


def _run(arguments: Namespace, stdout: Forgiving) -> int:
    log_to(stdout, logging.INFO)
    logging.captureWarnings(True)
    from drivelike.cli import commands  # Only now, which keeps `--help` quick.

    code = commands.run(arguments)
    stdout.flush()
    if fault := stdout.fault:
        if arguments.command in _ANSWER_ON_STDOUT:
            raise OutputError(f"cannot print the answer: {fault.strerror}")
        if not isinstance(fault, BrokenPipeError):  # After `| head`, nobody misses them.
            print(f"drivelike: the work is done, but notices were lost: {fault.strerror}", file=sys.stderr)
    return code


def _prepare_process() -> None:
    """What the command may do to its process, and a library may not."""
    # A closed standard stream would leave its number to the next file opened, and workers would print there.
    while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(spare, True)
    os.close(spare)
    # For a user without a home, as in some containers, caches would go to a new folder named "~".
    if os.path.expanduser("~") == "~":  # noqa: PTH111
        os.environ["HOME"] = os.devnull
    # Our matrices are small: BLAS threads would only spin. This must come before NumPy loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ["DRIVELIKE_COMMAND"] = "1"  # For `kernel`, here and in the workers.
    # Workers would otherwise import a stray random.py from the working folder.
    os.environ.setdefault("PYTHONSAFEPATH", "1")
    # Searching the imports for garbage, as they load and at exit, is a fifth of a short run.
    gc.set_threshold(_FIRST_COLLECTION)
    gc.callbacks.append(lambda *_: gc.set_threshold(_LATER_COLLECTIONS))
    atexit.register(gc.freeze)
    # A closed terminal or `docker stop` then removes temporary files, as Ctrl-C does.
    for number in signal.Signals:
        if number.name in ("SIGTERM", "SIGHUP") and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
