"""The `drivelike` command.

rc-cli takes any byte on stderr for a failure, so only errors go there.
"""

import atexit
import gc
import logging
import os
import signal
import sys
from collections.abc import Sequence

from drivelike.cli.arguments import parser
from drivelike.errors import DrivelikeError

INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    _prepare_process()
    arguments = parser().parse_args(argv)
    logging.basicConfig(stream=sys.stdout, format="%(message)s", force=True)
    logging.getLogger("drivelike").setLevel(logging.INFO)
    logging.captureWarnings(True)
    try:
        from drivelike.cli import commands  # Only now, which keeps `--help` quick.

        commands.run(arguments)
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


def _prepare_process() -> None:
    """What the command may do to its process, and a library may not."""
    # Our matrices are small: BLAS threads would only spin. This must come before NumPy loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Workers would otherwise import a stray random.py from the working folder.
    os.environ.setdefault("PYTHONSAFEPATH", "1")
    # Searching the imports for garbage, as they load and at exit, is a fifth of a short run.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    # A closed terminal or `docker stop` then removes temporary files, as Ctrl-C does.
    for number in signal.Signals:
        if number.name in ("SIGTERM", "SIGHUP") and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
