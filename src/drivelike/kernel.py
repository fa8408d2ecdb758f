"""The one way that hot loops are compiled.

Numba's cache notices edits to a kernel's own file only, so kernels that call each other share a file.
"""

import logging
import os
import sys
from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from multiprocessing import parent_process
from typing import Any, cast

import numba
from numba.core import event

log = logging.getLogger(__name__)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    return _compile(function, cache=True)


def in_place[Function: Callable[..., Any]](function: Function) -> Function:
    """For a kernel that makes no arrays. It skips reference counting, which can outweigh the work."""
    return _compile(function, cache=True, _nrt=False)


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """For a helper in an inner loop that makes no arrays."""
    return _compile(function, forceinline=True, _nrt=False)


def _prepare_without_scipy() -> None:
    """Before its first kernel, Numba imports half of SciPy to see whether there is a BLAS.

    Told that there is none, it writes `np.convolve` and `np.correlate` as loops, and changes nothing else.
    """
    if (blas := "scipy.linalg.cython_blas") not in sys.modules:
        sys.modules[blas] = cast(Any, None)  # Python's way to make an import fail.
        try:
            import_module("numba.np.arraymath")
        finally:
            del sys.modules[blas]


def _compile[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    compiler = partial(numba.njit, function, error_model="numpy", **options)
    try:
        return cast(Function, compiler())
    except RuntimeError:  # Numba insists on a folder that it can write to.
        _say_uncached()
        return cast(Function, compiler(cache=False))


@cache
def _say_uncached() -> None:
    if not parent_process():
        remedy = "set NUMBA_CACHE_DIR to a writable folder"
        log.info(
            "Compiled code cannot be kept, so each run compiles it again. To save that time, %s.", remedy
        )


class _CompilingNotice(event.Listener):
    """Numba sends this event only for what its cache lacks."""

    is_due = True

    def on_start(self, started: event.Event) -> None:
        is_kernel = started.data["dispatcher"].py_func.__module__.startswith("drivelike.")
        if self.is_due and is_kernel and not parent_process():
            self.is_due = False
            log.info("Compiling the solvers on their first use, which can take a minute.")

    def on_end(self, ended: event.Event) -> None:
        pass


if os.environ.get("DRIVELIKE_COMMAND"):  # In a user's program, Numba is not ours to change.
    _prepare_without_scipy()
    event.register("numba:compile", _CompilingNotice())
