"""What the command may do to its process, and a library may not."""

import atexit
import gc
import os
import signal
import sys
from threading import Timer


def prepare_process() -> None:
    # Our matrices are small: BLAS threads would only spin. This must come before NumPy loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Workers would otherwise import a stray random.py from the working folder.
    os.environ.setdefault("PYTHONSAFEPATH", "1")
    # Searching imports and a model for garbage, at the start and at exit, is a fifth of a short run.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    # A closed terminal or `docker stop` then removes temporary files, as Ctrl-C does.
    for number in signal.Signals:
        if number.name in ("SIGTERM", "SIGHUP") and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    sys.unraisablehook = _keep_ctrl_c


def _keep_ctrl_c(swallowed: "sys.UnraisableHookArgs") -> None:
    """Python drops an interrupt that lands in a garbage collector's callback, and JAX has one."""
    if swallowed.exc_type is KeyboardInterrupt:
        Timer(0.05, signal.raise_signal, [signal.SIGINT]).start()
    else:
        sys.__unraisablehook__(swallowed)
